#include "oracle/plain/deference.h"

#include "oracle/plain/rules.h"

static void mark_reservation(struct census *census, const struct plain_job *holder, enum claim_kind from,
                             enum claim_kind to)
{
    PLAIN_EACH(claim, census->claims, census->claim_count)
        if (claim->owner == holder && claim->kind == from)
            claim->kind = to;
}

/* As if its reservation were running. */
static bool has_ground_against(struct census *census, const struct plain_job *job, struct plain_job *holder,
                               bool lenient)
{
    mark_reservation(census, holder, CLAIM_WAITING, CLAIM_PREEMPTION);
    struct claim task = {.owner = holder, .request = holder->job->request};
    bool has_ground = plain_has_ground(census, job, &task, lenient);
    mark_reservation(census, holder, CLAIM_PREEMPTION, CLAIM_WAITING);
    return has_ground;
}

static bool has_ground_under_a_limit(const struct census *census, const struct plain_job *job)
{
    const struct queue *widest = job->leaf;
    for (const struct queue *queue = job->leaf; queue; queue = queue->parent)
        widest = queue->settings.max.named ? queue : widest;
    PLAIN_EACH(claim, census->claims, census->claim_count)
        if (claim->kind == CLAIM_RUNNING && scope_holds((struct scope){widest}, claim->owner) &&
            plain_has_ground(census, job, claim, true))
            return true;
    return false;
}

bool plain_defers(struct census *census, const struct plain_job *job, bool surely)
{
    if (surely && (plain_limit_reached(census, job, STANCE_PREEMPTING) || has_ground_under_a_limit(census, job)))
        return false;
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    PLAIN_EACH(holder, census->jobs, census->job_count)
        if (holder->waiting_number < job->waiting_number && holder->is_overdue &&
            !has_ground_against(census, job, holder, surely))
            g_ptr_array_add(holders, holder);
    for (guint index = 0; index < holders->len; index++)
        mark_reservation(census, holders->pdata[index], CLAIM_WAITING, CLAIM_PREEMPTION);
    bool defers = holders->len > 0 && plain_limit_reached(census, job, STANCE_PREEMPTING);
    for (guint index = 0; index < holders->len; index++)
        mark_reservation(census, holders->pdata[index], CLAIM_PREEMPTION, CLAIM_WAITING);
    return defers;
}
