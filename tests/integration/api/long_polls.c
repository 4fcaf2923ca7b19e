#include <signal.h>

#include "support/replicas.h"
#include "support/wait.h"

TestSuite(long_polls, .timeout = 120);

static struct reply *wait_for(const struct test_server *server, const char *job)
{
    return server_begin_held(server, (struct question){.path = textf("/v1/jobs/%s?wait=1h", job)});
}

static struct reply *hold_beat(const struct test_server *server, const char *fields)
{
    return server_begin_held(server,
                             (struct question){"POST", "/v1/nodes/n1/heartbeat", jsonf("{'wait': 10%s}", fields)});
}

static const cJSON *first_order(struct reply *reply, const char *kind)
{
    cr_assert_eq(reply_wait(reply)->status, 200, "%s", reply->body->str);
    return json_first(json_get(reply->json, kind));
}

static const char *state_in(struct reply *reply)
{
    return json_get_text(reply_wait(reply)->json, "state", "");
}

Test(long_polls, a_wait_on_either_replica_ends_with_the_job_and_not_before)
{
    struct replicas replicas = replicas_start();
    const char *job = server_submit(replicas.follower, "{'command': 'true'}");
    struct reply *waits[] = {wait_for(replicas.leader, job), wait_for(replicas.follower, job)};
    const char *attempt = server_run_attempt(replicas.follower, "n1");
    server_beat(replicas.follower, "n1", textf("{'finished': [{'id': '%s', 'exit_code': 0}]}", attempt));
    cr_assert_str_eq(state_in(waits[0]), "succeeded");
    cr_assert_str_eq(state_in(waits[1]), "succeeded");
    replicas_stop(&replicas);
}

Test(long_polls, a_wait_whose_time_is_up_shows_the_job_as_it_is)
{
    struct test_server *server = test_server_start(NULL);
    const char *job = server_submit(server, "{'command': 'true'}");
    int64_t asked_ms = clock_monotonic_ms();
    cr_assert_str_eq(state_in(server_ask(server, .path = textf("/v1/jobs/%s?wait=200ms", job))), "pending");
    cr_assert_geq(clock_monotonic_ms() - asked_ms, 200);
    test_server_stop(server);
}

Test(long_polls, a_client_that_leaves_is_held_no_longer)
{
    struct test_server *server = test_server_start(NULL);
    reply_abandon(wait_for(server, server_submit(server, "{'command': 'true'}")));
    WAIT_UNTIL(server_metric(server, "berth_http_held_requests") == 0);
    test_server_stop(server);
}

Test(long_polls, a_heartbeat_held_by_a_follower_is_released_by_a_start_and_by_a_stop)
{
    struct replicas replicas = replicas_start();
    struct reply *beat = hold_beat(replicas.follower, ", 'resources': {'cpu': 1}");
    const char *job = server_submit(replicas.leader, "{'command': 'true'}");
    const char *attempt = json_get_text(first_order(beat, "start"), "id", "");

    beat = hold_beat(replicas.follower, textf(", 'running': ['%s']", attempt));
    server_call(replicas.leader, "DELETE", textf("/v1/jobs/%s", job), NULL);
    cr_assert_str_eq(json_get_text(first_order(beat, "stop"), "id", ""), attempt);

    beat = hold_beat(replicas.follower, textf(", 'running': ['%s'], 'stopping': ['%s']", attempt, attempt));
    replicas_stop(&replicas);
    cr_assert_neq(reply_wait(beat)->status, 0);
}

Test(long_polls, only_an_accepted_heartbeat_of_the_same_node_releases_a_held_one)
{
    struct test_server *server = test_server_start(NULL);
    struct reply *held = hold_beat(server, ", 'resources': {'cpu': 1}, 'session': 'a', 'seq': 5");
    server_beat(server, "n2", "{'resources': {'cpu': 1}}");
    const char *refused[] = {"{'session': 'a', 'seq': 4}", "{'session': 'b', 'seq': 6}"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        cr_assert_eq(server_ask(server, "POST", "/v1/nodes/n1/heartbeat", jsonf("%s", refused[i]))->status, 409);
    cr_assert_eq(server_metric(server, "berth_http_held_requests"), 1);

    server_beat(server, "n1", "{'session': 'a', 'seq': 6}");
    cr_assert_eq(server_metric(server, "berth_http_held_requests"), 0);
    cr_assert_null(first_order(held, "start"));
    test_server_stop(server);
}

Test(long_polls, deleting_a_node_tells_its_held_heartbeat_to_register_again)
{
    struct test_server *server = test_server_start(NULL);
    struct reply *held = hold_beat(server, ", 'resources': {'cpu': 1}");
    server_call(server, "DELETE", "/v1/nodes/n1", NULL);
    cr_assert_str_eq(reply_error(reply_wait(held), "code"), "unknown_node");
    test_server_stop(server);
}

Test(long_polls, what_a_follower_holds_outlasts_the_leader)
{
    struct replicas replicas = replicas_start();
    const char *job = server_submit(replicas.leader, "{'command': 'true'}");
    struct reply *wait = wait_for(replicas.follower, job);
    process_kill(replicas.leader->process);
    server_call(replicas.follower, "DELETE", textf("/v1/jobs/%s", job), NULL);
    cr_assert_str_eq(state_in(wait), "cancelled");
    test_server_stop(replicas.follower);
}

Test(long_polls, what_a_deposed_leader_holds_is_answered_from_the_new_state)
{
    struct replicas replicas = replicas_start();
    const char *job = server_submit(replicas.leader, "{'command': 'true'}");
    struct reply *wait = wait_for(replicas.leader, job);
    process_signal(replicas.leader->process, SIGSTOP);
    server_call(replicas.follower, "DELETE", textf("/v1/jobs/%s", job), NULL);
    process_signal(replicas.leader->process, SIGCONT);
    cr_assert_str_eq(state_in(wait), "cancelled");
    replicas_stop(&replicas);
}

Test(long_polls, sigterm_gives_everything_that_is_held_a_true_answer)
{
    struct test_server *server = test_server_start(NULL);
    const char *job = server_submit(server, "{'command': 'true', 'held': true}");
    struct reply *wait = wait_for(server, job), *beat = hold_beat(server, ", 'resources': {'cpu': 1}");
    struct reply *logs =
        server_begin_held(server, (struct question){.path = textf("/v1/jobs/%s/logs?follow=true", job)});
    struct reply *events = server_begin(server, (struct question){.path = "/v1/events"});
    WAIT_UNTIL(reply_poll(events)->status);
    test_server_stop(server);
    cr_assert_str_eq(state_in(wait), "pending");
    cr_assert_null(first_order(beat, "start"));
    cr_assert_eq(reply_wait(logs)->status, 503);
    cr_assert(reply_wait(events)->is_whole);
}

Test(long_polls, without_redis_even_a_quiet_heartbeat_is_503)
{
    struct redis *redis = redis_start(NULL);
    struct test_server *server = test_server_start(WORDS("--redis", redis->url));
    server_beat(server, "n1", "{'resources': {'cpu': 1}}");
    process_kill(redis->process);
    WAIT_UNTIL(!test_server_is_ready(server));
    const struct reply *reply = server_ask(server, "POST", "/v1/nodes/n1/heartbeat");
    cr_assert_eq(reply->status, 503);
    cr_assert_not_null(reply_header(reply, "Retry-After"));
    cr_assert_eq(server_ask(server, .path = "/healthz")->status, 200);
    cr_assert_eq(server_metric(server, "berth_ready"), 0);
    test_server_stop(server);
}
