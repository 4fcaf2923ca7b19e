#include "cli/follow/output.h"

#include "base/clock.h"
#include "cli/follow/download.h"
#include "cli/remote.h"

#include <inttypes.h>
#include <string.h>

enum {
    FOLLOWED_MAX = 32,
    FETCHED_MAX = 16,
    LINE_MAX_BYTES = 1 << 20,
    STALL_MS = 2000,
};

/* The stdout or the stderr of one attempt. */
struct output_stream {
    struct output_item *item;
    FILE *file;
    struct client_call *call; /* NULL between tries, and once it is done */
    GString *line;            /* its unfinished last line */
    struct download download;
    int64_t retry_at_ms;
    /* An agent that restarts forgets who follows, and the server takes long to notice. So a call that still follows an
     * attempt that has ended is made anew if it is silent until this time, which is 0 until the silence begins. */
    int64_t stalled_at_ms;
    bool follows, is_done;
};

/* An attempt to read, or a note to show. */
struct output_item {
    struct output *output;
    uint32_t task, attempt;
    bool is_running; /* when it was added */
    bool has_ended, is_lost;
    bool has_failed; /* a stream was given up, which is noted only once */
    char *note;
    struct output_stream streams[2];
};

struct output {
    struct client *client;
    struct screen *screen;
    char *job_id;
    enum output_style style;
    GQueue waiting;
    GPtrArray *active;
    unsigned followed; /* items of running attempts, waiting or active */
    unsigned fetched;  /* active items of ended attempts */
    bool is_incomplete;
};

static void free_item(void *pointer)
{
    struct output_item *item = pointer;
    for (size_t index = 0; index < G_N_ELEMENTS(item->streams); index++) {
        client_call_free(item->streams[index].call);
        download_clear(&item->streams[index].download);
        if (item->streams[index].line)
            g_string_free(item->streams[index].line, TRUE);
    }
    g_free(item->note);
    g_free(item);
}

struct output *output_create(struct client *client, struct screen *screen, const char *job_id, enum output_style style)
{
    struct output *output = g_new(struct output, 1);
    *output =
        (struct output){client, screen, g_strdup(job_id), style, .active = g_ptr_array_new_with_free_func(free_item)};
    return output;
}

void output_destroy(struct output *output)
{
    g_queue_clear_full(&output->waiting, free_item);
    g_ptr_array_unref(output->active);
    g_free(output->job_id);
    g_free(output);
}

static void enqueue(struct output *output, struct output_item item)
{
    item.output = output;
    output->followed += item.is_running;
    g_queue_push_tail(&output->waiting, g_memdup2(&item, sizeof item));
}

bool output_can_follow(const struct output *output)
{
    return output->followed < FOLLOWED_MAX;
}

void output_add(struct output *output, uint32_t task, uint32_t attempt, bool is_running)
{
    enqueue(output, (struct output_item){.task = task, .attempt = attempt, .is_running = is_running});
}

void output_add_note(struct output *output, uint32_t task, char *text)
{
    enqueue(output, (struct output_item){.task = task, .note = text});
}

void output_add_loss(struct output *output, uint32_t task, char *text)
{
    output->is_incomplete = true;
    output_add_note(output, task, text);
}

/* Shows the whole lines that the stream holds, and if `all` the rest as a line too. */
static void show_lines(struct output_stream *stream, bool all)
{
    const struct output *output = stream->item->output;
    GString *held = stream->line;
    if (all && held->len > 0 && held->str[held->len - 1] != '\n')
        g_string_append_c(held, '\n');
    g_autoptr(GString) lines = g_string_new(NULL);
    size_t start = 0;
    for (const char *end; (end = memchr(held->str + start, '\n', held->len - start));) {
        if (output->style == OUTPUT_LINES_WITH_INDEX)
            g_string_append_printf(lines, "%u: ", stream->item->task);
        g_string_append_len(lines, held->str + start, end + 1 - (held->str + start));
        start = (size_t)(end + 1 - held->str);
    }
    g_string_erase(held, 0, (gssize)start);
    if (lines->len > 0)
        screen_write(output->screen, stream->file, bytes_of(lines));
}

static bool take_text(void *context, struct bytes data)
{
    struct output_stream *stream = context;
    stream->stalled_at_ms = 0;
    if (stream->item->output->style == OUTPUT_AS_IT_COMES) {
        screen_write(stream->item->output->screen, stream->file, data);
        return true;
    }
    g_string_append_len(stream->line, data.data, (gssize)data.length);
    if (memchr(data.data, '\n', data.length))
        show_lines(stream, false);
    if (stream->line->len > LINE_MAX_BYTES)
        show_lines(stream, true);
    return true;
}

/* What follows a gap is not the rest of the line before it. */
static void take_missing(void *context, int64_t byte_count G_GNUC_UNUSED)
{
    struct output_stream *stream = context;
    stream->item->output->is_incomplete = true;
    show_lines(stream, true);
}

static const char *name_of(const struct output_stream *stream)
{
    return stream->file == stdout ? "stdout" : "stderr";
}

