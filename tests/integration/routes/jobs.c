#include <criterion/criterion.h>
#include <string.h>

#include "support/expect.h"
#include "support/wait.h"

TestSuite(jobs, .timeout = 120);

static const char *names(const struct test_server *server, const char *query)
{
    return column(server_get(server, textf("/v1/jobs?%s", query)), "name");
}

Test(jobs, filters_combine_and_a_queue_stands_for_its_subtree)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/lab", NULL);
    server_call(server, "PUT", "/v1/queues/lab.ml", NULL);
    server_call(server, "PUT", "/v1/queues/labs", NULL);
    const char *a = server_submit(server, "{'command': 'a', 'queue': 'lab.ml', 'labels': {'run': 'x=1', 'k': ''}}");
    const char *b = server_submit(server, "{'command': 'b', 'queue': 'labs', 'labels': {'run': 'x=1'}}");
    const char *c = server_submit(server, "{'command': 'c', 'user': 'ann', 'labels': {'run': 'y'}}");
    server_call(server, "DELETE", textf("/v1/jobs/%s", b), NULL);
    server_call(server, "DELETE", "/v1/queues/labs", NULL);

    cr_assert_str_eq(names(server, "queue=root"), "c b a");
    cr_assert_str_eq(names(server, "queue=root.lab"), "a");
    cr_assert_str_eq(names(server, "queue=labs"), "b");
    cr_assert_str_eq(names(server, "state=pending,running"), "c a");
    cr_assert_str_eq(names(server, "state=pending&user=admin"), "a");
    cr_assert_str_eq(names(server, "label=run=x=1"), "b a");
    cr_assert_str_eq(names(server, "label=run&label=k="), "a");
    cr_assert_str_eq(names(server, textf("id=%s,nothing,%s,%s", a, c, a)), "c a");
    cr_assert_str_eq(names(server, textf("id=%s,%s&state=cancelled", a, b)), "b");
    expect_error(server_ask(server, .path = "/v1/jobs?state=pending,done"), 422, "state");
    expect_error(server_ask(server, .path = "/v1/jobs?label==x"), 422, "label");
    test_server_stop(server);
}

Test(jobs, the_last_page_has_no_cursor_even_when_it_is_full)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "POST", "/v1/jobs",
                "[{'command': 'z', 'user': 'ann'}, {'command': 'a'}, {'command': 'b'},"
                "{'command': 'c'}, {'command': 'd'}]");
    const cJSON *first = server_get(server, "/v1/jobs?user=admin&limit=2");
    const cJSON *last = server_get(server, textf("/v1/jobs?user=admin&limit=2&after=%s", text_at(first, "next")));
    cr_assert_str_eq(column(first, "name"), "d c");
    expect_like(last, "{'items': [{'name': 'b'}, {'name': 'a'}], 'next': null}");
    expect_error(server_ask(server, .path = "/v1/jobs?limit=0"), 422, "limit");
    expect_error(server_ask(server, .path = "/v1/jobs?limit=10001"), 422, "limit");
    expect_error(server_ask(server, .path = "/v1/jobs?after=start"), 422, "after");
    test_server_stop(server);
}

Test(jobs, a_filter_that_matches_little_ends_its_page_early_and_loses_nothing)
{
    struct test_server *server = test_server_start(NULL);
    const char *id = server_submit(server, "{'command': 'a', 'count': 400000}");
    server_call(server, "DELETE", textf("/v1/tasks/%s.300000", id), NULL);
    const char *list = textf("/v1/jobs/%s/tasks?state=cancelled", id);
    const cJSON *page = server_get(server, list);
    cr_assert_str_eq(column(page, "index"), "");
    expect_like(server_get(server, textf("%s&after=%s", list, text_at(page, "next"))),
                "{'items': [{'index': 300000}], 'next': null}");

    g_autoptr(GString) jobs = g_string_new("[{'command': 'wanted', 'labels': {'l': 'x'}}");
    for (int job = 0; job < 1999; job++)
        g_string_append(jobs, ", {'command': 'b'}");
    server_call(server, "POST", "/v1/jobs", g_string_append_c(jobs, ']')->str);
    g_autoptr(GString) path = g_string_new("/v1/jobs?label=l");
    for (int label = 0; label < 20; label++)
        g_string_append(path, "&label=l");
    g_autofree char *search = g_strnfill(1500, 'z');
    page = server_get(server, textf("%s&search=%s", path->str, search));
    cr_assert_str_eq(column(page, "name"), "");
    cr_assert_str_eq(column(server_get(server, textf("%s&after=%s", path->str, text_at(page, "next"))), "name"),
                     "wanted");
    test_server_stop(server);
}

