/* The one way to report a failure: a code for programs, and a message that names the cause and the mend. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The values are the HTTP statuses that the API answers with. */
enum error_kind {
    ERROR_MALFORMED = 400,
    ERROR_UNAUTHORIZED = 401,
    ERROR_FORBIDDEN = 403,
    ERROR_NOT_FOUND = 404,
    ERROR_METHOD = 405,
    ERROR_CONFLICT = 409,
    ERROR_GONE = 410,
    ERROR_TOO_LARGE = 413,
    ERROR_INVALID = 422,
    ERROR_HEAD_TOO_LARGE = 431,
    ERROR_SYSTEM = 500,
    ERROR_UNAVAILABLE = 503,
};

/* Owns no memory. Texts that are too long are cut, and are always valid UTF-8. */
struct error {
    enum error_kind kind;
    const char *code; /* static */
    char field[320];  /* empty when no field is at fault */
    char message[1024];
};

/* Each of these returns false, so that a function can end with `return error_set(...)`. */

/* The code is the kind's own: "invalid", "not_found" and so on. */
bool error_set(struct error *error, enum error_kind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool error_set_code(struct error *error, enum error_kind kind, const char *code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* ERROR_INVALID. `field` may be NULL, for a caller to name with error_within(). */
bool error_invalid(struct error *error, const char *field, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* ERROR_SYSTEM, with ": " and the text of errno appended. */
bool error_system(struct error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Puts the field inside another: "memory" within "resources" is "resources.memory". */
bool error_within(struct error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
