/* Amounts of resources as either scheduler writes them, and as a queue's `min` and `max`. */
#pragma once

#include "cli/yarn/result.h"
#include "service/model/core/resources.h"

enum portion_unit { PORTION_ABSOLUTE, PORTION_PERCENT, PORTION_WEIGHT };

struct portion {
    char resource[RESOURCE_NAME_MAX + 1]; /* Berth's name; empty for every resource, and then it is the only portion */
    double amount;                        /* memory is in MiB */
    enum portion_unit unit;
};

/* Without portions it is not set. */
struct portions {
    struct portion of[RESOURCE_KINDS_MAX];
    size_t count;
};

struct portions portions_of_all(double amount, enum portion_unit unit);
/* The one that applies to the resource, or NULL. */
const struct portion *portions_find(const struct portions *portions, const char *resource);

/* These give none for a NULL entry, and for one that they refuse. */
/* "4096 mb, 2 vcores", "50%", "55% memory, 30% cpu" or "memory-mb=4096, vcores=50%". */
struct portions portions_read_fair(struct outcome *outcome, const struct entry *entry);
/* "12.5" (percent), "2w" or "[memory=10240, vcores=50%, yarn.io/gpu=1w]". */
struct portions portions_read_capacity(struct outcome *outcome, const struct entry *entry);

/* Sets the queue's `min` and `max`, which hold no weights. A minimum above its maximum is lowered, in `min` too, with a
 * warning about `origin`. */
void bounds_put(struct outcome *outcome, cJSON *queue, struct portions *min, const struct portions *max,
                const struct entry *origin);
