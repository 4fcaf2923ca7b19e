/* Dominant resource fairness (DRF; Ghodsi et al., NSDI 2011), which orders the children of a queue.
 *
 * A child's share of a resource is the part of the cluster's total that it uses, divided by its weight. Its dominant
 * share is the largest of those, and the child with the smallest dominant share goes next. So a user with 30% of the
 * cores and one with 30% of the GPUs are level. The lesser shares break ties, and then the oldest waiting job.
 *
 * A queue's or a user's past use (model/queue/past_use.h) is added to what they use now, resource by resource.
 *
 * Shares are sorted when usage changes, so a comparison only reads two short arrays, and nearly always stops at the
 * first element. */
#pragma once

#include "service/model/queue/queue.h"

struct share_key {
    int32_t priority; /* higher first; 0 where priority plays no part */
    bool weightless;
    uint64_t oldest;                       /* the counter of the oldest waiting job; no two siblings have the same */
    double memory_share;                   /* under the policy `fair`, which compares it first; otherwise 0 */
    double shares[RESOURCE_KINDS_MAX + 1]; /* largest first, ending with 0 */
};

/* Sets the shares, and `weightless`, from the amounts of `kinds`. The policy is the parent's. */
void share_key_weigh(struct share_key *key, enum queue_policy policy, const double amounts[RESOURCE_KINDS_MAX],
                     resource_set kinds, const struct resources *total, double weight);
/* The same from `times` times `used`. */
void share_key_measure(struct share_key *key, enum queue_policy policy, const struct resources *used, int64_t times,
                       resource_set kinds, const struct resources *total, double weight);

static inline bool share_key_before(const struct share_key *one, const struct share_key *other)
{
    if (one->priority != other->priority)
        return one->priority > other->priority;
    if (one->weightless != other->weightless)
        return other->weightless;
    if (one->memory_share != other->memory_share)
        return one->memory_share < other->memory_share;
    int at = 0;
    while (one->shares[at] == other->shares[at] && one->shares[at] != 0)
        at++;
    return one->shares[at] != other->shares[at] ? one->shares[at] < other->shares[at] : one->oldest < other->oldest;
}

/* The kinds that a queue's policy compares its children's guarantees on. */
static inline resource_set share_guarantee_kinds(const struct queue *parent)
{
    return parent->settings.policy == POLICY_FAIR ? RESOURCE_BIT(RESOURCE_MEMORY) : RESOURCES_ALL;
}
