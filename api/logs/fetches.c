#include "api/logs/fetches.h"

#include "api/request/long_poll.h"
#include "base/clock.h"
#include "base/json/write.h"

struct pending_fetch {
    struct logs *logs;
    char *node;
    cJSON *order;
    struct timer expiry;
};

static void free_fetch(void *pointer)
{
    struct pending_fetch *fetch = pointer;
    timers_cancel(&fetch->logs->api->timers, &fetch->expiry);
    cJSON_Delete(fetch->order);
    g_free(fetch->node);
    g_free(fetch);
}

static void expire(struct timer *timer)
{
    struct pending_fetch *fetch = CONTAINER_OF(timer, struct pending_fetch, expiry);
    GPtrArray *fetches = g_hash_table_lookup(fetch->logs->fetches, fetch->node);
    if (fetches->len == 1)
        g_hash_table_remove(fetch->logs->fetches, fetch->node);
    else
        g_ptr_array_remove(fetches, fetch);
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

void fetches_take(struct logs *logs, const struct log_message *message)
{
    GPtrArray *fetches = g_hash_table_lookup(logs->fetches, message->node);
    if (!fetches) {
        fetches = g_ptr_array_new_with_free_func(free_fetch);
        g_hash_table_insert(logs->fetches, g_strdup(message->node), fetches);
    }
    struct pending_fetch *fetch = g_new(struct pending_fetch, 1);
    *fetch = (struct pending_fetch){logs, g_strdup(message->node), order_of(message), {.fire = expire}};
    g_ptr_array_add(fetches, fetch);
    timers_set(&logs->api->timers, &fetch->expiry, clock_monotonic_ms() + message->lifetime_ms);

    long_polls_notify(logs->api->long_polls, long_poll_key_of_node(message->node));
    long_polls_check(logs->api->long_polls);
}

bool logs_are_wanted(const struct logs *logs, const char *node)
{
    return g_hash_table_size(logs->fetches) > 0 && g_hash_table_contains(logs->fetches, node);
}

cJSON *logs_take_wanted(struct logs *logs, const char *node)
{
    cJSON *orders = json_array();
    GPtrArray *fetches = g_hash_table_lookup(logs->fetches, node);
    for (unsigned i = 0; fetches && i < fetches->len; i++) {
        struct pending_fetch *fetch = fetches->pdata[i];
        json_append(orders, g_steal_pointer(&fetch->order));
    }
    g_hash_table_remove(logs->fetches, node);
    return orders;
}
