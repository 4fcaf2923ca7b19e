/* Leaders that end, freeze or lose Redis in the middle of a commit. Jobs are sent without idempotency keys, so each
 * test also shows that the replicas themselves apply a write once. */
#include "integration/replica/common.h"
#include "support/proxy.h"

TestSuite(failover, .timeout = 120);

static struct test_server *start_behind(const struct proxy *proxy)
{
    return test_server_start(WORDS("--redis", textf("redis://127.0.0.1:%d", proxy_port(proxy))));
}

static bool inbox_has_writes(const struct redis *redis)
{
    return redis_call(redis, "KEYS {berth}:inbox:*")[0] != '\0';
}

Test(failover, each_replica_shows_at_once_what_the_other_acknowledged)
{
    struct replicas pair = replicas_start();
    for (int i = 0; i < 20; i++) {
        struct test_server *one = i % 2 ? pair.leader : pair.follower, *other = i % 2 ? pair.follower : pair.leader;
        const char *path = textf("/v1/jobs/%s", server_submit(one, "{'command': ['true']}"));
        cr_assert_str_eq(state_of(other, path), "pending");
        server_call(other, "DELETE", path, NULL);
        cr_assert_str_eq(state_of(one, path), "cancelled");
    }
    replicas_stop(&pair);
}

Test(failover, a_leader_that_is_stopped_frees_its_lease)
{
    struct redis *redis = redis_start(NULL);
    struct test_server *server = test_server_start(WORDS("--redis", redis->url));
    submit_patiently(server, "before");
    test_server_stop(server);
    cr_expect(process_printed(server->process, "handed over"));
    cr_expect_str_eq(redis_call(redis, "EXISTS {berth}:leader"), "0");
}

Test(failover, writes_sent_to_a_leader_that_dies_are_run_once_by_the_next)
{
    struct replicas pair = replicas_start();
    process_kill(pair.leader->process);
    cr_expect_eq(reply_wait(begin_named(pair.follower, "meanwhile"))->status, 201);
    cr_expect(server_leads(pair.follower));
    test_server_restart(pair.leader);
    cr_expect_str_eq(job_names(pair.leader), "meanwhile ");
    replicas_stop(&pair);
}

Test(failover, a_frozen_leader_is_fenced_and_what_it_had_accepted_starts_again)
{
    struct replicas pair = replicas_start();
    process_signal(pair.leader->process, SIGSTOP);
    cr_assert_eq(reply_wait(begin_named(pair.follower, "first"))->status, 201);
    struct reply *read = server_begin(pair.leader, (struct question){.path = "/v1/jobs"});
    struct reply *write = begin_named(pair.leader, "second");
    process_signal(pair.leader->process, SIGCONT);

    cr_expect_not_null(strstr(reply_wait(read)->body->str, "first"), "a stale answer: %s", read->body->str);
    cr_expect_eq(reply_wait(write)->status, 201);
    cr_expect_str_eq(job_names(pair.leader), "first second ");
    cr_expect_str_eq(job_names(pair.follower), "first second ");
    cr_expect_not(server_leads(pair.leader));
    cr_expect(process_printed(pair.leader->process, "no longer leads"));
    replicas_stop(&pair);
}

Test(failover, a_commit_that_is_cut_on_its_way_there_or_back_is_applied_once)
{
    struct proxy *proxy = proxy_start(redis_start(NULL)->port);
    struct test_server *server = start_behind(proxy);
    proxy_cut_at(proxy, "cut-there", PROXY_CUT_REQUEST, false);
    cr_expect_eq(reply_wait(begin_named(server, "cut-there"))->status, 201);
    cr_expect(proxy_has_cut(proxy));
    proxy_cut_at(proxy, "cut-back", PROXY_CUT_REPLY, false);
    cr_expect_eq(reply_wait(begin_named(server, "cut-back"))->status, 201);
    cr_expect(proxy_has_cut(proxy));

    process_kill(server->process);
    test_server_restart(server);
    cr_expect_str_eq(job_names(server), "cut-there cut-back ");
    test_server_stop(server);
}

