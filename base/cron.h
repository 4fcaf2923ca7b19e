/* Times as a crontab gives them: minute, hour, day of the month, month and day of the week, in a time zone. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum cron_field { CRON_MINUTE, CRON_HOUR, CRON_DAY, CRON_MONTH, CRON_WEEKDAY, CRON_FIELD_COUNT };

struct cron {
    uint64_t allowed[CRON_FIELD_COUNT]; /* a bit for each value; Sunday is 0 */
    bool either_day;                    /* neither field of days starts with "*", so one match is enough */
    bool runs_in_repeated_time;         /* its hours have a "*", so it means an interval and not a time of day */
};

/* These set ERROR_INVALID with no field, for the caller to name. */
/* Takes lists, ranges, steps, names of months and days, and "@daily" with its kin. Refuses dates that never come. */
bool cron_parse(const char *text, struct cron *cron, struct error *error);
/* "UTC", or a name in the system's tz database. NULL on failure. For one thread only. */
GTimeZone *cron_find_zone(const char *name, struct error *error);

/* The first run after a time since 1970, or INT64_MAX if there is none up to the year 9999. A local time that the
 * clocks skip runs when the gap ends, and one that they repeat runs the first time, or both times if the hours have a
 * "*". */
int64_t cron_next_ms(const struct cron *cron, GTimeZone *zone, int64_t after_ms);
