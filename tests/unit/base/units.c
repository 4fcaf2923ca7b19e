#include <criterion/criterion.h>
#include <math.h>
#include <signal.h>

#include "base/units.h"

TestSuite(units, .timeout = 120);

struct spelling {
    const char *text;
    int64_t value;
};

typedef bool parser(const char *text, int64_t *value, struct error *error);

static void assert_read(parser *parse, const struct spelling *spellings)
{
    for (; spellings->text; spellings++) {
        struct error error = {0};
        int64_t value = -1;
        cr_assert(parse(spellings->text, &value, &error), "%s: %s", spellings->text, error.message);
        cr_assert_eq(value, spellings->value, "%s gave %lld", spellings->text, (long long)value);
    }
}

static void assert_refused(parser *parse, const char *const *texts)
{
    for (; *texts; texts++) {
        struct error error = {0};
        int64_t value = -7;
        cr_assert_not(parse(*texts, &value, &error), "\"%s\" gave %lld", *texts, (long long)value);
        cr_assert(error.kind == ERROR_INVALID && value == -7);
    }
}

static bool parse_request(const char *text, int64_t *mib, struct error *error)
{
    return units_parse_mib(text, UNITS_ROUND_UP, mib, error);
}

static bool parse_capacity(const char *text, int64_t *mib, struct error *error)
{
    return units_parse_mib(text, UNITS_ROUND_DOWN, mib, error);
}

Test(units, durations_are_read_in_seconds_with_units_or_as_a_clock)
{
    assert_read(units_parse_duration, (const struct spelling[]){{"0", 0},
                                                                {"1.5", 1500},
                                                                {"7ms", 7},
                                                                {"2m5ms", 120005},
                                                                {"1.5h", 5400000},
                                                                {"1d2h3m4s5ms", 93784005},
                                                                {"100:00:01", 360001000},
                                                                {"3-04:05:06", 273906000},
                                                                {"0:00:01.25", 1250},
                                                                {"0.0001s", 1},
                                                                {"36500d", UNITS_DURATION_MAX_MS},
                                                                {NULL}});
}

Test(units, durations_are_read_as_people_type_them)
{
    const int64_t minute = 60000, hour = 60 * minute;
    assert_read(units_parse_duration, (const struct spelling[]){{"90min", 90 * minute},
                                                                {"2 hours", 2 * hour},
                                                                {"1h 30m", 90 * minute},
                                                                {"2H", 2 * hour},
                                                                {"3days", 72 * hour},
                                                                {" 1 Day, 2 hrs and 5 mins ", 26 * hour + 5 * minute},
                                                                {"2 weeks", 336 * hour},
                                                                {"45 secs", 45000},
                                                                {"5MS", 5},
                                                                {"1-12", 36 * hour},
                                                                {"1-12:30", 36 * hour + 30 * minute},
                                                                {NULL}});
}

Test(units, a_duration_that_is_unclear_or_too_long_is_refused)
{
    assert_refused(units_parse_duration,
                   (const char *[]){
                       "",          "s",       "5:00",    " 5:00",      "2-",
                       "2-12:",     "2-24",    "2-1.5",   "2-1-1",      "-1s",
                       "1s1h",      "1h1h",    "1h30",    "1h 30",      "1h,",
                       "1h and",    "1mo",     "1ds",     "90 ",        "1,5h",
                       "1 2h",      "0:60:00", "0:00:60", "1-24:00:00", "1:2:3:4",
                       "1.5:00:00", "1:2:",    "1e3",     "36501d",     "99999999999999999999999d99999999999999999999h",
                       NULL});
}

Test(units, sizes_take_any_case_and_round_as_asked)
{
    assert_read(parse_request, (const struct spelling[]){{"0", 0},
                                                         {"1k", 1},
                                                         {"1048577", 2},
                                                         {"3 mIb", 3},
                                                         {"0.1G", 103},
                                                         {"2tb", 2097152},
                                                         {"1024Ti", 1 << 30},
                                                         {"512B", 1},
                                                         {"1.00000000000000000000000001M", 2},
                                                         {NULL}});
    assert_read(parse_capacity, (const struct spelling[]){{"1k", 0}, {"0.1G", 102}, {"2097151", 1}, {NULL}});
    assert_read(units_parse_bytes, (const struct spelling[]){{"100", 100}, {"1.5Ki", 1536}, {NULL}});
}

