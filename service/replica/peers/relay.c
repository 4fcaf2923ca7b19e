#include "service/replica/peers/relay.h"

enum { TAG_FROM = 1, TAG_HEARD, TAG_MESSAGE };
enum { RESUBSCRIBE_GRACE_MS = 1500, BATCH_BYTES = 128 << 10 };

struct relay_message {
    char *to; /* NULL for all */
    GString *encoded;
};

static void free_message(void *message)
{
    struct relay_message *owned = message;
    g_free(owned->to);
    g_string_free(owned->encoded, true);
    g_free(owned);
}

void relay_init(struct relay *relay, struct replica_state *state, enum store_lane lane, struct liveness *liveness)
{
    relay->lane = lane;
    relay->state = state;
    relay->liveness = liveness;
    relay->receive.replica = relay->state->id_text;
    relay->receive.messages = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    relay->outbox = g_ptr_array_new_with_free_func(free_message);
    relay->publish.messages = g_ptr_array_new_with_free_func(free_message);
    error_set(&relay->failure, ERROR_UNAVAILABLE, "this replica is connecting to Redis");
}

void relay_release(struct relay *relay)
{
    g_ptr_array_unref(relay->receive.messages);
    g_ptr_array_unref(relay->outbox);
    g_ptr_array_unref(relay->publish.messages);
}

/* The last message to that replica, if more may be appended to it without passing another on the way there. */
static GString *find_batch(const struct relay *relay, const char *to)
{
    for (guint i = relay->outbox->len; i-- > 0;) {
        const struct relay_message *message = relay->outbox->pdata[i];
        if (g_strcmp0(message->to, to) == 0)
            return message->encoded->len < BATCH_BYTES ? message->encoded : NULL;
        if (!message->to || !to)
            break;
    }
    return NULL;
}

/* Returns the message's text, to append to; or NULL when it would only pile up, or nobody else can exist. */
static GString *begin_message(struct relay *relay, const char *to)
{
    if (relay->state->store->private_redis || health_is_overdue(&relay->state->health))
        return NULL;
    GString *batch = find_batch(relay, to);
    if (batch)
        return batch;
    struct relay_message *message = g_new(struct relay_message, 1);
    *message = (struct relay_message){g_strdup(to), g_string_new(NULL)};
    codec_put_text(message->encoded, TAG_FROM, relay->state->id_text);
    g_ptr_array_add(relay->outbox, message);
    loop_clock_wake(&relay->state->clock);
    return message->encoded;
}

void relay_send(struct relay *relay, const char *to, struct bytes message)
{
    GString *encoded = begin_message(relay, to);
    if (!encoded)
        return;
    codec_put_bytes(encoded, TAG_MESSAGE, message.data, message.length);
    relay->outbox_bytes += message.length;
}

static void report_heard_nodes(struct relay *relay)
{
    g_autoptr(GPtrArray) names = liveness_take_report(relay->liveness);
    GString *encoded = names ? begin_message(relay, NULL) : NULL;
    for (guint i = 0; encoded && i < names->len; i++)
        codec_put_text(encoded, TAG_HEARD, names->pdata[i]);
}

static bool run_publish(struct store_operation *operation, struct store_connection *connection, struct error *error)
{
    const struct relay *relay = CONTAINER_OF(operation, struct relay, publish.operation.store);
    const GPtrArray *messages = relay->publish.messages;
    for (guint i = 0; i < messages->len; i++) {
        const struct relay_message *message = messages->pdata[i];
        if (!store_relay_send(connection, relay->lane, message->to, bytes_of(message->encoded), error))
            return false;
    }
    return true;
}

static enum role_event finish_publish(struct operation *operation)
{
    g_ptr_array_set_size(CONTAINER_OF(operation, struct relay_publish, operation)->messages, 0);
    return ROLE_UNCHANGED;
}

static bool run_receive(struct store_operation *operation, struct store_connection *connection, struct error *error)
{
    struct relay *relay = CONTAINER_OF(operation, struct relay, receive.operation.store);
    struct relay_receive *receive = &relay->receive;
    receive->subscribed_anew = !connection->subscribed;
    return connection->subscribed ? store_relay_receive(connection, 2 * LOOP_TICK_MS, receive->messages, error)
                                  : store_relay_subscribe(connection, relay->lane, receive->replica, error);
}

static void read_message(struct relay *relay, GBytes *message)
{
    struct bytes encoded;
    encoded.data = g_bytes_get_data(message, &encoded.length);
    struct codec_reader field = codec_read(encoded);
    const char *from = codec_next(&field) && field.tag == TAG_FROM ? codec_text(&field) : relay->state->id_text;
    if (g_str_equal(from, relay->state->id_text))
        return;
    const struct replica_hooks *hooks = &relay->state->hooks;
    replica_receiver *receive = relay->lane == STORE_LANE_STREAMS ? hooks->streamed : hooks->relayed;
    while (codec_next(&field)) {
        if (field.tag == TAG_HEARD && relay->liveness)
            liveness_note_relayed(relay->liveness, codec_text(&field));
        else if (field.tag == TAG_MESSAGE && receive)
            receive(hooks->context, from, field.bytes);
    }
}

static void note_unsubscribed(struct relay *relay, const struct error *failure)
{
    if (relay->subscribed)
        relay->ready_until_ms = relay->state->clock.now_ms + RESUBSCRIBE_GRACE_MS;
    relay->subscribed = false;
    relay->failure = *failure;
}

static enum role_event finish_receive(struct operation *operation)
{
    struct relay *relay = CONTAINER_OF(operation, struct relay, receive.operation);
    struct relay_receive *receive = &relay->receive;
    for (guint i = 0; i < receive->messages->len; i++)
        read_message(relay, receive->messages->pdata[i]);
    g_ptr_array_set_size(receive->messages, 0);
    if (!operation->store.succeeded) {
        note_unsubscribed(relay, &operation->store.error);
    } else if (receive->subscribed_anew) {
        relay->subscribed = true;
        if (relay->liveness)
            liveness_restart(relay->liveness);
    }
    return ROLE_UNCHANGED;
}

void relay_step(struct relay *relay)
{
    static const struct {
        struct operation_type receive, publish;
    } lanes[] = {
        [STORE_LANE_PLAIN] = {{THREAD_RELAY, run_receive, finish_receive}, {THREAD_CALLS, run_publish, finish_publish}},
        [STORE_LANE_STREAMS] = {{THREAD_STREAMS_IN, run_receive, finish_receive},
                                {THREAD_STREAMS_OUT, run_publish, finish_publish}},
    };
    if (relay->liveness)
        report_heard_nodes(relay);
    if (operation_is_due(relay->state, &relay->receive.operation))
        operation_start(relay->state, &relay->receive.operation, &lanes[relay->lane].receive);
    if (relay->outbox->len > 0 && operation_is_due(relay->state, &relay->publish.operation)) {
        GPtrArray *emptied = relay->publish.messages;
        relay->publish.messages = relay->outbox;
        relay->outbox = emptied;
        relay->outbox_bytes = 0;
        operation_start(relay->state, &relay->publish.operation, &lanes[relay->lane].publish);
    }
}

bool relay_is_ready(const struct relay *relay, struct error *why)
{
    if (relay->subscribed || relay->state->clock.now_ms < relay->ready_until_ms)
        return true;
    if (why)
        *why = relay->failure;
    return false;
}
