/* What `berth sim` reads: the trace, the queues, and who submits where. */
#pragma once

#include "cli/flags/invocation.h"
#include "cli/sim/replay.h"

bool sim_setup_trace(const struct invocation *invocation, struct trace *trace, struct error *error);
bool sim_setup_queues(const struct invocation *invocation, struct model *model, struct error *error);
/* Appends to `rules`, an array of replay_rule whose texts are the trace's. */
bool sim_setup_rules(const struct invocation *invocation, const struct model *model, struct trace *trace, GArray *rules,
                     struct error *error);
