/* Finding the processes that a task has left behind. The keeper is a subreaper, so whatever they did with sessions and
 * groups, they become its own children when their task's leader ends.
 *
 * The kernel does not say where an orphan came from. It belongs to the execution that is known to have its session; or
 * else to the one whose mark it bears (see processes.h); or else to all that have lost their leader, as it may be any
 * one's. It is spared while all of its executions are STOPPING or DRAINING, and killed otherwise. */
#pragma once

#include "agent/keeper/stages/execution.h"

/* Kills the orphans that are not to be spared, with their descendants, and sets `has_orphans` in the executions that
 * have any. `killed_at` is a table from g_hash_table_new_full(NULL, NULL, NULL, g_free), in which it remembers when it
 * first killed each. Returns whether any of those is still worth waiting for. */
bool orphans_sweep(const struct runtime *runtime, GHashTable *killed_at, int64_t now_ms);
