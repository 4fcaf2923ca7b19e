#include <criterion/criterion.h>
#include <string.h>

#include "support/expect.h"
#include "support/wait.h"

TestSuite(privacy, .timeout = 120);

#define SCRIPT "'#!/bin/sh\\nlogin swordfish'"

static const cJSON *call_as(const struct test_server *server, const char *token, const char *method, const char *path,
                            const char *body)
{
    const struct reply *reply =
        server_ask(server, .method = method, .path = path, .body = body ? jsonf("%s", body) : NULL, .token = token);
    cr_assert(reply->status / 100 == 2, "%s %s: %s", method, path, reply->body->str);
    return reply->json;
}

static bool shows(const struct test_server *server, const char *token, const char *path)
{
    const struct reply *reply = server_ask(server, .path = path, .token = token);
    cr_assert_eq(reply->status, 200, "%s", path);
    return memmem(reply->body->str, reply->body->len, "swordfish", strlen("swordfish"));
}

Test(privacy, a_script_and_the_name_that_it_gives_are_for_its_user_and_admins)
{
    struct test_server *server = test_server_start(NULL);
    const char *ann = server_token(server, "ann", "user"), *bob = server_token(server, "bob", "user");
    struct reply *events = server_begin(server, (struct question){.path = "/v1/events", .token = bob});
    WAIT_UNTIL(reply_poll(events)->status == 200);
    const char *id = text_at(call_as(server, ann, "POST", "/v1/jobs", "{'command': " SCRIPT "}"), "id");
    call_as(server, ann, "PUT", "/v1/schedules/daily", "{'cron': '@daily', 'job': [{'command': " SCRIPT "}]}");
    server_run_attempt(server, "n1");

    const char *paths[] = {"/v1/jobs",
                           textf("/v1/jobs/%s", id),
                           "/v1/nodes/n1/tasks",
                           "/v1/schedules",
                           "/v1/schedules/daily",
                           "/v1/jobs?search=sword",
                           "/v1/jobs?name=login%20swordfish"};
    for (size_t index = 0; index < G_N_ELEMENTS(paths); index++) {
        cr_expect(shows(server, ann, paths[index]) && shows(server, NULL, paths[index]), "%s", paths[index]);
        cr_expect_not(shows(server, bob, paths[index]), "%s", paths[index]);
    }
    expect_like(call_as(server, bob, "GET", "/v1/jobs?search=sword", NULL), "{'items': []}");
    expect_like(call_as(server, bob, "GET", "/v1/jobs?name=login%20swordfish", NULL), "{'items': []}");
    WAIT_UNTIL(strstr(reply_poll(events)->body->str, "\"name\":\"script\""));
    cr_assert_null(strstr(events->body->str, "swordfish"));
    reply_abandon(events);
    test_server_stop(server);
}

Test(privacy, a_plain_command_and_a_name_that_was_chosen_are_public)
{
    struct test_server *server = test_server_start(NULL);
    server_submit(server, "{'command': 'make all'}");
    server_submit(server, "{'command': " SCRIPT ", 'name': 'train.sh'}");
    expect_like(call_as(server, server_token(server, "eve", "reader"), "GET", "/v1/jobs", NULL),
                "{'items': [{'name': 'train.sh'}, {'name': 'make all', 'command': 'make all'}]}");
    test_server_stop(server);
}

Test(privacy, a_service_that_has_changed_its_script_does_not_show_the_old_one_in_its_name)
{
    struct test_server *server = test_server_start(NULL);
    const char *path = textf("/v1/jobs/%s", server_submit(server, "{'command': " SCRIPT ", 'kind': 'service'}"));
    server_call(server, "PATCH", path, "{'command': 'serve'}");
    server_call(server, "DELETE", path, NULL);
    server_call(server, "POST", textf("%s/rerun", path), NULL);
    test_server_stop(server);
    test_server_restart(server);
    cr_assert_not(shows(server, server_token(server, "bob", "user"), "/v1/jobs"));
    test_server_stop(server);
}

#define INHERITING "'command': 'a', 'env': {'A': 'named'}, 'inherited_env': {'A': 'old', 'KEY': 'swordfish'}"

