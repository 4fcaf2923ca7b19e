/* A client that reads an attempt's logs. It is OFFERING until the first chunk comes, then LISTENING for a chunk and
 * SENDING it in turn.
 *
 * An offer can be lost: a node drops the answer to a heartbeat when it has sent a newer one. So the read is offered
 * again and again, each time under a new id, and the first id that the node replies to wins. */
#include "api/logs/relay.h"
#include "base/clock.h"
#include "base/output_frame.h"
#include "service/replica/replica.h"

#include <inttypes.h>
#include <string.h>

/* Each offer lasts twice as long as the one before: nearly 8 s in all. */
enum { FIRST_OFFER_MS = 250, OFFERS_MAX = 5 };

enum stage { OFFERING, LISTENING, SENDING };

struct reader {
    struct flight *flight;
    struct logs *logs;
    enum stage stage;
    struct log_message offer; /* borrows from the flight */
    GPtrArray *ids;           /* the one that won, once one has */
    char *uploader;           /* the replica that holds the node's chunk */
    bool has_cursor;          /* the node sends frames */
    struct timer timer;
    struct list link;
};

static void wake_after(struct reader *reader, int64_t delay_ms)
{
    timers_set(&reader->logs->api->timers, &reader->timer, clock_monotonic_ms() + delay_ms);
}

static void send_receipt(struct logs *logs, const char *to, const char *read, enum log_verdict verdict)
{
    logs_send(logs, to, &(struct log_message){LOG_RECEIPT, read, .verdict = verdict});
}

static void tell_uploader(struct reader *reader, enum log_verdict verdict)
{
    send_receipt(reader->logs, reader->uploader, reader->ids->pdata[0], verdict);
}

static void forget_ids(struct reader *reader)
{
    for (unsigned i = 0; i < reader->ids->len; i++)
        g_hash_table_remove(reader->logs->readers, reader->ids->pdata[i]);
    g_ptr_array_set_size(reader->ids, 0);
}

static void add_id(struct reader *reader, char *id)
{
    g_ptr_array_add(reader->ids, id);
    g_hash_table_insert(reader->logs->readers, id, reader);
}

