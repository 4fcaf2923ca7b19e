/* The entries of a job's `notify`, as JSON and as the list of texts that the model keeps. */
#pragma once

#include "base/json/read.h"

struct notify_entry {
    const char *hook;
    int on;
    const char *to;
};

/* Of a struct notify_entry. A test holds api/openapi.json against it. */
extern const struct json_field notify_fields[];

/* const char **, for g_free(). It checks their form, and nothing that depends on the hook. */
json_reader notify_read;
void notify_print(GString *out, const char *const *entries);
