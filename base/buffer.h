/* Fast appends to a GString. Records, answers and commands are made of many short pieces, and g_string_append_len()
 * costs several times their copying. */
#pragma once

#include <glib.h>
#include <string.h>

/* The end of the string, with room for `bytes` more. Write there, then call buffer_end_at(). */
static inline char *buffer_reserve(GString *out, size_t bytes)
{
    size_t length = out->len;
    if (G_UNLIKELY(length + bytes >= out->allocated_len))
        g_string_truncate(g_string_set_size(out, length + bytes), length);
    return out->str + length;
}

static inline void buffer_end_at(GString *out, char *end)
{
    out->len = (size_t)(end - out->str);
    *end = '\0';
}

/* The bytes must lie outside the string, and may be NULL if there are none. */
static inline void buffer_append(GString *out, const void *bytes, size_t length)
{
    if (length > 0)
        buffer_end_at(out, mempcpy(buffer_reserve(out, length), bytes, length));
}

static inline void buffer_append_text(GString *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}
