/* The four grounds on which one job may take room from another: a higher tier, a higher priority among one user's
 * jobs, a guarantee, and a fair share. The last two compare the queues of the two jobs where their paths from the
 * root part. They depend on usage, so each eviction can take away the ground for the next. */
#pragma once

#include "service/model/job/job.h"
#include "service/scheduler/cluster/cluster.h"

/* What a job's next task or gang may invoke. It depends on usage, so it is found anew for each. */
struct grounds {
    const struct job *job;
    bool tier, priority;
    /* Bit d: against queues that part from the job's path below its ancestor of depth d. */
    uint32_t guarantee, fair_share;
};

/* Whether any of them holds against the jobs of other users or queues. */
static inline bool grounds_reach_others(const struct grounds *grounds)
{
    return grounds->tier || grounds->guarantee || grounds->fair_share;
}

/* Whether the victim is of the same user, queue and tier, and of a lower priority. */
bool grounds_outranks(const struct job *job, const struct job *victim);

/* What a search has chosen to evict so far, by leaf. Zeroed, it is nothing. */
struct evicted {
    GArray *leaves;
};

void evicted_add(struct evicted *evicted, const struct job *job, const struct request *request, int64_t tasks);
void evicted_release(struct evicted *evicted);

/* The usage of a job's leaf and of each queue above it. */
struct path_usage {
    struct resources at_depth[QUEUE_DEPTH_MAX + 1];
};

void grounds_measure_path(struct path_usage *path, const struct job *job);
/* `tasks` is how many more the job's usage would rise by. Fair shares must be current. */
struct grounds grounds_of(const struct job *job, const struct path_usage *path, uint32_t tasks);
/* Whether anything runs or is reserved that the grounds might apply to. Cheap, and never wrongly false. */
bool grounds_may_apply(struct cluster *cluster, const struct grounds *grounds);
/* The ground for evicting a task of `victim` now, or -1. Threads may ask at once. */
int grounds_against(const struct grounds *grounds, const struct job *victim, const struct request *request,
                    const struct evicted *evicted);
/* Whether the attempt may be a victim at all: there is a ground against it, and it has no shelter from that. */
bool grounds_against_attempt(const struct grounds *grounds, const struct attempt *attempt);
/* Whether it would have a ground against the tasks that the job's waiting reservation is for. */
bool grounds_against_holder(const struct grounds *grounds, const struct job *holder);

/* Usage as preemption sees it: with preemption reservations, and without what is stopping. */
struct resources grounds_usage(const struct held_resources *holdings);
