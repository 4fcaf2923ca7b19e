/* A node's chunks: each is passed to the reader's replica, and answered when that is ready for the next. */
#include "api/handler/query.h"
#include "api/logs/relay.h"
#include "api/routes/tables.h"
#include "base/clock.h"

#include <string.h>

struct upload {
    struct flight *flight;
    struct timer silence;
};

static void refuse(struct flight *flight)
{
    struct error error;
    error_set(&error, ERROR_NOT_FOUND, "nobody reads these logs any more; stop sending them");
    flight_fail(flight, &error);
}

static void conclude(struct upload *upload, enum log_verdict verdict)
{
    static const char ready[] = "{}\n";
    struct flight *flight = upload->flight;
    timers_cancel(&flight->api->timers, &upload->silence);
    g_hash_table_remove(flight->api->logs->uploads, flight->target.parameters[1]);
    if (verdict == LOG_READER_READY)
        flight_send_json(flight, 200, (struct bytes){ready, sizeof ready - 1});
    else
        refuse(flight);
}

static void give_up(void *upload)
{
    conclude(upload, LOG_READER_LEFT);
}

static void on_silence(struct timer *timer)
{
    give_up(CONTAINER_OF(timer, struct upload, silence));
}

static void await_receipt(struct upload *upload)
{
    timers_set(&upload->flight->api->timers, &upload->silence, clock_monotonic_ms() + LOGS_SILENCE_MS);
}

void uploads_take_receipt(struct logs *logs, const struct log_message *receipt)
{
    struct upload *upload = g_hash_table_lookup(logs->uploads, receipt->read);
    if (upload && receipt->verdict == LOG_READER_BUSY)
        await_receipt(upload);
    else if (upload)
        conclude(upload, receipt->verdict);
}

void uploads_stop(struct logs *logs)
{
    g_list_free_full(g_hash_table_get_values(logs->uploads), give_up);
}

static bool read_chunk(struct flight *flight, struct log_message *chunk, struct error *error)
{
    struct call *call = &flight->call;
    call->query = flight->target.query;
    call->error = error;
    bool more = false, gone = false;
    if (!query_bool(call, "more", &more) || !query_bool(call, "gone", &gone) ||
        !query_bool(call, "frames", &chunk->in_frames))
        return false;
    if (call->raw_body.length > LOGS_CHUNK_MAX)
        return error_set(error, ERROR_TOO_LARGE, "a chunk of logs is at most %d KiB", LOGS_CHUNK_MAX >> 10);
    if (g_hash_table_contains(flight->api->logs->uploads, chunk->read))
        return error_set(error, ERROR_CONFLICT, "the chunk before is not answered yet; send one at a time");
    chunk->place = gone ? LOG_CHUNK_GONE : more ? LOG_CHUNK_MORE : LOG_CHUNK_LAST;
    chunk->data = call->raw_body;
    return true;
}

static void serve_chunk(struct flight *flight)
{
    struct log_message chunk = {LOG_CHUNK, .read = flight->target.parameters[1], .node = flight->target.parameters[0]};
    struct error error;
    if (!read_chunk(flight, &chunk, &error)) {
        flight_fail(flight, &error);
        return;
    }
    const char *dot = strrchr(chunk.read, '.');
    if (!dot || flight->api->is_stopping) {
        refuse(flight);
        return;
    }
    g_autofree char *reader = g_strndup(chunk.read, dot - chunk.read);
    logs_send(flight->api->logs, reader, &chunk);

    struct upload *upload = flight->state = g_new(struct upload, 1);
    flight->free_state = g_free;
    *upload = (struct upload){flight, {.fire = on_silence}};
    g_hash_table_insert(flight->api->logs->uploads, (char *)chunk.read, upload);
    await_receipt(upload);
    exchange_watch(flight->exchange, (struct exchange_watcher){give_up, NULL, upload});
}

const struct route log_upload_routes[] = {
    {"POST", "/v1/nodes/{name}/logs/{read}", ROUTE_NODES, NULL, "more frames gone", serve_chunk, .has_raw_body = true},
    {0},
};
