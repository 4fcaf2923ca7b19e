#include "cli/flags/input.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { INPUT_MAX_MIB = 8, INPUT_MAX_BYTES = INPUT_MAX_MIB << 20, BLOCK_BYTES = 1 << 16 };

const char *input_name(const char *path)
{
    return g_str_equal(path, "-") ? "the standard input" : path;
}

bool input_blame(const char *path, struct error *error)
{
    g_autofree char *place = g_strdup(error->field);
    error->field[0] = '\0';
    return error_within(error, "%s%s%s", place, place[0] ? " of " : "", input_name(path));
}

static bool check_text(const char *name, const char *text, size_t length, struct error *error)
{
    const char *bad;
    if (g_utf8_validate_len(text, length, &bad))
        return true;
    if (memchr(text, '\0', length))
        return error_invalid(error, NULL, "%s holds NUL bytes, as UTF-16 text or a program does: save text as UTF-8",
                             name);
    int line = 1;
    for (const char *byte = text; byte < bad; byte++)
        line += *byte == '\n';
    return error_invalid(error, NULL, "line %d of %s is not UTF-8: save the file as UTF-8", line, name);
}

/* Stops once it has more than `most` bytes. */
static char *read_past(const char *path, size_t most, size_t *length, struct error *error)
{
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "re");
    GString *bytes = g_string_new(NULL);
    char block[BLOCK_BYTES];
    for (size_t count; file && bytes->len <= most && (count = fread(block, 1, sizeof block, file)) > 0;)
        g_string_append_len(bytes, block, (gssize)count);
    bool was_read = (file && !ferror(file)) || error_system(error, "cannot read %s", input_name(path));
    if (file && file != stdin)
        fclose(file);
    *length = bytes->len;
    return g_string_free(bytes, !was_read);
}

char *input_read_unbounded(const char *path, size_t *length, struct error *error)
{
    return read_past(path, SIZE_MAX, length, error);
}

char *input_read_bytes(const char *path, size_t *length, struct error *error)
{
    g_autofree char *bytes = read_past(path, INPUT_MAX_BYTES, length, error);
    if (!bytes || *length <= INPUT_MAX_BYTES)
        return g_steal_pointer(&bytes);
    error_set(error, ERROR_TOO_LARGE, "%s is larger than %d MiB, the most that can be sent", input_name(path),
              INPUT_MAX_MIB);
    return NULL;
}

char *input_read(const char *path, struct error *error)
{
    size_t length;
    g_autofree char *text = input_read_bytes(path, &length, error);
    if (!text || !check_text(input_name(path), text, length, error))
        return NULL;
    return g_strdup(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}

/* The first line shows how the file ends its lines; a script of Unix lines keeps any CR that it holds. */
char *input_script(const char *text)
{
    text += strspn(text, " \t\r\n");
    if (!g_str_has_prefix(text, "#!"))
        return NULL;
    GString *script = g_string_new(text);
    const char *line_end = text + strcspn(text, "\r\n");
    if (line_end[0] == '\r')
        g_string_replace(script, line_end[1] == '\n' ? "\r\n" : "\r", "\n", 0);
    return g_string_free(script, FALSE);
}
