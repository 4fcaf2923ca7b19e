/* Why a job class that cannot be placed costs nothing. It stays in the order, and what it shows of its needs there
 * (job_class_need()) keeps a search from coming to it. For each kind of search a class is in one of three states:
 *
 *   awake    It has not been tried, so a search tries it if its limits may allow.
 *   blocked  It has lacked room, so a search tries it only if it may fit on a node that has gained room.
 *   refused  It seemed to fit and did not, and what stopped it has not changed since. No search sees it.
 *
 * A class that a limit has refused wakes when that limit eases, and any other is blocked again at the next gain.
 * Either costs no more than the refusal did. A search also passes over classes whose needs are above a limit, without
 * trying them. It then marks the limit's group, and once that eases, the classes below it are offered every node.
 *
 * Trying too many is only slow; trying too few would leave a task waiting that fits. */
#pragma once

#include "service/scheduler/order/order.h"

void blocked_init(struct order *order);

/* Each takes a class that the search has just found it cannot place. */
void blocked_on_room(struct order *order, struct job_class *job_class, enum search_kind search);
void blocked_on_limit(struct order *order, struct job_class *job_class, enum search_kind search,
                      struct order_group *limited);

/* For a class that is new, or whose one job has changed. */
void blocked_wake(struct order *order, struct job_class *job_class);
/* For a class that is closing. */
void blocked_forget(struct job_class *job_class);

/* The account, and so each queue above it, holds less or runs fewer jobs. */
void blocked_wake_above(struct order *order, const struct account *account);
void blocked_wake_all_limited(struct order *order);
/* Takes in the nodes that have gained room or changed. It is the only reader of the node table's `gains`, and empties
 * that list. */
void blocked_wake_for_gains(struct order *order);
/* The start of the job's waiting reservation has moved, and with it what may backfill around it. */
void blocked_wake_for_start(struct order *order, const struct job *holder);

/* Moves the refused classes whose time has come to their next state, as far as the allowance goes. A search must wait
 * until all have been. */
void blocked_catch_up(struct order *order, enum search_kind search, struct allowance *allowance);
/* A search has found nothing, so the limits that had eased are news no longer. */
void blocked_settle(struct order *order, enum search_kind search);
