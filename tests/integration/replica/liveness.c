/* When a node is lost, and when it must not be. */
#include "integration/replica/common.h"

enum { TIMEOUT_MS = 3000 };

TestSuite(liveness, .timeout = 120);

static struct test_server *start_on(const struct redis *redis)
{
    return test_server_start(WORDS("--redis", redis->url, "--node-timeout", textf("%dms", TIMEOUT_MS)));
}

static void add_node(const struct test_server *server, const char *name)
{
    server_beat(server, name, "{'resources': {'cpu': 1}}");
}

/* The log remembers a loss that a later heartbeat has undone. */
static bool was_lost(const struct test_server *leader, const char *name)
{
    return process_printed(leader->process, textf("node %s is lost", name));
}

/* Returns true, for use in a condition. */
static bool beat(const struct test_server *server, const char *name)
{
    server_ask(server, "POST", textf("/v1/nodes/%s/heartbeat", name));
    return true;
}

Test(liveness, a_node_that_only_a_follower_hears_is_kept_and_a_dead_one_is_lost_with_its_tasks)
{
    struct redis *redis = redis_start(NULL);
    struct test_server *leader = start_on(redis), *follower = start_on(redis);
    const char *job = server_submit(
        leader, "{'command': ['true'], 'requeue': false, 'constraints': [{'label': 'host', 'in': ['dead']}]}");
    add_node(follower, "alive");
    int64_t began_ms = clock_monotonic_ms();
    server_run_attempt(follower, "dead");
    WAIT_UNTIL(beat(follower, "alive") && g_str_equal(state_of(follower, "/v1/nodes/dead"), "lost"));
    cr_expect_geq(clock_monotonic_ms() - began_ms, TIMEOUT_MS);
    cr_expect_not(was_lost(leader, "alive"));
    cr_expect_str_eq(state_of(follower, textf("/v1/jobs/%s", job)), "failed");
    beat(follower, "dead");
    cr_expect_str_eq(state_of(leader, "/v1/nodes/dead"), "ready");
    test_server_stop(follower);
    test_server_stop(leader);
}

static void expect_freeze_not_to_count(struct test_server *server, struct process *frozen)
{
    add_node(server, "alive");
    add_node(server, "dead");
    process_signal(frozen, SIGSTOP);
    int64_t thaw_at_ms = clock_monotonic_ms() + TIMEOUT_MS + 1000;
    WAIT_UNTIL(clock_monotonic_ms() > thaw_at_ms);
    process_signal(frozen, SIGCONT);
    WAIT_UNTIL(g_str_equal(state_of(server, "/v1/nodes/alive"), "ready"));
    WAIT_UNTIL(beat(server, "alive") && was_lost(server, "dead"));
    cr_expect_not(was_lost(server, "alive"));
    test_server_stop(server);
}

Test(liveness, time_without_redis_does_not_count)
{
    struct redis *redis = redis_start(NULL);
    expect_freeze_not_to_count(start_on(redis), redis->process);
}

Test(liveness, time_in_which_the_server_was_frozen_does_not_count)
{
    struct test_server *server = start_on(redis_start(NULL));
    expect_freeze_not_to_count(server, server->process);
}

Test(liveness, while_most_nodes_are_silent_losing_one_takes_five_times_as_long)
{
    struct test_server *server = test_server_start(WORDS("--node-timeout", "1s"));
    int64_t began_ms = clock_monotonic_ms();
    struct reply *registrations[3];
    for (size_t i = 0; i < G_N_ELEMENTS(registrations); i++)
        registrations[i] = server_begin(server, (struct question){"POST", textf("/v1/nodes/n%zu/heartbeat", i),
                                                                  jsonf("{'resources': {'cpu': 1}}")});
    for (size_t i = 0; i < G_N_ELEMENTS(registrations); i++)
        cr_assert_eq(reply_wait(registrations[i])->status, 200);
    WAIT_UNTIL(process_printed(server->process, "is lost"));
    cr_expect_geq(clock_monotonic_ms() - began_ms, 5000);
    test_server_stop(server);
}
