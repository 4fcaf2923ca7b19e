#include "service/model/task/update.h"

#include <assert.h>

#include "service/model/task/counting.h"

static void note_update(struct model *model, struct attempt *attempt)
{
    attempt->has_updates = true;
    ANNOUNCE(model, attempt_updated, attempt);
}

/* The clock numbers them, so that a node takes new signals even from a cluster that has gone back to a backup. */
void attempt_signal(struct model *model, struct attempt *attempt, int signal)
{
    assert(attempt->node && node_is_capable(attempt->node, CAPABILITY_UPDATES));
    if (!attempt->signals)
        attempt->signals = g_new0(struct task_signals, 1);
    task_signals_add(attempt->signals, MAX(model->now_ms, task_signals_last_number(attempt->signals) + 1), signal);
    task_changed(model, attempt->task);
    note_update(model, attempt);
}

struct task_update attempt_update(const struct attempt *attempt)
{
    int64_t limit_ms = attempt_time_limit_ms(attempt);
    return (struct task_update){limit_ms == NEVER ? 0 : limit_ms,
                                attempt->signals ? *attempt->signals : (struct task_signals){0}};
}

static void add_if_outdated(GPtrArray **outdated, struct attempt *attempt, const struct update_receipt *known)
{
    if (!attempt->started_at_ms || !node_is_capable(attempt->node, CAPABILITY_UPDATES) ||
        (known->time_limit_ms == attempt_time_limit_ms(attempt) &&
         known->last_signal >= task_signals_last_number(attempt->signals)))
        return;
    *outdated = *outdated ? *outdated : g_ptr_array_new();
    g_ptr_array_add(*outdated, attempt);
}

GPtrArray *update_find_outdated(struct model *model, const struct node *node, const struct update_receipt *receipts,
                                size_t receipt_count)
{
    GPtrArray *outdated = NULL;
    uint64_t has_receipt = ++model->last_mark;
    for (size_t index = 0; index < receipt_count; index++) {
        struct id id;
        struct attempt *attempt = id_parse(receipts[index].id, &id) ? attempt_find(model, id) : NULL;
        if (attempt && attempt->node == node && attempt->mark != has_receipt) {
            attempt->mark = has_receipt;
            add_if_outdated(&outdated, attempt, &receipts[index]);
        }
    }
    /* Without a receipt the node knows what its start order said. */
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        if (attempt->has_updates && attempt->mark != has_receipt)
            add_if_outdated(&outdated, attempt, &(struct update_receipt){.time_limit_ms = attempt->time_limit_ms});
    return outdated;
}

void update_follow_time_limit(struct model *model, struct job *job)
{
    if (job->run)
        LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
            note_update(model, attempt);
}

void update_follow_signals(struct model *model, struct attempt *attempt, struct task_signals *signals)
{
    bool are_new = task_signals_last_number(signals) != task_signals_last_number(attempt->signals);
    g_free(attempt->signals);
    attempt->signals = signals;
    if (are_new)
        note_update(model, attempt);
}

void update_settle(struct attempt *attempt)
{
    attempt->time_limit_ms = attempt_time_limit_ms(attempt);
    g_clear_pointer(&attempt->signals, g_free);
}
