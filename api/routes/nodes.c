/* The routes by which people see and manage nodes. */
#include <string.h>

#include "api/routes/amounts.h"
#include "api/routes/bodies.h"
#include "api/routes/lookup.h"
#include "api/routes/query.h"
#include "api/routes/tables.h"
#include "json/write.h"

enum { NOTE_BYTES_MAX = 1024 };

static cJSON *labels_json(const struct labels *labels)
{
    cJSON *object = json_object();
    for (const struct label *label = labels->items; label < labels->items + labels->count; label++)
        json_put_copy(object, label->name, label->is_list ? json_texts(label->values) : json_text(label->values[0]));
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
    json_put(object, "only_users", node->only_users ? json_texts((const char *const *)node->only_users) : json_array());
    json_put(object, "disabled_gpus", amounts_devices_json(node->disabled_gpus));
    json_put(object, "note", json_text(node->note));
    json_put(object, "drain_deadline_at", amounts_time_json(node->draining ? node->drain_deadline_ms : NEVER));
    json_put(object, "version", json_text(node->version));
    json_put(object, "last_heartbeat_at", json_time(node->heard_at_ms));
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
        for (const char *const *value = label->values; *value; value++)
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

static bool read_devices(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    static const struct json_field number = {.size = sizeof(int), .most = GPU_DEVICES_MAX - 1};
    uint64_t *devices = place;
    if (!json_read_array(field, value, &value, error))
        return false;
    *devices = 0;
    JSON_EACH(item, value) {
        int device;
        if (!json_read_integer(&number, item, &device, error))
            return json_blame(value, item, error);
        *devices |= UINT64_C(1) << device;
    }
    return true;
}

struct annotation {
    uint64_t disabled_gpus;
    const char *note;
};

const struct json_field annotation_fields[] = {
    {"disabled_gpus", read_devices, JSON_AT(struct annotation, disabled_gpus), .clearable = true},
    {"note", json_read_text, JSON_AT(struct annotation, note), .most = NOTE_BYTES_MAX},
    {NULL},
};

static bool patch_node(struct call *call)
{
    struct node *node = lookup_node(call);
    if (!node)
        return false;
    g_autofree char *old_note = g_strdup(node->note);
    bool names_note = cJSON_GetObjectItemCaseSensitive(call->body, "note") != NULL;
    struct annotation wanted = {node->disabled_gpus, names_note ? NULL : old_note};
    if (!json_read_fields(call->body, annotation_fields, &wanted, call->error))
        return false;
    node_annotate(call->model, node, wanted.disabled_gpus, wanted.note);
    return answer(call, node);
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