Test(jobs, running_jobs_of_all_users_are_listed_newest_first)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 3}}");
    server_call(
        server, "POST", "/v1/jobs",
        "[{'command': 'a'}, {'command': 'b', 'user': 'ann'}, {'command': 'c', 'held': true}, {'command': 'd'}]");
    server_await_starts(server, "n1", 3);
    const cJSON *first = server_get(server, "/v1/jobs?state=running&limit=2");
    cr_assert_str_eq(column(first, "name"), "d b");
    cr_assert_str_eq(names(server, textf("state=running&after=%s", text_at(first, "next"))), "a");
    cr_assert_str_eq(names(server, "state=running&user=ann"), "b");
    test_server_stop(server);
}

Test(jobs, a_patch_changes_what_it_names_and_null_lifts_a_limit)
{
    struct test_server *server = test_server_start(NULL);
    const char *path =
        textf("/v1/jobs/%s", server_submit(server, "{'command': 'a', 'max_parallel': 2, 'time_limit': 9}"));
    expect_like(server_call(server, "PATCH", path, "{'priority': 4, 'held': true}"),
                "{'priority': 4, 'held': true, 'max_parallel': 2, 'time_limit': 9}");
    expect_like(server_call(server, "PATCH", path, "{'max_parallel': null, 'time_limit': null}"),
                "{'priority': 4, 'max_parallel': null, 'time_limit': null}");

    server_call(server, "PATCH", "/v1/queues/default", "{'max_priority': 1, 'max_time_limit': 60}");
    expect_invalid(server, "PATCH", path, "{'held': false, %s}",
                   (const struct bad_body[]){{"'priority': 2", "priority"},
                                             {"'time_limit': 61", "time_limit"},
                                             {"'count': 2", "count"},
                                             {"'queue': 'default'", "queue"},
                                             {"'hold': true", "hold"},
                                             {NULL}});
    expect_like(server_call(server, "PATCH", path, "{'max_parallel': 1}"), "{'held': true, 'priority': 4}");
    server_call(server, "DELETE", path, NULL);
    expect_error(server_ask(server, .method = "PATCH", .path = path, .body = jsonf("{'held': false}")), 409, "");
    test_server_stop(server);
}

Test(jobs, others_see_a_job_without_its_secrets_and_cannot_touch_it)
{
    struct test_server *server = test_server_start(NULL);
    const char *id = server_submit(
        server, "{'command': 'a', 'user': 'ann', 'time_limit': 9, 'env': {'K': 'secret'}, 'cwd': '/secret'}");
    const char *path = textf("/v1/jobs/%s", id), *ann = server_token(server, "ann", "user");
    const char *others[] = {server_token(server, "bob", "user"), server_token(server, "ann", "reader")};
    for (size_t index = 0; index < G_N_ELEMENTS(others); index++) {
        struct reply *list = server_ask(server, .path = "/v1/jobs", .token = others[index]);
        cr_assert(strstr(list->body->str, id) && !strstr(list->body->str, "secret"));
        expect_error(server_ask(server, .method = "PATCH", .path = path, .token = others[index]), 403, "");
        expect_error(server_ask(server, .method = "DELETE", .path = path, .token = others[index]), 403, "");
        expect_error(
            server_ask(server, .method = "DELETE", .path = textf("/v1/tasks/%s.0", id), .token = others[index]), 403,
            "");
    }
    expect_error(
        server_ask(server, .method = "PATCH", .path = path, .body = jsonf("{'time_limit': null}"), .token = ann), 403,
        "time_limit");
    expect_like(
        server_ask(server, .method = "PATCH", .path = path, .body = jsonf("{'time_limit': 8}"), .token = ann)->json,
        "{'state': 'pending', 'time_limit': 8, 'env': {'K': 'secret'}, 'cwd': '/secret'}");
    test_server_stop(server);
}

Test(jobs, an_attempts_message_may_name_the_cwd_so_only_the_owner_and_admins_see_it)
{
    struct test_server *server = test_server_start(NULL);
    const char *id = server_submit(server, "{'command': 'a', 'user': 'ann', 'cwd': '/secret', 'retries': 1}");
    server_beat(server, "n",
                textf("{'finished': [{'id': '%s', 'exit_code': 126, 'message': 'no /secret'}]}",
                      server_run_attempt(server, "n")));
    server_run_attempt(server, "n");

    const char *ann = server_token(server, "ann", "user"), *bob = server_token(server, "bob", "user");
    const char *paths[] = {textf("/v1/tasks/%s.0", id), textf("/v1/jobs/%s/tasks", id), "/v1/nodes/n/tasks"};
    for (size_t index = 0; index < G_N_ELEMENTS(paths); index++) {
        cr_assert(strstr(server_ask(server, .path = paths[index])->body->str, "no /secret"));
        cr_assert(strstr(server_ask(server, .path = paths[index], .token = ann)->body->str, "no /secret"));
        const char *shown = server_ask(server, .path = paths[index], .token = bob)->body->str;
        cr_assert(strstr(shown, "\"exit_code\":126") && !strstr(shown, "secret"), "%s", shown);
    }
    test_server_stop(server);
}

