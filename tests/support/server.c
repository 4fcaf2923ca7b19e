#include "support/server.h"

#include <curl/curl.h>
#include <signal.h>
#include <string.h>

#include "support/folder.h"
#include "support/port.h"
#include "support/wait.h"

struct transfer {
    struct reply reply;
    CURL *curl;
    struct curl_slist *headers;
    size_t length;
};

static CURLM *transfers;

/* Keeps it reachable, so that it is no leak. */
static void *keep(void *pointer)
{
    static GPtrArray *kept;
    kept = kept ? kept : g_ptr_array_new();
    g_ptr_array_add(kept, pointer);
    return pointer;
}

const char *textf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep(text);
}

const char *jsonf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep(g_strdelimit(text, "'", '"'));
}

static size_t on_head(char *data, size_t one G_GNUC_UNUSED, size_t length, void *context)
{
    struct reply *reply = context;
    if (length > strlen("HTTP/1.1 ") && strncmp(data, "HTTP/1.1 ", strlen("HTTP/1.1 ")) == 0)
        reply->status = (int)strtol(data + strlen("HTTP/1.1 "), NULL, 10);
    g_string_append_len(reply->head, data, (gssize)length);
    return length;
}

static size_t on_body(char *data, size_t one G_GNUC_UNUSED, size_t length, void *reply)
{
    g_string_append_len(((struct reply *)reply)->body, data, (gssize)length);
    return length;
}

void reply_abandon(struct reply *reply)
{
    struct transfer *transfer = (struct transfer *)reply;
    if (reply->is_done)
        return;
    reply->is_done = true;
    curl_multi_remove_handle(transfers, transfer->curl);
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->headers);
}

struct reply *reply_poll(struct reply *reply)
{
    int count;
    curl_multi_perform(transfers, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(transfers, &count));) {
        struct reply *done;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &done);
        done->is_whole = message->data.result == CURLE_OK;
        done->json = done->is_whole ? cJSON_ParseWithLength(done->body->str, done->body->len) : NULL;
        reply_abandon(done);
    }
    return reply;
}

static void move_on_until(struct reply *reply, bool (*condition)(const struct transfer *))
{
    int64_t deadline_ms = clock_monotonic_ms() + WAIT_TIMEOUT_MS;
    while (!reply_poll(reply)->is_done && !(condition && condition((struct transfer *)reply))) {
        if (clock_monotonic_ms() > deadline_ms)
            cr_assert_fail("no whole answer in time; so far: %s%s", reply->head->str, reply->body->str);
        curl_multi_poll(transfers, NULL, 0, WAIT_PAUSE_US / 1000, NULL);
    }
}

struct reply *reply_wait(struct reply *reply)
{
    move_on_until(reply, NULL);
    return reply;
}

static bool has_left(const struct transfer *transfer)
{
    long head;
    curl_off_t body;
    curl_easy_getinfo(transfer->curl, CURLINFO_REQUEST_SIZE, &head);
    curl_easy_getinfo(transfer->curl, CURLINFO_SIZE_UPLOAD_T, &body);
    return head > 0 && (size_t)body >= transfer->length;
}

static struct curl_slist *headers_of(const struct question *question)
{
    const char *token = question->token ? question->token : TEST_ADMIN_TOKEN;
    struct curl_slist *headers = *token ? curl_slist_append(NULL, textf("Authorization: Bearer %s", token)) : NULL;
    return question->header ? curl_slist_append(headers, question->header) : headers;
}

struct reply *server_begin(const struct test_server *server, struct question question)
{
    signal(SIGPIPE, SIG_IGN);
    transfers = transfers ? transfers : curl_multi_init();
    struct transfer *transfer = keep(g_new0(struct transfer, 1));
    transfer->reply = (struct reply){.head = g_string_new(NULL), .body = g_string_new(NULL)};
    transfer->headers = headers_of(&question);

    CURL *curl = transfer->curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, server->url);
    curl_easy_setopt(curl, CURLOPT_REQUEST_TARGET, question.path);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, question.method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_head);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    if (server->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, server->ca_file);
    if (question.body) {
        transfer->length = question.body_length ? question.body_length : strlen(question.body);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->length);
        curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, question.body);
    }
    curl_multi_add_handle(transfers, curl);
    move_on_until(&transfer->reply, has_left);
    return &transfer->reply;
}

