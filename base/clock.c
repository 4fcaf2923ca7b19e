#include "base/clock.h"

#include <glib.h>
#include <stdio.h>
#include <time.h>

int64_t clock_wall_ms(void)
{
    return g_get_real_time() / 1000;
}

int64_t clock_monotonic_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

int64_t clock_monotonic_us(void)
{
    return g_get_monotonic_time();
}

const char *clock_format(int64_t wall_ms, char out[CLOCK_TEXT_SIZE])
{
    time_t seconds = wall_ms / 1000;
    struct tm parts;
    size_t length = strftime(out, CLOCK_TEXT_SIZE, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    snprintf(out + length, CLOCK_TEXT_SIZE - length, ".%03dZ", (int)(wall_ms % 1000));
    return out;
}

bool clock_parse(const char *text, int64_t *wall_ms)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    if (time)
        *wall_ms = g_date_time_to_unix(time) * 1000 + (g_date_time_get_microsecond(time) + 500) / 1000;
    return time != NULL;
}
