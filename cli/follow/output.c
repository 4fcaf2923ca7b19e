#include "cli/follow/output.h"

#include "base/clock.h"
#include "cli/follow/resume.h"
#include "cli/remote.h"

#include <string.h>

enum {
    FOLLOWED_MAX = 32,
    FETCHED_MAX = 16,
    LINE_MAX_BYTES = 1 << 20,
    STALL_MS = 2000,
};

/* The stdout or the stderr of one attempt. */
struct stream {
    struct entry *entry;
    FILE *file;
    struct client_call *call; /* NULL between tries, and once it is done */
    GString *line;            /* its unfinished last line */
    struct resume resume;
    int64_t retry_at_ms;
    /* An agent that restarts forgets who follows, and the server takes long to notice. So a call that still follows an
     * attempt that has ended is made anew if it is silent until this time, which is 0 until the silence begins. */
    int64_t stalled_at_ms;
    bool has_gap; /* it could not be taken up where it stopped, so each call starts from the present */
    bool follows, is_done;
};

/* An attempt to read, or a note to show. */
struct entry {
    struct output *output;
    uint32_t task, attempt;
    bool is_running; /* when it was added */
    bool has_ended;
    char *note;
    struct stream streams[2];
};

struct output {
    struct client *client;
    struct screen *screen;
    char *job_id;
    enum output_style style;
    GQueue waiting;
    GPtrArray *active;
    unsigned followed; /* entries of running attempts, waiting or active */
    unsigned fetched;  /* active entries of ended attempts */
};

static void free_entry(void *item)
{
    struct entry *entry = item;
    for (size_t index = 0; index < G_N_ELEMENTS(entry->streams); index++) {
        client_call_free(entry->streams[index].call);
        if (entry->streams[index].line)
            g_string_free(entry->streams[index].line, TRUE);
    }
    g_free(entry->note);
    g_free(entry);
}

struct output *output_create(struct client *client, struct screen *screen, const char *job_id, enum output_style style)
{
    struct output *output = g_new(struct output, 1);
    *output =
        (struct output){client, screen, g_strdup(job_id), style, .active = g_ptr_array_new_with_free_func(free_entry)};
    return output;
}

void output_destroy(struct output *output)
{
    g_queue_clear_full(&output->waiting, free_entry);
    g_ptr_array_unref(output->active);
    g_free(output->job_id);
    g_free(output);
}

static void enqueue(struct output *output, struct entry entry)
{
    entry.output = output;
    output->followed += entry.is_running;
    g_queue_push_tail(&output->waiting, g_memdup2(&entry, sizeof entry));
}

bool output_can_follow(const struct output *output)
{
    return output->followed < FOLLOWED_MAX;
}

void output_add(struct output *output, uint32_t task, uint32_t attempt, bool is_running)
{
    enqueue(output, (struct entry){.task = task, .attempt = attempt, .is_running = is_running});
}

void output_add_note(struct output *output, uint32_t task, char *text)
{
    enqueue(output, (struct entry){.task = task, .note = text});
}

/* Shows the whole lines that the stream holds, and if `all` the rest as a line too. */
static void show_lines(struct stream *stream, bool all)
{
    const struct output *output = stream->entry->output;
    GString *held = stream->line;
    if (all && held->len > 0 && held->str[held->len - 1] != '\n')
        g_string_append_c(held, '\n');
    g_autoptr(GString) lines = g_string_new(NULL);
    size_t start = 0;
    for (const char *end; (end = memchr(held->str + start, '\n', held->len - start));) {
        if (output->style == OUTPUT_LINES_WITH_INDEX)
            g_string_append_printf(lines, "%u: ", stream->entry->task);
        g_string_append_len(lines, held->str + start, end + 1 - (held->str + start));
        start = (size_t)(end + 1 - held->str);
    }
    g_string_erase(held, 0, (gssize)start);
    if (lines->len > 0)
        screen_write(output->screen, stream->file, bytes_of(lines));
}

static bool receive(void *context, struct bytes data)
{
    struct stream *stream = context;
    stream->stalled_at_ms = 0;
    if (!resume_skip(&stream->resume, &data))
        return false;
    if (stream->entry->output->style == OUTPUT_AS_IT_COMES) {
        screen_write(stream->entry->output->screen, stream->file, data);
        return true;
    }
    g_string_append_len(stream->line, data.data, (gssize)data.length);
    if (memchr(data.data, '\n', data.length))
        show_lines(stream, false);
    if (stream->line->len > LINE_MAX_BYTES)
        show_lines(stream, true);
    return true;
}

static const char *name_of(const struct stream *stream)
{
    return stream->file == stdout ? "stdout" : "stderr";
}

