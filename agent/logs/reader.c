/* A reader is an offset in each of the three files. The next turn says how far each stream goes before the other has
 * its say; after the last turn, only one of them has anything left. */
#include "agent/logs/reader.h"

#include "agent/logs/tail.h"
#include "base/output_frame.h"

#include <fcntl.h>
#include <inttypes.h>

/* The agent has heartbeats to send between two reads. */
enum { STEPS_PER_READ = 4096 };

struct log_reader {
    char *paths[LOG_FILE_COUNT]; /* NULL for a file that the query does not need */
    struct log_query query;
    struct ring rings[LOG_FILE_COUNT]; /* open during a read */
    int64_t offsets[LOG_FILE_COUNT], ends[LOG_FILE_COUNT];
    int64_t dropped_bytes, reported_dropped_bytes;
    struct log_tail tail;
    bool has_begun, has_sent_cursor;
};

struct log_reader *log_reader_new(const char *folder, const char *attempt, struct log_query query)
{
    struct log_reader *reader = g_new0(struct log_reader, 1);
    const bool needed[LOG_FILE_COUNT] = {query.with_stdout, query.with_stderr, query.with_stdout && query.with_stderr};
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++)
        reader->paths[file] = needed[file] ? log_file_path(folder, attempt, file) : NULL;
    reader->query = query;
    return reader;
}

void log_reader_free(struct log_reader *reader)
{
    if (!reader)
        return;
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++)
        g_free(reader->paths[file]);
    g_free(reader);
}

static void format_cursor(const struct log_reader *reader, char cursor[OUTPUT_CURSOR_SIZE])
{
    g_snprintf(cursor, OUTPUT_CURSOR_SIZE, "%" PRId64 ".%" PRId64 ".%" PRId64 ".%" PRId64, reader->offsets[LOG_STDOUT],
               reader->offsets[LOG_STDERR], reader->offsets[LOG_TURNS], reader->reported_dropped_bytes);
}

bool log_reader_seek(struct log_reader *reader, const char *cursor)
{
    int64_t *const numbers[] = {&reader->offsets[LOG_STDOUT], &reader->offsets[LOG_STDERR], &reader->offsets[LOG_TURNS],
                                &reader->reported_dropped_bytes};
    g_auto(GStrv) parts = g_strsplit(cursor, ".", 0);
    if (g_strv_length(parts) != G_N_ELEMENTS(numbers))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!g_ascii_string_to_signed(parts[i], 10, 0, INT64_MAX / 4, numbers[i], NULL))
            return false;
    reader->query.tail_lines = -1;
    return reader->offsets[LOG_TURNS] % (int64_t)sizeof(struct log_turn) == 0;
}

void log_reader_set_dropped(struct log_reader *reader, const int64_t dropped_bytes[LOG_STREAM_COUNT])
{
    reader->dropped_bytes = 0;
    for (enum log_file stream = 0; stream < LOG_STREAM_COUNT; stream++)
        reader->dropped_bytes += reader->paths[stream] ? dropped_bytes[stream] : 0;
}

static void open_rings(struct log_reader *reader)
{
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++)
        reader->rings[file] = reader->paths[file] ? ring_open(reader->paths[file], O_RDONLY) : RING_CLOSED;
}

static void close_rings(struct log_reader *reader)
{
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++)
        ring_close(&reader->rings[file]);
}

/* The writer goes on while the files are opened. The turns are opened last, so they cover all that the streams were
 * seen to hold; and if the last of them is newer than that, the streams are looked at again to cover it in turn. */
static void find_ends(struct log_reader *reader)
{
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++)
        reader->ends[file] = MAX(reader->ends[file], reader->rings[file].end);
    struct log_turn last;
    int64_t last_offset = reader->ends[LOG_TURNS] - (int64_t)sizeof last;
    if (last_offset < 0 || !log_turn_read(&reader->rings[LOG_TURNS], last_offset, &last))
        return;
    for (enum log_file stream = 0; stream < LOG_STREAM_COUNT; stream++) {
        if (last.ends[stream] <= reader->ends[stream])
            continue;
        ring_close(&reader->rings[stream]);
        reader->rings[stream] = ring_open(reader->paths[stream], O_RDONLY);
        reader->ends[stream] = MAX(reader->ends[stream], MIN(last.ends[stream], reader->rings[stream].end));
    }
}

static void begin(struct log_reader *reader)
{
    reader->has_begun = true;
    if (reader->query.tail_lines < 0)
        return;
    reader->tail.lines_left = reader->query.tail_lines;
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++)
        reader->offsets[file] = reader->ends[file];
}

