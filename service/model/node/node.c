#include "service/model/node/node.h"

#include <assert.h>

#include "base/text.h"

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
    BITS_EACH(device, node->disabled_gpus | node->unusable_gpus)
        if ((int64_t)device < node->capacity.amount[RESOURCE_GPU] / GPU_WHOLE)
            usable.amount[RESOURCE_GPU] -= GPU_WHOLE;
    return usable;
}

bool node_takes_user(const struct node *node, const char *user)
{
    return !node->only_users || (user && g_strv_contains((const char *const *)node->only_users, user));
}

/* A node holds NULL in place of an empty list. */
static bool is_same_list(char **held, const char *const *given)
{
    if (!held || !given)
        return !held && !(given && given[0]);
    return g_strv_equal((const char *const *)held, given);
}

static char **copy_list(const char *const *given)
{
    return given && given[0] ? g_strdupv((char **)given) : NULL;
}

bool node_has_only_users(const struct node *node, const char *const *users)
{
    return is_same_list(node->only_users, users);
}

void node_set_only_users(struct node *node, const char *const *users)
{
    if (node_has_only_users(node, users))
        return;
    g_strfreev(node->only_users);
    node->only_users = copy_list(users);
    node->labels_version++;
}

bool node_is_capable(const struct node *node, enum capability capability)
{
    const char *const *names = labels_find(node->labels, LABEL_CAPABILITY);
    return names && text_index(CAPABILITY_NAMES[capability], names) >= 0;
}

bool node_has_gpu_report(const struct node *node, const struct gpu_report *report)
{
    return node->unusable_gpus == report->unusable && is_same_list(node->gpu_models, report->models) &&
           is_same_list(node->gpu_problems, report->problems);
}

void node_set_gpu_report(struct node *node, const struct gpu_report *report)
{
    char **former_models = node->gpu_models;
    g_strfreev(node->gpu_problems);
    node->gpu_problems = copy_list(report->problems);
    node->gpu_models = copy_list(report->models);
    node->unusable_gpus = report->unusable;
    node_regroup_gpus(node, former_models);
}

void node_regroup_gpus(struct node *node, char **former_models)
{
    const char *const *models = (const char *const *)node->gpu_models;
    if (!is_same_list(former_models, models)) {
        gpu_mix_destroy(node->gpu_mix);
        node->gpu_mix = gpu_mix_create(models);
        node->labels_version++;
    }
    g_strfreev(former_models);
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
    return node_drain_due_ms(CONTAINER_OF(one, struct node, in_drains)) <
           node_drain_due_ms(CONTAINER_OF(other, struct node, in_drains));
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
    gpu_mix_destroy(node->gpu_mix);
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
    if (node_drain_due_ms(node) != NEVER)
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
