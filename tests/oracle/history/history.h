/* Random histories. Each is a script, made line by line from a seed and played in a checked world with one worker. It
 * is then played again with four workers and with no question asked, and must come out the same. */
#pragma once

#include "oracle/world/world.h"

/* NULL if every rule held. Otherwise, for g_free(): the seed, the broken rule, and the shortest script found that
 * breaks one, with what came of each line. Adds to `counts`. */
char *history_run(uint32_t seed, struct world_counts *counts);
/* The same for a given script, which is not shortened. */
char *history_replay(const char *script);
/* Has the seed that was running written to stderr if this signal ends the process. */
void history_name_seed_on(int signal_number);
