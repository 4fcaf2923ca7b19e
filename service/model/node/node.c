#include "service/model/node/node.h"

#include <assert.h>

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
    assert(more > 0 || node->attempt_count > 0);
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
    assert(model->nodes_by_state[node_state(node)] > 0);
    tally(model, node, -1);
    heap_remove(&model->rests, &node->in_rests, rested_before);
    heap_remove(&model->drains, &node->in_drains, drained_before);
}

void node_count(struct model *model, struct node *node)
{
    assert(!heap_holds(&node->in_rests) && !heap_holds(&node->in_drains));
    tally(model, node, 1);
    if (node->rested_until_ms > model->now_ms)
        heap_place(&model->rests, &node->in_rests, rested_before);
    if (node->drain_deadline_ms != NEVER)
        heap_place(&model->drains, &node->in_drains, drained_before);
    ANNOUNCE(model, node_changed, node);
}

void node_set_labels(struct node *node, struct labels *labels)
{
    bool differ = !g_string_equal(labels->encoded, node->labels->encoded);
    labels_destroy(differ ? node->labels : labels);
    if (differ) {
        node->labels = labels;
        node->labels_version++;
    }
}

void node_set_address(struct node *node, const char *address)
{
    if (g_strcmp0(node->address, address) == 0)
        return;
    g_clear_pointer(&node->address, g_ref_string_release);
    node->address = address ? g_ref_string_new(address) : NULL;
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
