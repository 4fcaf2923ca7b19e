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
    CAPABILITY_GANG_HOSTFILE,       /* it gives a gang's members BERTH_GANG_HOSTFILE */
    CAPABILITY_LOG_FRAMES,          /* it sends logs in frames, which show what is missing and can be resumed */
    CAPABILITY_IMAGES,              /* it pulls OCI images and runs tasks in them, which not every machine allows */
    CAPABILITY_ARGS,                /* it gives a task its `args` */
    CAPABILITY_HEALTH_START_PERIOD, /* it counts no failed check within a service's `start_period` */
    CAPABILITY_UPDATES,    /* it takes new time limits and signals for the attempts that it runs (task_update.h) */
    CAPABILITY_STREAMS,    /* it opens streams to its tasks, and gives a task the `stdin` that its job asks for */
    CAPABILITY_WARN,       /* it signals a task before its time limit */
    CAPABILITY_UPLOADS,    /* it fetches a job's upload, and starts each task in a copy */
    CAPABILITY_STATS,      /* it has the kind of stream that tells what a task uses */
    CAPABILITY_MPI,        /* it prepares a gang for mpirun, and gives a task a credential */
    CAPABILITY_STEPS,      /* it runs the processes of steps, and can give them the warning */
    CAPABILITY_CREDENTIAL, /* it gives any task a credential, and BERTH_PROGRAM */
    CAPABILITY_FILES,      /* it gives a task its `input` and `error_output`, and obeys its `output_mode` */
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
