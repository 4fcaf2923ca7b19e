#include "base/histogram.h"

#include <inttypes.h>

const int64_t HISTOGRAM_WORK_BOUNDS_US[HISTOGRAM_BOUNDS_MAX + 1] = {
    100, 250, 500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 1000000, 10000000,
};

void histogram_add(struct histogram *histogram, int64_t duration_us)
{
    unsigned bucket = 0;
    while (histogram->bounds_us[bucket] && duration_us > histogram->bounds_us[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->sum_us += (double)duration_us;
}

void histogram_write(const struct histogram *histogram, GString *out, const char *name, const char *labels)
{
    const char *comma = *labels ? "," : "";
    uint64_t total = 0;
    unsigned bucket = 0;
    for (; histogram->bounds_us[bucket]; bucket++) {
        total += histogram->counts[bucket];
        g_string_append_printf(out, "%s_bucket{%s%sle=\"%g\"} %" PRIu64 "\n", name, labels, comma,
                               (double)histogram->bounds_us[bucket] / G_USEC_PER_SEC, total);
    }
    total += histogram->counts[bucket];
    g_string_append_printf(out, "%s_bucket{%s%sle=\"+Inf\"} %" PRIu64 "\n", name, labels, comma, total);

    g_autofree char *braced = *labels ? g_strdup_printf("{%s}", labels) : g_strdup("");
    g_string_append_printf(out, "%s_sum%s %.15g\n", name, braced, histogram->sum_us / G_USEC_PER_SEC);
    g_string_append_printf(out, "%s_count%s %" PRIu64 "\n", name, braced, total);
}
