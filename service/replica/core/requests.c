#include "service/replica/core/requests.h"

#include <assert.h>

enum { TIMEOUT_MS = 8000 };

void requests_init(struct request_queues *queues)
{
    struct list *lists[] = {&queues->reads,           &queues->writes,       &queues->next_commit, &queues->in_flight,
                            &queues->awaiting_head,   &queues->awaiting_log, &queues->forwarded,   &queues->answered,
                            &queues->outcome_unknown, &queues->refused,      &queues->by_age};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        list_init(lists[i]);
}

static void move_to_start(struct request_queues *queues, struct replica_request *request)
{
    requests_move(request, request->access == REPLICA_WRITE ? &queues->writes : &queues->reads);
}

void requests_add(struct request_queues *queues, struct replica_request *request, enum replica_access access,
                  int64_t now_ms)
{
    assert(!list_is_linked(&request->age_link));
    request->access = access;
    request->deadline_ms = now_ms + TIMEOUT_MS;
    list_append(&queues->by_age, &request->age_link);
    move_to_start(queues, request);
}

struct replica_request *requests_first(const struct list *queue)
{
    return list_is_empty(queue) ? NULL : CONTAINER_OF(queue->next, struct replica_request, queue_link);
}

void requests_move(struct replica_request *request, struct list *to)
{
    assert(list_is_linked(&request->age_link));
    list_append(to, &request->queue_link);
}

void requests_move_all(struct list *from, struct list *to)
{
    while (!list_is_empty(from))
        list_append(to, from->next);
}

void requests_restart(struct request_queues *queues, struct list *queue)
{
    for (struct replica_request *request; (request = requests_first(queue));)
        move_to_start(queues, request);
}

void requests_expire(struct request_queues *queues, struct loop_clock *clock, bool all, struct list *expired)
{
    LIST_EACH(struct replica_request, request, &queues->by_age, age_link) {
        if (!all && !loop_clock_is_due(clock, request->deadline_ms))
            break;
        requests_move(request, expired);
    }
}

/* The queue is emptied first, so that what `finish` submits waits for the next step. */
void requests_finish(struct list *queue, const struct error *error)
{
    struct list finishing;
    list_init(&finishing);
    requests_move_all(queue, &finishing);
    for (struct replica_request *request; (request = requests_first(&finishing));) {
        list_remove(&request->queue_link);
        list_remove(&request->age_link);
        request->type->finish(request, error);
    }
}
