/* A time that a request names: RFC 3339, or "+2h", which counts from now on the server's clock. */
#pragma once

#include "base/json/read.h"

/* It may be past, and is above 0. */
bool moment_read(const cJSON *value, int64_t now_ms, int64_t *at_ms, struct error *error);
