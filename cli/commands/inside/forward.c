/* Each connection to the local port is a stream, in a thread of its own. One more stream carries nothing, and only
 * lasts as long as the task and the user's right to enter it. */
#include "base/client/stream.h"
#include "cli/flags/encode.h"
#include "cli/remote.h"
#include "cli/text/terminal.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* More connections than that wait for their turn. */
enum { CONNECTIONS_MAX = 1024, ACCEPT_PAUSE_US = 100000, LOOK_PAUSE_US = 500000 };

struct forwarding {
    const char *task, *port;
    cJSON *parameters;
    struct client *model; /* which is only copied */
    int listener;
    uint16_t local;
    GThreadPool *connections;
    GThread *acceptor;
};

static void carry(void *socket_plus_one, void *context)
{
    const struct forwarding *forwarding = context;
    int fd = GPOINTER_TO_INT(socket_plus_one) - 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct client_stream stream = {
        forwarding->task, "forward", forwarding->parameters, {fd, fd, -1}, .is_socket = true};
    struct error error;
    struct client *client = client_copy(forwarding->model, &error);
    g_autoptr(cJSON) result = client ? client_stream_run(client, &stream, &error) : NULL;
    /* A reset, so that a cut answer does not look whole. */
    if (!result)
        setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    /* That the local program has hung up is no news. */
    if (!result && (!client || error.kind != ERROR_SYSTEM))
        terminal_note("berth: %s", error.message);
    client_free(client);
    close(fd);
}

/* Until the listener is shut down. */
static void *accept_connections(void *context)
{
    const struct forwarding *forwarding = context;
    for (int fd;
         (fd = accept4(forwarding->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0 || errno != EINVAL;) {
        if (fd >= 0)
            g_thread_pool_push(forwarding->connections, GINT_TO_POINTER(fd + 1), NULL);
        else
            g_usleep(ACCEPT_PAUSE_US);
    }
    return NULL;
}

static void on_change(void *context, const struct error *outage)
{
    struct forwarding *forwarding = context;
    if (outage)
        terminal_note("berth: the connection to the task is lost; connecting again");
    if (forwarding->acceptor)
        return;
    forwarding->acceptor = g_thread_new("accept", accept_connections, forwarding);
    printf("127.0.0.1:%u\n", forwarding->local);
    fflush(stdout);
    terminal_note("berth: http://127.0.0.1:%u leads to port %s of %s; Ctrl-C ends that", forwarding->local,
                  forwarding->port, forwarding->task);
}

static bool bind_port(int listener, uint16_t port)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    return bind(listener, (struct sockaddr *)&address, sizeof address) == 0;
}

/* Unless the port `is_named`, any other will do. */
static bool listen_on(struct forwarding *forwarding, uint16_t port, bool is_named, struct error *error)
{
    int listener = forwarding->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {0};
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        !(bind_port(listener, port) || (!is_named && bind_port(listener, 0))) || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        return error_system(error, "cannot listen on port %u; choose another as LOCAL:PORT", port);
    forwarding->local = ntohs(address.sin_port);
    return true;
}

/* A task on this very machine may be yet to listen on its port, which would then lead to itself. */
static bool read_ports(struct forwarding *forwarding, const char *text, bool may_be_local, struct error *error)
{
    const char *colon = strchr(text, ':'), *port = forwarding->port = colon ? colon + 1 : text;
    g_autofree char *first = g_strndup(text, colon ? (size_t)(colon - text) : 0);
    guint64 number = 0, local = 0;
    bool is_number = !port[strspn(port, G_CSET_DIGITS)];
    if (strchr(port, ':') || (is_number && !g_ascii_string_to_unsigned(port, 10, 1, UINT16_MAX, &number, NULL)) ||
        (colon && !g_ascii_string_to_unsigned(first, 10, 0, UINT16_MAX, &local, NULL)))
        return flag_misuse(error, "\"%s\" is not [LOCAL:]PORT, such as 8888, 9000:8888 or 9000:http", text);
    forwarding->parameters =
        encode_object_of("port", is_number ? cJSON_CreateNumber((double)number) : cJSON_CreateString(port));
    return listen_on(forwarding, (uint16_t)(colon || may_be_local ? local : number), colon != NULL, error);
}

/* A stream waits for a task's first attempt. Between two, it would reach the one that has ended. */
static bool await_task(struct invocation *invocation, const char *id, struct error *error)
{
    bool is_task = remote_is_task_id(id);
    g_autofree char *path = remote_path(is_task ? "tasks" : "jobs", id, is_task ? NULL : "/tasks?limit=1");
    for (bool has_told = false;; has_told = true) {
        g_autoptr(cJSON) answer = remote_get(invocation, path, error);
        const cJSON *task = is_task ? answer : json_first(json_get(answer, "items"));
        bool is_pending = g_str_equal(json_get_text(task, "state", ""), "pending");
        if (is_pending && !has_told)
            terminal_note("berth: waiting for %s to start; `berth why` tells what for", id);
        if (!is_pending || !json_first(json_get(task, "attempts")))
            return answer != NULL;
        g_usleep(LOOK_PAUSE_US);
    }
}

static bool stay_with_task(struct client *client, struct forwarding *forwarding, struct error *error)
{
    g_autoptr(cJSON) parameters = cJSON_Duplicate(forwarding->parameters, true), result = NULL;
    cJSON_AddFalseToObject(parameters, "connect");
    struct client_stream stream = {
        forwarding->task,     "forward", parameters, {-1, -1, -1}, .waits_for_start = true, .on_change = on_change,
        .context = forwarding};
    /* The node forgets a stream whose client is away for long, as when a laptop sleeps. */
    do
        result = client_stream_run(client, &stream, error);
    while (!result && error->kind == ERROR_CONFLICT && g_str_equal(error->code, "gone"));
    if (result)
        terminal_note("berth: the task has ended");
    return result != NULL;
}

static bool forward(struct invocation *invocation, struct error *error)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    remote_resolve_numbers(invocation, 1);
    struct forwarding forwarding = {invocation->operands[0], .listener = -1};
    forwarding.connections = g_thread_pool_new(carry, &forwarding, CONNECTIONS_MAX, FALSE, NULL);
    bool has_ended = read_ports(&forwarding, invocation->operands[1], remote_is_local(invocation), error) &&
                     await_task(invocation, forwarding.task, error) &&
                     (forwarding.model = client_copy(invocation->client, error)) &&
                     stay_with_task(invocation->client, &forwarding, error);
    if (forwarding.acceptor) {
        shutdown(forwarding.listener, SHUT_RD);
        g_thread_join(forwarding.acceptor);
    }
    g_thread_pool_free(forwarding.connections, FALSE, TRUE);
    if (forwarding.listener >= 0)
        close(forwarding.listener);
    client_free(forwarding.model);
    cJSON_Delete(forwarding.parameters);
    return has_ended;
}

const struct command command_forward = {
    .name = "forward",
    .operands = "TASK [LOCAL:]PORT",
    .summary = "Reach a task's port from this machine",
    .details = "Listens on 127.0.0.1, prints the address, and carries each connection to PORT on the loopback of the "
               "task's node, until the task ends. PORT is a number, or a name from the job's --port. Without LOCAL it "
               "takes the same number if it can, and otherwise any. A job's id stands for its first task.",
    .examples = "berth forward $job 8888\n"
                "berth forward $job 9000:http",
    .groups = {&remote_flags},
    .run = forward,
};
