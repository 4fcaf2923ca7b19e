/* The dashboard's files, and the routes that exist for its views. api/dashboard/tests/ drives it in a browser. */
#include "support/expect.h"
#include "support/server.h"
#include "support/wait.h"

TestSuite(dashboard, .timeout = 120);

/* One field of each item of a list, with a space after each. */
static const char *each(const struct test_server *server, const char *path, const char *field)
{
    g_autoptr(GString) values = g_string_new(NULL);
    JSON_EACH(item, json_get(server_get(server, path), "items"))
        g_string_append_printf(values, "%s ", json_get_text(item, field, "-"));
    return textf("%s", values->str);
}

Test(dashboard, its_files_need_no_token_and_come_under_a_strict_policy)
{
    static const char *const files[][2] = {
        {"/", "text/html"}, {"/dashboard/main.js", "text/javascript"}, {"/dashboard/styles/theme.css", "text/css"}};
    struct test_server *server = test_server_start(NULL);
    for (size_t index = 0; index < G_N_ELEMENTS(files); index++) {
        const struct reply *reply = server_ask(server, .path = files[index][0], .token = "");
        cr_assert_eq(reply->status, 200);
        cr_expect(g_str_has_prefix(reply_header(reply, "Content-Type"), files[index][1]));
        cr_expect(g_str_has_prefix(reply_header(reply, "Content-Security-Policy"), "default-src 'none'"));
        cr_expect_null(strstr(reply_header(reply, "Content-Security-Policy"), "unsafe"));
    }
    cr_expect_eq(server_ask(server, .path = "/dashboard/missing.js", .token = "")->status, 404);
    cr_expect_eq(server_ask(server, .path = "/dashboard/%2e%2e/server.c", .token = "")->status, 404);
    test_server_stop(server);
}

Test(dashboard, a_search_finds_part_of_a_name_user_id_or_label_in_any_case)
{
    struct test_server *server = test_server_start(NULL);
    const char *id = server_submit(server, "{'command': 'true', 'name': 'Train ResNet', 'user': 'ann'}");
    server_submit(server, "{'command': 'make test', 'user': 'joanna'}");
    cr_expect_str_eq(each(server, "/v1/jobs?search=n+res", "user"), "ann ");
    cr_expect_str_eq(each(server, "/v1/jobs?search=MAKE", "user"), "joanna ");
    cr_expect_str_eq(each(server, "/v1/jobs?search=ann", "user"), "joanna ann ");
    cr_expect_str_eq(each(server, textf("/v1/jobs?search=%s", id), "user"), "ann ");

    server_beat(server, "left", "{'resources': {'cpu': 1}, 'labels': {'gpu_model': ['T4', 'A100']}, 'address': 'a'}");
    server_beat(server, "right", "{'resources': {'cpu': 1}}");
    cr_expect_str_eq(each(server, "/v1/nodes?search=a10", "name"), "left ");
    cr_expect_str_eq(each(server, "/v1/nodes?search=igh", "name"), "right ");
    cr_expect_str_eq(each(server, "/v1/nodes?search=GPU_model=a100", "name"), "left ");
    cr_expect_str_eq(each(server, "/v1/nodes?search=gpu_model=", "name"), "left ");
    cr_expect_str_eq(each(server, "/v1/nodes?search=gpu_model=a10", "name"), "");
    cr_expect_str_eq(each(server, "/v1/nodes?search=host=T4", "name"), "");
    cr_expect_str_eq(each(server, "/v1/nodes?brief=true", "state"), "ready ready ");
    cr_expect_str_eq(each(server, "/v1/nodes?brief=true", "address"), "- - ");
    test_server_stop(server);
}

Test(dashboard, a_node_lists_its_own_tasks_and_reservations)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PATCH", "/v1/queues/default", "{'reserve_after': 0}");
    server_beat(server, "busy", "{'resources': {'cpu': 2}}");
    server_beat(server, "idle", "{'resources': {'cpu': 0.5}}");
    const char *job = server_submit(server, "{'command': 'true', 'name': 'trio', 'count': 3}");
    WAIT_UNTIL(g_str_equal(each(server, "/v1/reservations?node=busy", "job"), textf("%s ", job)));
    cr_expect_str_eq(each(server, "/v1/reservations?node=idle", "job"), "");

    cr_expect_str_eq(each(server, "/v1/nodes/busy/tasks", "name"), "trio trio ");
    const char *next = json_get_text(server_get(server, "/v1/nodes/busy/tasks?limit=1"), "next", "");
    cr_expect_str_eq(each(server, textf("/v1/nodes/busy/tasks?after=%s", next), "id"), textf("%s.1 ", job));
    cr_expect_str_eq(each(server, "/v1/nodes/busy/tasks?with_gpus=true", "id"), "");
    cr_expect_str_eq(each(server, "/v1/nodes/idle/tasks", "id"), "");
    cr_expect_eq(server_ask(server, .path = "/v1/nodes/absent/tasks")->status, 404);
    test_server_stop(server);
}

Test(dashboard, a_timeline_has_the_jobs_that_end_soonest_and_the_rest_as_one)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 64}}");
    expect_like(server_get(server, "/v1/nodes/n1/timeline"), "{'jobs': [], 'rest': null}");
    for (int count = 0; count < 20; count++)
        server_submit(server, "{'command': 'endless'}");
    server_submit(server, "{'command': 'late', 'time_limit': '2h'}");
    server_submit(server, "{'command': '#!/bin/sh\\nsecret', 'time_limit': '1h', 'count': 3}");
    server_await_starts(server, "n1", 24);

    const char *reader =
        text_at(server_call(server, "POST", "/v1/tokens", "{'user': 'rita', 'role': 'reader'}"), "token");
    const cJSON *timeline = server_ask(server, .path = "/v1/nodes/n1/timeline", .token = reader)->json;
    expect_like(json_at(timeline, "jobs.0"), "{'name': 'script', 'tasks': 3, 'resources': {'cpu': 3}}");
    cr_expect_str_eq(text_at(timeline, "jobs.0.expected_end"), text_at(timeline, "jobs.0.ends_by"));
    expect_like(json_at(timeline, "jobs.1"), "{'name': 'late', 'user': 'admin'}");
    expect_like(json_at(timeline, "jobs.19"), "{'name': 'endless', 'expected_end': null, 'ends_by': null}");
    expect_like(json_at(timeline, "rest"), "{'tasks': 2, 'resources': {'cpu': 2}, 'ends_by': null}");
    test_server_stop(server);
}

Test(dashboard, a_token_learns_whose_it_is)
{
    struct test_server *server = test_server_start(NULL);
    for (const char *const *role = (const char *[]){"admin", "user", "reader", NULL}; *role; role++) {
        const cJSON *caller =
            server_ask(server, .path = "/v1/whoami", .token = server_token(server, "ann", *role))->json;
        cr_expect_str_eq(json_get_text(caller, "user", ""), "ann");
        cr_expect_str_eq(json_get_text(caller, "role", ""), *role);
    }
    test_server_stop(server);
}

static int64_t last_pending(const struct test_server *server)
{
    int64_t pending = -1;
    JSON_EACH(sample, json_get(server_get(server, "/v1/cluster/trend"), "samples"))
        pending = json_get_integer(sample, "pending", -1);
    return pending;
}

Test(dashboard, the_trend_samples_waiting_tasks)
{
    struct test_server *server = test_server_start(NULL);
    server_submit(server, "{'command': 'true', 'count': 7}");
    WAIT_UNTIL(last_pending(server) == 7);
    test_server_stop(server);
}
