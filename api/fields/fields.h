/* The JSON of jobs, queues and nodes, as it follows from their tables (service/model/core/field.h).
 *
 * read.c, write.c and schema.c each walk a table and act on a row's type, so a new field needs nothing here. A new
 * type needs a case in each of the three, and a line in cli/flags/field_flags.c.
 *
 * A table is flat, although the JSON has objects within it: the row "health.command" is the member "command" of the
 * group "health". Functions that take a `group` work on that one object, or with NULL on the outermost. */
#pragma once

#include "base/json/read.h"
#include "service/model/core/kinds.h"

#include <string.h>

/* The values of one job, queue or node. When they are shown a part may be NULL: its rows are then left out, and its
 * groups are null. */
struct field_values {
    const struct field_table *table;
    void *parts[FIELD_PARTS_MAX];
};

#define FIELD_ANY_CHANGE (FIELD_CHANGES | FIELD_CHANGES_IN_SERVICE)

/* Reads a whole thing, in which null counts as absent. `kinds` takes new names of resources, in a table that has
 * amounts. The values may be partly filled after a failure. */
bool fields_read(const cJSON *object, struct field_values values, struct kinds_draft *kinds, struct error *error);
/* Reads a PATCH of the fields that may change. Variables are merged, and null removes one. */
bool fields_read_change(const cJSON *object, struct field_values values, struct error *error);

/* fields_given(), of every part that is there. */
field_rows fields_given_in(struct field_values values);
/* Adds the fields that the caller may see to the object that is open in `out` (base/json/print.h). `kinds` names the
 * resources, in a table that has amounts. */
void fields_print(GString *out, struct field_values values, const struct resource_kinds *kinds, bool is_owner);
/* The same for one row that is within no group. */
void fields_print_one(GString *out, struct field_values values, const struct field *field, bool is_owner);
/* Like fields_print(), for a tree, in which the values are printed text. */
void fields_put(cJSON *object, struct field_values values, const struct resource_kinds *kinds, bool is_owner);
/* Takes what the caller may not see out of JSON that was given earlier. */
void fields_redact(cJSON *object, const struct field_table *table, bool is_owner);

/* The field's name within the group, or NULL if it is not a member. */
static inline const char *field_name_in(const struct field *field, const struct field *group)
{
    if (!group)
        return strchr(field->name, '.') ? NULL : field->name;
    if (field->name[0] != group->name[0])
        return NULL;
    size_t length = strlen(group->name);
    bool is_member = strncmp(field->name, group->name, length) == 0 && field->name[length] == '.';
    return is_member ? field->name + length + 1 : NULL;
}

enum field_use { FIELD_IN_REQUEST, FIELD_IN_CHANGE, FIELD_IN_ANSWER };

/* An OpenAPI schema that a table's rows belong in, beside any properties that it has already. */
struct field_schema {
    const char *name;
    const struct field_table *table;
    enum field_use use;
    bool is_all_nullable;
    bool is_all_required; /* except those that some callers are not shown */
    /* If set, the rows of `part` alone go into this property of the schema. */
    const char *within;
    unsigned part;
};

/* `schemas` is the document's components.schemas, to which it also adds those of the groups. */
void fields_describe(cJSON *schemas, const struct field_schema *schema);
