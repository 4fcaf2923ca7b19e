/* A Prometheus histogram of durations. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { HISTOGRAM_BOUNDS_MAX = 16 };

/* Zeroed but for its bounds, it is empty. */
struct histogram {
    const int64_t *bounds_us; /* rising, then 0 */
    uint64_t counts[HISTOGRAM_BOUNDS_MAX + 1];
    double sum_us;
};

/* Bounds for work that should take milliseconds: from 100 microseconds to 10 seconds. */
extern const int64_t HISTOGRAM_WORK_BOUNDS_US[HISTOGRAM_BOUNDS_MAX + 1];

void histogram_add(struct histogram *histogram, int64_t duration_us);
/* In seconds. `labels` is empty, or what goes between the braces. */
void histogram_write(const struct histogram *histogram, GString *out, const char *name, const char *labels);
