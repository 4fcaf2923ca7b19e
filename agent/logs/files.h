/* An attempt's logs on disk: a ring for each stream, and a third of the turns that they took. Each file is made only
 * when it has something to hold. The keeper writes them and the agent reads them. */
#pragma once

#include <stdint.h>

#define LOG_FOLDER_NAME "logs"

enum log_file { LOG_STDOUT, LOG_STDERR, LOG_TURNS, LOG_FILE_COUNT, LOG_STREAM_COUNT = LOG_TURNS };

/* How long both streams were, in little-endian, when output moved from one to the other. */
struct log_turn {
    int64_t ends[LOG_STREAM_COUNT];
};

/* Free it. */
char *log_file_path(const char *folder, const char *attempt, enum log_file file);
void log_files_remove(const char *folder, const char *attempt);
