/* The routes by which people see and manage nodes. */
#include <string.h>

#include "api/fields/amounts.h"
#include "api/fields/fields.h"
#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/handler/route.h"
#include "base/json/write.h"
#include "service/model/lifecycle/nodes.h"

static bool is_shown(const struct label *label)
{
    return strcmp(label->name, LABEL_CAPABILITY) != 0;
}

static cJSON *labels_json(const struct labels *labels)
{
    cJSON *object = json_object();
    for (const struct label *label = labels->items; label < labels->items + labels->count; label++)
        if (is_shown(label))
            json_put_copy(object, label->name,
                          label->is_list ? json_texts(label->values) : json_text(label->values[0]));
    return object;
}

static cJSON *brief_json(const struct model *model, const struct node *node)
{
    cJSON *object = json_object();
    json_put(object, "name", json_text(node->name));
    json_put(object, "state", json_text(NODE_STATE_NAMES[node_state(node)]));
    json_put(object, "resources", amounts_json(&model->kinds, &node->capacity, 0));
    struct resources usable = node_usable(node);
    json_put(object, "capacity", amounts_json(&model->kinds, &usable, resources_present(&node->capacity)));
    json_put(object, "used", amounts_json(&model->kinds, &node->used, resources_present(&node->capacity)));
    json_put(object, "tasks", json_integer(node->attempt_count));
    json_put(object, "resting_until", amounts_time_json(node_is_resting(node) ? node->rested_until_ms : NEVER));
    return object;
}

static cJSON *node_json(const struct model *model, const struct node *node)
{
    cJSON *object = brief_json(model, node);
    json_put(object, "address", json_text(node->address));
    json_put(object, "labels", labels_json(node->labels));
    json_put(object, "capabilities", json_texts(labels_find(node->labels, LABEL_CAPABILITY)));
    json_put(object, "drain_deadline_at", amounts_time_json(node->draining ? node->drain_deadline_ms : NEVER));
    fields_put(object, (struct field_values){&NODE_FIELDS, {(void *)node}}, &model->kinds, true);
    return object;
}

static bool answer(struct call *call, const struct node *node)
{
    call->answer = node_json(call->model, node);
    return true;
}

/* The label `host` makes this find names too. */
static bool has_label_mentioning(const struct labels *labels, const char *text)
{
    for (const struct label *label = labels->items; label < labels->items + labels->count; label++)
        for (const char *const *value = label->values; *value && is_shown(label); value++)
            if (strcasestr(*value, text))
                return true;
    return false;
}

static bool list_nodes(struct call *call)
{
    unsigned states = ~0U;
    bool is_brief = false;
    const char *search = call_query(call, "search");
    struct page page;
    if (!query_choices(call, "state", NODE_STATE_NAMES, &states) || !query_bool(call, "brief", &is_brief) ||
        !page_read(call, &page))
        return false;
    for (GTreeNode *entry = page_first_name(&page, call->model->nodes); entry; entry = g_tree_node_next(entry)) {
        const struct node *node = g_tree_node_value(entry);
        if (!(states & 1U << node_state(node)) || (search && !has_label_mentioning(node->labels, search)))
            continue;
        if (page_is_full(&page))
            break;
        page_add(&page, (is_brief ? brief_json : node_json)(call->model, node), node->name);
    }
    return page_finish(&page);
}

static bool get_node(struct call *call)
{
    const struct node *node = lookup_node(call);
    return node && answer(call, node);
}

static bool patch_node(struct call *call)
{
    struct node *node = lookup_node(call);
    if (!node)
        return false;
    struct node wanted = *node;
    fields_unshare(&NODE_FIELDS, NODE_OWN, &wanted);
    bool is_valid = fields_read_change(call->body, (struct field_values){&NODE_FIELDS, {&wanted}}, call->error);
    if (is_valid)
        node_update(call->model, node, &wanted);
    fields_clear(&NODE_FIELDS, NODE_OWN, &wanted);
    return is_valid && answer(call, node);
}

static bool change_state(struct call *call, void change(struct model *, struct node *))
{
    struct node *node = lookup_node(call);
    if (!node || !query_refuse_body(call))
        return false;
    change(call->model, node);
    return answer(call, node);
}

static bool cordon_node(struct call *call)
{
    return change_state(call, node_cordon);
}

static bool uncordon_node(struct call *call)
{
    return change_state(call, node_uncordon);
}

static bool drain_node(struct call *call)
{
    static const struct json_field fields[] = {{"deadline", json_read_duration, .size = sizeof(int64_t)}, {NULL}};
    int64_t deadline_ms = NEVER;
    struct node *node = lookup_node(call);
    if (!node || !json_read_fields(call->body, fields, &deadline_ms, call->error))
        return false;
    node_drain(call->model, node, deadline_ms);
    return answer(call, node);
}

static bool delete_node(struct call *call)
{
    struct node *node = lookup_node(call);
    if (!node || !query_refuse_body(call))
        return false;
    g_autoptr(cJSON) last_view = node_json(call->model, node);
    if (!node_delete(call->model, node, call->error))
        return false;
    call->answer = g_steal_pointer(&last_view);
    return true;
}

const struct route node_routes[] = {
    {"GET", "/v1/nodes", ROUTE_READERS, list_nodes, "state search brief limit after"},
    {"GET", "/v1/nodes/{name}", ROUTE_READERS, get_node},
    {"PATCH", "/v1/nodes/{name}", ROUTE_ADMINS, patch_node},
    {"DELETE", "/v1/nodes/{name}", ROUTE_ADMINS, delete_node},
    {"POST", "/v1/nodes/{name}/cordon", ROUTE_ADMINS, cordon_node},
    {"POST", "/v1/nodes/{name}/uncordon", ROUTE_ADMINS, uncordon_node},
    {"POST", "/v1/nodes/{name}/drain", ROUTE_ADMINS, drain_node},
    {NULL},
};
