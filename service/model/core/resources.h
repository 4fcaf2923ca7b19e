/* Amounts of resources, in exact integers: thousandths of a core or a GPU, MiB of memory or disk, or a count. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/codec.h"

enum { RESOURCE_CPU, RESOURCE_MEMORY, RESOURCE_DISK, RESOURCE_GPU, RESOURCE_FIRST_CUSTOM, RESOURCE_KINDS_MAX = 16 };

enum {
    RESOURCE_NAME_MAX = 63,
    RESOURCE_AMOUNT_MAX = 1 << 30, /* of any one resource, in a task or a node */
    GPU_WHOLE = 1000,
    GPU_DEVICES_MAX = 64,
};

/* Bit `kind` for each kind of resource in the set. */
typedef uint32_t resource_set;

#define RESOURCE_BIT(kind) ((resource_set)1 << (kind))
#define RESOURCES_ALL (RESOURCE_BIT(RESOURCE_KINDS_MAX) - 1)
/* GPUs and custom resources: those that only some tasks use, and only some nodes have. */
#define RESOURCES_SCARCE (RESOURCES_ALL & ~(RESOURCE_BIT(RESOURCE_GPU) - 1))

/* Declares `bit`, and runs it through the positions of the set bits, lowest first. */
// NOLINTBEGIN(bugprone-macro-parentheses): `bit` is declared here
#define BITS_EACH(bit, bits)                                                                         \
    for (uint64_t bit##_rest = (bits), bit; bit##_rest && (bit = __builtin_ctzll(bit##_rest), true); \
         bit##_rest &= bit##_rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

struct resources {
    int64_t amount[RESOURCE_KINDS_MAX];
};

enum { PERCENT_WHOLE = 100000 };

/* Of any one resource in a `min` or `max`. */
#define BOUND_AMOUNT_MAX (INT64_C(1) << 60)

/* A `min` or `max` as it was set. A percentage of every resource has RESOURCES_ALL in both sets. */
struct bound_setting {
    resource_set named, percent;
    struct resources amounts; /* a percentage is in parts of PERCENT_WHOLE */
};

/* Amounts of only some kinds, such as a bound with its percentages worked out. */
struct bound {
    resource_set named;
    struct resources amounts;
};

/* The name of each kind; "" for one that is unused. */
struct resource_kinds {
    char name[RESOURCE_KINDS_MAX][RESOURCE_NAME_MAX + 1];
};

/* The kinds whose amount is above 0. */
resource_set resources_present(const struct resources *resources);
/* Whether each amount of these kinds lies between 0 and that of `most`, which may be NULL for no limit. */
bool resources_are_within(const struct resources *resources, resource_set kinds, const struct resources *most);
void resources_add(struct resources *total, const struct resources *each, int64_t times);
/* Appends an amount as a person would say it: "1.5 cpu", "4 GiB memory". */
void resources_describe(GString *out, const struct resource_kinds *kinds, unsigned kind, int64_t amount);

/* One field that holds the amounts of `kinds`. Decoding returns the kinds that it held. */
void resources_encode(GString *out, unsigned tag, const struct resources *resources, resource_set kinds);
resource_set resources_decode(struct codec_reader *field, struct resources *resources, int64_t most);
