#include "api/logs/readers.h"

#include "base/clock.h"
#include "base/output_frame.h"
#include "service/replica/replica.h"

#include <inttypes.h>
#include <string.h>

/* Each fetch lasts twice as long as the one before: nearly 8 s in all. */
enum { FIRST_FETCH_MS = 250, FETCHES_MAX = 5 };

enum relayed_read_stage { FETCHING, RECEIVING, SENDING };

struct relayed_read {
    struct api_request *request;
    struct logs *logs;
    enum relayed_read_stage stage;
    struct log_message fetch; /* borrows from the request */
    GPtrArray *ids;           /* the one that won, once one has */
    char *uploader;           /* the replica that holds the node's chunk */
    bool has_cursor;          /* the node sends frames */
    struct timer timer;
    struct list link;
};

static void wake_after(struct relayed_read *reader, int64_t delay_ms)
{
    timers_set(&reader->logs->api->timers, &reader->timer, clock_monotonic_ms() + delay_ms);
}

static void send_ack(struct logs *logs, const char *to, const char *read, enum log_reader_state reader_state)
{
    logs_send(logs, to, &(struct log_message){LOG_ACK, read, .reader_state = reader_state});
}

static void tell_uploader(struct relayed_read *reader, enum log_reader_state reader_state)
{
    send_ack(reader->logs, reader->uploader, reader->ids->pdata[0], reader_state);
}

static void forget_ids(struct relayed_read *reader)
{
    for (unsigned i = 0; i < reader->ids->len; i++)
        g_hash_table_remove(reader->logs->readers, reader->ids->pdata[i]);
    g_ptr_array_set_size(reader->ids, 0);
}

static void add_id(struct relayed_read *reader, char *id)
{
    g_ptr_array_add(reader->ids, id);
    g_hash_table_insert(reader->logs->readers, id, reader);
}

/* Frees the reader and its request. Once the stream has begun, an error can only cut it. */
static void end(struct relayed_read *reader, const struct error *error)
{
    if (reader->stage == SENDING)
        tell_uploader(reader, error ? LOG_READER_LEFT : LOG_READER_READY);
    timers_cancel(&reader->logs->api->timers, &reader->timer);
    forget_ids(reader);
    list_remove(&reader->link);
    if (reader->stage == FETCHING) {
        api_request_fail(reader->request, error);
    } else {
        exchange_stream_end(reader->request->exchange, !error);
        api_request_destroy(reader->request);
    }
    g_ptr_array_unref(reader->ids);
    g_free(reader->uploader);
    g_free(reader);
}

static void break_off(void *reader)
{
    struct error error;
    error_set(&error, ERROR_UNAVAILABLE, "this replica is stopping; ask again");
    end(reader, &error);
}

static void send_fetch(struct relayed_read *reader)
{
    struct logs *logs = reader->logs;
    char *id = g_strdup_printf("%s.%" PRIu64, replica_id(logs->api->replica), ++logs->last_read);
    reader->fetch.read = id;
    reader->fetch.lifetime_ms = (int64_t)FIRST_FETCH_MS << reader->ids->len;
    add_id(reader, id);
    logs_send(logs, NULL, &reader->fetch);
    wake_after(reader, reader->fetch.lifetime_ms);
}

static void on_timer(struct timer *timer)
{
    struct relayed_read *reader = CONTAINER_OF(timer, struct relayed_read, timer);
    if (reader->stage == FETCHING && reader->ids->len < FETCHES_MAX) {
        send_fetch(reader);
    } else if (reader->stage == SENDING) {
        tell_uploader(reader, LOG_READER_BUSY);
        wake_after(reader, LOGS_KEEP_ALIVE_MS);
    } else {
        struct error error;
        error_set_code(&error, ERROR_UNAVAILABLE, "node_unreachable",
                       "the logs are on %s, which does not answer; check its agent", reader->fetch.node);
        end(reader, &error);
    }
}

static void on_drained(void *context)
{
    struct relayed_read *reader = context;
    if (reader->stage != SENDING)
        return;
    reader->stage = RECEIVING;
    tell_uploader(reader, LOG_READER_READY);
    wake_after(reader, reader->has_cursor ? LOGS_FRAMES_SILENCE_MS : LOGS_SILENCE_MS);
}

