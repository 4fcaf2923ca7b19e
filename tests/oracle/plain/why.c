#include "oracle/plain/rules.h"

static enum why_reason why_not_ready(const struct census *census, const struct plain_job *job)
{
    if (job->job->settings.held)
        return WHY_HELD;
    if (job_awaits(job->job) || (job->awaiting > 0 && job->awaiting + job->backing_off == job->counts.pending))
        return WHY_DEPENDENCY;
    if (job_start_at_ms(job->job) > census->now_ms)
        return WHY_START_AT;
    if (job->held == job->counts.pending)
        return WHY_HELD;
    bool waits_for_members = job->job->settings.gang;
    return waits_for_members || job->backing_off == job->counts.pending ? WHY_BACKOFF : WHY_MAX_PARALLEL;
}

static bool any_node_is_ready(const struct census *census)
{
    PLAIN_EACH(host, census->nodes, census->node_count)
        if (host->takes_tasks)
            return true;
    return false;
}

enum why_reason plain_why(const struct census *census, const struct plain_job *job)
{
    if (job->counts.pending == 0)
        return WHY_NOTHING_WAITS;
    if (job->ready == 0)
        return why_not_ready(census, job);
    if (plain_can_place(census, job, STANCE_PLAIN) || plain_can_place(census, job, STANCE_BACKFILL))
        return WHY_SCHEDULING;
    enum why_reason limit = plain_limit_reached(census, job, STANCE_BACKFILL);
    if (limit)
        return limit;
    if (job->reserved[RESERVATION_PREEMPTION] > 0)
        return WHY_PREEMPTING;
    if (!any_node_is_ready(census))
        return WHY_NO_NODES;
    return plain_has_room(census, job, STANCE_ALONE) ? WHY_RESOURCES : WHY_NO_FIT;
}
