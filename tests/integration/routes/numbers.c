/* Numbers, the kinds of dependency, single tasks and whole nodes, through the API. */
#include <criterion/criterion.h>

#include "support/expect.h"

TestSuite(job_numbers, .timeout = 120);

Test(job_numbers, they_stand_for_ids_and_one_tasks_never_changes_its_whole_job)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "POST", "/v1/jobs?dry_run=true", "{'command': 'a', 'count': 9}");
    expect_invalid(server, "POST", "/v1/jobs", "[{'command': 'a'}, {%s}]",
                   (const struct bad_body[]){{"'command': 'a', 'count': 0", "[1].count"}, {NULL}});
    const char *job = server_submit(server, "{'command': 'a', 'indices': '5,7,9', 'output': '%3n-%t'}");
    expect_like(server_call(server, "POST", "/v1/jobs", "{'command': 'a', 'after': [{'job': 1}, {'job': '2'}]}"),
                textf("{'number': 4, 'after': [{'job': '%s', 'number': 1}, {'task': 7}]}", job));
    expect_like(server_get(server, "/v1/jobs/3"), textf("{'id': '%s', 'number': 1}", job));
    expect_like(server_get(server, "/v1/jobs?id=2,3,4,5"), "{'items': [{'number': 4}, {'number': 1}]}");
    expect_like(server_get(server, "/v1/tasks/1.9"), "{'index': 9, 'number': 3}");
    for (const char *const *path =
             WORDS("jobs/0", "jobs/5", "jobs/01", "tasks/1.6", "tasks/5", "tasks/1.", "jobs/99999999999999999999");
         *path; path++)
        cr_expect_eq(server_ask(server, .path = textf("/v1/%s", *path))->status, 404, "%s", *path);
    cr_expect_eq(server_ask(server, .method = "DELETE", .path = "/v1/jobs/2")->status, 422);
    expect_like(server_call(server, "DELETE", "/v1/tasks/1", NULL), "{'index': 5, 'cancelled_by': 'admin'}");
    expect_like(server_call(server, "PATCH", "/v1/tasks/2", "{'held': true}"), "{'index': 7, 'held': true}");
    server_beat(server, "n1", "{'resources': {'cpu': 4}}");
    expect_like(server_await_starts(server, "n1", 1),
                "[{'output': '001-3', 'env': {'BERTH_JOB_NUMBER': '1', 'BERTH_TASK_NUMBER': '3'}}]");
    server_call(server, "PATCH", "/v1/jobs/1", "{'held': false}");
    server_await_starts(server, "n1", 2);
    expect_like(server_call(server, "DELETE", "/v1/jobs/4", NULL), "{'cancelled_by': 'admin'}");
    expect_like(server_get(server, "/v1/tasks/4"), "{'cancelled_by': 'admin'}");
    test_server_stop(server);
}

Test(job_numbers, a_dry_run_knows_that_a_singleton_waits_for_a_namesake_of_its_request)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 4}}");
    expect_like(
        server_call(server, "POST", "/v1/jobs?dry_run=true", "[{'command': 'a'}, {'command': 'a', 'singleton': true}]"),
        "{'placements': [{'job': 0}], 'why': {'reason': 'dependency'}}");
    test_server_stop(server);
}

Test(job_numbers, what_cannot_be_meant_is_refused_by_its_field)
{
    struct test_server *server = test_server_start(NULL);
    expect_invalid(server, "POST", "/v1/jobs",
                   "[{'command': 'a', 'indices': '2,4'}, {'command': 's', 'kind': 'service'}, {'command': 'b', %s}]",
                   (const struct bad_body[]){
                       {"'after': [{'job': 7}]", "[2].after[0].job"},
                       {"'after': [{'job': true}]", "[2].after[0].job"},
                       {"'after': [{'index': 0, 'task': 3}]", "[2].after[0].task"},
                       {"'after': [{'index': 1, 'task': 0}]", "[2].after[0].task"},
                       {"'after': [{'index': 0, 'delay': 5}]", "[2].after[0].delay"},
                       {"'after': [{'index': 0, 'on': 'start', 'each': true}]", "[2].after[0].each"},
                       {"'after': [{'index': 0, 'task': 2, 'each': true}]", "[2].after[0].each"},
                       {"'after_any': true, 'after': [{'index': 0, 'each': true}]", "[2].after[0].each"},
                       {"'error_output': '%q'", "[2].error_output"},
                       {"'input': 'a', 'stdin': 'pipe'", "[2].input"},
                       {"'output_mode': 'new'", "[2].output_mode"},
                       {"'whole': ['disk']", "[2].whole"},
                       {"'whole': ['cpu']", "[2].whole"},
                       {NULL},
                   });
    test_server_stop(server);
}

Test(job_numbers, a_job_that_takes_whole_nodes_keeps_to_one_size_and_shares_none)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "a1", "{'resources': {'cpu': 4, 'memory': '8200Mi'}}");
    server_beat(server, "a2", "{'resources': {'cpu': 4, 'memory': '8195Mi'}}");
    server_beat(server, "big", "{'resources': {'cpu': 16, 'memory': '64Gi', 'gpu': 2}}");
    expect_like(server_call(server, "POST", "/v1/jobs", "{'command': 'a', 'count': 3, 'whole': ['cpu', 'memory']}"),
                "{'resources': {'cpu': 4, 'memory': 8593080320}, 'constraints': []}");
    server_await_starts(server, "a1", 1);
    server_await_starts(server, "a2", 1);
    expect_like(server_get(server, "/v1/jobs/1/why"), "{'reason': 'resources', 'nodes': {'constraint': 1}}");
    expect_like(
        server_call(server, "POST", "/v1/jobs", "{'command': 'a', 'resources': {'cpu': 5}, 'whole': ['cpu', 'gpu']}"),
        "{'resources': {'cpu': 16, 'memory': 0, 'gpu': 2}}");
    server_await_starts(server, "big", 1);
    test_server_stop(server);
}
