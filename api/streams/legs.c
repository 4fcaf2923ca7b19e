#include "api/streams/legs.h"

#include "api/streams/handshake.h"
#include "base/clock.h"
#include "base/json/write.h"
#include "base/stream/websocket.h"
#include "service/replica/replica.h"

#include <assert.h>
#include <sys/epoll.h>

enum {
    READ_BYTES = 128 << 10,
    /* Ends that keep to their window never come near it. */
    OUTPUT_MAX = 2 * STREAM_WINDOW * STREAM_MESSAGE_MAX,
    ALIVE_EVERY_S = 2,
    PEER_SILENCE_S = 6,
    CLOSING_S = 3,
};

static bool is_own(const struct streams *streams, const char *replica)
{
    return g_str_equal(replica, replica_id(streams->api->replica));
}

void legs_relay(struct streams *streams, const char *to, const struct leg_message *message)
{
    leg_message_encode(message, g_string_truncate(streams->scratch, 0));
    replica_relay_stream(streams->api->replica, to, bytes_of(streams->scratch));
}

/* ---- Writing to the socket */

static void flush(struct leg *leg)
{
    struct bytes output = websocket_output(leg->websocket);
    ssize_t length = output.length > 0 ? exchange_write(leg->request->exchange, output) : 0;
    /* After a failure all is dropped. The next read finds the connection's end. */
    size_t taken = length >= 0 ? (size_t)length : output.length;
    websocket_take_output(leg->websocket, taken);
    if (leg->awaits_room == (taken < output.length))
        return;
    leg->awaits_room = !leg->awaits_room;
    struct epoll_event event = {leg->awaits_room ? EPOLLIN | EPOLLOUT : EPOLLIN, {.ptr = leg}};
    epoll_ctl(leg->streams->sockets, EPOLL_CTL_MOD, leg->socket, &event);
}

static void begin_closing(struct leg *leg)
{
    leg->stage = LEG_CLOSING;
    leg->age_s = 0;
    websocket_close(leg->websocket);
    flush(leg);
}

static bool is_overfull(const struct leg *leg)
{
    return websocket_output(leg->websocket).length > OUTPUT_MAX;
}

/* ---- Between peers */

static bool has_peer(const struct leg *leg)
{
    return leg->stage == LEG_OPEN || leg->stage == LEG_ASKING;
}

/* Returns whether the sender still has a peer. */
static bool take(struct streams *streams, const char *from, const struct leg_message *message)
{
    struct leg *leg = g_hash_table_lookup(streams->legs, &message->to);
    if (!leg || !has_peer(leg) || leg->peer != message->from || !g_str_equal(leg->peer_replica, from))
        return false;
    if (leg->stage == LEG_ASKING) {
        leg->hear(leg, message);
        return true;
    }
    leg->peer_silent_s = 0;
    if (message->kind == LEG_CLOSE || message->sequence != leg->received++ || is_overfull(leg)) {
        begin_closing(leg);
        return false;
    }
    if (message->kind == LEG_DATA) {
        websocket_send(leg->websocket, message->body);
        if (!leg->awaits_room)
            flush(leg);
    }
    return true;
}

void legs_reject(struct streams *streams, const char *from, const struct leg_message *message)
{
    struct leg_message rejection = {LEG_CLOSE, .to = message->from, .from = message->to};
    if (is_own(streams, from))
        take(streams, from, &rejection);
    else
        legs_relay(streams, from, &rejection);
}

void legs_deliver(struct streams *streams, const char *from, const struct leg_message *message)
{
    if (!take(streams, from, message) && message->kind != LEG_CLOSE)
        legs_reject(streams, from, message);
}

void leg_tell(struct leg *leg, struct leg_message message)
{
    if (!has_peer(leg))
        return;
    message.to = leg->peer;
    message.from = leg->number;
    message.sequence = leg->sent++;
    if (is_own(leg->streams, leg->peer_replica))
        legs_deliver(leg->streams, leg->peer_replica, &message);
    else
        legs_relay(leg->streams, leg->peer_replica, &message);
}

static void pass_on(void *leg, struct bytes message)
{
    leg_tell(leg, (struct leg_message){LEG_DATA, .body = message});
}

/* Tells the node what has become of its client, which the client cannot. */
static void speak_for_client(struct leg *leg, const char *what)
{
    if (!leg->is_client)
        return;
    g_autoptr(GBytes) control = stream_control_print(stream_control(what, json_bool(true)));
    pass_on(leg, stream_bytes(control));
}

/* ---- From its start to its end */

