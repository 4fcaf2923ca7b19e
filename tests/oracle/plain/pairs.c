/* Jobs that wait for others, and tasks that wait for their match in another job. */
#include "oracle/plain/rules.h"
#include "service/model/job/index.h"

/* Of a job that is being cancelled, the tasks that never ran count only once all of it has stopped. */
static enum dependency_verdict verdict_of(const struct job *awaited, enum dependency_condition on, uint32_t index)
{
    bool succeeded = job_state(awaited) == JOB_SUCCEEDED, failed = job_state(awaited) == JOB_FAILED;
    bool has_ended = !awaited->is_unfinished;
    if (index != NO_INDEX && job_has_task(awaited, index)) {
        const struct task *task = task_find(awaited, index);
        succeeded = task_state(awaited, index) == TASK_SUCCEEDED;
        failed = task_state(awaited, index) == TASK_FAILED;
        has_ended |= succeeded || (task ? task->end != TASK_PENDING : job_drops_task(awaited, index));
    }
    if (!has_ended)
        return DEPENDENCY_OPEN;
    if (on == ON_NO_SUCCESS)
        return succeeded ? DEPENDENCY_FAILED : DEPENDENCY_MET;
    return on == ON_END || (on == ON_SUCCESS ? succeeded : failed) ? DEPENDENCY_MET : DEPENDENCY_FAILED;
}

enum dependency_verdict plain_verdict_on_task(struct model *model, const struct job *job, uint32_t index)
{
    const struct dependencies *all = job_dependencies(job);
    enum dependency_verdict verdict = DEPENDENCY_MET;
    for (uint32_t at = 0; all && at < all->count && verdict != DEPENDENCY_FAILED; at++) {
        const struct dependency *dependency = &all->edges[at].dependency;
        const struct job *awaited = dependency->each ? job_find(model, dependency->job) : NULL;
        if (!awaited)
            continue;
        enum dependency_verdict own = verdict_of(awaited, dependency->on, index);
        verdict = own == DEPENDENCY_MET ? verdict : own;
    }
    return verdict;
}

static bool has_started(const struct job *awaited, uint32_t index)
{
    const struct task *task = task_find(awaited, index);
    return (task && task->attempt) || verdict_of(awaited, ON_END, index) == DEPENDENCY_MET;
}

static enum dependency_verdict verdict_of_edge(const struct model *model, const struct job *awaited,
                                               const struct dependency_edge *edge)
{
    const struct dependency *dependency = &edge->dependency;
    if (dependency->on != ON_START)
        return verdict_of(awaited, dependency->on, dependency->is_on_task ? dependency->task : NO_INDEX);
    bool started = !dependency->is_on_task || has_started(awaited, dependency->task);
    if (job_is_service(awaited))
        started = !awaited->is_unfinished || (awaited->run && awaited->run->placed_at_ms);
    for (uint32_t at = 0; !dependency->is_on_task && !job_is_service(awaited) && at < awaited->settings.count; at++)
        started &= has_started(awaited, job_index_at(awaited, at));
    return started && edge->met_at_ms <= model->now_ms ? DEPENDENCY_MET : DEPENDENCY_OPEN;
}

unsigned plain_verdicts_on_job(struct model *model, const struct job *job)
{
    const struct dependencies *all = job_dependencies(job);
    unsigned counts[3] = {0}, gone = 0;
    PLAIN_EACH(edge, all->edges, all->count) {
        const struct job *awaited = job_find(model, edge->dependency.job);
        if (edge->dependency.each)
            continue;
        if (awaited)
            counts[verdict_of_edge(model, awaited, edge)]++;
        else if (edge->met_at_ms)
            counts[edge->met_at_ms <= model->now_ms ? DEPENDENCY_MET : DEPENDENCY_OPEN]++;
        else
            gone++;
    }
    enum dependency_verdict enough = job->settings.after_any ? DEPENDENCY_MET : DEPENDENCY_FAILED;
    enum dependency_verdict otherwise = job->settings.after_any ? DEPENDENCY_FAILED : DEPENDENCY_MET;
    enum dependency_verdict verdict = counts[enough] ? enough : counts[DEPENDENCY_OPEN] ? DEPENDENCY_OPEN : otherwise;
    return 1U << verdict | (job->settings.after_any && gone ? 1U << DEPENDENCY_MET : 0);
}
