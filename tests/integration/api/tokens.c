/* The end of a token: revocation, expiry, and suspension by a restore. */
#include "integration/cli/shell.h"
#include "support/expect.h"
#include "support/replicas.h"

TestSuite(tokens, .timeout = 120);

static const cJSON *make_token(const struct test_server *server, const char *fields)
{
    return server_call(server, "POST", "/v1/tokens", fields);
}

static struct reply *ask_with(const struct test_server *server, const cJSON *token)
{
    return server_ask(server, .path = "/v1/jobs", .token = text_at(token, "token"));
}

static void expect_refusal(struct reply *reply, const char *cause)
{
    cr_expect_eq(reply_wait(reply)->status, 401);
    cr_expect(strstr(reply_error(reply, "message"), cause), "%s", reply->body->str);
}

struct waiting {
    struct reply *events, *job, *logs, *heartbeat;
};

/* Every kind of request that waits, on a cluster where nothing happens. */
static struct waiting begin_waiting(const struct test_server *server, const char *user, const char *node)
{
    const char *job = server_submit(server, "{'command': 'true', 'user': 'ada', 'held': true}");
    server_beat(server, "n1", "{'resources': {'cpu': 1}}");
    struct waiting waiting = {
        server_begin(server, (struct question){.path = "/v1/events", .token = user}),
        server_begin_held(server, (struct question){.path = textf("/v1/jobs/%s?wait=1h", job), .token = user}),
        server_begin_held(server, (struct question){.path = textf("/v1/jobs/%s/logs?follow=true", job), .token = user}),
        server_begin_held(server,
                          (struct question){"POST", "/v1/nodes/n1/heartbeat", jsonf("{'wait': 30}"), .token = node}),
    };
    WAIT_UNTIL(reply_poll(waiting.events)->body->len > 0);
    return waiting;
}

static void expect_all_ended(struct waiting waiting, const char *cause)
{
    cr_expect(reply_wait(waiting.events)->is_whole);
    expect_refusal(waiting.job, cause);
    expect_refusal(waiting.logs, cause);
    expect_refusal(waiting.heartbeat, cause);
}

Test(tokens, streams_and_held_requests_on_any_replica_end_when_their_token_is_revoked)
{
    struct replicas replicas = replicas_start();
    const struct test_server *servers[] = {replicas.leader, replicas.follower};
    for (int i = 0; i < 2; i++) {
        const cJSON *user = make_token(servers[i], "{'user': 'ada'}");
        const cJSON *node = make_token(servers[i], "{'user': 'n1', 'role': 'node'}");
        struct waiting waiting = begin_waiting(servers[i], text_at(user, "token"), text_at(node, "token"));
        server_call(servers[!i], "DELETE", textf("/v1/tokens/%s", text_at(user, "id")), NULL);
        server_call(servers[!i], "DELETE", textf("/v1/tokens/%s", text_at(node, "id")), NULL);
        expect_all_ended(waiting, "revoked");
    }
    replicas_stop(&replicas);
}

Test(tokens, a_token_that_expires_is_refused_from_then_on_and_its_waiting_requests_end)
{
    struct test_server *server = shell_server();
    const cJSON *lasting = make_token(server, "{'user': 'bob', 'expires_in': '1h'}");
    struct reply *lasting_events =
        server_begin(server, (struct question){.path = "/v1/events", .token = text_at(lasting, "token")});
    const cJSON *user = make_token(server, "{'user': 'ada', 'expires_in': 4}");
    const cJSON *node = make_token(server, "{'user': 'n1', 'role': 'node', 'expires_in': '5s'}");
    cr_expect_eq(json_get_time(user, "expires_at", 0) - json_get_time(user, "created_at", 0), 4000);
    expect_all_ended(begin_waiting(server, text_at(user, "token"), text_at(node, "token")), "expired");
    cr_expect_not(reply_poll(lasting_events)->is_done);

    test_server_stop(server);
    test_server_restart(server);
    expect_refusal(ask_with(server, user), text_at(user, "expires_at"));
    cr_expect_eq(ask_with(server, lasting)->status, 200);
    expect_match(shell_run("berth jobs --token %s", text_at(user, "token"))->err, "expired at");
    expect_match(shell_ok("berth token"), "ada +user +expired");
    shell_stop();
}

Test(tokens, a_followed_log_that_is_quiet_is_cut_when_its_token_is_revoked)
{
    struct test_server *server = shell_cluster();
    const cJSON *token = make_token(server, "{'user': 'ada', 'role': 'admin'}");
    const char *job = shell_ok("berth submit -- sh -c 'echo words; sleep 100'");
    struct question follow = {.path = textf("/v1/jobs/%s/logs?follow=true", job), .token = text_at(token, "token")};
    struct reply *logs = server_begin(server, follow);
    WAIT_UNTIL(reply_poll(logs)->body->len > 0);
    shell_ok("berth token revoke %s", text_at(token, "id"));
    cr_expect_not(reply_wait(logs)->is_whole);
    shell_stop();
}

Test(tokens, a_lifetime_must_be_a_duration_above_zero)
{
    struct test_server *server = shell_server();
    expect_invalid(
        server, "POST", "/v1/tokens", "{'user': 'ada', 'expires_in': %s}",
        (const struct bad_body[]){
            {"0", "expires_in"}, {"-1", "expires_in"}, {"'soon'", "expires_in"}, {"1e15", "expires_in"}, {0}});
    expect_match(shell_run("berth token create ada --expires-in 90")->err, "--expires-in");
    cr_expect_str_eq(shell_ok("berth token create ada --expires-in 90d --json | jq '.expires_at > .created_at'"),
                     "true");
    cr_expect_str_eq(shell_ok("berth token create ada --json | jq .expires_at"), "null");
    shell_stop();
}

Test(tokens, a_restore_suspends_all_but_nodes_tokens_until_they_are_resumed)
{
    struct test_server *server = shell_server();
    const cJSON *user = make_token(server, "{'user': 'ada'}");
    const cJSON *admin = make_token(server, "{'user': 'bob', 'role': 'admin'}");
    const cJSON *reader = make_token(server, "{'user': 'cy', 'role': 'reader'}");
    const char *node = server_token(server, "n1", "node");
    shell_ok("berth backup saved");
    test_server_stop(server);
    shell_ok("rm -r %s; berth restore --data-dir %s saved", server->data_dir, server->data_dir);
    test_server_restart(server);

    expect_refusal(ask_with(server, user), "suspended");
    expect_match(shell_run("berth token resume --all --token %s", text_at(admin, "token"))->err, "is suspended");
    const char *beat = jsonf("{'resources': {'cpu': 1}}");
    cr_expect_eq(server_ask(server, "POST", "/v1/nodes/n1/heartbeat", beat, .token = node)->status, 200);
    expect_match(shell_ok("berth token"), "cy +reader +suspended");

    shell_ok("berth token resume %s %s", text_at(user, "id"), text_at(user, "id"));
    test_server_stop(server);
    test_server_restart(server);
    cr_expect_eq(ask_with(server, user)->status, 200);
    expect_refusal(ask_with(server, reader), "suspended");

    cr_expect_eq(shell_run("berth token resume")->status, 2);
    cr_expect_eq(shell_run("berth token resume --all %s", text_at(user, "id"))->status, 2);
    cr_expect_eq(server_ask(server, "POST", "/v1/tokens/missing/resume")->status, 404);
    shell_ok("berth token resume --all");
    cr_expect_eq(ask_with(server, reader)->status, 200);
    cr_expect_eq(ask_with(server, admin)->status, 200);
    shell_stop();
}
