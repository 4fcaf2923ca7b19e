/* Room held on a node for tasks of one job, found from the node, from the job, or in the model's list. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/node/node.h"

/* These numbers are stored. */
enum reservation_kind { RESERVATION_PREEMPTION, RESERVATION_WAITING };
extern const char *const RESERVATION_KIND_NAMES[];

/* A job has at most one of each kind on a node. */
struct reservation {
    struct job *job;
    struct node *node;
    enum reservation_kind kind;
    uint32_t tasks;        /* it holds the job's resources so many times */
    uint64_t number;       /* lower is older */
    int64_t expires_at_ms; /* NEVER for a waiting one, and until the last victim has ended */
    GArray *victims;       /* of struct id: the attempts that a preemption waits for; NULL when there are none */
    struct list in_model, on_node, of_job;
    struct stored stored;
};

struct reservation *reservation_find(const struct job *job, const struct node *node, enum reservation_kind kind);
/* Makes the reservation, or adds to the one that exists. */
struct reservation *reservation_add(struct model *model, struct job *job, struct node *node, enum reservation_kind kind,
                                    uint32_t tasks);
/* Frees it when no task is left. */
void reservation_release(struct model *model, struct reservation *reservation, uint32_t tasks);
/* The hold does not begin to run out until this attempt has ended. */
void reservation_await(struct model *model, struct reservation *reservation, const struct attempt *victim);
/* Sets the expiry of a preemption's hold once none of its victims is live. */
void reservation_review_victims(struct model *model, struct reservation *reservation);

static inline uint32_t reservation_tasks(const struct job *job, enum reservation_kind kind)
{
    return job->run ? job->run->reserved[kind] : 0;
}
