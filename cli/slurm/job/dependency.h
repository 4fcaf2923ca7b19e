/* --dependency, as Berth's `after`, `after_any` and `singleton`. */
#pragma once

#include "base/json/read.h"

bool dependency_add(cJSON *job, const char *text, bool is_array, struct error *error);
