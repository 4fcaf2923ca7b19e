#include "service/scheduler/reservation/expire.h"

#include "service/model/job/index.h"
#include "service/model/task/suspect.h"
#include "service/scheduler/order/slices.h"
#include "service/scheduler/reservation/choice.h"

static bool awaits_a_victim(const struct model *model, const struct job *job)
{
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
        for (guint at = 0; reservation->victims && at < reservation->victims->len; at++)
            if (attempt_find(model, g_array_index(reservation->victims, struct id, at)))
                return true;
    return false;
}

static bool node_still_suits(const struct model *model, const struct reservation *reservation)
{
    const struct job *job = reservation->job;
    struct node_room room = room_when_empty(reservation->node);
    return node_takes_tasks(reservation->node) && rules_check_job(job, reservation->node) == REFUSAL_NONE &&
           !planned_drain_bars(job, reservation->node, model->now_ms) &&
           !suspect_is_barred(model, job, reservation->node) && room_copies(&room, job->request) >= reservation->tasks;
}

/* A gang uses all of its room at once, so no hold runs out while the job has a victim anywhere. */
static void review_preemption(struct cluster *cluster, struct job *job, int64_t *next_expiry_ms)
{
    struct model *model = cluster->model;
    bool awaiting = awaits_a_victim(model, job);
    uint32_t needed = job->ready;
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job) {
        cluster->work += 30 + (reservation->victims ? 5 * (uint64_t)reservation->victims->len : 0);
        if (!awaiting)
            reservation_review_victims(model, reservation);
        bool lasts = (awaiting || reservation->expires_at_ms >= model->now_ms) && node_still_suits(model, reservation);
        uint32_t kept = lasts ? MIN(needed, reservation->tasks) : 0;
        needed -= kept;
        if (kept > 0 && !awaiting && reservation->expires_at_ms != NEVER)
            *next_expiry_ms = MIN(*next_expiry_ms, reservation->expires_at_ms + 1);
        if (kept < reservation->tasks)
            reservation_release(model, reservation, reservation->tasks - kept);
    }
}

static void review_rivals(struct cluster *cluster, struct reservation_holder *holder, int64_t *next_expiry_ms)
{
    int64_t now_ms = cluster->model->now_ms;
    holder->admits_rivals = holder->may_have_rival && holder->next_rivals_at_ms <= now_ms;
    if (holder->admits_rivals) {
        holder->may_have_rival = false;
        holder_rest_from_rivals(cluster, holder);
    } else if (holder->may_have_rival) {
        *next_expiry_ms = MIN(*next_expiry_ms, holder->next_rivals_at_ms);
    }
}

static void review_waiting(struct cluster *cluster, struct reservation_holder *holder, int64_t *next_expiry_ms)
{
    struct job *job = holder->job;
    bool lasts = job->ready > 0 && reservation_tasks(job, RESERVATION_WAITING) == job_step(job) &&
                 job->account->queue->inherited.reserve_after_ms != NEVER;
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
        lasts = lasts && node_takes_tasks(reservation->node);
    if (!lasts || !choice_still_fits(cluster, holder)) {
        holder_release_reservations(cluster->model, job, true);
    } else if (!holder_is_overdue(cluster, job)) {
        holder->was_overdue = false;
        *next_expiry_ms = MIN(*next_expiry_ms, holder_overdue_at_ms(job));
        review_rivals(cluster, holder, next_expiry_ms);
    } else if (!holder->was_overdue) {
        holder->was_overdue = true;
        choice_reconsider(cluster, holder);
    }
}

static void await_planned_drains(const struct job *job, int64_t *next_expiry_ms)
{
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
        *next_expiry_ms = MIN(*next_expiry_ms, planned_drain_bars_from_ms(job, reservation->node));
}

void expire_init(struct expiry *expiry)
{
    *expiry = (struct expiry){g_array_new(FALSE, FALSE, sizeof(struct id))};
}

void expire_release(struct expiry *expiry)
{
    g_array_unref(expiry->jobs);
}

void expire_begin(struct expiry *expiry, struct cluster *cluster, bool follows_change)
{
    g_array_set_size(expiry->jobs, 0);
    LIST_EACH(struct reservation, reservation, &cluster->model->reservations, in_model) {
        cluster->work += 3;
        if (reservation->kind == RESERVATION_PREEMPTION &&
            reservation->job->run->reservations.next == &reservation->of_job)
            g_array_append_val(expiry->jobs, reservation->job->id);
    }
    expiry->preemptors = expiry->jobs->len;
    expiry->reviewed = 0;
    LIST_EACH(struct reservation_holder, holder, &cluster->all_holders, link) {
        holder->may_have_rival |= follows_change;
        g_array_append_val(expiry->jobs, holder->job->id);
    }
}

bool expire_next(struct expiry *expiry, struct cluster *cluster, int64_t *next_expiry_ms)
{
    uint64_t work_ends = cluster->work + SLICE_WORK;
    for (; expiry->reviewed < expiry->jobs->len && cluster->work < work_ends; expiry->reviewed++) {
        struct job *job =
            job_find_even_purged(cluster->model, g_array_index(expiry->jobs, struct id, expiry->reviewed));
        struct reservation_holder *holder = job ? holder_of(cluster, job) : NULL;
        cluster->work += 100;
        if (expiry->reviewed >= expiry->preemptors && holder)
            review_waiting(cluster, holder, next_expiry_ms);
        else if (expiry->reviewed < expiry->preemptors && job && reservation_tasks(job, RESERVATION_PREEMPTION) > 0)
            review_preemption(cluster, job, next_expiry_ms);
        if (job && job->run && cluster->nodes.planned_count > 0)
            await_planned_drains(job, next_expiry_ms);
    }
    return expiry->reviewed < expiry->jobs->len;
}
