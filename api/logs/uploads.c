#include "api/logs/uploads.h"
#include "api/handler/query.h"

#include "base/clock.h"

#include <string.h>

enum { CHUNK_BYTES_MAX = 256 << 10 };

struct log_upload {
    struct api_request *request;
    struct timer silence;
};

static void refuse(struct api_request *request)
{
    struct error error;
    error_set(&error, ERROR_NOT_FOUND, "nobody reads these logs any more; stop sending them");
    api_request_fail(request, &error);
}

static void answer_upload(struct log_upload *upload, enum log_reader_state reader_state)
{
    static const char ready[] = "{}\n";
    struct api_request *request = upload->request;
    timers_cancel(&request->api->timers, &upload->silence);
    g_hash_table_remove(request->api->logs->uploads, request->uri.parameters[1]);
    if (reader_state == LOG_READER_READY)
        api_request_send_json(request, 200, (struct bytes){ready, sizeof ready - 1});
    else
        refuse(request);
}

static void give_up(void *upload)
{
    answer_upload(upload, LOG_READER_LEFT);
}

static void on_silence(struct timer *timer)
{
    give_up(CONTAINER_OF(timer, struct log_upload, silence));
}

static void await_ack(struct log_upload *upload)
{
    timers_set(&upload->request->api->timers, &upload->silence, clock_monotonic_ms() + LOGS_SILENCE_MS);
}

void uploads_take_ack(struct logs *logs, const struct log_message *ack)
{
    struct log_upload *upload = g_hash_table_lookup(logs->uploads, ack->read);
    if (upload && ack->reader_state == LOG_READER_BUSY)
        await_ack(upload);
    else if (upload)
        answer_upload(upload, ack->reader_state);
}

void uploads_stop(struct logs *logs)
{
    g_list_free_full(g_hash_table_get_values(logs->uploads), give_up);
}

static bool read_chunk(struct api_request *request, struct log_message *chunk, struct error *error)
{
    struct call *call = &request->call;
    call->query = request->uri.query;
    call->error = error;
    bool more = false, gone = false;
    if (!query_bool(call, "more", &more) || !query_bool(call, "gone", &gone) ||
        !query_bool(call, "frames", &chunk->in_frames))
        return false;
    if (call->raw_body.length > CHUNK_BYTES_MAX)
        return error_set(error, ERROR_TOO_LARGE, "a chunk of logs is at most %d KiB", CHUNK_BYTES_MAX >> 10);
    if (g_hash_table_contains(request->api->logs->uploads, chunk->read))
        return error_set(error, ERROR_CONFLICT, "the chunk before is not answered yet; send one at a time");
    chunk->place = gone ? LOG_CHUNK_GONE : more ? LOG_CHUNK_MORE : LOG_CHUNK_LAST;
    chunk->data = call->raw_body;
    return true;
}

void uploads_serve(struct api_request *request)
{
    struct log_message chunk = {LOG_CHUNK, .read = request->uri.parameters[1], .node = request->uri.parameters[0]};
    struct error error;
    if (!read_chunk(request, &chunk, &error)) {
        api_request_fail(request, &error);
        return;
    }
    const char *dot = strrchr(chunk.read, '.');
    if (!dot || request->api->is_stopping) {
        refuse(request);
        return;
    }
    g_autofree char *reader = g_strndup(chunk.read, dot - chunk.read);
    logs_send(request->api->logs, reader, &chunk);

    struct log_upload *upload = request->state = g_new(struct log_upload, 1);
    request->free_state = g_free;
    *upload = (struct log_upload){request, {.fire = on_silence}};
    g_hash_table_insert(request->api->logs->uploads, (char *)chunk.read, upload);
    await_ack(upload);
    exchange_watch(request->exchange, (struct exchange_watcher){give_up, NULL, upload});
}
