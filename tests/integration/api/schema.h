/* The server's OpenAPI document, and as much of JSON Schema as it uses. */
#pragma once

#include "base/json/read.h"

/* It lasts as long as the test. */
const cJSON *schema_document(void);
/* Follows "$ref". */
const cJSON *schema_resolve(const cJSON *object);
/* NULL if the value fits; otherwise where and why it does not. A member that the schema does not provide for is a
 * fault, which is stricter than the standard: nothing may go undescribed. */
const char *schema_objection(const cJSON *schema, const cJSON *value);
