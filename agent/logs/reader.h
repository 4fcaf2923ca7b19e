/* Reads an attempt's logs, both streams in the order in which they came. It holds no file open between calls. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct log_query {
    bool with_stdout, with_stderr;
    int64_t tail_lines; /* negative: from the oldest byte that is kept */
    bool follow;        /* go on past what there was at the first read */
};

struct log_reader;

struct log_reader *log_reader_new(const char *folder, const char *attempt, struct log_query query);
void log_reader_free(struct log_reader *reader);

/* Appends to `out` until it holds `limit` bytes. Returns true if it got to the end of what there is so far.
 * What the cap drops before it is read is skipped. */
bool log_reader_read(struct log_reader *reader, GString *out, size_t limit);
