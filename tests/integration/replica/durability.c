/* A replica serves only on a Redis that keeps what it acknowledges, and only a store that has lost nothing. */
#include "integration/replica/common.h"
#include "service/replica/backup.h"

TestSuite(durability, .timeout = 120);

static void expect_unready_until_set(const struct test_server *server, const struct redis *redis, const char *setting,
                                     const char *value)
{
    WAIT_UNTIL(server_is_unready_for(server, textf("Its %s is", setting)));
    cr_expect_eq(reply_wait(begin_named(server, "refused"))->status, 503);
    cr_assert_str_eq(redis_call(redis, "CONFIG SET %s %s", setting, value), "OK");
}

Test(durability, each_setting_that_loses_writes_is_named_until_it_is_mended)
{
    struct redis *redis = redis_start(WORDS("--appendonly", "no", "--appendfsync", "everysec", "--maxmemory-policy",
                                            "allkeys-lru", "--no-appendfsync-on-rewrite", "yes"));
    struct test_server *server = launch_server(WORDS("--redis", redis->url));
    expect_unready_until_set(server, redis, "maxmemory-policy", "volatile-lru");
    expect_unready_until_set(server, redis, "appendonly", "yes");
    expect_unready_until_set(server, redis, "appendfsync", "always");
    cr_expect_str_eq(redis_call(redis, "DBSIZE"), "0");
    expect_unready_until_set(server, redis, "no-appendfsync-on-rewrite", "no");
    submit_patiently(server, "job");
    test_server_stop(server);
}

Test(durability, allowing_loss_waives_persistence_but_not_eviction)
{
    struct redis *redis = redis_start(WORDS("--appendonly", "no", "--maxmemory-policy", "allkeys-random"));
    struct test_server *server = launch_server(WORDS("--redis", redis->url, "--redis-allow-loss"));
    expect_unready_until_set(server, redis, "maxmemory-policy", "noeviction");
    submit_patiently(server, "job");
    test_server_stop(server);
}

Test(durability, waiting_for_a_redis_replica_stands_in_for_the_disk)
{
    struct redis *redis = redis_start(WORDS("--appendonly", "no"));
    start_redis_copy(redis);
    struct test_server *server = test_server_start(WORDS("--redis", redis->url, "--redis-wait", "1"));
    submit_patiently(server, "job");
    test_server_stop(server);
}

Test(durability, a_redis_that_withholds_config_is_judged_by_what_info_tells)
{
    struct redis *redis = redis_start(WORDS("--appendonly", "no", "--appendfsync", "everysec"));
    redis_call(redis, "ACL SETUSER berth on >secret ~* &* +@all -config");
    struct test_server *server =
        launch_server(WORDS("--redis", textf("redis://berth:secret@127.0.0.1:%d", redis->port)));
    expect_unready_until_set(server, redis, "appendonly", "yes");
    submit_patiently(server, "job");
    test_server_stop(server);
}

Test(durability, a_setting_that_changes_under_running_replicas_makes_them_all_unready)
{
    struct replicas pair = replicas_start();
    redis_call(pair.redis, "CONFIG SET appendfsync no");
    WAIT_UNTIL(server_is_unready_for(pair.follower, "appendfsync"));
    expect_unready_until_set(pair.leader, pair.redis, "appendfsync", "always");
    submit_patiently(pair.follower, "job");
    replicas_stop(&pair);
}

Test(durability, no_write_goes_to_a_redis_that_has_restarted_with_worse_settings)
{
    struct redis *redis = redis_start(WORDS("--appendfsync", "everysec"));
    redis_call(redis, "CONFIG SET appendfsync always");
    struct test_server *server = test_server_start(WORDS("--redis", redis->url));
    process_kill(redis->process);
    redis_restart(redis);
    cr_expect_eq(reply_wait(begin_named(server, "refused"))->status, 503);
    cr_expect_str_eq(redis_call(redis, "HLEN {berth}:records:jobs"), "0");
    WAIT_UNTIL(server_is_unready_for(server, "appendfsync"));
    test_server_stop(server);
}

Test(durability, a_restore_refuses_a_redis_that_would_lose_it_unless_loss_is_allowed)
{
    struct test_server *server = test_server_start(NULL);
    struct bytes backup = bytes_of(server_ask(server, .path = "/v1/backup")->body);
    struct redis *redis = redis_start(WORDS("--appendonly", "no"));
    struct backup_summary summary;
    struct error error;
    cr_expect(!backup_restore(&(struct store_config){redis->url}, backup, &summary, &error) &&
              strstr(error.message, "appendonly"));
    cr_expect_str_eq(redis_call(redis, "DBSIZE"), "0");
    cr_expect(backup_restore(&(struct store_config){redis->url, .allow_loss = true}, backup, &summary, &error), "%s",
              error.message);
    test_server_stop(server);
}

Test(durability, a_store_that_has_lost_a_record_is_neither_backed_up_nor_loaded)
{
    struct redis *redis = redis_start(NULL);
    struct test_server *server = test_server_start(WORDS("--redis", redis->url));
    redis_call(redis, "HDEL {berth}:records:jobs %s", server_submit(server, "{'command': ['true']}"));
    submit_patiently(server, "later");
    const struct reply *reply = server_ask(server, .path = "/v1/backup");
    cr_expect(reply->status == 503 && strstr(reply_error(reply, "message"), "1 of the 2 jobs"), "%s", reply->body->str);
    test_server_stop(server);
    process_restart(server->process);
    WAIT_UNTIL(server_is_unready_for(server, "has lost records"));
    test_server_stop(server);

    redis_call(redis, "HDEL {berth}:meta counted");
    test_server_restart(server);
    cr_expect_str_eq(job_names(server), "later ");
    test_server_stop(server);
}

Test(durability, records_that_have_outlived_every_other_key_are_not_taken_for_an_empty_store)
{
    struct redis *redis = redis_start(NULL);
    struct test_server *server = test_server_start(WORDS("--redis", redis->url));
    submit_patiently(server, "job");
    test_server_stop(server);
    redis_call(redis, "DEL {berth}:meta {berth}:log {berth}:kinds");
    process_restart(server->process);
    WAIT_UNTIL(server_is_unready_for(server, "only part of a cluster"));
    test_server_stop(server);
}
