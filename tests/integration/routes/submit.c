#include <criterion/criterion.h>
#include <string.h>

#include "support/expect.h"
#include "support/replicas.h"
#include "support/wait.h"

TestSuite(submit, .timeout = 120);

static struct reply *post(const struct test_server *server, const char *token, const char *jobs)
{
    return server_ask(server, .method = "POST", .path = "/v1/jobs", .body = jsonf("%s", jobs), .token = token);
}

static const cJSON *submit(const struct test_server *server, const char *job)
{
    return server_call(server, "POST", "/v1/jobs", job);
}

Test(submit, every_field_comes_back_in_its_plain_form_and_outlasts_a_restart)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/lab", "{'min': {'gpu': 8, 'fpga': 8}}");
    const char *same = "'command': ['train', ''], 'name': 'é 1', 'labels': {'a/b': 'c'}, 'count': 3, 'max_parallel': 3,"
                       "'user': 'ann@lab', 'priority': -5, 'tier': 'production', 'gang': true, 'retries': 2,"
                       "'constraints': [{'label': 'rack', 'not_in': ['r1']}], 'requeue': false, 'held': true,"
                       "'env': {'BERTH_QUEUE': 'x', 'A': ''}, 'cwd': '/tmp', 'output': '%j.log', 'kind': 'batch'";
    const char *id = server_submit(
        server, textf("{%s, 'queue': 'root.lab', 'time_limit': '1-00:00:01',"
                      "'kill_signal': 'sigusr1', 'kill_grace': '1500ms',"
                      "'resources': {'cpu': '250m', 'memory': '1k', 'disk': '1G', 'gpu': 0.5, 'fpga': 2}}",
                      same));
    const char *expected =
        textf("{%s, 'queue': 'lab', 'time_limit': 86401, 'kill_signal': 'USR1', 'kill_grace': 1.5,"
              "'resources': {'cpu': 0.25, 'memory': 1048576, 'disk': 1073741824, 'gpu': 0.5, 'fpga': 2},"
              "'state': 'pending', 'reason': null, 'tasks': {'pending': 3}}",
              same);
    expect_like(server_get(server, textf("/v1/jobs/%s", id)), expected);
    test_server_stop(server);
    test_server_restart(server);
    expect_like(server_get(server, textf("/v1/jobs/%s", id)), expected);
    test_server_stop(server);
}

Test(submit, a_job_without_a_name_is_named_after_the_start_of_its_command)
{
    struct test_server *server = test_server_start(NULL);
    expect_like(submit(server, "{'command': ['python', 'train.py']}"), "{'name': 'python train.py'}");
    expect_like(submit(server, "{'command': '#!/bin/sh\\n# Nightly\\n\\n  make all\\nls'}"), "{'name': 'make all'}");
    const char *accents = "éééééééééééééééééééééééééééééé";
    expect_like(submit(server, textf("{'command': ['ls', '%sééé']}", accents)), textf("{'name': 'ls %s'}", accents));
    cr_assert_str_eq(column(server_get(server, "/v1/jobs?name=make%20all"), "name"), "make all");
    test_server_stop(server);
}

static const struct bad_body bad_fields[] = {
    {"'count': 0", "count"},
    {"'count': 4097, 'gang': true", "count"},
    {"'count': 3, 'max_parallel': 2, 'gang': true", "max_parallel"},
    {"'max_parallel': 0", "max_parallel"},
    {"'time_limit': 0", "time_limit"},
    {"'kill_signal': 'NUDGE'", "kill_signal"},
    {"'kill_signal': 271", "kill_signal"},
    {"'held': 'yes'", "held"},
    {"'cwd': 'work'", "cwd"},
    {"'output': ''", "output"},
    {"'output': '~/logs/a'", "output"},
    {"'output': 'logs/'", "output"},
    {"'kind': 'daemon'", "kind"},
    {"'labels': {'a b': 'c'}", "labels.a b"},
    {"'labels': {'a': 1}", "labels.a"},
    {"'env': {'A=B': 'c'}", "env.A=B"},
    {"'env': {'BERTH_NODE': 'c'}", "env.BERTH_NODE"},
    {"'constraints': {}", "constraints"},
    {"'constraints': [{'label': 'a', 'limit': 1}, {'label': 'a', 'in': ['x'], 'not_in': ['y']}]", "constraints[1]"},
    {"'constraints': [{'label': 'a', 'in': []}]", "constraints[0].in"},
    {"'constraints': [{'label': 'a', 'in': ['x', 1]}]", "constraints[0].in[1]"},
    {"'constraints': [{'label': 'a', 'notin': ['x']}]", "constraints[0].notin"},
    {"'constraints': [{'limit': 1}]", "constraints[0].label"},
    {"'constraints': [{'label': 'dedicated', 'in': ['default', 'db']}]", "constraints[0].in"},
    {"'resources': '50%'", "resources"},
    {"'resources': {'cpu': '50%'}", "resources.cpu"},
    {"'resources': {'gpu': 65}", "resources.gpu"},
    {"'resources': {'Memory': '1G'}", "resources.Memory"},
    {"'resources': {'memroy': 4}", "resources.memroy"},
    {"'resources': {'a b': 1}", "resources.a b"},
    {"'resources': {'tpu': 4294967297}", "resources.tpu"},
    {"'queue': 'root'", "queue"},
    {"'tier': 'production'", "tier"},
    {"'id': 'mine'", "id"},
    {NULL},
};

