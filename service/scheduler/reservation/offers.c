#include "service/scheduler/reservation/offers.h"

#include <string.h>

#include "service/scheduler/limits/ceiling.h"
#include "service/scheduler/reservation/holder.h"
#include "service/scheduler/reservation/room_left.h"

/* The holder's start must be up to date. */
static void keep_by_or_beside(const struct cluster *cluster, struct skyline *offers,
                              const struct reservation_holder *holder, const struct corner *spare)
{
    struct corner ends_by_then = CORNER_UNBOUNDED;
    corner_cut(&ends_by_then, holder->foresight.basis == ENDING_BY_LIMIT ? AXIS_TIME_LIMIT : AXIS_DURATION,
               holder->start_ms - cluster->model->now_ms);
    skyline_keep_either(offers, &ends_by_then, spare);
}

/* The reservation's holder, if the search may count on its start. NULL if its room is simply closed. */
static struct reservation_holder *starter_of(struct cluster *cluster, enum search_kind search,
                                             const struct reservation *reservation)
{
    struct reservation_holder *holder = search == SEARCH_BACKFILL && reservation->kind == RESERVATION_WAITING
                                            ? holder_of(cluster, reservation->job)
                                            : NULL;
    return holder && holder_start_ms(cluster, holder) != NEVER ? holder : NULL;
}

static struct corner spare_at_start(struct cluster *cluster, struct reservation_holder *holder,
                                    const struct reservation *reservation)
{
    struct node_room then = room_left_at_start(cluster, holder, room_now(reservation->node), reservation->node);
    struct claims claims = holder_claims_on(reservation->node, reservation->number);
    resources_add(&then.free, &claims.total, -1);
    struct corner spare = CORNER_UNBOUNDED;
    corner_set_task(&spare, &then.free, RESOURCES_ALL);
    return spare;
}

static struct corner corner_of(const struct node_table *nodes, uint32_t slot, const struct resources *free)
{
    struct corner corner = CORNER_UNBOUNDED;
    corner_set_task(&corner, free, RESOURCES_ALL);
    corner_cut(&corner, AXIS_TASK + RESOURCE_GPU, nodes->free[RESOURCE_GPU][slot]);
    corner.tags = nodes->entries[slot]->tags;
    return corner;
}

static void add_node(struct cluster *cluster, enum search_kind search, uint32_t slot, struct skyline *offers,
                     int64_t total[AXIS_KINDS])
{
    const struct node_table *nodes = &cluster->nodes;
    if (!node_table_has(nodes, NODES_AVAILABLE, slot) || nodes->free[RESOURCE_CPU][slot] == 0)
        return;
    const struct node *node = nodes->entries[slot]->node;
    struct resources free = node->capacity;
    resources_add(&free, &node->used, -1);
    struct corner whole = corner_of(nodes, slot, &free);
    whole.tags = TAG_RESERVED;
    skyline_add_offer(offers, &whole);

    LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
        if (!starter_of(cluster, search, reservation))
            resources_add(&free, &reservation->job->request->resources, -(int64_t)reservation->tasks);
    struct corner open = corner_of(nodes, slot, &free);
    if (node->drain_at_ms != NEVER)
        corner_cut(&open, AXIS_TIME_LIMIT, node->drain_at_ms - cluster->model->now_ms);
    struct skyline own;
    own.count = 0;
    skyline_add_offer(&own, &open);
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node) {
        struct reservation_holder *holder = own.count > 0 ? starter_of(cluster, search, reservation) : NULL;
        if (!holder)
            continue;
        struct corner spare = spare_at_start(cluster, holder, reservation);
        keep_by_or_beside(cluster, &own, holder, &spare);
        cluster->work += 30 + node->attempt_count;
    }

    for (int at = 0; at < own.count; at++)
        skyline_add_offer(offers, &own.corners[at]);
    for (unsigned kind = 0; own.count > 0 && kind < AXIS_KINDS; kind++)
        total[kind] += MAX(free.amount[kind], 0);
    cluster->work += 15;
}

static bool survey_is_due(const struct cluster *cluster, const struct vacancies *vacancies)
{
    const struct node_table *nodes = &cluster->nodes;
    return vacancies->surveyed_version != cluster->outlook_version &&
           vacancies->wasted_work >= 10 * (uint64_t)nodes->node_count + 50 * (uint64_t)nodes->reserved_count;
}

