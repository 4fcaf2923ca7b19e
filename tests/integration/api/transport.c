#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "integration/cli/shell.h"
#include "support/certificate.h"
#include "support/folder.h"
#include "support/port.h"
#include "support/redis.h"
#include "support/server.h"
#include "support/wait.h"

TestSuite(transport, .timeout = 120);

#define AS_ADMIN "Host: test\r\nAuthorization: Bearer " TEST_ADMIN_TOKEN "\r\n"

enum { KIB = 1 << 10, MIB = 1 << 20, PARKED = 500 };

static int connect_and_send(const struct test_server *server, const char *text)
{
    int connection = port_connect(server->port);
    cr_assert_geq(connection, 0);
    cr_assert_eq(send(connection, text, strlen(text), MSG_NOSIGNAL), (ssize_t)strlen(text));
    return connection;
}

/* Of a short answer, which arrives in one piece; 0 if the connection was closed. */
static int read_status(int connection)
{
    char answer[2048] = "";
    return recv(connection, answer, sizeof answer - 1, 0) > 0 ? (int)strtol(answer + strlen("HTTP/1.1"), NULL, 10) : 0;
}

static const char *job_of_size(int size)
{
    return jsonf("%-*s", size, "{'command': 'true'}");
}

Test(transport, refusals_are_json_with_the_headers_that_http_asks_for)
{
    struct test_server *server = test_server_start(NULL);
    struct reply *reply = server_ask(server, .path = "/v1/jobs", .token = "");
    cr_assert_eq(reply->status, 401);
    cr_assert_str_eq(reply_header(reply, "WWW-Authenticate"), "Bearer");

    reply = server_ask(server, "PUT", "/v1/jobs");
    cr_assert_str_eq(reply_error(reply, "code"), "method_not_allowed");
    cr_assert(strstr(reply_header(reply, "Allow"), "POST"));

    cr_assert_eq(server_ask(server, .path = "/v1/nothing")->status, 404);
    cr_assert_eq(server_ask(server, .path = "/v1/nothing", .token = "")->status, 401);
    cr_assert_eq(server_ask(server, .path = "/nothing", .token = "")->status, 404);
    cr_assert_eq(server_ask(server, .path = "/v1/jobs/a%00b")->status, 400);
    cr_assert_eq(server_ask(server, "POST", "/v1/jobs", "{")->status, 400);
    cr_assert_str_eq(reply_error(server_ask(server, .path = "/v1/jobs?stat=x"), "field"), "stat");
    reply = server_ask(server, "POST", "/v1/jobs", job_of_size(0), .header = textf("Idempotency-Key: %0256d", 0));
    cr_assert_str_eq(reply_error(reply, "field"), "Idempotency-Key");
    cr_assert_eq(read_status(connect_and_send(server, "HEAD /healthz HTTP/1.1\r\nHost: test\r\n\r\n")), 200);
    test_server_stop(server);
}

Test(transport, a_body_past_the_limit_is_413_however_it_is_sent)
{
    struct test_server *server = test_server_start(NULL);
    cr_assert_eq(server_ask(server, "POST", "/v1/jobs", job_of_size(8 * MIB))->status, 201);
    const char *ways[] = {"Expect:", "Expect: 100-continue", "Transfer-Encoding: chunked"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        struct reply *reply = server_ask(server, "POST", "/v1/jobs", job_of_size(8 * MIB + 1), .header = ways[i]);
        cr_assert_str_eq(reply_error(reply, "code"), "too_large", "%s", ways[i]);
    }
    const char *head_alone = "POST /v1/jobs HTTP/1.1\r\n" AS_ADMIN "Content-Length: 9000000000\r\n\r\n";
    cr_assert_eq(read_status(connect_and_send(server, head_alone)), 413);
    cr_assert_eq(server_ask(server, "POST", "/v1/jobs", job_of_size(MIB), .token = "wrong")->status, 401);
    test_server_stop(server);
}

Test(transport, a_long_url_is_served_up_to_the_limit_and_refused_past_it)
{
    struct test_server *server = test_server_start(NULL);
    cr_assert_eq(server_ask(server, .path = textf("/v1/jobs?id=%030000d", 0))->status, 200);
    cr_assert_eq(server_ask(server, .path = textf("/v1/jobs?id=%050000d", 0))->status, 414);
    test_server_stop(server);
}

/* A header of so many bytes, in cookies of `each` bytes. */
static const char *cookies(int bytes, int each)
{
    g_autoptr(GString) header = g_string_new("Cookie: ");
    while ((int)header->len < bytes)
        g_string_append_printf(header, "c=%0*d; ", each - (int)strlen("c=; "), 0);
    return textf("%.*s", bytes, header->str);
}

