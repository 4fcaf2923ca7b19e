/* Strict JSON in. cJSON builds the tree; this refuses what it would let through, and says where. */
#pragma once

#include <cJSON.h>

#include "base/error.h"

enum { JSON_DEPTH_MAX = 32, JSON_VALUES_MAX = 1000000 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* `text` needs no NUL at its end. A byte-order mark is skipped, and blank text reads as {}. Every string in the
 * result is whole and valid UTF-8, and no object repeats a key. Returns NULL with ERROR_MALFORMED, or with
 * ERROR_TOO_LARGE past JSON_VALUES_MAX values: each takes about 100 bytes, however short its text. */
cJSON *json_parse(const char *text, size_t length, struct error *error);
/* The same with no bound on the number of values, for a server's answers. */
cJSON *json_parse_unbounded(const char *text, size_t length, struct error *error);
