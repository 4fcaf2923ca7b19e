#include "cli/flags/moment.h"

#include "base/clock.h"
#include "cli/flags/encode.h"

#define CLOCK "[0-9]{1,2}:[0-9]{2}"
#define DATE "[0-9]{4}-[0-9]{2}-[0-9]{2}"

enum { PART_DATE = 1, PART_CLOCK, PART_SECONDS, PART_ZONE };

static char *part_or(const GMatchInfo *match, int part, const char *otherwise)
{
    g_autofree char *text = g_match_info_fetch(match, part);
    return g_strdup(text && *text ? text : otherwise);
}

/* `day` is for a text that names none. */
static GDateTime *parse_on(const GMatchInfo *match, GDateTime *day)
{
    g_autofree char *today = g_date_time_format(day, "%F"), *date = part_or(match, PART_DATE, today);
    g_autofree char *clock = part_or(match, PART_CLOCK, "00:00"), *seconds = part_or(match, PART_SECONDS, ":00");
    g_autofree char *zone = part_or(match, PART_ZONE, "");
    g_autofree char *whole = g_strconcat(date, clock[1] == ':' ? "T0" : "T", clock, seconds, zone, NULL);
    return g_date_time_new_from_iso8601(whole, g_date_time_get_timezone(day));
}

static GDateTime *parse(const char *text)
{
    g_autoptr(GRegex) form = g_regex_new(
        "^(?=.)(" DATE ")?(?:(?:^|[T ])(" CLOCK ")(:[0-9]{2}(?:\\.[0-9]+)?)?(Z|[-+][0-9:]+)?)?$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_utf8_validate(text, -1, NULL) || !g_regex_match(form, text, 0, &match))
        return NULL;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autoptr(GDateTime) time = parse_on(match, now);
    g_autofree char *date = part_or(match, PART_DATE, NULL);
    if (!time || date || g_date_time_compare(time, now) > 0)
        return g_steal_pointer(&time);
    g_autoptr(GDateTime) tomorrow = g_date_time_add_days(now, 1);
    return parse_on(match, tomorrow);
}

cJSON *encode_moment(const char *text, struct error *error)
{
    if (text[0] == '+' || g_str_equal(text, "none"))
        return encode_word(text, error);
    g_autoptr(GDateTime) time = parse(text);
    if (!time) {
        flag_misuse(error, "\"%s\" is not a time such as +2h, 22:00 or '2030-01-31 22:00'", text);
        return NULL;
    }
    char utc[CLOCK_TEXT_SIZE];
    return cJSON_CreateString(
        clock_format(g_date_time_to_unix(time) * 1000 + g_date_time_get_microsecond(time) / 1000, utc));
}
