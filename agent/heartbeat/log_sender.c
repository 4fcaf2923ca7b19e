#include "agent/heartbeat/log_sender.h"

#include "agent/logs/files.h"
#include "agent/logs/reader.h"
#include "base/json/read.h"
#include "base/list.h"
#include "base/log.h"

#include <string.h>
#include <unistd.h>

/* The empty chunks of a quiet follow are how each side learns that the other is still there. */
enum { CHUNK_BYTES = 256 * 1024, QUIET_MAX_MS = 5000, CALLS_MAX = 256, STALL_MS = 2000 };

/* What the keeper has been asked about the attempt. */
enum watch_state {
    WATCH_DEFERRED, /* nothing: the attempt's start may be yet to come */
    WATCH_DUE,
    WATCH_SENT,
    WATCH_ACTIVE,   /* it has answered, and will say when there is more */
    WATCH_ANSWERED, /* it has answered, and will say no more */
};

struct log_transfer {
    struct list link;
    char *attempt, *path;
    const char *server;
    bool follow, in_frames;
    struct log_reader *reader;

    enum watch_state watch;
    bool is_live, may_have_more;
    char *why_gone;

    struct client_call *call; /* the chunk on its way */
    bool has_sent_last;
    int64_t posted_at_ms; /* of the latest chunk; 0 before the first */
};

struct log_sender {
    struct client *client;
    struct keeper_link *keeper;
    const struct attempt_table *attempts;
    char *node, *folder;
    struct list all;
    long call_count;
    GString *chunk;
};

struct log_sender *log_sender_new(struct client *client, struct keeper_link *keeper,
                                  const struct attempt_table *attempts, const char *node)
{
    struct log_sender *sender = g_new(struct log_sender, 1);
    *sender = (struct log_sender){.client = client,
                                  .keeper = keeper,
                                  .attempts = attempts,
                                  .node = g_strdup(node),
                                  .folder = g_build_filename(keeper->data_dir, LOG_FOLDER_NAME, NULL),
                                  .chunk = g_string_new(NULL)};
    list_init(&sender->all);
    return sender;
}

static void free_transfer(struct log_transfer *transfer)
{
    list_remove(&transfer->link);
    client_call_free(transfer->call);
    log_reader_free(transfer->reader);
    g_free(transfer->attempt);
    g_free(transfer->path);
    g_free(transfer->why_gone);
    g_free(transfer);
}

void log_sender_free(struct log_sender *sender)
{
    if (!sender)
        return;
    LIST_EACH(struct log_transfer, transfer, &sender->all, link)
        free_transfer(transfer);
    g_free(sender->node);
    g_free(sender->folder);
    g_string_free(sender->chunk, TRUE);
    g_free(sender);
}

/* A chunk holds a connection for as long as its reader stalls, and must leave descriptors for the heartbeats. */
static bool is_full(const struct log_sender *sender)
{
    return sender->call_count >= CALLS_MAX || sender->call_count >= sysconf(_SC_OPEN_MAX) / 2;
}

/* An attempt's id reaches a path only once the keeper has said that it knows it. */
static void add_transfer(struct log_sender *sender, const cJSON *read, const char *server, enum watch_state watch)
{
    const char *stream = json_get_text(read, "stream", "both"), *attempt = json_get_text(read, "attempt", "");
    struct log_query query = {.with_stdout = !g_str_equal(stream, "stderr"),
                              .with_stderr = !g_str_equal(stream, "stdout"),
                              .tail_lines = json_get_integer(read, "tail", -1),
                              .follow = json_get_bool(read, "follow"),
                              .in_frames = json_get_bool(read, "frames")};
    g_autofree char *id = g_uri_escape_string(json_get_text(read, "id", ""), NULL, FALSE);
    struct log_transfer *transfer = g_new(struct log_transfer, 1);
    *transfer = (struct log_transfer){.attempt = g_strdup(attempt),
                                      .path = g_strdup_printf("/v1/nodes/%s/logs/%s", sender->node, id),
                                      .server = server,
                                      .follow = query.follow,
                                      .in_frames = query.in_frames,
                                      .reader = log_reader_new(sender->folder, attempt, query),
                                      .watch = watch};
    const char *cursor = json_get_text(read, "cursor", NULL);
    if (cursor && !log_reader_seek(transfer->reader, cursor))
        transfer->why_gone = g_strdup("the cursor is not one that this node gave");
    list_append(&sender->all, &transfer->link);
}

void log_sender_take_answer(struct log_sender *sender, const cJSON *answer, const char *server, bool was_obeyed)
{
    if (was_obeyed)
        LIST_EACH(struct log_transfer, transfer, &sender->all, link)
            if (transfer->watch == WATCH_DEFERRED)
                transfer->watch = WATCH_DUE;
    /* The server offers a read again for some seconds, and then gives up on it. */
    if (json_first(json_get(answer, "logs")) && is_full(sender)) {
        log_warn("%ld reads of logs wait for their readers, so no more are served for now", sender->call_count);
        return;
    }
    bool has_dropped_starts = !was_obeyed && json_first(json_get(answer, "start"));
    JSON_EACH(read, json_get(answer, "logs"))
        add_transfer(sender, read, server, has_dropped_starts ? WATCH_DEFERRED : WATCH_DUE);
}

