#include "base/cron.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"

enum { MINUTE_S = 60, DAY_S = 86400, DAY_MINUTES = 1440, TEXT_MAX = 1024, ZONES_HELD_MS = 3600000 };

/* The first day of the year 10000. */
#define END_DAY INT64_C(2932897)

static const char *const MONTHS[] = {"jan", "feb", "mar", "apr", "may", "jun", "jul",
                                     "aug", "sep", "oct", "nov", "dec", NULL};
static const char *const WEEKDAYS[] = {"sun", "mon", "tue", "wed", "thu", "fri", "sat", NULL};

static const struct cron_field_rule {
    const char *noun;
    unsigned least, most;
    const char *const *names; /* from `least` on */
} FIELDS[CRON_FIELD_COUNT] = {
    {"minute", 0, 59},
    {"hour", 0, 23},
    {"day of the month", 1, 31},
    {"month", 1, 12, MONTHS},
    {"day of the week", 0, 7, WEEKDAYS},
};

static const char *const SHORTHANDS[][2] = {
    {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},  {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"},
};

static bool parse_value(const char *text, const struct cron_field_rule *field, guint64 *value)
{
    int named = field->names ? text_index(text, field->names) : -1;
    *value = field->least + (guint64)MAX(named, 0);
    return named >= 0 || g_ascii_string_to_unsigned(text, 10, field->least, field->most, value, NULL);
}

/* Ends the text at the separator, and returns what follows; NULL if there is none. */
static char *cut(char *text, char separator)
{
    char *found = strchr(text, separator);
    if (found)
        *found++ = '\0';
    return found;
}

/* "*", "5" or "1-5", each with or without a step. One value with a step runs to the field's end. */
static bool parse_range(char *text, const struct cron_field_rule *field, uint64_t *allowed)
{
    const char *step_text = cut(text, '/'), *last_text = cut(text, '-');
    guint64 first = field->least, last = field->most, step = 1;
    if (step_text && !g_ascii_string_to_unsigned(step_text, 10, 1, field->most + 1, &step, NULL))
        return false;
    if (last_text || strcmp(text, "*") != 0) {
        if (!parse_value(text, field, &first) || (last_text && !parse_value(last_text, field, &last)))
            return false;
        if (!last_text && !step_text)
            last = first;
    }
    if (field->names == WEEKDAYS && last == 0 && first > 0)
        last = field->most; /* "fri-sun" */
    for (guint64 value = first; value <= last; value += step)
        *allowed |= UINT64_C(1) << value;
    return first <= last;
}

static bool parse_field(const char *text, const struct cron_field_rule *field, uint64_t *allowed, struct error *error)
{
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    for (char **range = ranges; *range; range++)
        if (!parse_range(*range, field, allowed))
            return error_invalid(error, NULL,
                                 "\"%.64s\" is no %s; write *, a number from %u to %u, a range (%u-5), a step (*/2) or "
                                 "a list of those",
                                 text, field->noun, field->least, field->most, field->least);
    return true;
}

static bool allows(const struct cron *cron, enum cron_field field, int value)
{
    return cron->allowed[field] >> value & 1;
}

static bool has_a_date(const struct cron *cron)
{
    enum { LEAP_YEAR = 2024 };
    int first_day = __builtin_ctzll(cron->allowed[CRON_DAY]);
    for (GDateMonth month = G_DATE_JANUARY; month <= G_DATE_DECEMBER; month++)
        if (allows(cron, CRON_MONTH, (int)month) && first_day <= g_date_get_days_in_month(month, LEAP_YEAR))
            return true;
    return cron->either_day;
}

static char *spell_out(const char *text)
{
    g_autofree char *plain = g_strstrip(g_ascii_strdown(text, -1));
    for (size_t index = 0; index < G_N_ELEMENTS(SHORTHANDS); index++)
        if (strcmp(plain, SHORTHANDS[index][0]) == 0)
            return g_strdup(SHORTHANDS[index][1]);
    return g_steal_pointer(&plain);
}

bool cron_parse(const char *text, struct cron *cron, struct error *error)
{
    if (strlen(text) > TEXT_MAX)
        return error_invalid(error, NULL, "it is longer than %d bytes; use ranges and steps", TEXT_MAX);
    g_autofree char *plain = spell_out(text);
    const char *words[CRON_FIELD_COUNT + 1];
    int count = 0;
    for (char *rest = plain, *word; count <= CRON_FIELD_COUNT && (word = strtok_r(rest, " \t", &rest));)
        words[count++] = word;
    if (count != CRON_FIELD_COUNT)
        return error_invalid(error, NULL,
                             "expected five fields (minute, hour, day of the month, month, day of the week) such as "
                             "\"30 2 * * 1-5\", or @hourly, @daily, @weekly, @monthly or @yearly");
    *cron = (struct cron){.either_day = words[CRON_DAY][0] != '*' && words[CRON_WEEKDAY][0] != '*',
                          .runs_in_repeated_time = strchr(words[CRON_HOUR], '*') != NULL};
    for (int field = 0; field < CRON_FIELD_COUNT; field++)
        if (!parse_field(words[field], &FIELDS[field], &cron->allowed[field], error))
            return false;
    cron->allowed[CRON_WEEKDAY] |= allows(cron, CRON_WEEKDAY, 7);
    return has_a_date(cron) || error_invalid(error, NULL, "it would never run: none of its months has such a day");
}

/* GLib would also take any path, an offset or a POSIX rule, so that a slip could pass for a zone. */
static bool is_in_database(const char *name)
{
    if (!text_is_name(name, "_+-/") || !g_ascii_isupper(name[0]))
        return false;
    const char *folder = g_getenv("TZDIR");
    g_autofree char *path = g_build_filename(folder ? folder : "/usr/share/zoneinfo", name, NULL), *contents = NULL;
    return g_file_get_contents(path, &contents, NULL, NULL) && g_str_has_prefix(contents, "TZif");
}

/* GLib takes a millisecond to load a zone, and shares it while anyone holds it. Letting go now and then brings in a
 * database that has been updated. */
static void hold_zone(GTimeZone *zone)
{
    static GHashTable *held;
    static int64_t held_since_ms;
    if (!held)
        held = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)g_time_zone_unref, NULL);
    g_hash_table_add(held, g_time_zone_ref(zone));
    if (clock_monotonic_ms() - held_since_ms > ZONES_HELD_MS) {
        g_hash_table_remove_all(held);
        held_since_ms = clock_monotonic_ms();
    }
}

