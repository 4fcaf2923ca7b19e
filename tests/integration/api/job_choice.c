/* A choice of fields in the list of jobs, its filter by time, and the summary of a job's tasks. */
#include "support/expect.h"

#include <criterion/criterion.h>

TestSuite(job_choice, .timeout = 120);

static const cJSON *items(const struct test_server *server, const char *query)
{
    return json_get(server_get(server, textf("/v1/jobs?%s", query)), "items");
}

Test(job_choice, each_field_of_a_job_can_be_had_alone_and_is_as_in_the_whole)
{
    struct test_server *server = test_server_start(NULL);
    const char *long_text = textf("%0300d", 0);
    server_submit(server, textf("{'command': ['a', 'b'], 'env': {'LONG': '%s'}, 'labels': {'x': 'y', 'z': ''}, "
                                "'indices': '3-9:2', 'ulimits': {'stack': '8Mi'}, 'time_limit': 60}",
                                long_text));
    server_submit(server, textf("{'command': '#!/bin/sh\\n%s', 'kind': 'service', 'name': 'web', "
                                "'health': {'command': 'true'}}",
                                long_text));
    const char *stranger = server_token(server, "eve", "user");
    JSON_EACH(job, items(server, "")) {
        const char *id = text_at(job, "id");
        const cJSON *public = server_ask(server, .path = textf("/v1/jobs/%s", id), .token = stranger)->json;
        JSON_EACH(field, job) {
            const char *path = textf("/v1/jobs?id=%s&fields=%s", id, field->string);
            const cJSON *alone = json_at(server_get(server, path), "items.0");
            cr_expect(cJSON_GetArraySize(alone) == 1 && cJSON_Compare(alone->child, field, true), "%s", field->string);
            const cJSON *shown = json_at(server_ask(server, .path = path, .token = stranger)->json, "items.0")->child;
            const cJSON *allowed = cJSON_GetObjectItemCaseSensitive(public, field->string);
            cr_expect(allowed ? cJSON_Compare(shown, allowed, true) : !shown, "%s for a stranger", field->string);
        }
    }
    test_server_stop(server);
}

Test(job_choice, a_sparse_list_leaves_out_nulls_and_defaults_and_a_wrong_choice_is_refused)
{
    struct test_server *server = test_server_start(NULL);
    server_submit(server, "{'command': 'true', 'priority': 3}");
    expect_equal(items(server, "fields=number,priority,held,finished_at,warn,priority&sparse=true"),
                 "[{'number': 1, 'priority': 3}]");
    const char *const wrong[] = {"fields=nmae", "fields=", "fields=inherited_env", "fields=warn.signal", "sparse=true"};
    for (size_t at = 0; at < G_N_ELEMENTS(wrong); at++)
        expect_error(server_ask(server, .path = textf("/v1/jobs?%s", wrong[at])), 422, "fields");
    test_server_stop(server);
}

Test(job_choice, a_list_says_what_each_job_waits_for)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/small", "{'max': {'cpu': 1}}");
    server_call(server, "POST", "/v1/jobs",
                "[{'command': 'true', 'held': true}, {'command': 'true', 'after': [{'index': 0}]}, "
                "{'command': 'true', 'start_at': '2099-01-01T00:00:00Z'}, "
                "{'command': 'true', 'queue': 'small', 'resources': {'cpu': 2}}, "
                "{'command': 'true', 'resources': {'cpu': 2}}]");
    cr_expect_str_eq(column(server_get(server, "/v1/jobs?fields=wait_reason"), "wait_reason"),
                     "no_nodes queue_max start_at dependency held");
    server_beat(server, "one", "{'resources': {'cpu': 1}}");
    server_call(server, "DELETE", "/v1/jobs/4", NULL);
    expect_equal(items(server, "id=3,4,5&fields=wait_reason,estimated_start&sparse=true"),
                 "[{'wait_reason': 'resources'}, {}, "
                 "{'wait_reason': 'start_at', 'estimated_start': '2099-01-01T00:00:00.000Z'}]");
    test_server_stop(server);
}

Test(job_choice, a_time_keeps_the_jobs_that_were_unfinished_within_it)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "POST", "/v1/jobs", "[{'command': 'ended'}, {'command': 'waits'}]");
    const char *end = text_at(server_call(server, "DELETE", "/v1/jobs/1", NULL), "finished_at");
    cr_expect_str_eq(column(server_get(server, textf("/v1/jobs?from=%s&to=%s", end, end)), "name"), "waits ended");
    cr_expect_str_eq(column(server_get(server, "/v1/jobs?from=2099-01-01"), "name"), "waits");
    cr_expect_str_eq(column(server_get(server, "/v1/jobs?to=2001-01-01"), "name"), "");
    test_server_stop(server);
}

Test(job_choice, a_summary_has_one_item_for_a_run_of_untouched_tasks_and_goes_on_in_pages)
{
    struct test_server *server = test_server_start(NULL);
    server_submit(server, "{'command': 'true', 'indices': '10-60:10'}");
    expect_equal(items(server, "fields=task_summary"), "[{'task_summary': null}]");
    server_run_attempt(server, "one");
    server_call(server, "DELETE", "/v1/tasks/1.40", NULL);
    expect_like(json_at(items(server, "fields=task_summary"), "0.task_summary.items"),
                "[{'index': 10, 'state': 'running', 'node': 'one', 'attempt': 0}, "
                "{'index': 20, 'count': 2, 'state': 'pending'}, "
                "{'index': 40, 'state': 'cancelled', 'cancelled_by': 'admin'}, {'index': 50, 'count': 2}]");
    expect_like(json_at(items(server, "fields=task_summary&task_state=cancelled"), "0.task_summary.items"),
                "[{'index': 40}]");

    const char *huge = server_submit(server, "{'command': 'true', 'count': 300000, 'held': true}");
    int64_t seen = 0, pages = 0;
    for (const char *after = ""; after; pages++) {
        const cJSON *page = server_get(server, textf("/v1/jobs/%s/summary?after=%s", huge, after));
        cr_assert_eq(json_get_integer(json_at(page, "items.0"), "index", -1), seen);
        seen += json_get_integer(json_at(page, "items.0"), "count", 1);
        after = json_get_text(page, "next", NULL);
    }
    cr_expect(seen == 300000 && pages > 1);
    test_server_stop(server);
}
