/* Backup and restore. */
#include "service/replica/backup.h"

#include "integration/replica/common.h"

TestSuite(backup, .timeout = 120);

static struct backup_summary summary;
static struct error error;

static struct bytes take_backup(const struct test_server *server)
{
    const struct reply *reply = server_ask(server, .path = "/v1/backup");
    cr_assert_eq(reply->status, 200, "%s", reply->body->str);
    return bytes_of(reply->body);
}

Test(backup, a_restored_cluster_has_its_id_its_work_and_its_tokens_and_every_node_is_cordoned)
{
    struct replicas pair = replicas_start();
    const char *job = textf("/v1/jobs/%s", server_submit(pair.leader, "{'command': ['true'], 'name': 'early'}"));
    server_run_attempt(pair.leader, "n1");
    const char *early = server_token(pair.leader, "ann", "user");
    struct bytes backup = take_backup(pair.follower);
    const char *late = server_token(pair.leader, "bob", "user");
    submit_patiently(pair.leader, "late");
    cr_expect_eq(server_ask(pair.follower, .path = "/v1/backup", .token = early)->status, 403);

    const char *data_dir = folder_path("restored");
    cr_assert(backup_restore(&(struct store_config){.data_dir = data_dir}, backup, &summary, &error), "%s",
              error.message);
    struct test_server *restored = test_server_start(WORDS("--data-dir", data_dir));
    cr_expect_str_eq(json_get_text(server_get(restored, "/v1/cluster"), "id", ""),
                     json_get_text(server_get(pair.leader, "/v1/cluster"), "id", "?"));
    cr_expect_str_eq(job_names(restored), "early ");
    cr_expect_str_eq(state_of(restored, job), "running");
    cr_expect_str_eq(state_of(restored, "/v1/nodes/n1"), "cordoned");
    cr_expect_eq(server_ask(restored, .path = "/v1/jobs", .token = early)->status, 401);
    cr_expect_str_eq(json_get_text(json_first(json_get(server_get(restored, "/v1/tokens"), "items")), "user", ""),
                     "ann");
    cr_expect_eq(server_ask(restored, .path = "/v1/jobs", .token = late)->status, 401);
    test_server_stop(restored);
    replicas_stop(&pair);
}

Test(backup, a_used_store_a_running_server_and_a_cut_file_are_refused_before_anything_is_written)
{
    struct test_server *server = test_server_start(NULL);
    submit_patiently(server, "job");
    struct bytes backup = take_backup(server);
    struct store_config own = {.data_dir = server->data_dir};
    cr_expect(!backup_restore(&own, backup, &summary, &error) && strstr(error.message, "in use"));
    test_server_stop(server);
    cr_expect(!backup_restore(&own, backup, &summary, &error) && strstr(error.message, "not empty"));

    struct redis *redis = redis_start(NULL);
    backup.length--;
    cr_expect(!backup_restore(&(struct store_config){redis->url}, backup, &summary, &error) &&
              strstr(error.message, "cut short"));
    cr_expect_str_eq(redis_call(redis, "DBSIZE"), "0");
}

Test(backup, a_restore_that_redis_has_no_room_for_leaves_it_empty)
{
    struct test_server *server = test_server_start(NULL);
    submit_patiently(server, "job");
    struct redis *redis = redis_start(WORDS("--maxmemory", "1"));
    cr_expect_not(backup_restore(&(struct store_config){redis->url}, take_backup(server), &summary, &error));
    cr_expect_not_null(strstr(error.message, "out of memory"), "%s", error.message);
    cr_expect_str_eq(redis_call(redis, "DBSIZE"), "0");
    test_server_stop(server);
}

Test(backup, replicas_whose_store_was_emptied_serve_again_once_it_is_restored)
{
    struct replicas pair = replicas_start();
    submit_patiently(pair.leader, "saved");
    struct bytes backup = take_backup(pair.leader);
    submit_patiently(pair.leader, "lost");
    redis_call(pair.redis, "FLUSHALL");
    cr_assert(backup_restore(&(struct store_config){pair.redis->url}, backup, &summary, &error), "%s", error.message);
    submit_patiently(pair.follower, "after");
    cr_expect_str_eq(job_names(pair.leader), "saved after ");
    cr_expect_str_eq(job_names(pair.follower), "saved after ");
    replicas_stop(&pair);
}
