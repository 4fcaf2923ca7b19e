/* JSON out, as a tree. The values are ordinary cJSON, each made in one allocation. Numbers are raw text, because cJSON
 * prints doubles slowly and large ones wrongly; so a tree built here is for printing, not for json_get_integer().
 *
 *     cJSON *job = json_object();
 *     json_put(job, "count", json_integer(3));
 */
#pragma once

#include <stdint.h>

#include "base/json/print.h"

cJSON *json_object(void);
cJSON *json_array(void);
cJSON *json_null(void);
cJSON *json_bool(bool value);
cJSON *json_integer(int64_t number);
/* 1500 is 1.5: millicores as cores, milliseconds as seconds. */
cJSON *json_thousandths(int64_t thousandths);
/* RFC 3339; null for 0. */
cJSON *json_time(int64_t wall_ms);
/* A copy, in which what is not UTF-8 becomes U+FFFD; null for NULL. */
cJSON *json_text(const char *text);
/* An array of the texts in a list that ends with NULL, or is NULL. */
cJSON *json_texts(const char *const *texts);

/* Each gives `value` to the parent, and returns it. */
/* `key` is not copied, and must outlive the object. */
cJSON *json_put(cJSON *object, const char *key, cJSON *value);
cJSON *json_put_copy(cJSON *object, const char *key, cJSON *value);
cJSON *json_append(cJSON *array, cJSON *value);

/* A value that has been printed already. */
cJSON *json_printed(const GString *text);
/* Replaces a value with its printed text, which takes a fraction of the memory: for the items of long lists. */
cJSON *json_compact(cJSON *value);
