/* Asks the server for jobs, a page at a time and with only the members that are needed, and visits their rows. */
#pragma once

#include "cli/slurm/command.h"
#include "cli/slurm/rows/row.h"

/* Jobs come newest first. Where the ids name only some steps of a job, its other rows come with `is_named` false. */
typedef void row_visitor(void *context, const struct row *row, bool is_named);

struct fetch {
    struct slurm_call *call;
    GArray *ids;    /* of struct job_id; if there are none, every job is visited */
    GString *needs; /* members of a job, each after a comma, beyond ROW_NEEDS */

    /* These let the server pass over jobs. A row that they would rule out may still be visited. */
    unsigned states;
    int64_t from_ms, to_ms; /* 0 for no bound */
    GString *filters;       /* parameters of GET /v1/jobs, each after a & */

    bool splits_arrays;    /* every element gets a row of its own */
    bool has_steps;        /* the row of a job is followed by those of its script and its steps */
    bool has_earlier_runs; /* and comes after one for each time that it was started before */
    char unit;

    row_visitor *visit;
    void *context;

    bool *found; /* made by fetch_rows(): for each of the `ids`, whether its job lasted until `from_ms` */
};

void fetch_init(struct fetch *fetch, struct slurm_call *call, row_visitor *visit, void *context);
void fetch_clear(struct fetch *fetch);

bool fetch_wants_only_unfinished(const struct fetch *fetch);
/* It sorts the `ids` by number. */
bool fetch_rows(struct fetch *fetch, struct error *error);
