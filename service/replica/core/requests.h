/* The queues in which requests wait. A request is always in exactly one, which says what it waits for:
 *
 *     on the leader        reads or writes -> next_commit -> in_flight -> answered
 *     a follower's read    reads -> awaiting_head -> awaiting_log -> answered
 *     a follower's write   writes -> forwarded -> answered
 *
 * When the role changes, a request that cannot have taken effect goes back to the start. */
#pragma once

#include "service/replica/core/loop_clock.h"
#include "service/replica/request.h"

struct request_queues {
    /* Not yet run. */
    struct list reads, writes;
    /* Run, and waiting for the commit that is being filled, or for the one that has been sent. */
    struct list next_commit, in_flight;
    /* Waiting to learn the head of the log, and then for memory to reach it. */
    struct list awaiting_head, awaiting_log;
    /* Waiting for the log to bring the leader's answer. */
    struct list forwarded;
    /* To be finished at the end of the step, all but the first with a 503. */
    struct list answered, outcome_unknown, refused;

    /* Every request, the oldest first. */
    struct list by_age;
};

void requests_init(struct request_queues *queues);
/* Takes in a new request, and starts its deadline. */
void requests_add(struct request_queues *queues, struct replica_request *request, enum replica_access access,
                  int64_t now_ms);

/* NULL if the queue is empty. */
struct replica_request *requests_first(const struct list *queue);
void requests_move(struct replica_request *request, struct list *to);
void requests_move_all(struct list *from, struct list *to);
/* Sends the requests of a queue back to the start. */
void requests_restart(struct request_queues *queues, struct list *queue);
/* Moves those whose deadline has passed to `expired`, or with `all`, every request. */
void requests_expire(struct request_queues *queues, struct loop_clock *clock, bool all, struct list *expired);
/* Gives the requests of a queue back to their callers. `error` is NULL for success. */
void requests_finish(struct list *queue, const struct error *error);
