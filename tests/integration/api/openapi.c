#include <criterion/criterion.h>
#include <string.h>

#include "api/fields/constraints.h"
#include "api/fields/notify.h"
#include "api/handler/route.h"
#include "api/routes/bodies.h"
#include "api/routes/tables.h"
#include "integration/api/schema.h"
#include "service/model/node/node.h"
#include "service/model/task/task.h"
#include "service/scheduler/scheduler.h"
#include "support/expect.h"
#include "support/port.h"
#include "support/wait.h"

TestSuite(openapi, .timeout = 120);

static const cJSON *operation_of(const char *method, const char *pattern)
{
    g_autofree char *key = g_ascii_strdown(method, -1);
    return json_get(json_get(json_get(schema_document(), "paths"), pattern), key);
}

static int count_operations(void)
{
    int count = 0;
    JSON_EACH(path, json_get(schema_document(), "paths"))
        JSON_EACH(operation, path)
            count += json_get(operation, "operationId") != NULL;
    return count;
}

static const char *spaced(const char *list, const char *word)
{
    return textf("%s%s%s", list, list[0] ? " " : "", word);
}

/* As a route lists them. */
static const char *query_of(const cJSON *operation)
{
    const char *names = "";
    JSON_EACH(item, json_get(operation, "parameters")) {
        const cJSON *parameter = schema_resolve(item);
        bool repeats = json_at(parameter, "schema.items") && !json_get(parameter, "explode");
        if (g_str_equal(text_at(parameter, "in"), "query"))
            names = spaced(names, textf("%s%s", text_at(parameter, "name"), repeats ? "*" : ""));
    }
    return names;
}

Test(openapi, it_has_every_route_with_its_query_and_roles_and_no_other)
{
    static const char *const roles[] = {[ROUTE_ADMINS] = "admin",
                                        [ROUTE_USERS] = "admin user",
                                        [ROUTE_READERS] = "admin user reader",
                                        [ROUTE_NODES] = "admin node",
                                        [ROUTE_ANYONE] = ""};
    int count = 0;
    for (const struct route *const *table = route_tables; *table; table++) {
        for (const struct route *route = *table; route->method; route++, count++) {
            const cJSON *operation = operation_of(route->method, route->pattern);
            cr_assert(operation, "%s %s is not described", route->method, route->pattern);
            cr_expect_str_eq(query_of(operation), route->query ? route->query : "", "the query of %s", route->pattern);
            const char *callers = "";
            JSON_EACH(requirement, json_get(operation, "security"))
                callers = spaced(callers, text_at(requirement, "token.0"));
            cr_expect_str_eq(callers, roles[route->access], "the roles of %s %s", route->method, route->pattern);
        }
    }
    cr_expect_eq(count_operations(), count);
}

static const cJSON *component(const char *name)
{
    return json_get(json_at(schema_document(), "components.schemas"), name);
}

/* Without its leave to be null. */
static const cJSON *plain(const cJSON *schema)
{
    const cJSON *first = json_at(schema, "anyOf.0");
    return schema_resolve(first ? first : schema);
}

static void expect_choices(const cJSON *schema, const char *const *names)
{
    const char *described = "";
    JSON_EACH(choice, json_get(plain(schema), "enum"))
        described = cJSON_IsString(choice) ? spaced(described, choice->valuestring) : described;
    g_autofree char *known = g_strjoinv(" ", (char **)names);
    cr_expect_str_eq(described, g_strstrip(known), "\"%s\" is not \"%s\"", described, known);
}

static void expect_fields(const cJSON *schema, const struct json_field *fields)
{
    const cJSON *properties = json_get(schema, "properties");
    const struct json_field *field = fields;
    int required = 0;
    for (; field->name; field++) {
        const cJSON *property = json_get(properties, field->name);
        cr_assert(property, "%s is not described", field->name);
        JSON_EACH(name, json_get(schema, "required"))
            cr_expect(field->required || !g_str_equal(name->valuestring, field->name), "%s is optional", field->name);
        required += field->required;
        if (field->read == json_read_choice)
            expect_choices(property, field->detail);
        if (field->read == json_read_integer) {
            cr_expect_eq(json_get_integer(property, "minimum", -1), field->least, "the least %s", field->name);
            cr_expect_eq(json_get_integer(property, "maximum", -1), field->most, "the most %s", field->name);
        }
    }
    cr_expect_eq(cJSON_GetArraySize(properties), field - fields, "%s has more fields than its table", schema->string);
    cr_expect_eq(cJSON_GetArraySize(json_get(schema, "required")), required, "what %s requires", schema->string);
}

