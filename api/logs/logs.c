#include "api/logs/logs.h"

#include "api/logs/readers.h"
#include "api/logs/uploads.h"
#include "base/text.h"
#include "service/replica/replica.h"

void logs_receive(struct logs *logs, const char *from, struct bytes bytes)
{
    struct log_message message;
    if (!log_message_decode(bytes, &message))
        return;
    switch (message.kind) {
    case LOG_FETCH:
        fetches_take(logs, &message);
        break;
    case LOG_CHUNK:
        readers_take_chunk(logs, from, &message);
        break;
    case LOG_ACK:
        uploads_take_ack(logs, &message);
        break;
    }
}

static void deliver_own_messages(struct timer *timer)
{
    struct logs *logs = CONTAINER_OF(timer, struct logs, delivery);
    for (GBytes *message; (message = g_queue_pop_head(&logs->own_messages)); g_bytes_unref(message))
        logs_receive(logs, replica_id(logs->api->replica),
                     (struct bytes){g_bytes_get_data(message, NULL), g_bytes_get_size(message)});
}

struct logs *logs_create(struct api *api)
{
    struct logs *logs = g_new0(struct logs, 1);
    logs->api = api;
    logs->readers = g_hash_table_new(text_hash, g_str_equal);
    logs->fetches = g_hash_table_new_full(text_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    logs->uploads = g_hash_table_new(text_hash, g_str_equal);
    list_init(&logs->all_readers);
    logs->delivery.fire = deliver_own_messages;
    return logs;
}

void logs_stop(struct logs *logs)
{
    readers_stop(logs);
    uploads_stop(logs);
}

void logs_destroy(struct logs *logs)
{
    if (!logs)
        return;
    timers_cancel(&logs->api->timers, &logs->delivery);
    g_queue_clear_full(&logs->own_messages, (GDestroyNotify)g_bytes_unref);
    g_hash_table_destroy(logs->readers);
    g_hash_table_destroy(logs->fetches);
    g_hash_table_destroy(logs->uploads);
    g_free(logs);
}
