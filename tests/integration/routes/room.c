/* Room in the store and in an answer. */
#include <criterion/criterion.h>
#include <string.h>

#include "support/expect.h"
#include "support/redis.h"
#include "support/wait.h"

TestSuite(room, .timeout = 120);

/* Each has a script of its own. */
static const char *job_of(size_t bytes, const char *fields)
{
    static int number;
    return jsonf("{'command': '#!/bin/sh %0*d'%s}", (int)bytes, number++, fields);
}

static struct reply *post(const struct test_server *server, const char *token, const char *path, const char *body)
{
    return server_ask(server, .method = "POST", .path = path, .body = body, .token = token);
}

static const char *submit(const struct test_server *server, const char *token, const char *job)
{
    const struct reply *reply = post(server, token, "/v1/jobs", job);
    cr_assert_eq(reply->status, 201, "%s", reply->body->str);
    return textf("/v1/jobs/%s", text_at(reply->json, "id"));
}

static void expect_over_quota(const struct reply *reply)
{
    cr_assert_eq(reply->status, 409, "%.300s", reply->body->str);
    cr_assert_str_eq(reply_error(reply, "code"), "user_quota");
}

static bool is_kept(const struct test_server *server, const char *path)
{
    return server_ask(server, .path = path)->status == 200;
}

static struct test_server *start_with_quota(void)
{
    return test_server_start((const char *[]){"--user-quota", "1Mi", NULL});
}

Test(room, every_way_to_store_more_stops_at_the_users_quota_and_nobody_elses)
{
    struct test_server *server = start_with_quota();
    const char *ann = server_token(server, "ann", "user"), *job = job_of(300000, "");
    const char *schedule = jsonf("{'cron': '@yearly', 'job': %s}", job);
    const char *service = submit(server, ann, job_of(10, ", 'kind': 'service'"));
    const char *ended = submit(server, ann, job);
    server_call(server, "DELETE", ended, NULL);
    cr_assert_eq(server_ask(server, .method = "PUT", .path = "/v1/schedules/a", .body = schedule, .token = ann)->status,
                 201);
    submit(server, NULL, job_of(600000, ", 'user': 'ann'"));
    test_server_stop(server);
    test_server_restart(server);

    expect_over_quota(post(server, ann, "/v1/jobs", job));
    expect_over_quota(post(server, ann, "/v1/jobs?dry_run=true", job));
    expect_over_quota(post(server, ann, textf("%s/rerun", ended), NULL));
    expect_over_quota(server_ask(server, .method = "PUT", .path = "/v1/schedules/b", .body = schedule, .token = ann));
    expect_over_quota(server_ask(server, .method = "PATCH", .path = service, .body = job, .token = ann));
    cr_assert(is_kept(server, ended), "a refusal forgets nothing");
    submit(server, server_token(server, "bob", "user"), job);
    submit(server, NULL, job_of(2000000, ""));

    server_call(server, "DELETE", "/v1/schedules/a", NULL);
    submit(server, ann, job);
    test_server_stop(server);
}

Test(room, a_users_oldest_ended_jobs_make_way_for_their_new_ones)
{
    struct test_server *server = start_with_quota();
    const char *ann = server_token(server, "ann", "user"), *paths[5];
    const char *others = submit(server, server_token(server, "bob", "user"), job_of(300000, ""));
    server_call(server, "DELETE", others, NULL);
    const char *waiting = submit(server, ann, job_of(10, ""));
    for (size_t index = 0; index < G_N_ELEMENTS(paths); index++)
        server_call(server, "DELETE", paths[index] = submit(server, ann, job_of(300000, "")), NULL);
    for (size_t index = 0; index < G_N_ELEMENTS(paths); index++)
        cr_assert_eq(is_kept(server, paths[index]), index >= 2, "job %zu", index);
    cr_assert(is_kept(server, others) && is_kept(server, waiting));
    test_server_stop(server);
}

Test(room, a_repeated_script_counts_once_for_each_user_who_has_it)
{
    struct test_server *server = start_with_quota();
    const char *ann = server_token(server, "ann", "user"), *bob = server_token(server, "bob", "user");
    const char *job = job_of(600000, "");
    cr_assert_eq(post(server, ann, "/v1/jobs", textf("[%s, %s]", job, job))->status, 201);
    test_server_stop(server);
    test_server_restart(server);
    submit(server, ann, job);
    expect_over_quota(post(server, ann, "/v1/jobs", job_of(600000, "")));

    submit(server, bob, job_of(600000, ""));
    const struct reply *same = post(server, bob, "/v1/jobs", job);
    expect_over_quota(same);
    cr_assert_str_eq(same->body->str, post(server, bob, "/v1/jobs", job_of(600000, ""))->body->str);
    cr_assert_lt(server_ask(server, .path = "/v1/backup")->body->len, 1300000);
    test_server_stop(server);
}

static int submit_under_key(const struct test_server *server, const char *token, int key)
{
    return server_ask(server, .method = "POST", .path = "/v1/jobs", .body = jsonf("{'command': 'a'}"), .token = token,
                      .header = textf("Idempotency-Key: %d", key))
        ->status;
}

Test(room, a_users_oldest_idempotency_keys_make_way_for_their_new_ones)
{
    struct test_server *server = start_with_quota();
    const char *ann = server_token(server, "ann", "user"), *bob = server_token(server, "bob", "user");
    cr_assert_eq(submit_under_key(server, bob, 0), 201);
    for (int key = 0; key < 1024; key++)
        cr_assert_eq(submit_under_key(server, ann, key), 201);
    test_server_stop(server);
    test_server_restart(server);
    cr_assert_eq(submit_under_key(server, ann, 0), 200);
    cr_assert_eq(submit_under_key(server, ann, 1024), 201);
    cr_assert_eq(submit_under_key(server, ann, 1), 200);
    cr_assert_eq(submit_under_key(server, ann, 0), 201);
    cr_assert_eq(submit_under_key(server, bob, 0), 200);
    test_server_stop(server);
}

