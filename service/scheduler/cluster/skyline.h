/* A skyline sums up any number of requests, or of nodes, in a few points. From two of them it takes a moment to tell
 * that none of the requests fits on any of the nodes.
 *
 * A corner is a point with a value on each axis. What a task needs is a corner, and so is what a node offers or a limit
 * allows; the task fits if it is within that on every axis. A skyline of needs keeps only the least corners, since
 * nothing fits where those do not. When it has too many, the two that are most alike give way to their minimum on each
 * axis. A skyline of offers keeps the greatest, and merges by the maximum. So a skyline may promise a fit where there
 * is none, but it never hides one.
 *
 * A single minimum would not do: tasks that want many cores and tasks that want a GPU would together seem to want
 * neither. */
#pragma once

#include "service/model/job/request.h"
#include "service/model/node/labels.h"

/* The kinds of resource that have axes of their own. */
enum { AXIS_KINDS = RESOURCE_FIRST_CUSTOM, AXIS_KINDS_SET = (1 << AXIS_KINDS) - 1 };

enum axis {
    AXIS_TASK,                                /* plus a kind: of one task, on one node */
    AXIS_CUSTOM = AXIS_TASK + AXIS_KINDS,     /* likewise, all custom resources summed */
    AXIS_STEP,                                /* plus a kind: of the next task or the whole gang */
    AXIS_PRODUCTION = AXIS_STEP + AXIS_KINDS, /* the cpu of that, if it is production */
    AXIS_PRODUCTION_GPU,
    AXIS_NEW_JOB,    /* 1 if it would add to the running jobs */
    AXIS_NO_SCARCE,  /* 1 if it asks for no GPU or custom resource */
    AXIS_DURATION,   /* until it is expected to have ended, in ms; only for backfill */
    AXIS_TIME_LIMIT, /* likewise, until it is sure to have; also for planned drains */
    AXES
};

/* An offer serves a need only if they share a tag. The other bits are hashes of labels with their values. */
enum {
    TAG_AWAKE = 1,         /* a need that has to be tried whatever is on offer */
    TAG_RESERVED = 2,      /* all that is free, and a job with a reservation; totals and limits do not bound these */
    TAG_UNCONSTRAINED = 4, /* a request with no `in`, and a node that is not dedicated */
};

/* Rounding to a float never puts a need above an offer that it was within. */
struct corner {
    float at[AXES];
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
/* Sets the axes of one task. Amounts below 0 count as 0. */
void corner_set_task(struct corner *corner, const struct resources *amounts, resource_set kinds);
/* Lowers the axis to the amount, but not below 0: a task is not kept out for want of what it does not use. */
void corner_cut(struct corner *corner, unsigned axis, int64_t amount);

/* Tags aside. */
static inline bool corner_is_within(const struct corner *need, const struct corner *bound)
{
    int beyond = 0;
    for (int axis = 0; axis < AXES; axis++)
        beyond |= need->at[axis] > bound->at[axis];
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
