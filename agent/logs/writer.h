/* Keeps an attempt's output. It touches no file until there is some. */
#pragma once

#include "agent/logs/files.h"
#include "agent/logs/ring.h"

struct log_writer {
    const char *folder, *attempt; /* borrowed */
    struct log_summary *summary;  /* borrowed, and kept up to date */
    int64_t cap_bytes;            /* for each stream */
    struct ring rings[LOG_FILE_COUNT];
    enum log_file last_stream;
    bool has_files;
    int failure; /* the errno for which some output was dropped, or 0 */
};

void log_writer_init(struct log_writer *writer, const char *folder, const char *attempt, struct log_summary *summary,
                     int64_t cap_bytes);
/* At most RING_APPEND_MAX bytes. What cannot be written is dropped and counted, so that a full disk stalls no task. */
void log_writer_append(struct log_writer *writer, enum log_file stream, const void *data, size_t length);
void log_writer_close(struct log_writer *writer);

/* Opens the logs of an attempt that has ended, only to cut them, and measures them anew. */
void log_writer_reopen(struct log_writer *writer, const char *folder, const char *attempt, struct log_summary *summary);
/* Cuts the largest file down to at most `keep_bytes`. Returns how many bytes that took, which is 0 if it failed. */
int64_t log_writer_cut(struct log_writer *writer, int64_t keep_bytes);

/* How much output all the writers of this process have been given. */
int64_t log_writer_total_bytes(void);
