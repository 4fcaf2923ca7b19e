#include "service/scheduler/cluster/skyline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAMED_TAGS = 3, NAMED_TAGS_SET = (1 << NAMED_TAGS) - 1 };

const struct corner CORNER_UNBOUNDED = {
    {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY,
     INFINITY, INFINITY, INFINITY, INFINITY},
    UINT64_MAX,
};
G_STATIC_ASSERT(AXES == 15);

/* The hash has no seed, so that the same history always costs the same work. */
static uint64_t tags_of_values(const char *label, const char *const *values)
{
    uint64_t tags = 0;
    for (; values && *values; values++)
        tags |= UINT64_C(1) << (NAMED_TAGS + (g_str_hash(label) * 31 + g_str_hash(*values)) % (64 - NAMED_TAGS));
    return tags;
}

/* A node has to meet every `in`, so any one of them will do. The last is one that no node meets, if there is such. */
uint64_t corner_tags_of_request(const struct request *request)
{
    for (uint32_t at = request->constraint_count; at-- > 0;)
        if (request->constraints[at].rule == CONSTRAINT_IN)
            return tags_of_values(request->constraints[at].label, request->constraints[at].values);
    return TAG_UNCONSTRAINED;
}

uint64_t corner_tags_of_labels(const struct labels *labels)
{
    uint64_t tags = labels_find(labels, LABEL_DEDICATED) ? 0 : TAG_UNCONSTRAINED;
    for (size_t at = 0; at < labels->count; at++)
        tags |= tags_of_values(labels->items[at].name, labels_find_matches(labels, labels->items[at].name));
    return tags;
}

void corner_set_task(struct corner *corner, const struct resources *amounts, resource_set kinds)
{
    for (unsigned kind = 0; kind < AXIS_KINDS; kind++)
        corner->at[AXIS_TASK + kind] = (float)MAX(amounts->amount[kind], 0);
    int64_t custom = 0;
    BITS_EACH(kind, kinds & ~(resource_set)AXIS_KINDS_SET)
        custom += MAX(amounts->amount[kind], 0);
    corner->at[AXIS_CUSTOM] = (float)custom;
}

void corner_cut(struct corner *corner, unsigned axis, int64_t amount)
{
    corner->at[axis] = MIN(corner->at[axis], (float)MAX(amount, 0));
}

enum side { SIDE_NEEDS, SIDE_OFFERS };

static inline bool stands_for(const struct corner *one, const struct corner *other, enum side side)
{
    return !(other->tags & ~one->tags) &&
           (side == SIDE_NEEDS ? corner_is_within(one, other) : corner_is_within(other, one));
}

static struct corner merge(const struct corner *one, const struct corner *other, enum side side)
{
    struct corner merged = {.tags = one->tags | other->tags};
    for (int axis = 0; axis < AXES; axis++)
        merged.at[axis] =
            side == SIDE_NEEDS ? MIN(one->at[axis], other->at[axis]) : MAX(one->at[axis], other->at[axis]);
    return merged;
}

/* The bits of a float grow with its logarithm, so their difference measures a ratio, whatever the unit, and puts
 * "none" far from "some". */
static int32_t distance(const struct corner *one, const struct corner *other)
{
    enum { DROPPED_BITS = 8, DOUBLING = 1 << (23 - DROPPED_BITS) };
    int32_t first[AXES], second[AXES], sum = 0;
    memcpy(first, one->at, sizeof first);
    memcpy(second, other->at, sizeof second);
    for (int axis = 0; axis < AXES; axis++)
        sum += abs(first[axis] - second[axis]) >> DROPPED_BITS;
    uint64_t tags = one->tags ^ other->tags;
    return sum + (tags & NAMED_TAGS_SET ? 128 * DOUBLING : tags ? DOUBLING : 0);
}

/* Takes the most alike pair out of a full skyline and one more corner, and returns it merged. */
static struct corner merge_most_alike(struct skyline *skyline, const struct corner *extra, enum side side)
{
    struct corner *corners = skyline->corners;
    int32_t least = INT32_MAX;
    int first = 0, second = 0;
    for (int one = 0; one < SKYLINE_CORNERS; one++) {
        for (int other = one + 1; other <= SKYLINE_CORNERS; other++) {
            int32_t apart = distance(&corners[one], other < SKYLINE_CORNERS ? &corners[other] : extra);
            if (apart < least) {
                least = apart;
                first = one;
                second = other;
            }
        }
    }
    struct corner merged = merge(&corners[first], second < SKYLINE_CORNERS ? &corners[second] : extra, side);
    if (second < SKYLINE_CORNERS)
        corners[second] = *extra;
    corners[first] = corners[--skyline->count];
    return merged;
}

static inline void drop_those_it_stands_for(struct skyline *skyline, const struct corner *corner, enum side side)
{
    for (int at = skyline->count; at-- > 0;)
        if (stands_for(corner, &skyline->corners[at], side))
            skyline->corners[at] = skyline->corners[--skyline->count];
}

static inline void add(struct skyline *skyline, const struct corner *corner, enum side side)
{
    for (int at = 0; at < skyline->count; at++)
        if (stands_for(&skyline->corners[at], corner, side))
            return;
    drop_those_it_stands_for(skyline, corner, side);
    if (skyline->count < SKYLINE_CORNERS) {
        skyline->corners[skyline->count++] = *corner;
        return;
    }
    struct corner merged = merge_most_alike(skyline, corner, side);
    drop_those_it_stands_for(skyline, &merged, side);
    skyline->corners[skyline->count++] = merged;
}

void skyline_add_need(struct skyline *needs, const struct corner *need)
{
    if (need->tags)
        add(needs, need, SIDE_NEEDS);
}

void skyline_add_offer(struct skyline *offers, const struct corner *offer)
{
    if (offer->at[AXIS_TASK + RESOURCE_CPU] > 0) /* every task asks for cpu */
        add(offers, offer, SIDE_OFFERS);
}

void skyline_keep_either(struct skyline *offers, const struct corner *one, const struct corner *other)
{
    struct skyline whole = *offers;
    offers->count = 0;
    for (int at = 0; at < 2 * whole.count; at++) {
        struct corner part = merge(&whole.corners[at / 2], at % 2 ? other : one, SIDE_NEEDS);
        part.tags = whole.corners[at / 2].tags;
        skyline_add_offer(offers, &part);
    }
}
