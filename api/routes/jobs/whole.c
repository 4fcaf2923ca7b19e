#include "api/routes/jobs/whole.h"

#include "service/model/core/kinds.h"
#include "service/model/core/texts.h"
#include "service/scheduler/feasibility/rules.h"

/* Nodes that have the same of the wanted resources. */
struct size {
    struct resources least; /* of those resources, among the nodes */
    uint32_t nodes, idle_nodes;
    bool has_gpus; /* all of them */
};

static bool read_kinds(const struct model *model, const struct job_spec *spec, resource_set *kinds, struct error *error)
{
    for (const char **name = spec->details.whole; *name; name++) {
        int kind = kinds_find(&model->kinds, *name);
        if (kind < 0 || !(LABEL_SIZE_KINDS & RESOURCE_BIT(kind)))
            return error_invalid(error, NULL, "\"%.64s\" is none of cpu, memory and gpu", *name);
        *kinds |= RESOURCE_BIT(kind);
    }
    return spec->settings.kind != JOB_SERVICE ||
           error_invalid(error, NULL, "a service's resources can change, so give them as amounts");
}

static bool could_take(const struct node *node, const struct request *request, const char *user, resource_set kinds)
{
    struct resources usable = node_usable(node);
    return labels_find(node->labels, LABEL_SIZE) &&
           resources_are_within(&request->resources, request->asked, &usable) &&
           resources_are_within(&node->capacity, kinds, &usable) && node_takes_user(node, user) &&
           rules_check_request(request, node) == REFUSAL_NONE;
}

/* A node that is away may come back, so its size stays a choice, if the last. */
static void count_node(GTree *sizes, const struct node *node, resource_set kinds)
{
    g_autoptr(GString) name = g_string_new(NULL);
    char value[LABEL_SIZE_VALUE_SIZE];
    BITS_EACH(kind, kinds)
        g_string_append_printf(name, "%s ", label_size_value(kind, node->capacity.amount[kind], value));
    struct size *size = g_tree_lookup(sizes, name->str);
    if (!size) {
        size = g_memdup2(&(struct size){node->capacity, .has_gpus = true}, sizeof *size);
        g_tree_insert(sizes, g_strdup(name->str), size);
    }
    BITS_EACH(kind, kinds)
        size->least.amount[kind] = MIN(size->least.amount[kind], node->capacity.amount[kind]);
    size->nodes += node_takes_tasks(node);
    size->idle_nodes += node_takes_tasks(node) && node->attempt_count == 0;
    size->has_gpus &= node->capacity.amount[RESOURCE_GPU] > 0;
}

/* In order: it has enough nodes, it wastes no GPUs, enough are idle now, and it has the most. */
static uint64_t merit(const struct size *size, const struct job_spec *spec)
{
    uint32_t needed = spec->settings.gang ? spec->settings.count : 1;
    uint64_t flags = (uint64_t)(size->nodes >= needed) << 2 |
                     (uint64_t)(!size->has_gpus || spec->resources.amount[RESOURCE_GPU] > 0) << 1 |
                     (size->idle_nodes >= needed);
    return flags << 32 | size->nodes;
}

/* The value lies behind its list. The spec has no unoffered resource, which would have to stay last. */
static void keep_to_size(struct job_spec *spec, unsigned kind)
{
    const char **values = g_malloc0(2 * sizeof *values + LABEL_SIZE_VALUE_SIZE);
    values[0] = label_size_value(kind, spec->resources.amount[kind], (char *)(values + 2));
    struct constraint *all =
        g_renew(struct constraint, (struct constraint *)spec->constraints, spec->constraint_count + 1);
    all[spec->constraint_count++] = (struct constraint){LABEL_SIZE, CONSTRAINT_IN, values};
    spec->constraints = all;
}

bool whole_resolve(struct model *model, struct job_spec *spec, struct error *error)
{
    resource_set kinds = 0;
    if (!spec->details.whole || !spec->details.whole[0])
        return true;
    if (!read_kinds(model, spec, &kinds, error))
        return false;
    g_autoptr(GTree) sizes = texts_tree_create(g_free, g_free);
    struct request *request = job_spec_request(model, spec);
    for (GTreeNode *entry = g_tree_node_first(model->nodes); entry; entry = g_tree_node_next(entry))
        if (could_take(g_tree_node_value(entry), request, spec->user, kinds))
            count_node(sizes, g_tree_node_value(entry), kinds);
    request_release(model, request);

    const struct size *best = NULL;
    for (GTreeNode *entry = g_tree_node_first(sizes); entry; entry = g_tree_node_next(entry))
        if (!best || merit(g_tree_node_value(entry), spec) > merit(best, spec))
            best = g_tree_node_value(entry);
    if (!best)
        return error_invalid(
            error, NULL,
            "no node could run such a task, so there is no size to take; ask for less, or for amounts alone");
    BITS_EACH(kind, kinds) {
        spec->resources.amount[kind] = best->least.amount[kind];
        keep_to_size(spec, kind);
    }
    return true;
}