Test(openapi, its_bodies_have_the_fields_bounds_and_choices_of_the_tables)
{
    const struct {
        const char *schema;
        const struct json_field *fields;
    } bodies[] = {
        {"Dependency", dependency_fields}, {"SignalRequest", signal_fields},
        {"Constraint", constraint_fields}, {"Schedule", schedule_fields},
        {"TokenRequest", token_fields},    {"Heartbeat", report_fields},
        {"Finish", finish_fields()},       {"Hook", hook_fields},
        {"Notify", notify_fields},         {"StepRequest", step_fields},
        {"StepEnd", step_end_fields},      {"TaskChange", task_change_fields},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(bodies); index++)
        expect_fields(component(bodies[index].schema), bodies[index].fields);
}

Test(openapi, every_row_of_a_job_or_a_queue_is_described_once_with_its_bounds)
{
    const struct {
        const char *schema;
        const struct field_table *table;
    } bodies[] = {{"JobRequest", &JOB_FIELDS}, {"Queue", &QUEUE_FIELDS}};
    for (size_t index = 0; index < G_N_ELEMENTS(bodies); index++) {
        const cJSON *properties = json_get(component(bodies[index].schema), "properties");
        int count = 0;
        FIELDS_EACH(field, bodies[index].table) {
            g_auto(GStrv) steps = g_strsplit(field->name, ".", 2);
            const cJSON *property = json_get(properties, steps[0]);
            property = steps[1] ? json_get(json_get(plain(property), "properties"), steps[1]) : property;
            count += !steps[1];
            cr_assert(property, "%s is not described", field->name);
            if (field->type == FIELD_CHOICE)
                expect_choices(property, field->choices);
            if (field->type == FIELD_INTEGER)
                cr_expect_eq(json_get_integer(property, "maximum", -1), field->most, "the most %s", field->name);
        }
        cr_expect_eq(cJSON_GetArraySize(properties), count);
    }
}

Test(openapi, it_names_every_state_and_reason)
{
    expect_choices(json_at(component("Job"), "properties.state"), JOB_STATE_NAMES);
    expect_choices(json_at(component("Task"), "properties.state"), TASK_STATE_NAMES);
    expect_choices(json_at(component("Node"), "properties.state"), NODE_STATE_NAMES);
    expect_choices(json_at(component("Why"), "properties.reason"), WHY_REASON_NAMES);
    expect_choices(component("EndReason"), END_REASON_NAMES);
}

/* A walk through the interface, and the operations that have answered on the way. */
struct tour {
    struct test_server *server;
    GHashTable *visited;
};

static const char *pattern_of(const char *path)
{
    g_autofree char *bare = g_strndup(path, strcspn(path, "?"));
    g_autoptr(GRegex) name = g_regex_new("{\\w+}", 0, 0, NULL);
    JSON_EACH(item, json_get(schema_document(), "paths")) {
        g_autofree char *form = g_regex_replace_literal(name, item->string, -1, 0, "[^/]+", 0, NULL);
        if (g_regex_match_simple(textf("^%s$", form), bare, 0, 0))
            return item->string;
    }
    return "";
}

static void expect_fit(const char *what, const cJSON *holder, const cJSON *value)
{
    const cJSON *schema = json_at(holder, "content.application/json.schema");
    cr_assert(schema && value, "%s is not JSON on both sides", what);
    const char *objection = schema_objection(schema, value);
    cr_expect_null(objection, "%s: %s", what, objection);
}

