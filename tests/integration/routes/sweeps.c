/* Indices, `each`, requeues and tails, through the API. */
#include <criterion/criterion.h>

#include "support/expect.h"

TestSuite(sweeps, .timeout = 120);

Test(sweeps, tasks_are_listed_paged_and_foreseen_by_their_indices)
{
    struct test_server *server = test_server_start(NULL);
    const char *body = "{'command': 'a', 'indices': '5000000-5000020:10,7'}";
    server_beat(server, "n1", "{'resources': {'cpu': 2}}");
    expect_like(server_call(server, "POST", "/v1/jobs?dry_run=true", body),
                "{'placements': [{'index': 7}, {'index': 5000000}]}");
    const char *job = server_submit(server, body);
    const cJSON *page = server_get(server, textf("/v1/jobs/%s/tasks?limit=2", job));
    expect_like(page, "{'items': [{'index': 7}, {'index': 5000000}]}");
    expect_like(server_get(server, textf("/v1/jobs/%s/tasks?after=%s", job, text_at(page, "next"))),
                "{'items': [{'index': 5000010}, {'index': 5000020}], 'next': null}");
    cr_expect_eq(server_ask(server, .path = textf("/v1/tasks/%s.5000001", job))->status, 404);
    test_server_stop(server);
}

Test(sweeps, what_cannot_be_meant_is_refused_by_its_field)
{
    struct test_server *server = test_server_start(NULL);
    expect_invalid(server, "POST", "/v1/jobs",
                   "[{'command': 'a'}, {'command': 's', 'kind': 'service'}, {'command': 'b', %s}]",
                   (const struct bad_body[]){
                       {"'indices': '3-1'", "[2].indices"},
                       {"'indices': '1-3', 'count': 2", "[2].indices"},
                       {"'indices': '1-3', 'gang': true", "[2].indices"},
                       {"'indices': '1-3', 'kind': 'service'", "[2].indices"},
                       {"'gang': true, 'after': [{'index': 0, 'each': true}]", "[2].after[0].each"},
                       {"'after': [{'index': 1, 'each': true}]", "[2].after[0].each"},
                       {"'requeue_on': [99, 0]", "[2].requeue_on[1]"},
                       {"'requeue_on': ['lost']", "[2].requeue_on[0]"},
                       {"'requeue_on': [99], 'kind': 'service'", "[2].requeue_on"},
                       {"'warn': {'signal': 'USR1'}", "[2].warn.before"},
                       {"'warn': {'signal': 'LOUD', 'before': 1}", "[2].warn.signal"},
                       {"'warn': {'signal': 'USR1', 'before': '1m'}, 'time_limit': '1m'", "[2].warn.before"},
                       {"'ends_with_first': true", "[2].ends_with_first"},
                       {NULL},
                   });
    test_server_stop(server);
}

Test(sweeps, a_restarted_server_knows_which_tasks_may_follow_and_shows_a_tail_only_to_its_owner)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 2}}");
    const cJSON *jobs = server_call(server, "POST", "/v1/jobs",
                                    "[{'command': 'a', 'count': 1000000, 'max_parallel': 2},"
                                    "{'command': 'b', 'count': 1000000, 'after': [{'index': 0, 'each': true}]}]");
    const char *first = text_at(jobs, "items.0.id"), *second = text_at(jobs, "items.1.id");
    const cJSON *starts = server_await_starts(server, "n1", 2);
    server_call(server, "POST", "/v1/nodes/n1/cordon", NULL);
    server_beat(
        server, "n1",
        textf("{'finished': [{'id': '%s', 'exit_code': 1, 'output_tail': 'secret'}, {'id': '%s', 'exit_code': 0}]}",
              text_at(starts, "0.id"), text_at(starts, "1.id")));
    test_server_stop(server);
    test_server_restart(server);

    expect_like(server_get(server, textf("/v1/jobs/%s", second)),
                "{'tasks': {'pending': 999999, 'cancelled': 1}, 'after': [{'each': true}]}");
    expect_like(server_get(server, textf("/v1/jobs/%s/why", second)), "{'reason': 'no_nodes'}");
    const char *path = textf("/v1/tasks/%s.0", first), *bob = server_token(server, "bob", "user");
    expect_like(server_get(server, path), "{'attempts': [{'output_tail': 'secret'}]}");
    expect_like(server_ask(server, .path = path, .token = bob)->json, "{'attempts': [{'output_tail': null}]}");
    cr_expect_eq(server_ask(server, "POST", textf("%s/requeue", path), .token = bob)->status, 403);
    test_server_stop(server);
}

Test(sweeps, a_node_that_cannot_signal_gets_no_job_with_a_warning_and_no_signal)
{
    struct test_server *server = test_server_start(NULL);
    const char *warned = server_submit(server, "{'command': 'a', 'warn': {'signal': 'USR1', 'before': 1}}");
    const char *plain = server_submit(server, "{'command': 'b'}");
    server_run_attempt(server, "n1");
    expect_like(server_get(server, textf("/v1/jobs/%s/why", warned)), "{'nodes': {'capability': 1}}");
    const struct reply *reply = server_ask(server, "POST", textf("/v1/jobs/%s/signal", plain), "{\"signal\": 1}");
    cr_expect_str_eq(reply_error(reply, "code"), "node_too_old");
    test_server_stop(server);
}
