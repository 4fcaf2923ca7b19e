#include "cli/slurm/values.h"

#include "base/units.h"

#include <stdlib.h>
#include <string.h>

enum { MINUTE_S = 60, HOUR_S = 3600, DAY_S = 86400, WEEK_S = 7 * DAY_S, NOON = 12, CENTURY = 2000 };

/* NULL unless all of the text matches. */
static GMatchInfo *match_whole(const char *pattern, const char *text)
{
    g_autofree char *whole = g_strconcat("^(?:", pattern, ")$", NULL);
    g_autoptr(GRegex) form =
        g_regex_new(whole, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DUPNAMES | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(form, text, 0, &match) ? g_steal_pointer(&match) : NULL;
}

static int64_t number_of(const GMatchInfo *match, const char *group, int64_t otherwise)
{
    g_autofree char *digits = g_match_info_fetch_named(match, group);
    return digits && *digits ? g_ascii_strtoll(digits, NULL, 10) : otherwise;
}

/* In lower case, and empty if the group took no part. Free it. */
static char *word_of(const GMatchInfo *match, const char *group)
{
    g_autofree char *word = g_match_info_fetch_named(match, group);
    return g_ascii_strdown(word ? word : "", -1);
}

#define NUMBER(name) "(?<" name ">\\d{1,9})"

bool values_read_limit(const char *text, int64_t *limit_s, struct error *error)
{
    g_autoptr(GMatchInfo) match = match_whole(
        "-1|infinite|unlimited|" NUMBER("d") "-" NUMBER("h") "(?::" NUMBER("m") "(?::" NUMBER("s") ")?)?|" //
        NUMBER("h") ":" NUMBER("m") ":" NUMBER("s") "|" NUMBER("m") "(?::" NUMBER("s") ")?",
        text);
    if (!match)
        return error_invalid(error, NULL, "\"%s\" is not a time limit such as 90 (minutes), 1:30:00 or 2-12:00:00",
                             text);
    int64_t seconds = number_of(match, "d", 0) * DAY_S + number_of(match, "h", 0) * HOUR_S +
                      number_of(match, "m", 0) * MINUTE_S + number_of(match, "s", 0);
    if (seconds > UNITS_DURATION_MAX_MS / 1000)
        return error_invalid(error, NULL, "\"%s\" is longer than a hundred years", text);
    *limit_s = (seconds + MINUTE_S - 1) / MINUTE_S * MINUTE_S;
    return true;
}

bool values_read_mib(const char *text, int64_t *mib, struct error *error)
{
    size_t digits = strspn(text, "0123456789");
    g_autofree char *size = g_strconcat(text, text[digits] ? "" : "M", NULL);
    int64_t bytes;
    if (digits == 0 || !strpbrk(size, "KMGTkmgt") || !units_parse_bytes(size, &bytes, error))
        return error_invalid(error, NULL, "\"%s\" is not a size such as 500 (MiB), 500M or 16G, up to 1024T", text);
    *mib = (bytes + UNITS_MIB - 1) / UNITS_MIB;
    return true;
}

static bool read_offset(const char *text, int64_t now_ms, int64_t *moment_ms)
{
    g_autoptr(GMatchInfo) match =
        match_whole("now(?: *(?<count>[-+]\\d{1,9}) *(?<unit>(?:sec(?:ond)?|min(?:ute)?|hour|day|week)s?)?)?", text);
    if (!match)
        return false;
    g_autofree char *unit = word_of(match, "unit");
    int64_t unit_s = *unit == 'w' ? WEEK_S : *unit == 'd' ? DAY_S : *unit == 'h' ? HOUR_S : *unit == 'm' ? MINUTE_S : 1;
    *moment_ms = now_ms + number_of(match, "count", 0) * unit_s * 1000;
    return true;
}

#define DAY                                                                         \
    "(?:(?<year>\\d{4})-(?<month>\\d\\d?)-(?<day>\\d\\d?)|(?<near>today|tomorrow)|" \
    "(?<month>\\d\\d?)[/.](?<day>\\d\\d?)(?:[/"                                     \
    ".](?<year>\\d\\d|\\d{4}))?|(?<month>\\d\\d)(?<day>\\d\\d)(?<year>\\d\\d)?)"
#define TIME_OF_DAY                                     \
    "(?:(?<name>midnight|elevenses|noon|fika|teatime)|" \
    "(?<h>\\d\\d?)(?=:| ?[ap]m)(?::(?<m>\\d\\d?)(?::(?<s>\\d\\d?))?)? ?(?<half>[ap]m)?)"

static int hour_of(const GMatchInfo *match)
{
    static const struct {
        const char *name;
        int hour;
    } named[] = {{"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}};
    g_autofree char *name = word_of(match, "name"), *half = word_of(match, "half");
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        if (g_str_equal(name, named[i].name))
            return named[i].hour;
    int hour = (int)number_of(match, "h", 0);
    return !*half || hour > NOON ? hour : hour % NOON + (*half == 'p' ? NOON : 0);
}

/* `today` supplies what the text leaves out. NULL if there is no such moment. */
static GDateTime *moment_on(const GMatchInfo *match, GDateTime *today)
{
    int year = (int)number_of(match, "year", g_date_time_get_year(today));
    return g_date_time_new_local(year < 100 ? year + CENTURY : year,
                                 (int)number_of(match, "month", g_date_time_get_month(today)),
                                 (int)number_of(match, "day", g_date_time_get_day_of_month(today)), hour_of(match),
                                 (int)number_of(match, "m", 0), (double)number_of(match, "s", 0));
}

static GDateTime *read_calendar(const char *text, GDateTime *now, bool looks_back)
{
    g_autoptr(GMatchInfo) match = match_whole(DAY "(?:[-T ]" TIME_OF_DAY ")?|" TIME_OF_DAY "(?: " DAY ")?", text);
    if (!match)
        return NULL;
    g_autofree char *near = word_of(match, "near");
    g_autoptr(GDateTime) moment = moment_on(match, now);
    bool is_open = !*near && !looks_back && number_of(match, "year", -1) < 0;
    if (!g_str_equal(near, "tomorrow") && !(is_open && moment && g_date_time_compare(moment, now) < 0))
        return g_steal_pointer(&moment);
    bool has_day = number_of(match, "day", -1) >= 0;
    g_autoptr(GDateTime) next = has_day ? g_date_time_add_years(now, 1) : g_date_time_add_days(now, 1);
    return moment_on(match, next);
}

bool values_read_moment(const char *text, int64_t now_ms, bool looks_back, int64_t *moment_ms, struct error *error)
{
    if (read_offset(text, now_ms, moment_ms))
        return true;
    g_autoptr(GDateTime) now = g_date_time_new_from_unix_local(now_ms / 1000);
    g_autoptr(GDateTime) moment = read_calendar(text, now, looks_back);
    if (!moment)
        return error_invalid(error, NULL, "\"%s\" is not a time such as now+1hour, 16:00 or 2030-01-31T16:00", text);
    *moment_ms = g_date_time_to_unix(moment) * 1000;
    return true;
}
