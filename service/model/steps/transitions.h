/* Every change to a step. Whatever frees room starts the pending steps that then fit, oldest first. */
#pragma once

#include "service/model/steps/step.h"

/* How long a step lasts without step_renew(). */
enum { STEP_LEASE_MS = 45000 };

struct step_spec {
    const char *name;
    int64_t key; /* an unfinished step that has the same is returned in place of a new one; 0 for none */
    struct step_request request;
    /* Why the store must not grow, or NULL. The step then replaces an ended one of its task, or is its only one. */
    const struct error *no_room;
};

/* `index` is an owner's. */
struct step *step_create(struct model *model, struct job *job, uint32_t index, const struct step_spec *spec,
                         struct error *error);
/* Its client is still there. A step that was lost while its attempt went on is unfinished again. */
void step_renew(struct model *model, struct step *step);
/* Its client's report. Any reason but REASON_EXITED cancels it. A step that is cancelled already only gains the status.
 */
void step_finish(struct model *model, struct step *step, const struct task_status *outcome);

/* These two are for an unfinished step, and its client acts on them. */
void step_signal(struct model *model, struct step *step, int signal);
void steps_cancel(struct model *model, const GPtrArray *steps);

/* ---- Only for the model */

/* For an attempt that has ended. The steps end with the last of their members. */
void steps_end_with(struct model *model, const struct attempt *attempt);
void steps_expire(struct model *model, size_t most_changes);
int64_t steps_next_due_ms(const struct model *model);
