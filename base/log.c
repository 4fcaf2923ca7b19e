#include "base/log.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

enum log_level log_threshold = LOG_LEVEL_INFO;

static const char *const LEVEL_NAMES[] = {"debug", "info", "warn", "error", NULL};

void log_write(enum log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *printable = text_printable(message);
    char now[CLOCK_TEXT_SIZE];
    fprintf(stderr, "%s %-5s %s\n", clock_format(clock_wall_ms(), now), LEVEL_NAMES[level], printable);
}

bool log_level_parse(const char *name, enum log_level *level)
{
    int index = text_index(name, LEVEL_NAMES);
    if (index >= 0)
        *level = (enum log_level)index;
    return index >= 0;
}
