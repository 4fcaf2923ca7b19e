#include <criterion/criterion.h>
#include <string.h>

#include "support/expect.h"
#include "support/folder.h"
#include "support/replicas.h"
#include "support/wait.h"
#include "support/zone.h"

TestSuite(schedules, .timeout = 120);

#define PATH "/v1/schedules/report"

static struct reply *put(const struct test_server *server, const char *token, const char *body)
{
    return server_ask(server, .method = "PUT", .path = PATH, .token = token, .body = jsonf("%s", body));
}

Test(schedules, a_schedule_is_shown_with_its_defaults_and_takes_back_what_it_showed)
{
    struct test_server *server = test_server_start(NULL);
    struct reply *created = put(server, NULL, "{'cron': '0 3 1 1 *', 'job': {'command': 'a'}}");
    cr_assert_eq(created->status, 201);
    expect_like(created->json, "{'name': 'report', 'user': 'admin', 'time_zone': 'UTC', 'overlap': 'skip',"
                               "'job': {'command': 'a'}, 'last_run': null, 'last_jobs': []}");
    cr_assert_eq(put(server, NULL, created->body->str)->status, 200);
    expect_like(server_get(server, PATH "?from=2030-01-01T04:00:00+01:00"),
                "{'next_runs': ['2031-01-01T03:00:00.000Z', '2032-01-01T03:00:00.000Z', '2033-01-01T03:00:00.000Z',"
                "'2034-01-01T03:00:00.000Z', '2035-01-01T03:00:00.000Z']}");
    server_call(server, "PUT", "/v1/schedules/backup", "{'cron': '@yearly', 'job': [{'command': 'b'}]}");
    cr_assert_str_eq(column(server_get(server, "/v1/schedules"), "name"), "backup report");
    server_call(server, "DELETE", "/v1/schedules/backup", NULL);
    test_server_stop(server);
    test_server_restart(server);
    cr_assert_str_eq(column(server_get(server, "/v1/schedules"), "name"), "report");
    test_server_stop(server);
}

Test(schedules, a_bad_schedule_names_its_field)
{
    struct test_server *server = test_server_start(NULL);
    expect_invalid(server, "PUT", PATH, "{%s}",
                   (const struct bad_body[]){
                       {"'job': {'command': 'a'}", "cron"},
                       {"'cron': '@daily'", "job"},
                       {"'cron': '0 0 31 4 *', 'job': {'command': 'a'}", "cron"},
                       {"'cron': '@daily', 'time_zone': 'CEST', 'job': {'command': 'a'}", "time_zone"},
                       {"'cron': '@daily', 'job': [{'command': 'a'}, {'command': 'b', 'queue': 'x'}]", "job[1].queue"},
                       {"'cron': '@daily', 'overlap': 'allow', 'job': {'command': 'a', 'kind': 'service'}", "overlap"},
                       {NULL},
                   });
    expect_error(server_ask(server, .method = "PUT", .path = "/v1/schedules/a%20b"), 422, "name");
    expect_error(server_ask(server, .path = "/v1/schedules?from=soon"), 422, "from");
    expect_equal(json_get(server_get(server, "/v1/schedules"), "items"), "[]");
    test_server_stop(server);
}

Test(schedules, a_schedule_stays_its_creators_and_has_only_their_rights)
{
    struct test_server *server = test_server_start(NULL);
    const char *ann = server_token(server, "ann", "user"), *bob = server_token(server, "bob", "user");
    const char *own = "{'cron': '@yearly', 'job': [{'command': 'a', 'env': {'KEY': 'secret'}, 'cwd': '/secret'}]}";
    const char *as_root = "{'cron': '@yearly', 'job': {'command': 'a', 'user': 'root'}}";
    expect_error(put(server, ann, as_root), 403, "job.user");
    cr_assert(strstr(put(server, ann, own)->body->str, "secret"));
    cr_assert_eq(put(server, bob, own)->status, 403);
    cr_assert_eq(server_ask(server, .method = "DELETE", .path = PATH, .token = bob)->status, 403);
    expect_equal(json_get(server_ask(server, .path = PATH, .token = bob)->json, "job"), "[{'command': 'a'}]");

    expect_like(put(server, NULL, own)->json, "{'user': 'ann'}");
    expect_error(put(server, NULL, as_root), 403, "job.user");
    cr_assert_eq(server_ask(server, .method = "DELETE", .path = PATH, .token = ann)->status, 200);
    test_server_stop(server);
}

Test(schedules, the_leader_fires_a_schedule_once_and_the_next_leader_knows)
{
    const char *database = folder_root();
    g_setenv("TZDIR", database, true);
    struct replicas replicas = replicas_start();
    const char *ann = server_token(replicas.leader, "ann", "user");
    zone_write_soon(database);
    put(replicas.follower, ann,
        "{'cron': '@hourly', 'time_zone': 'Soon', 'overlap': 'allow', 'job': {'command': 'a'}}");
    WAIT_UNTIL(json_is_like(server_get(replicas.follower, PATH), "{'last_run': {'outcome': 'submitted'}}"));

    test_server_stop(replicas.leader);
    WAIT_UNTIL(json_is_like(server_get(replicas.follower, "/v1/cluster"), "{'leader': true}"));
    expect_like(
        server_get(replicas.follower, "/v1/jobs"),
        textf("{'items': [{'id': '%s', 'user': 'ann'}]}", text_at(server_get(replicas.follower, PATH), "last_jobs.0")));
    test_server_stop(replicas.follower);
}
