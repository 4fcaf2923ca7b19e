/* What a stream's messages go through: a replica's WebSocket, the relay between replicas, and the node's end, whose
 * output is /dev/zero. The first byte says in what pieces the rest arrives. */
#include <fcntl.h>

#include "api/streams/message.h"
#include "base/stream/flow.h"
#include "base/stream/websocket.h"
#include "fuzz/support/fuzz.h"

static void take(struct flow *flow, struct bytes message)
{
    struct error error;
    g_autoptr(cJSON) control = NULL;
    if (flow_take(flow, message, &control, &error) && json_get(control, "received"))
        flow_resume(flow, control, &error);
    struct pollfd fds[STREAM_CHANNELS] = {[STREAM_OUTPUT] = {.revents = POLLIN}};
    flow_move(flow, fds);
    while (flow_peek(flow))
        flow_pop(flow);
    g_assert(flow->confirmed <= flow->sent && flow->made <= flow->confirmed + STREAM_WINDOW);
    g_assert(flow->acked <= flow->consumed && flow->received <= flow->consumed + STREAM_WINDOW);
}

static void relay(void *flow, struct bytes message)
{
    g_assert(message.length > 0 && message.length <= STREAM_MESSAGE_MAX);
    g_autoptr(GString) relayed = g_string_new(NULL);
    struct leg_message arrived;
    leg_message_encode(&(struct leg_message){LEG_DATA, .body = message}, relayed);
    g_assert(leg_message_decode(bytes_of(relayed), &arrived) && arrived.body.length == message.length);
    take(flow, arrived.body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct leg_message message;
    leg_message_decode((struct bytes){(const char *)data, size}, &message);

    struct flow flow;
    flow_init(&flow, true);
    flow.fds[STREAM_OUTPUT] = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    struct websocket *websocket = websocket_new(true, relay, &flow);
    for (size_t at = 1; at < size; at += data[0] + 1U)
        if (!websocket_feed(websocket, (struct bytes){(const char *)data + at, MIN(size - at, data[0] + 1U)}))
            break;
    websocket_free(websocket);
    flow_release(&flow);
    return 0;
}
