/* A node's labels. Each has one value or several. */
#pragma once

#include "base/codec.h"
#include "service/model/node/gpu_models.h"

/* A node's capabilities (protocol/capability.h) are the values of this label, and a job that needs one has a constraint
 * on it, so placement needs no code of its own for them. No user can write a name with a colon, and no answer shows it.
 */
#define LABEL_CAPABILITY "berth:capability"
/* Likewise its size: a value for each resource that a job may take whole, as label_size_value() writes it. */
#define LABEL_SIZE "berth:size"
#define LABEL_SIZE_KINDS (RESOURCE_BIT(RESOURCE_CPU) | RESOURCE_BIT(RESOURCE_MEMORY) | RESOURCE_BIT(RESOURCE_GPU))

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
    char **gpu_names; /* of the models in `gpu_model`, or NULL */
};

/* Copies the items, whose names must differ. `host` replaces any label of that name. */
struct labels *labels_create(const struct label *items, size_t count, const char *host);
/* NULL if the bytes are damaged. */
struct labels *labels_decode(struct bytes encoded);
void labels_destroy(struct labels *labels);

static inline bool label_is_hidden(const char *name)
{
    return g_str_has_prefix(name, "berth:");
}

/* "0=8000", for 8 cores. Machines of one make differ by a few MiB, so memory counts in whole GiB. Returns `out`. */
enum { LABEL_SIZE_VALUE_SIZE = 32 };
const char *label_size_value(unsigned kind, int64_t amount, char out[LABEL_SIZE_VALUE_SIZE]);

/* The label's values; NULL if it is missing or has none. */
const char *const *labels_find(const struct labels *labels, const char *name);
/* What a constraint may give to match the label: its values, and for `gpu_model` their short names too. */
const char *const *labels_find_matches(const struct labels *labels, const char *name);