static void check_reply(struct tour *tour, const char *method, const char *path, const struct reply *reply)
{
    const cJSON *operation = operation_of(method, pattern_of(path)), *responses = json_get(operation, "responses");
    const char *what = textf("the %d to %s %s", reply->status, method, path);
    const cJSON *response = json_get(responses, textf("%d", reply->status));
    if (!response && reply->status >= 400 && reply->status != 409)
        response = schema_resolve(json_get(responses, "default"));
    cr_assert(response, "%s is not described: %s", what, reply->body->str);
    const char *type = json_get(response, "content")->child->string;
    cr_expect(g_str_equal(type, "*/*") || g_str_has_prefix(reply_header(reply, "Content-Type"), type), "%s", what);
    if (g_str_equal(type, "application/json"))
        expect_fit(what, response, reply->json);
    if (reply->status < 400)
        g_hash_table_add(tour->visited, (gpointer)operation);
}

/* `line` is "STATUS METHOD PATH". The body and the answer must both fit the document. */
static const cJSON *visit(struct tour *tour, const char *line, const char *body)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 3);
    const char *method = words[1], *path = words[2], *text = body ? jsonf("%s", body) : NULL;
    g_autoptr(cJSON) sent = cJSON_Parse(text);
    if (sent)
        expect_fit(line, json_get(operation_of(method, pattern_of(path)), "requestBody"), sent);
    struct reply *reply = server_ask(tour->server, .method = method, .path = path, .body = text);
    cr_assert_eq(reply->status, g_ascii_strtoll(line, NULL, 10), "%s: %s", line, reply->body->str);
    check_reply(tour, method, path, reply);
    return reply->json;
}

static void tour_queues(struct tour *tour)
{
    visit(tour, "200 POST /v1/queues", "[{'path': 'lab', 'max': '90%'}, {'path': 'lab.old'}]");
    visit(tour, "201 PUT /v1/queues/lab.ml",
          "{'min': {'cpu': 1, 'gpu': '10%'}, 'policy': 'fifo', 'max_running_jobs': 9, 'submitters': ['ann'],"
          "'user_limit': {'factor': 9, 'weights': {'ann': 2}, 'max': '99%', 'max_running_jobs': 5}, 'max_priority': 5,"
          "'preemption': {'after': '1h'}, 'defaults': {'resources': {'disk': '1Mi'}, 'time_limit': 600}}");
    visit(tour, "200 PATCH /v1/queues/default", "{'reserve_after': 0, 'max': null}");
    visit(tour, "409 DELETE /v1/queues/lab", NULL);
    visit(tour, "200 DELETE /v1/queues/lab.old", NULL);
    visit(tour, "404 GET /v1/queues/lab.old", NULL);
    visit(tour, "200 GET /v1/queues/lab.ml", NULL);
    visit(tour, "200 GET /v1/queues", NULL);
}

static void tour_logs(struct tour *tour, const char *path)
{
    struct reply *reader = server_begin(tour->server, (struct question){.path = path});
    const cJSON *orders = NULL;
    WAIT_UNTIL(json_at(orders = visit(tour, "200 POST /v1/nodes/n1/heartbeat", "{'wait': 1}"), "logs.0"));
    visit(tour, textf("200 POST /v1/nodes/n1/logs/%s", text_at(orders, "logs.0.id")), "hello");
    check_reply(tour, "GET", path, reply_wait(reader));
}

static void tour_socket(struct tour *tour, const char *path, struct reply *reply)
{
    const cJSON *operation = operation_of("GET", pattern_of(path));
    WAIT_UNTIL(reply_poll(reply)->status);
    cr_expect(reply->status == 101 && json_at(operation, "responses.101"), "%s: %d", path, reply->status);
    g_hash_table_add(tour->visited, (gpointer)operation);
}

static void tour_stream(struct tour *tour, const char *path)
{
    const char *header =
        "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: a2V5";
    struct reply *client = server_begin(tour->server, (struct question){.path = path, .header = header});
    const cJSON *orders = NULL;
    WAIT_UNTIL(json_at(orders = visit(tour, "200 POST /v1/nodes/n1/heartbeat", "{'wait': 1}"), "streams.0"));
    const char *own = textf("/v1/nodes/n1/streams/%s", text_at(orders, "streams.0.id"));
    struct reply *node = server_begin(tour->server, (struct question){.path = own, .header = header});
    tour_socket(tour, own, node);
    tour_socket(tour, path, client);
    reply_abandon(client);
    reply_abandon(node);
}

