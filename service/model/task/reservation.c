#include "service/model/task/reservation.h"

#include <assert.h>

#include "service/model/core/changes.h"
#include "service/model/job/refresh.h"
#include "service/model/job/totals.h"

const char *const RESERVATION_KIND_NAMES[] = {"preemption", "waiting", NULL};

struct reservation *reservation_find(const struct job *job, const struct node *node, enum reservation_kind kind)
{
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
        if (reservation->job == job && reservation->kind == kind)
            return reservation;
    return NULL;
}

struct reservation *reservation_create(struct model *model, struct job *job, struct node *node,
                                       enum reservation_kind kind, uint64_t number)
{
    struct reservation *reservation = g_new(struct reservation, 1);
    *reservation =
        (struct reservation){.job = job, .node = node, .kind = kind, .number = number, .expires_at_ms = NEVER};
    struct list *younger = node->reservations.next;
    while (younger != &node->reservations && CONTAINER_OF(younger, struct reservation, on_node)->number <= number)
        younger = younger->next;
    list_append(younger, &reservation->on_node);
    list_append(&job_ensure_run(job)->reservations, &reservation->of_job);
    list_append(&model->reservations, &reservation->in_model);
    model->last_reservation = MAX(model->last_reservation, number);
    return reservation;
}

void reservation_free(struct reservation *reservation)
{
    g_clear_pointer(&reservation->victims, g_array_unref);
    g_free(reservation);
}

void reservation_set_tasks(struct model *model, struct reservation *reservation, uint32_t tasks)
{
    struct job *job = reservation->job;
    uint32_t before = reservation->tasks;
    enum holding holding = reservation->kind == RESERVATION_WAITING ? HOLDING_WAITING : HOLDING_PREEMPTION;
    totals_hold(job, job->request, holding, (int64_t)tasks - before);
    job->run->reserved[reservation->kind] += tasks - before;
    reservation->tasks = tasks;
    if (tasks == 0) {
        list_remove(&reservation->on_node);
        list_remove(&reservation->of_job);
        list_remove(&reservation->in_model);
    }
    ANNOUNCE(model, reservation_changed, reservation, before);
    if (tasks == 0)
        reservation_free(reservation);
    job_refresh(model, job);
}

void reservation_discard(struct model *model, struct reservation *reservation)
{
    reservation_set_tasks(model, reservation, 0);
}

struct reservation *reservation_add(struct model *model, struct job *job, struct node *node, enum reservation_kind kind,
                                    uint32_t tasks)
{
    assert(tasks > 0);
    struct reservation *reservation = reservation_find(job, node, kind);
    if (!reservation)
        reservation = reservation_create(model, job, node, kind, model->last_reservation + 1);
    reservation->expires_at_ms = NEVER;
    changes_note(model, RECORD_RESERVATION, reservation, &reservation->stored);
    reservation_set_tasks(model, reservation, reservation->tasks + tasks);
    return reservation;
}

void reservation_release(struct model *model, struct reservation *reservation, uint32_t tasks)
{
    if (tasks < reservation->tasks)
        changes_note(model, RECORD_RESERVATION, reservation, &reservation->stored);
    else
        changes_note_deletion(model, RECORD_RESERVATION, reservation, &reservation->stored);
    reservation_set_tasks(model, reservation, reservation->tasks - MIN(tasks, reservation->tasks));
}

void reservation_release_all(struct model *model, struct job *job)
{
    if (job->run)
        LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
            reservation_release(model, reservation, reservation->tasks);
}

void reservation_add_victim(struct reservation *reservation, struct id victim)
{
    if (!reservation->victims)
        reservation->victims = g_array_new(FALSE, FALSE, sizeof victim);
    g_array_append_val(reservation->victims, victim);
}

void reservation_await(struct model *model, struct reservation *reservation, const struct attempt *victim)
{
    for (guint index = 0; reservation->victims && index < reservation->victims->len; index++)
        if (id_equal(g_array_index(reservation->victims, struct id, index), victim->id))
            return;
    reservation_add_victim(reservation, victim->id);
    reservation->expires_at_ms = NEVER;
    changes_note(model, RECORD_RESERVATION, reservation, &reservation->stored);
}

void reservation_review_victims(struct model *model, struct reservation *reservation)
{
    if (reservation->kind != RESERVATION_PREEMPTION || reservation->expires_at_ms != NEVER)
        return;
    for (guint index = 0; reservation->victims && index < reservation->victims->len; index++)
        if (attempt_find(model, g_array_index(reservation->victims, struct id, index)))
            return;
    int64_t hold_ms = reservation->job->account->queue->inherited.hold_ms;
    g_clear_pointer(&reservation->victims, g_array_unref);
    reservation->expires_at_ms = model->now_ms + MIN(hold_ms, DURATION_MAX_MS);
    changes_note(model, RECORD_RESERVATION, reservation, &reservation->stored);
}
