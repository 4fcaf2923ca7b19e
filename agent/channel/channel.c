/* The stream is a run of codec fields: the tag is the message's kind, and the bytes are its own fields. */
#include "agent/channel/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    TAG_ATTEMPT = 1,
    TAG_VERSION = 2,
    TAG_STOPS_WITH_AGENT = 3,
    TAG_REASON = 4,
    TAG_GRACE = 5,
    TAG_IS_LIVE = 6,
    TAG_IS_WATCHING = 7,
    TAG_BODY = 8,
    TAG_HAS_CGROUP = 9,
    TAG_PROGRAM = 10,
    TAG_DROPPED_STDOUT = 11,
    TAG_DROPPED_STDERR = 12,
    TAG_CAPABILITY = 13,
    TAG_CAN_DENY_DEVICES = 14,
};

int channel_listen(const char *name, int type, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, name, sizeof address.sun_path);
    unlink(name);
    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Nobody can connect before listen(), and by then only this account may. */
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && chmod(name, 0600) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;
    error_system(error, "cannot listen on %s in the data directory", name);
    if (fd >= 0)
        close(fd);
    return -1;
}

/* A socket's path may be only 107 bytes long, so the directory goes by its descriptor. */
int channel_connect(const char *data_dir, const char *name, int type)
{
    int directory_fd = open(data_dir, O_PATH | O_CLOEXEC);
    if (directory_fd < 0)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", directory_fd, name);
    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        close(fd);
        fd = -1;
    }
    close(directory_fd);
    return fd;
}

struct channel *channel_new(int fd)
{
    struct channel *channel = g_new(struct channel, 1);
    *channel = (struct channel){.fd = fd, .in = g_string_new(NULL), .out = g_string_new(NULL)};
    return channel;
}

void channel_free(struct channel *channel)
{
    if (!channel)
        return;
    close(channel->fd);
    g_string_free(channel->in, TRUE);
    g_string_free(channel->out, TRUE);
    g_free(channel);
}

void channel_send(struct channel *channel, const struct message *message)
{
    GString *out = channel->out;
    size_t begun = codec_begin(out, message->kind);
    codec_put_text(out, TAG_ATTEMPT, message->attempt);
    codec_put_unless(out, TAG_VERSION, message->version, 0);
    codec_put_unless(out, TAG_STOPS_WITH_AGENT, message->stops_with_agent, false);
    codec_put_unless(out, TAG_HAS_CGROUP, message->has_cgroup, false);
    codec_put_unless(out, TAG_CAN_DENY_DEVICES, message->can_deny_devices, false);
    codec_put_text(out, TAG_PROGRAM, message->program);
    codec_put_text(out, TAG_REASON, message->reason);
    codec_put_unless(out, TAG_GRACE, message->grace_ms, 0);
    codec_put_unless(out, TAG_IS_LIVE, message->is_live, false);
    codec_put_unless(out, TAG_IS_WATCHING, message->is_watching, false);
    codec_put_unless(out, TAG_DROPPED_STDOUT, message->dropped_bytes[LOG_STDOUT], 0);
    codec_put_unless(out, TAG_DROPPED_STDERR, message->dropped_bytes[LOG_STDERR], 0);
    const char *names[CAPABILITY_COUNT + 1];
    for (const char **name = capability_names(message->capabilities, names); *name; name++)
        codec_put_text(out, TAG_CAPABILITY, *name);
    if (message->spec || message->outcome || message->update || message->gpu_use) {
        size_t body = codec_begin(out, TAG_BODY);
        if (message->spec)
            task_spec_encode(message->spec, out);
        else if (message->update)
            task_update_encode(message->update, out);
        else if (message->gpu_use)
            gpu_use_encode(message->gpu_use, out);
        else
            task_status_encode(message->outcome, out);
        codec_end(out, body);
    }
    codec_end(out, begun);
}

void channel_flush(struct channel *channel)
{
    GString *out = channel->out;
    if (out->len == 0)
        return;
    ssize_t sent = send(channel->fd, out->str + channel->sent, out->len - channel->sent, MSG_DONTWAIT | MSG_NOSIGNAL);
    channel->sent += (size_t)MAX(sent, 0);
    /* Moving the rest up after every send would take quadratic time over a backlog of large specs. */
    if (channel->sent >= out->len - channel->sent) {
        g_string_erase(out, 0, (gssize)channel->sent);
        channel->sent = 0;
    }
}

struct pollfd channel_pollfd(const struct channel *channel)
{
    return (struct pollfd){channel->fd, (short)(channel->out->len > 0 ? POLLIN | POLLOUT : POLLIN)};
}

bool channel_fill(struct channel *channel)
{
    g_string_erase(channel->in, 0, (gssize)channel->taken);
    channel->taken = 0;
    char buffer[64 * 1024];
    ssize_t received = recv(channel->fd, buffer, sizeof buffer, MSG_DONTWAIT);
    if (received <= 0)
        return received < 0 && errno == EAGAIN;
    g_string_append_len(channel->in, buffer, received);
    return true;
}

static bool decode(struct bytes bytes, struct message *message)
{
    struct codec_reader field = codec_read(bytes);
    while (codec_next(&field)) {
        switch (field.tag) {
        case TAG_ATTEMPT:
            message->attempt = codec_text(&field);
            break;
        case TAG_VERSION:
            message->version = field.number;
            break;
        case TAG_STOPS_WITH_AGENT:
            message->stops_with_agent = field.number != 0;
            break;
        case TAG_HAS_CGROUP:
            message->has_cgroup = field.number != 0;
            break;
        case TAG_CAN_DENY_DEVICES:
            message->can_deny_devices = field.number != 0;
            break;
        case TAG_PROGRAM:
            message->program = codec_text(&field);
            break;
        case TAG_REASON:
            message->reason = codec_text(&field);
            break;
        case TAG_GRACE:
            message->grace_ms = codec_number(&field, 0, INT64_MAX);
            break;
        case TAG_IS_LIVE:
            message->is_live = field.number != 0;
            break;
        case TAG_IS_WATCHING:
            message->is_watching = field.number != 0;
            break;
        case TAG_DROPPED_STDOUT:
            message->dropped_bytes[LOG_STDOUT] = codec_number(&field, 0, INT64_MAX / 2);
            break;
        case TAG_DROPPED_STDERR:
            message->dropped_bytes[LOG_STDERR] = codec_number(&field, 0, INT64_MAX / 2);
            break;
        case TAG_CAPABILITY:
            message->capabilities |= capability_find(codec_text(&field));
            break;
        case TAG_BODY:
            message->body = field.bytes;
            break;
        }
    }
    return !field.damaged;
}

bool channel_next(struct channel *channel, struct message *message)
{
    struct codec_reader frame =
        codec_read((struct bytes){channel->in->str + channel->taken, channel->in->len - channel->taken});
    while (codec_next(&frame)) {
        channel->taken = channel->in->len - frame.rest.length;
        *message = (struct message){.kind = frame.tag, .attempt = ""};
        if (decode(frame.bytes, message))
            return true;
    }
    return false;
}