Test(submit, a_bad_field_is_named_and_nothing_is_submitted)
{
    struct test_server *server = test_server_start(NULL);
    expect_invalid(server, "POST", "/v1/jobs", "{'command': 'true', %s}", bad_fields);
    expect_invalid(server, "POST", "/v1/jobs", "%s",
                   (const struct bad_body[]){{"[]", ""},
                                             {"7", ""},
                                             {"[{'command': 'true'}, 7]", "[1]"},
                                             {"[{'command': 'true'}, {'command': ['']}]", "[1].command[0]"},
                                             {"{'command': ' '}", "command"},
                                             {"{'command': '#!/bin/sh\\r\\ntrue'}", "command"},
                                             {"{'command': '\\ufeff#!/bin/sh'}", "command"},
                                             {NULL}});
    cr_assert(strstr(reply_error(post(server, NULL, "{'command': 'true', 'gpu': 1}"), "message"), "resources"));
    expect_error(server_ask(server, .method = "POST", .path = "/v1/jobs?dry_run=yes"), 422, "dry_run");
    cr_assert_str_eq(column(server_get(server, "/v1/jobs"), "id"), "");
    test_server_stop(server);
}

Test(submit, a_queue_fills_in_what_is_left_out_and_refuses_what_passes_its_maxima)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/root", "{'max_time_limit': '1h', 'max_priority': 3}");
    expect_error(post(server, NULL, "{'command': 'true'}"), 422, "time_limit");
    server_call(server, "PUT", "/v1/queues/default",
                "{'defaults': {'time_limit': 60, 'resources': {'memory': '1M', 'tpu': 2}}}");
    expect_like(submit(server, "{'command': 'true', 'time_limit': null}"),
                "{'time_limit': 60, 'resources': {'cpu': 1, 'memory': 1048576, 'tpu': 2}}");
    expect_equal(json_get(submit(server, "{'command': 'true', 'resources': {'tpu': 0}}"), "resources"),
                 "{'cpu': 1, 'memory': 1048576, 'gpu': 0}");
    expect_invalid(server, "POST", "/v1/jobs", "{'command': 'true', %s}",
                   (const struct bad_body[]){{"'time_limit': 3600.001", "time_limit"},
                                             {"'priority': 4", "priority"},
                                             {"'resources': {'memory': 0}", "resources.memory"},
                                             {NULL}});
    test_server_stop(server);
}

Test(submit, users_submit_as_themselves_to_open_queues_that_admit_them)
{
    struct test_server *server = test_server_start(NULL);
    const char *ann = server_token(server, "ann", "user");
    server_call(server, "PUT", "/v1/queues/lab", "{'submitters': ['bob']}");
    cr_assert_eq(post(server, ann, "{'command': 'true', 'user': 'ann'}")->status, 201);
    expect_error(post(server, ann, "[{'command': 'true', 'user': 'bob'}]"), 403, "[0].user");
    expect_error(post(server, ann, "{'command': 'true', 'queue': 'lab'}"), 403, "queue");
    cr_assert_eq(post(server, NULL, "{'command': 'true', 'queue': 'lab', 'user': 'ann'}")->status, 201);
    server_call(server, "PATCH", "/v1/queues/root", "{'closed': true}");
    expect_error(post(server, ann, "{'command': 'true'}"), 409, "queue");
    test_server_stop(server);
}

static struct reply *post_once(const struct test_server *server, const char *jobs)
{
    return server_ask(server, .method = "POST", .path = "/v1/jobs", .body = jsonf("%s", jobs),
                      .header = "Idempotency-Key: k1");
}

Test(submit, a_repeat_of_the_same_json_gets_the_same_job_even_once_its_queue_is_closed)
{
    struct test_server *server = test_server_start(NULL);
    expect_error(post_once(server, "{'count': 2}"), 422, "command");
    struct reply *first = post_once(server, "{'command': ['a', 'b'], 'count': 2}");
    server_call(server, "PATCH", "/v1/queues/default", "{'closed': true}");
    struct reply *repeat = post_once(server, "\xef\xbb\xbf{ 'count':2.0,\r\n'command':['a','b'] }");
    cr_assert(first->status == 201 && repeat->status == 200);
    cr_assert_str_eq(text_at(repeat->json, "id"), text_at(first->json, "id"));
    expect_error(post_once(server, "{'command': ['b', 'a'], 'count': 2}"), 409, "");
    expect_error(post_once(server, "[{'command': ['a', 'b'], 'count': 2}]"), 409, "");
    test_server_stop(server);
}

