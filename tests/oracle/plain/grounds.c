/* The four grounds for an eviction. */
#include <string.h>

#include "oracle/plain/rules.h"

/* Usage, as the grounds count it. */
#define CLAIMS_STAYING (1U << CLAIM_RUNNING | 1U << CLAIM_PREEMPTION)

/* The child of the closest common ancestor that lies on the side of `own`. */
static const struct queue *side_of(const struct plain_job *own, const struct plain_job *other)
{
    const struct queue *side = own->leaf;
    while (!scope_holds((struct scope){side->parent}, other))
        side = side->parent;
    return side;
}

static bool victim_is_covered(const struct census *census, const struct claim *victim, const struct queue *side)
{
    for (const struct queue *queue = victim->owner->leaf; queue != side->parent; queue = queue->parent) {
        struct resources usage = scope_total(census, (struct scope){queue}, CLAIMS_STAYING);
        if (plain_covers(census, queue, victim->request, &usage))
            return true;
    }
    return false;
}

static bool counts_as_sheltered(const struct claim *claim, const struct queue *queue)
{
    return queue->parent && claim->shelter_depth >= queue->depth && scope_holds((struct scope){queue}, claim->owner);
}

struct resources plain_sheltered(const struct census *census, const struct queue *queue)
{
    struct resources total = {0};
    PLAIN_EACH(claim, census->claims, census->claim_count)
        if (counts_as_sheltered(claim, queue))
            resources_add(&total, &claim->request->resources, 1);
    return total;
}

static bool victim_is_sheltered(const struct census *census, const struct claim *victim, const struct queue *side)
{
    for (const struct queue *queue = victim->owner->leaf; queue != side->parent; queue = queue->parent) {
        if (!counts_as_sheltered(victim, queue))
            continue;
        struct resources sheltered = plain_sheltered(census, queue);
        struct resources taken = scope_total(census, (struct scope){queue, .production_only = true}, CLAIMS_LIVE);
        resources_add(&taken, &sheltered, 1);
        if (plain_covers(census, queue, victim->request, &taken))
            return true;
    }
    return false;
}

/* Each level of the tree may round once. */
static double doubt(const struct queue *queue, bool lenient)
{
    return (lenient ? 1.0 : -1.0) * queue->depth;
}

static bool is_within_share(const struct census *census, const struct plain_job *job, const struct queue *side,
                            bool lenient)
{
    double threshold = job->leaf->inherited.share_threshold;
    struct resources usage = scope_total(census, (struct scope){side}, CLAIMS_STAYING);
    BITS_EACH(kind, job->job->request->asked)
        if ((double)(usage.amount[kind] + step_amount(job, kind)) >
            threshold * plain_fair_share(census, side, kind) + doubt(side, lenient))
            return false;
    return threshold > 0;
}

static bool exceeds_share(const struct census *census, const struct queue *queue, resource_set kinds, bool lenient)
{
    struct resources usage = scope_total(census, (struct scope){queue}, CLAIMS_STAYING);
    BITS_EACH(kind, kinds)
        if ((double)usage.amount[kind] > plain_fair_share(census, queue, kind) - doubt(queue, lenient))
            return true;
    return false;
}

static bool has_fair_share_ground(const struct census *census, const struct plain_job *job, const struct claim *victim,
                                  bool lenient)
{
    if (job->displaced || !is_within_share(census, job, side_of(job, victim->owner), lenient))
        return false;
    const struct queue *side = side_of(victim->owner, job);
    for (const struct queue *queue = victim->owner->leaf; queue != side->parent; queue = queue->parent)
        if (!exceeds_share(census, queue, job->job->request->asked & victim->request->asked, lenient))
            return false;
    return true;
}

bool plain_has_ground(const struct census *census, const struct plain_job *job, const struct claim *victim,
                      bool lenient)
{
    const struct plain_job *other = victim->owner;
    const struct job_settings *own = &job->job->settings, *theirs = &other->job->settings;
    if (!job->displaced && own->tier == theirs->tier && job->leaf == other->leaf && theirs->priority < own->priority &&
        strcmp(job->job->account->user, other->job->account->user) == 0)
        return true;
    if (theirs->tier != TIER_PREEMPTIBLE || other->leaf->inherited.is_protected)
        return false;
    if (own->tier == TIER_PRODUCTION)
        return true;
    if (job->leaf == other->leaf || victim_is_covered(census, victim, side_of(other, job)))
        return false;
    if (job->displaced && victim_is_sheltered(census, victim, side_of(other, job)))
        return false;
    return plain_would_be_covered(census, job, side_of(job, other), CLAIMS_STAYING) ||
           has_fair_share_ground(census, job, victim, lenient);
}

void plain_mark(struct claim *victim, enum claim_kind kind)
{
    victim->kind = kind;
    const GPtrArray *members = victim->owner->attempts;
    for (guint index = 0; victim->owner->job->settings.gang && index < members->len; index++)
        ((struct claim *)members->pdata[index])->kind = kind;
}
