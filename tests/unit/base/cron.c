#include "base/cron.h"

#include <criterion/criterion.h>
#include <string.h>

#include "base/clock.h"

TestSuite(cron, .timeout = 120);

/* `runs` are the times in UTC that follow `after`, to the minute, with spaces between. */
static void expect_runs(const char *text, const char *zone_name, const char *after, const char *runs)
{
    struct error error;
    struct cron cron;
    cr_assert(cron_parse(text, &cron, &error), "%s: %s", text, error.message);
    g_autoptr(GTimeZone) zone = cron_find_zone(zone_name, &error);
    cr_assert(zone, "%s", error.message);
    g_autofree char *start = g_strconcat(after, ":00Z", NULL);
    int64_t time_ms;
    cr_assert(clock_parse(start, &time_ms));
    g_autoptr(GString) found = g_string_new(NULL);
    while (found->len < strlen(runs) && (time_ms = cron_next_ms(&cron, zone, time_ms)) != INT64_MAX) {
        char time[CLOCK_TEXT_SIZE];
        g_string_append_printf(found, "%s%.16s", found->len ? " " : "", clock_format(time_ms, time));
    }
    cr_assert_str_eq(found->str, runs, "%s in %s: %s", text, zone_name, found->str);
}

Test(cron, fields_take_lists_ranges_steps_and_names)
{
    expect_runs("5,10-20/10 0 * * *", "UTC", "2025-01-01T00:05", "2025-01-01T00:10 2025-01-01T00:20 2025-01-02T00:05");
    expect_runs("50/5 */12 * * *", "UTC", "2025-01-01T00:00", "2025-01-01T00:50 2025-01-01T00:55 2025-01-01T12:50");
    expect_runs(" 0\t0  1 FEB,dec * \r\n", "UTC", "2025-01-01T00:00", "2025-02-01T00:00 2025-12-01T00:00");
    expect_runs("@weekly", "UTC", "2025-01-01T00:00", "2025-01-05T00:00 2025-01-12T00:00");
}

Test(cron, sunday_is_both_the_first_day_and_the_last)
{
    expect_runs("0 0 * * 7", "UTC", "2025-01-01T00:00", "2025-01-05T00:00 2025-01-12T00:00");
    expect_runs("0 0 * * sat-sun", "UTC", "2025-01-01T00:00", "2025-01-04T00:00 2025-01-05T00:00 2025-01-11T00:00");
}

Test(cron, either_field_of_days_is_enough_unless_one_starts_with_a_star)
{
    expect_runs("0 0 13 * fri", "UTC", "2025-01-09T00:00", "2025-01-10T00:00 2025-01-13T00:00 2025-01-17T00:00");
    expect_runs("0 0 */2 * fri", "UTC", "2025-01-01T00:00", "2025-01-03T00:00 2025-01-17T00:00");
}

Test(cron, rare_dates_are_found_however_far_off)
{
    expect_runs("0 0 29 2 *", "UTC", "2096-03-01T00:00", "2104-02-29T00:00");
    expect_runs("0 0 31 * *", "UTC", "2025-01-31T00:00", "2025-03-31T00:00 2025-05-31T00:00");
}

Test(cron, nothing_runs_after_the_year_9999)
{
    struct error error;
    struct cron cron;
    int64_t last_ms;
    g_autoptr(GTimeZone) zone = cron_find_zone("UTC", &error);
    cr_assert(cron_parse("* * * * *", &cron, &error) && clock_parse("9999-12-31T23:59:00Z", &last_ms));
    cr_assert_eq(cron_next_ms(&cron, zone, last_ms - 1), last_ms);
    cr_assert_eq(cron_next_ms(&cron, zone, last_ms), INT64_MAX);
}

Test(cron, all_the_times_in_a_gap_run_once_when_it_ends)
{
    expect_runs("*/20 2,3 * * *", "Europe/Paris", "2024-03-30T23:00", "2024-03-31T01:00 2024-03-31T01:20");
    expect_runs("15 2 * * *", "Australia/Lord_Howe", "2023-09-30T00:00", "2023-09-30T15:30 2023-10-01T15:15");
    expect_runs("0 0 * * *", "America/Sao_Paulo", "2018-11-03T12:00", "2018-11-04T03:00 2018-11-05T02:00");
    expect_runs("0 12 * * *", "Pacific/Apia", "2011-12-29T12:00", "2011-12-29T22:00 2011-12-30T10:00 2011-12-30T22:00");
}

