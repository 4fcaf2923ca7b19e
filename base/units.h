/* Amounts, durations and signals as people write them. Reading is exact and cannot overflow.
 *
 * A reader that fails leaves its result alone, and sets ERROR_INVALID with no field, for the caller to name. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define UNITS_MIB (INT64_C(1) << 20)
#define UNITS_BYTES_MAX (INT64_C(1) << 50)
#define UNITS_DURATION_MAX_MS (INT64_C(36500) * 24 * 3600 * 1000)
#define UNITS_THOUSANDTHS_MAX INT64_C(1000000000000000)
/* In place of an amount that limits something. */
#define UNITS_UNLIMITED INT64_C(-1)

enum { UNITS_TEXT_SIZE = 32 };

enum units_rounding { UNITS_ROUND_DOWN, UNITS_ROUND_UP };

/* Digits with an optional fraction, and no unit. */
bool units_is_bare_number(const char *text);

/* "90" (seconds); units in any case, as in "250ms", "1h30m", "90min" or "2 days, 3 hours"; "01:30:00"; or Slurm's days
 * and hours: "1-12", "1-12:30" or "1-12:30:00". A part of a millisecond rounds up. */
bool units_parse_duration(const char *text, int64_t *duration_ms, struct error *error);
bool units_duration_from(double seconds, int64_t *duration_ms, struct error *error);

/* Bytes, or a number with K, M, G or T: any case, with or without a space, "i" and "B", always powers of 1,024. */
bool units_parse_bytes(const char *text, int64_t *bytes, struct error *error);
/* The same in whole MiB. A bare number above 0 and below 1 MiB is refused as a forgotten unit. */
bool units_parse_mib(const char *text, enum units_rounding rounding, int64_t *mib, struct error *error);
bool units_mib_from(double bytes, enum units_rounding rounding, int64_t *mib, struct error *error);

/* "0.5" or "500m". What lies between two thousandths is refused. */
bool units_parse_thousandths(const char *text, int64_t *thousandths, struct error *error);
bool units_thousandths_from(double number, int64_t *thousandths, struct error *error);

/* Each returns `out`. The first four are exact, and the readers above take them back. */
const char *units_format_integer(int64_t number, char out[UNITS_TEXT_SIZE]);
const char *units_format_thousandths(int64_t thousandths, char out[UNITS_TEXT_SIZE]); /* "2", "0.25" */
const char *units_format_duration(int64_t duration_ms, char out[UNITS_TEXT_SIZE]);    /* "1h30m", "1s500ms" */
const char *units_format_mib(int64_t mib, char out[UNITS_TEXT_SIZE]);                 /* "4Gi", "1.5Gi", "1025Mi" */
const char *units_format_bytes(int64_t bytes, char out[UNITS_TEXT_SIZE]);             /* rounded: "512B", "15.6Gi" */
const char *units_format_age(int64_t duration_ms, char out[UNITS_TEXT_SIZE]); /* the two largest units: "3d4h", "12s" */

/* Octal digits, as `umask` takes and prints them: "27", "022" or "0022". */
bool units_parse_umask(const char *text, int *mask, struct error *error);

/* "TERM", "SIGTERM", "term" or "15". */
bool units_parse_signal(const char *text, int *signal_number, struct error *error);
/* "TERM", or NULL for a signal without a name. */
const char *units_signal_name(int signal_number);