void readers_start(struct api_request *request, const struct log_message *fetch)
{
    struct relayed_read *reader = g_new(struct relayed_read, 1);
    *reader = (struct relayed_read){
        request, request->api->logs, FETCHING, *fetch, g_ptr_array_new_with_free_func(g_free), .timer.fire = on_timer};
    if (request->api->is_stopping) {
        break_off(reader);
        return;
    }
    list_append(&reader->logs->all_readers, &reader->link);
    exchange_watch(request->exchange, (struct exchange_watcher){break_off, on_drained, reader});
    send_fetch(reader);
}

static const char *content_type(const struct log_message *fetch)
{
    return fetch->in_frames ? "application/octet-stream" : "text/plain; charset=utf-8";
}

/* What the reader gets for a chunk. A node may send plain text though frames were asked for. */
static GString *render(const struct log_message *fetch, const struct log_message *chunk)
{
    GString *out = g_string_new(NULL);
    struct output_frame text = {OUTPUT_FRAME_TEXT, (int64_t)chunk->data.length, chunk->data.data, OUTPUT_NO_CURSOR};
    if (fetch->in_frames && !chunk->in_frames && chunk->data.length > 0)
        output_frame_write(&text, out);
    else
        g_string_append_len(out, chunk->data.data, (gssize)chunk->data.length);
    if (fetch->in_frames && chunk->place == LOG_CHUNK_LAST)
        output_frame_write(&(struct output_frame){OUTPUT_FRAME_END, .cursor = OUTPUT_NO_CURSOR}, out);
    return out;
}

void readers_send_nothing(struct api_request *request, const struct log_message *fetch)
{
    g_autoptr(GString) body = render(fetch, &(struct log_message){.place = LOG_CHUNK_LAST, .data = {"", 0}});
    api_request_send_answer(request, &(struct exchange_answer){200, content_type(fetch), bytes_of(body)});
}

static bool token_still_works(const struct relayed_read *reader, struct error *error)
{
    const struct model *model = replica_model(reader->logs->api->replica);
    return !model || auth_find(model, &reader->request->credentials, error);
}

static bool has_logs(const struct log_message *chunk, struct error *error)
{
    return chunk->place != LOG_CHUNK_GONE || error_set(error, ERROR_GONE, "%s does not have these logs: %.*s",
                                                       chunk->node, (int)chunk->data.length, chunk->data.data);
}

static void pass_on(struct relayed_read *reader, const char *from, const struct log_message *chunk)
{
    if (reader->stage == FETCHING) {
        forget_ids(reader);
        add_id(reader, g_strdup(chunk->read));
        api_request_begin_stream(reader->request, content_type(&reader->fetch));
    }
    reader->stage = SENDING;
    reader->has_cursor = chunk->in_frames;
    g_free(reader->uploader);
    reader->uploader = g_strdup(from);
    g_autoptr(GString) piece = render(&reader->fetch, chunk);
    exchange_stream_write(reader->request->exchange, bytes_of(piece));
    if (chunk->place == LOG_CHUNK_LAST)
        end(reader, NULL);
    else if (chunk->data.length == 0)
        on_drained(reader);
    else
        wake_after(reader, LOGS_KEEP_ALIVE_MS);
}

void readers_take_chunk(struct logs *logs, const char *from, const struct log_message *chunk)
{
    struct relayed_read *reader = g_hash_table_lookup(logs->readers, chunk->read);
    struct error error;
    if (!reader || reader->stage == SENDING || strcmp(chunk->node, reader->fetch.node) != 0) {
        send_ack(logs, from, chunk->read, LOG_READER_LEFT);
    } else if (!token_still_works(reader, &error) || !has_logs(chunk, &error)) {
        send_ack(logs, from, chunk->read, error.kind == ERROR_GONE ? LOG_READER_READY : LOG_READER_LEFT);
        end(reader, &error);
    } else {
        pass_on(reader, from, chunk);
    }
}

void readers_stop(struct logs *logs)
{
    LIST_EACH(struct relayed_read, reader, &logs->all_readers, link)
        break_off(reader);
}