/* Returns the attempt of a service that runs on n1. */
static const char *tour_service(struct tour *tour)
{
    visit(tour, "409 POST /v1/nodes/n1/heartbeat", NULL);
    visit(tour, "200 POST /v1/nodes/n1/heartbeat",
          "{'resources': {'cpu': 4, 'disk': '1Gi', 'gpu': 2, 'tpu': 1}, 'labels': {'rack': 'r1', 'jvm': ['17', '21']},"
          "'capabilities': ['streams'], 'address': 'n1.lab', 'version': '1', 'session': 's', 'seq': 1}");
    visit(tour, "409 POST /v1/nodes/n1/heartbeat", "{'session': 's', 'seq': 1}");
    visit(tour, "200 POST /v1/jobs?dry_run=true", "{'command': 'true', 'count': 5}");
    const char *job = text_at(
        visit(tour, "201 POST /v1/jobs",
              "{'command': ['serve'], 'kind': 'service', 'queue': 'lab.ml', 'ports': ['web'], 'resources': {'gpu': 1},"
              "'health': {'command': 'true'}, 'update': {'batch': 2}, 'env': {'A': 'b'}, 'labels': {'team': 'ml'},"
              "'constraints': [{'label': 'rack', 'in': ['r1']}, {'label': 'host', 'limit': 1}], 'cwd': '/tmp'}"),
        "id");
    const char *attempt = text_at(server_await_starts(tour->server, "n1", 1), "0.id");
    visit(tour, "200 POST /v1/nodes/n1/heartbeat", NULL);
    visit(tour, "200 POST /v1/nodes/n1/heartbeat", textf("{'running': ['%s']}", attempt));
    tour_logs(tour, textf("/v1/jobs/%s/logs", job));
    tour_logs(tour, textf("/v1/tasks/%s.0/logs?tail=1", job));
    tour_stream(tour, textf("/v1/tasks/%s.0/streams/exec", job));
    visit(tour, "200 GET /v1/nodes/n1/tasks", NULL);
    visit(tour, "200 GET /v1/nodes/n1/timeline", NULL);
    visit(tour, textf("200 PATCH /v1/jobs/%s", job), "{'priority': 1, 'max_parallel': null}");
    return attempt;
}

static void tour_steps(struct tour *tour)
{
    const char *job = text_at(visit(tour, "200 GET /v1/nodes/n1/tasks", NULL), "items.0.job");
    const char *steps = textf("/v1/tasks/%s.0/steps", job);
    visit(tour, textf("201 POST %s", steps), "{'name': 'first', 'on': [0], 'exclusive': true}");
    visit(tour, textf("201 POST %s", steps), "{'name': 'second', 'cpu': 1}");
    visit(tour, textf("200 POST %s/all/signal", steps), "{'signal': 'USR1'}");
    visit(tour, textf("200 POST %s/0/renew", steps), NULL);
    visit(tour, textf("200 GET %s/1", steps), NULL);
    visit(tour, textf("200 POST %s/0/end", steps), "{'exit_code': 3, 'cpu_seconds': 0.5, 'peak_memory': 4096}");
    visit(tour, textf("200 DELETE %s/1", steps), NULL);
    visit(tour, textf("200 GET /v1/jobs/%s/steps", job), NULL);
    visit(tour, textf("200 GET /v1/jobs/%s", job), NULL);
}

