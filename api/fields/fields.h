/* The JSON of jobs, queues and nodes, as it follows from their tables (service/model/core/field.h). */
#pragma once

#include "base/json/read.h"
#include "service/model/core/kinds.h"

/* The values of one thing. Rows whose part is NULL are neither read nor shown. */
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

/* Adds the fields that the caller may see. `kinds` names the resources, in a table that has amounts. */
void fields_put(cJSON *object, struct field_values values, const struct resource_kinds *kinds, bool is_owner);
/* Takes what the caller may not see out of JSON that was given earlier. */
void fields_redact(cJSON *object, const struct field_table *table, bool is_owner);

/* The field's name within the group (NULL for the top), or NULL if it is not there. */
const char *field_name_in(const struct field *field, const struct field *group);

enum field_use { FIELD_IN_REQUEST, FIELD_IN_CHANGE, FIELD_IN_ANSWER };

/* An OpenAPI schema that a table's rows belong in, beside any properties that it has already. */
struct field_schema {
    const char *name;
    const struct field_table *table;
    enum field_use use;
    bool is_all_nullable, is_all_required;
    const char *within; /* a property of that schema, which takes only the rows of... */
    unsigned part;      /* ...this part */
};

/* `schemas` is the document's components.schemas, to which it also adds those of the groups. */
void fields_describe(cJSON *schemas, const struct field_schema *schema);
