/* Choosing jobs: by their ids, or by the filters that `berth jobs` takes. */
#pragma once

#include "cli/flags/invocation.h"

#define SELECTION_UNFINISHED "pending,running"

extern const struct flag_group selection_flags;
/* For commands that act on what is chosen: --all. */
extern const struct flag selection_action_flags[];

/* The list of the jobs that pass the filters; without --state, those in `states`, or all if it is NULL. */
GString *selection_path(const struct invocation *invocation, const char *states, struct error *error);

struct selection_action {
    const char *method;
    const char *body; /* JSON, or NULL */
    const char *done; /* such as "Cancelled" */
    bool takes_tasks;
    const char *suffix; /* of the path, such as "/requeue"; or NULL */
    const char *states; /* of the jobs that filters choose, if not all that are unfinished */
    int own_operands;   /* so many of the last are no ids */
};

/* Acts on the operands, or else on every unfinished job that passes the filters. A refusal is reported at once, sets
 * the exit status, and does not spare the rest. */
bool selection_act(struct invocation *invocation, const struct selection_action *action, struct error *error);
