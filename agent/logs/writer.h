/* Keeps an attempt's output. It touches no file until there is some. */
#pragma once

#include "agent/logs/files.h"
#include "agent/logs/ring.h"

struct log_writer {
    const char *folder, *attempt; /* borrowed */
    int64_t cap_bytes;
    struct ring rings[LOG_FILE_COUNT];
    enum log_file last_stream;
    bool has_files;
    int failure; /* the errno for which some output was dropped, or 0 */
};

void log_writer_init(struct log_writer *writer, const char *folder, const char *attempt, int64_t cap_bytes);
/* At most RING_APPEND_MAX bytes. What cannot be written is dropped, so that a full disk stalls no task. */
void log_writer_append(struct log_writer *writer, enum log_file stream, const void *data, size_t length);
void log_writer_close(struct log_writer *writer);
