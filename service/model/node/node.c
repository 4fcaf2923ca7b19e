#include "service/model/node/node.h"

#include "service/model/task/reservation.h"
#include "service/model/transitions.h"

enum { REST_AFTER_FAILURES = 3, REST_FIRST_MS = 5000, REST_MAX_MS = 600000 };

const char *const NODE_STATE_NAMES[] = {"ready", "cordoned", "draining", "drained", "lost", NULL};

struct node *node_find(const struct model *model, const char *name)
{
    return g_hash_table_lookup(model->nodes_by_name, name);
}

enum node_state node_state(const struct node *node)
{
    if (node->lost)
        return NODE_LOST;
    if (node->draining)
        return node->attempt_count > 0 ? NODE_DRAINING : NODE_DRAINED;
    return node->cordoned ? NODE_CORDONED : NODE_READY;
}

struct resources node_usable(const struct node *node)
{
    struct resources usable = node->capacity;
    BITS_EACH(device, node->disabled_gpus)
        if ((int64_t)device < node->capacity.amount[RESOURCE_GPU] / GPU_WHOLE)
            usable.amount[RESOURCE_GPU] -= GPU_WHOLE;
    return usable;
}

bool node_takes_user(const struct node *node, const char *user)
{
    return !node->only_users || (user && g_strv_contains((const char *const *)node->only_users, user));
}

bool node_has_only_users(const struct node *node, const char *const *users)
{
    if (!node->only_users || !users)
        return !node->only_users && !(users && users[0]);
    return g_strv_equal((const char *const *)node->only_users, users);
}

void node_set_only_users(struct node *node, const char *const *users)
{
    if (node_has_only_users(node, users))
        return;
    g_strfreev(node->only_users);
    node->only_users = users[0] ? g_strdupv((char **)users) : NULL;
    node->labels_version++;
}

bool node_is_resting(const struct node *node)
{
    return heap_holds(&node->in_rests);
}

uint32_t node_count_resting(const struct model *model)
{
    return model->rests.count;
}

bool node_takes_tasks(const struct node *node)
{
    return node_state(node) == NODE_READY && !node->silent && !node_is_resting(node);
}

static bool rested_before(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct node, in_rests)->rested_until_ms <
           CONTAINER_OF(other, struct node, in_rests)->rested_until_ms;
}

static bool drained_before(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct node, in_drains)->drain_deadline_ms <
           CONTAINER_OF(other, struct node, in_drains)->drain_deadline_ms;
}

struct node *node_add(struct model *model, const char *name)
{
    struct node *node = g_new0(struct node, 1);
    node->name = g_ref_string_new(name);
    node->labels = labels_create(NULL, 0, name);
    fields_init(&NODE_FIELDS, NODE_OWN, node);
    list_init(&node->attempts);
    list_init(&node->reservations);
    g_hash_table_insert(model->nodes_by_name, node->name, node);
    g_tree_insert(model->nodes, node->name, node);
    model->nodes_by_state[node_state(node)]++;
    return node;
}

void node_free(gpointer pointer)
{
    struct node *node = pointer;
    g_ref_string_release(node->name);
    node_set_address(node, NULL);
    labels_destroy(node->labels);
    fields_clear(&NODE_FIELDS, NODE_OWN, node);
    g_free(node);
}

void node_count_attempts(struct model *model, struct node *node, int more)
{
    model->nodes_by_state[node_state(node)]--;
    node->attempt_count += more;
    model->nodes_by_state[node_state(node)]++;
}

static void tally(struct model *model, const struct node *node, int more)
{
    model->nodes_by_state[node_state(node)] += more;
    struct resources usable = node_usable(node);
    resources_add(&model->capacity, &usable, node->lost ? 0 : more);
}

void node_uncount(struct model *model, struct node *node)
{
    tally(model, node, -1);
    heap_remove(&model->rests, &node->in_rests, rested_before);
    heap_remove(&model->drains, &node->in_drains, drained_before);
}