GTimeZone *cron_find_zone(const char *name, struct error *error)
{
    if (strcmp(name, "UTC") == 0)
        return g_time_zone_new_utc();
    GTimeZone *zone = is_in_database(name) ? g_time_zone_new_identifier(name) : NULL;
    if (zone)
        hold_zone(zone);
    else
        error_invalid(
            error, NULL,
            "the server's tz database has no zone \"%.64s\"; write a name such as \"Europe/Paris\" or \"UTC\"", name);
    return zone;
}

static int64_t offset_at_s(GTimeZone *zone, int64_t utc_s)
{
    return g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, utc_s));
}

/* The first moment at which the zone's clocks show this time or a later one. */
static int64_t first_showing_s(GTimeZone *zone, int64_t local_s)
{
    int64_t before_s = offset_at_s(zone, local_s - DAY_S), after_s = offset_at_s(zone, local_s + DAY_S);
    if (offset_at_s(zone, local_s - before_s) == before_s)
        return local_s - before_s;
    int64_t low_s = local_s - after_s, high_s = local_s - before_s;
    while (low_s < high_s) {
        int64_t middle_s = low_s + (high_s - low_s) / 2;
        if (offset_at_s(zone, middle_s) == before_s)
            low_s = middle_s + 1;
        else
            high_s = middle_s;
    }
    return low_s;
}

static bool runs_on(const struct cron *cron, int64_t day)
{
    struct tm date;
    gmtime_r(&(time_t){day * DAY_S}, &date);
    bool by_day = allows(cron, CRON_DAY, date.tm_mday), by_weekday = allows(cron, CRON_WEEKDAY, date.tm_wday);
    return allows(cron, CRON_MONTH, date.tm_mon + 1) &&
           (cron->either_day ? by_day || by_weekday : by_day && by_weekday);
}

static bool runs_at(const struct cron *cron, int minute_of_day)
{
    return allows(cron, CRON_HOUR, minute_of_day / 60) && allows(cron, CRON_MINUTE, minute_of_day % 60);
}

/* Walks through the local calendar, in which a time that the clocks repeat comes once. */
static int64_t next_on_calendar_ms(const struct cron *cron, GTimeZone *zone, int64_t after_ms)
{
    int64_t local_s = after_ms / 1000 + offset_at_s(zone, after_ms / 1000);
    for (int64_t day = local_s / DAY_S - (local_s < 0); day < END_DAY; day++) {
        for (int minute = runs_on(cron, day) ? 0 : DAY_MINUTES; minute < DAY_MINUTES; minute++) {
            int64_t run_s = day * DAY_S + (int64_t)minute * MINUTE_S;
            if (run_s <= local_s || !runs_at(cron, minute))
                continue;
            int64_t run_ms = first_showing_s(zone, run_s) * 1000;
            if (run_ms > after_ms)
                return run_ms < END_DAY * DAY_S * 1000 ? run_ms : INT64_MAX;
        }
    }
    return INT64_MAX;
}

/* Reads the clocks at each minute of the day to come, so a time that they repeat comes twice. INT64_MAX if none fits.
 */
static int64_t next_on_clock_ms(const struct cron *cron, GTimeZone *zone, int64_t after_s)
{
    for (int64_t utc_s = (after_s / MINUTE_S + 1) * MINUTE_S; utc_s <= after_s + DAY_S; utc_s += MINUTE_S) {
        int64_t local_s = utc_s + offset_at_s(zone, utc_s);
        if (local_s >= 0 && runs_at(cron, (int)(local_s % DAY_S / MINUTE_S)) && runs_on(cron, local_s / DAY_S))
            return utc_s * 1000;
    }
    return INT64_MAX;
}

/* No zone has put its clocks back by more than a day. */
static bool is_near_repeated_time(GTimeZone *zone, int64_t utc_s)
{
    return offset_at_s(zone, utc_s - DAY_S) > offset_at_s(zone, utc_s + DAY_S);
}

int64_t cron_next_ms(const struct cron *cron, GTimeZone *zone, int64_t after_ms)
{
    int64_t on_calendar_ms = next_on_calendar_ms(cron, zone, after_ms);
    if (!cron->runs_in_repeated_time || !is_near_repeated_time(zone, after_ms / 1000))
        return on_calendar_ms;
    int64_t on_clock_ms = next_on_clock_ms(cron, zone, after_ms / 1000);
    return MIN(on_calendar_ms, on_clock_ms);
}
