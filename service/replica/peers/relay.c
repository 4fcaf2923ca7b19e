#include "storage/messages/relay.h"

#include "service/replica/core/state.h"

enum { TAG_FROM = 1, TAG_HEARD, TAG_MESSAGE };
enum { TRUST_MS = 1500 };

struct parcel {
    char *to; /* NULL for all */
    GString *encoded;
};

static void free_parcel(void *parcel)
{
    struct parcel *owned = parcel;
    g_free(owned->to);
    g_string_free(owned->encoded, true);
    g_free(owned);
}

void relay_init(struct replica *replica)
{
    struct relay *relay = &replica->relay;
    relay->listening.replica = replica->id_text;
    relay->listening.messages = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    relay->outbox = g_ptr_array_new_with_free_func(free_parcel);
    relay->sending.parcels = g_ptr_array_new_with_free_func(free_parcel);
    error_set(&relay->failure, ERROR_UNAVAILABLE, "this replica is connecting to Redis");
}

void relay_release(struct relay *relay)
{
    g_ptr_array_unref(relay->listening.messages);
    g_ptr_array_unref(relay->outbox);
    g_ptr_array_unref(relay->sending.parcels);
}

/* Returns the parcel's text, to append to; or NULL when it would only pile up, or nobody else can exist. */
static GString *begin_parcel(struct replica *replica, const char *to)
{
    if (replica->store->private_redis || health_is_out(replica))
        return NULL;
    struct parcel *parcel = g_new(struct parcel, 1);
    *parcel = (struct parcel){g_strdup(to), g_string_new(NULL)};
    codec_put_text(parcel->encoded, TAG_FROM, replica->id_text);
    g_ptr_array_add(replica->relay.outbox, parcel);
    core_wake(replica);
    return parcel->encoded;
}

void replica_relay(struct replica *replica, const char *to, struct bytes message)
{
    GString *encoded = begin_parcel(replica, to);
    if (encoded)
        codec_put_bytes(encoded, TAG_MESSAGE, message.data, message.length);
}

void relay_heard(struct replica *replica, const GPtrArray *names)
{
    GString *encoded = begin_parcel(replica, NULL);
    for (guint i = 0; encoded && i < names->len; i++)
        codec_put_text(encoded, TAG_HEARD, names->pdata[i]);
}

static bool run_sending(struct store_operation *errand, struct store_connection *connection, struct error *error)
{
    const GPtrArray *parcels = CONTAINER_OF(errand, struct sending, errand.store)->parcels;
    for (guint i = 0; i < parcels->len; i++) {
        const struct parcel *parcel = parcels->pdata[i];
        if (!store_relay_send(connection, parcel->to, bytes_of(parcel->encoded), error))
            return false;
    }
    return true;
}

static void take_sending(struct replica *replica, struct errand *errand G_GNUC_UNUSED)
{
    g_ptr_array_set_size(replica->relay.sending.parcels, 0);
}

static bool run_listening(struct store_operation *errand, struct store_connection *connection, struct error *error)
{
    struct listening *listening = CONTAINER_OF(errand, struct listening, errand.store);
    listening->subscribed_anew = !connection->subscribed;
    return connection->subscribed ? store_relay_receive(connection, 2 * ERRAND_TICK_MS, listening->messages, error)
                                  : store_relay_subscribe(connection, listening->replica, error);
}

static void open_parcel(struct replica *replica, GBytes *parcel)
{
    struct bytes encoded;
    encoded.data = g_bytes_get_data(parcel, &encoded.length);
    struct codec_reader field = codec_read(encoded);
    const char *from = codec_next(&field) && field.tag == TAG_FROM ? codec_text(&field) : replica->id_text;
    if (g_str_equal(from, replica->id_text))
        return;
    while (codec_next(&field)) {
        if (field.tag == TAG_HEARD)
            liveness_note_relayed(replica, codec_text(&field));
        else if (field.tag == TAG_MESSAGE && replica->hooks.relayed)
            replica->hooks.relayed(replica->hooks.context, from, field.bytes);
    }
}

static void note_unsubscribed(struct replica *replica, const struct error *failure)
{
    struct relay *relay = &replica->relay;
    if (relay->subscribed)
        relay->trusted_until_ms = replica->now_ms + TRUST_MS;
    relay->subscribed = false;
    relay->failure = *failure;
}

static void take_listening(struct replica *replica, struct errand *errand)
{
    struct listening *listening = &replica->relay.listening;
    for (guint i = 0; i < listening->messages->len; i++)
        open_parcel(replica, listening->messages->pdata[i]);
    g_ptr_array_set_size(listening->messages, 0);
    if (!errand->store.succeeded) {
        note_unsubscribed(replica, &errand->store.error);
    } else if (listening->subscribed_anew) {
        replica->relay.subscribed = true;
        liveness_restart(replica);
    }
}

void relay_step(struct replica *replica)
{
    static const struct errand_type listening = {LANE_RELAY, run_listening, take_listening};
    static const struct errand_type sending = {LANE_COURIER, run_sending, take_sending};
    struct relay *relay = &replica->relay;
    if (errand_is_due(replica, &relay->listening.errand))
        errand_send(replica, &relay->listening.errand, &listening);
    if (relay->outbox->len > 0 && errand_is_due(replica, &relay->sending.errand)) {
        GPtrArray *emptied = relay->sending.parcels;
        relay->sending.parcels = relay->outbox;
        relay->outbox = emptied;
        errand_send(replica, &relay->sending.errand, &sending);
    }
}

bool relay_is_ready(const struct replica *replica, struct error *why)
{
    if (replica->relay.subscribed || replica->now_ms < replica->relay.trusted_until_ms)
        return true;
    if (why)
        *why = replica->relay.failure;
    return false;
}
