#include "service/model/task/verdict.h"

#include "base/units.h"
#include "service/model/job/index.h"
#include "service/model/job/singleton.h"

enum task_state verdict_final_state(const struct job *job, uint32_t index)
{
    const struct task *task = task_find(job, index);
    if (task)
        return task->end;
    return job_skips_task(job, index) ? TASK_SUCCEEDED : job_drops_task(job, index) ? TASK_CANCELLED : TASK_PENDING;
}

static enum dependency_verdict verdict_on_end(enum dependency_condition on, bool has_succeeded, bool has_failed)
{
    bool holds = on == ON_END || (on == ON_FAILURE ? has_failed : has_succeeded == (on == ON_SUCCESS));
    return holds ? DEPENDENCY_MET : DEPENDENCY_FAILED;
}

enum dependency_verdict verdict_on_state(enum task_state state, enum dependency_condition on)
{
    if (state < TASK_SUCCEEDED)
        return DEPENDENCY_OPEN;
    return verdict_on_end(on, state == TASK_SUCCEEDED, state == TASK_FAILED);
}

enum dependency_verdict verdict_on_job(const struct job *awaited, enum dependency_condition on)
{
    if (awaited->is_unfinished)
        return DEPENDENCY_OPEN;
    return verdict_on_end(on, job_state(awaited) == JOB_SUCCEEDED, job_state(awaited) == JOB_FAILED);
}

static enum task_state awaited_state(const struct job *awaited, uint32_t index)
{
    return awaited->is_unfinished ? verdict_final_state(awaited, index) : task_state(awaited, index);
}

/* When it was last placed, or else when it ended; 0 for neither. A service may grow, so one placement counts. */
static int64_t started_at_ms(const struct job *awaited, const struct dependency *dependency)
{
    int64_t placed_at_ms = awaited->run ? awaited->run->placed_at_ms : 0;
    if (!dependency->is_on_task) {
        if (awaited->is_unfinished && !job_is_service(awaited) && job_count_unplaced(awaited) > 0)
            return 0;
        return placed_at_ms ? placed_at_ms : awaited->finished_at_ms;
    }
    const struct task *task = task_find(awaited, dependency->task);
    if (task && task->attempt)
        return task->attempt->assigned_at_ms;
    if (awaited_state(awaited, dependency->task) < TASK_SUCCEEDED)
        return 0;
    return task && task->ended_at_ms ? task->ended_at_ms : MAX(awaited->submitted_at_ms, awaited->cancelled_at_ms);
}

/* 0 unless the edge has a delay that has begun. */
static int64_t delay_end_ms(struct model *model, const struct dependency_edge *edge)
{
    if (edge->met_at_ms || edge->dependency.delay_ms == 0)
        return edge->met_at_ms;
    const struct job *awaited = job_find(model, edge->dependency.job);
    int64_t start_ms = awaited ? started_at_ms(awaited, &edge->dependency) : 0;
    return start_ms ? MIN(start_ms + edge->dependency.delay_ms, TIME_MAX_MS) : 0;
}

/* The verdict that one edge is enough for, and the one that takes all. */
static enum dependency_verdict decisive(const struct job *job)
{
    return job->settings.after_any ? DEPENDENCY_MET : DEPENDENCY_FAILED;
}

static enum dependency_verdict indecisive(const struct job *job)
{
    return job->settings.after_any ? DEPENDENCY_FAILED : DEPENDENCY_MET;
}

enum dependency_verdict verdict_on_edge(struct model *model, const struct dependency_edge *edge)
{
    const struct dependency *dependency = &edge->dependency;
    int64_t met_at_ms = delay_end_ms(model, edge);
    if (met_at_ms)
        return met_at_ms <= model->now_ms ? DEPENDENCY_MET : DEPENDENCY_OPEN;
    const struct job *awaited = job_find(model, dependency->job);
    if (!awaited) {
        /* A dry run's job may await another of its request, which is not in the model. */
        bool is_coming = !edge->awaited && dependency->job.counter > model->last_job;
        return is_coming ? DEPENDENCY_OPEN : indecisive(edge->dependant);
    }
    if (dependency->on == ON_START)
        return started_at_ms(awaited, dependency) ? DEPENDENCY_MET : DEPENDENCY_OPEN;
    if (dependency->is_on_task)
        return verdict_on_state(awaited_state(awaited, dependency->task), dependency->on);
    return verdict_on_job(awaited, dependency->on);
}

