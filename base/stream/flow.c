#include "base/stream/flow.h"

#include "base/json/write.h"

#include <assert.h>
#include <errno.h>
#include <sys/socket.h>
#include <sys/ttydefaults.h>
#include <unistd.h>

/* Most keys that are typed then cause no acknowledgement, and a full window always does. */
enum { ACK_EVERY = STREAM_WINDOW / 4 };

void flow_init(struct flow *flow, bool is_node)
{
    *flow = (struct flow){.fds = {-1, -1, -1}, .is_node = is_node};
}

static void close_channel(struct flow *flow, int channel)
{
    if (flow->fds[channel] >= 0)
        close(g_steal_fd(&flow->fds[channel]));
}

static void drop_controls(struct flow *flow)
{
    g_queue_clear_full(&flow->controls, (GDestroyNotify)g_bytes_unref);
}

void flow_release(struct flow *flow)
{
    for (int channel = 0; channel < STREAM_CHANNELS; channel++)
        close_channel(flow, channel);
    for (int slot = 0; slot < STREAM_WINDOW; slot++) {
        g_bytes_unref(flow->outgoing[slot]);
        g_bytes_unref(flow->incoming[slot]);
    }
    drop_controls(flow);
}

static bool reads(const struct flow *flow, int channel)
{
    return (channel != STREAM_INPUT) == flow->is_node;
}

static bool has_room(const struct flow *flow)
{
    return flow->made - flow->confirmed < STREAM_WINDOW;
}

/* Empty if there is none. */
static struct bytes next_to_write(const struct flow *flow)
{
    return flow_has_written_all(flow) ? (struct bytes){0}
                                      : stream_bytes(flow->incoming[flow->consumed % STREAM_WINDOW]);
}

void flow_prepare_poll(const struct flow *flow, struct pollfd fds[STREAM_CHANNELS])
{
    struct bytes next = next_to_write(flow);
    for (int channel = 0; channel < STREAM_CHANNELS; channel++) {
        bool is_wanted = reads(flow, channel) ? has_room(flow) : next.length > 0 && next.data[0] == channel;
        fds[channel] = (struct pollfd){is_wanted ? flow->fds[channel] : -1, reads(flow, channel) ? POLLIN : POLLOUT};
    }
}

static void read_channel(struct flow *flow, int channel)
{
    char message[STREAM_MESSAGE_MAX];
    message[0] = (char)channel;
    ssize_t length = read(flow->fds[channel], message + 1, STREAM_DATA_MAX);
    int failure = length < 0 ? errno : 0;
    if (failure == EAGAIN || failure == EINTR)
        return;
    /* That is how a terminal says that its last process has gone. */
    if (failure && !(failure == EIO && isatty(flow->fds[channel])))
        flow->read_failure = failure;
    else
        flow->outgoing[flow->made++ % STREAM_WINDOW] = g_bytes_new(message, 1 + (size_t)MAX(length, 0));
    if (length <= 0)
        close_channel(flow, channel);
}

static void fail_to_write(struct flow *flow, int channel, int failure)
{
    flow->write_failure = failure;
    close_channel(flow, channel);
}

/* A socket and a task's terminal stay open for the other direction, so closing them would not tell their reader. */
static bool write_end(struct flow *flow, int channel)
{
    int fd = flow->fds[channel];
    if (flow->is_socket)
        shutdown(fd, SHUT_WR);
    else if (flow->is_node && isatty(fd) && write(fd, &(char){CEOF}, 1) < 0 && errno == EAGAIN)
        return false;
    close_channel(flow, channel);
    return true;
}

/* Returns whether the message is done with. */
static bool write_message(struct flow *flow, struct bytes message)
{
    int channel = (unsigned char)message.data[0];
    if (flow->fds[channel] < 0)
        return true;
    if (message.length == 1)
        return write_end(flow, channel);
    ssize_t length = write(flow->fds[channel], message.data + 1 + flow->written, message.length - 1 - flow->written);
    if (length < 0 && errno != EAGAIN && errno != EINTR) {
        fail_to_write(flow, channel, errno);
        return true;
    }
    flow->written += (size_t)MAX(length, 0);
    return flow->written == message.length - 1;
}

/* Nothing piles up for a peer that does not read: it is told the newest count once it has taken the last. */
static void acknowledge(struct flow *flow)
{
    if (flow->consumed - flow->acked < ACK_EVERY || flow->controls.head)
        return;
    flow->acked = flow->consumed;
    flow_say(flow, stream_control("ack", json_integer(flow->acked)));
}