void node_count(struct model *model, struct node *node)
{
    tally(model, node, 1);
    if (node->rested_until_ms > model->now_ms)
        heap_place(&model->rests, &node->in_rests, rested_before);
    if (node->drain_deadline_ms != NEVER)
        heap_place(&model->drains, &node->in_drains, drained_before);
    if (node->draining)
        LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
            rollout_attend(model, attempt->task->job);
    ANNOUNCE(model, node_changed, node);
}

bool node_set_labels(struct node *node, struct labels *labels)
{
    bool differ = !g_string_equal(labels->encoded, node->labels->encoded);
    labels_destroy(differ ? node->labels : labels);
    if (differ) {
        node->labels = labels;
        node->labels_version++;
    }
    return differ;
}

bool node_set_address(struct node *node, const char *address)
{
    if (g_strcmp0(node->address, address) == 0)
        return false;
    g_clear_pointer(&node->address, g_ref_string_release);
    node->address = address ? g_ref_string_new(address) : NULL;
    return true;
}

void node_changed(struct model *model, struct node *node)
{
    changes_note(model, RECORD_NODE, node, &node->stored);
    node_count(model, node);
    if (node_state(node) != NODE_READY || node_is_resting(node))
        LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
            reservation_release(model, reservation, reservation->tasks);
}

void node_cordon(struct model *model, struct node *node)
{
    node_uncount(model, node);
    node->cordoned = true;
    node_changed(model, node);
}

void node_uncordon(struct model *model, struct node *node)
{
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        rollout_note_change(model, attempt->task->job);
    node_uncount(model, node);
    node->cordoned = node->draining = false;
    node->drain_deadline_ms = NEVER;
    node->launch_failures = node->rests = 0;
    node->rested_until_ms = 0;
    node_changed(model, node);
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
    node->drain_deadline_ms = deadline_ms == NEVER || deadline_ms == 0 ? NEVER : model->now_ms + deadline_ms;
    node_changed(model, node);
    if (deadline_ms == 0)
        stop_for_drain(model, node);
}

void node_update(struct model *model, struct node *node, const struct node *wanted)
{
    node_uncount(model, node);
    fields_assign(&NODE_FIELDS, NODE_OWN, FIELD_CHANGES, node, wanted);
    node_changed(model, node);
}

void node_remove(struct model *model, struct node *node)
{
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
        reservation_discard(model, reservation);
    node_uncount(model, node);
    unoffered_review(model);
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

void node_hear(struct model *model, struct node *node)
{
    node->heard_at_ms = model->now_ms;
    node_set_silent(model, node, false);
}

void node_set_silent(struct model *model, struct node *node, bool silent)
{
    if (node->silent == silent)
        return;
    node->silent = silent;
    ANNOUNCE(model, node_changed, node);
}

void node_lose(struct model *model, struct node *node)
{
    if (node->lost)
        return;
    node_uncount(model, node);
    node->lost = true;
    node_changed(model, node);
    struct task_status lost = {REASON_LOST, NO_EXIT_CODE, .message = "its node stopped sending heartbeats"};
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        attempt_end(model, attempt, &lost);
}

void node_judge_launch(struct model *model, struct node *node, const struct task_status *outcome)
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
        /* It may concern one user alone, whose tasks never give up, and must not keep the others off the node. */
        node->rested_until_ms = model->now_ms + REST_FIRST_MS;
    } else if (node->launch_failures >= REST_AFTER_FAILURES) {
        node->rested_until_ms = model->now_ms + MIN((int64_t)REST_FIRST_MS << MIN(node->rests, 20), REST_MAX_MS);
        node->rests++;
    }
    node_changed(model, node);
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
        node_count(model, node);
    }
}

void node_enforce_drains(struct model *model, size_t most_changes)
{
    for (struct node *node; (node = next_drained(model)) && node->drain_deadline_ms <= model->now_ms &&
                            changes_count(model) < most_changes;)
        node_drain(model, node, 0);
}

int64_t node_next_due_ms(const struct model *model)
{
    const struct node *rested = next_rested(model), *drained = next_drained(model);
    return MIN(rested ? rested->rested_until_ms : NEVER, drained ? drained->drain_deadline_ms : NEVER);
}
