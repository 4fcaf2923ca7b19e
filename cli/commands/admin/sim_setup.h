/* What `berth sim` reads: the trace, the queues, and who submits where. */
#pragma once

#include "cli/flags/invocation.h"
#include "cli/sim/replay.h"

bool sim_setup_trace(const struct invocation *invocation, struct trace *trace, struct error *error);

struct sim_policy {
    char *name;
    bool is_compared;
    struct model *model; /* with the queues */
    GArray *rules;       /* of replay_rule, whose texts are the trace's */
};

/* That of --queues, or that of --compare. Release it even after a failure. */
bool sim_setup_policy(const struct invocation *invocation, bool is_compared, struct trace *trace,
                      struct sim_policy *policy, struct error *error);
/* Accepts one that is zeroed. */
void sim_policy_release(struct sim_policy *policy);