Test(units, a_size_with_a_forgotten_or_unknown_unit_or_past_the_limit_is_refused)
{
    assert_refused(parse_request,
                   (const char *[]){"", "1", "0.5", "1048575", "G", "4 ", "4  G", "4i", "4Gx", "4E", "-1G",
                                    "1024.0001T", "18446744073709551616", "17592186044417M", NULL});
}

Test(units, thousandths_are_exact)
{
    assert_read(units_parse_thousandths,
                (const struct spelling[]){{"2", 2000}, {".25", 250}, {"1.0010", 1001}, {"1500m", 1500}, {NULL}});
    assert_refused(units_parse_thousandths,
                   (const char *[]){"", "m", "0.5m", "0.0005", "1M", "1.", "+1", "inf", "18446744073709552", NULL});
}

Test(units, every_thousandth_survives_a_double)
{
    struct error error;
    int64_t read = 0, wrong = 0;
    for (int64_t step = 0; step <= 1000000000; step += step < 100000 ? 1 : 9973) {
        wrong += !units_thousandths_from((double)step / 1000, &read, &error) || read != step;
        wrong += !units_duration_from((double)step / 1000, &read, &error) || read != step;
    }
    cr_assert_eq(wrong, 0);
    cr_assert(units_thousandths_from(0.1 + 0.2, &read, &error) && read == 300);
    cr_assert_not(units_thousandths_from(999999.0001, &read, &error));
}

Test(units, doubles_that_are_no_amount_are_refused)
{
    const double numbers[] = {-0.001, 1e300, INFINITY, -INFINITY, NAN};
    for (size_t index = 0; index < G_N_ELEMENTS(numbers); index++) {
        struct error error;
        int64_t value;
        cr_assert_not(units_thousandths_from(numbers[index], &value, &error));
        cr_assert_not(units_duration_from(numbers[index], &value, &error));
        cr_assert_not(units_mib_from(numbers[index], UNITS_ROUND_UP, &value, &error));
    }
}

Test(units, amounts_are_written_as_people_read_them)
{
    char text[UNITS_TEXT_SIZE];
    cr_assert_str_eq(units_format_thousandths(0, text), "0");
    cr_assert_str_eq(units_format_thousandths(10000, text), "10");
    cr_assert_str_eq(units_format_thousandths(-50, text), "-0.05");
    cr_assert_str_eq(units_format_thousandths(INT64_MIN, text), "-9223372036854775.808");
    cr_assert_str_eq(units_format_duration(0, text), "0s");
    cr_assert_str_eq(units_format_duration(3601500, text), "1h1s500ms");
    cr_assert_str_eq(units_format_age(3601500, text), "1h");
    cr_assert_str_eq(units_format_age(93784005, text), "1d2h");
    cr_assert_str_eq(units_format_age(-5000, text), "0s");
    cr_assert_str_eq(units_format_mib(0, text), "0");
    cr_assert_str_eq(units_format_mib(1536, text), "1.5Gi");
    cr_assert_str_eq(units_format_mib(1025, text), "1025Mi");
    cr_assert_str_eq(units_format_mib(1 << 30, text), "1024Ti");
    cr_assert_str_eq(units_format_bytes(512, text), "512B");
    cr_assert_str_eq(units_format_bytes(16750372454, text), "15.6Gi");
    cr_assert_str_eq(units_format_bytes(UNITS_MIB - 1, text), "1Mi");
}

Test(units, signals_go_by_name_or_number)
{
    struct error error;
    int number = 0;
    cr_assert(units_parse_signal("sigusr1", &number, &error) && number == SIGUSR1);
    cr_assert(units_parse_signal("15", &number, &error) && number == SIGTERM);
    cr_assert_not(units_parse_signal("0", &number, &error));
    cr_assert_not(units_parse_signal("SIG", &number, &error));
    cr_assert_str_eq(units_signal_name(SIGKILL), "KILL");
    cr_assert_null(units_signal_name(99));
}
