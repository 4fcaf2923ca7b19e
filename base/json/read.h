/* Reading parsed JSON: checked, by a table of fields, for requests; forgiving, by key, for a server's answers.
 * Every text and value that is read points into the tree, and lives as long as it does. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/json/parse.h"

/* Doubles hold every integer up to here, and no larger one is read. */
#define JSON_INTEGER_MAX (INT64_C(1) << 53)

struct json_field;

/* Checks `value` and stores it at `place`. On failure it sets ERROR_INVALID; the caller adds the field's name. */
typedef bool json_reader(const struct json_field *field, const cJSON *value, void *place, struct error *error);

/* A row of a table, which ends with a row that has no name:
 *
 *     {"count", json_read_integer, JSON_AT(struct request, count), .least = 1, .most = 100},
 *
 * Without JSON_AT, the place is the whole target. A field that is absent or null leaves its place alone. */
struct json_field {
    const char *name;
    json_reader *read; /* NULL for a field that is known and ignored */
    size_t offset, size;
    int64_t least, most; /* both 0: no bound but the type's own */
    const void *detail;
    bool required;
};

#define JSON_AT(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)

/* Refuses an unknown field, and suggests the nearest known one. On failure `target` may be partly filled. */
bool json_read_fields(const cJSON *object, const struct json_field *fields, void *target, struct error *error);
/* The same, but skips unknown fields. */
bool json_read_known_fields(const cJSON *object, const struct json_field *fields, void *target, struct error *error);

/* The readers, by what they store. An integer is of any size, or an enum. */
json_reader json_read_bool;        /* bool */
json_reader json_read_integer;     /* an integer, from `least` to `most` */
json_reader json_read_thousandths; /* an integer, likewise */
json_reader json_read_duration;    /* an integer of milliseconds, likewise */
json_reader json_read_signal;      /* an integer, from a signal's name or number */
json_reader json_read_choice;      /* an integer: the index in `detail`, a list of names that ends with NULL */
json_reader json_read_text;        /* const char *, of `least` to `most` bytes */
json_reader json_read_name;        /* const char *, of letters, digits and the marks in `detail` */
json_reader json_read_array;       /* const cJSON *, an array of `least` to `most` items */
json_reader json_read_texts;       /* const char **, such an array of strings: ends with NULL, and is for g_free() */
json_reader json_read_any;         /* const cJSON * */

/* For readers of one's own. Each returns false. */
/* Suggests the nearest of the known names, a list that ends with NULL. */
bool json_refuse_unknown(const char *name, const char *const *known, struct error *error);
/* "expected WANTED, but got VALUE". */
bool json_refuse(const cJSON *value, struct error *error, const char *wanted_format, ...) G_GNUC_PRINTF(3, 4);
/* Names `member`, an object's or an array's, as the field within which the error lies. */
bool json_blame(const cJSON *parent, const cJSON *member, struct error *error);

/* Declares `item` and visits each member of an array or an object. `parent` may be NULL. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): `item` is a declarator
#define JSON_EACH(item, parent) for (const cJSON *item = json_first(parent); item; item = item->next)

static inline const cJSON *json_first(const cJSON *parent)
{
    return parent ? parent->child : NULL;
}

/* These take any `object`, NULL included. A member that is absent, null or of another type gives NULL, false or
 * `otherwise`. Numbers saturate. */
const cJSON *json_get(const cJSON *object, const char *key);
const char *json_get_text(const cJSON *object, const char *key, const char *otherwise);
bool json_get_bool(const cJSON *object, const char *key);
int64_t json_get_integer(const cJSON *object, const char *key, int64_t otherwise);
/* The number times 1,000: cores as millicores, seconds as milliseconds. */
int64_t json_get_thousandths(const cJSON *object, const char *key, int64_t otherwise);
int64_t json_get_time(const cJSON *object, const char *key, int64_t otherwise_ms);