static void start_call(struct output_stream *stream)
{
    const struct output_item *item = stream->item;
    stream->follows = item->is_running && !item->has_ended;
    g_autofree char *rest = g_strdup_printf(".%u/logs?attempt=%u&stream=%s&follow=%s", item->task, item->attempt,
                                            name_of(stream), stream->follows ? "true" : "false");
    g_autofree char *path = remote_path("tasks", item->output->job_id, rest);
    struct client_request request = download_request(&stream->download, path);
    stream->call = client_start(item->output->client, &request);
}

/* `error` is why it is given up, or NULL if it has come to its end. */
static void end_stream(struct output_stream *stream, const struct error *error)
{
    struct output_item *item = stream->item;
    struct output *output = item->output;
    show_lines(stream, true);
    stream->is_done = true;
    if (stream->download.missing_bytes > 0)
        screen_note(output->screen, "%" PRId64 " bytes of the %s of task %u are missing: " DOWNLOAD_WHY_MISSING,
                    stream->download.missing_bytes, name_of(stream), item->task);
    if (!error || item->has_failed)
        return;
    item->has_failed = output->is_incomplete = true;
    screen_note(output->screen, "cannot show all the output of task %u: %s", item->task, error->message);
}

static bool is_worth_retrying(struct output_stream *stream, const struct error *error, int64_t now_ms)
{
    if (stream->item->is_lost && g_str_equal(error->code, "node_unreachable"))
        return false;
    return download_is_worth_retrying(&stream->download, error, now_ms);
}

static void end_call(struct output_stream *stream, int64_t now_ms)
{
    struct error error;
    if (client_call_result(stream->call, NULL, &error) && download_check_end(&stream->download, &error))
        end_stream(stream, NULL);
    else if (is_worth_retrying(stream, &error, now_ms))
        stream->retry_at_ms = now_ms + REMOTE_RETRY_MS;
    else
        end_stream(stream, &error);
    g_clear_pointer(&stream->call, client_call_free);
}

static void step_stream(struct output_stream *stream, int64_t now_ms)
{
    if (stream->call && stream->follows && stream->item->has_ended && !client_call_is_done(stream->call)) {
        stream->stalled_at_ms = stream->stalled_at_ms ? stream->stalled_at_ms : now_ms + STALL_MS;
        if (now_ms >= stream->stalled_at_ms)
            g_clear_pointer(&stream->call, client_call_free);
    }
    if (!stream->is_done && !stream->call && now_ms >= stream->retry_at_ms)
        start_call(stream);
    if (stream->call && client_call_is_done(stream->call))
        end_call(stream, now_ms);
}

static void mark_ended(struct output_item *item, uint32_t task, uint32_t attempt, bool is_lost)
{
    if (item->task != task || item->attempt != attempt)
        return;
    item->has_ended = true;
    item->is_lost = is_lost;
}

void output_end(struct output *output, uint32_t task, uint32_t attempt, bool is_lost)
{
    for (guint index = 0; index < output->active->len; index++)
        mark_ended(output->active->pdata[index], task, attempt, is_lost);
    /* The queue can be long, and only a loss changes how an item in it is read. */
    for (GList *link = output->waiting.head; is_lost && link; link = link->next)
        mark_ended(link->data, task, attempt, is_lost);
}

static gboolean same_task(const void *one, const void *other)
{
    return ((const struct output_item *)one)->task == ((const struct output_item *)other)->task;
}

static void activate(struct output *output, struct output_item *item)
{
    if (item->note) {
        screen_note(output->screen, "%s", item->note);
        free_item(item);
        return;
    }
    output->fetched += !item->is_running;
    g_ptr_array_add(output->active, item);
    for (size_t index = 0; index < G_N_ELEMENTS(item->streams); index++) {
        struct output_stream *stream = &item->streams[index];
        *stream = (struct output_stream){item, index ? stderr : stdout, .line = g_string_new(NULL)};
        download_init(&stream->download, (struct download_listener){take_text, take_missing, stream});
        start_call(stream);
    }
}

void output_step(struct output *output)
{
    int64_t now_ms = clock_monotonic_ms();
    for (guint index = output->active->len; index-- > 0;) {
        struct output_item *item = output->active->pdata[index];
        step_stream(&item->streams[0], now_ms);
        step_stream(&item->streams[1], now_ms);
        if (item->streams[0].is_done && item->streams[1].is_done) {
            --*(item->is_running ? &output->followed : &output->fetched);
            g_ptr_array_remove_index_fast(output->active, index);
        }
    }
    for (GList *link = output->waiting.head, *next; link && output->fetched < FETCHED_MAX; link = next) {
        struct output_item *item = link->data;
        next = link->next;
        if (!g_ptr_array_find_with_equal_func(output->active, item, same_task, NULL)) {
            g_queue_delete_link(&output->waiting, link);
            activate(output, item);
        }
    }
}

bool output_is_done(const struct output *output)
{
    return output->waiting.length == 0 && output->active->len == 0;
}

bool output_is_incomplete(const struct output *output)
{
    return output->is_incomplete;
}
