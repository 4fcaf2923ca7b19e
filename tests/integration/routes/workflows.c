/* Dependencies, reruns and usage, through the API. */
#include <criterion/criterion.h>
#include <string.h>

#include "support/expect.h"
#include "support/wait.h"

TestSuite(workflows, .timeout = 120);

static void finish(const struct test_server *server, const cJSON *order, int exit_code)
{
    server_beat(server, "n1", textf("{'finished': [{'id': '%s', 'exit_code': %d}]}", text_at(order, "id"), exit_code));
}

static const cJSON *get_job(const struct test_server *server, const char *id)
{
    return server_get(server, textf("/v1/jobs/%s", id));
}

Test(workflows, an_index_becomes_an_id_and_why_names_the_awaited_job)
{
    struct test_server *server = test_server_start(NULL);
    const char *pipeline = "[{'command': 'a'}, {'command': 'b', 'after': [{'index': 0, 'on': 'end'}]}]";
    server_beat(server, "n1", "{'resources': {'cpu': 8}}");
    expect_like(server_call(server, "POST", "/v1/jobs?dry_run=true", pipeline),
                "{'placements': [{'job': 0}], 'why': {'reason': 'dependency'}}");
    const cJSON *jobs = server_call(server, "POST", "/v1/jobs", pipeline);
    const char *first = text_at(jobs, "items.0.id"), *second = text_at(jobs, "items.1.id");
    expect_like(get_job(server, second), textf("{'after': [{'job': '%s', 'on': 'end'}], 'reason': null}", first));
    cr_assert(strstr(text_at(server_get(server, textf("/v1/jobs/%s/why", second)), "message"), first));
    finish(server, json_first(server_await_starts(server, "n1", 1)), 1);
    cr_assert_str_eq(text_at(server_await_starts(server, "n1", 1), "0.job"), second);
    test_server_stop(server);
}

Test(workflows, a_bad_dependency_names_its_place)
{
    struct test_server *server = test_server_start(NULL);
    expect_invalid(server, "POST", "/v1/jobs", "[{'command': 'a'}, {'command': 'b', 'after': %s}]",
                   (const struct bad_body[]){
                       {"{'index': 0}", "[1].after"},
                       {"['k3f9x2ab-1']", "[1].after[0]"},
                       {"[{}]", "[1].after[0]"},
                       {"[{'index': 0, 'job': 'k3f9x2ab-1'}]", "[1].after[0]"},
                       {"[{'index': 0}, {'job': 'k3f9x2ab-1'}]", "[1].after[1].job"},
                       {"[{'index': 1}]", "[1].after[0].index"},
                       {"[{'index': -1}]", "[1].after[0].index"},
                       {"[{'index': 0, 'on': 'ok'}]", "[1].after[0].on"},
                       {NULL},
                   });
    expect_equal(json_get(server_get(server, "/v1/jobs"), "items"), "[]");
    test_server_stop(server);
}

Test(workflows, a_cancellation_runs_down_a_chain_that_is_longer_than_a_commit)
{
    struct test_server *server = test_server_start(NULL);
    g_autoptr(GString) chain = g_string_new("[{'command': 'a'}");
    for (int index = 0; index < 2500; index++)
        g_string_append_printf(chain, ",{'command': 'a', 'after': [{'index': %d}]}", index);
    const cJSON *jobs = server_call(server, "POST", "/v1/jobs", g_string_append(chain, "]")->str);
    server_call(server, "DELETE", textf("/v1/jobs/%s", text_at(jobs, "items.0.id")), NULL);
    expect_like(server_get(server, textf("/v1/jobs/%s?wait=25s", text_at(jobs, "items.2500.id"))),
                "{'state': 'cancelled', 'reason': 'dependency_failed', 'tasks': {'cancelled': 1}}");
    expect_like(get_job(server, text_at(jobs, "items.0.id")), "{'state': 'cancelled', 'reason': null}");
    test_server_stop(server);
}

static struct reply *rerun(const struct test_server *server, const char *id, const char *header)
{
    return server_ask(server, .method = "POST", .path = textf("/v1/jobs/%s/rerun", id), .header = header);
}

Test(workflows, a_rerun_is_the_same_job_with_its_successes_and_is_made_once_for_a_key)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 8}}");
    const char *fields = "'command': ['a', 'b'], 'count': 2, 'user': 'ann', 'env': {'A': 'b'}, 'labels': {'c': 'd'},"
                         "'ports': ['http'], 'retries': 0, 'constraints': [{'label': 'host', 'in': ['n1']}]";
    const char *id = server_submit(server, textf("{%s}", fields));
    cr_assert_eq(rerun(server, id, NULL)->status, 409);
    const cJSON *orders = server_await_starts(server, "n1", 2);
    JSON_EACH(order, orders)
        finish(server, order, (int)json_get_integer(order, "index", 0));

    struct reply *made = rerun(server, id, "Idempotency-Key: again"),
                 *repeat = rerun(server, id, "Idempotency-Key: again");
    const char *new_id = text_at(made->json, "id");
    cr_assert(made->status == 201 && repeat->status == 200 && g_str_equal(text_at(repeat->json, "id"), new_id));
    expect_like(made->json, textf("{%s, 'rerun_of': '%s', 'tasks': {'succeeded': 1, 'pending': 1}}", fields, id));
    expect_like(server_get(server, textf("/v1/jobs/%s/tasks?state=succeeded", new_id)),
                "{'items': [{'index': 0, 'attempts': []}]}");
    expect_like(server_await_starts(server, "n1", 1), "[{'index': 1, 'attempt': 0}]");
    test_server_stop(server);
}

