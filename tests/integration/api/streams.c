/* The wire form of streams, as another client than ours meets it. */
#include "base/client/socket.h"
#include "integration/cli/shell.h"
#include "support/expect.h"

#define HANDSHAKE                                                                            \
    "Connection: keep-alive, Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n" \
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"

static struct test_server *server;
static const char *job;

static void start(void)
{
    server = shell_cluster();
    job = shell_ok("berth submit -- sh -c '%s'", SHELL_GATE);
    WAIT_UNTIL(g_str_equal(text_at(server_get(server, textf("/v1/tasks/%s.0", job)), "state"), "running"));
}

TestSuite(streams, .timeout = 120, .init = start);

static struct reply *shake_as_browser(const char *origin, const char *token)
{
    const char *header = textf(HANDSHAKE "Origin: %s\r\nSec-WebSocket-Protocol: berth.v1, bearer.%s", origin, token);
    struct reply *reply = server_begin(
        server, (struct question){.path = textf("/v1/tasks/%s/streams/exec", job), .token = "", .header = header});
    WAIT_UNTIL(reply_poll(reply)->is_done || (reply->status == 101 && strstr(reply->head->str, "\r\n\r\n")));
    return reply;
}

Test(streams, a_browser_gives_its_token_as_a_subprotocol_and_only_from_the_servers_own_pages)
{
    struct reply *reply = shake_as_browser(server->url, "an%2Dadmin-token-for-tests");
    cr_assert_eq(reply->status, 101);
    cr_expect_str_eq(reply_header(reply, "Sec-WebSocket-Accept"), "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
    cr_expect_str_eq(reply_header(reply, "Sec-WebSocket-Protocol"), "berth.v1");
    reply_abandon(reply);
    cr_expect_eq(shake_as_browser(server->url, "wrong")->status, 401);
    cr_expect_eq(shake_as_browser("http://elsewhere.example", TEST_ADMIN_TOKEN)->status, 403);
    reply = server_ask(server, .path = textf("/v1/tasks/%s/streams/exec", job));
    cr_expect_eq(reply->status, 400);
    expect_match(reply_error(reply, "message"), "a proxy on the way must pass");
    shell_stop();
}

struct peer {
    struct client *client;
    struct client_socket *socket;
    GString *controls;
    unsigned data_count;
};

static void receive(void *context, struct bytes message)
{
    struct peer *peer = context;
    if (stream_is_control(message))
        g_string_append_len(peer->controls, message.data, (gssize)message.length);
    else
        peer->data_count++;
}

static void say(struct peer *peer, const char *control)
{
    const char *text = jsonf("%s", control);
    client_socket_send(peer->socket, (struct bytes){text, strlen(text)});
}

static struct peer *open_peer(const char *kind, const char *greeting)
{
    struct error error;
    struct peer *peer = g_new(struct peer, 1);
    *peer = (struct peer){client_new(&(struct client_config){server->url, TEST_ADMIN_TOKEN}, &error),
                          .controls = g_string_new(NULL)};
    peer->socket =
        client_socket_open(peer->client, textf("/v1/tasks/%s/streams/%s", job, kind), NULL, receive, peer, &error);
    cr_assert(peer->socket, "%s", error.message);
    say(peer, greeting);
    return peer;
}

static bool is_open(struct peer *peer)
{
    struct error error;
    return client_socket_move(peer->socket, &error);
}

/* Waits until the other end has closed, and frees it. */
static void expect_last_words(struct peer *peer, const char *pattern)
{
    WAIT_UNTIL(!is_open(peer));
    expect_match(peer->controls->str, pattern);
    client_socket_close(peer->socket);
    client_free(peer->client);
    g_string_free(peer->controls, TRUE);
    g_free(peer);
}

Test(streams, a_greeting_that_is_wrong_gets_an_error_that_says_how)
{
    expect_last_words(open_peer("teleport", "{}"), "no stream of the kind");
    expect_last_words(open_peer("exec", "{'command': []}"), "\"field\":\"command\"");
    expect_last_words(open_peer("exec", "{'command': "), "malformed");
    expect_last_words(open_peer("exec", "{'command': ['true'], 'key': 'old', 'resume': true}"), "\"gone\"");
    expect_last_words(open_peer("forward", "{'port': 65536}"), "\"field\":\"port\"");
    expect_last_words(open_peer("attach", "{}"), "takes no input");
    shell_stop();
}

Test(streams, each_end_is_held_to_its_window)
{
    struct peer *peer = open_peer("exec", "{'command': ['yes']}");
    WAIT_UNTIL(is_open(peer) && peer->data_count >= STREAM_WINDOW);
    shell_ok("berth exec %s -- true", job);
    cr_expect(is_open(peer) && peer->data_count == STREAM_WINDOW);
    say(peer, "{'ack': 3}");
    WAIT_UNTIL(is_open(peer) && peer->data_count == STREAM_WINDOW + 3);
    say(peer, "{'ack': 1000}");
    expect_last_words(peer, "not of this stream");

    static const char input[STREAM_MESSAGE_MAX] = {STREAM_INPUT};
    peer = open_peer("exec", "{'command': ['sleep', '100']}");
    for (int count = 0; count < STREAM_WINDOW + 2; count++)
        client_socket_send(peer->socket, (struct bytes){input, sizeof input});
    expect_last_words(peer, "without waiting for an `ack`");
    shell_stop();
}

Test(streams, a_task_takes_one_client_and_is_cancelled_for_good_when_that_closes)
{
    job = server_submit(server, "{'command': ['cat'], 'stdin': 'pipe', 'retries': 2}");
    WAIT_UNTIL(g_str_equal(text_at(server_get(server, textf("/v1/tasks/%s.0", job)), "state"), "running"));
    struct peer *peer = open_peer("attach", "{}");
    WAIT_UNTIL(is_open(peer) && strstr(peer->controls->str, "opened"));
    expect_last_words(open_peer("attach", "{}"), "belongs to another client");
    say(peer, "{'close': true}");
    expect_last_words(peer, "opened");
    cr_expect_str_eq(text_at(server_get(server, textf("/v1/jobs/%s?wait=60s", job)), "state"), "cancelled");
    expect_error(server_ask(server, .method = "POST", .path = "/v1/jobs",
                            .body = jsonf("{'command': 'cat', 'stdin': 'pipe', 'kind': 'service'}")),
                 422, "stdin");
    shell_stop();
}
