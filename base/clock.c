#include "base/clock.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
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
    /* Times come in runs of the same second, and the calendar is the slow part. */
    static _Thread_local struct {
        time_t seconds;
        size_t length;
        char text[CLOCK_TEXT_SIZE - sizeof ".000Z" + 1];
    } last;
    time_t seconds = wall_ms / 1000;
    if (last.length == 0 || last.seconds != seconds) {
        struct tm parts;
        last.seconds = seconds;
        last.length = strftime(last.text, sizeof last.text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    }
    int ms = (int)llabs(wall_ms % 1000);
    char fraction[] = {'.', (char)('0' + ms / 100), (char)('0' + ms / 10 % 10), (char)('0' + ms % 10), 'Z', '\0'};
    memcpy(mempcpy(out, last.text, last.length), fraction, sizeof fraction);
    return out;
}

bool clock_parse(const char *text, int64_t *wall_ms)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    if (time)
        *wall_ms = g_date_time_to_unix(time) * 1000 + (g_date_time_get_microsecond(time) + 500) / 1000;
    return time != NULL;
}
