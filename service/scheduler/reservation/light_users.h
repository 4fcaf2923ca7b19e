/* Among light users, the least work reserves first. A user is light if their share is below the mean of those who wait
 * to reserve in their leaf.
 *
 * Light users are all owed more than they have had, so the order among them hardly matters to shares, but it matters
 * much to waits: a small, short job delays the others least. It cannot be used to gain a share, as each turn adds to
 * its user's past use, and a user at the mean is light no longer. Without past use that would not hold, so then the
 * order alone decides. */
#pragma once

#include "service/scheduler/order/order.h"

/* `first` is the first class of a walk for PASS_RESERVE. Returns the class of its leaf that should reserve: that one,
 * or a light user's first, if the probe accepts it. */
struct job_class *light_users_choose(struct order *order, struct job_class *first, order_probe *probe, void *context);