Test(transport, a_request_may_have_32_kib_of_headers_and_is_told_when_it_has_more)
{
    struct test_server *server = test_server_start(NULL);
    const char *headers[] = {cookies(32 * KIB, 4000), cookies(32 * KIB, 8), textf("X-Identity: %032000d", 0)};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        cr_expect_eq(server_ask(server, .path = "/", .header = headers[i])->status, 200);
        cr_expect_eq(server_ask(server, "POST", "/v1/jobs", job_of_size(MIB), .header = headers[i])->status, 201);
        struct reply *events = server_begin(server, (struct question){.path = "/v1/events", .header = headers[i]});
        WAIT_UNTIL(strstr(reply_poll(events)->body->str, ": waiting"));
    }
    struct reply *refusal = server_ask(server, "POST", "/v1/jobs", job_of_size(0), .header = cookies(34 * KIB, 4000));
    cr_expect_eq(refusal->status, 431);
    cr_expect(strstr(reply_error(refusal, "message"), "cookies"));
    cr_expect_eq(server_ask(server, .path = "/", .header = cookies(60 * KIB, 4000))->status, 431);
    test_server_stop(server);
}

Test(transport, headers_that_just_fill_the_buffer_are_refused_like_the_rest)
{
    struct certificate own = certificate_make("server");
    struct test_server *servers[] = {test_server_start(NULL),
                                     test_server_start(WORDS("--tls-cert", own.cert_path, "--tls-key", own.key_path))};
    for (size_t i = 0; i < G_N_ELEMENTS(servers); i++) {
        for (int bytes = 38 * KIB; bytes < 40 * KIB; bytes += 100)
            cr_expect_eq(server_ask(servers[i], .path = "/", .header = cookies(bytes, 4000))->status, 431, "%d bytes",
                         bytes);
        test_server_stop(servers[i]);
    }
}

static int resident_kib(const struct process *process)
{
    g_autofree char *status = NULL;
    cr_assert(g_file_get_contents(textf("/proc/%d/status", process->pid), &status, NULL, NULL));
    return (int)strtol(strstr(status, "RssAnon:") + strlen("RssAnon:"), NULL, 10);
}

static void send_heartbeat(int connection, int node, const char *body)
{
    const char *text = textf("POST /v1/nodes/n%d/heartbeat HTTP/1.1\r\n" AS_ADMIN "Content-Length: %zu\r\n\r\n%s", node,
                             strlen(body), body);
    cr_assert_eq(send(connection, text, strlen(text), MSG_NOSIGNAL), (ssize_t)strlen(text));
}

Test(transport, a_heartbeat_that_is_held_on_a_reused_connection_keeps_little_of_its_buffer)
{
    if (g_getenv("TSAN_OPTIONS"))
        cr_skip_test("ThreadSanitizer keeps its shadow of the pages that are given back");
    struct test_server *server = test_server_start(NULL);
    int before_kib = resident_kib(server->process), connections[PARKED];
    for (int i = 0; i < PARKED; i++)
        send_heartbeat(connections[i] = port_connect(server->port), i, jsonf("{'resources': {'cpu': 1}}"));
    for (int i = 0; i < PARKED; i++) {
        cr_assert_eq(read_status(connections[i]), 200);
        send_heartbeat(connections[i], i, jsonf("{'wait': 30}"));
    }
    WAIT_UNTIL(server_metric(server, "berth_http_held_requests") == PARKED);
    /* A whole buffer is 40 KiB. A trimmed one is 8, and the node and a sanitizer's bookkeeping add to that. */
    WAIT_UNTIL(resident_kib(server->process) - before_kib < PARKED * 28);

    server_submit(server, jsonf("{'command': 'true', 'count': %d}", PARKED));
    for (int i = 0; i < PARKED; i++)
        cr_assert_eq(read_status(connections[i]), 200);
    test_server_stop(server);
}

/* All that the server sends before it closes the connection. */
static const char *read_to_end(int connection)
{
    g_autoptr(GString) all = g_string_new(NULL);
    char piece[4096];
    for (ssize_t length; (length = recv(connection, piece, sizeof piece, 0)) > 0;)
        g_string_append_len(all, piece, length);
    close(connection);
    return textf("%s", all->str);
}

Test(transport, the_answer_to_head_has_no_body_and_leaves_no_stream_open)
{
    struct test_server *server = shell_cluster();
    const char *ended = shell_ok("berth submit -- echo words");
    const char *running = shell_ok("berth submit -- sh -c 'echo words; sleep 100'");
    shell_ok("berth wait %s", ended);
    const char *paths[] = {"/v1/events", "/v1/backup", "/v1/jobs", textf("/v1/jobs/%s/logs", ended),
                           textf("/v1/jobs/%s/logs?follow=true", running)};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        const char *request = textf("HEAD %s HTTP/1.1\r\n" AS_ADMIN "Connection: close\r\n\r\n", paths[i]);
        const char *answer = read_to_end(connect_and_send(server, request));
        cr_assert(g_str_has_prefix(answer, "HTTP/1.1 200"), "%s: %s", paths[i], answer);
        cr_expect_str_eq(strstr(answer, "\r\n\r\n"), "\r\n\r\n", "%s", paths[i]);
    }
    shell_stop();
}

