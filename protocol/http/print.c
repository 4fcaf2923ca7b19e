#include "protocol/http/print.h"

#include "base/json/print.h"
#include "base/units.h"

#include <assert.h>
#include <string.h>

static void print_bits(GString *out, uint64_t bits)
{
    json_print_open(out, '[');
    for (; bits; bits &= bits - 1)
        json_print_integer(json_item(out), __builtin_ctzll(bits));
    json_print_close(out, ']');
}

static void print_variables(GString *out, const GPtrArray *variables)
{
    json_print_open(out, '{');
    for (unsigned i = 0; i < variables->len; i++) {
        const char *variable = variables->pdata[i], *equals = strchr(variable, '=');
        assert(equals);
        g_autofree char *name = g_strndup(variable, (size_t)(equals - variable));
        json_print_text(json_any_key(out, name), equals + 1);
    }
    json_print_close(out, '}');
}

static void print_value(GString *out, const struct protocol_field *field, const void *record)
{
    switch (field->type) {
    case PROTOCOL_BOOL:
        json_print_bool(out, protocol_get_number(field, record));
        break;
    case PROTOCOL_INTEGER:
        json_print_integer(out, protocol_get_number(field, record));
        break;
    case PROTOCOL_THOUSANDTHS:
        json_print_thousandths(out, protocol_get_number(field, record));
        break;
    case PROTOCOL_SIGNAL:
        json_print_text(out, units_signal_name((int)protocol_get_number(field, record)));
        break;
    case PROTOCOL_BITS:
        print_bits(out, PROTOCOL_MEMBER(uint64_t, field, record));
        break;
    case PROTOCOL_REASON:
        json_print_text(out, end_reason_name(PROTOCOL_MEMBER(enum end_reason, field, record)));
        break;
    case PROTOCOL_TEXT:
        json_print_text(out, PROTOCOL_MEMBER(char *, field, record));
        break;
    case PROTOCOL_TEXTS:
        json_print_texts(out, (const char *const *)PROTOCOL_MEMBER(GPtrArray *, field, record)->pdata);
        break;
    case PROTOCOL_VARIABLES:
        print_variables(out, PROTOCOL_MEMBER(GPtrArray *, field, record));
        break;
    case PROTOCOL_PRINTED:
        buffer_append_text(out, protocol_is_absent(field, record) ? "null" : PROTOCOL_MEMBER(char *, field, record));
        break;
    case PROTOCOL_GROUPS:
        g_assert_not_reached();
    }
}

static void print_member(GString *out, const struct protocol_field *field, const void *record)
{
    if (!field->name || (field->absence == PROTOCOL_LEFT_OUT && protocol_is_absent(field, record)))
        return;
    json_key(out, field->name);
    if (field->absence == PROTOCOL_AS_NULL && protocol_is_absent(field, record))
        json_print_null(out);
    else
        print_value(out, field, record);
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
    json_key(out, first->within);
    if (protocol_is_absent(first, record)) {
        json_print_null(out);
    } else {
        json_print_open(out, '{');
        for (const struct protocol_field *field = first; field < end; field++)
            print_member(out, field, record);
        json_print_close(out, '}');
    }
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
    json_print_open(out, '{');
    print_members(out, TASK_SPEC_FIELDS, spec);
    json_print_close(out, '}');
}

void task_status_print(const char *attempt, const struct task_status *status, GString *out)
{
    json_print_open(out, '{');
    json_print_text(json_key(out, "id"), attempt);
    print_members(out, TASK_STATUS_FIELDS, status);
    json_print_close(out, '}');
}
