/* JSON out, straight to text. It is several times as fast as building a tree (base/json/write.h), and is for what is
 * printed most often.
 *
 *     json_print_open(out, '{');
 *     json_print_integer(json_key(out, "count"), 3);
 *     json_print_close(out, '}');
 *
 * The text is the only state: whether a comma is due follows from its last byte, and g_string_truncate() takes back
 * what was printed. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/json/parse.h"

static inline void json_print_open(GString *out, char bracket)
{
    buffer_append(out, &bracket, 1);
}

static inline void json_print_close(GString *out, char bracket)
{
    buffer_append(out, &bracket, 1);
}

/* Each of these three begins a member of the array or the object that is open, and returns `out` for its value. */
static inline GString *json_item(GString *out)
{
    char last = out->str[out->len - 1];
    buffer_append(out, ",", last != '[' && last != '{');
    return out;
}

/* For the program's own keys, which need no escapes. */
static inline GString *json_key(GString *out, const char *key)
{
    buffer_append_text(json_item(out), "\"");
    buffer_append_text(out, key);
    buffer_append_text(out, "\":");
    return out;
}

/* For the program's own texts, such as states and ids, which need no escapes. */
static inline void json_print_word(GString *out, const char *word)
{
    buffer_append_text(out, "\"");
    buffer_append_text(out, word);
    buffer_append_text(out, "\"");
}

GString *json_any_key(GString *out, const char *key);

/* These print what their namesakes in write.h make. */
void json_print_null(GString *out);
void json_print_bool(GString *out, bool value);
void json_print_integer(GString *out, int64_t number);
void json_print_thousandths(GString *out, int64_t thousandths);
void json_print_time(GString *out, int64_t wall_ms);
void json_print_text(GString *out, const char *text);
void json_print_texts(GString *out, const char *const *texts);
void json_print_real(GString *out, double number);

/* Appends a tree as one line of text. */
void json_print(GString *out, const cJSON *value);
/* The same, and frees the tree. */
void json_print_and_free(GString *out, cJSON *value);
