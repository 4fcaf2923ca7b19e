/* A node's labels. Each has one value or several. */
#pragma once

#include "base/codec.h"

/* A node's capabilities (protocol/capability.h) are the values of this label, and a job that needs one has a constraint
 * on it, so placement needs no code of its own for them. No user can write a name with a colon, and no answer shows it.
 */
#define LABEL_CAPABILITY "berth:capability"

struct label {
    const char *name;
    const char **values; /* ends with NULL */
    bool is_list;        /* it was given as an array */
};

/* Sorted by name, and immutable. */
struct labels {
    size_t count;
    struct label *items;
    GString *encoded; /* canonical; the texts above point into it */
};

/* Copies the items, whose names must differ. `host` replaces any label of that name. */
struct labels *labels_create(const struct label *items, size_t count, const char *host);
/* NULL if the bytes are damaged. */
struct labels *labels_decode(struct bytes encoded);
void labels_destroy(struct labels *labels);

/* The label's values; NULL if it is missing or has none. */
const char *const *labels_find(const struct labels *labels, const char *name);
