#include "service/scheduler/preemption/deference.h"

#include "service/scheduler/reservation/holder.h"
#include "service/scheduler/reservation/view.h"

static bool needs_room_of_overdue(struct cluster *cluster, const struct grounds *grounds, const struct limit *limit,
                                  uint32_t tasks)
{
    uint64_t seniority = reservation_view_of(cluster, grounds->job, ACCESS_PLAIN).seniority;
    const GPtrArray *holders = holders_within(limit->queue);
    struct resources waiting = {0};
    bool any = false;
    for (guint at = 0; at < holders->len; at++) {
        const struct reservation_holder *holder = holders->pdata[at];
        if (holder->number >= seniority || !holder_is_overdue(cluster, holder->job) ||
            !limit_counts(limit, holder->job) || grounds_against_holder(grounds, holder->job))
            continue;
        request_add_to(&waiting, holder->job->request, job_step(holder->job));
        any = true;
    }
    cluster->work += 5 * (uint64_t)holders->len;
    return any &&
           limit_exceeded_beside(limit, grounds_usage(limit->holdings), &waiting, grounds->job->request, tasks) >= 0;
}

struct ground_search {
    const struct grounds *grounds;
    bool found;
};

static void note_ground(void *context, struct attempt *attempt)
{
    struct ground_search *search = context;
    search->found =
        search->found || (!attempt_is_vacating(attempt) && grounds_against_attempt(search->grounds, attempt));
}

bool deference_is_owed(struct cluster *cluster, const struct grounds *grounds, uint32_t tasks)
{
    if (list_is_empty(&cluster->all_holders))
        return false;
    struct limits limits;
    limits_of(cluster, grounds->job, &limits);
    for (const struct limit *limit = limits.items; limit < limits.items + limits.count; limit++) {
        if (!needs_room_of_overdue(cluster, grounds, limit, tasks))
            continue;
        struct ground_search search = {grounds};
        limit_each_attempt(cluster, limit, note_ground, &search);
        if (!search.found)
            return true;
    }
    return false;
}
