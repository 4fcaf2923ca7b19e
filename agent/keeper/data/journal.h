/* An append-only file of records that survives a crash: after one, it holds every record that was synced, then some
 * or none of the later ones, and nothing else. */
#pragma once

#include "base/codec.h"
#include "base/error.h"

struct journal;

/* Makes the file if need be, and passes each of its records to `replay`, oldest first. */
struct journal *journal_open(const char *path, void (*replay)(void *context, struct bytes record), void *context,
                             struct error *error);
void journal_close(struct journal *journal);

/* Holds the record in memory until a write succeeds. */
void journal_add(struct journal *journal, struct bytes record);
/* What is written outlasts this process; what is synced outlasts the machine's power. */
bool journal_write(struct journal *journal, struct error *error);
bool journal_sync(struct journal *journal, struct error *error);
bool journal_is_synced(const struct journal *journal);

/* Replaces the file, at one stroke, with the records that `fill` adds. On failure the journal is as it was. */
bool journal_rewrite(struct journal *journal, void (*fill)(void *context), void *context, struct error *error);
