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
enum inquiry {
    INQUIRY_DEFERRED, /* nothing: the attempt's start may be yet to come */
    INQUIRY_DUE,
    INQUIRY_SENT,
    INQUIRY_WATCHING, /* it has answered, and will say when there is more */
    INQUIRY_ANSWERED, /* it has answered, and will say no more */
};

struct upload {
    struct list link;
    char *attempt, *path;
    const char *server;
    bool follow, in_frames;
    struct log_reader *reader;

    enum inquiry inquiry;
    bool is_live, may_have_more;
    char *why_gone;

    struct client_call *call; /* the chunk on its way */
    bool has_sent_last;
    int64_t posted_at_ms; /* of the latest chunk; 0 before the first */
};

struct uploads {
    struct client *client;
    struct keeper_link *keeper;
    const struct holdings *holdings;
    char *node, *folder;
    struct list all;
    long call_count;
    GString *chunk;
};

struct uploads *uploads_new(struct client *client, struct keeper_link *keeper, const struct holdings *holdings,
                            const char *node)
{
    struct uploads *uploads = g_new(struct uploads, 1);
    *uploads = (struct uploads){.client = client,
                                .keeper = keeper,
                                .holdings = holdings,
                                .node = g_strdup(node),
                                .folder = g_build_filename(keeper->data_dir, LOG_FOLDER_NAME, NULL),
                                .chunk = g_string_new(NULL)};
    list_init(&uploads->all);
    return uploads;
}

static void free_upload(struct upload *upload)
{
    list_remove(&upload->link);
    client_call_free(upload->call);
    log_reader_free(upload->reader);
    g_free(upload->attempt);
    g_free(upload->path);
    g_free(upload->why_gone);
    g_free(upload);
}

void uploads_free(struct uploads *uploads)
{
    if (!uploads)
        return;
    LIST_EACH(struct upload, upload, &uploads->all, link)
        free_upload(upload);
    g_free(uploads->node);
    g_free(uploads->folder);
    g_string_free(uploads->chunk, TRUE);
    g_free(uploads);
}

/* A chunk holds a connection for as long as its reader stalls, and must leave descriptors for the heartbeats. */
static bool is_full(const struct uploads *uploads)
{
    return uploads->call_count >= CALLS_MAX || uploads->call_count >= sysconf(_SC_OPEN_MAX) / 2;
}

/* An attempt's id reaches a path only once the keeper has said that it knows it. */
static void add_upload(struct uploads *uploads, const cJSON *read, const char *server, enum inquiry inquiry)
{
    const char *stream = json_get_text(read, "stream", "both"), *attempt = json_get_text(read, "attempt", "");
    struct log_query query = {.with_stdout = !g_str_equal(stream, "stderr"),
                              .with_stderr = !g_str_equal(stream, "stdout"),
                              .tail_lines = json_get_integer(read, "tail", -1),
                              .follow = json_get_bool(read, "follow"),
                              .in_frames = json_get_bool(read, "frames")};
    g_autofree char *id = g_uri_escape_string(json_get_text(read, "id", ""), NULL, FALSE);
    struct upload *upload = g_new(struct upload, 1);
    *upload = (struct upload){.attempt = g_strdup(attempt),
                              .path = g_strdup_printf("/v1/nodes/%s/logs/%s", uploads->node, id),
                              .server = server,
                              .follow = query.follow,
                              .in_frames = query.in_frames,
                              .reader = log_reader_new(uploads->folder, attempt, query),
                              .inquiry = inquiry};
    const char *cursor = json_get_text(read, "cursor", NULL);
    if (cursor && !log_reader_seek(upload->reader, cursor))
        upload->why_gone = g_strdup("the cursor is not one that this node gave");
    list_append(&uploads->all, &upload->link);
}

void uploads_take_answer(struct uploads *uploads, const cJSON *answer, const char *server, bool was_obeyed)
{
    if (was_obeyed)
        LIST_EACH(struct upload, upload, &uploads->all, link)
            if (upload->inquiry == INQUIRY_DEFERRED)
                upload->inquiry = INQUIRY_DUE;
    /* The server offers a read again for some seconds, and then gives up on it. */
    if (json_first(json_get(answer, "logs")) && is_full(uploads)) {
        log_warn("%ld reads of logs wait for their readers, so no more are served for now", uploads->call_count);
        return;
    }
    bool has_dropped_starts = !was_obeyed && json_first(json_get(answer, "start"));
    JSON_EACH(read, json_get(answer, "logs"))
        add_upload(uploads, read, server, has_dropped_starts ? INQUIRY_DEFERRED : INQUIRY_DUE);
}

void uploads_take_message(struct uploads *uploads, const struct message *message)
{
    if (message->kind != MESSAGE_OUTPUT)
        return;
    LIST_EACH(struct upload, upload, &uploads->all, link) {
        if (upload->inquiry < INQUIRY_SENT || !g_str_equal(upload->attempt, message->attempt))
            continue;
        upload->inquiry = message->is_watching ? INQUIRY_WATCHING : INQUIRY_ANSWERED;
        upload->is_live = message->is_live;
        upload->may_have_more = true;
        log_reader_set_dropped(upload->reader, message->dropped_bytes);
        if (!upload->why_gone)
            upload->why_gone = g_strdup(message->reason);
    }
}

