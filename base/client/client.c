#include "base/client/client.h"

#include "base/client/failure.h"
#include "base/client/guard.h"
#include "base/client/servers.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { CONNECT_TIMEOUT_MS = 5000, KEEPALIVE_S = 15, CONNECTIONS_KEPT = 16 };

struct client {
    CURLM *multi;
    GArray *servers;
    unsigned current;
    char *authorization; /* the whole header, or NULL */
    char *ca_cert;
    char *token_dir;
    atomic_bool interrupted;
    int wake_fd;
};

struct client_call {
    struct client *client;
    CURL *easy;
    struct curl_slist *headers;
    struct guard guard;
    char *path;
    GString *sent, *received;
    bool (*on_data)(void *context, struct bytes data);
    void *context;

    unsigned server, servers_left;
    bool only_connects, repeatable, streamed, had_enough, done, failed;
    struct error error;
    char detail[CURL_ERROR_SIZE];
};

static bool check_config(const struct client_config *config, struct error *error)
{
    for (const char *letter = config->token; letter && *letter; letter++)
        if (!g_ascii_isprint(*letter))
            return error_invalid(error, "token", "the token holds a line break or a character that is not ASCII");
    if (config->ca_cert && access(config->ca_cert, R_OK) != 0)
        return error_system(error, "cannot read the CA certificate %s", config->ca_cert);
    return true;
}

/* Takes `servers` and `authorization`. */
static struct client *create(GArray *servers, char *authorization, const char *ca_cert, const char *token_dir,
                             struct error *error)
{
    struct client *client = g_new0(struct client, 1);
    client->servers = servers;
    client->authorization = authorization;
    client->ca_cert = g_strdup(ca_cert);
    client->token_dir = g_strdup(token_dir);
    client->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    client->multi = curl_multi_init();
    if (client->wake_fd < 0 || !client->multi) {
        error_system(error, "cannot set up the HTTP client");
        client_free(client);
        return NULL;
    }
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)CONNECTIONS_KEPT);
    return client;
}

struct client *client_new(const struct client_config *config, struct error *error)
{
    GArray *servers = check_config(config, error) ? servers_parse(config->servers, error) : NULL;
    if (!servers)
        return NULL;
    bool has_token = config->token && *config->token;
    return create(servers, has_token ? g_strconcat("Authorization: Bearer ", config->token, NULL) : NULL,
                  config->ca_cert, config->token_dir, error);
}

struct client *client_copy(const struct client *client, struct error *error)
{
    struct client *copy = create(g_array_ref(client->servers), g_strdup(client->authorization), client->ca_cert,
                                 client->token_dir, error);
    if (copy)
        copy->current = client->current;
    return copy;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    curl_multi_cleanup(client->multi);
    curl_global_cleanup();
    if (client->wake_fd >= 0)
        close(client->wake_fd);
    g_array_unref(client->servers);
    g_free(client->authorization);
    g_free(client->ca_cert);
    g_free(client->token_dir);
    g_free(client);
}

static const struct server_address *server_at(const struct client *client, unsigned index)
{
    return &g_array_index(client->servers, struct server_address, index);
}

void client_move_on(struct client *client)
{
    client->current = (client->current + 1) % client->servers->len;
}

void client_interrupt(struct client *client)
{
    int saved = errno;
    client->interrupted = true;
    eventfd_write(client->wake_fd, 1);
    errno = saved;
}

static bool is_success(int status)
{
    return status / 100 == 2;
}

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct client_call *call = context;
    size_t length = size * count;
    if (!call->on_data || !is_success(client_call_status(call))) {
        g_string_append_len(call->received, data, (gssize)length);
        return length;
    }
    call->streamed = true;
    call->had_enough = !call->on_data(call->context, (struct bytes){data, length});
    return call->had_enough ? 0 : length;
}

static void try_server(struct client_call *call, unsigned index)
{
    const struct server_address *server = server_at(call->client, index);
    g_autofree char *url = g_strconcat(server->url, call->path, NULL);
    call->server = index;
    call->servers_left--;
    g_string_truncate(call->received, 0);
    curl_easy_setopt(call->easy, CURLOPT_URL, url);
    curl_easy_setopt(call->easy, CURLOPT_PROXY, server->is_loopback ? "" : NULL);
    if (call->client->token_dir)
        guard_begin(&call->guard, call->easy, call->client->token_dir, server);
    curl_multi_add_handle(call->client->multi, call->easy);
}

