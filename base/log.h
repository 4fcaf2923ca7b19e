/* Log lines on stderr. A line below the level costs one branch and evaluates no argument. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum log_level { LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARN, LOG_LEVEL_ERROR };
enum log_format { LOG_FORMAT_TEXT, LOG_FORMAT_JSON };

/* In the order of the enums, and ending with NULL. */
extern const char *const LOG_LEVEL_NAMES[], *const LOG_FORMAT_NAMES[];

/* Set once, before any thread starts. */
extern enum log_level log_threshold;
extern enum log_format log_format;

/* Only a benchmark sets this, to measure what the branches cost. */
#ifndef LOG_COMPILED_IN
#define LOG_COMPILED_IN true
#endif

#define log_at(level, ...) \
    (LOG_COMPILED_IN && G_UNLIKELY((level) >= log_threshold) ? log_write(level, __VA_ARGS__) : (void)0)
#define log_debug(...) log_at(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warn(...) log_at(LOG_LEVEL_WARN, __VA_ARGS__)
#define log_error(...) log_at(LOG_LEVEL_ERROR, __VA_ARGS__)

/* Control characters are escaped, so users' text can neither forge a line nor drive a terminal. */
void log_write(enum log_level level, const char *format, ...) G_GNUC_PRINTF(2, 3);
