/* A job class is a set of waiting jobs that the scheduler cannot tell apart: they have the same user, queue, request
 * and so on (the key). If the first of them cannot be placed, none can, so only a class's first job is ever
 * examined, and a million like jobs cost as much as one.
 *
 * A job whose answer may differ from that of its like has a class to itself: it holds a reservation, has tasks that
 * count against a `limit`, or avoids a node. */
#pragma once

#include <assert.h>

#include "service/scheduler/cluster/candidates.h"
#include "service/scheduler/feasibility/avoidance.h"
#include "service/scheduler/feasibility/planned_drain.h"
#include "service/scheduler/order/tree.h"

/* Among whom the leaf was shared when the class was opened. */
enum sharing { SHARING_NONE, SHARING_USERS, SHARING_JOBS };

struct job_class_key {
    struct account *account;
    struct request *request;
    struct job *only; /* the one job that may be in it, or NULL */
    int64_t time_limit_ms;
    int64_t run_ms; /* prediction_relied_on_ms(), which may lag (reservation/repredict.h) */
    int32_t kill_grace_ms;
    uint32_t step;
    uint8_t tier, sharing;
    bool is_running, displaced;
    bool may_preempt, may_reserve; /* it has waited long enough */
    bool unused[2];                /* leaves no padding, so that keys compare as bytes */
};

static_assert(sizeof(struct job_class_key) == offsetof(struct job_class_key, unused) + 2, "a key has no padding");

/* See blocked.h. */
enum class_state { CLASS_AWAKE, CLASS_REFUSED, CLASS_BLOCKED };

struct class_wait {
    enum class_state state;
    struct list link; /* of one that is refused */
};

struct job_class {
    struct order_entry entry;
    struct job_class_key key;
    struct heap jobs;
    struct candidate_cache *cache;
    struct candidate_cache *own_cache;  /* for a job with a `limit`; made when first needed */
    struct candidate_cache *user_cache; /* likewise, once some node names its user */
    uint64_t users_layout;              /* the node table's, when that was last looked into */
    struct list in_leaf, in_all, in_spread;
    struct class_wait waits[SEARCH_KINDS];
    uint64_t tags;                      /* corner_tags_of_request() */
    struct order_group *backfill_group; /* whose sieve it is in */
    struct sieve_link in_backfill;
    struct failures failures; /* of its one job */
    uint64_t hosted_layout;   /* the node table's, when `can_be_hosted` was found */
    bool can_be_hosted;
    bool has_met_limit, has_met_drain;
};

static inline struct job *job_class_first(const struct job_class *job_class)
{
    assert(job_class->jobs.count > 0);
    return CONTAINER_OF(heap_first(&job_class->jobs), struct job, scheduling.in_class);
}

/* By priority, then fewest live tasks where jobs share the leaf, then submission. The links are `in_class`. */
heap_order job_class_goes_before;

/* What must be on offer for the search to try the class. It has no tags if nothing would do. */
struct corner job_class_need(const struct job_class *job_class, enum search_kind search);

/* These read the job's failures from its class. A job that is in no class avoids no node. */
bool job_class_avoids_nodes(const struct job *job);
enum avoidance job_class_avoidance(const struct model *model, const struct job *job, const struct node *node);

/* For its failures, or for a planned drain. */
static inline bool job_class_excludes(const struct model *model, const struct job *job, const struct node *node)
{
    return planned_drain_bars(job, node, model->now_ms) ||
           (job->run && job_class_avoidance(model, job, node) == AVOIDANCE_EXCLUDED);
}
