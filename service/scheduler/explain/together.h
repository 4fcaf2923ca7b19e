/* What `same` adds to the message of a job that lacks room. */
#pragma once

#include "service/scheduler/feasibility/spread.h"
#include "service/scheduler/reservation/view.h"

/* Names the values that the job is bound to, or for a gang the one that comes nearest. Nothing for other jobs. */
void together_explain(struct cluster *cluster, const struct reservation_view *view, struct spread *spread,
                      GString *message);