static void tour_jobs(struct tour *tour, const char *attempt)
{
    const char *job = text_at(visit(tour, "201 POST /v1/jobs",
                                    "[{'command': 'true', 'resources': {'cpu': 4}},"
                                    "{'command': 'true', 'after': [{'index': 0}], 'time_limit': '1m'}]"),
                              "items.0.id");
    visit(tour, "200 GET /v1/jobs?limit=2", NULL);
    visit(tour, textf("200 GET /v1/jobs/%s/why", job), NULL);
    visit(tour, textf("409 POST /v1/jobs/%s/rerun", job), NULL);
    tour_steps(tour);
    visit(tour, "200 POST /v1/nodes/n1/drain", "{'deadline': 0}");
    WAIT_UNTIL(json_at(visit(tour, "200 POST /v1/nodes/n1/heartbeat", NULL), "stop.0"));
    const char *stopping = text_at(visit(tour, "200 GET /v1/nodes/n1/tasks", NULL), "items.0.job");
    visit(tour, "200 POST /v1/nodes/n1/heartbeat", "{'capabilities': ['updates']}");
    visit(tour, textf("200 POST /v1/jobs/%s/signal", stopping), "{'signal': 'USR1'}");
    visit(tour, textf("200 POST /v1/tasks/%s.0/signal", stopping), "{'signal': 1}");
    visit(tour, textf("409 POST /v1/jobs/%s/signal", job), "{'signal': 1}");
    visit(tour, textf("409 POST /v1/tasks/%s.0/signal", job), "{'signal': 1}");
    visit(tour, textf("200 POST /v1/jobs/%s/requeue", stopping), NULL);
    visit(tour, textf("200 POST /v1/tasks/%s.0/requeue", stopping), NULL);
    visit(tour, textf("409 POST /v1/jobs/%s/requeue", job), NULL);
    visit(tour, textf("409 POST /v1/tasks/%s.0/requeue", job), NULL);
    visit(tour, textf("200 PATCH /v1/tasks/%s.0", stopping), "{'held': false}");
    visit(tour, "200 POST /v1/nodes/n1/heartbeat",
          textf("{'finished': [{'id': '%s', 'signal': 15, 'peak_memory': 4096, 'message': 'bye'}]}", attempt));
    const char *service = text_at(visit(tour, "200 GET /v1/jobs?label=team=ml", NULL), "items.0.id");
    visit(tour, textf("200 GET /v1/jobs/%s/tasks", service), NULL);
    visit(tour, textf("200 GET /v1/jobs/%s/cost", service), NULL);
    visit(tour, textf("200 GET /v1/jobs/%s/map", service), NULL);
    visit(tour, textf("200 GET /v1/jobs/%s/summary", service), NULL);
    visit(tour, "200 GET /v1/jobs?fields=wait_reason,estimated_start,task_summary,step_list", NULL);
    visit(tour, textf("200 GET /v1/jobs/%s/pipeline", service), NULL);
    visit(tour, textf("200 GET /v1/tasks/%s.0/stats", service), NULL);
    visit(tour, textf("200 DELETE /v1/tasks/%s.0", job), NULL);
    visit(tour, textf("200 GET /v1/tasks/%s.0", job), NULL);
    visit(tour, textf("200 DELETE /v1/jobs/%s", service), NULL);
    visit(tour, textf("200 POST /v1/jobs/%s/cancel", service), NULL);
    visit(tour, textf("200 GET /v1/jobs/%s", job), NULL);
    visit(tour, textf("201 POST /v1/jobs/%s/rerun", job), NULL);
}

static void tour_nodes(struct tour *tour)
{
    visit(tour, "200 POST /v1/nodes/n2/heartbeat", "{'resources': {'cpu': 1, 'gpu': 1}}");
    visit(tour, "200 PATCH /v1/nodes/n2", "{'disabled_gpus': [0], 'note': 'hot'}");
    visit(tour, "200 POST /v1/nodes/n2/cordon", NULL);
    visit(tour, "200 GET /v1/nodes", NULL);
    visit(tour, "200 GET /v1/nodes?brief=true", NULL);
    visit(tour, "200 GET /v1/nodes/n1", NULL);
    visit(tour, "200 DELETE /v1/nodes/n2", NULL);
    visit(tour, "200 POST /v1/nodes/n1/uncordon", NULL);
    server_await_starts(tour->server, "n1", 1);
    server_submit(tour->server, "{'command': 'true'}");
    WAIT_UNTIL(json_at(visit(tour, "200 GET /v1/reservations", NULL), "items.0"));
}

