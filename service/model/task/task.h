/* Tasks and their attempts. A task is one index of a job, and an attempt is one try at running it on one node.
 *
 *      pending -> assigned -> running -> stopping -> pending again, or succeeded, failed or cancelled
 *
 * `running` and `stopping` may be skipped. In the middle three states the newest attempt is live: it has a node and
 * holds resources there. A task that has ended stays ended; a service's surplus tasks only read as cancelled
 * (services/scale.h). So a task whose fate rests on others is pending until that is known: a gang's member while the
 * rest run, and an undecided task (suspect.h).
 *
 * This folder has tasks as data, their counting, and the steps up to an order to stop. lifecycle/tasks.h ends
 * attempts. */
#pragma once

#include "protocol/task_status.h"
#include "protocol/task_update.h"
#include "service/model/job/details.h"
#include "service/model/node/node.h"

enum { TASK_ATTEMPTS_KEPT = 100 };

enum task_state {
    TASK_PENDING,
    TASK_ASSIGNED,
    TASK_RUNNING,
    TASK_STOPPING,
    TASK_SUCCEEDED,
    TASK_FAILED,
    TASK_CANCELLED
};

/* Indexed by the enum; ends with NULL. */
extern const char *const TASK_STATE_NAMES[];

struct attempt {
    struct id id;
    struct task *task;
    struct attempt *previous;  /* older; the last TASK_ATTEMPTS_KEPT are kept */
    struct request *request;   /* what it holds; of no meaning once it has ended */
    struct node *node;         /* NULL once it has ended */
    char *node_name, *address; /* GRefString; the address may be NULL */
    char *image_digest;        /* an interned GRefString, once its node has said what it runs; else NULL */
    uint64_t gpus;             /* a bit for each device */
    uint32_t number;           /* from 0 */
    uint32_t revision;         /* of a service; otherwise 0 */
    uint16_t *ports;           /* in the order of the job's names */
    uint8_t port_count;
    uint8_t shelter_depth; /* of the queue on its path that shelters it, or 0; see scheduler/limits/guarantee.h */
    uint16_t gang_port;    /* of a gang's first member: where the others meet it */
    int64_t time_limit_ms; /* as it was placed, or as it ended; see attempt_time_limit_ms() */
    struct task_signals *signals; /* owned; NULL unless it is live and has had one */
    int64_t assigned_at_ms, started_at_ms, finished_at_ms;

    enum end_reason stop_reason;
    int32_t stop_grace_ms;
    int64_t stopped_at_ms;
    bool displaced;             /* evicted for another queue or tier */
    bool interrupted;           /* its gang was stopped through no fault of a member */
    bool is_pulling;            /* its node has it, and has yet to get its image; of no meaning once it has ended */
    uint8_t strikes;            /* against its node once it had ended (suspect.h), if the next is not 0 */
    uint32_t strikes_version;   /* how often its job's attempts had set those, this one included */
    struct task_status outcome; /* owns its message */
    uint32_t relied_on_s;       /* the prediction on which it went ahead of others (prediction.h), or 0 */

    /* Not stored. */
    bool doomed;              /* the scheduler's: a victim in the plan that it is making */
    bool has_updates;         /* false if its node can have nothing to learn of it (update.h) */
    int64_t omitted_since_ms; /* its node has left it out of `running`, never having listed it */
    uint64_t mark;            /* scratch of the heartbeat */
    struct list on_node, of_job;
};

struct task {
    struct job *job;
    struct attempt *attempt; /* the newest, or NULL */
    uint32_t index;
    enum task_state end; /* TASK_PENDING until it has ended */
    bool cancel_wanted;
    bool is_moving;    /* an update or a drain stopped it, and no later attempt has proved healthy */
    bool is_undecided; /* see suspect.h */
    bool is_held;      /* by itself, whatever its job is */
    uint32_t failures; /* its own */
    int64_t retry_at_ms, ended_at_ms;
    struct heap_link in_ready, in_backoff;
    GQuark cancelled_by; /* a user, or 0 */
    struct stored stored;
};

/* NULL for a task that has no object: it has no attempts. */
struct task *task_find(const struct job *job, uint32_t index);
enum task_state task_state(const struct job *job, uint32_t index);
/* Whether it lies past the count of a service that was scaled down. */
bool task_is_surplus(const struct task *task);

/* The task that is placed next, the ready one of the lowest index; NULL if that has no object yet. */
struct task *task_next(const struct job *job);

/* Only live attempts are found. */
struct attempt *attempt_find(const struct model *model, struct id id);
/* Like job_details(), with the command and environment that a live attempt was placed with. */
struct job_details *attempt_details(const struct attempt *attempt);
/* The limit that holds: its job's, unless it has ended, or its node is too old to be told of a change. */
int64_t attempt_time_limit_ms(const struct attempt *attempt);
/* When a live attempt is sure to have ended, or NEVER. */
int64_t attempt_ends_by_ms(const struct attempt *attempt);

/* ---- Only for the model */

static inline bool task_is_live(const struct task *task)
{
    return task->attempt && task->attempt->node;
}

/* Copies it. It may be NULL. */
void attempt_set_image_digest(struct attempt *attempt, const char *digest);

/* These leave the counts alone. The second frees the attempt and all before it, and accepts NULL. */
void task_free(struct model *model, struct task *task);
void attempt_free(struct model *model, struct attempt *attempt);
