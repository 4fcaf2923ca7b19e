/* The test plays the node, so that it can see and break each step of a read. */
#include <sys/socket.h>
#include <unistd.h>

#include "support/port.h"
#include "support/replicas.h"
#include "support/wait.h"

TestSuite(logs, .timeout = 120);

static struct reply *read_logs(const struct test_server *server, const char *job, const char *query)
{
    return server_begin(server, (struct question){.path = textf("/v1/jobs/%s/logs?%s", job, query)});
}

static const cJSON *await_read(const struct test_server *server)
{
    const cJSON *read;
    WAIT_UNTIL((read = json_first(json_get(server_beat(server, "n1", "{'wait': 10}"), "logs"))));
    return read;
}

static struct reply *begin_chunk(const struct test_server *server, const cJSON *read, const char *query,
                                 const char *text)
{
    const char *path = textf("/v1/nodes/n1/logs/%s?%s", json_get_text(read, "id", NULL), query);
    return server_begin(server, (struct question){"POST", path, text});
}

static int send_chunk(const struct test_server *server, const cJSON *read, const char *query, const char *text)
{
    return reply_wait(begin_chunk(server, read, query, text))->status;
}

static const char *running_job(const struct test_server *server)
{
    const char *job = server_submit(server, "{'command': 'true', 'user': 'ada'}");
    server_run_attempt(server, "n1");
    return job;
}

Test(logs, chunks_reach_the_reader_in_order_whichever_replicas_the_two_use)
{
    struct replicas replicas = replicas_start();
    const char *job = running_job(replicas.leader);
    const struct test_server *servers[] = {replicas.leader, replicas.follower};
    for (int pair = 0; pair < 4; pair++) {
        const struct test_server *of_reader = servers[pair / 2], *of_node = servers[pair % 2];
        struct reply *reader = read_logs(of_reader, job, textf("stream=stderr&tail=%d&follow=true", pair));
        const cJSON *read;
        while (json_get_integer(read = await_read(of_node), "tail", -1) != pair)
            cr_assert_eq(send_chunk(of_node, read, "", "for a reader that has left"), 404);
        cr_assert_str_eq(json_get_text(read, "stream", ""), "stderr");
        cr_assert(json_get_bool(read, "follow"));

        cr_assert_eq(send_chunk(of_node, read, "more=true", ""), 200);
        cr_assert_eq(send_chunk(of_node, read, "more=true", "not JSON, nor \xff UTF-8\n"), 200);
        WAIT_UNTIL(reply_poll(reader)->body->len > 0);
        cr_assert_eq(send_chunk(of_node, read, "", "end"), 200);
        cr_assert(reply_wait(reader)->is_whole);
        cr_assert_str_eq(reader->body->str, "not JSON, nor \xff UTF-8\nend");
        cr_assert(g_str_has_prefix(reply_header(reader, "Content-Type"), "text/plain"));
    }
    replicas_stop(&replicas);
}

Test(logs, a_reader_of_frames_gets_them_whether_or_not_the_node_sends_any)
{
    struct replicas replicas = replicas_start();
    const char *job = running_job(replicas.leader);
    struct reply *reader = read_logs(replicas.follower, job, "frames=true&cursor=7.1");
    const cJSON *read = await_read(replicas.leader);
    cr_assert(json_get_bool(read, "frames"));
    cr_assert_str_eq(json_get_text(read, "cursor", ""), "7.1");
    cr_assert_eq(send_chunk(replicas.leader, read, "more=true&frames=true", "missing 9 16.1\n"), 200);
    cr_assert_eq(send_chunk(replicas.leader, read, "", "plain"), 200);
    cr_assert_str_eq(reply_wait(reader)->body->str, "missing 9 16.1\ntext 5 -\nplainend 0 -\n");

    cr_assert_str_eq(reply_error(reply_wait(read_logs(replicas.leader, job, "cursor=7.1")), "field"), "cursor");
    cr_assert_eq(reply_wait(read_logs(replicas.leader, job, "frames=true&cursor=a%20b"))->status, 422);
    replicas_stop(&replicas);
}

Test(logs, a_read_that_the_node_missed_is_offered_again_and_served_once)
{
    struct test_server *server = test_server_start(NULL);
    struct reply *reader = read_logs(server, running_job(server), "");
    const cJSON *missed = await_read(server), *again = await_read(server);
    cr_assert_eq(send_chunk(server, again, "more=true", "once"), 200);
    cr_assert_eq(send_chunk(server, missed, "", "twice"), 404);
    cr_assert_eq(send_chunk(server, again, "", ""), 200);
    cr_assert_str_eq(reply_wait(reader)->body->str, "once");
    test_server_stop(server);
}

