/* The nodes that a job avoids for its failures. */
#include "oracle/plain/rules.h"
#include "service/model/task/failure.h"
#include "service/model/task/suspect.h"

static void note_next_task(struct plain_job *job, struct task *task)
{
    for (struct attempt *attempt = task->attempt; attempt; attempt = attempt->previous)
        if (attempt_has_failed(attempt))
            g_ptr_array_add(job->failures, attempt);
    if (!task_avoids_nodes_until_ms(task))
        return;
    job->shunning = job->shunning ? job->shunning : g_ptr_array_new();
    g_ptr_array_add(job->shunning, task);
    job->excluded_until_ms = MAX(job->excluded_until_ms, task_avoids_nodes_until_ms(task));
}

static const struct attempt *last_strike_on(const struct plain_job *job, const char *node_name)
{
    for (guint index = 0; index < job->bad_nodes->len; index++)
        if (g_str_equal(((const struct attempt *)job->bad_nodes->pdata[index])->node_name, node_name))
            return job->bad_nodes->pdata[index];
    return NULL;
}

static bool is_superseded(const struct job *job, const struct attempt *attempt)
{
    for (uint32_t position = 0; position < job->settings.count; position++) {
        const struct task *task = task_find(job, job_index_at(job, position));
        for (const struct attempt *other = task ? task->attempt : NULL; other; other = other->previous)
            if (other->strikes_version > attempt->strikes_version && g_str_equal(other->node_name, attempt->node_name))
                return true;
    }
    return false;
}

static bool runs_elsewhere(const struct census *census, const struct plain_job *job, const struct task *last_success)
{
    PLAIN_EACH(claim, census->claims, census->claim_count)
        if (claim->owner == job && claim->attempt && !last_strike_on(job, claim->host->node->name))
            return true;
    if (!last_success || census->now_ms - last_success->ended_at_ms >= SUSPECT_MEMORY_MS)
        return false;
    PLAIN_EACH(host, census->nodes, census->node_count)
        if (g_str_equal(host->node->name, last_success->attempt->node_name))
            return host->takes_tasks && !last_strike_on(job, host->node->name);
    return false;
}

void plain_note_failures(const struct census *census, struct plain_job *job)
{
    job->failures = g_ptr_array_new();
    job->bad_nodes = g_ptr_array_new();
    const struct task *last_success = NULL;
    for (uint32_t position = 0; position < job->job->settings.count; position++) {
        uint32_t index = job_index_at(job->job, position);
        struct task *task = task_find(job->job, index);
        if (!task)
            continue;
        if (job->ready > 0 && index >= job->next_index && index < job->next_index + job->step)
            note_next_task(job, task);
        if (task->end == TASK_SUCCEEDED && (!last_success || task->ended_at_ms >= last_success->ended_at_ms))
            last_success = task;
        for (struct attempt *attempt = task->attempt; attempt; attempt = attempt->previous)
            if (attempt->strikes >= SUSPECT_STRIKES_BAD && !is_superseded(job->job, attempt))
                g_ptr_array_add(job->bad_nodes, attempt);
    }
    job->runs_elsewhere = job->bad_nodes->len > 0 && runs_elsewhere(census, job, last_success);
}

static bool is_avoided(const struct census *census, const struct plain_job *job, const struct plain_node *host)
{
    const struct attempt *strike = last_strike_on(job, host->node->name);
    return strike && census->now_ms - strike->finished_at_ms < SUSPECT_MEMORY_MS;
}

bool plain_is_barred(const struct census *census, const struct plain_job *job, const struct plain_node *host)
{
    return job->runs_elsewhere && is_avoided(census, job, host);
}

enum dislike plain_dislike(const struct census *census, const struct plain_job *job, const struct plain_node *host)
{
    if (plain_is_barred(census, job, host))
        return DISLIKE_SHUNNED;
    enum dislike dislike = is_avoided(census, job, host) ? DISLIKE_FAILED_LAST : DISLIKE_NONE;
    for (guint index = 0; index < job->failures->len; index++) {
        const struct attempt *failed = job->failures->pdata[index];
        if (!g_str_equal(failed->node_name, host->node->name))
            continue;
        if (failed->outcome.reason == REASON_LAUNCH_FAILED && census->now_ms < job->excluded_until_ms)
            return DISLIKE_SHUNNED;
        /* A task that the round has placed since has a live attempt, which the census does not know of. */
        const struct attempt *newest = failed->task->attempt;
        bool is_last = failed == (newest->node ? newest->previous : newest);
        dislike = MAX(dislike, is_last ? DISLIKE_FAILED_LAST : DISLIKE_FAILED_EARLIER);
    }
    return dislike;
}