struct leg *leg_create(struct api_request *request, bool is_client)
{
    struct streams *streams = request->api->streams;
    struct leg *leg = g_new(struct leg, 1);
    *leg = (struct leg){++streams->last_number, streams, request, LEG_CALLING, is_client};
    if (g_hash_table_size(streams->legs) == 0)
        timers_set(&streams->api->timers, &streams->sweep, clock_monotonic_ms() + 1000);
    g_hash_table_insert(streams->legs, &leg->number, leg);
    return leg;
}

static void stop_calling(struct leg *leg)
{
    timers_cancel(&leg->streams->api->timers, &leg->timer);
    g_clear_pointer(&leg->node, g_free);
    g_clear_pointer(&leg->notice, g_bytes_unref);
}

static void destroy(struct leg *leg)
{
    stop_calling(leg);
    g_hash_table_remove(leg->streams->legs, &leg->number);
    websocket_free(leg->websocket);
    g_free(leg->peer_replica);
    cJSON_Delete(leg->reply);
    g_free(leg);
}

void leg_refuse(struct leg *leg, const struct error *error)
{
    assert(!leg->websocket);
    leg_tell(leg, (struct leg_message){LEG_CLOSE});
    api_request_fail(leg->request, error);
    destroy(leg);
}

void leg_reply(struct leg *leg, const cJSON *answer)
{
    assert(leg->stage == LEG_ASKING);
    speak_for_client(leg, "close");
    leg_tell(leg, (struct leg_message){LEG_CLOSE});
    char *text = cJSON_PrintUnformatted(answer);
    api_request_send_json(leg->request, 200,
                          bytes_of(g_string_append_c(g_string_assign(leg->streams->scratch, text), '\n')));
    cJSON_free(text);
    destroy(leg);
}

void leg_end(struct leg *leg)
{
    assert(leg->websocket);
    leg_tell(leg, (struct leg_message){LEG_CLOSE});
    begin_closing(leg);
    epoll_ctl(leg->streams->sockets, EPOLL_CTL_DEL, leg->socket, NULL);
    exchange_close(leg->request->exchange);
    api_request_destroy(leg->request);
    destroy(leg);
}

static void lose_socket(struct leg *leg)
{
    speak_for_client(leg, "left");
    leg_end(leg);
}

static void on_revoked(void *context)
{
    struct leg *leg = context;
    struct error error;
    if (leg->is_client && !auth_find(replica_model(leg->streams->api->replica), &leg->request->credentials, &error)) {
        g_autoptr(GBytes) control = stream_control_print(stream_control_of_error(&error));
        websocket_send(leg->websocket, stream_bytes(control));
        speak_for_client(leg, "close");
    }
    leg_end(leg);
}

void leg_open(struct leg *leg, const char *peer_replica, int64_t peer)
{
    assert(leg->stage == LEG_CALLING);
    stop_calling(leg);
    leg->stage = LEG_OPEN;
    leg->peer_replica = g_strdup(peer_replica);
    leg->peer = peer;
    leg->websocket = websocket_new(true, pass_on, leg);
    exchange_watch(leg->request->exchange, (struct exchange_watcher){on_revoked, NULL, leg});
    leg->socket = handshake_answer(leg->request);
    /* If this fails, the leg is never heard, and ends as a silent one. */
    epoll_ctl(leg->streams->sockets, EPOLL_CTL_ADD, leg->socket, &(struct epoll_event){EPOLLIN, {.ptr = leg}});
}

size_t leg_run(struct leg *leg, uint32_t events)
{
    char buffer[READ_BYTES];
    ssize_t length = events == EPOLLOUT ? 0 : exchange_read(leg->request->exchange, buffer, sizeof buffer);
    bool goes_on = length == 0;
    if (length > 0) {
        leg->silent_s = 0;
        goes_on = websocket_feed(leg->websocket, (struct bytes){buffer, (size_t)length}) && !is_overfull(leg);
    }
    if (goes_on)
        flush(leg);
    else
        lose_socket(leg);
    return (size_t)MAX(length, 0);
}

void leg_sweep(struct leg *leg)
{
    if (!leg->websocket)
        return;
    leg->age_s++;
    bool is_remote = !is_own(leg->streams, leg->peer_replica);
    if (leg->stage == LEG_CLOSING ? leg->age_s > CLOSING_S : is_remote && ++leg->peer_silent_s > PEER_SILENCE_S) {
        leg_end(leg);
        return;
    }
    if (++leg->silent_s > STREAM_SILENCE_S) {
        lose_socket(leg);
        return;
    }
    if (is_remote && leg->age_s % ALIVE_EVERY_S == 0)
        leg_tell(leg, (struct leg_message){LEG_ALIVE});
    /* By its number, so that legs which opened together are not all pinged in one turn. */
    if ((leg->age_s + leg->number) % STREAM_PING_S == 0) {
        exchange_set_peer(leg->request->exchange, PEER_CLIENT);
        websocket_ping(leg->websocket);
        flush(leg);
    }
}
