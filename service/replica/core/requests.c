#include "base/clock.h"
#include "service/replica/core/state.h"

enum { PATIENCE_MS = 8000 };

void stages_init(struct stages *stages)
{
    struct list *lists[] = {&stages->reads,    &stages->writes,      &stages->unsealed,  &stages->sealed,
                            &stages->looking,  &stages->catching_up, &stages->forwarded, &stages->answered,
                            &stages->in_doubt, &stages->turned_away, &stages->by_age};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        list_init(lists[i]);
}

struct replica_request *stages_first(const struct list *stage)
{
    return list_is_empty(stage) ? NULL : CONTAINER_OF(stage->next, struct replica_request, stage);
}

void stages_move(struct list *from, struct list *to)
{
    while (!list_is_empty(from))
        list_append(to, from->next);
}

void stages_run(struct replica *replica, struct replica_request *request, struct list *next)
{
    list_append(next, &request->stage);
    model_set_time(replica->model, clock_wall_ms());
    request->type->run(request);
}

static void enqueue(struct stages *stages, struct replica_request *request)
{
    list_append(request->access == REPLICA_WRITE ? &stages->writes : &stages->reads, &request->stage);
}

void stages_restart(struct replica *replica, struct list *stage)
{
    for (struct replica_request *request; (request = stages_first(stage));)
        enqueue(&replica->stages, request);
}

/* Returns whether the request may be run at once. */
static bool admit(struct replica *replica, struct replica_request *request, enum replica_access access)
{
    core_tick(replica);
    core_wake(replica);
    request->access = access;
    request->deadline_ms = replica->now_ms + PATIENCE_MS;
    list_append(&replica->stages.by_age, &request->age);
    if (replica->stop_by_ms) {
        list_append(&replica->stages.turned_away, &request->stage);
        return false;
    }
    enqueue(&replica->stages, request);
    return replica->model && !health_refuses(replica);
}

void replica_read(struct replica *replica, struct replica_request *request)
{
    if (admit(replica, request, REPLICA_READ) && replica->role == REPLICA_LEADING)
        stages_run(replica, request, &replica->stages.unsealed);
}

void replica_write(struct replica *replica, struct replica_request *request)
{
    if (admit(replica, request, REPLICA_WRITE) && replica->role == REPLICA_LEADING &&
        stages_first(&replica->stages.writes) == request && !writer_is_full(replica))
        leader_run_write(replica, request);
}

void replica_show(struct replica *replica, struct replica_request *request)
{
    if (admit(replica, request, REPLICA_SHOW))
        stages_run(replica, request,
                   replica->role == REPLICA_LEADING ? writer_stage_of_memory(replica) : &replica->stages.answered);
}

/* What `finish` submits waits for the next step. */
static void finish_all(struct list *stage, const struct error *error)
{
    struct list finishing;
    list_init(&finishing);
    stages_move(stage, &finishing);
    for (struct replica_request *request; (request = stages_first(&finishing));) {
        list_remove(&request->stage);
        list_remove(&request->age);
        request->type->finish(request, error);
    }
}

static void explain_delay(const struct replica *replica, struct error *error)
{
    if (replica->role == REPLICA_LOADING || !health_is_prompt(replica))
        health_explain(replica, error);
    else
        error_set(error, ERROR_UNAVAILABLE, "%s gave no answer in time; a write may still take effect",
                  replica->role == REPLICA_LEADING ? "this overloaded server" : "the leading replica");
}

static void fail_overdue(struct replica *replica)
{
    bool all = health_refuses(replica) || (replica->stop_by_ms && core_is_due(replica, replica->stop_by_ms));
    struct list overdue;
    list_init(&overdue);
    LIST_EACH(struct replica_request, request, &replica->stages.by_age, age) {
        if (!all && !core_is_due(replica, request->deadline_ms))
            break;
        list_append(&overdue, &request->stage);
    }
    if (!list_is_empty(&overdue)) {
        struct error error;
        explain_delay(replica, &error);
        finish_all(&overdue, &error);
    }
}

static void fail_all(struct list *stage, const char *message)
{
    if (list_is_empty(stage))
        return;
    struct error error;
    error_set(&error, ERROR_UNAVAILABLE, "%s", message);
    finish_all(stage, &error);
}

void stages_step(struct replica *replica)
{
    finish_all(&replica->stages.answered, NULL);
    fail_all(&replica->stages.in_doubt, "this replica lost its place in Redis's log, and cannot tell whether the write "
                                        "took effect; repeat it with the same Idempotency-Key");
    fail_all(&replica->stages.turned_away, "this server is stopping; try another");
    fail_overdue(replica);
}
