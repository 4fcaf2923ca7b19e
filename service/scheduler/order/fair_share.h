/* Each queue's fair share of each resource: weighted max-min fairness within its bounds and its demand. */
#pragma once

#include "service/scheduler/cluster/cluster.h"

/* Brings `fair_share` in every queue's branch up to date. */
void fair_share_refresh(struct cluster *cluster);
