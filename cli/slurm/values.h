/* Time limits, sizes and moments as Slurm's options have them.
 *
 * A reader that fails leaves its result alone, and sets ERROR_INVALID with no field, for the caller to name. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* "M", "M:S", "H:M:S", "D-H", "D-H:M" or "D-H:M:S", rounded up to whole minutes. It is 0 for no limit, which is written
 * as 0, -1, "INFINITE" or "UNLIMITED". */
bool values_read_limit(const char *text, int64_t *limit_s, struct error *error);

/* A whole number of MiB, or one with K, M, G or T, in any case and with or without a B. A part of a MiB rounds up. */
bool values_read_mib(const char *text, int64_t *mib, struct error *error);

/* In local time: "now", with an offset as in "now+90" (seconds) or "now-2days"; or a day, a time of day, or both.
 * A day is "2030-01-31", "01/31[/30]", "01.31[.30]", "0131[30]", "today" or "tomorrow", and a time of day is
 * "16:00[:30]", "4pm", "midnight", "elevenses", "noon", "fika" or "teatime". What leaves out the day or the year means
 * the next such moment after `now_ms`, or with `looks_back` the one of this day or year. */
bool values_read_moment(const char *text, int64_t now_ms, bool looks_back, int64_t *moment_ms, struct error *error);
