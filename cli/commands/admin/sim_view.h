/* What `berth sim` prints: the figures of a replay, or of two side by side, as text or JSON. */
#pragma once

#include "cli/flags/invocation.h"
#include "cli/sim/comparison.h"

bool sim_view_show(const struct invocation *invocation, const struct comparison *comparison, struct error *error);
