#include "service/scheduler/order/job_class.h"

#include "service/model/task/suspect.h"

bool job_class_goes_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct job *first = CONTAINER_OF(one, struct job, scheduling.in_class);
    const struct job *second = CONTAINER_OF(other, struct job, scheduling.in_class);
    if (first->scheduling.priority != second->scheduling.priority)
        return first->scheduling.priority > second->scheduling.priority;
    if (first->scheduling.share != second->scheduling.share)
        return first->scheduling.share < second->scheduling.share;
    return first->id.counter < second->id.counter;
}

static void set_step(struct corner *need, const struct job_class *job_class)
{
    const struct job_class_key *key = &job_class->key;
    for (unsigned kind = 0; kind < AXIS_KINDS; kind++)
        need->at[AXIS_STEP + kind] = (float)(key->request->resources.amount[kind] * key->step);
    if (key->tier == TIER_PRODUCTION) {
        need->at[AXIS_PRODUCTION] = need->at[AXIS_STEP + RESOURCE_CPU];
        need->at[AXIS_PRODUCTION_GPU] = need->at[AXIS_STEP + RESOURCE_GPU];
    }
    /* Few queues limit their jobs, and elsewhere this axis would only use up corners. */
    need->at[AXIS_NEW_JOB] = job_class->has_met_limit && !key->is_running ? 1 : 0;
    need->at[AXIS_NO_SCARCE] = key->request->asked & RESOURCES_SCARCE ? 0 : 1;
}

struct corner job_class_need(const struct job_class *job_class, enum search_kind search)
{
    const struct job_class_key *key = &job_class->key;
    enum class_state state = job_class->waits[search].state;
    struct corner need = {0};
    if (state == CLASS_REFUSED)
        return need;
    corner_set_task(&need, &key->request->resources, key->request->asked);
    set_step(&need, job_class);
    int64_t at_most_ms = key->time_limit_ms == NEVER ? NEVER : key->time_limit_ms + key->kill_grace_ms;
    if (search == SEARCH_BACKFILL)
        need.at[AXIS_DURATION] = (float)MIN(key->run_ms, at_most_ms);
    if (search == SEARCH_BACKFILL || job_class->has_met_drain)
        need.at[AXIS_TIME_LIMIT] = (float)at_most_ms;
    bool has_reserved = key->only && key->only->run && !list_is_empty(&key->only->run->reservations);
    need.tags = has_reserved ? TAG_RESERVED : job_class->tags;
    need.tags |= state == CLASS_AWAKE ? ~(uint64_t)TAG_RESERVED : 0;
    return need;
}

bool job_class_avoids_nodes(const struct job *job)
{
    const struct job_class *job_class = job->scheduling.job_class;
    return job_class && job_class->key.only && (job_class->failures.nodes || suspect_any_is_bad(job));
}

enum avoidance job_class_avoidance(const struct model *model, const struct job *job, const struct node *node)
{
    return job_class_avoids_nodes(job) ? failures_avoidance(&job->scheduling.job_class->failures, model, job, node)
                                       : AVOIDANCE_NONE;
}
