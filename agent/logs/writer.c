#include "agent/logs/writer.h"

#include <errno.h>
#include <glib.h>

/* Output from before the oldest turn that is kept is read one stream after the other. */
enum { TURNS_KEPT = 32768 };

void log_writer_init(struct log_writer *writer, const char *folder, const char *attempt, int64_t cap_bytes)
{
    *writer = (struct log_writer){
        .folder = folder, .attempt = attempt, .cap_bytes = cap_bytes, .rings = {RING_CLOSED, RING_CLOSED, RING_CLOSED}};
}

static void append(struct log_writer *writer, enum log_file file, const void *data, size_t length)
{
    struct ring *ring = &writer->rings[file];
    if (ring->fd < 0) {
        g_autofree char *path = log_file_path(writer->folder, writer->attempt, file);
        int64_t cap_bytes = file == LOG_TURNS ? TURNS_KEPT * (int64_t)sizeof(struct log_turn) : writer->cap_bytes;
        if (!ring_create(ring, path, cap_bytes)) {
            writer->failure = errno;
            return;
        }
    }
    if (!ring_append(ring, data, length))
        writer->failure = errno;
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
    append(writer, stream, data, length);
}

void log_writer_close(struct log_writer *writer)
{
    for (enum log_file file = 0; file < LOG_FILE_COUNT; file++)
        ring_close(&writer->rings[file]);
}
