/* The tables of the request bodies other than jobs, queues and nodes. A test holds api/openapi.json against each. */
#pragma once

#include "base/json/read.h"

extern const struct json_field dependency_fields[];
extern const struct json_field task_change_fields[];
extern const struct json_field signal_fields[];
extern const struct json_field step_fields[], step_end_fields[];
extern const struct json_field schedule_fields[];
extern const struct json_field hook_fields[];
extern const struct json_field token_fields[];
extern const struct json_field report_fields[];
const struct json_field *finish_fields(void);
