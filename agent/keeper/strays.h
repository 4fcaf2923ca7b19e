/* Strays: processes that an attempt has left behind. A subreaper inherits every orphan below it, so whatever they did
 * with sessions and groups, they become the keeper's own children when their attempt's first process ends. */
#pragma once

#include "agent/keeper/roster.h"

/* How long the killed are waited for. One that is stuck in the kernel must not hold up the node. */
enum { STRAYS_PATIENCE_MS = 5000 };

/* Kills each child of this process that is not `wanted`, with its descendants. `killed_at` is a table from
 * g_hash_table_new_full(NULL, NULL, NULL, g_free) for it to keep notes in. Returns whether any is worth waiting for. */
bool strays_kill(GHashTable *killed_at, bool (*wanted)(void *context, pid_t child), void *context, int64_t now_ms);

/* Kills what still runs of the roster's live attempts, which a keeper that died has left to init. */
void strays_kill_inherited(const struct roster *roster);