Test(cron, a_schedule_with_a_star_in_its_hours_runs_through_a_repeated_time)
{
    expect_runs("*/30 * * * *", "Europe/Paris", "2024-10-26T23:45",
                "2024-10-27T00:00 2024-10-27T00:30 2024-10-27T01:00 2024-10-27T01:30 2024-10-27T02:00");
    expect_runs("@hourly", "America/New_York", "2024-11-03T04:30",
                "2024-11-03T05:00 2024-11-03T06:00 2024-11-03T07:00");
    expect_runs("10 */2 * * *", "Europe/Paris", "2024-10-26T23:00",
                "2024-10-27T00:10 2024-10-27T01:10 2024-10-27T03:10");
    expect_runs("10 */3 * * *", "Europe/Paris", "2024-10-26T23:00", "2024-10-27T02:10");
    expect_runs("*/20 * * * *", "Australia/Lord_Howe", "2024-04-06T14:30",
                "2024-04-06T14:40 2024-04-06T15:10 2024-04-06T15:30");
}

Test(cron, a_repeated_time_keeps_its_date_when_the_clocks_go_back_at_midnight)
{
    expect_runs("30 * 17 2 *", "America/Sao_Paulo", "2018-02-18T01:00",
                "2018-02-18T01:30 2018-02-18T02:30 2019-02-17T03:30");
    expect_runs("30 * 18 2 *", "America/Sao_Paulo", "2018-02-18T01:00", "2018-02-18T03:30");
}

Test(cron, a_schedule_of_every_quarter_hour_keeps_its_pace_over_a_gap)
{
    expect_runs("*/15 * * * *", "Europe/Paris", "2024-03-31T00:35",
                "2024-03-31T00:45 2024-03-31T01:00 2024-03-31T01:15");
}

Test(cron, a_repeated_time_in_fixed_hours_runs_the_first_time_only)
{
    expect_runs("*/30 2,3 * * *", "Europe/Paris", "2024-10-26T23:45",
                "2024-10-27T00:00 2024-10-27T00:30 2024-10-27T02:00");
    expect_runs("30 2 * * *", "Europe/Paris", "2024-10-27T01:10", "2024-10-28T01:30");
    expect_runs("30 1 * * *", "Europe/Dublin", "2024-10-26T12:00", "2024-10-27T00:30 2024-10-28T01:30");
    expect_runs("30 1 * * *", "Europe/Moscow", "2014-10-25T12:00", "2014-10-25T21:30 2014-10-26T22:30");
}

Test(cron, a_zone_keeps_its_rules_past_the_last_change_that_is_listed)
{
    expect_runs("0 12 1 1,7 *", "Europe/Paris", "2050-01-01T00:00", "2050-01-01T11:00 2050-07-01T10:00");
}

Test(cron, what_is_no_crontab_time_is_refused)
{
    const char *texts[] = {"",           "* * * *",    "* * * * * *", "60 * * * *",  "* 24 * * *",
                           "* * 0 * *",  "* * * 13 *", "* * * * 8",   "*/0 * * * *", "5-1 * * * *",
                           "1, * * * *", "-1 * * * *", "*-5 * * * *", "1/ * * * *",  "* * * mon *",
                           "0 0 30 2 *", "@reboot",    "0 0 L * *"};
    for (size_t index = 0; index < G_N_ELEMENTS(texts); index++) {
        struct error error;
        struct cron cron;
        cr_assert_not(cron_parse(texts[index], &cron, &error), "%s", texts[index]);
        cr_assert_eq(error.kind, ERROR_INVALID);
    }
}

Test(cron, only_a_zone_of_the_database_is_a_zone)
{
    const char *names[] = {"",          "Europe",      "Europe/Atlantis",         "ABC3",         "+02:00",
                           "localtime", "leapseconds", "/usr/share/zoneinfo/UTC", "Europe/../UTC"};
    for (size_t index = 0; index < G_N_ELEMENTS(names); index++) {
        struct error error;
        cr_assert_null(cron_find_zone(names[index], &error), "%s", names[index]);
    }
}
