#include "base/stream/websocket.h"

#include "base/buffer.h"

#include <sodium.h>
#include <wslay/wslay.h>

struct websocket {
    wslay_event_context_ptr frames;
    websocket_receiver *receive;
    void *context;
    struct bytes arrived; /* the rest, during websocket_feed() */
    bool is_violated;
    GString *output; /* NULL while there is none, so that an idle socket holds no buffer */
    size_t taken;    /* of `output` */
};

static ssize_t read_arrived(wslay_event_context_ptr frames, uint8_t *out, size_t room, int flags G_GNUC_UNUSED,
                            void *context)
{
    struct bytes *arrived = &((struct websocket *)context)->arrived;
    size_t length = MIN(room, arrived->length);
    if (length == 0) {
        wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(out, arrived->data, length);
    *arrived = (struct bytes){arrived->data + length, arrived->length - length};
    return (ssize_t)length;
}

static ssize_t keep_output(wslay_event_context_ptr frames G_GNUC_UNUSED, const uint8_t *data, size_t length,
                           int flags G_GNUC_UNUSED, void *context)
{
    struct websocket *websocket = context;
    if (!websocket->output)
        websocket->output = g_string_new(NULL);
    buffer_append(websocket->output, data, length);
    return (ssize_t)length;
}

static int make_mask(wslay_event_context_ptr frames G_GNUC_UNUSED, uint8_t *mask, size_t length,
                     void *context G_GNUC_UNUSED)
{
    randombytes_buf(mask, length);
    return 0;
}

static void take_message(wslay_event_context_ptr frames, const struct wslay_event_on_msg_recv_arg *arrived,
                         void *context)
{
    struct websocket *websocket = context;
    struct bytes message = {(const char *)arrived->msg, arrived->msg_length};
    if (wslay_is_ctrl_frame(arrived->opcode) || websocket->is_violated)
        return;
    websocket->is_violated = arrived->opcode == WSLAY_TEXT_FRAME
                                 ? !stream_is_control(message)
                                 : message.length == 0 || arrived->msg[0] >= STREAM_CHANNELS;
    if (websocket->is_violated)
        wslay_event_queue_close(frames, WSLAY_CODE_UNSUPPORTED_DATA, NULL, 0);
    else
        websocket->receive(websocket->context, message);
}

struct websocket *websocket_new(bool is_server, websocket_receiver *receive, void *context)
{
    static const struct wslay_event_callbacks callbacks = {read_arrived, keep_output, make_mask,
                                                           .on_msg_recv_callback = take_message};
    struct websocket *websocket = g_new(struct websocket, 1);
    *websocket = (struct websocket){.receive = receive, .context = context};
    int failure = is_server ? wslay_event_context_server_init(&websocket->frames, &callbacks, websocket)
                            : wslay_event_context_client_init(&websocket->frames, &callbacks, websocket);
    if (failure)
        g_error("out of memory for a WebSocket");
    wslay_event_config_set_max_recv_msg_length(websocket->frames, STREAM_MESSAGE_MAX);
    return websocket;
}

void websocket_free(struct websocket *websocket)
{
    if (!websocket)
        return;
    wslay_event_context_free(websocket->frames);
    websocket_take_output(websocket, websocket_output(websocket).length);
    g_free(websocket);
}

char *websocket_accept(const char *key)
{
    g_autofree char *salted = g_strconcat(key, "258EAFA5-E914-47DA-95CA-C5AB0DC85B11", NULL);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    guint8 digest[20];
    gsize length = sizeof digest;
    g_checksum_update(checksum, (const guchar *)salted, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

bool websocket_feed(struct websocket *websocket, struct bytes arrived)
{
    websocket->arrived = arrived;
    bool is_sound = wslay_event_recv(websocket->frames) == 0 && !websocket->is_violated;
    wslay_event_send(websocket->frames);
    return is_sound && wslay_event_get_read_enabled(websocket->frames);
}

static void send_frame(struct websocket *websocket, enum wslay_opcode opcode, struct bytes payload)
{
    struct wslay_event_msg frame = {opcode, (const uint8_t *)payload.data, payload.length};
    if (wslay_event_queue_msg(websocket->frames, &frame) == WSLAY_ERR_NOMEM)
        g_error("out of memory for a stream's message");
    wslay_event_send(websocket->frames);
}

void websocket_send(struct websocket *websocket, struct bytes message)
{
    send_frame(websocket, stream_is_control(message) ? WSLAY_TEXT_FRAME : WSLAY_BINARY_FRAME, message);
}

void websocket_ping(struct websocket *websocket)
{
    send_frame(websocket, WSLAY_PING, (struct bytes){0});
}

void websocket_close(struct websocket *websocket)
{
    wslay_event_queue_close(websocket->frames, WSLAY_CODE_NORMAL_CLOSURE, NULL, 0);
    wslay_event_send(websocket->frames);
}

struct bytes websocket_output(const struct websocket *websocket)
{
    const GString *output = websocket->output;
    return output ? (struct bytes){output->str + websocket->taken, output->len - websocket->taken} : (struct bytes){0};
}

void websocket_take_output(struct websocket *websocket, size_t length)
{
    GString *output = websocket->output;
    websocket->taken += length;
    /* Moving the rest up after every send would take quadratic time for a slow reader. */
    if (!output || websocket->taken < output->len - websocket->taken)
        return;
    g_string_erase(output, 0, (gssize)websocket->taken);
    websocket->taken = 0;
    if (output->len == 0)
        g_string_free(g_steal_pointer(&websocket->output), TRUE);
}
