#include <criterion/criterion.h>

#include "support/expect.h"
#include "support/replicas.h"
#include "support/wait.h"

TestSuite(service_routes, .timeout = 120);

#define WEB "'kind': 'service', 'name': 'web'"

/* Returns its path. */
static const char *submit_web(const struct test_server *server, const char *fields)
{
    return textf("/v1/jobs/%s", server_submit(server, textf("{" WEB ", %s}", fields)));
}

static struct reply *ask(const struct test_server *server, const char *method, const char *path, const char *body)
{
    return server_ask(server, .method = method, .path = path, .body = jsonf("%s", body));
}

Test(service_routes, a_services_ports_and_check_reach_its_node)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 8}}");
    const char *path =
        submit_web(server, "'command': 'a', 'ports': ['http', 'admin-ui'], 'health': {'command': 'b | c'}");
    expect_like(server_get(server, path),
                "{'kind': 'service', 'ports': ['http', 'admin-ui'], 'update': {'batch': 1, 'healthy_after': 30},"
                "'health': {'command': 'b | c', 'interval': 10, 'failures': 3},"
                "'rollout': {'state': 'complete', 'revision': 1, 'outdated': 0, 'message': null}}");
    const cJSON *order = json_first(server_await_starts(server, "n1", 1));
    expect_equal(json_get(order, "health"), "{'command': ['/bin/sh', '-c', 'b | c'], 'interval': 10, 'failures': 3}");
    expect_equal(json_at(server_get(server, textf("%s/tasks", path)), "items.0.attempts.0.ports"),
                 textf("{'http': %s, 'admin-ui': %s}", text_at(order, "env.BERTH_PORT_HTTP"),
                       text_at(order, "env.BERTH_PORT_ADMIN_UI")));
    test_server_stop(server);
}

Test(service_routes, bad_fields_are_named)
{
    struct test_server *server = test_server_start(NULL);
    expect_invalid(server, "POST", "/v1/jobs", "{'command': 'a', %s}",
                   (const struct bad_body[]){
                       {"'kind': 'daemon'", "kind"},
                       {"'health': {'command': 'b'}", "health"},
                       {"'update': {}", "update"},
                       {"'ports': [8080]", "ports"},
                       {"'ports': ['a=b']", "ports[0]"},
                       {"'ports': ['a-b', 'A_B']", "ports[1]"},
                       {WEB ", 'requeue': false", "requeue"},
                       {WEB ", 'health': {}", "health.command"},
                       {WEB ", 'health': {'command': '#!/bin/sh'}", "health.command"},
                       {WEB ", 'health': {'command': ['b'], 'interval': 0}", "health.interval"},
                       {WEB ", 'health': {'command': ['b'], 'failures': 0}", "health.failures"},
                       {WEB ", 'update': {'batch': 0}", "update.batch"},
                       {NULL},
                   });
    const char *path = submit_web(server, "'command': 'a', 'count': 2, 'gang': true");
    expect_invalid(server, "PATCH", path, "{'priority': 7, %s}",
                   (const struct bad_body[]){
                       {"'count': 0", "count"},
                       {"'count': 3", "count"},
                       {"'command': []", "command"},
                       {"'env': {'BERTH_PORT_A': '1'}", "env.BERTH_PORT_A"},
                       {"'env': {'A': 1}", "env.A"},
                       {"'command': 'b', 'resources': {'cpu': 0}", "resources.cpu"},
                       {"'ports': ['a']", "ports"},
                       {NULL},
                   });
    expect_like(server_get(server, path), "{'priority': 0, 'command': 'a', 'rollout': {'revision': 1}}");
    test_server_stop(server);
}

Test(service_routes, a_name_is_taken_only_by_a_live_service_of_the_same_user)
{
    struct test_server *server = test_server_start(NULL);
    const char *web = "{" WEB ", 'command': 'a'}";
    expect_error(ask(server, "POST", "/v1/jobs", textf("[%s, %s]", web, web)), 409, "[1].name");
    const char *first = submit_web(server, "'command': 'a'");
    expect_error(ask(server, "POST", "/v1/jobs?dry_run=true", web), 409, "name");
    submit_web(server, "'command': 'a', 'user': 'bob'");
    server_submit(server, "{'name': 'web', 'command': 'a'}");
    server_call(server, "DELETE", first, NULL);
    submit_web(server, "'command': 'a'");
    test_server_stop(server);
    test_server_restart(server);
    expect_error(ask(server, "POST", textf("%s/rerun", first), "{}"), 409, "name");
    test_server_stop(server);
}

