/* Importing a file given as text, and assertions on the result. In JSON given as text, ' stands for ". */
#pragma once

#include <criterion/criterion.h>

#include "support/expect.h"

/* Fails the test if it is refused. The result is what the rest look at, until the next. */
const cJSON *reading_of(const char *xml);
void expect_refusal(const char *xml, int line, const char *part_of_message);

/* NULL if there is no such queue. */
const cJSON *queue_at(const char *path);
#define expect_queue(path, pattern) expect_like(queue_at(path), pattern)
#define expect_unset(path, setting) cr_expect_null(json_at(queue_at(path), setting), "%s has %s", path, setting)
/* `kind` is "dropped" or "warnings", and `expected` is like "3:weight 7:maxAMShare". */
void expect_notes(const char *kind, const char *expected);
