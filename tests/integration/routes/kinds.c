#include <criterion/criterion.h>

#include "support/expect.h"
#include "support/wait.h"

TestSuite(kinds, .timeout = 120);

static const char *twelve(const char *prefix)
{
    const char *kinds = "'cpu': 1";
    for (int kind = 0; kind < 12; kind++)
        kinds = textf("%s, '%s%d': 1", kinds, prefix, kind);
    return kinds;
}

static const cJSON *job(const struct test_server *server, const char *id)
{
    return server_get(server, textf("/v1/jobs/%s", id));
}

Test(kinds, mistyped_names_keep_out_neither_a_node_nor_a_job_that_waits_for_it)
{
    struct test_server *server = test_server_start(NULL);
    const char *mistyped = server_submit(server, textf("{'command': 'a', 'resources': {%s}}", twelve("fgpa")));
    const char *early = server_submit(server, "{'command': 'b', 'resources': {'fpga11': 1}}");
    server_beat(server, "n1", textf("{'resources': {%s}}", twelve("fpga")));
    expect_like(server_await_starts(server, "n1", 1), textf("[{'job': '%s', 'resources': {'fpga11': 1}}]", early));
    expect_like(job(server, mistyped), "{'state': 'pending', 'resources': {'fgpa3': 1}, 'constraints': []}");
    test_server_stop(server);
}

Test(kinds, a_resource_that_nothing_offers_is_demanded_and_explained)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 8}, 'labels': {'rack': 'r1'}}");
    server_beat(server, "n2", "{'resources': {'cpu': 8}}");
    const char *id = server_submit(server, "{'command': 'a', 'count': 3, 'resources': {'tpu': 2},"
                                           "'constraints': [{'label': 'rack', 'in': ['r1']}]}");
    const cJSON *why = server_get(server, textf("/v1/jobs/%s/why", id));
    expect_like(why, "{'reason': 'no_fit'}");
    expect_equal(json_get(why, "nodes"), "{'total': 2, 'constraint': 1, 'insufficient_tpu': 1}");
    cr_assert(strstr(text_at(why, "message"), "2 tpu"), "%s", text_at(why, "message"));
    expect_like(server_get(server, "/v1/queues/root"), "{'demand': {'cpu': 3, 'tpu': 6}}");
    cr_assert_eq(server_metric(server, "berth_queue_demand{queue=\"default\",resource=\"tpu\"}"), 6);
    server_call(server, "DELETE", textf("/v1/jobs/%s", id), NULL);
    cr_assert_null(json_at(server_get(server, "/v1/queues/root"), "demand.tpu"));
    test_server_stop(server);
}

Test(kinds, the_places_of_a_deleted_node_are_free_though_jobs_still_ask_for_them)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "old", textf("{'resources': {%s}}", twelve("a")));
    const char *id = server_submit(server, textf("{'command': 'a', 'held': true, 'resources': {%s}}", twelve("a")));
    server_call(server, "DELETE", "/v1/nodes/old", NULL);
    server_beat(server, "new", textf("{'resources': {%s}}", twelve("b")));
    server_call(server, "PATCH", textf("/v1/jobs/%s", id), "{'held': false}");
    test_server_stop(server);
    test_server_restart(server);
    expect_like(job(server, id), "{'state': 'pending', 'resources': {'a0': 1, 'a11': 1}}");
    cr_assert_null(json_at(job(server, id), "resources.b0"));
    test_server_stop(server);
}

Test(kinds, a_service_takes_and_gives_up_a_resource_that_nothing_offers)
{
    struct test_server *server = test_server_start(NULL);
    const char *id = server_submit(server, "{'command': 'a', 'kind': 'service', 'resources': {'tpu': 1, 'npu': 2}}");
    const cJSON *changed =
        server_call(server, "PATCH", textf("/v1/jobs/%s", id), "{'resources': {'tpu': 0, 'npu': 3}}");
    expect_equal(json_get(changed, "resources"), "{'cpu': 1, 'memory': 0, 'gpu': 0, 'npu': 3}");
    server_beat(server, "n1", "{'resources': {'cpu': 1, 'npu': 3}}");
    expect_like(server_await_starts(server, "n1", 1), "[{'resources': {'npu': 3}}]");
    test_server_stop(server);
}

Test(kinds, a_job_that_no_cluster_could_hold_is_refused)
{
    struct test_server *server = test_server_start(NULL);
    const char *body = jsonf("{'command': 'a', 'resources': {%s, 'more': 1}}", twelve("a"));
    expect_error(server_ask(server, .method = "POST", .path = "/v1/jobs", .body = body), 422, "resources.more");
    test_server_stop(server);
}