void log_sender_take_message(struct log_sender *sender, const struct message *message)
{
    if (message->kind != MESSAGE_OUTPUT)
        return;
    LIST_EACH(struct log_transfer, transfer, &sender->all, link) {
        if (transfer->watch < WATCH_SENT || !g_str_equal(transfer->attempt, message->attempt))
            continue;
        transfer->watch = message->is_watching ? WATCH_ACTIVE : WATCH_ANSWERED;
        transfer->is_live = message->is_live;
        transfer->may_have_more = true;
        log_reader_set_dropped(transfer->reader, message->dropped_bytes);
        if (!transfer->why_gone)
            transfer->why_gone = g_strdup(message->reason);
    }
}

void log_sender_ask_again(struct log_sender *sender)
{
    LIST_EACH(struct log_transfer, transfer, &sender->all, link)
        if (transfer->watch != WATCH_DEFERRED)
            transfer->watch = WATCH_DUE;
}

/* When the next chunk is sent even if it is empty. */
static int64_t chunk_due_ms(const struct log_transfer *transfer)
{
    return transfer->posted_at_ms ? transfer->posted_at_ms + QUIET_MAX_MS : 0;
}

static void post(struct log_sender *sender, struct log_transfer *transfer, const char *query, struct bytes body,
                 int64_t now_ms)
{
    g_autofree char *path = g_strconcat(transfer->path, query, NULL);
    /* The server answers when its reader is ready for more, which may be never. */
    transfer->call = client_start(
        sender->client,
        &(struct client_request){
            .method = "POST", .path = path, .body = body, .server = transfer->server, .timeout_ms = CLIENT_NO_TIMEOUT});
    sender->call_count++;
    transfer->posted_at_ms = now_ms;
}

/* The keeper's word that the attempt had ended came before this read, so the read misses nothing. */
static void send_chunk(struct log_sender *sender, struct log_transfer *transfer, int64_t now_ms)
{
    if (transfer->why_gone) {
        transfer->has_sent_last = true;
        post(sender, transfer, "?gone=true", (struct bytes){transfer->why_gone, strlen(transfer->why_gone)}, now_ms);
        return;
    }
    GString *chunk = g_string_truncate(sender->chunk, 0);
    if (transfer->may_have_more)
        transfer->may_have_more = !log_reader_read(transfer->reader, chunk, CHUNK_BYTES);
    transfer->has_sent_last = !transfer->may_have_more && !(transfer->follow && transfer->is_live);
    if (chunk->len == 0 && !transfer->may_have_more && !transfer->has_sent_last && now_ms < chunk_due_ms(transfer))
        return;
    g_autofree char *query = g_strconcat(transfer->has_sent_last ? "?more=false" : "?more=true",
                                         transfer->in_frames ? "&frames=true" : "", NULL);
    post(sender, transfer, query, bytes_of(chunk), now_ms);
}

/* Returns whether the transfer goes on. */
static bool end_chunk(struct log_sender *sender, struct log_transfer *transfer)
{
    struct error error;
    bool is_taken = client_call_result(transfer->call, NULL, &error);
    if (!is_taken && error.kind != ERROR_NOT_FOUND)
        log_warn("cannot send the logs of attempt %s: %s", transfer->attempt, error.message);
    g_clear_pointer(&transfer->call, client_call_free);
    sender->call_count--;
    return is_taken && !transfer->has_sent_last;
}

static void advance(struct log_sender *sender, struct log_transfer *transfer, int64_t now_ms)
{
    /* The keeper has yet to hear of this attempt, and would say that its logs are gone. */
    if (transfer->watch == WATCH_DUE && attempt_table_is_waiting(sender->attempts, transfer->attempt)) {
        transfer->is_live = true;
        send_chunk(sender, transfer, now_ms);
        return;
    }
    if (transfer->watch >= WATCH_ACTIVE)
        send_chunk(sender, transfer, now_ms);
    if (transfer->watch == WATCH_DUE || (transfer->watch == WATCH_ANSWERED && !transfer->call)) {
        channel_send(sender->keeper->channel, &(struct message){MESSAGE_WATCH, transfer->attempt});
        transfer->watch = WATCH_SENT;
    }
}

/* Breaks off the read that has stalled longest, of those whose readers have a cursor to come back with. */
static void make_room(struct log_sender *sender, int64_t now_ms)
{
    struct log_transfer *oldest = NULL;
    LIST_EACH(struct log_transfer, transfer, &sender->all, link)
        if (transfer->call && transfer->in_frames && (!oldest || transfer->posted_at_ms < oldest->posted_at_ms))
            oldest = transfer;
    if (!oldest || now_ms - oldest->posted_at_ms < STALL_MS)
        return;
    free_transfer(oldest);
    sender->call_count--;
}

int64_t log_sender_advance(struct log_sender *sender, int64_t now_ms)
{
    LIST_EACH(struct log_transfer, transfer, &sender->all, link)
        if (transfer->call && client_call_is_done(transfer->call) && !end_chunk(sender, transfer))
            free_transfer(transfer);
    if (is_full(sender))
        make_room(sender, now_ms);

    int64_t due_ms = INT64_MAX;
    LIST_EACH(struct log_transfer, transfer, &sender->all, link) {
        if (transfer->call || is_full(sender))
            continue;
        advance(sender, transfer, now_ms);
        if (!transfer->call && (transfer->watch == WATCH_ACTIVE || transfer->watch == WATCH_DUE))
            due_ms = MIN(due_ms, chunk_due_ms(transfer));
    }
    return due_ms;
}
