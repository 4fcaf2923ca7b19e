#include "cli/text/terminal.h"

#include "base/text.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { ESCAPE = 0x1b, C1_LEAD = 0xc2 };

bool terminal_is_live(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool terminal_has_colour(FILE *stream)
{
    const char *refusal = g_getenv("NO_COLOR");
    return (!refusal || !refusal[0]) && terminal_is_live(stream);
}

void terminal_size(FILE *stream, int *columns, int *rows)
{
    struct winsize size = {0};
    bool known = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0;
    *columns = known ? size.ws_col : 80;
    *rows = known ? size.ws_row : 24;
}

/* Steps over as much of the text as fits in `most` columns, and returns how many it took. */
static int measure(const char **text, int most)
{
    int width = 0;
    for (; **text; *text = g_utf8_next_char(*text)) {
        if (**text == ESCAPE && strchr(*text, 'm')) {
            *text = strchr(*text, 'm');
            continue;
        }
        gunichar character = g_utf8_get_char(*text);
        int own = g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
        if (width + own > most)
            break;
        width += own;
    }
    return width;
}

int terminal_width(const char *text)
{
    return measure(&text, G_MAXINT - 2);
}

size_t terminal_fit(const char *text, int columns)
{
    const char *end = text;
    measure(&end, columns);
    return (size_t)(end - text);
}

void terminal_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(text);
    fflush(stdout);
    fprintf(stderr, "%s\n", printable);
}

void terminal_error(const struct error *error)
{
    bool names_field = error->field[0] && !g_str_has_prefix(error->message, error->field);
    terminal_note("berth: %s%s%s", names_field ? error->field : "", names_field ? ": " : "", error->message);
}

/* Whether the byte may be the next of a sequence that only sets a colour: ESC [ digits and semicolons m. */
static bool continues_colour(const struct terminal_filter *filter, char byte)
{
    if (filter->held_length == 1)
        return byte == '[';
    return filter->held_length < sizeof filter->held && (g_ascii_isdigit(byte) || byte == ';' || byte == 'm');
}

/* Returns whether it consumed the byte; if not, what was held has been let go. */
static bool resolve_held(struct terminal_filter *filter, char byte, GString *out)
{
    bool in_escape = filter->held[0] == ESCAPE, consumed = false;
    if (in_escape && continues_colour(filter, byte)) {
        filter->held[filter->held_length++] = byte;
        if (byte != 'm')
            return true;
        g_string_append_len(out, filter->held, (gssize)filter->held_length);
        consumed = true;
    } else if (in_escape) {
        g_string_append(out, "\\x1b");
        g_string_append_len(out, filter->held + 1, (gssize)filter->held_length - 1);
    } else if ((unsigned char)byte >= 0x80 && (unsigned char)byte < 0xa0) {
        g_string_append_printf(out, "\\u%04x", (unsigned char)byte);
        consumed = true;
    } else {
        g_string_append_c(out, filter->held[0]);
    }
    filter->held_length = 0;
    return consumed;
}

void terminal_filter(struct terminal_filter *filter, const char *bytes, size_t length, GString *out)
{
    for (size_t index = 0; index < length; index++) {
        char byte = bytes[index];
        if (filter->held_length && resolve_held(filter, byte, out))
            continue;
        if (byte == ESCAPE || (unsigned char)byte == C1_LEAD)
            filter->held[filter->held_length++] = byte;
        else if (g_ascii_iscntrl(byte) && (!byte || !strchr("\n\r\t\b", byte)))
            g_string_append_printf(out, "\\x%02x", (unsigned char)byte);
        else
            g_string_append_c(out, byte);
    }
}
