#include "base/log.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

const char *const LOG_LEVEL_NAMES[] = {"debug", "info", "warn", "error", NULL};
const char *const LOG_FORMAT_NAMES[] = {"text", "json", NULL};

enum log_level log_threshold = LOG_LEVEL_INFO;
enum log_format log_format = LOG_FORMAT_TEXT;

/* Printable text is valid UTF-8 with no control character, so JSON has only two more to escape. */
static void write_json(const char *time, const char *level, const char *printable)
{
    g_autoptr(GString) message = g_string_new(printable);
    g_string_replace(message, "\\", "\\\\", 0);
    g_string_replace(message, "\"", "\\\"", 0);
    fprintf(stderr, "{\"time\":\"%s\",\"level\":\"%s\",\"message\":\"%s\"}\n", time, level, message->str);
}

void log_write(enum log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *printable = text_printable(message);
    char now[CLOCK_TEXT_SIZE];
    clock_format(clock_wall_ms(), now);
    if (log_format == LOG_FORMAT_JSON)
        write_json(now, LOG_LEVEL_NAMES[level], printable);
    else
        fprintf(stderr, "%s %-5s %s\n", now, LOG_LEVEL_NAMES[level], printable);
}