static void set_headers(struct client_call *call, const struct client_request *request)
{
    g_autofree char *key =
        request->idempotency_key ? g_strconcat("Idempotency-Key: ", request->idempotency_key, NULL) : NULL;
    const char *type = request->json ? "Content-Type: application/json" : "Content-Type:";
    const char *headers[] = {call->client->authorization, key, request->header, type, "Expect:"};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        if (headers[i])
            call->headers = curl_slist_append(call->headers, headers[i]);
    curl_easy_setopt(call->easy, CURLOPT_HTTPHEADER, call->headers);
    curl_easy_setopt(call->easy, CURLOPT_USERAGENT, "berth/" BERTH_VERSION);
}

static void set_body(struct client_call *call, const struct client_request *request)
{
    char *printed = request->json ? cJSON_PrintUnformatted(request->json) : NULL;
    call->sent = printed ? g_string_new(printed) : g_string_new_len(request->body.data, (gssize)request->body.length);
    cJSON_free(printed);
    curl_easy_setopt(call->easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(call->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->sent->len);
    curl_easy_setopt(call->easy, CURLOPT_POSTFIELDS, call->sent->str);
}

static void set_transport(struct client_call *call, int64_t timeout_ms)
{
    CURL *easy = call->easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, call);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->detail);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(timeout_ms == 0 ? CLIENT_TIMEOUT_MS : MAX(timeout_ms, 0)));
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_S);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_S);
    if (call->only_connects) {
        curl_easy_setopt(easy, CURLOPT_CONNECT_ONLY, 1L);
        curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
        curl_easy_setopt(easy, CURLOPT_HTTPPROXYTUNNEL, 1L);
    }
    if (call->client->ca_cert) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, call->client->ca_cert);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
}

static unsigned index_of(const struct client *client, const char *url)
{
    unsigned index = 0;
    while (index + 1 < client->servers->len && strcmp(server_at(client, index)->url, url) != 0)
        index++;
    return index;
}

struct client_call *client_start(struct client *client, const struct client_request *request)
{
    const char *method = request->method ? request->method : "GET";
    struct client_call *call = g_new(struct client_call, 1);
    *call = (struct client_call){
        .client = client,
        .easy = curl_easy_init(),
        .path = g_strdup(request->path),
        .received = g_string_new(NULL),
        .on_data = request->on_data,
        .context = request->context,
        .servers_left = request->server ? 1 : client->servers->len,
        .only_connects = request->only_connects,
        .repeatable = request->idempotency_key || strcmp(method, "POST") != 0,
    };
    set_transport(call, request->timeout_ms);
    set_headers(call, request);
    if (strcmp(method, "GET") != 0)
        set_body(call, request);
    try_server(call, request->server ? index_of(client, request->server) : client->current);
    return call;
}

/* Whether another server might do better. One that cannot reach a node speaks for them all. */
static bool is_fault_of_server(const struct error *error)
{
    return error->kind == ERROR_UNAVAILABLE && strcmp(error->code, "node_unreachable") != 0;
}

static bool may_move_on(const struct client_call *call)
{
    long sent_bytes = 0;
    curl_easy_getinfo(call->easy, CURLINFO_REQUEST_SIZE, &sent_bytes);
    return call->servers_left > 0 && !call->streamed && (call->repeatable || sent_bytes == 0);
}

static bool judge(struct client_call *call, CURLcode code)
{
    const char *server = client_call_server(call);
    if (guard_stopped(&call->guard, code))
        return failure_of_guard(server, call->client->token_dir, &call->error);
    if (code != CURLE_OK && !call->had_enough)
        return failure_of_transfer(server, code, call->detail, &call->error);
    int status = client_call_status(call);
    return is_success(status) || failure_of_answer(server, status, bytes_of(call->received),
                                                   call->client->authorization != NULL, &call->error);
}

