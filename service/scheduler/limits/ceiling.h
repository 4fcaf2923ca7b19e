/* A ceiling is what a limit or a guarantee has left, as a corner (skyline.h), so that a search can pass over all the
 * jobs that need more. It may be too high, as it has no axis for each custom resource, but it is never too low. */
#pragma once

#include "service/scheduler/limits/limits.h"

/* Lowers the ceiling to what the limit leaves beside `usage`. */
void ceiling_cut(struct corner *ceiling, const struct limit *limit, const struct resources *usage);

/* What is left by the limits of the user, or with `account` NULL of the queue itself, for a job without a reservation.
 * Waiting reservations count only against SEARCH_PLAIN. */
struct corner ceiling_of_limits(const struct cluster *cluster, struct queue *queue, struct account *account,
                                enum search_kind search);

/* What the queue, `top`, or a queue between them would still cover. */
struct corner ceiling_of_guarantees(const struct queue *queue, const struct queue *top);
