#include "api/fields/constraints.h"

#include <string.h>

#include "base/json/write.h"
#include "base/text.h"

enum { CONSTRAINTS_MAX = 256, UNOFFERED_MAX = RESOURCE_KINDS_MAX - RESOURCE_FIRST_CUSTOM };

static const char *const rule_names[] = {
    [CONSTRAINT_IN] = "in",     [CONSTRAINT_NOT_IN] = "not_in", [CONSTRAINT_LIMIT] = "limit",
    [CONSTRAINT_SAME] = "same", [CONSTRAINT_NEAR] = "near",     NULL};

/* The field's presence is all that there is to keep. */
static bool read_true(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, G_GNUC_UNUSED void *place,
                      struct error *error)
{
    return cJSON_IsTrue(value) || error_invalid(error, NULL, "must be true; to do without, leave the constraint out");
}

const struct json_field constraint_fields[] = {
    {"label", json_read_name, JSON_AT(struct constraint, label), .detail = TEXT_LABEL_MARKS, .required = true},
    {"in", json_read_texts, JSON_AT(struct constraint, values)},
    {"not_in", json_read_texts, JSON_AT(struct constraint, values)},
    {"limit", json_read_integer, JSON_AT(struct constraint, limit), .most = INT32_MAX},
    {"same", read_true},
    {"near", read_true},
    {NULL},
};

static bool read_constraint(const cJSON *object, struct constraint *constraint, struct error *error)
{
    unsigned rules = 0;
    for (enum constraint_rule rule = 0; rule_names[rule]; rule++) {
        if (json_get(object, rule_names[rule])) {
            constraint->rule = rule;
            rules++;
        }
    }
    if (rules <= 1 && !json_read_fields(object, constraint_fields, constraint, error))
        return false;
    if (rules != 1)
        return error_invalid(error, NULL,
                             "a constraint has exactly one of \"in\", \"not_in\", \"limit\", \"same\" and \"near\"");
    if (constraint->rule == CONSTRAINT_IN && !constraint->values[0])
        return error_invalid(error, "in", "no node could ever match an empty list; give at least one value");
    return true;
}

bool constraints_read(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, void *place,
                      struct error *error)
{
    static const struct json_field bounds = {.most = CONSTRAINTS_MAX};
    struct job_spec *spec = place;
    if (!json_read_array(&bounds, value, &value, error))
        return false;
    spec->constraint_count = (size_t)cJSON_GetArraySize(value);
    struct constraint *next = g_new0(struct constraint, spec->constraint_count);
    spec->constraints = next;
    unsigned levels = 0;
    JSON_EACH(item, value) {
        if (!read_constraint(item, next, error))
            return json_blame(value, item, error);
        levels += constraint_is_topology(next++);
    }
    return levels <= TOPOLOGY_LEVELS_MAX ||
           error_invalid(error, NULL, "a job has at most %d constraints of \"same\" and \"near\" together",
                         TOPOLOGY_LEVELS_MAX);
}

bool constraints_set_unoffered(struct job_spec *spec, const char *name, int64_t amount, struct error *error)
{
    struct constraint *all = (struct constraint *)spec->constraints;
    size_t first = spec->constraint_count;
    for (; first > 0 && constraint_is_unoffered(&all[first - 1]); first--) {
        struct constraint *known = &all[first - 1];
        if (strcmp(known->label, name) != 0)
            continue;
        known->limit = amount;
        if (amount == 0) {
            g_free(known->values);
            memmove(known, known + 1, (spec->constraint_count-- - first) * sizeof *known);
        }
        return true;
    }
    if (amount == 0)
        return true;
    if (spec->constraint_count - first >= UNOFFERED_MAX)
        return error_invalid(error, NULL,
                             "no node could offer them all: a cluster has at most %d kinds of resource, the four built "
                             "in included; use a node label where nothing needs counting",
                             RESOURCE_KINDS_MAX);
    spec->constraints = all = g_renew(struct constraint, all, spec->constraint_count + 1);
    all[spec->constraint_count++] = (struct constraint){name, CONSTRAINT_IN, g_new0(const char *, 1), amount};
    return true;
}

static cJSON *operand_json(const struct constraint *constraint)
{
    if (constraint_is_topology(constraint))
        return json_bool(true);
    return constraint->rule == CONSTRAINT_LIMIT ? json_integer(constraint->limit) : json_texts(constraint->values);
}

cJSON *constraints_json(const struct request *request)
{
    cJSON *array = json_array();
    for (uint32_t index = 0; index < request->constraint_count - request->unoffered_count; index++) {
        const struct constraint *constraint = &request->constraints[index];
        if (label_is_hidden(constraint->label))
            continue;
        cJSON *object = json_append(array, json_object());
        json_put(object, "label", json_text(constraint->label));
        json_put(object, rule_names[constraint->rule], operand_json(constraint));
    }
    return array;
}

bool constraints_check_label(const char *name, struct error *error)
{
    return text_is_name(name, TEXT_LABEL_MARKS) ||
           error_invalid(error, NULL, "a label's name is 1 to %d letters, digits and marks among \"%s\"", TEXT_NAME_MAX,
                         TEXT_LABEL_MARKS);
}
