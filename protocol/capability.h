/* What a node can do that the nodes of some earlier release could not.
 *
 * A node skips the fields of an order that it does not know. For a hint that is harmless; for something that the task
 * depends on, it would run the task wrongly and say nothing. So each such feature has a name here, and a node lists the
 * names that it can honour whenever it describes itself. A node is an agent and a keeper, which may be older than its
 * agent, so it lists only what both of them have. */
#pragma once

#include <stdint.h>

/* Only the names travel. */
enum capability {
    CAPABILITY_GANG_HOSTFILE, /* it gives a gang's members BERTH_GANG_HOSTFILE */
    CAPABILITY_LOG_FRAMES,    /* it sends logs in frames, which show what is missing and can be resumed */
    CAPABILITY_COUNT,
};

/* Indexed by the enum, and ends with NULL. */
extern const char *const CAPABILITY_NAMES[];

typedef uint32_t capability_set;

#define CAPABILITY_BIT(capability) ((capability_set)1 << (capability))
/* What this release's agent and keeper have. */
#define CAPABILITIES_ALL (CAPABILITY_BIT(CAPABILITY_COUNT) - 1)

/* The set of just that one; empty for a name of a later release. */
capability_set capability_find(const char *name);
/* Fills `names`, ends it with NULL and returns it. */
const char **capability_names(capability_set set, const char *names[CAPABILITY_COUNT + 1]);
