/* The tables of the fields of request bodies. A test holds api/openapi.json against each. */
#pragma once

#include "json/read.h"

extern const struct json_field job_fields[];
extern const struct json_field job_change_fields[];
extern const struct json_field dependency_fields[];
extern const struct json_field constraint_fields[];
extern const struct json_field health_fields[];
extern const struct json_field update_fields[];
extern const struct json_field queue_fields[];
extern const struct json_field schedule_fields[];
extern const struct json_field annotation_fields[];
extern const struct json_field token_fields[];
extern const struct json_field report_fields[];
extern const struct json_field finish_fields[];
