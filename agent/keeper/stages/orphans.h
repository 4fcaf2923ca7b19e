/* Strays: processes that an attempt has left behind. A subreaper inherits every orphan below it, so whatever they did
 * with sessions and groups, they become the keeper's own children when their attempt's first process ends.
 *
 * The kernel does not say where an orphan came from. It belongs to the attempt that is known to have its session; or
 * else to the one whose mark it bears; or else to all that have lost their first process, as it may be any one's. It is
 * spared while all of its attempts are in their grace or draining, and killed otherwise. */
#pragma once

#include "agent/keeper/data/attempt_table.h"

/* How long the killed are waited for. One that is stuck in the kernel must not hold up the node. */
enum { STRAYS_PATIENCE_MS = 5000 };

/* Goes through the children of this process, but for those that it `has_started`. Kills the strays that are not to be
 * spared, with their descendants, and sets `has_strays` in the executions of the others. `killed_at` is a table from
 * g_hash_table_new_full(NULL, NULL, NULL, g_free) for it to keep notes in. Returns whether any that it has killed is
 * worth waiting for. */
bool strays_sweep(GHashTable *killed_at, const struct attempt_table *attempts,
                  bool (*has_started)(void *context, pid_t child), void *context, int64_t now_ms);

/* Kills what still runs of the attempts's live attempts, which a keeper that died has left to init. */
void strays_kill_inherited(const struct attempt_table *attempts);
