/* The hard limits above a job: each queue's `max` and `max_running_jobs`, the production quota, and the user's cap.
 *
 * All but the count of jobs have one form: an amount of some resources that the tasks of a queue or of a user may
 * not pass together. limits_of() lists them in that form, so placement, backfill, reservations and preemption need
 * not tell them apart. Each of those supplies its own idea of usage: now, at a reservation's start, or once victims
 * have gone. */
#pragma once

#include "service/model/job/job.h"
#include "service/scheduler/cluster/cluster.h"

enum limit_type { LIMIT_NONE, LIMIT_RUNNING_JOBS, LIMIT_QUEUE_MAX, LIMIT_PRODUCTION_QUOTA, LIMIT_USER_CAP };

struct limit {
    enum limit_type type;
    struct queue *queue;
    struct account *account; /* NULL unless it is a user's */
    const struct held_resources *holdings;
    resource_set kinds; /* those that it bounds and the job asks for */
    const struct resources *amounts;
    bool exempts_first_task;
};

/* In the order in which `why` names them. It points into itself, so it cannot be copied. */
struct limits {
    int count;
    struct limit items[QUEUE_DEPTH_MAX + 4];
    struct resources factor_cap;
};

void limits_of(const struct cluster *cluster, const struct job *job, struct limits *limits);
/* Those that belong to the user, or with `account` NULL to the queue itself, as far as they bind every job alike. */
void limits_own(const struct cluster *cluster, struct queue *queue, struct account *account, resource_set kinds,
                struct limits *limits);

/* The first kind in which `usage` and so many more tasks would pass the limit, or -1. */
int limit_exceeded(const struct limit *limit, const struct resources *usage, const struct request *request,
                   int64_t tasks);
/* The same beside waiting reservations. One of those that is itself above a `factor` is for a first task, so it leaves
 * its user nothing. */
int limit_exceeded_beside(const struct limit *limit, struct resources usage, const struct resources *waiting,
                          const struct request *request, int64_t tasks);
/* Whether what the job holds counts towards the limit. */
bool limit_counts(const struct limit *limit, const struct job *job);
/* Visits the live attempts that count towards it. */
void limit_each_attempt(struct cluster *cluster, const struct limit *limit,
                        void (*visit)(void *context, struct attempt *attempt), void *context);

/* What stops a job. `type` is LIMIT_NONE when no limit does. */
struct obstacle {
    enum limit_type type;
    struct queue *queue;
    struct account *account;
    unsigned kind;
    int64_t bound, used, reserved; /* of that kind, or of jobs */
};

struct obstacle limits_check_running_jobs(const struct job *job);
/* The amount that user limits are reckoned from: the leaf's `min`, or the cluster where that names none. */
int64_t limits_user_base(const struct cluster *cluster, const struct queue *leaf, unsigned kind);

/* Products of weights and percentages are nudged up by this, so that 10 * 0.7 is not below 7. */
#define LIMIT_TOLERANCE (1 + 1e-9)
