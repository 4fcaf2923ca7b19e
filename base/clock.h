/* The machine's clocks, and times as text. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { CLOCK_TEXT_SIZE = 40 };

int64_t clock_wall_ms(void);
int64_t clock_monotonic_ms(void);
int64_t clock_monotonic_us(void);

/* RFC 3339 in UTC, with milliseconds. Returns `out`. */
const char *clock_format(int64_t wall_ms, char out[CLOCK_TEXT_SIZE]);
/* Reads RFC 3339 with any offset. */
bool clock_parse(const char *text, int64_t *wall_ms);