static void end_attempt(const struct test_server *server, int exit_code)
{
    const cJSON *starts = server_await_starts(server, "n1", 1);
    expect_like(starts, "[{'env': {'A': 'named', 'KEY': 'swordfish'}}]");
    server_beat(server, "n1",
                textf("{'finished': [{'id': '%s', 'exit_code': %d}]}", text_at(starts, "0.id"), exit_code));
}

Test(privacy, an_inherited_environment_is_in_no_answer_and_is_kept_only_while_a_rerun_could_need_it)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 1}}");
    const char *path = textf("/v1/jobs/%s", server_submit(server, "{" INHERITING "}"));
    cr_assert_not(shows(server, NULL, path));
    end_attempt(server, 1);
    server_call(server, "POST", textf("%s/rerun", path), NULL);
    end_attempt(server, 0);
    test_server_stop(server);

    server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 1}}");
    path = textf("/v1/jobs/%s", server_submit(server, "{" INHERITING "}"));
    cr_assert(shows(server, NULL, "/v1/backup"));
    end_attempt(server, 0);
    cr_assert_not(shows(server, NULL, "/v1/backup"));
    expect_like(server_get(server, path), "{'state': 'succeeded', 'env': {'A': 'named'}}");
    test_server_stop(server);
}

Test(privacy, an_inherited_environment_that_jobs_share_leaves_the_backups_with_the_last_that_needs_it)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 1}}");
    const char *job = textf("{'command': 'a', 'inherited_env': {'A': 'named', 'KEY': 'swordfish', 'B': '%0999d'}}", 0);
    server_submit(server, job);
    const char *held = server_submit(server, textf("{'held': true, %s", job + 1));
    end_attempt(server, 0);
    cr_assert(shows(server, NULL, "/v1/backup"));
    server_call(server, "PATCH", textf("/v1/jobs/%s", held), "{'held': false}");
    end_attempt(server, 0);
    cr_assert_not(shows(server, NULL, "/v1/backup"));
    test_server_stop(server);
}

Test(privacy, an_environment_never_passes_to_the_job_of_another_user)
{
    struct test_server *server = test_server_start(NULL);
    server_submit(server, "{" INHERITING ", 'user': 'ann'}");
    server_call(server, "PUT", "/v1/schedules/a", "{'cron': '@daily', 'job': {" INHERITING ", 'user': 'ann'}}");
    server_call(server, "PUT", "/v1/schedules/b", "{'cron': '@daily', 'job': {" INHERITING "}}");
    server_call(server, "PUT", "/v1/schedules/b", "{'cron': '@daily', 'job': {'command': 'a', 'user': 'ann'}}");
    call_as(server, server_token(server, "ann", "user"), "PUT", "/v1/schedules/c",
            "{'cron': '@daily', 'job': {'command': 'a'}}");
    server_call(server, "PUT", "/v1/schedules/c", "{'cron': '@daily', 'job': {" INHERITING "}}");
    cr_assert_not(shows(server, NULL, "/v1/backup"));
    test_server_stop(server);
}

Test(privacy, a_schedule_keeps_its_environment_through_a_get_and_a_put_until_it_is_given_another)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/schedules/a", "{'cron': '@daily', 'job': {" INHERITING "}}");
    cr_assert_not(shows(server, NULL, "/v1/schedules/a"));
    server_call(server, "PUT", "/v1/schedules/a", server_ask(server, .path = "/v1/schedules/a")->body->str);
    cr_assert(shows(server, NULL, "/v1/backup"));
    server_call(server, "PUT", "/v1/schedules/a", "{'cron': '@daily', 'job': {'command': 'a', 'inherited_env': {}}}");
    cr_assert_not(shows(server, NULL, "/v1/backup"));
    test_server_stop(server);
}

Test(privacy, removing_a_variable_from_a_service_removes_an_inherited_one_too)
{
    struct test_server *server = test_server_start(NULL);
    const char *id =
        server_submit(server, "{'command': 'a', 'kind': 'service', 'inherited_env': {'A': '1', 'B': '2'}}");
    server_call(server, "PATCH", textf("/v1/jobs/%s", id), "{'env': {'A': null}}");
    server_beat(server, "n1", "{'resources': {'cpu': 1}}");
    const cJSON *env = json_at(server_await_starts(server, "n1", 1), "0.env");
    cr_assert(!json_get(env, "A") && json_get(env, "B"));
    test_server_stop(server);
}