Test(room, tasks_that_are_cancelled_one_by_one_count_toward_the_quota)
{
    struct test_server *server = start_with_quota();
    const char *ann = server_token(server, "ann", "user"), *last = job_of(5000, "");
    const char *id = text_at(post(server, ann, "/v1/jobs", job_of(1040000, ", 'count': 100"))->json, "id");
    cr_assert_eq(post(server, ann, "/v1/jobs?dry_run=true", last)->status, 200);
    for (int index = 0; index < 50; index++)
        server_call(server, "DELETE", textf("/v1/tasks/%s.%d", id, index), NULL);
    expect_over_quota(post(server, ann, "/v1/jobs", last));
    test_server_stop(server);
}

Test(room, a_services_new_revision_counts_beside_the_one_that_it_keeps)
{
    struct test_server *server = start_with_quota();
    const char *ann = server_token(server, "ann", "user");
    const char *service = submit(server, ann, job_of(600000, ", 'kind': 'service'"));
    const char *other = job_of(600000, ""), *larger = jsonf("{'resources': {'cpu': 2}}");
    expect_over_quota(server_ask(server, .method = "PATCH", .path = service, .body = other, .token = ann));
    cr_assert_eq(server_ask(server, .method = "PATCH", .path = service, .body = larger, .token = ann)->status, 200);
    test_server_stop(server);
}

/* A busy disk takes longer to sync commits of these sizes than a request may wait. */
static struct test_server *start_without_disk(void)
{
    return test_server_start(WORDS("--redis", redis_start(WORDS("--appendonly", "no"))->url, "--redis-allow-loss"));
}

Test(room, changes_do_not_add_up_to_a_service_too_large_for_redis)
{
    struct test_server *server = start_without_disk();
    const char *service = submit(server, NULL, job_of(1, ", 'kind': 'service'"));
    g_autofree char *value = g_strnfill(7 << 20, 'x');
    for (int round = 0; round < 4; round++) {
        const char *body = jsonf("{'env': {'V%d': '%s'}}", round, value);
        cr_assert_eq(server_ask(server, .method = "PATCH", .path = service, .body = body)->status,
                     round < 3 ? 200 : 409);
    }
    server_call(server, "PATCH", service, "{'env': null}");
    test_server_stop(server);
}

Test(room, kept_environments_do_not_add_up_to_a_schedule_too_large_for_redis)
{
    struct test_server *server = start_without_disk();
    g_autofree char *value = g_strnfill(7 << 20, 'x');
    const char *earlier = "";
    for (int round = 0; round < 6; round++, earlier = textf("%s{'command': 'a'}, ", earlier)) {
        const char *body =
            jsonf("{'cron': '@yearly', 'job': [%s{'command': 'a', 'inherited_env': {'V': '%s'}}]}", earlier, value);
        /* On a busy machine a write this large can outlast its deadline, and is then repeated as any client would. */
        const struct reply *reply = NULL;
        WAIT_UNTIL((reply = server_ask(server, .method = "PUT", .path = "/v1/schedules/a", .body = body))->status !=
                   503);
        if (round < 5)
            cr_assert_lt(reply->status, 300, "%.300s", reply->body->str);
        else
            expect_error(reply, 422, "job");
    }
    test_server_stop(server);
}

Test(room, a_full_store_forgets_its_oldest_ended_jobs_and_no_unfinished_one)
{
    struct redis *redis = redis_start((const char *[]){"--maxmemory", "24mb", NULL});
    struct test_server *server = test_server_start((const char *[]){"--redis", redis->url, NULL});
    const char *waiting = submit(server, NULL, job_of(200000, "")), *paths[200];
    size_t count = 0;
    for (const struct reply *reply; (reply = post(server, NULL, "/v1/jobs", job_of(200000, "")))->status == 201;
         count++) {
        cr_assert_lt(count, G_N_ELEMENTS(paths));
        paths[count] = textf("/v1/jobs/%s", text_at(reply->json, "id"));
    }
    for (size_t index = 0; index < count; index++)
        server_call(server, "DELETE", paths[index], NULL);
    for (int more = 0; more < 20; more++)
        WAIT_UNTIL(post(server, NULL, "/v1/jobs", job_of(200000, ""))->status == 201);
    cr_assert(is_kept(server, waiting) && is_kept(server, paths[count - 1]) && !is_kept(server, paths[0]));
    test_server_stop(server);
}

Test(room, a_page_of_large_jobs_ends_near_16_mib_and_leads_to_the_rest)
{
    struct test_server *server = test_server_start(NULL);
    for (int count = 0; count < 6; count++)
        submit(server, NULL, job_of(5 << 20, ""));
    const cJSON *first = server_get(server, "/v1/jobs");
    const cJSON *rest = server_get(server, textf("/v1/jobs?after=%s", text_at(first, "next")));
    cr_assert_eq(cJSON_GetArraySize(json_get(first, "items")), 4);
    expect_like(rest, "{'items': [{}, {}], 'next': null}");
    test_server_stop(server);
}

Test(room, a_rerun_gets_no_unlimited_memory_where_a_submission_would_not)
{
    struct test_server *server = test_server_start(NULL);
    const char *path = submit(server, NULL, job_of(1, ""));
    server_call(server, "DELETE", path, NULL);
    server_call(server, "PUT", "/v1/queues/default", "{'defaults': {'resources': {'memory': '1Gi'}}}");
    expect_error(post(server, NULL, textf("%s/rerun", path), NULL), 422, "resources.memory");
    test_server_stop(server);
}