static void write_incoming(struct flow *flow)
{
    for (struct bytes next; (next = next_to_write(flow)).length > 0 && write_message(flow, next);) {
        g_bytes_unref(g_steal_pointer(&flow->incoming[flow->consumed % STREAM_WINDOW]));
        flow->consumed++;
        flow->written = 0;
    }
    acknowledge(flow);
}

void flow_move(struct flow *flow, const struct pollfd fds[STREAM_CHANNELS])
{
    for (int channel = 0; channel < STREAM_CHANNELS; channel++) {
        if (flow->fds[channel] < 0 || !fds[channel].revents)
            continue;
        /* A terminal whose last process has gone may stay full for ever, and no write to it fails. */
        if (!reads(flow, channel) && fds[channel].revents & POLLHUP)
            fail_to_write(flow, channel, EPIPE);
        else if (reads(flow, channel) && has_room(flow))
            read_channel(flow, channel);
    }
    write_incoming(flow);
}

static bool refuse_counts(struct error *error)
{
    return error_set(error, ERROR_MALFORMED, "the other end counts data that is not of this stream");
}

static bool confirm(struct flow *flow, int64_t count, struct error *error)
{
    if (count < flow->confirmed || count > flow->sent)
        return refuse_counts(error);
    for (; flow->confirmed < count; flow->confirmed++)
        g_bytes_unref(g_steal_pointer(&flow->outgoing[flow->confirmed % STREAM_WINDOW]));
    return true;
}

bool flow_take(struct flow *flow, struct bytes message, cJSON **control, struct error *error)
{
    *control = NULL;
    if (stream_is_control(message)) {
        *control = json_parse(message.data, message.length, error);
        return *control && confirm(flow, json_get_integer(*control, "ack", flow->confirmed), error);
    }
    int channel = message.length > 0 ? (unsigned char)message.data[0] : STREAM_CHANNELS;
    if (channel >= STREAM_CHANNELS || reads(flow, channel))
        return error_set(error, ERROR_MALFORMED, "data came on a channel that does not go this way");
    if (flow->received - flow->consumed >= STREAM_WINDOW)
        return error_set(error, ERROR_MALFORMED, "over %d messages of data came without waiting for an `ack`",
                         STREAM_WINDOW);
    flow->has_received_end |= message.length == 1;
    flow->incoming[flow->received++ % STREAM_WINDOW] = g_bytes_new(message.data, message.length);
    write_incoming(flow);
    return true;
}

void flow_say(struct flow *flow, cJSON *control)
{
    g_queue_push_tail(&flow->controls, stream_control_print(control));
}

GBytes *flow_peek(const struct flow *flow)
{
    if (flow->controls.head)
        return flow->controls.head->data;
    return flow->sent < flow->made ? flow->outgoing[flow->sent % STREAM_WINDOW] : NULL;
}

void flow_pop(struct flow *flow)
{
    assert(flow_peek(flow));
    if (flow->controls.head)
        g_bytes_unref(g_queue_pop_head(&flow->controls));
    else
        flow->sent++;
    acknowledge(flow);
}

void flow_drop_outgoing(struct flow *flow)
{
    struct error impossible;
    flow->sent = flow->made;
    confirm(flow, flow->made, &impossible);
}

void flow_greet(struct flow *flow, cJSON *greeting)
{
    drop_controls(flow);
    flow->acked = flow->consumed;
    json_put(greeting, "received", json_integer(flow->received));
    json_put(greeting, "consumed", json_integer(flow->consumed));
}

bool flow_resume(struct flow *flow, const cJSON *greeting, struct error *error)
{
    int64_t received = json_get_integer(greeting, "received", 0), consumed = json_get_integer(greeting, "consumed", 0);
    if (consumed < flow->confirmed || received < consumed || received > flow->made)
        return refuse_counts(error);
    flow->sent = received;
    return confirm(flow, consumed, error);
}

bool flow_has_sent_all(const struct flow *flow)
{
    for (int channel = 0; channel < STREAM_CHANNELS; channel++)
        if (reads(flow, channel) && flow->fds[channel] >= 0)
            return false;
    return flow->sent == flow->made;
}

bool flow_has_written_all(const struct flow *flow)
{
    return flow->consumed == flow->received;
}
