#include "agent/logs/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>

enum {
    /* A cap bounds the turns too, but not below this. Output whose turns are gone is read one stream after the other.
     */
    TURNS_CAP_MIN_BYTES = 512 * 1024,
    /* Caps and cuts that are multiples of this split no turn. */
    BLOCK_BYTES = 4096,
};

static int64_t total_bytes;

static int64_t whole_blocks(int64_t bytes)
{
    return bytes - bytes % BLOCK_BYTES;
}

void log_writer_init(struct log_writer *writer, const char *folder, const char *attempt, struct log_summary *summary,
                     int64_t cap_bytes)
{
    *writer = (struct log_writer){.folder = folder,
                                  .attempt = attempt,
                                  .summary = summary,
                                  .cap_bytes = cap_bytes,
                                  .rings = {RING_CLOSED, RING_CLOSED, RING_CLOSED}};
}

static struct ring *largest_ring(struct log_writer *writer)
{
    struct ring *largest = &writer->rings[0];
    for (enum log_file file = 1; file < LOG_FILE_COUNT; file++)
        if (ring_kept_bytes(&writer->rings[file]) > ring_kept_bytes(largest))
            largest = &writer->rings[file];
    return largest;
}

static void measure(struct log_writer *writer)
{
    writer->summary->largest_bytes = ring_kept_bytes(largest_ring(writer));
}

static bool append(struct log_writer *writer, enum log_file file, const void *data, size_t length)
{
    struct ring *ring = &writer->rings[file];
    if (ring->fd < 0) {
        g_autofree char *path = log_file_path(writer->folder, writer->attempt, file);
        int64_t turns_cap_bytes = MAX(whole_blocks(writer->cap_bytes), TURNS_CAP_MIN_BYTES);
        if (!ring_create(ring, path, file == LOG_TURNS ? turns_cap_bytes : writer->cap_bytes))
            return false;
    }
    return ring_append(ring, data, length);
}

void log_writer_append(struct log_writer *writer, enum log_file stream, const void *data, size_t length)
{
    if (writer->has_files && stream != writer->last_stream) {
        struct log_turn turn = {
            {GINT64_TO_LE(writer->rings[LOG_STDOUT].end), GINT64_TO_LE(writer->rings[LOG_STDERR].end)}};
        append(writer, LOG_TURNS, &turn, sizeof turn);
    }
    writer->has_files = true;
    writer->last_stream = stream;
    if (!append(writer, stream, data, length)) {
        writer->failure = errno;
        writer->summary->dropped_bytes[stream] += (int64_t)length;
    }
    total_bytes += (int64_t)length;
    measure(writer);
}

void log_writer_close(struct log_writer *writer)
{
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++)
        ring_close(&writer->rings[file]);
}

void log_writer_reopen(struct log_writer *writer, const char *folder, const char *attempt, struct log_summary *summary)
{
    log_writer_init(writer, folder, attempt, summary, 0);
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++) {
        g_autofree char *path = log_file_path(folder, attempt, file);
        writer->rings[file] = ring_open(path, O_RDWR);
    }
    measure(writer);
}

int64_t log_writer_cut(struct log_writer *writer, int64_t keep_bytes)
{
    struct ring *ring = largest_ring(writer);
    int64_t had_bytes = ring_kept_bytes(ring);
    ring_cut(ring, whole_blocks(keep_bytes));
    measure(writer);
    return had_bytes - ring_kept_bytes(ring);
}

int64_t log_writer_total_bytes(void)
{
    return total_bytes;
}
