/* An attempt's logs on disk: a ring for each stream, and a third of the turns that they took. Each file is made only
 * when it has something to hold. The keeper writes them and the agent reads them. */
#pragma once

#include "agent/logs/ring.h"

#define LOG_FOLDER_NAME "logs"

enum log_file { LOG_STDOUT, LOG_STDERR, LOG_TURNS, LOG_FILE_COUNT, LOG_STREAM_COUNT = LOG_TURNS };

/* How long both streams were when output moved from one to the other. On disk the numbers are little-endian. */
struct log_turn {
    int64_t ends[LOG_STREAM_COUNT];
};

/* What the keeper remembers of an attempt's logs. */
struct log_summary {
    int64_t largest_bytes;                   /* no file keeps more, which tells what to cut first */
    int64_t dropped_bytes[LOG_STREAM_COUNT]; /* that the disk refused, and of which the files know nothing */
};

/* Free it. */
char *log_file_path(const char *folder, const char *attempt, enum log_file file);
void log_files_remove(const char *folder, const char *attempt);

bool log_turn_read(struct ring *turns, int64_t offset, struct log_turn *turn);
