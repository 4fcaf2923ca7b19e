/* What a search for a task to place knows of the free room. A job that did not fit when the last search found nothing
 * can fit now only on a node that has gained room since, so those nodes are all that the next search offers it.
 * reservation/offers.h works out what they offer. */
#pragma once

#include "service/scheduler/cluster/skyline.h"

/* Placement is two searches, which differ in how much of the reserved room they may use. */
enum search_kind { SEARCH_PLAIN, SEARCH_BACKFILL, SEARCH_KINDS };

enum { GAINS_MAX = 16 };

struct vacancies {
    uint32_t gains[GAINS_MAX], gain_count; /* slots */
    bool everywhere;                       /* more nodes have gained than `gains` holds */

    /* Bounds of what the other nodes offer, each alone and all together. A placement does not lower them, so they grow
     * loose, until the refusals that this causes have cost as much as a survey of every node. */
    struct skyline elsewhere;
    int64_t total[AXIS_KINDS];
    uint64_t surveyed_version; /* the cluster's `outlook_version` */
    uint64_t wasted_work;
};

void vacancies_note_gain(struct vacancies *vacancies, uint32_t slot);
