/* A user's turn in a leaf with a `user_limit`: the soft limit, which yields when nobody else can use the room. */
#pragma once

#include "service/model/job/job.h"
#include "service/scheduler/order/order.h"

/* Whether the user stays within their turn with the job's next task or gang. True where the leaf has no user limit. */
bool soft_limit_allows(struct order *order, const struct job *job);
/* After a change to the account's live or ready tasks. */
void soft_limit_follow(struct account *account);