static void start_call(struct stream *stream)
{
    const struct entry *entry = stream->entry;
    stream->follows = entry->is_running && !entry->has_ended;
    g_autofree char *rest =
        g_strdup_printf(".%u/logs?attempt=%u&stream=%s&follow=%s%s", entry->task, entry->attempt, name_of(stream),
                        stream->follows ? "true" : "false", stream->has_gap ? "&tail=0" : "");
    g_autofree char *path = remote_path("tasks", entry->output->job_id, rest);
    struct client_request request = {
        .path = path, .timeout_ms = CLIENT_NO_TIMEOUT, .on_data = receive, .context = stream};
    if (stream->has_gap)
        stream->resume = (struct resume){.node_silent_since_ms = stream->resume.node_silent_since_ms};
    resume_restart(&stream->resume);
    stream->call = client_start(entry->output->client, &request);
}

static void end_stream(struct stream *stream)
{
    g_clear_pointer(&stream->call, client_call_free);
    show_lines(stream, true);
    stream->is_done = true;
}

static void leave_gap(struct stream *stream)
{
    const struct entry *entry = stream->entry;
    show_lines(stream, true);
    screen_note(entry->output->screen,
                "some %s of task %u is left out: the read broke off, and its node keeps only the newest; "
                "`berth logs %s.%u` has that",
                name_of(stream), entry->task, entry->output->job_id, entry->task);
    stream->has_gap = true;
}

/* Returns whether another call must follow the one that is done. */
static bool judge_call(struct stream *stream, int64_t now_ms)
{
    struct error error;
    if (client_call_result(stream->call, NULL, &error)) {
        if (resume_has_caught_up(&stream->resume))
            return false;
        leave_gap(stream);
        return true;
    }
    stream->retry_at_ms = now_ms + REMOTE_RETRY_MS;
    if (resume_is_worth_retrying(&stream->resume, &error, now_ms))
        return true;
    if (stream->file == stdout)
        screen_note(stream->entry->output->screen, "cannot show the output of task %u: %s", stream->entry->task,
                    error.message);
    return false;
}

static void step_stream(struct stream *stream, int64_t now_ms)
{
    if (stream->call && stream->follows && stream->entry->has_ended && !client_call_is_done(stream->call)) {
        stream->stalled_at_ms = stream->stalled_at_ms ? stream->stalled_at_ms : now_ms + STALL_MS;
        if (now_ms >= stream->stalled_at_ms)
            g_clear_pointer(&stream->call, client_call_free);
    }
    if (!stream->is_done && !stream->call && now_ms >= stream->retry_at_ms)
        start_call(stream);
    if (!stream->call || !client_call_is_done(stream->call))
        return;
    if (judge_call(stream, now_ms))
        g_clear_pointer(&stream->call, client_call_free);
    else
        end_stream(stream);
}

void output_end(struct output *output, uint32_t task, uint32_t attempt, bool is_lost)
{
    for (guint index = 0; index < output->active->len; index++) {
        struct entry *entry = output->active->pdata[index];
        if (entry->task != task || entry->attempt != attempt)
            continue;
        entry->has_ended = true;
        for (size_t stream = 0; is_lost && stream < G_N_ELEMENTS(entry->streams); stream++)
            end_stream(&entry->streams[stream]);
    }
}

static gboolean same_task(const void *one, const void *other)
{
    return ((const struct entry *)one)->task == ((const struct entry *)other)->task;
}

static void activate(struct output *output, struct entry *entry)
{
    if (entry->note) {
        screen_note(output->screen, "%s", entry->note);
        free_entry(entry);
        return;
    }
    output->fetched += !entry->is_running;
    g_ptr_array_add(output->active, entry);
    for (size_t index = 0; index < G_N_ELEMENTS(entry->streams); index++) {
        entry->streams[index] = (struct stream){entry, index ? stderr : stdout, .line = g_string_new(NULL)};
        start_call(&entry->streams[index]);
    }
}

void output_step(struct output *output)
{
    int64_t now_ms = clock_monotonic_ms();
    for (guint index = output->active->len; index-- > 0;) {
        struct entry *entry = output->active->pdata[index];
        step_stream(&entry->streams[0], now_ms);
        step_stream(&entry->streams[1], now_ms);
        if (entry->streams[0].is_done && entry->streams[1].is_done) {
            --*(entry->is_running ? &output->followed : &output->fetched);
            g_ptr_array_remove_index_fast(output->active, index);
        }
    }
    for (GList *link = output->waiting.head, *next; link && output->fetched < FETCHED_MAX; link = next) {
        struct entry *entry = link->data;
        next = link->next;
        if (!g_ptr_array_find_with_equal_func(output->active, entry, same_task, NULL)) {
            g_queue_delete_link(&output->waiting, link);
            activate(output, entry);
        }
    }
}

bool output_is_done(const struct output *output)
{
    return output->waiting.length == 0 && output->active->len == 0;
}
