/* The options by which squeue, sacct and scancel choose jobs: --user, --me, --name, --partition, --account, --qos,
 * --wckey, --licenses, --reservation, --group and --nodelist. Each takes a list. A command has those that are in its
 * table. */
#pragma once

#include "cli/slurm/rows/fetch.h"

/* Zeroed, it passes every row. */
struct filter {
    GArray *clauses;
    GHashTable *hosts; /* or NULL */
};

/* Also tells `fetch` what that needs, and what the server can pass over. With `is_own`, a user who is no admin and
 * names no users gets their own jobs. */
bool filter_read(struct filter *filter, struct fetch *fetch, bool is_own, struct error *error);
void filter_clear(struct filter *filter);

bool filter_is_empty(const struct filter *filter);
bool filter_passes(const struct filter *filter, const struct row *row);