Test(transport, requests_that_are_broken_or_broken_off_leave_the_server_well)
{
    struct test_server *server = test_server_start(NULL);
    const char *texts[] = {
        "\r\n\r\nnonsense\r\n\r\n",
        "GET\r\n\r\n",
        "GET  HTTP/1.1\r\n\r\n",
        "GET /v1/jobs HTTP/9.9\r\n\r\n",
        "GET /v1/jobs HTTP/1.1\r\nHost",
        "GET /v1/jobs HTTP/1.1\r\nno colon\r\n\r\n",
        "GET /v1/events HTTP/1.1\r\n" AS_ADMIN "\r\n",
        "HEAD /v1/events HTTP/1.1\r\n" AS_ADMIN "\r\n",
        "POST /v1/jobs HTTP/1.1\r\n" AS_ADMIN "Content-Length: 100\r\n\r\n{",
        "POST /v1/jobs HTTP/1.1\r\n" AS_ADMIN "Content-Length: many\r\n\r\n",
        "POST /v1/jobs HTTP/1.1\r\n" AS_ADMIN "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\nzz\r\n",
        "POST /v1/jobs HTTP/1.1\r\n" AS_ADMIN "Content-Length: 2\r\n\r\n{}",
        textf("GET /%050000d HTTP/1.1\r\n\r\n", 0),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        close(connect_and_send(server, texts[i]));
    WAIT_UNTIL(server_metric(server, jsonf("berth_http_requests_total{method='POST',route='/v1/jobs',code='422'}")) ==
               1);
    cr_assert_null(json_first(json_get(server_get(server, "/v1/jobs"), "items")));
    test_server_stop(server);
}

/* The library's own thread stalls on this. */
Test(transport, exactly_128_requests_that_are_ready_at_once_are_all_answered)
{
    static const char request[] = "GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n";
    struct test_server *server = test_server_start(NULL);
    int connections[128];
    for (size_t i = 0; i < G_N_ELEMENTS(connections); i++)
        cr_assert_eq(read_status(connections[i] = connect_and_send(server, request)), 200);
    process_signal(server->process, SIGSTOP);
    for (size_t i = 0; i < G_N_ELEMENTS(connections); i++)
        cr_assert_gt(send(connections[i], request, strlen(request), 0), 0);
    process_signal(server->process, SIGCONT);
    for (size_t i = 0; i < G_N_ELEMENTS(connections); i++)
        cr_assert_eq(read_status(connections[i]), 200);
    test_server_stop(server);
}

Test(transport, slow_idle_and_waiting_clients_do_not_shut_heartbeats_out)
{
    static const char beat[] = "POST /v1/nodes/n1/heartbeat HTTP/1.1\r\n" AS_ADMIN "Content-Length: 0\r\n\r\n";
    struct test_server *server = test_server_start(NULL);
    test_server_stop(server);
    char **argv = server->process->argv;
    g_autofree char *command = g_strjoinv("' '", argv);
    server->process = process_start("cramped", WORDS("sh", "-c", textf("ulimit -n 160; exec '%s'", command)),
                                    WORDS("BERTH_ADMIN_TOKEN=" TEST_ADMIN_TOKEN));
    WAIT_UNTIL(test_server_is_ready(server));
    server_beat(server, "n1", "{'resources': {'cpu': 1}}");
    const char *job = server_submit(server, "{'command': 'true', 'held': true}");
    int node = connect_and_send(server, beat);
    cr_assert_eq(read_status(node), 200);

    const char *floods[] = {
        "",
        "GET /v1/jo",
        "GET /v1/cluster HTTP/1.1\r\n" AS_ADMIN "\r\n",
        "GET /v1/events HTTP/1.1\r\n" AS_ADMIN "\r\n",
        textf("GET /v1/jobs/%s?wait=1h HTTP/1.1\r\n" AS_ADMIN "\r\n", job),
    };
    for (size_t kind = 0; kind < G_N_ELEMENTS(floods); kind++) {
        for (int i = 0; i < 120; i++)
            connect_and_send(server, floods[kind]);
        cr_assert_eq(read_status(connect_and_send(server, beat)), 200, "a new connection, after '%s'", floods[kind]);
        cr_assert_gt(send(node, beat, strlen(beat), MSG_NOSIGNAL), 0);
        cr_assert_eq(read_status(node), 200, "the old connection, after '%s'", floods[kind]);
    }
    cr_assert_gt(server_metric(server, "berth_http_connections_displaced_total"), 0);
    test_server_stop(server);
}

Test(transport, with_a_certificate_it_speaks_only_tls_and_still_holds_and_streams)
{
    struct certificate own = certificate_make("server");
    struct test_server *server = test_server_start(WORDS("--tls-cert", own.cert_path, "--tls-key", own.key_path));
    struct reply *events = server_begin(server, (struct question){.path = "/v1/events"});
    WAIT_UNTIL(reply_poll(events)->body->len > 0);
    const char *job = server_submit(server, job_of_size(MIB));
    struct reply *wait = server_begin_held(server, (struct question){.path = textf("/v1/jobs/%s?wait=1h", job)});
    server_call(server, "DELETE", textf("/v1/jobs/%s", job), NULL);
    cr_assert_str_eq(json_get_text(reply_wait(wait)->json, "state", ""), "cancelled");
    WAIT_UNTIL(strstr(reply_poll(events)->body->str, "\"state\":\"cancelled\""));
    cr_assert_neq(read_status(connect_and_send(server, "GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n")), 200);
    test_server_stop(server);
}

static void expect_refusal(const char *const *flags, const char *const *env, const char *words)
{
    struct process *process = test_server_launch(flags, env)->process;
    cr_assert_neq(process_wait(process), 0);
    cr_assert(process_printed(process, words), "%s", process_log(process));
    cr_assert_not(process_printed(process, "Sanitizer"), "%s", process_log(process));
}

Test(transport, a_bad_setting_stops_the_start_and_is_named)
{
    const char *certificate = certificate_make("server").cert_path, *other_key = certificate_make("other").key_path;
    expect_refusal(WORDS("--tls-cert", certificate), NULL, "--tls-key");
    expect_refusal(WORDS("--tls-cert", certificate, "--tls-key", folder_path("missing")), NULL, "missing");
    expect_refusal(WORDS("--tls-cert", certificate, "--tls-key", other_key), NULL, "other.key");
    expect_refusal(WORDS("--listen", "7878"), NULL, "HOST:PORT");
    expect_refusal(NULL, WORDS("BERTH_ADMIN_TOKEN=short"), "16 characters");
    expect_refusal(WORDS("--redis", textf("unix://%s", folder_path("socket"))), NULL, "BERTH_ADMIN_TOKEN");

    struct test_server *server = test_server_start(NULL);
    expect_refusal(WORDS("--listen", textf("127.0.0.1:%d", server->port)), NULL, "--listen");
    test_server_stop(server);
}

static const char *keyed_submission(int number)
{
    return textf("POST /v1/jobs HTTP/1.1\r\n" AS_ADMIN "Idempotency-Key: %d\r\nContent-Length: 19\r\n\r\n%s", number,
                 job_of_size(0));
}

Test(transport, a_write_whose_client_resets_before_the_commit_takes_effect_once)
{
    enum { WRITES = 20 };
    struct redis *redis = redis_start(NULL);
    struct test_server *server = test_server_start(WORDS("--redis", redis->url));
    process_signal(redis->process, SIGSTOP);
    for (int number = 0; number < WRITES; number++) {
        int connection = connect_and_send(server, keyed_submission(number));
        /* By this answer the server has read the write. */
        cr_assert_eq(read_status(connect_and_send(server, "GET /nothing HTTP/1.1\r\nHost: test\r\n\r\n")), 404);
        setsockopt(connection, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = true}, sizeof(struct linger));
        close(connection);
    }
    process_signal(redis->process, SIGCONT);
    cr_assert_eq(cJSON_GetArraySize(json_get(server_get(server, "/v1/jobs"), "items")), WRITES);
    for (int number = 0; number < WRITES; number++)
        cr_expect_eq(read_status(connect_and_send(server, keyed_submission(number))), 200);
    test_server_stop(server);
}

Test(transport, more_writes_than_may_linger_are_all_answered_by_a_late_commit_or_a_prompt_one)
{
    enum { WRITES = 300 };
    struct redis *redis = redis_start(NULL);
    struct test_server *server = test_server_start(WORDS("--redis", redis->url));
    int connections[WRITES];
    process_signal(redis->process, SIGSTOP);
    for (int number = 0; number < WRITES; number++)
        connections[number] = connect_and_send(server, keyed_submission(number));
    process_signal(redis->process, SIGCONT);
    for (int number = 0; number < WRITES; number++) {
        cr_assert_eq(read_status(connections[number]), 201);
        const char *next = keyed_submission(WRITES + number);
        cr_assert_gt(send(connections[number], next, strlen(next), MSG_NOSIGNAL), 0);
    }
    for (int number = 0; number < WRITES; number++)
        cr_assert_eq(read_status(connections[number]), 201);
    test_server_stop(server);
}