static void end_try(struct client_call *call, CURLcode code)
{
    struct client *client = call->client;
    /* Removing the handle would close its connection. */
    if (call->only_connects && code == CURLE_OK) {
        call->done = true;
        return;
    }
    curl_multi_remove_handle(client->multi, call->easy);
    call->failed = !judge(call, code);
    if (call->failed && is_fault_of_server(&call->error)) {
        unsigned next = (call->server + 1) % client->servers->len;
        if (client->current == call->server)
            client->current = next;
        if (may_move_on(call)) {
            try_server(call, next);
            return;
        }
    }
    call->done = true;
}

static void perform(struct client *client)
{
    int count;
    curl_multi_perform(client->multi, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(client->multi, &count));) {
        char *call;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
        end_try((struct client_call *)(void *)call, message->data.result);
    }
}

bool client_wait(struct client *client, struct pollfd *watched, unsigned watched_count, int64_t timeout_ms)
{
    g_assert(watched_count <= CLIENT_WATCH_MAX);
    struct curl_waitfd fds[CLIENT_WATCH_MAX + 1] = {{.fd = client->wake_fd, .events = CURL_WAIT_POLLIN}};
    for (unsigned i = 0; i < watched_count; i++) {
        fds[i + 1].fd = watched[i].fd;
        fds[i + 1].events = (short)((watched[i].events & POLLIN ? CURL_WAIT_POLLIN : 0) |
                                    (watched[i].events & POLLOUT ? CURL_WAIT_POLLOUT : 0));
    }
    /* libcurl shortens the wait when a call has something to do, such as being sent. */
    curl_multi_poll(client->multi, fds, watched_count + 1, timeout_ms < 0 ? INT_MAX : (int)MIN(timeout_ms, INT_MAX),
                    NULL);
    perform(client);
    /* libcurl does not pass on a hang-up or an error, which would then end every wait and never be seen. */
    if (watched_count > 0)
        poll(watched, watched_count, 0);
    eventfd_t ignored;
    if (fds[0].revents)
        eventfd_read(client->wake_fd, &ignored);
    return !atomic_exchange(&client->interrupted, false);
}

bool client_send(struct client *client, const struct client_request *request, cJSON **answer, struct error *error)
{
    struct client_call *call = client_start(client, request);
    bool interrupted = false;
    while (!call->done && !interrupted)
        interrupted = !client_wait(client, NULL, 0, CLIENT_NO_TIMEOUT);
    if (call->done && interrupted)
        client_interrupt(client);
    bool succeeded = call->done ? client_call_result(call, answer, error)
                                : error_set_code(error, ERROR_UNAVAILABLE, CLIENT_INTERRUPTED, "interrupted");
    client_call_free(call);
    return succeeded;
}

bool client_call_is_done(const struct client_call *call)
{
    return call->done;
}

bool client_call_result(const struct client_call *call, cJSON **answer, struct error *error)
{
    g_assert(call->done);
    if (call->failed) {
        *error = call->error;
        return false;
    }
    if (!answer)
        return true;
    *answer =
        call->received->len ? cJSON_ParseWithLength(call->received->str, call->received->len) : cJSON_CreateObject();
    return *answer ||
           failure_of_answer(client_call_server(call), client_call_status(call), bytes_of(call->received), true, error);
}

int client_call_status(const struct client_call *call)
{
    long status = 0;
    curl_easy_getinfo(call->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

struct bytes client_call_body(const struct client_call *call)
{
    return bytes_of(call->received);
}

const char *client_call_server(const struct client_call *call)
{
    return server_at(call->client, call->server)->url;
}

void client_call_free(struct client_call *call)
{
    if (!call)
        return;
    if (!call->done)
        curl_multi_remove_handle(call->client->multi, call->easy);
    curl_easy_cleanup(call->easy);
    guard_end(&call->guard);
    curl_slist_free_all(call->headers);
    if (call->sent)
        g_string_free(call->sent, TRUE);
    g_string_free(call->received, TRUE);
    g_free(call->path);
    g_free(call);
}

const char *client_authorization(const struct client *client)
{
    return client->authorization;
}

void *client_call_handle(const struct client_call *call)
{
    return call->easy;
}