/* Frees the reader and its flight. Once the stream has begun, an error can only cut it. */
static void end(struct reader *reader, const struct error *error)
{
    if (reader->stage == SENDING)
        tell_uploader(reader, error ? LOG_READER_LEFT : LOG_READER_READY);
    timers_cancel(&reader->logs->api->timers, &reader->timer);
    forget_ids(reader);
    list_remove(&reader->link);
    if (reader->stage == OFFERING) {
        flight_fail(reader->flight, error);
    } else {
        exchange_stream_end(reader->flight->exchange, !error);
        flight_destroy(reader->flight);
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

static void offer(struct reader *reader)
{
    struct logs *logs = reader->logs;
    char *id = g_strdup_printf("%s.%" PRIu64, replica_id(logs->api->replica), ++logs->last_read);
    reader->offer.read = id;
    reader->offer.lifetime_ms = (int64_t)FIRST_OFFER_MS << reader->ids->len;
    add_id(reader, id);
    logs_send(logs, NULL, &reader->offer);
    wake_after(reader, reader->offer.lifetime_ms);
}

static void on_timer(struct timer *timer)
{
    struct reader *reader = CONTAINER_OF(timer, struct reader, timer);
    if (reader->stage == OFFERING && reader->ids->len < OFFERS_MAX) {
        offer(reader);
    } else if (reader->stage == SENDING) {
        tell_uploader(reader, LOG_READER_BUSY);
        wake_after(reader, LOGS_PULSE_MS);
    } else {
        struct error error;
        error_set_code(&error, ERROR_UNAVAILABLE, "node_unreachable",
                       "the logs are on %s, which does not answer; check its agent", reader->offer.node);
        end(reader, &error);
    }
}

static void on_drained(void *context)
{
    struct reader *reader = context;
    if (reader->stage != SENDING)
        return;
    reader->stage = LISTENING;
    tell_uploader(reader, LOG_READER_READY);
    wake_after(reader, reader->has_cursor ? LOGS_FRAMES_SILENCE_MS : LOGS_SILENCE_MS);
}

void readers_start(struct flight *flight, const struct log_message *offered)
{
    struct reader *reader = g_new(struct reader, 1);
    *reader = (struct reader){
        flight, flight->api->logs, OFFERING, *offered, g_ptr_array_new_with_free_func(g_free), .timer.fire = on_timer};
    if (flight->api->is_stopping) {
        break_off(reader);
        return;
    }
    list_append(&reader->logs->all_readers, &reader->link);
    exchange_watch(flight->exchange, (struct exchange_watcher){break_off, on_drained, reader});
    offer(reader);
}

static const char *content_type(const struct log_message *offer)
{
    return offer->in_frames ? LOGS_FRAMES_CONTENT_TYPE : LOGS_CONTENT_TYPE;
}

/* What the reader gets for a chunk. A node may send plain text though frames were asked for. */
static GString *render(const struct log_message *offer, const struct log_message *chunk)
{
    GString *out = g_string_new(NULL);
    struct output_frame text = {OUTPUT_FRAME_TEXT, (int64_t)chunk->data.length, chunk->data.data, OUTPUT_NO_CURSOR};
    if (offer->in_frames && !chunk->in_frames && chunk->data.length > 0)
        output_frame_write(&text, out);
    else
        g_string_append_len(out, chunk->data.data, (gssize)chunk->data.length);
    if (offer->in_frames && chunk->place == LOG_CHUNK_LAST)
        output_frame_write(&(struct output_frame){OUTPUT_FRAME_END, .cursor = OUTPUT_NO_CURSOR}, out);
    return out;
}

void readers_send_nothing(struct flight *flight, const struct log_message *offer)
{
    g_autoptr(GString) body = render(offer, &(struct log_message){.place = LOG_CHUNK_LAST, .data = {"", 0}});
    flight_send_answer(flight, &(struct exchange_answer){200, content_type(offer), bytes_of(body)});
}

static bool is_still_welcome(const struct reader *reader, struct error *error)
{
    const struct model *model = replica_model(reader->logs->api->replica);
    return !model || auth_find(model, &reader->flight->credentials, error);
}

static bool has_logs(const struct log_message *chunk, struct error *error)
{
    return chunk->place != LOG_CHUNK_GONE || error_set(error, ERROR_GONE, "%s does not have these logs: %.*s",
                                                       chunk->node, (int)chunk->data.length, chunk->data.data);
}

static void pass_on(struct reader *reader, const char *from, const struct log_message *chunk)
{
    if (reader->stage == OFFERING) {
        forget_ids(reader);
        add_id(reader, g_strdup(chunk->read));
        flight_begin_stream(reader->flight, content_type(&reader->offer));
    }
    reader->stage = SENDING;
    reader->has_cursor = chunk->in_frames;
    g_free(reader->uploader);
    reader->uploader = g_strdup(from);
    g_autoptr(GString) piece = render(&reader->offer, chunk);
    exchange_stream_write(reader->flight->exchange, bytes_of(piece));
    if (chunk->place == LOG_CHUNK_LAST)
        end(reader, NULL);
    else if (chunk->data.length == 0)
        on_drained(reader);
    else
        wake_after(reader, LOGS_PULSE_MS);
}

void readers_take_chunk(struct logs *logs, const char *from, const struct log_message *chunk)
{
    struct reader *reader = g_hash_table_lookup(logs->readers, chunk->read);
    struct error error;
    if (!reader || reader->stage == SENDING || strcmp(chunk->node, reader->offer.node) != 0) {
        send_receipt(logs, from, chunk->read, LOG_READER_LEFT);
    } else if (!is_still_welcome(reader, &error) || !has_logs(chunk, &error)) {
        send_receipt(logs, from, chunk->read, error.kind == ERROR_GONE ? LOG_READER_READY : LOG_READER_LEFT);
        end(reader, &error);
    } else {
        pass_on(reader, from, chunk);
    }
}

void readers_stop(struct logs *logs)
{
    LIST_EACH(struct reader, reader, &logs->all_readers, link)
        break_off(reader);
}