static void survey(struct cluster *cluster, enum search_kind search)
{
    struct vacancies *vacancies = &cluster->vacancies[search];
    vacancies->elsewhere.count = 0;
    memset(vacancies->total, 0, sizeof vacancies->total);
    for (uint32_t slot = 0; slot < cluster->nodes.slots; slot++)
        add_node(cluster, search, slot, &vacancies->elsewhere, vacancies->total);
    cluster->work += cluster->nodes.slots;
    vacancies->surveyed_version = cluster->outlook_version;
    vacancies->wasted_work = 0;
}

/* A gang needs more than any one node shows, but no more than all of them have together. */
static void cut_to_total(struct skyline *offers, const int64_t total[AXIS_KINDS])
{
    for (int at = 0; at < offers->count; at++)
        for (unsigned kind = 0; !(offers->corners[at].tags & TAG_RESERVED) && kind < AXIS_KINDS; kind++)
            offers->corners[at].at[AXIS_STEP + kind] = (float)total[kind];
}

void offers_gather(struct cluster *cluster, enum search_kind search, struct offers *offers)
{
    struct vacancies *vacancies = &cluster->vacancies[search];
    if (survey_is_due(cluster, vacancies))
        survey(cluster, search);
    offers->gained.count = 0;
    memcpy(offers->total, vacancies->total, sizeof offers->total);
    for (uint32_t at = 0; at < vacancies->gain_count; at++)
        add_node(cluster, search, vacancies->gains[at], &offers->gained, offers->total);
    offers->anywhere = vacancies->elsewhere;
    cut_to_total(&offers->gained, offers->total);
    cut_to_total(&offers->anywhere, offers->total);
    for (int at = 0; at < offers->gained.count; at++)
        skyline_add_offer(&offers->anywhere, &offers->gained.corners[at]);
    if (vacancies->everywhere)
        offers->gained = offers->anywhere;
}

bool offers_count_waste(struct cluster *cluster, enum search_kind search, uint64_t work)
{
    cluster->vacancies[search].wasted_work += work;
    return survey_is_due(cluster, &cluster->vacancies[search]);
}

void offers_settle(struct cluster *cluster, enum search_kind search, const struct offers *offers)
{
    struct vacancies *vacancies = &cluster->vacancies[search];
    vacancies->gain_count = 0;
    vacancies->everywhere = false;
    vacancies->elsewhere = offers->anywhere;
    for (unsigned kind = 0; kind < AXIS_KINDS; kind++)
        vacancies->total[kind] = MIN(offers->total[kind], BOUND_AMOUNT_MAX);
}

/* Only the oldest holder is looked at: each one costs a visit to all the attempts under the limit. */
static void keep_beside_oldest_holder(struct cluster *cluster, const struct limit *limit, struct skyline *ceilings)
{
    const GPtrArray *holders = holders_within(limit->queue);
    guint at = 0;
    while (at < holders->len && !limit_counts(limit, ((const struct reservation_holder *)holders->pdata[at])->job))
        at++;
    if (at == holders->len)
        return;
    struct reservation_holder *holder = holders->pdata[at];
    int64_t start_ms = holder_start_ms(cluster, holder);
    struct resources usage = holder_reserved_under(limit, holder->number);
    resources_add(&usage, &limit->holdings->of[HOLDING_USED], 1);
    if (start_ms != NEVER)
        room_left_release_by_start(cluster, holder, limit, &usage);
    struct corner spare = CORNER_UNBOUNDED;
    ceiling_cut(&spare, limit, &usage);
    if (start_ms == NEVER)
        skyline_keep_either(ceilings, &spare, &spare);
    else
        keep_by_or_beside(cluster, ceilings, holder, &spare);
}

void offers_under_limits(struct cluster *cluster, const struct order_group *group, struct skyline *ceilings)
{
    ceilings->count = 1;
    ceilings->corners[0] = ceiling_of_limits(cluster, group->queue, group->account, SEARCH_BACKFILL);
    struct limits limits;
    limits_own(cluster, group->queue, group->account, AXIS_KINDS_SET, &limits);
    for (int at = 0; at < limits.count; at++)
        keep_beside_oldest_holder(cluster, &limits.items[at], ceilings);
    cluster->work += 20;
}