Test(submit, a_repeat_gives_the_id_of_a_job_that_is_no_longer_kept)
{
    struct test_server *server = test_server_start((const char *[]){"--keep-finished", "1s", NULL});
    const char *id = text_at(post_once(server, "{'command': 'true'}")->json, "id");
    server_call(server, "DELETE", textf("/v1/jobs/%s", id), NULL);
    WAIT_UNTIL(server_ask(server, .path = textf("/v1/jobs/%s", id))->status == 404);
    expect_equal(post_once(server, "{'command': 'true'}")->json, textf("{'id': '%s'}", id));
    test_server_stop(server);
}

Test(submit, a_dry_run_names_placements_victims_and_the_first_obstacle)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/default", "{'preemption': {'after': '1h'}}");
    server_beat(server, "n1", "{'resources': {'cpu': 1}}");
    const char *victim = server_submit(server, "{'command': 'true'}");
    server_await_starts(server, "n1", 1);
    expect_like(server_call(server, "POST", "/v1/jobs?dry_run=true", "{'command': 'true', 'priority': 1}"),
                textf("{'placements': [{'node': 'n1', 'job': 0, 'index': 0}], 'why': null,"
                      "'evictions': [{'task': '%s.0', 'ground': 'priority'}]}",
                      victim));
    expect_like(server_call(server, "POST", "/v1/jobs?dry_run=true", "[{'command': 'true', 'resources': {'tpu': 1}}]"),
                "{'placements': [], 'evictions': [], 'why': {'reason': 'no_fit', 'nodes': {'total': 1}}}");
    cr_assert_str_eq(column(server_get(server, "/v1/jobs"), "id"), victim);
    test_server_stop(server);
}

Test(submit, a_burst_of_dry_runs_on_a_follower_is_answered_whole_and_submits_nothing)
{
    struct replicas replicas = replicas_start();
    server_beat(replicas.leader, "n1", "{'resources': {'cpu': 1000}}");
    struct reply *replies[20];
    for (size_t index = 0; index < G_N_ELEMENTS(replies); index++)
        replies[index] = server_begin(replicas.follower, (struct question){"POST", "/v1/jobs?dry_run=true",
                                                                           jsonf("{'command': 'x', 'count': 2000}")});
    for (size_t index = 0; index < G_N_ELEMENTS(replies); index++) {
        cr_assert_eq(reply_wait(replies[index])->status, 200);
        cr_expect_eq(cJSON_GetArraySize(json_get(replies[index]->json, "placements")), 1000);
    }
    cr_expect_str_eq(column(server_get(replicas.leader, "/v1/jobs"), "id"), "");
    replicas_stop(&replicas);
}

Test(submit, the_answer_shows_the_job_as_it_was_submitted_though_its_commit_places_it)
{
    struct replicas pair = replicas_start();
    server_beat(pair.leader, "n1", "{'resources': {'cpu': 4}}");
    const char *token = server_token(pair.leader, "ann", "user");
    const struct test_server *servers[] = {pair.leader, pair.follower};
    for (size_t at = 0; at < G_N_ELEMENTS(servers); at++) {
        const struct reply *reply =
            post(servers[at], token, "{'command': 'true', 'count': 2, 'time_limit': 60, 'env': {'A': 'b'}}");
        cr_assert_eq(reply->status, 201);
        expect_like(reply->json, "{'state': 'pending', 'tasks': {'pending': 2, 'running': 0}, 'expected_end': null,"
                                 "'user': 'ann', 'env': {'A': 'b'}}");
        const char *path = textf("/v1/jobs/%s", json_get_text(reply->json, "id", ""));
        WAIT_UNTIL(g_str_equal(json_get_text(server_get(pair.leader, path), "state", ""), "running"));
    }
    replicas_stop(&pair);
}

Test(submit, the_answer_for_a_job_that_its_own_commit_cancels_does_not_call_it_pending)
{
    struct redis *redis = redis_start(NULL);
    struct test_server *server = test_server_start(WORDS("--redis", redis->url));
    const char *parent = server_submit(server, "{'command': 'true'}");
    redis_call(redis, "CLIENT PAUSE 300");
    struct question other = {"POST", "/v1/jobs", jsonf("{'command': 'true'}")};
    struct question child = {"POST", "/v1/jobs", jsonf("{'command': 'true', 'after': [{'job': '%s'}]}", parent)};
    struct reply *in_flight = server_begin(server, other);
    server_ask(server, .path = "/healthz");
    struct reply *submitted = server_begin(server, child);
    server_call(server, "DELETE", textf("/v1/jobs/%s", parent), NULL);
    cr_expect_eq(reply_wait(in_flight)->status, 201);
    const cJSON *job = reply_wait(submitted)->json;
    expect_like(job, json_get(job, "reason") ? "{'state': 'cancelled', 'tasks': {'pending': 0, 'cancelled': 1}}"
                                             : "{'state': 'pending', 'tasks': {'pending': 1}}");
    test_server_stop(server);
}