Test(failover, a_commit_of_unknown_outcome_is_not_repeated_after_another_replica_has_taken_over)
{
    struct redis *redis = redis_start(NULL);
    struct proxy *proxy = proxy_start(redis->port);
    struct test_server *old = start_behind(proxy), *next = test_server_start(WORDS("--redis", redis->url));
    proxy_cut_at(proxy, "in-doubt", PROXY_CUT_REPLY, true);
    struct reply *reply = begin_named(old, "in-doubt");
    WAIT_UNTIL(proxy_has_cut(proxy));
    process_signal(old->process, SIGSTOP);
    WAIT_UNTIL(server_leads(next));
    proxy_mend(proxy);
    process_signal(old->process, SIGCONT);

    cr_expect(reply_wait(reply)->status == 201 || reply->status == 503);
    cr_expect_str_eq(job_names(old), "in-doubt ");
    cr_expect_str_eq(job_names(next), "in-doubt ");
    test_server_stop(old);
    test_server_stop(next);
}

Test(failover, a_forwarded_write_that_may_have_been_posted_is_not_posted_again)
{
    struct redis *redis = redis_start(NULL);
    struct proxy *proxy = proxy_start(redis->port);
    struct test_server *leader = test_server_start(WORDS("--redis", redis->url)), *follower = start_behind(proxy);
    proxy_cut_at(proxy, "posted", PROXY_CUT_REPLY, false);
    cr_expect_eq(reply_wait(begin_named(follower, "posted"))->status, 201);
    cr_expect(proxy_has_cut(proxy));
    WAIT_UNTIL(!inbox_has_writes(redis));
    cr_expect_str_eq(job_names(leader), "posted ");
    test_server_stop(follower);
    test_server_stop(leader);
}

Test(failover, a_follower_that_the_log_has_left_behind_loads_afresh)
{
    struct redis *redis = redis_start(NULL);
    struct proxy *proxy = proxy_start(redis->port);
    struct test_server *leader = test_server_start(WORDS("--redis", redis->url)), *follower = start_behind(proxy);
    proxy_block(proxy);
    WAIT_UNTIL(server_is_unready_for(follower, "cannot reach"));
    submit_patiently(leader, "missed");
    submit_patiently(leader, "kept");
    redis_call(redis, "XTRIM {berth}:log MAXLEN 1");
    proxy_mend(proxy);
    cr_expect_str_eq(job_names(follower), "missed kept ");
    cr_expect(process_printed(follower->process, "afresh"));
    test_server_stop(follower);
    test_server_stop(leader);
}

Test(failover, replicas_agree_again_after_redis_has_lost_writes_and_reuse_no_id)
{
    struct redis *redis = redis_start(WORDS("--appendonly", "no"));
    struct test_server *one = test_server_start(WORDS("--redis", redis->url, "--redis-allow-loss"));
    struct test_server *other = test_server_start(WORDS("--redis", redis->url, "--redis-allow-loss"));
    submit_patiently(one, "saved");
    redis_call(redis, "SAVE");
    const char *lost = server_submit(other, "{'name': 'lost', 'command': ['true']}");
    /* A follower can see a commit before the leader hears of it, and until then the leader would send it again. */
    cr_assert_str_eq(job_names(one), "saved lost ");
    process_kill(redis->process);
    redis_restart(redis);

    submit_patiently(other, "after");
    cr_expect_str_eq(job_names(one), "saved after ");
    cr_expect_str_eq(job_names(other), "saved after ");
    cr_expect_eq(server_ask(one, .path = textf("/v1/jobs/%s", lost))->status, 404);
    cr_expect_eq(server_ask(one, .path = "/v1/jobs/2")->status, 404);
    test_server_stop(one);
    test_server_stop(other);
}

Test(failover, prefixes_and_databases_are_separate_clusters)
{
    struct redis *redis = redis_start(NULL);
    struct test_server *servers[] = {
        test_server_start(WORDS("--redis", redis->url)),
        test_server_start(WORDS("--redis", redis->url, "--redis-prefix", "staging")),
        test_server_start(WORDS("--redis", textf("%s/1", redis->url))),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(servers); i++) {
        submit_patiently(servers[i], textf("job-%zu", i));
        cr_expect_str_eq(job_names(servers[i]), textf("job-%zu ", i));
        test_server_stop(servers[i]);
    }
}
