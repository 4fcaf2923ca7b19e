/* Each queue's fair share of each resource, by weighted max-min fairness. Think of water that rises in all the
 * children of a queue at once, in each as fast as its weight. A child starts at its `min`, and stops at its `max` or
 * its demand. The level at which the parent's share is used up gives each child's.
 *
 * The order does not use fair shares. They say who has too much, for preemption and reservations, and are worked out
 * only when one of those asks. */
#pragma once

#include "service/scheduler/cluster/cluster.h"

/* Brings `fair_share` in every queue's group up to date. */
void fair_share_refresh(struct cluster *cluster);
