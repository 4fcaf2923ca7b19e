/* Reads that wait for their node's next heartbeat here. Every replica keeps each offer, as none knows where that will
 * arrive, and forgets it when its time is up. */
#include "api/logs/relay.h"
#include "api/request/long_poll.h"
#include "base/clock.h"
#include "base/json/write.h"

struct offer {
    struct logs *logs;
    char *node;
    cJSON *order;
    struct timer expiry;
};

static void free_offer(void *pointer)
{
    struct offer *offer = pointer;
    timers_cancel(&offer->logs->api->timers, &offer->expiry);
    cJSON_Delete(offer->order);
    g_free(offer->node);
    g_free(offer);
}

static void expire(struct timer *timer)
{
    struct offer *offer = CONTAINER_OF(timer, struct offer, expiry);
    GPtrArray *offers = g_hash_table_lookup(offer->logs->offers, offer->node);
    if (offers->len == 1)
        g_hash_table_remove(offer->logs->offers, offer->node);
    else
        g_ptr_array_remove(offers, offer);
}

static cJSON *order_of(const struct log_message *message)
{
    cJSON *order = json_object();
    json_put(order, "id", json_text(message->read));
    json_put(order, "attempt", json_text(message->attempt));
    json_put(order, "stream", json_text(message->stream));
    json_put(order, "tail", message->tail < 0 ? json_null() : json_integer(message->tail));
    json_put(order, "follow", json_bool(message->follow));
    if (message->in_frames)
        json_put(order, "frames", json_bool(true));
    if (message->cursor[0])
        json_put(order, "cursor", json_text(message->cursor));
    return order;
}

void offers_take(struct logs *logs, const struct log_message *message)
{
    GPtrArray *offers = g_hash_table_lookup(logs->offers, message->node);
    if (!offers) {
        offers = g_ptr_array_new_with_free_func(free_offer);
        g_hash_table_insert(logs->offers, g_strdup(message->node), offers);
    }
    struct offer *offer = g_new(struct offer, 1);
    *offer = (struct offer){logs, g_strdup(message->node), order_of(message), {.fire = expire}};
    g_ptr_array_add(offers, offer);
    timers_set(&logs->api->timers, &offer->expiry, clock_monotonic_ms() + message->lifetime_ms);

    holds_stir(logs->api->holds, hold_key_of_node(message->node));
    holds_review(logs->api->holds);
}

bool logs_are_wanted(const struct logs *logs, const char *node)
{
    return g_hash_table_size(logs->offers) > 0 && g_hash_table_contains(logs->offers, node);
}

cJSON *logs_take_wanted(struct logs *logs, const char *node)
{
    cJSON *orders = json_array();
    GPtrArray *offers = g_hash_table_lookup(logs->offers, node);
    for (unsigned i = 0; offers && i < offers->len; i++) {
        struct offer *offer = offers->pdata[i];
        json_append(orders, g_steal_pointer(&offer->order));
    }
    g_hash_table_remove(logs->offers, node);
    return orders;
}
