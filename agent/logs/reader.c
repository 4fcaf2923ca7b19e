/* A reader first plans, turning all that is new into a list of spans in order, and then reads them off. */
#include "agent/logs/reader.h"

#include "agent/logs/files.h"
#include "agent/logs/ring.h"

#include <string.h>

struct span {
    enum log_file stream;
    int64_t from, to;
};

struct log_reader {
    char *paths[LOG_FILE_COUNT]; /* NULL for a file that the query does not need */
    struct log_query query;
    bool has_planned;
    int64_t planned[LOG_FILE_COUNT]; /* how far into each file the spans have got */
    GArray *spans;
    unsigned next_span;
};

struct log_reader *log_reader_new(const char *folder, const char *attempt, struct log_query query)
{
    struct log_reader *reader = g_new0(struct log_reader, 1);
    const bool needed[LOG_FILE_COUNT] = {query.with_stdout, query.with_stderr, query.with_stdout && query.with_stderr};
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++)
        reader->paths[file] = needed[file] ? log_file_path(folder, attempt, file) : NULL;
    reader->query = query;
    reader->spans = g_array_new(FALSE, FALSE, sizeof(struct span));
    return reader;
}

void log_reader_free(struct log_reader *reader)
{
    if (!reader)
        return;
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++)
        g_free(reader->paths[file]);
    g_array_unref(reader->spans);
    g_free(reader);
}

static void plan_up_to(struct log_reader *reader, const struct ring *rings, enum log_file stream, int64_t end)
{
    struct span span = {stream, MAX(reader->planned[stream], ring_start(&rings[stream])), MIN(end, rings[stream].end)};
    if (span.from >= span.to)
        return;
    g_array_append_val(reader->spans, span);
    reader->planned[stream] = span.to;
}

static void plan_turns(struct log_reader *reader, struct ring *rings)
{
    struct ring *ring = &rings[LOG_TURNS];
    int64_t from = MAX(reader->planned[LOG_TURNS], ring_start(ring));
    size_t count = (size_t)MAX(ring->end - from, 0) / sizeof(struct log_turn);
    g_autofree struct log_turn *turns = g_new(struct log_turn, count);
    if (count == 0 || !ring_read(ring, from, turns, count * sizeof *turns))
        return;
    for (size_t i = 0; i < count; i++) {
        for (enum log_file stream = 0; stream < LOG_STREAM_COUNT; stream++) {
            int64_t end = GINT64_FROM_LE(turns[i].ends[stream]);
            plan_up_to(reader, rings, stream, end);
            if (end > rings[stream].end)
                return; /* the turn was taken after the streams were opened */
        }
        reader->planned[LOG_TURNS] = from + (int64_t)((i + 1) * sizeof *turns);
    }
}

static void plan(struct log_reader *reader, struct ring *rings)
{
    g_array_set_size(reader->spans, 0);
    reader->next_span = 0;
    plan_turns(reader, rings);
    for (enum log_file stream = 0; stream < LOG_STREAM_COUNT; stream++)
        plan_up_to(reader, rings, stream, rings[stream].end);
}

/* Counts `newlines` down from the span's end. If they run out, moves the span's start to just past the last one. */
static bool cut_at_newline(struct span *span, struct ring *ring, int64_t to, int64_t *newlines)
{
    char block[RING_APPEND_MAX];
    while (to > span->from) {
        size_t length = (size_t)MIN(to - span->from, (int64_t)sizeof block);
        to -= (int64_t)length;
        if (!ring_read(ring, to, block, length))
            return false;
        for (const char *newline; (newline = memrchr(block, '\n', length));) {
            length = (size_t)(newline - block);
            if (--*newlines == 0) {
                span->from = to + (int64_t)length + 1;
                return true;
            }
        }
    }
    return false;
}

static void skip_to_tail(struct log_reader *reader, struct ring *rings)
{
    int64_t newlines = reader->query.tail_lines;
    unsigned count = reader->spans->len;
    if (newlines == 0)
        reader->next_span = count;
    for (unsigned i = count; newlines > 0 && i-- > 0;) {
        struct span *span = &g_array_index(reader->spans, struct span, i);
        /* The very last byte belongs to the last line, even if it is a newline. */
        if (cut_at_newline(span, &rings[span->stream], span->to - (i == count - 1), &newlines))
            reader->next_span = i;
    }
}

/* Returns whether the span is used up. */
static bool read_span(struct span *span, struct ring *ring, GString *out, size_t limit)
{
    while ((span->from = MAX(span->from, ring_start(ring))) < span->to && out->len < limit) {
        size_t had = out->len, length = (size_t)MIN(span->to - span->from, (int64_t)(limit - had));
        g_string_set_size(out, had + length);
        if (ring_read(ring, span->from, out->str + had, length)) {
            span->from += (int64_t)length;
            continue;
        }
        g_string_truncate(out, had);
        bool was_overtaken = span->from < ring_start(ring);
        if (!was_overtaken)
            return true;
    }
    return span->from >= span->to;
}

static bool read_spans(struct log_reader *reader, struct ring *rings, GString *out, size_t limit)
{
    for (; reader->next_span < reader->spans->len; reader->next_span++) {
        struct span *span = &g_array_index(reader->spans, struct span, reader->next_span);
        if (!read_span(span, &rings[span->stream], out, limit))
            return false;
    }
    return true;
}

bool log_reader_read(struct log_reader *reader, GString *out, size_t limit)
{
    /* The turns are opened last, so that they cover all that the streams are seen to hold. */
    struct ring rings[LOG_FILE_COUNT];
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++)
        rings[file] = reader->paths[file] ? ring_open(reader->paths[file]) : RING_CLOSED;

    bool plans = !reader->has_planned || (reader->query.follow && reader->next_span == reader->spans->len);
    if (plans)
        plan(reader, rings);
    if (!reader->has_planned)
        skip_to_tail(reader, rings);
    reader->has_planned = true;
    bool is_at_end = read_spans(reader, rings, out, limit) && (plans || !reader->query.follow);

    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++)
        ring_close(&rings[file]);
    return is_at_end;
}
