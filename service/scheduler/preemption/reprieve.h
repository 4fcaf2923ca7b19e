/* Takes the victims that are not needed out of a plan for several tasks. Each task's victims are chosen alone, so a
 * large victim that a later task needs may free enough for an earlier task too, on its own node or on another. Each
 * victim in turn, last first, is put back, and stays if the job's claims still fit or can move to room that is left
 * over. */
#pragma once

#include "service/scheduler/feasibility/spread.h"
#include "service/scheduler/placement/plan.h"

/* The steps from `first` on are the job's, and in force; `last_step` is the size of its last charge. Claims may move
 * to other nodes, and the spread follows them. */
void reprieve_needless_victims(struct plan *plan, guint first, const struct job *job, struct spread *spread,
                               uint32_t last_step);
