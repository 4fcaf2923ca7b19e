/* The routes by which people see and manage nodes. */
#include <string.h>

#include "api/fields/amounts.h"
#include "api/fields/fields.h"
#include "api/fields/moment.h"
#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/handler/route.h"
#include "base/json/write.h"
#include "service/model/lifecycle/nodes.h"

static bool is_shown(const struct label *label)
{
    return !label_is_hidden(label->name);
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
    json_put(object, "cordoned", json_bool(node->cordoned));
    json_put(object, "draining", json_bool(node->draining));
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
    json_put(object, "drain_deadline_at", amounts_time_json(node->drain_deadline_ms));
    fields_put(object, (struct field_values){&NODE_FIELDS, {(void *)node}}, &model->kinds, true);
    return object;
}

static bool answer(struct call *call, const struct node *node)
{
    call->answer = node_json(call->model, node);
    return true;
}

static bool is_spelled_out(const char *name, const char *value, const char *text)
{
    size_t length = strlen(name);
    return g_ascii_strncasecmp(text, name, length) == 0 && text[length] == '=' &&
           (!text[length + 1] || g_ascii_strcasecmp(text + length + 1, value) == 0);
}

/* Part of a value, or a whole NAME=VALUE, or NAME= for any value. The label `host` makes this find names too. */
static bool has_label_mentioning(const struct labels *labels, const char *text)
{
    for (const struct label *label = labels->items; label < labels->items + labels->count; label++)
        for (const char *const *value = label->values; *value && is_shown(label); value++)
            if (strcasestr(*value, text) || is_spelled_out(label->name, *value, text))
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
    struct drain {
        int64_t deadline_ms;
        const cJSON *at;
    } drain = {NEVER};
    static const struct json_field fields[] = {
        {"deadline", json_read_duration, JSON_AT(struct drain, deadline_ms)},
        {"at", json_read_any, JSON_AT(struct drain, at)},
        {NULL},
    };
    struct node *node = lookup_node(call);
    if (!node || !json_read_fields(call->body, fields, &drain, call->error))
        return false;
    int64_t at_ms = 0;
    if (drain.at && !moment_read(drain.at, call->model->now_ms, &at_ms, call->error))
        return error_within(call->error, "at");
    node_plan_drain(call->model, node, at_ms, drain.deadline_ms);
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
    {"GET", "/v1/nodes", ROUTE_READERS, list_nodes, "state search brief limit after", .is_costly = true},
    {"GET", "/v1/nodes/{name}", ROUTE_READERS, get_node},
    {"PATCH", "/v1/nodes/{name}", ROUTE_ADMINS, patch_node},
    {"DELETE", "/v1/nodes/{name}", ROUTE_ADMINS, delete_node},
    {"POST", "/v1/nodes/{name}/cordon", ROUTE_ADMINS, cordon_node},
    {"POST", "/v1/nodes/{name}/uncordon", ROUTE_ADMINS, uncordon_node},
    {"POST", "/v1/nodes/{name}/drain", ROUTE_ADMINS, drain_node},
    {NULL},
};