Test(jobs, a_wait_ends_with_the_job_or_with_its_time)
{
    struct test_server *server = test_server_start(NULL);
    const char *path = textf("/v1/jobs/%s", server_submit(server, "{'command': 'a'}"));
    struct reply *waiting = server_begin(server, (struct question){.path = textf("%s?wait=1h", path)});
    expect_like(server_get(server, textf("%s?wait=0.05", path)), "{'state': 'pending'}");
    expect_error(server_ask(server, .path = textf("%s?wait=1:30", path)), 422, "wait");
    server_call(server, "DELETE", path, NULL);
    expect_like(reply_wait(waiting)->json, "{'state': 'cancelled', 'tasks': {'cancelled': 1}}");
    expect_like(server_get(server, textf("%s/why", path)), "{'reason': null, 'estimated_start': null}");
    test_server_stop(server);
}

Test(jobs, why_counts_nodes_under_the_name_of_the_resource_that_they_lack)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 1}}");
    server_beat(server, "n2", "{'resources': {'cpu': 2}}");
    const char *id = server_submit(server, "{'command': 'a', 'resources': {'cpu': 2, 'tpu': 1}}");
    const cJSON *why = server_get(server, textf("/v1/jobs/%s/why", id));
    expect_like(why, "{'reason': 'no_fit'}");
    expect_equal(json_get(why, "nodes"), "{'total': 2, 'insufficient_cpu': 1, 'insufficient_tpu': 1}");
    test_server_stop(server);
}

Test(jobs, tasks_are_filtered_paged_and_cancelled_one_by_one)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 2}}");
    const char *id = server_submit(server, "{'command': 'a', 'count': 6}"), *list = textf("/v1/jobs/%s/tasks", id);
    server_await_starts(server, "n1", 2);
    expect_like(server_call(server, "DELETE", textf("/v1/tasks/%s.3", id), NULL),
                "{'index': 3, 'state': 'cancelled', 'reason': 'cancelled', 'node': null, 'attempts': []}");
    cr_assert_str_eq(column(server_get(server, textf("%s?node=n1", list)), "index"), "0 1");
    const cJSON *page = server_get(server, textf("%s?state=pending&limit=2", list));
    cr_assert_str_eq(column(page, "index"), "2 4");
    expect_like(server_get(server, textf("%s?state=pending&after=%s", list, text_at(page, "next"))),
                "{'items': [{'index': 5, 'exit_code': null}], 'next': null}");
    const char *const missing[] = {".6", ".-1", ".01", ".4294967296", ".", ""};
    for (size_t index = 0; index < G_N_ELEMENTS(missing); index++)
        expect_error(server_ask(server, .path = textf("/v1/tasks/%s%s", id, missing[index])), 404, "");
    test_server_stop(server);
}

Test(jobs, a_task_shows_each_attempt_and_the_outcome_of_the_newest)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 1, 'gpu': 1}, 'address': '10.0.0.1'}");
    const char *id = server_submit(server, "{'command': 'a', 'retries': 1, 'resources': {'gpu': 1}}");
    const char *first = text_at(server_await_starts(server, "n1", 1), "0.id");
    server_beat(server, "n1",
                textf("{'finished': [{'id': '%s', 'signal': 9, 'exit_code': null,"
                      "'reason': 'out_of_memory', 'peak_memory': 5000000000, 'message': 'too much'}]}",
                      first));
    const char *second = text_at(server_await_starts(server, "n1", 1), "0.id");
    server_beat(server, "n1", textf("{'finished': [{'id': '%s', 'exit_code': 0}]}", second));
    expect_like(server_get(server, textf("/v1/tasks/%s.0", id)),
                "{'state': 'succeeded', 'node': 'n1', 'exit_code': 0, 'signal': null, 'reason': 'exited', 'attempts': ["
                "{'number': 0, 'address': '10.0.0.1', 'gpus': [0], 'exit_code': null, 'signal': 9,"
                "'reason': 'out_of_memory', 'peak_memory': 5000000000, 'message': 'too much'},"
                "{'number': 1, 'exit_code': 0, 'message': null}]}");
    test_server_stop(server);
}
