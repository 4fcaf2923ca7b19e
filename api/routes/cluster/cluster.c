/* Views across the whole cluster: its totals, their last hour, its reservations, and who the caller is to it. */
#include <inttypes.h>
#include <string.h>

#include "api/events/events.h"
#include "api/fields/amounts.h"
#include "api/handler/query.h"
#include "api/metrics/trend.h"
#include "api/request/request.h"
#include "base/json/write.h"
#include "service/model/task/reservation.h"

static cJSON *node_counts_json(const struct model *model)
{
    cJSON *object = json_object();
    for (int state = 0; state < NODE_STATE_COUNT; state++)
        json_put(object, NODE_STATE_NAMES[state], json_integer(model->nodes_by_state[state]));
    return object;
}

static struct resources lost_capacity(const struct model *model)
{
    struct resources capacity = {0};
    int64_t left = model->nodes_by_state[NODE_LOST];
    for (GTreeNode *entry = g_tree_node_first(model->nodes); left > 0; entry = g_tree_node_next(entry)) {
        const struct node *node = g_tree_node_value(entry);
        if (!node->lost)
            continue;
        struct resources usable = node_usable(node);
        resources_add(&capacity, &usable, 1);
        left--;
    }
    return capacity;
}

static bool get_cluster(struct call *call)
{
    const struct model *model = call->model;
    cJSON *answer = call->answer = json_object();
    json_put(answer, "id", json_text(call->cluster_id));
    json_put(answer, "version", json_text(BERTH_VERSION));
    json_put(answer, "nodes", node_counts_json(model));
    json_put(answer, "resting_nodes", json_integer(node_count_resting(model)));
    json_put(answer, "capacity", amounts_json(&model->kinds, &model->capacity, 0));
    struct resources lost = lost_capacity(model);
    json_put(answer, "lost_capacity", amounts_json(&model->kinds, &lost, 0));
    json_put(answer, "used",
             amounts_json(&model->kinds, &model->root->all.of[HOLDING_USED], resources_present(&model->capacity)));
    cJSON *tasks = json_put(answer, "tasks", json_object());
    json_put(tasks, "pending", json_integer(model->root->pending_tasks));
    json_put(tasks, "running", json_integer(model->root->live_tasks));
    json_put(answer, "replica", json_text(call->replica_id));
    json_put(answer, "leader", json_bool(call->is_leader));
    return true;
}

static bool get_trend(struct call *call)
{
    const struct trend *trend = api_request_of(call)->api->trend;
    call->answer = json_object();
    json_put(call->answer, "interval", json_thousandths(TREND_INTERVAL_MS));
    cJSON *samples = json_put(call->answer, "samples", json_array());
    const struct trend_sample *sample;
    for (size_t index = 0; (sample = trend_sample(trend, index)); index++) {
        cJSON *object = json_append(samples, json_object());
        json_put(object, "at", json_time(sample->at_ms));
        json_put(object, "pending", json_integer(sample->pending));
        json_put(object, "running", json_integer(sample->running));
    }
    return true;
}

/* The trend belongs to the replica, which a plain handler cannot reach. */
static void serve_trend(struct api_request *request)
{
    api_request_read(request, get_trend, api_request_send);
}

static bool get_caller(struct call *call)
{
    const struct caller *caller = &call->caller;
    call->answer = json_object();
    json_put(call->answer, "user", json_text(caller->user));
    json_put(call->answer, "role", json_text(caller->is_admin ? "admin" : caller->is_reader ? "reader" : "user"));
    json_put(call->answer, "queue", json_text(caller->queue));
    return true;
}

static cJSON *reservation_json(const struct model *model, const struct reservation *reservation)
{
    struct resources held = {0};
    resources_add(&held, &reservation->job->request->resources, reservation->tasks);
    char id[ID_TEXT_SIZE];
    cJSON *object = json_object();
    json_put(object, "node", json_text(reservation->node->name));
    json_put(object, "job", json_text(id_format(reservation->job->id, id)));
    json_put(object, "kind", json_text(RESERVATION_KIND_NAMES[reservation->kind]));
    json_put(object, "tasks", json_integer(reservation->tasks));
    json_put(object, "resources", amounts_json(&model->kinds, &held, 0));
    json_put(object, "expires_at", amounts_time_json(reservation->expires_at_ms));
    return object;
}

/* By node, then oldest first. A cursor is the node's name, a tilde, and the reservation's number. */
static bool list_reservations(struct call *call)
{
    struct page page;
    if (!page_read(call, &page))
        return false;
    const char *after = page.after ? page.after : "";
    g_autofree char *first_node = g_strndup(after, strcspn(after, "~"));
    const char *only_node = call_query(call, "node");
    const char *tilde = strchr(after, '~');
    uint64_t last_number = tilde ? g_ascii_strtoull(tilde + 1, NULL, 10) : UINT64_MAX;
    for (GTreeNode *entry = g_tree_lower_bound(call->model->nodes, first_node); entry;
         entry = g_tree_node_next(entry)) {
        struct node *node = g_tree_node_value(entry);
        if (only_node && strcmp(node->name, only_node) != 0)
            continue;
        LIST_EACH(struct reservation, reservation, &node->reservations, on_node) {
            if (reservation->number <= last_number && strcmp(node->name, first_node) == 0)
                continue;
            if (page_is_full(&page))
                return page_finish(&page);
            g_autofree char *cursor = g_strdup_printf("%s~%" PRIu64, node->name, reservation->number);
            page_add(&page, reservation_json(call->model, reservation), cursor);
        }
    }
    return page_finish(&page);
}

const struct route cluster_routes[] = {
    {"GET", "/v1/cluster", ROUTE_READERS, get_cluster},
    {"GET", "/v1/cluster/trend", ROUTE_READERS, .serve = serve_trend},
    {"GET", "/v1/events", ROUTE_READERS, .serve = events_serve},
    {"GET", "/v1/reservations", ROUTE_READERS, list_reservations, "node limit after"},
    {"GET", "/v1/whoami", ROUTE_READERS, get_caller},
    {NULL},
};
