#include "fuzz/support/stage.h"
#include "api/routes/tables.h"

#include <string.h>

#include "api/handler/uri.h"
#include "api/routes/nodes/orders.h"
#include "api/routes/nodes/report.h"
#include "base/json/write.h"
#include "service/model/model.h"

enum { NODE_TIMEOUT_MS = 120000, CHANGES_PER_COMMIT = 200, LINES_MAX = 64 };

/* The server's own route holds requests and forwards them; these are the steps that read the body. */
static bool post_heartbeat(struct call *call)
{
    struct node_report report;
    struct node *node = report_read(call, &report) ? report_apply(call, &report) : NULL;
    if (node) {
        struct orders orders = heartbeat_orders(call->model, node, &report.beat);
        call->answer = orders_json(call, &orders);
        orders_release(&orders);
    }
    report_release(&report);
    return node != NULL;
}

static const struct route *find_route(struct uri *uri, const char *method, struct error *error)
{
    static const struct route heartbeat[] = {{"POST", "/v1/nodes/{name}/heartbeat", ROUTE_NODES, post_heartbeat},
                                             {NULL}};
    static const struct route *const own_tables[] = {heartbeat, NULL};
    const struct route *route = uri_route(uri, method, own_tables, error);
    route = route ? route : uri_route(uri, method, route_tables, error);
    return route && !route->serve && uri_check_query(uri, route, error) ? route : NULL;
}

static void handle(const struct route *route, struct call *call)
{
    struct resource_kinds kinds = call->model->kinds;
    bool accepted = route->handle(call);
    if (!accepted)
        g_assert(call->error->kind >= 400 && call->error->kind < 500 && call->error->message[0]);
    if (!accepted || strcmp(route->method, "GET") == 0 || (call_query(call, "dry_run") && call->status == 200))
        g_assert(changes_count(call->model) == 0 && memcmp(&kinds, &call->model->kinds, sizeof kinds) == 0);
    if (accepted) {
        g_autoptr(GString) text = g_string_new(NULL);
        json_print(text, call->answer);
        g_autoptr(cJSON) parsed = json_parse_unbounded(text->str, text->len, call->error);
        g_assert(cJSON_IsObject(parsed));
    }
    cJSON_Delete(call->answer);
}

static void request(const struct stage *stage, const char *who, const char *method, const char *path, const char *text)
{
    struct error error;
    struct uri uri = {0};
    const struct route *route = uri_parse(&uri, path, &error) ? find_route(&uri, method, &error) : NULL;
    g_autoptr(cJSON) body = route ? json_parse(text, strlen(text), &error) : NULL;
    bool is_admin = g_str_has_prefix(who, "admin");
    struct call call = {
        .model = stage->model,
        .scheduler = stage->scheduler,
        .now_ms = stage->model->now_ms,
        .node_timeout_ms = NODE_TIMEOUT_MS,
        .user_quota_bytes = 4096,
        .cluster_id = "c1",
        .replica_id = "r1",
        .caller = {.user = is_admin ? "admin" : "ann", .is_admin = is_admin},
        .query = uri.query,
        .idempotency_key = g_str_has_suffix(who, "!") ? who : NULL,
        .body = body,
        .status = 200,
        .error = &error,
        .waited_ms = INT64_MAX,
    };
    memcpy(call.parameters, uri.parameters, sizeof call.parameters);
    if (body)
        handle(route, &call);
    uri_release(&uri);
}

static void play_line(struct stage *stage, const char *line)
{
    static const struct retention retention = {.keep_finished_ms = 3600000, .keep_finished_tasks = 100};
    g_auto(GStrv) words = g_strsplit(line, " ", 4);
    guint64 seconds = 0;
    if (g_strv_length(words) >= 3)
        request(stage, words[0], words[1], words[2], words[3] ? words[3] : "");
    else
        g_ascii_string_to_unsigned(line, 10, 0, 1000000, &seconds, NULL);
    model_set_time(stage->model, stage->model->now_ms + 1 + (int64_t)seconds * 1000);
    model_advance(stage->model, &retention, CHANGES_PER_COMMIT);
    scheduler_round(stage->scheduler, CHANGES_PER_COMMIT);
    changes_take(stage->model, stage->commit, stage->context);
}

struct stage stage_open(struct model *model, record_visitor *commit, void *context)
{
    struct stage stage = {model, scheduler_create(model, NULL), commit, context};
    model_lead(model, 0);
    changes_take(model, commit, context);
    return stage;
}

void stage_play(struct stage *stage, const char *script)
{
    g_auto(GStrv) lines = g_strsplit(script, "\n", LINES_MAX);
    for (char **line = lines; *line; line++)
        play_line(stage, *line);
}

void stage_close(struct stage *stage)
{
    scheduler_destroy(stage->scheduler);
    model_destroy(stage->model);
}

void stage_apply(void *model, const struct record *record)
{
    struct error error;
    if (!record_apply(model, record, &error))
        g_error("%s", error.message);
}