void uploads_ask_again(struct uploads *uploads)
{
    LIST_EACH(struct upload, upload, &uploads->all, link)
        if (upload->inquiry != INQUIRY_DEFERRED)
            upload->inquiry = INQUIRY_DUE;
}

/* When the next chunk is sent even if it is empty. */
static int64_t chunk_due_ms(const struct upload *upload)
{
    return upload->posted_at_ms ? upload->posted_at_ms + QUIET_MAX_MS : 0;
}

static void post(struct uploads *uploads, struct upload *upload, const char *query, struct bytes body, int64_t now_ms)
{
    g_autofree char *path = g_strconcat(upload->path, query, NULL);
    /* The server answers when its reader is ready for more, which may be never. */
    upload->call = client_start(
        uploads->client,
        &(struct client_request){
            .method = "POST", .path = path, .body = body, .server = upload->server, .timeout_ms = CLIENT_NO_TIMEOUT});
    uploads->call_count++;
    upload->posted_at_ms = now_ms;
}

/* The keeper's word that the attempt had ended came before this read, so the read misses nothing. */
static void send_chunk(struct uploads *uploads, struct upload *upload, int64_t now_ms)
{
    if (upload->why_gone) {
        upload->has_sent_last = true;
        post(uploads, upload, "?gone=true", (struct bytes){upload->why_gone, strlen(upload->why_gone)}, now_ms);
        return;
    }
    GString *chunk = g_string_truncate(uploads->chunk, 0);
    if (upload->may_have_more)
        upload->may_have_more = !log_reader_read(upload->reader, chunk, CHUNK_BYTES);
    upload->has_sent_last = !upload->may_have_more && !(upload->follow && upload->is_live);
    if (chunk->len == 0 && !upload->may_have_more && !upload->has_sent_last && now_ms < chunk_due_ms(upload))
        return;
    g_autofree char *query = g_strconcat(upload->has_sent_last ? "?more=false" : "?more=true",
                                         upload->in_frames ? "&frames=true" : "", NULL);
    post(uploads, upload, query, bytes_of(chunk), now_ms);
}

/* Returns whether the upload goes on. */
static bool end_chunk(struct uploads *uploads, struct upload *upload)
{
    struct error error;
    bool is_taken = client_call_result(upload->call, NULL, &error);
    if (!is_taken && error.kind != ERROR_NOT_FOUND)
        log_warn("cannot send the logs of attempt %s: %s", upload->attempt, error.message);
    g_clear_pointer(&upload->call, client_call_free);
    uploads->call_count--;
    return is_taken && !upload->has_sent_last;
}

static void advance(struct uploads *uploads, struct upload *upload, int64_t now_ms)
{
    /* The keeper has yet to hear of this attempt, and would say that its logs are gone. */
    if (upload->inquiry == INQUIRY_DUE && holdings_is_waiting(uploads->holdings, upload->attempt)) {
        upload->is_live = true;
        send_chunk(uploads, upload, now_ms);
        return;
    }
    if (upload->inquiry >= INQUIRY_WATCHING)
        send_chunk(uploads, upload, now_ms);
    if (upload->inquiry == INQUIRY_DUE || (upload->inquiry == INQUIRY_ANSWERED && !upload->call)) {
        channel_send(uploads->keeper->channel, &(struct message){MESSAGE_WATCH, upload->attempt});
        upload->inquiry = INQUIRY_SENT;
    }
}

/* Breaks off the read that has stalled longest, of those whose readers have a cursor to come back with. */
static void make_room(struct uploads *uploads, int64_t now_ms)
{
    struct upload *oldest = NULL;
    LIST_EACH(struct upload, upload, &uploads->all, link)
        if (upload->call && upload->in_frames && (!oldest || upload->posted_at_ms < oldest->posted_at_ms))
            oldest = upload;
    if (!oldest || now_ms - oldest->posted_at_ms < STALL_MS)
        return;
    free_upload(oldest);
    uploads->call_count--;
}

int64_t uploads_advance(struct uploads *uploads, int64_t now_ms)
{
    LIST_EACH(struct upload, upload, &uploads->all, link)
        if (upload->call && client_call_is_done(upload->call) && !end_chunk(uploads, upload))
            free_upload(upload);
    if (is_full(uploads))
        make_room(uploads, now_ms);

    int64_t due_ms = INT64_MAX;
    LIST_EACH(struct upload, upload, &uploads->all, link) {
        if (upload->call || is_full(uploads))
            continue;
        advance(uploads, upload, now_ms);
        if (!upload->call && (upload->inquiry == INQUIRY_WATCHING || upload->inquiry == INQUIRY_DUE))
            due_ms = MIN(due_ms, chunk_due_ms(upload));
    }
    return due_ms;
}
