/* A Redis that is down, read-only, full, emptied or of a newer release. */
#include "integration/replica/common.h"
#include "support/port.h"

TestSuite(outage, .timeout = 120);

static void expect_refusal(const struct test_server *server, const char *cause)
{
    const struct reply *reply = reply_wait(begin_named(server, "refused"));
    cr_expect(reply->status == 503 && strstr(reply_error(reply, "message"), cause), "%s", reply->body->str);
    cr_expect_not_null(reply_header(reply, "Retry-After"));
    WAIT_UNTIL(server_is_unready_for(server, cause));
}

static void expect_recovery(const struct replicas *pair)
{
    submit_patiently(pair->follower, "after");
    cr_expect(g_str_has_suffix(job_names(pair->leader), "after "));
    WAIT_UNTIL(test_server_is_ready(pair->leader) && test_server_is_ready(pair->follower));
    replicas_stop(pair);
}

Test(outage, without_redis_even_heartbeats_are_refused_and_all_resumes_by_itself)
{
    struct replicas pair = replicas_start();
    server_beat(pair.follower, "n1", "{'resources': {'cpu': 1}}");
    process_kill(pair.redis->process);
    expect_refusal(pair.leader, "cannot reach");
    expect_refusal(pair.follower, "cannot reach");
    cr_expect_eq(server_ask(pair.leader, "POST", "/v1/nodes/n1/heartbeat")->status, 503);
    cr_expect_eq(server_ask(pair.leader, .path = "/healthz")->status, 200);
    redis_restart(pair.redis);
    expect_recovery(&pair);
}

Test(outage, a_frozen_redis_is_named)
{
    struct replicas pair = replicas_start();
    process_signal(pair.redis->process, SIGSTOP);
    expect_refusal(pair.leader, "answer");
    process_signal(pair.redis->process, SIGCONT);
    expect_recovery(&pair);
}

Test(outage, a_read_only_redis_is_named)
{
    struct replicas pair = replicas_start();
    redis_call(pair.redis, "REPLICAOF 127.0.0.1 %d", port_reserve());
    expect_refusal(pair.leader, "read-only");
    expect_refusal(pair.follower, "read-only");
    redis_call(pair.redis, "REPLICAOF NO ONE");
    expect_recovery(&pair);
}

Test(outage, a_server_may_start_before_its_redis_and_stop_without_it)
{
    struct redis *redis = redis_start(NULL);
    process_kill(redis->process);
    struct test_server *server = launch_server(WORDS("--redis", redis->url));
    WAIT_UNTIL(server_is_unready_for(server, "cannot reach"));
    redis_restart(redis);
    submit_patiently(server, "job");
    process_signal(redis->process, SIGSTOP);
    struct reply *reply = begin_named(server, "held");
    WAIT_UNTIL(server_is_unready_for(server, "answer"));
    test_server_stop(server);
    cr_expect_eq(reply_wait(reply)->status, 503);
}

Test(outage, a_full_redis_refuses_jobs_and_lets_work_end)
{
    struct replicas pair = replicas_start();
    const char *job = textf("/v1/jobs/%s", server_submit(pair.leader, "{'command': ['true']}"));
    const char *attempt = server_run_attempt(pair.follower, "n1");
    redis_call(pair.redis, "CONFIG SET maxmemory 100kb");
    const struct reply *reply;
    WAIT_UNTIL((reply = reply_wait(begin_named(pair.follower, "filler")))->status == 503);
    cr_expect_not_null(strstr(reply_error(reply, "message"), "maxmemory"));

    server_beat(pair.follower, "n1", textf("{'finished': [{'id': '%s', 'exit_code': 0}]}", attempt));
    cr_expect_str_eq(state_of(pair.follower, job), "succeeded");
    test_server_stop(pair.leader);
    test_server_restart(pair.leader);
    WAIT_UNTIL(server_leads(pair.follower) || server_leads(pair.leader));
    redis_call(pair.redis, "CONFIG SET maxmemory 0");
    expect_recovery(&pair);
}

Test(outage, an_emptied_store_is_not_begun_again_and_another_clusters_is_not_joined)
{
    struct replicas pair = replicas_start();
    redis_call(pair.redis, "FLUSHALL");
    expect_refusal(pair.leader, "emptied");
    WAIT_UNTIL(server_is_unready_for(pair.follower, "emptied"));
    cr_expect_str_eq(redis_call(pair.redis, "EXISTS {berth}:meta"), "0");

    test_server_stop(pair.leader);
    test_server_restart(pair.leader);
    WAIT_UNTIL(server_is_unready_for(pair.follower, "now holds cluster"));
    replicas_stop(&pair);
}

Test(outage, a_store_of_a_newer_format_is_left_alone)
{
    struct replicas pair = replicas_start();
    redis_call(pair.redis, "HSET {berth}:meta format 99");
    expect_refusal(pair.leader, "newer format 99");
    WAIT_UNTIL(server_is_unready_for(pair.follower, "newer format 99"));
    cr_expect_str_eq(redis_call(pair.redis, "HLEN {berth}:records:jobs"), "0");
    replicas_stop(&pair);
}

Test(outage, a_damaged_record_is_named_and_a_kind_of_a_later_release_is_skipped)
{
    struct redis *redis = redis_start(NULL);
    struct test_server *server = test_server_start(WORDS("--redis", redis->url));
    const char *job = server_submit(server, "{'command': ['true']}");
    test_server_stop(server);
    redis_call(redis, "SADD {berth}:kinds later");
    redis_call(redis, "HSET {berth}:records:later key value");
    test_server_restart(server);
    test_server_stop(server);

    redis_call(redis, "HSET {berth}:records:jobs %s %s", job, "\xff\xff");
    process_restart(server->process);
    WAIT_UNTIL(server_is_unready_for(server, textf("jobs/%s cannot be read", job)));
    test_server_stop(server);
    redis_call(redis, "DEL {berth}:meta");
    process_restart(server->process);
    WAIT_UNTIL(server_is_unready_for(server, "only part of a cluster"));
    test_server_stop(server);
}

Test(outage, ended_jobs_and_old_commits_leave_redis)
{
    struct redis *redis = redis_start(WORDS("--maxmemory", "20mb"));
    struct test_server *server = test_server_start(WORDS("--redis", redis->url, "--keep-finished-tasks", "5"));
    /* Together they are larger than Redis's memory. */
    for (int i = 0; i < 250; i++) {
        const char *job = textf("{'command': 'echo %0100000d'}", i);
        server_call(server, "DELETE", textf("/v1/jobs/%s", server_submit(server, job)), NULL);
    }
    WAIT_UNTIL(g_str_equal(redis_call(redis, "HLEN {berth}:records:jobs"), "5"));
    cr_expect_str_eq(redis_call(redis, "HLEN {berth}:records:texts"), "5");
    test_server_stop(server);
}
