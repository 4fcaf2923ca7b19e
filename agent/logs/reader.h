/* Reads an attempt's logs, both streams in the order in which they came. It holds no file open between calls. */
#pragma once

#include "agent/logs/files.h"

#include <glib.h>

struct log_query {
    bool with_stdout, with_stderr;
    int64_t tail_lines; /* negative: from the start */
    bool follow;        /* go on past what there was at the first read */
    bool in_frames;     /* of base/output_frame.h; plain text shows nothing of what is missing */
};

struct log_reader;

struct log_reader *log_reader_new(const char *folder, const char *attempt, struct log_query query);
void log_reader_free(struct log_reader *reader);

/* Before the first read: starts after the frame that had this cursor, whatever the tail. False if none can have. */
bool log_reader_seek(struct log_reader *reader, const char *cursor);
/* Tells it how much of each stream never reached the disk, so that it reports that as missing too. */
void log_reader_set_dropped(struct log_reader *reader, const int64_t dropped_bytes[LOG_STREAM_COUNT]);

/* Appends to `out`, which then holds at most `limit` bytes. Returns true if it got to the end of what there is so far.
 * The work of one call is bounded, so it may append nothing and still return false. */
bool log_reader_read(struct log_reader *reader, GString *out, size_t limit);
