#include "service/model/lifecycle/nodes.h"

#include <assert.h>

#include "service/model/core/changes.h"
#include "service/model/core/kinds.h"
#include "service/model/job/service.h"
#include "service/model/task/attempt.h"
#include "service/model/task/reservation.h"

enum { REST_AFTER_FAILURES = 3, REST_FIRST_MS = 5000, REST_MAX_MS = 600000 };

void node_recount(struct model *model, struct node *node)
{
    if (node->draining)
        LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
            service_request_review(model, attempt->task->job);
    node_count(model, node);
}

void node_finish_change(struct model *model, struct node *node)
{
    changes_note(model, RECORD_NODE, node, &node->stored);
    node_recount(model, node);
    if (node_state(node) != NODE_READY || node_is_resting(node))
        LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
            reservation_release(model, reservation, reservation->tasks);
}

void node_cordon(struct model *model, struct node *node)
{
    node_uncount(model, node);
    node->cordoned = true;
    node_finish_change(model, node);
}

void node_uncordon(struct model *model, struct node *node)
{
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        service_hasten_review(model, attempt->task->job);
    node_uncount(model, node);
    node->cordoned = node->draining = false;
    node->drain_at_ms = node->drain_deadline_ms = NEVER;
    node->launch_failures = node->rests = 0;
    node->rested_until_ms = 0;
    node_finish_change(model, node);
}

static void stop_for_drain(struct model *model, struct node *node)
{
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        attempt_stop(model, attempt, REASON_DRAINED);
}

void node_drain(struct model *model, struct node *node, int64_t deadline_ms)
{
    node_uncount(model, node);
    node->draining = true;
    node->drain_at_ms = NEVER;
    if (deadline_ms != NEVER)
        node->drain_deadline_ms = deadline_ms == 0 ? NEVER : model->now_ms + deadline_ms;
    node_finish_change(model, node);
    if (deadline_ms == 0)
        stop_for_drain(model, node);
}

void node_plan_drain(struct model *model, struct node *node, int64_t at_ms, int64_t deadline_ms)
{
    if (at_ms <= model->now_ms) {
        node_drain(model, node, deadline_ms);
        return;
    }
    int64_t deadline_at_ms = deadline_ms == NEVER ? NEVER : at_ms + deadline_ms;
    node_uncount(model, node);
    node->drain_at_ms = node->draining ? NEVER : at_ms;
    node->drain_deadline_ms = node->draining ? MIN(node->drain_deadline_ms, deadline_at_ms) : deadline_at_ms;
    node_finish_change(model, node);
}

void node_update(struct model *model, struct node *node, const struct node *wanted)
{
    node_uncount(model, node);
    fields_assign(&NODE_FIELDS, NODE_OWN, FIELD_CHANGES, node, wanted);
    node_finish_change(model, node);
}

void node_remove(struct model *model, struct node *node)
{
    assert(node->attempt_count == 0);
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
        reservation_discard(model, reservation);
    node_uncount(model, node);
    kinds_request_review(model);
    ANNOUNCE(model, node_removed, node);
    g_tree_remove(model->nodes, node->name);
    g_hash_table_remove(model->nodes_by_name, node->name);
}

bool node_delete(struct model *model, struct node *node, struct error *error)
{
    if (node->attempt_count > 0)
        return error_set(error, ERROR_CONFLICT, "node '%s' holds %u task%s; drain it first", node->name,
                         node->attempt_count, node->attempt_count == 1 ? "" : "s");
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
        reservation_release(model, reservation, reservation->tasks);
    changes_note_deletion(model, RECORD_NODE, node, &node->stored);
    node_remove(model, node);
    return true;
}

void node_count_launch(struct model *model, struct node *node, const struct task_status *outcome)
{
    bool failed = outcome->reason == REASON_LAUNCH_FAILED;
    /* What was sent to the node before its rest began must not lengthen the rest. */
    if (failed ? node_is_resting(node) : node->launch_failures == 0)
        return;
    node_uncount(model, node);
    node->launch_failures = failed ? node->launch_failures + 1 : 0;
    if (!failed) {
        node->rests = 0;
    } else if (node->launch_failures >= REST_AFTER_FAILURES && outcome->is_outage) {
        /* An outage may hit one user only, whose tasks retry for ever. Growing rests would keep the others off. */
        node->rested_until_ms = model->now_ms + REST_FIRST_MS;
    } else if (node->launch_failures >= REST_AFTER_FAILURES) {
        node->rested_until_ms = model->now_ms + MIN((int64_t)REST_FIRST_MS << MIN(node->rests, 20), REST_MAX_MS);
        node->rests++;
    }
    node_finish_change(model, node);
}

static struct node *next_rested(const struct model *model)
{
    const struct heap_link *first = heap_first(&model->rests);
    return first ? CONTAINER_OF(first, struct node, in_rests) : NULL;
}

static struct node *next_drained(const struct model *model)
{
    const struct heap_link *first = heap_first(&model->drains);
    return first ? CONTAINER_OF(first, struct node, in_drains) : NULL;
}

void node_end_rests(struct model *model)
{
    for (struct node *node; (node = next_rested(model)) && node->rested_until_ms <= model->now_ms;) {
        node_uncount(model, node);
        node_recount(model, node);
    }
}

void node_enforce_drains(struct model *model, size_t most_changes)
{
    for (struct node *node; (node = next_drained(model)) && node_drain_due_ms(node) <= model->now_ms &&
                            changes_count(model) < most_changes;) {
        int64_t deadline_at_ms = node->drain_deadline_ms;
        node_drain(model, node, deadline_at_ms == NEVER ? NEVER : MAX(deadline_at_ms - model->now_ms, 0));
    }
}

int64_t node_next_due_ms(const struct model *model)
{
    const struct node *rested = next_rested(model), *drained = next_drained(model);
    return MIN(rested ? rested->rested_until_ms : NEVER, drained ? node_drain_due_ms(drained) : NEVER);
}
