#include "cli/slurm/values.h"

#include "base/clock.h"
#include "support/server.h"

#include <criterion/criterion.h>

TestSuite(slurm_values, .timeout = 120);

/* -1 if it is refused. */
static int64_t read_with(bool (*read)(const char *, int64_t *, struct error *), const char *text)
{
    int64_t value = -1;
    read(text, &value, &(struct error){0});
    return value;
}

struct example {
    const char *text;
    int64_t value;
};

Test(slurm_values, a_limit_is_whole_minutes_in_any_of_six_forms)
{
    const struct example examples[] = {
        {"90", 5400},     {"1:30", 120},    {"0:3700", 3720}, {"02:03:00", 7380},
        {"1-2", 93600},   {"1-2:3", 93780}, {"0", 0},         {"2-03:04:00", 183840},
        {"Unlimited", 0}, {"-1", 0},        {"", -1},         {"1:2:3:4", -1},
        {"1h", -1},       {"5\n", -1},      {"999999-0", -1},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(examples); index++)
        cr_expect_eq(read_with(values_read_limit, examples[index].text), examples[index].value, "%s",
                     examples[index].text);
}

Test(slurm_values, a_size_is_in_mebibytes_unless_it_has_a_unit)
{
    const struct example examples[] = {
        {"700", 700},   {"0", 0}, {"1g", 1024}, {"512MB", 512}, {"10gb", 10240}, {"1T", 1048576}, {"1025K", 2},
        {"1.5G", 1536}, {"", -1}, {"lots", -1}, {"1.5", -1},    {"-1", -1},      {"5B", -1},      {"9999999T", -1},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(examples); index++)
        cr_expect_eq(read_with(values_read_mib, examples[index].text), examples[index].value, "%s",
                     examples[index].text);
}

static const char *moment(const char *text, bool looks_back)
{
    g_setenv("TZ", "UTC", TRUE);
    int64_t now_ms, moment_ms;
    char out[CLOCK_TEXT_SIZE];
    cr_assert(clock_parse("2030-06-15T13:00:00Z", &now_ms));
    if (!values_read_moment(text, now_ms, looks_back, &moment_ms, &(struct error){0}))
        return "refused";
    return textf("%.19s", clock_format(moment_ms, out));
}

Test(slurm_values, a_moment_that_leaves_out_its_day_or_year_is_the_next_such)
{
    const char *const examples[][2] = {
        {"now+90", "2030-06-15T13:01:30"},
        {"now-2days", "2030-06-13T13:00:00"},
        {"now+1hour", "2030-06-15T14:00:00"},
        {"16:00", "2030-06-15T16:00:00"},
        {"noon", "2030-06-16T12:00:00"},
        {"12:30am", "2030-06-16T00:30:00"},
        {"4PM", "2030-06-15T16:00:00"},
        {"today", "2030-06-15T00:00:00"},
        {"tomorrow", "2030-06-16T00:00:00"},
        {"01/31", "2031-01-31T00:00:00"},
        {"013132", "2032-01-31T00:00:00"},
        {"07/04/30-09:05", "2030-07-04T09:05:00"},
        {"2029-12-31T08:00:01", "2029-12-31T08:00:01"},
        {"2030-02-30", "refused"},
        {"25:00", "refused"},
        {"soon", "refused"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(examples); index++)
        cr_expect_str_eq(moment(examples[index][0], false), examples[index][1], "%s", examples[index][0]);
    cr_expect_str_eq(moment("noon", true), "2030-06-15T12:00:00");
    cr_expect_str_eq(moment("01/31", true), "2030-01-31T00:00:00");
}
