/* Runs the ranks of a step that has started, to their end.
 *
 * The first SIGINT goes to the ranks, and the next kills them. SIGTERM, SIGHUP and SIGQUIT stop them as their task
 * would be stopped: by its signal, and after the grace by SIGKILL. Other signals are passed on. */
#pragma once

#include "cli/steps/lease.h"
#include "protocol/ranks.h"

struct planned_rank {
    uint32_t member; /* its place in the step's `members` */
    uint32_t local;  /* its place among that member's ranks */
    struct rank_order order;
};

struct ranks_plan {
    struct rank_setup setup;     /* but for its `count` */
    GPtrArray *member_variables; /* for each member, a GPtrArray of NAME=VALUE to follow the setup's */
    struct planned_rank *ranks;
    uint32_t count;
    int fds[3];            /* borrowed: the input, the output and the errors */
    bool has_terminal;     /* rank 0 gets one, and the caller's is raw meanwhile */
    bool fails_together;   /* the first rank that fails stops the rest */
    int64_t straggle_ms;   /* how long the rest may run once one has ended; 0 for no limit */
    int64_t time_limit_ms; /* 0 for none */
    int64_t grace_ms;

    bool was_interrupted; /* set by ranks_run(): this process was asked to stop */
};

/* With this process's standard streams, and for the rest empty. */
void ranks_plan_init(struct ranks_plan *plan);
/* Deals the step's ranks out among its members in turns of `block`, or with 0 all of a member's at once. Each gets an
 * even share of its member's cores, and `gpus` of its GPUs, or with 0 all. Ranks share GPUs that are too few. */
void ranks_plan_deal(struct ranks_plan *plan, const cJSON *step, uint32_t block, uint32_t gpus);
void ranks_plan_release(struct ranks_plan *plan);

/* The outcome is that of the rank with the highest ranks_status(), and has no texts. */
struct task_status ranks_run(const struct driver *driver, struct lease *lease, struct ranks_plan *plan);
/* As a shell would give it. */
int ranks_status(const struct task_status *outcome);
