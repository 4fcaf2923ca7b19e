/* A user's soft limit in a leaf with a `user_limit`: their weighted part of the leaf among the users with tasks, and
 * at least `min_percent` of it. A user may pass it whenever no other user could take the room within theirs. */
#pragma once

#include "service/model/job/job.h"
#include "service/scheduler/order/order.h"

/* Whether the user stays within the soft limit with the job's next task or gang. True where the leaf has no user limit.
 */
bool soft_limit_allows(struct order *order, const struct job *job);
/* Lowers the ceiling to what the user's soft limit leaves. */
void soft_limit_cut(struct order *order, const struct account *account, struct corner *ceiling);
/* After a change to the account's live or ready tasks. */
void soft_limit_follow(struct account *account);
