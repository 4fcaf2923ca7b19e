/* Assertions on a server's answers. In JSON given as text, ' stands for ". */
#pragma once

#include "support/server.h"

/* The value at a path such as "items.0.id"; NULL if there is none. */
const cJSON *json_at(const cJSON *json, const char *path);
/* The same for a string, which must be there. */
const char *text_at(const cJSON *json, const char *path);

/* Objects may have more members than the pattern; all else must be equal. */
bool json_is_like(const cJSON *json, const char *pattern);
void expect_like(const cJSON *json, const char *pattern);
void expect_equal(const cJSON *json, const char *expected);
/* The member `key` of each of a list's items, joined by spaces. */
const char *column(const cJSON *list, const char *key);

void expect_error(const struct reply *reply, int status, const char *field);

/* A table of these ends with a NULL body. */
struct bad_body {
    const char *body, *field;
};

/* Each body, put in the place of the %s in `frame`, must get a 422 that names its field. */
void expect_invalid(const struct test_server *server, const char *method, const char *path, const char *frame,
                    const struct bad_body *bodies);

/* Waits until the node has `count` attempts to start, and returns those orders. */
const cJSON *server_await_starts(const struct test_server *server, const char *node, int count);