const char *reply_header(const struct reply *reply, const char *name)
{
    const char *start = textf("\n%s: ", name);
    const char *line = strcasestr(reply->head->str, start);
    return line ? keep(g_strndup(line + strlen(start), strcspn(line + strlen(start), "\r"))) : NULL;
}

const char *reply_error(const struct reply *reply, const char *part)
{
    return json_get_text(json_get(reply->json, "error"), part, "");
}

const cJSON *server_call(const struct test_server *server, const char *method, const char *path, const char *body)
{
    const struct reply *reply = server_ask(server, method, path, body ? jsonf("%s", body) : NULL);
    if (reply->status / 100 != 2)
        cr_assert_fail("%s %s: %d %s\n%s", method, path, reply->status, reply->body->str, process_log(server->process));
    return reply->json;
}

const cJSON *server_get(const struct test_server *server, const char *path)
{
    return server_call(server, "GET", path, NULL);
}

const char *server_submit(const struct test_server *server, const char *job)
{
    return json_get_text(server_call(server, "POST", "/v1/jobs", job), "id", NULL);
}

const char *server_token(const struct test_server *server, const char *user, const char *role)
{
    const char *body = textf("{'user': '%s', 'role': '%s'}", user, role);
    return json_get_text(server_call(server, "POST", "/v1/tokens", body), "token", NULL);
}

double server_metric(const struct test_server *server, const char *sample)
{
    const char *start = textf("\n%s ", sample);
    const char *line = strstr(server_ask(server, .path = "/metrics")->body->str, start);
    return line ? g_ascii_strtod(line + strlen(start), NULL) : -1;
}

const cJSON *server_beat(const struct test_server *server, const char *node, const char *body)
{
    return server_call(server, "POST", textf("/v1/nodes/%s/heartbeat", node), body);
}

const char *server_run_attempt(const struct test_server *server, const char *node)
{
    const cJSON *order;
    WAIT_UNTIL((order = json_first(json_get(server_beat(server, node, "{'resources': {'cpu': 1}}"), "start"))));
    const char *attempt = json_get_text(order, "id", NULL);
    server_beat(server, node, textf("{'running': ['%s']}", attempt));
    return attempt;
}

struct reply *server_begin_held(const struct test_server *server, struct question question)
{
    double before = server_metric(server, "berth_http_held_requests");
    struct reply *reply = server_begin(server, question);
    WAIT_UNTIL(server_metric(server, "berth_http_held_requests") > before || reply->is_done);
    cr_assert_not(reply->is_done, "%s was not held: %s", question.path, reply->body->str);
    return reply;
}

struct test_server *test_server_launch(const char *const *flags, const char *const *env)
{
    struct test_server *server = keep(g_new0(struct test_server, 1));
    server->port = port_reserve();
    server->data_dir = folder_path("server-%d", server->port);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const char *program = g_getenv("BERTH_TEST_SERVER");
    g_strv_builder_add_many(builder, program ? program : BERTH_PROGRAM, "server", "--listen",
                            textf("127.0.0.1:%d", server->port), "--data-dir", server->data_dir, NULL);
    for (; flags && *flags; flags++) {
        g_strv_builder_add(builder, *flags);
        if (strcmp(*flags, "--tls-cert") == 0)
            server->ca_file = textf("%s", flags[1]);
    }
    g_snprintf(server->url, sizeof server->url, "%s://127.0.0.1:%d", server->ca_file ? "https" : "http", server->port);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    server->process = process_start("server", (const char *const *)argv, env);
    return server;
}

bool test_server_is_ready(const struct test_server *server)
{
    if (!process_is_running(server->process))
        cr_assert_fail("the server ended: %s", process_log(server->process));
    return server_ask(server, .path = "/readyz")->status == 200;
}

struct test_server *test_server_start(const char *const *flags)
{
    struct test_server *server = test_server_launch(flags, WORDS("BERTH_ADMIN_TOKEN=" TEST_ADMIN_TOKEN));
    WAIT_UNTIL(test_server_is_ready(server));
    return server;
}

void test_server_restart(struct test_server *server)
{
    process_restart(server->process);
    WAIT_UNTIL(test_server_is_ready(server));
}

void test_server_stop(struct test_server *server)
{
    int status = process_stop(server->process);
    cr_assert_eq(status, 0, "the server exited %d: %s", status, process_log(server->process));
}
