/* Reading a backup from the store piece by piece, on a thread of its own, while the cluster works on.
 *
 * A backup is a snapshot and the parts of its uploads. The snapshot is no larger than the state that a replica holds
 * anyway, but the parts may be. So they are left out of it, and each is fetched when its turn comes. That is consistent
 * because a part never changes.
 *
 * An upload may be deleted before its turn, though. The reader then takes a newer snapshot, and fetches only the parts
 * that are new in that one. So the parts come first in the file, and the snapshot last, with a deletion for each part
 * that it no longer has. */
#pragma once

#include "base/codec.h"
#include "base/error.h"

struct replica;

/* `piece` lasts until this returns. After the last, or with an `error`, there is nothing more to ask for. */
typedef void backup_piece_taker(void *context, struct bytes piece, bool is_last, const struct error *error);

/* The backup holds all that was acknowledged before this call. */
struct backup_reader *backup_reader_create(struct replica *replica, backup_piece_taker *take, void *context);
/* Asks for about a MiB more, unless that is under way. `take` is called once for it, from replica_step(), at the latest
 * before replica_stopped() is true. */
void backup_reader_ask(struct backup_reader *reader);
/* At any time, also from `take`, which is then not called again. */
void backup_reader_destroy(struct backup_reader *reader);
