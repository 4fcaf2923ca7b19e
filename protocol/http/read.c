#include "protocol/http/read.h"

#include "base/text.h"
#include "base/units.h"

#include <assert.h>

static bool read_texts(const cJSON *array, const char *name, GPtrArray *texts, struct error *error)
{
    JSON_EACH(item, array) {
        if (!cJSON_IsString(item))
            return error_set(error, ERROR_INVALID, "the order's %s is not a list of texts", name);
        g_ptr_array_add(texts, g_strdup(item->valuestring));
    }
    return true;
}

static void read_variables(const cJSON *object, GPtrArray *variables)
{
    JSON_EACH(member, object)
        if (member->string && cJSON_IsString(member))
            g_ptr_array_add(variables, g_strconcat(member->string, "=", member->valuestring, NULL));
}

static uint64_t read_bits(const cJSON *array)
{
    uint64_t bits = 0;
    JSON_EACH(item, array)
        if (cJSON_IsNumber(item) && item->valueint >= 0 && item->valueint < 64)
            bits |= UINT64_C(1) << item->valueint;
    return bits;
}

static void set_within_bounds(const struct protocol_field *field, struct task_spec *spec, int64_t number)
{
    protocol_set_number(field, spec, CLAMP(number, field->least, field->most));
}

static bool read_member(const struct protocol_field *field, const cJSON *object, struct task_spec *spec,
                        struct error *error)
{
    const char *name = field->name;
    switch (field->type) {
    case PROTOCOL_BOOL:
        protocol_set_number(field, spec, json_get_bool(object, name));
        break;
    case PROTOCOL_INTEGER:
        set_within_bounds(field, spec, json_get_integer(object, name, field->absent));
        break;
    case PROTOCOL_THOUSANDTHS:
        set_within_bounds(field, spec, json_get_thousandths(object, name, field->absent));
        break;
    case PROTOCOL_SIGNAL: {
        const char *signal = json_get_text(object, name, NULL);
        return !signal || units_parse_signal(signal, &PROTOCOL_MEMBER(int, field, spec), error);
    }
    case PROTOCOL_BITS:
        PROTOCOL_MEMBER(uint64_t, field, spec) = read_bits(json_get(object, name));
        break;
    case PROTOCOL_TEXT:
        PROTOCOL_MEMBER(char *, field, spec) = g_strdup(json_get_text(object, name, NULL));
        break;
    case PROTOCOL_TEXTS:
        return read_texts(json_get(object, name), name, PROTOCOL_MEMBER(GPtrArray *, field, spec), error);
    case PROTOCOL_VARIABLES:
        read_variables(json_get(object, name), PROTOCOL_MEMBER(GPtrArray *, field, spec));
        break;
    case PROTOCOL_PRINTED:
        break;
    case PROTOCOL_REASON:
    case PROTOCOL_GROUPS:
        g_assert_not_reached();
    }
    return true;
}

struct task_spec *task_spec_read(const cJSON *order)
{
    struct task_spec *spec = task_spec_new();
    for (const struct protocol_field *field = TASK_SPEC_FIELDS; field->type; field++) {
        const cJSON *object = field->within ? json_get(order, field->within) : order;
        struct error error;
        if (field->name && object && !read_member(field, object, spec, &error) && !spec->refusal)
            spec->refusal = g_strdup(error.message);
    }
    if (!spec->user)
        spec->user = g_strdup("");
    if (!spec->refusal && !spec->image && !task_spec_has_program(spec))
        spec->refusal = g_strdup("the order has no command");
    return spec;
}

static bool read_reason(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    const char *name;
    if (!json_read_text(field, value, &name, error))
        return false;
    int reason = text_index(name, END_REASON_NAMES);
    *(enum end_reason *)place = reason < 0 ? REASON_NONE : (enum end_reason)reason;
    return true;
}

/* A long one is cut: refusing it would keep the node from ever reporting the end. */
static bool read_cut_text(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    const char *text;
    if (!json_read_text(&(struct json_field){0}, value, &text, error))
        return false;
    g_free(*(char **)place);
    *(char **)place = text_cut(text, (size_t)field->most);
    return true;
}

struct json_field task_status_json_field(const struct protocol_field *field, size_t offset)
{
    static json_reader *const READERS[] = {[PROTOCOL_BOOL] = json_read_bool,
                                           [PROTOCOL_INTEGER] = json_read_integer,
                                           [PROTOCOL_THOUSANDTHS] = json_read_thousandths,
                                           [PROTOCOL_REASON] = read_reason,
                                           [PROTOCOL_TEXT] = read_cut_text};
    assert(field->type < G_N_ELEMENTS(READERS) && READERS[field->type] && !field->within);
    return (struct json_field){field->name, READERS[field->type], offset + field->offset,
                               field->size, field->least,         field->most};
}
