/* Every item is printed with a comma after it, and the closing bracket takes the place of the last. */
#include "protocol/http/print.h"

#include "base/units.h"

#include <assert.h>
#include <string.h>

/* An order is some hundred short pieces, and g_string_append_len() costs several times their copying. */
static inline void put(GString *out, const char *bytes, size_t length)
{
    if (out->len + length >= out->allocated_len) {
        g_string_append_len(out, bytes, (gssize)length);
        return;
    }
    memcpy(out->str + out->len, bytes, length);
    out->len += length;
    out->str[out->len] = '\0';
}

static inline void put_text(GString *out, const char *text)
{
    put(out, text, strlen(text));
}

static void close_with(GString *out, char bracket)
{
    if (out->str[out->len - 1] == ',')
        out->str[out->len - 1] = bracket;
    else
        g_string_append_c(out, bracket);
}

static void print_escape(GString *out, char character)
{
    static const char SPECIAL[] = "\"\\\b\f\n\r\t", LETTERS[] = "\"\\bfnrt";
    const char *special = strchr(SPECIAL, character);
    if (special)
        put(out, (char[]){'\\', LETTERS[special - SPECIAL]}, 2);
    else
        g_string_append_printf(out, "\\u%04x", (unsigned)character);
}

static bool needs_escape(char character)
{
    return (unsigned char)character < ' ' || character == '"' || character == '\\';
}

static void print_escaped(GString *out, const char *text, size_t length)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    for (const char *at = valid; *at; at++) {
        if (needs_escape(*at))
            print_escape(out, *at);
        else
            g_string_append_c(out, *at);
    }
}

static void print_string(GString *out, const char *text, size_t length)
{
    size_t plain = 0;
    while (plain < length && (unsigned char)text[plain] < 0x80 && !needs_escape(text[plain]))
        plain++;
    g_string_append_c(out, '"');
    put(out, text, plain);
    if (plain < length)
        print_escaped(out, text + plain, length - plain);
    g_string_append_c(out, '"');
}

static void print_text(GString *out, const char *text)
{
    if (text)
        print_string(out, text, strlen(text));
    else
        put_text(out, "null");
}

static void print_integer(GString *out, int64_t number)
{
    char text[UNITS_TEXT_SIZE];
    put_text(out, units_format_integer(number, text));
}

static void print_bits(GString *out, uint64_t bits)
{
    g_string_append_c(out, '[');
    for (; bits; bits &= bits - 1) {
        print_integer(out, __builtin_ctzll(bits));
        g_string_append_c(out, ',');
    }
    close_with(out, ']');
}

static void print_texts(GString *out, const GPtrArray *texts)
{
    g_string_append_c(out, '[');
    for (unsigned i = 0; i < texts->len; i++) {
        print_text(out, texts->pdata[i]);
        g_string_append_c(out, ',');
    }
    close_with(out, ']');
}

static void print_variables(GString *out, const GPtrArray *variables)
{
    g_string_append_c(out, '{');
    for (unsigned i = 0; i < variables->len; i++) {
        const char *variable = variables->pdata[i], *equals = strchr(variable, '=');
        assert(equals);
        print_string(out, variable, (size_t)(equals - variable));
        g_string_append_c(out, ':');
        print_text(out, equals + 1);
        g_string_append_c(out, ',');
    }
    close_with(out, '}');
}

static void print_value(GString *out, const struct protocol_field *field, const void *record)
{
    char text[UNITS_TEXT_SIZE];
    switch (field->type) {
    case PROTOCOL_BOOL:
        put_text(out, protocol_get_number(field, record) ? "true" : "false");
        break;
    case PROTOCOL_INTEGER:
        print_integer(out, protocol_get_number(field, record));
        break;
    case PROTOCOL_THOUSANDTHS:
        put_text(out, units_format_thousandths(protocol_get_number(field, record), text));
        break;
    case PROTOCOL_SIGNAL:
        print_text(out, units_signal_name((int)protocol_get_number(field, record)));
        break;
    case PROTOCOL_BITS:
        print_bits(out, PROTOCOL_MEMBER(uint64_t, field, record));
        break;
    case PROTOCOL_REASON:
        print_text(out, end_reason_name(PROTOCOL_MEMBER(enum end_reason, field, record)));
        break;
    case PROTOCOL_TEXT:
        print_text(out, PROTOCOL_MEMBER(char *, field, record));
        break;
    case PROTOCOL_TEXTS:
        print_texts(out, PROTOCOL_MEMBER(GPtrArray *, field, record));
        break;
    case PROTOCOL_VARIABLES:
        print_variables(out, PROTOCOL_MEMBER(GPtrArray *, field, record));
        break;
    case PROTOCOL_PRINTED:
        put_text(out, protocol_is_absent(field, record) ? "null" : PROTOCOL_MEMBER(char *, field, record));
        break;
    case PROTOCOL_GROUPS:
        g_assert_not_reached();
    }
}

static void print_key(GString *out, const char *name)
{
    g_string_append_c(out, '"');
    put_text(out, name);
    g_string_append_c(out, '"');
    g_string_append_c(out, ':');
}

static void print_member(GString *out, const struct protocol_field *field, const void *record)
{
    if (!field->name || (field->absence == PROTOCOL_LEFT_OUT && protocol_is_absent(field, record)))
        return;
    print_key(out, field->name);
    if (field->absence == PROTOCOL_AS_NULL && protocol_is_absent(field, record))
        put_text(out, "null");
    else
        print_value(out, field, record);
    g_string_append_c(out, ',');
}

/* The row after those that are within `object`. */
static const struct protocol_field *skip_within(const struct protocol_field *field, const char *object)
{
    while (field->within && g_str_equal(field->within, object))
        field++;
    return field;
}

/* Returns the row after the object's. */
static const struct protocol_field *print_inner_object(GString *out, const struct protocol_field *first,
                                                       const void *record)
{
    const struct protocol_field *end = skip_within(first, first->within);
    print_key(out, first->within);
    if (protocol_is_absent(first, record)) {
        put_text(out, "null");
    } else {
        g_string_append_c(out, '{');
        for (const struct protocol_field *field = first; field < end; field++)
            print_member(out, field, record);
        close_with(out, '}');
    }
    g_string_append_c(out, ',');
    return end;
}

static void print_members(GString *out, const struct protocol_field *field, const void *record)
{
    while (field->type) {
        if (field->within) {
            field = print_inner_object(out, field, record);
        } else {
            print_member(out, field, record);
            field = field->type == PROTOCOL_PRINTED ? skip_within(field + 1, field->name) : field + 1;
        }
    }
}

void task_spec_print(const struct task_spec *spec, GString *out)
{
    g_string_append_c(out, '{');
    print_members(out, TASK_SPEC_FIELDS, spec);
    close_with(out, '}');
}

void task_status_print(const char *attempt, const struct task_status *status, GString *out)
{
    put_text(out, "{\"id\":");
    print_text(out, attempt);
    g_string_append_c(out, ',');
    print_members(out, TASK_STATUS_FIELDS, status);
    close_with(out, '}');
}