static void tour_upload(struct tour *tour)
{
    visit(tour, textf("200 PUT /v1/uploads/%064d?size=4", 0), NULL);
    visit(tour, textf("200 PUT /v1/uploads/%064d/parts/0", 0), "junk");
    visit(tour, "200 POST /v1/nodes/n3/heartbeat", "{'resources': {'cpu': 0.1}, 'capabilities': ['uploads']}");
    visit(tour, "201 POST /v1/jobs", textf("{'command': 'true', 'resources': {'cpu': 0.1}, 'upload': '%064d'}", 0));
    const cJSON *orders = NULL;
    WAIT_UNTIL(json_at(orders = visit(tour, "200 POST /v1/nodes/n3/heartbeat", NULL), "start.0"));
    visit(tour, textf("200 GET /v1/nodes/n3/uploads/%s?part=0", text_at(orders, "start.0.id")), NULL);
}

static void tour_hooks(struct tour *tour)
{
    const char *hook = textf("{'url': 'smtp://127.0.0.1:%d', 'domains': ['lab.test']}", port_reserve());
    visit(tour, "201 PUT /v1/hooks/mail", hook);
    visit(tour, "201 POST /v1/jobs", "{'command': 'true', 'notify': [{'hook': 'mail', 'to': 'ann@lab.test'}]}");
    visit(tour, "202 POST /v1/hooks/mail/test", "{'to': 'ann@lab.test'}");
    WAIT_UNTIL(json_get(visit(tour, "200 GET /v1/hooks/mail", NULL), "last_failure"));
    visit(tour, "200 GET /v1/hooks", NULL);
    visit(tour, "200 DELETE /v1/hooks/mail", NULL);
}

static void tour_the_rest(struct tour *tour)
{
    static const char *const reads[] = {
        "/v1/schedules",
        "/v1/schedules/nightly",
        "/v1/tokens",
        "/v1/whoami",
        "/v1/cluster",
        "/v1/cluster/trend",
        "/v1/queues/root/users",
        "/v1/usage?group_by=queue,user,day",
        "/v1/backup",
        "/healthz",
        "/readyz",
        "/metrics",
        "/openapi.json",
        "/",
        "/dashboard/main.js",
        "/dashboard/views/jobs.js",
    };
    visit(tour, "201 PUT /v1/schedules/nightly", "{'cron': '0 2 1 1 *', 'job': [{'command': 'true'}]}");
    const char *token = text_at(visit(tour, "201 POST /v1/tokens", "{'user': 'ann', 'queue': 'lab.ml'}"), "id");
    for (size_t index = 0; index < G_N_ELEMENTS(reads); index++)
        visit(tour, textf("200 GET %s", reads[index]), NULL);
    visit(tour, "422 GET /v1/usage?from=noon", NULL);
    visit(tour, "200 DELETE /v1/schedules/nightly", NULL);
    visit(tour, textf("200 POST /v1/tokens/%s/resume", token), NULL);
    visit(tour, textf("200 DELETE /v1/tokens/%s", token), NULL);
    struct reply *events = server_begin(tour->server, (struct question){.path = "/v1/events"});
    WAIT_UNTIL(reply_poll(events)->status && reply_header(events, "Content-Type"));
    check_reply(tour, "GET", "/v1/events", events);
    reply_abandon(events);
}

Test(openapi, every_operation_of_a_real_server_answers_as_it_is_described)
{
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    struct tour tour = {test_server_start(NULL), visited};
    cr_expect(
        cJSON_Compare(server_ask(tour.server, .path = "/openapi.json", .token = "")->json, schema_document(), true));
    tour_queues(&tour);
    tour_jobs(&tour, tour_service(&tour));
    tour_nodes(&tour);
    tour_upload(&tour);
    tour_hooks(&tour);
    tour_the_rest(&tour);
    cr_expect_eq((int)g_hash_table_size(visited), count_operations(), "an operation is not on the tour");
    test_server_stop(tour.server);
}