/* The offsets are already past what it emits. */
static void emit(struct log_reader *reader, struct output_frame frame, GString *out)
{
    if (reader->query.in_frames) {
        format_cursor(reader, frame.cursor);
        output_frame_write(&frame, out);
    } else if (frame.text) {
        g_string_append_len(out, frame.text, frame.byte_count);
    }
}

static void skip_missing(struct log_reader *reader, enum log_file stream, int64_t to, GString *out)
{
    int64_t byte_count = to - reader->offsets[stream];
    reader->offsets[stream] = to;
    emit(reader, (struct output_frame){OUTPUT_FRAME_MISSING, byte_count}, out);
}

/* Emits one frame of the stream, with text that goes no further than `to`. What cannot be read is missing. */
static void copy_piece(struct log_reader *reader, enum log_file stream, int64_t to, GString *out, int64_t room)
{
    struct ring *ring = &reader->rings[stream];
    struct ring_gap gap = ring_gap(ring);
    int64_t from = reader->offsets[stream];
    if (ring->fd < 0 || (gap.from <= from && from < gap.to)) {
        skip_missing(reader, stream, ring->fd < 0 ? reader->ends[stream] : MIN(gap.to, reader->ends[stream]), out);
        return;
    }
    char text[RING_APPEND_MAX];
    int64_t length = MIN((from < gap.from ? MIN(to, gap.from) : to) - from, MIN(room, RING_APPEND_MAX));
    if (ring_read(ring, from, text, (size_t)length)) {
        reader->offsets[stream] += length;
        emit(reader, (struct output_frame){OUTPUT_FRAME_TEXT, length, text}, out);
    } else if (ring_gap(ring).from == gap.from && ring_gap(ring).to == gap.to) {
        skip_missing(reader, stream, from + length, out);
    }
}

/* Emits at most one frame. Returns false if the streams have nothing more. */
static bool step(struct log_reader *reader, GString *out, int64_t room)
{
    int64_t *turn_offset = &reader->offsets[LOG_TURNS];
    struct ring_gap gap = ring_gap(&reader->rings[LOG_TURNS]);
    if (gap.from <= *turn_offset && *turn_offset < gap.to)
        *turn_offset = gap.to;
    bool has_turn = *turn_offset < reader->ends[LOG_TURNS];
    struct log_turn turn = {{INT64_MAX, INT64_MAX}};
    if (has_turn && !log_turn_read(&reader->rings[LOG_TURNS], *turn_offset, &turn))
        turn = (struct log_turn){0};

    for (enum log_file stream = 0; stream < LOG_STREAM_COUNT; stream++) {
        int64_t to = MIN(turn.ends[stream], reader->ends[stream]);
        if (reader->offsets[stream] < to) {
            copy_piece(reader, stream, to, out, room);
            return true;
        }
    }
    *turn_offset += has_turn ? (int64_t)sizeof turn : 0;
    return has_turn;
}

static void report_dropped(struct log_reader *reader, GString *out)
{
    int64_t byte_count = reader->dropped_bytes - reader->reported_dropped_bytes;
    if (byte_count <= 0)
        return;
    reader->reported_dropped_bytes = reader->dropped_bytes;
    emit(reader, (struct output_frame){OUTPUT_FRAME_MISSING, byte_count}, out);
}

static bool read_steps(struct log_reader *reader, GString *out, size_t limit)
{
    size_t line_bytes = reader->query.in_frames ? OUTPUT_FRAME_LINE_MAX : 0;
    for (int steps = 0; steps < STEPS_PER_READ && out->len + line_bytes < limit; steps++) {
        if (reader->tail.lines_left > 0) {
            log_tail_step(&reader->tail, reader->rings, reader->offsets);
        } else if (!reader->has_sent_cursor) {
            /* Even a read that has had no text can then be taken up at its place. */
            reader->has_sent_cursor = true;
            emit(reader, (struct output_frame){OUTPUT_FRAME_TEXT}, out);
        } else if (!step(reader, out, (int64_t)(limit - out->len - line_bytes))) {
            report_dropped(reader, out);
            return true;
        }
    }
    return false;
}

bool log_reader_read(struct log_reader *reader, GString *out, size_t limit)
{
    open_rings(reader);
    if (!reader->has_begun || reader->query.follow)
        find_ends(reader);
    if (!reader->has_begun)
        begin(reader);
    bool is_at_end = read_steps(reader, out, limit);
    close_rings(reader);
    return is_at_end;
}