Test(logs, logs_that_the_node_lacks_are_410_and_a_silent_node_is_503)
{
    struct test_server *server = test_server_start(NULL);
    const char *job = running_job(server);
    struct reply *reader = read_logs(server, job, "");
    cr_assert_eq(send_chunk(server, await_read(server), "gone=true", "they were cleaned up"), 200);
    cr_assert_eq(reply_wait(reader)->status, 410);
    cr_assert(strstr(reply_error(reader, "message"), "they were cleaned up"));

    reader = reply_wait(read_logs(server, job, ""));
    cr_assert_eq(reader->status, 503);
    cr_assert_str_eq(reply_error(reader, "code"), "node_unreachable");
    test_server_stop(server);
}

Test(logs, a_task_that_has_not_started_has_none_yet_and_a_follower_waits_for_it)
{
    struct test_server *server = test_server_start(NULL);
    const char *job = server_submit(server, "{'command': 'true'}");
    struct reply *reader = reply_wait(read_logs(server, job, ""));
    cr_assert(reader->status == 200 && reader->body->len == 0);
    cr_assert_eq(reply_wait(read_logs(server, job, "attempt=0"))->status, 404);
    cr_assert_str_eq(reply_error(reply_wait(read_logs(server, job, "stream=all")), "field"), "stream");

    reader = server_begin_held(server, (struct question){.path = textf("/v1/tasks/%s.0/logs?follow=true", job)});
    const char *attempt = server_run_attempt(server, "n1");
    const cJSON *read = await_read(server);
    cr_assert_str_eq(json_get_text(read, "attempt", ""), attempt);
    send_chunk(server, read, "", "at last");
    cr_assert_str_eq(reply_wait(reader)->body->str, "at last");

    job = server_submit(server, "{'command': 'true'}");
    reader = server_begin_held(server, (struct question){.path = textf("/v1/jobs/%s/logs?follow=true", job)});
    server_call(server, "DELETE", textf("/v1/jobs/%s", job), NULL);
    cr_assert_eq(reply_wait(reader)->status, 200);
    test_server_stop(server);
}

Test(logs, a_reader_that_does_not_read_holds_the_node_back_and_one_that_leaves_frees_it)
{
    struct test_server *server = test_server_start(NULL);
    const char *request = textf("GET /v1/jobs/%s/logs HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\n\r\n",
                                running_job(server), TEST_ADMIN_TOKEN);
    int reader = port_connect(server->port);
    cr_assert_gt(send(reader, request, strlen(request), 0), 0);
    const cJSON *read = await_read(server);
    const char *chunk = textf("%0*d", 256 << 10, 0);
    cr_assert_eq(send_chunk(server, read, "more=true", textf("%s.", chunk)), 413);

    /* A chunk is held back if it is still open after the server has answered many later requests. */
    struct reply *upload;
    for (int sent = 0;; sent++) {
        cr_assert_lt(sent, 400, "the server takes chunks without bound");
        upload = begin_chunk(server, read, "more=true", chunk);
        for (int i = 0; i < 100 && !upload->is_done; i++)
            server_ask(server, .path = "/healthz");
        if (!upload->is_done)
            break;
        cr_assert_eq(upload->status, 200);
    }
    WAIT_UNTIL(server_metric(server, jsonf("berth_http_connections{peer='node'}")) == 0);
    close(reader);
    WAIT_UNTIL(reply_wait(upload)->status == 404 || !(upload = begin_chunk(server, read, "more=true", "")));
    test_server_stop(server);
}

Test(logs, only_the_attempts_node_may_send_them_and_only_their_owner_read_them)
{
    struct test_server *server = test_server_start(NULL);
    const char *path = textf("/v1/jobs/%s/logs?follow=true", running_job(server));
    cr_assert_eq(server_ask(server, .path = path, .token = server_token(server, "bob", "user"))->status, 403);
    cr_assert_eq(server_ask(server, .path = path, .token = server_token(server, "ada", "reader"))->status, 403);

    const cJSON *ada = server_call(server, "POST", "/v1/tokens", "{'user': 'ada'}");
    const char *other_node = server_token(server, "n2", "node");
    struct reply *reader =
        server_begin(server, (struct question){.path = path, .token = json_get_text(ada, "token", NULL)});
    const cJSON *read = await_read(server);
    const char *forged = textf("/v1/nodes/n2/logs/%s", json_get_text(read, "id", NULL));
    cr_assert_eq(server_ask(server, "POST", forged, "forged", .token = other_node)->status, 404);
    cr_assert_eq(send_chunk(server, read, "more=true", "true"), 200);

    server_call(server, "DELETE", textf("/v1/tokens/%s", json_get_text(ada, "id", NULL)), NULL);
    cr_assert_eq(send_chunk(server, read, "more=true", "after the token was revoked"), 404);
    cr_assert_not(reply_wait(reader)->is_whole);
    cr_assert_str_eq(reader->body->str, "true");
    test_server_stop(server);
}
