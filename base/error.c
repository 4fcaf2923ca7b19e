#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char *code_of(enum error_kind kind)
{
    switch (kind) {
    case ERROR_MALFORMED:
        return "malformed";
    case ERROR_UNAUTHORIZED:
        return "unauthorized";
    case ERROR_FORBIDDEN:
        return "forbidden";
    case ERROR_NOT_FOUND:
        return "not_found";
    case ERROR_METHOD:
        return "method_not_allowed";
    case ERROR_CONFLICT:
        return "conflict";
    case ERROR_GONE:
        return "gone";
    case ERROR_TOO_LARGE:
    case ERROR_HEAD_TOO_LARGE:
        return "too_large";
    case ERROR_INVALID:
        return "invalid";
    case ERROR_UNAVAILABLE:
        return "unavailable";
    case ERROR_SYSTEM:
        break;
    }
    return "internal";
}

static void copy_valid(char *out, size_t size, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    size_t length = MIN(strlen(valid), size - 1);
    while ((valid[length] & 0xc0) == 0x80)
        length--;
    memcpy(out, valid, length);
    out[length] = '\0';
}

/* The arguments may point into `error` itself. */
static void fill(struct error *error, enum error_kind kind, const char *code, const char *field, const char *format,
                 va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    error->kind = kind;
    error->code = code;
    copy_valid(error->field, sizeof error->field, field ? field : "");
    copy_valid(error->message, sizeof error->message, message);
}

bool error_set(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, kind, code_of(kind), NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_code(struct error *error, enum error_kind kind, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, kind, code, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool error_invalid(struct error *error, const char *field, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, ERROR_INVALID, code_of(ERROR_INVALID), field, format, arguments);
    va_end(arguments);
    return false;
}

bool error_system(struct error *error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *action = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(error, ERROR_SYSTEM, "%s: %s", action, cause);
}

bool error_within(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *outer = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *joint = error->field[0] == '\0' || error->field[0] == '[' ? "" : ".";
    g_autofree char *field = g_strconcat(outer, joint, error->field, NULL);
    copy_valid(error->field, sizeof error->field, field);
    return false;
}
