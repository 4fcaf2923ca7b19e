/* A skyline sums up any number of requests, or of nodes, in a few points. From two of them it takes a moment to tell
 * that none of the requests fits on any of the nodes.
 *
 * A corner is a point with a value in each lane. What a task needs is a corner, and so is what a node offers or a limit
 * allows; the task fits if it is within that in every lane. A skyline of needs keeps only the least corners, since
 * nothing fits where those do not. When it has too many, the two that are most alike give way to their lane-wise
 * minimum. A skyline of offers keeps the greatest, and merges by the maximum. So a skyline may promise a fit where
 * there is none, but it never hides one.
 *
 * A single minimum would not do: tasks that want many cores and tasks that want a GPU would together seem to want
 * neither. */
#pragma once

#include "service/model/job/request.h"
#include "service/model/node/labels.h"

/* The kinds of resource that have lanes of their own. */
enum { LANE_KINDS = RESOURCE_FIRST_CUSTOM, LANE_KINDS_SET = (1 << LANE_KINDS) - 1 };

enum lane {
    LANE_TASK,                                /* plus a kind: of one task, on one node */
    LANE_CUSTOM = LANE_TASK + LANE_KINDS,     /* likewise, all custom resources summed */
    LANE_STEP,                                /* plus a kind: of the next task or the whole gang */
    LANE_PRODUCTION = LANE_STEP + LANE_KINDS, /* the cpu of that, if it is production */
    LANE_PRODUCTION_GPU,
    LANE_NEW_JOB,   /* 1 if it would add to the running jobs */
    LANE_NO_SCARCE, /* 1 if it asks for no GPU or custom resource */
    LANE_DURATION,  /* until it is sure to have ended, in ms; only for backfill */
    LANES
};

/* An offer serves a need only if they share a tag. The other bits are hashes of labels with their values. */
enum {
    TAG_AWAKE = 1,         /* a need that has to be tried whatever is on offer */
    TAG_RESERVED = 2,      /* all that is free, and a job with a reservation; totals and limits do not bound these */
    TAG_UNCONSTRAINED = 4, /* a request with no `in`, and a node that is not dedicated */
};

/* Rounding to a float never puts a need above an offer that it was within. */
struct corner {
    float lanes[LANES];
    uint64_t tags;
};

enum { SKYLINE_CORNERS = 6 };

/* Zeroed, it needs or offers nothing. */
struct skyline {
    int count;
    struct corner corners[SKYLINE_CORNERS];
};

/* No end of anything, with every tag. */
extern const struct corner CORNER_UNBOUNDED;

uint64_t corner_tags_of_request(const struct request *request);
uint64_t corner_tags_of_labels(const struct labels *labels);
/* Sets the lanes of one task. Amounts below 0 count as 0. */
void corner_set_task(struct corner *corner, const struct resources *amounts, resource_set kinds);
/* Lowers the lane to the amount, but not below 0: a task is not kept out for want of what it does not use. */
void corner_cut(struct corner *corner, unsigned lane, int64_t amount);

/* Tags aside. */
static inline bool corner_is_within(const struct corner *need, const struct corner *bound)
{
    int beyond = 0;
    for (int lane = 0; lane < LANES; lane++)
        beyond |= need->lanes[lane] > bound->lanes[lane];
    return !beyond;
}

void skyline_add_need(struct skyline *needs, const struct corner *need);
void skyline_add_offer(struct skyline *offers, const struct corner *offer);
/* Leaves of the offers only what is within one of the two bounds. */
void skyline_keep_either(struct skyline *offers, const struct corner *one, const struct corner *other);

static inline bool skyline_serves(const struct skyline *offers, const struct corner *need)
{
    for (const struct corner *offer = offers->corners; offer < offers->corners + offers->count; offer++)
        if ((offer->tags & need->tags) && corner_is_within(need, offer))
            return true;
    return false;
}
