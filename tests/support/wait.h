/* Waiting for a condition, with a deadline that only a fault should reach. */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>

#include "base/clock.h"

enum { WAIT_TIMEOUT_MS = 30000, WAIT_PAUSE_US = 10000 };

/* Evaluates the condition until it holds, and fails the test if it does not in time. */
#define WAIT_WITHIN(timeout_ms, condition)                                             \
    do {                                                                               \
        int64_t wait_deadline_ms = clock_monotonic_ms() + (timeout_ms);                \
        while (!(condition)) {                                                         \
            if (clock_monotonic_ms() > wait_deadline_ms)                               \
                cr_assert_fail("not within %d ms: %s", (int)(timeout_ms), #condition); \
            g_usleep(WAIT_PAUSE_US);                                                   \
        }                                                                              \
    } while (0)

#define WAIT_UNTIL(condition) WAIT_WITHIN(WAIT_TIMEOUT_MS, condition)
