/* Amounts of resources as either scheduler writes them, and as a queue's `min` and `max`. */
#pragma once

#include "cli/yarn/result.h"
#include "service/model/core/resources.h"

enum quantity_unit { QUANTITY_ABSOLUTE, QUANTITY_PERCENT, QUANTITY_WEIGHT };

struct yarn_quantity {
    char resource[RESOURCE_NAME_MAX + 1]; /* Berth's name; empty for every resource, and then it is the only quantity */
    double amount;                        /* memory is in MiB */
    enum quantity_unit unit;
};

/* Without quantities it is not set. */
struct yarn_quantities {
    struct yarn_quantity of[RESOURCE_KINDS_MAX];
    size_t count;
};

struct yarn_quantities quantities_of_all(double amount, enum quantity_unit unit);
/* The one that applies to the resource, or NULL. */
const struct yarn_quantity *quantities_find(const struct yarn_quantities *quantities, const char *resource);

/* These give none for a NULL property, and for one that they refuse. */
/* "4096 mb, 2 vcores", "50%", "55% memory, 30% cpu" or "memory-mb=4096, vcores=50%". */
struct yarn_quantities quantities_read_fair(struct import_result *result, const struct yarn_property *property);
/* "12.5" (percent), "2w" or "[memory=10240, vcores=50%, yarn.io/gpu=1w]". */
struct yarn_quantities quantities_read_capacity(struct import_result *result, const struct yarn_property *property);

/* Sets the queue's `min` and `max`, which hold no weights. A minimum above its maximum is lowered, in `min` too, with a
 * warning about `origin`. */
void bounds_put(struct import_result *result, cJSON *queue, struct yarn_quantities *min,
                const struct yarn_quantities *max, const struct yarn_property *origin);
