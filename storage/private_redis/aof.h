/* Repairing the append-only file of a Redis that is not running.
 *
 * A power cut can leave a file longer than what reached the disk, with zeros for the rest, and Redis refuses to load
 * that. Redis syncs before it answers, so the write that was torn had not been acknowledged. */
#pragma once

#include "base/codec.h"
#include "base/error.h"

/* Where the last whole command or transaction ends, if only the start of one more, and zeros, come after it. Otherwise
 * the file is whole, or damaged in another way than by a torn write, and this is its length. */
size_t aof_length_to_keep(struct bytes file);

/* Moves a torn write from the end of the newest append-only file to a file of its own. `folder` is Redis's. */
bool aof_repair(const char *folder, struct error *error);
