/* Each queue's fair share of each resource: weighted max-min fairness within its bounds and its demand. */
#pragma once

struct scheduler;

/* Brings `fair_share` in every queue's branch up to date. */
void fair_share_refresh(struct scheduler *scheduler);