Test(service_routes, a_change_merges_env_and_resources_and_an_equal_one_is_none)
{
    struct test_server *server = test_server_start(NULL);
    const char *path =
        submit_web(server, "'command': 'a', 'env': {'A': '1', 'B': '2'}, 'resources': {'memory': '1Mi'}");
    const char *change = "{'command': ['b'], 'env': {'C': '3', 'A': null}, 'resources': {'fpga': 1}}";
    for (int repeat = 0; repeat < 2; repeat++) {
        const cJSON *job = server_call(server, "PATCH", path, change);
        expect_equal(json_get(job, "env"), "{'B': '2', 'C': '3'}");
        expect_like(job, "{'name': 'web', 'command': ['b'], 'resources': {'cpu': 1, 'memory': 1048576, 'fpga': 1},"
                         "'rollout': {'revision': 2}}");
    }
    expect_equal(json_get(server_call(server, "PATCH", path, "{'env': null}"), "env"), "{}");
    test_server_stop(server);
}

Test(service_routes, every_replica_orders_an_attempt_as_it_was_placed_and_shows_a_rollback)
{
    struct replicas replicas = replicas_start();
    struct test_server *server = replicas.follower;
    server_beat(server, "n1", "{'resources': {'cpu': 8}}");
    const char *path = submit_web(server, "'command': ['v1'], 'count': 2");
    server_await_starts(server, "n1", 2);
    server_call(server, "PATCH", path, "{'command': ['v2'], 'resources': {'cpu': 2}}");
    expect_like(server_await_starts(server, "n1", 1), "[{'index': 1, 'command': ['v1'], 'resources': {'cpu': 1}}]");
    server_beat(server, "n1",
                textf("{'finished': [{'id': '%s'}]}", text_at(server_beat(server, "n1", NULL), "stop.0.id")));
    const cJSON *replacement = json_at(server_await_starts(server, "n1", 2), "1");
    expect_like(replacement, "{'index': 0, 'command': ['v2'], 'resources': {'cpu': 2}}");
    expect_like(server_get(server, path), "{'rollout': {'state': 'rolling', 'revision': 2, 'outdated': 1}}");

    server_beat(server, "n1", textf("{'finished': [{'id': '%s', 'exit_code': 3}]}", text_at(replacement, "id")));
    expect_like(server_await_starts(server, "n1", 2), "[{'command': ['v1']}, {'command': ['v1']}]");
    expect_like(server_get(server, path),
                "{'command': ['v1'], 'resources': {'cpu': 1}, 'rollout': {'state': 'rolled_back', 'revision': 1,"
                "'message': 'revision 2 failed in task 0 on n1: exit code 3'}}");
    replicas_stop(&replicas);
}

Test(service_routes, tasks_past_a_lowered_count_leave_the_job_but_can_still_be_read)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 2}}");
    const char *id = server_submit(server, "{" WEB ", 'command': 'a', 'count': 3}");
    server_await_starts(server, "n1", 2);
    expect_like(server_call(server, "PATCH", textf("/v1/jobs/%s", id), "{'count': 1}"),
                "{'count': 1, 'tasks': {'running': 1, 'pending': 0, 'cancelled': 0}}");
    expect_like(server_get(server, textf("/v1/jobs/%s/tasks", id)), "{'items': [{'index': 0}]}");
    WAIT_UNTIL(json_is_like(server_beat(server, "n1", NULL), "{'stop': [{'reason': 'cancelled'}]}"));
    expect_like(server_get(server, textf("/v1/tasks/%s.1", id)), "{'state': 'stopping'}");
    cr_assert_eq(server_ask(server, .path = textf("/v1/tasks/%s.2", id))->status, 404);
    test_server_stop(server);
}