Test(workflows, a_rerun_must_pass_its_queue_as_that_is_now)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/lab", "{}");
    const char *id = server_submit(server, "{'command': 'a', 'queue': 'lab', 'priority': 5}");
    server_call(server, "DELETE", textf("/v1/jobs/%s", id), NULL);
    server_call(server, "PUT", "/v1/queues/lab", "{'max_priority': 1}");
    expect_error(rerun(server, id, NULL), 422, "priority");
    server_call(server, "PUT", "/v1/queues/lab", "{'closed': true}");
    expect_error(rerun(server, id, NULL), 409, "queue");
    server_call(server, "DELETE", "/v1/queues/lab", NULL);
    expect_error(rerun(server, id, NULL), 422, "queue");
    test_server_stop(server);
}

static double seconds_of(const cJSON *item, const char *resource)
{
    return cJSON_GetNumberValue(json_get(json_get(item, "resource_seconds"), resource));
}

Test(workflows, usage_is_in_the_units_of_resources_and_outlasts_the_job_and_the_server)
{
    struct test_server *server = test_server_start((const char *[]){"--keep-finished", "1ms", NULL});
    server_beat(server, "n1", "{'resources': {'cpu': 8, 'memory': '4Gi', 'fpga': 3}}");
    const char *id = server_submit(server, "{'command': 'a', 'resources': {'cpu': 0.5, 'memory': '1Gi', 'fpga': 3}}");
    const cJSON *order = json_first(server_await_starts(server, "n1", 1));
    WAIT_UNTIL(seconds_of(json_at(server_get(server, "/v1/usage"), "items.0"), "fpga") > 0.1);
    finish(server, order, 0);
    WAIT_UNTIL(server_ask(server, .path = textf("/v1/jobs/%s", id))->status == 404);
    test_server_stop(server);
    test_server_restart(server);

    const cJSON *item = json_at(server_get(server, "/v1/usage"), "items.0");
    expect_like(item, "{'queue': 'default', 'user': 'admin', 'resource_seconds': {'gpu': 0}}");
    double held_s = seconds_of(item, "fpga") / 3;
    cr_assert_float_eq(seconds_of(item, "cpu"), held_s / 2, 1e-6);
    cr_assert_float_eq(seconds_of(item, "memory"), held_s * (1 << 30), 1);
    test_server_stop(server);
}

Test(workflows, usage_is_grouped_paged_and_cut_by_days)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 8}}");
    server_call(server, "POST", "/v1/jobs", "[{'command': 'a', 'user': 'bob'}, {'command': 'a', 'user': 'ann'}]");
    WAIT_UNTIL(g_str_equal(column(server_get(server, "/v1/usage?group_by=user"), "user"), "ann bob"));
    const char *next = text_at(server_get(server, "/v1/usage?limit=1"), "next");
    cr_assert_str_eq(column(server_get(server, textf("/v1/usage?after=%s", next)), "user"), "bob");
    cr_assert_str_eq(column(server_get(server, "/v1/usage?user=bob,zoe&queue=default"), "user"), "bob");
    expect_like(server_get(server, "/v1/usage?queue=lab"), "{'items': []}");
    g_autofree char *commas = g_strnfill(100, ',');
    expect_error(server_ask(server, .path = textf("/v1/usage?user=%s", commas)), 422, "user");
    const cJSON *by_queue = server_get(server, "/v1/usage?group_by=queue&from=&to=");
    cr_assert(g_str_equal(column(by_queue, "queue"), "default") && !json_at(by_queue, "items.0.user"));

    const char *day = text_at(server_get(server, "/v1/usage?group_by=day"), "items.0.day");
    expect_like(server_get(server, textf("/v1/usage?to=%s", day)), "{'items': []}");
    expect_like(server_get(server, textf("/v1/usage?group_by=queue&from=%s&to=%sT00:00:01Z", day, day)),
                "{'items': [{}]}");
    expect_error(server_ask(server, .path = "/v1/usage?group_by=node"), 422, "group_by");
    expect_error(server_ask(server, .path = "/v1/usage?from=2025-02-30"), 422, "from");
    expect_error(server_ask(server, .path = "/v1/usage?from=2025-02-02&to=2025-02-01"), 422, "to");
    test_server_stop(server);
}
