#include "base/clock.h"
#include "base/units.h"
#include "cli/view/view.h"

#define HOUR_S 3600.0
#define GIB (1024.0 * 1024 * 1024)

static void hours(GString *out, const cJSON *seconds)
{
    if (cell_number(seconds) > 0)
        g_string_append_printf(out, "%.2f", cell_number(seconds) / HOUR_S);
}

static void gibibyte_hours(GString *out, const cJSON *byte_seconds)
{
    if (cJSON_IsNumber(byte_seconds) && byte_seconds->valuedouble > 0)
        g_string_append_printf(out, "%.2f", byte_seconds->valuedouble / GIB / HOUR_S);
}

static void other_hours(GString *out, const cJSON *resources)
{
    JSON_EACH(seconds, cJSON_IsObject(resources) ? resources : NULL)
        if (!g_strv_contains((const char *const[]){"cpu", "memory", "disk", "gpu", NULL}, seconds->string))
            hours(g_string_append(g_string_append(g_string_append(out, out->len ? "," : ""), seconds->string), "="),
                  seconds);
}

static const struct listing listing = {
    "usage in that time",
    NULL,
    (const struct column[]){
        {"DAY", "day", .traits = COLUMN_OPTIONAL},
        {"QUEUE", "queue", .traits = COLUMN_OPTIONAL},
        {"USER", "user", .traits = COLUMN_OPTIONAL},
        {"CORE-HOURS", "resource_seconds.cpu", hours, COLUMN_RIGHT},
        {"MEMORY GiB-HOURS", "resource_seconds.memory", gibibyte_hours, COLUMN_RIGHT},
        {"GPU-HOURS", "resource_seconds.gpu", hours, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"DISK GiB-HOURS", "resource_seconds.disk", gibibyte_hours, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"OTHER HOURS", "resource_seconds", other_hours, COLUMN_OPTIONAL},
        {0},
    },
};

/* A date, or a duration such as "7d" that counts back to one. */
static bool add_day(GString *path, const struct invocation *invocation, const char *name, struct error *error)
{
    const struct setting *setting = invocation_setting(invocation, name);
    if (!setting)
        return true;
    char text[CLOCK_TEXT_SIZE];
    int64_t wall_ms, back_ms;
    g_autofree char *midnight = g_strconcat(setting->text, "T00:00:00Z", NULL);
    if (!units_is_bare_number(setting->text) && units_parse_duration(setting->text, &back_ms, error)) {
        wall_ms = MAX(clock_wall_ms() - back_ms, 0);
        wall_ms -= wall_ms % (G_TIME_SPAN_DAY / G_TIME_SPAN_MILLISECOND);
    } else if (!clock_parse(midnight, &wall_ms) && !clock_parse(setting->text, &wall_ms)) {
        flag_misuse(error, "\"%s\" is neither a date such as 2026-03-01 nor an age such as 7d", setting->text);
        return invocation_blame(setting, error);
    }
    remote_query(path, name, clock_format(wall_ms, text));
    return true;
}

static bool show_usage(struct invocation *invocation, struct error *error)
{
    g_autoptr(GString) path = g_string_new("/v1/usage");
    remote_query_flags(path, invocation, invocation->command->flags);
    return add_day(path, invocation, "from", error) && add_day(path, invocation, "to", error) &&
           view_list(invocation, &listing, path->str, error);
}

const struct command command_usage = {
    .name = "usage",
    .summary = "Total the resources that queues and users have held",
    .details = "Totals are kept by UTC day, and outlast the jobs.",
    .examples = "berth usage --from 7d --group-by user\nberth usage --from 2026-03-01 --to 2026-04-01",
    .flags =
        (const struct flag[]){
            {"from", "DAY", "The first day: a date, or an age such as 7d (default: the beginning)"},
            {"to", "DAY", "The day after the last (default: up to now)"},
            {"group-by", "FIELD,...", "Any of queue, user and day", "group_by", .fallback = "queue,user"},
            {"queue", "QUEUE,...", "Only these queues, without those below them", "queue"},
            {"user", "USER,...", "Only these users", "user"},
            {0},
        },
    .groups = {&view_flags, &remote_flags},
    .run = show_usage,
};
