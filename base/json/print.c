#include "base/json/print.h"

#include "base/clock.h"
#include "base/units.h"

enum { PIECE_BYTES = 32, ESCAPE_BYTES_MAX = sizeof "\\u0000" - 1, REAL_BYTES_MAX = 64 };

void json_print_null(GString *out)
{
    buffer_append_text(out, "null");
}

void json_print_bool(GString *out, bool value)
{
    if (value)
        buffer_append_text(out, "true");
    else
        buffer_append_text(out, "false");
}

/* Most that are printed are counts of a few things. */
void json_print_integer(GString *out, int64_t number)
{
    char text[UNITS_TEXT_SIZE];
    if (number >= 0 && number <= 9)
        buffer_append(out, &(char){(char)('0' + number)}, 1);
    else
        buffer_append_text(out, units_format_integer(number, text));
}

void json_print_thousandths(GString *out, int64_t thousandths)
{
    char text[UNITS_TEXT_SIZE];
    buffer_append_text(out, units_format_thousandths(thousandths, text));
}

void json_print_real(GString *out, double number)
{
    cJSON value = {.type = cJSON_Number};
    char text[REAL_BYTES_MAX];
    cJSON_SetNumberHelper(&value, number);
    cJSON_PrintPreallocated(&value, text, sizeof text, false);
    buffer_append_text(out, text);
}

void json_print_time(GString *out, int64_t wall_ms)
{
    char text[CLOCK_TEXT_SIZE];
    if (wall_ms)
        json_print_word(out, clock_format(wall_ms, text));
    else
        json_print_null(out);
}

static char *put_escape(char *at, unsigned char byte)
{
    static const char MEANT[] = "\"\\\b\f\n\r\t", WRITTEN[] = "\"\\bfnrt", HEX[] = "0123456789abcdef";
    const char *known = strchr(MEANT, byte);
    if (known)
        return mempcpy(at, (char[]){'\\', WRITTEN[known - MEANT]}, 2);
    return mempcpy(at, (char[]){'\\', 'u', '0', '0', HEX[byte >> 4], HEX[byte & 15]}, ESCAPE_BYTES_MAX);
}

/* Room is made for a piece at a time, as if all of it needed escapes. Returns whether the text was all ASCII. */
static bool print_escaped(GString *out, const char *text)
{
    unsigned char bits = 0;
    while (*text) {
        char *at = buffer_reserve(out, (size_t)PIECE_BYTES * ESCAPE_BYTES_MAX);
        for (size_t left = PIECE_BYTES; left > 0 && *text; left--) {
            unsigned char byte = (unsigned char)*text++;
            bits |= byte;
            if (byte >= ' ' && byte != '"' && byte != '\\')
                *at++ = (char)byte;
            else
                at = put_escape(at, byte);
        }
        buffer_end_at(out, at);
    }
    return bits < 0x80;
}

void json_print_text(GString *out, const char *text)
{
    if (!text) {
        json_print_null(out);
        return;
    }
    buffer_append_text(out, "\"");
    size_t begun = out->len;
    if (!print_escaped(out, text) && !g_utf8_validate(text, -1, NULL)) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        print_escaped(g_string_truncate(out, begun), valid);
    }
    buffer_append_text(out, "\"");
}

void json_print_texts(GString *out, const char *const *texts)
{
    json_print_open(out, '[');
    for (; texts && *texts; texts++)
        json_print_text(json_item(out), *texts);
    json_print_close(out, ']');
}

GString *json_any_key(GString *out, const char *key)
{
    json_print_text(json_item(out), key);
    buffer_append_text(out, ":");
    return out;
}

void json_print(GString *out, const cJSON *value)
{
    if (cJSON_IsRaw(value)) {
        buffer_append_text(out, value->valuestring);
        return;
    }
    char buffer[4096];
    if (cJSON_PrintPreallocated((cJSON *)value, buffer, sizeof buffer, false)) {
        buffer_append_text(out, buffer);
        return;
    }
    g_autofree char *text = cJSON_PrintBuffered(value, 4 * sizeof buffer, false);
    if (!text)
        g_error("out of memory while printing JSON");
    g_string_append(out, text);
}

void json_print_and_free(GString *out, cJSON *value)
{
    json_print(out, value);
    cJSON_Delete(value);
}
