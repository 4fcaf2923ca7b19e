/* One TCP connection to a port on the node's loopback. With `"connect": false` there is none: the stream
 * only checks the port's name, and lasts as long as the task. */
#include "agent/keeper/image/paths.h"
#include "agent/keeper/stages/execution.h"
#include "agent/keeper/streams/stream.h"
#include "base/json/write.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

static bool find_port(const struct task_spec *spec, const cJSON *greeting, uint16_t *port, struct error *error)
{
    int64_t number = json_get_integer(greeting, "port", 0);
    const char *name = json_get_text(greeting, "port", NULL);
    if (name) {
        g_autofree char *upper = g_ascii_strup(name, -1), *variable = g_strconcat("BERTH_PORT_", upper, NULL);
        const char *value = g_environ_getenv((char **)spec->environment->pdata, variable);
        if (!value)
            return error_invalid(error, "port", "the task has no port named \"%.64s\"", name);
        number = g_ascii_strtoll(value, NULL, 10);
    }
    *port = (uint16_t)number;
    return (number >= 1 && number <= UINT16_MAX) ||
           error_invalid(error, "port", "expected a port's name, or a number from 1 to %d", UINT16_MAX);
}

/* Over loopback a refusal comes within the call, and only a listener's full backlog leaves the connection pending. */
static int connect_at_once(const void *address, socklen_t size)
{
    int fd = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    int failure = connect(fd, address, size) == 0 ? 0 : errno;
    if (failure == EINPROGRESS)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    if (failure == 0)
        return fd;
    close(fd);
    errno = failure;
    return -1;
}

/* "localhost" is either address, as the task's program sees fit. */
static int connect_loopback(uint16_t port)
{
    struct sockaddr_in first = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 second = {AF_INET6, htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    int fd = connect_at_once(&first, sizeof first), failure = errno;
    if (fd < 0 && (fd = connect_at_once(&second, sizeof second)) < 0)
        errno = failure;
    return fd;
}

/* A firewall or a service of the node may trust a connection for its owner, so that must not be root. */
static int connect_as_account(const struct task_spec *spec, uint16_t port)
{
    int fd = view_act_as_account(spec) ? connect_loopback(port) : -1;
    view_act_as_root(spec);
    return fd;
}

static bool open_forward(struct stream *stream, const cJSON *greeting, struct error *error)
{
    const struct execution *execution = stream_running_execution(stream, error);
    uint16_t port = 0;
    if (!execution || !find_port(execution->spec, greeting, &port, error))
        return false;
    if ((stream->waits_for_client = cJSON_IsFalse(json_get(greeting, "connect"))))
        return true;
    int *fds = stream->flow.fds, fd = fds[STREAM_INPUT] = connect_as_account(execution->spec, port);
    if (fd < 0 || (fds[STREAM_OUTPUT] = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
        return error_system(error, "cannot connect to port %u on the loopback of the task's node", port);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    stream->flow.is_socket = true;
    return true;
}

/* The result waits for the end of the output by itself. A port may be another process's than the task's, so the task's
 * end has to end the connection. */
static void watch_connection(struct stream *stream)
{
    const struct attempt_record *record = stream_record(stream);
    const int *fds = stream->flow.fds;
    bool has_task_ended = !record || !attempt_record_is_live(record);
    if (has_task_ended && fds[STREAM_OUTPUT] >= 0)
        shutdown(fds[STREAM_OUTPUT], SHUT_RD);
    if (has_task_ended || (stream->flow.is_socket && fds[STREAM_INPUT] < 0) || stream->flow.read_failure)
        stream->result = json_object();
}

const struct stream_kind stream_forward = {"forward", open_forward, watch_connection};
