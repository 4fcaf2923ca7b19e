#include "api/logs/logs.h"

#include "api/logs/readers.h"
#include "api/logs/uploads.h"
#include "api/request/node_notices.h"
#include "base/json/write.h"
#include "base/text.h"
#include "service/replica/replica.h"

static cJSON *notice_of(const struct log_message *message)
{
    cJSON *notice = json_object();
    json_put(notice, "id", json_text(message->read));
    json_put(notice, "attempt", json_text(message->attempt));
    json_put(notice, "stream", json_text(message->stream));
    json_put(notice, "tail", message->tail < 0 ? json_null() : json_integer(message->tail));
    json_put(notice, "follow", json_bool(message->follow));
    if (message->in_frames)
        json_put(notice, "frames", json_bool(true));
    if (message->cursor[0])
        json_put(notice, "cursor", json_text(message->cursor));
    return notice;
}

void logs_receive(struct logs *logs, const char *from, struct bytes bytes)
{
    struct log_message message;
    if (!log_message_decode(bytes, &message))
        return;
    switch (message.kind) {
    case LOG_FETCH:
        node_notices_add(logs->api->node_notices, message.node, "logs", notice_of(&message), message.lifetime_ms);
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
    g_hash_table_destroy(logs->uploads);
    g_free(logs);
}
