#include "agent/ranks/lines.h"

#include <string.h>

static void pass(struct lines *lines, struct bytes bytes, GString *out)
{
    for (const char *at = bytes.data, *end = at + bytes.length; at < end;) {
        const char *newline = *lines->label ? memchr(at, '\n', (size_t)(end - at)) : NULL;
        const char *next = newline ? newline + 1 : end;
        if (!lines->is_within_line)
            g_string_append(out, lines->label);
        g_string_append_len(out, at, next - at);
        lines->is_within_line = !newline;
        at = next;
    }
}

/* How many of the bytes are ready. A return that comes last may be the first half of a line's end. */
static size_t count_ready(struct bytes bytes)
{
    const char *newline = memrchr(bytes.data, '\n', bytes.length);
    const char *last = newline ? newline : memrchr(bytes.data, '\r', bytes.length - 1);
    return last ? (size_t)(last + 1 - bytes.data) : 0;
}

void lines_add(struct lines *lines, struct bytes bytes, GString *out)
{
    if (bytes.length == 0)
        return;
    lines->held = lines->held ? lines->held : g_string_new(NULL);
    size_t ready = lines->holds_nothing ? bytes.length : count_ready(bytes);
    if (ready == 0 && (lines->held->len + bytes.length > LINE_HELD_MAX ||
                       (lines->held->len > 0 && lines->held->str[lines->held->len - 1] == '\r' && *bytes.data != '\n')))
        ready = bytes.length - (bytes.data[bytes.length - 1] == '\r');
    if (ready > 0) {
        pass(lines, bytes_of(lines->held), out);
        pass(lines, (struct bytes){bytes.data, ready}, out);
        g_string_truncate(lines->held, 0);
    }
    g_string_append_len(lines->held, bytes.data + ready, (gssize)(bytes.length - ready));
}

void lines_finish(struct lines *lines, GString *out)
{
    g_autoptr(GString) held = g_steal_pointer(&lines->held);
    if (held)
        pass(lines, bytes_of(held), out);
    if (*lines->label && lines->is_within_line)
        g_string_append_c(out, '\n');
}