void verdict_attach(struct model *model, struct job *job, const struct dependency *after, size_t count)
{
    struct dependencies *all = dependency_attach(job, after, count);
    if (!all)
        return;
    all->verdict = indecisive(job);
    for (struct dependency_edge *edge = all->edges; edge < all->edges + all->count; edge++) {
        enum dependency_verdict verdict = edge->dependency.each ? DEPENDENCY_MET : verdict_on_edge(model, edge);
        if (verdict != indecisive(job) && all->verdict != decisive(job))
            all->verdict = verdict;
    }
}

const struct dependency_edge *verdict_check_next(struct model *model)
{
    struct dependency_edge *edge = dependency_next_check(model);
    int64_t met_at_ms = edge->met_at_ms ? 0 : delay_end_ms(model, edge);
    if (met_at_ms) {
        dependency_begin_delay(model, edge, met_at_ms);
        return edge;
    }
    enum dependency_verdict verdict = verdict_on_edge(model, edge);
    if (verdict == DEPENDENCY_OPEN) {
        dependency_keep_listening(edge);
        return NULL;
    }
    dependency_close(model, edge);
    if (edge->dependency.each)
        return edge->is_settled ? NULL : edge;
    struct dependencies *all = job_dependencies(edge->dependant);
    if (verdict == indecisive(edge->dependant) && all->listening > 0)
        return NULL;
    all->verdict = verdict;
    dependency_close_all(model, edge->dependant);
    return edge;
}

static void describe(struct model *model, const struct dependency_edge *edge, GString *out)
{
    static const char *const verbs[] = {[ON_SUCCESS] = "succeed",
                                        [ON_FAILURE] = "fail",
                                        [ON_END] = "end",
                                        [ON_START] = "start",
                                        [ON_NO_SUCCESS] = "fail or be cancelled"};
    const struct dependency *dependency = &edge->dependency;
    const struct job *awaited = job_find(model, dependency->job);
    char id[TASK_ID_TEXT_SIZE], span[UNITS_TEXT_SIZE];
    int64_t met_at_ms = delay_end_ms(model, edge);
    if (met_at_ms) {
        g_string_append_printf(out, "another %s, since job %s has started",
                               units_format_age(MAX(met_at_ms - model->now_ms, 0), span),
                               id_format(dependency->job, id));
        return;
    }
    g_string_append(out, dependency->each ? "the matching tasks of " : "");
    if (!awaited)
        g_string_append(out, "an earlier job of its request");
    else if (dependency->is_on_task)
        g_string_append_printf(out, "task %s (%s)", id_format_task(awaited->id, dependency->task, id),
                               TASK_STATE_NAMES[task_state(awaited, dependency->task)]);
    else
        g_string_append_printf(out, "job %s (%s)", id_format(awaited->id, id), JOB_STATE_NAMES[job_state(awaited)]);
    g_string_append_printf(out, " to %s", verbs[dependency->on]);
    if (dependency->delay_ms)
        g_string_append_printf(out, ", and then for %s", units_format_duration(dependency->delay_ms, span));
}

/* The job of a dry run has no details, and so no name. */
static void explain_turn(struct model *model, const struct job *job, GString *out)
{
    const char *name = job_given_name(job);
    const struct job *first = name ? singleton_first(model, job->account->quota, name) : NULL;
    char id[ID_TEXT_SIZE];
    g_string_append(out, "it is a singleton, and waits for its user's earlier jobs of the same name to end");
    if (first && first != job)
        g_string_append_printf(out, ", the first of which is %s (%s)", id_format(first->id, id),
                               JOB_STATE_NAMES[job_state(first)]);
}

void verdict_explain(struct model *model, const struct job *job, GString *out)
{
    const struct dependencies *all = job_dependencies(job);
    if (job_awaits_turn(job) && (!all || all->verdict == DEPENDENCY_MET)) {
        explain_turn(model, job, out);
        return;
    }
    const struct dependency_edge *first = NULL;
    uint32_t open = 0;
    for (const struct dependency_edge *edge = all->edges; edge < all->edges + all->count; edge++) {
        enum dependency_verdict verdict = verdict_on_edge(model, edge);
        if (verdict == DEPENDENCY_FAILED && !edge->dependency.each &&
            (!job->settings.after_any || all->verdict == DEPENDENCY_FAILED)) {
            describe(model, edge, g_string_append(out, "it can never start: it needs "));
            return;
        }
        if (verdict == DEPENDENCY_OPEN && open++ == 0)
            first = edge;
    }
    if (!first) {
        g_string_append(out, "the jobs that it waited for have just ended");
        return;
    }
    describe(model, first, g_string_append(out, "it waits for "));
    if (job->settings.after_any && open > 1)
        g_string_append_printf(out, "; any of its %u open dependencies will do", open);
    else if (!job->settings.after_any && all->count > 1)
        g_string_append_printf(out, "; %u of its %u dependencies %s not met yet", open, all->count,
                               open == 1 ? "is" : "are");
}
