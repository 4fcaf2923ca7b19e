#include <criterion/criterion.h>

#include "base/histogram.h"

TestSuite(histogram, .timeout = 120);

Test(histogram, buckets_are_cumulative_and_include_their_bound)
{
    struct histogram histogram = {(const int64_t[]){1000, 2000000, 0}};
    const int64_t durations_us[] = {0, 1000, 1001, 3000000};
    for (size_t i = 0; i < G_N_ELEMENTS(durations_us); i++)
        histogram_add(&histogram, durations_us[i]);

    g_autoptr(GString) text = g_string_new(NULL);
    histogram_write(&histogram, text, "took", "a=\"b\"");
    cr_assert_str_eq(text->str, "took_bucket{a=\"b\",le=\"0.001\"} 2\n"
                                "took_bucket{a=\"b\",le=\"2\"} 3\n"
                                "took_bucket{a=\"b\",le=\"+Inf\"} 4\n"
                                "took_sum{a=\"b\"} 3.002001\n"
                                "took_count{a=\"b\"} 4\n");
}
