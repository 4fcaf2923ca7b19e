#include "service/scheduler/preemption/node_ranking.h"

#include "service/scheduler/cluster/occupancy.h"
#include "service/scheduler/feasibility/avoidance.h"
#include "service/scheduler/state.h"

/* Parts are small, so that a worker with a slow core or crowded nodes does not keep the others waiting. */
enum { MISSES_BEFORE_PRICING_ALL = 64, NODES_A_PART = 128 };

struct prospect {
    struct heap_link link;
    uint32_t slot;
    bool possible;
    struct victim_cost cost;
};

static GArray *victim_array(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct victim));
}

void survey_begin(struct survey *survey, const struct job *job, struct spread *spread)
{
    *survey = (struct survey){.spread = spread,
                              .prospects = g_array_new(FALSE, FALSE, sizeof(struct prospect)),
                              .chosen = victim_array(),
                              .scratch = victim_array()};
    grounds_measure_path(&survey->before, job);
}

void survey_end(struct survey *survey)
{
    heap_release(&survey->cheapest);
    g_array_unref(survey->prospects);
    g_array_unref(survey->chosen);
    g_array_unref(survey->scratch);
}

static bool costs_less(const struct heap_link *one, const struct heap_link *other)
{
    const struct prospect *first = (const struct prospect *)one, *second = (const struct prospect *)other;
    if (victim_cost_below(&first->cost, &second->cost))
        return true;
    return !victim_cost_below(&second->cost, &first->cost) && first->slot < second->slot;
}

static struct node *node_of(const struct survey *survey, const struct prospect *prospect)
{
    return survey->hunt.scheduler->fleet.sites[prospect->slot]->node;
}

static void price(const struct survey *survey, struct prospect *prospect, GArray *chosen, GArray *scratch)
{
    const struct hunt *hunt = &survey->hunt;
    const struct node *node = node_of(survey, prospect);
    struct room empty = room_when_empty(node);
    occupancy_recount(&hunt->scheduler->fleet.occupancies[prospect->slot], node);
    prospect->possible = room_lacks(&empty, hunt->job->request) < 0 &&
                         spread_headroom(survey->spread, node) >= hunt->together &&
                         (hunt->together == 1 || room_copies(&empty, hunt->job->request) >= hunt->together) &&
                         !aversion_shuns(hunt->scheduler->model, hunt->job, node) &&
                         victims_choose(hunt, node, chosen, scratch, &prospect->cost);
}

static void price_here(struct survey *survey, struct prospect *prospect)
{
    price(survey, prospect, survey->chosen, survey->scratch);
    survey->hunt.scheduler->work += survey_work_to_price(node_of(survey, prospect));
}

static void price_part(void *argument, unsigned part)
{
    const struct survey *survey = argument;
    g_autoptr(GArray) chosen = victim_array();
    g_autoptr(GArray) scratch = victim_array();
    size_t count = survey->prospects->len;
    for (size_t at = count * part / survey->parts; at < count * (part + 1) / survey->parts; at++)
        price(survey, &g_array_index(survey->prospects, struct prospect, at), chosen, scratch);
}

static void fill_heap(struct survey *survey)
{
    heap_release(&survey->cheapest);
    for (guint at = 0; at < survey->prospects->len; at++) {
        struct prospect *prospect = &g_array_index(survey->prospects, struct prospect, at);
        prospect->link = (struct heap_link){0};
        if (prospect->possible)
            heap_place(&survey->cheapest, &prospect->link, costs_less);
    }
}

static void price_all(struct survey *survey)
{
    struct scheduler *scheduler = survey->hunt.scheduler;
    guint count = survey->prospects->len;
    survey->parts = scheduler_workers(scheduler) > 1 ? MAX(count / NODES_A_PART, 1) : 1;
    scheduler_share(scheduler, price_part, survey, survey->parts);
    scheduler->work += 20 * (uint64_t)count +
                       10 * (uint64_t)scheduler->model->root->live_tasks * count / MAX(scheduler->fleet.node_count, 1);
    survey->is_priced = true;
    fill_heap(survey);
}

/* Stops after `most`. */
static void list_prospects(struct survey *survey, guint most)
{
    struct scheduler *scheduler = survey->hunt.scheduler;
    struct fleet *fleet = &scheduler->fleet;
    const uint64_t *matches = fleet_match(fleet, survey->hunt.job->request, survey->hunt.job->account->user);
    g_array_set_size(survey->prospects, MIN(fleet->node_count, most + 64));
    struct prospect *prospects = (struct prospect *)(void *)survey->prospects->data;
    guint count = 0;
    for (uint32_t word = 0; word < fleet->words && count < most; word++) {
        BITS_EACH(bit, fleet->sets[FLEET_AVAILABLE][word] & matches[word]) {
            prospects[count] = (struct prospect){.slot = word * 64 + (uint32_t)bit, .possible = true};
            count += occupancy_bound(&survey->hunt, prospects[count].slot, &prospects[count].cost);
            scheduler->work++;
        }
    }
    g_array_set_size(survey->prospects, count);
}

struct node *survey_cheapest(struct survey *survey)
{
    if (!survey->is_current) {
        list_prospects(survey, survey->hunt.scheduler->fleet.node_count);
        fill_heap(survey);
        survey->is_current = true;
        survey->is_priced = false;
    }
    for (int misses = 1; survey->cheapest.count > 0; misses++) {
        struct prospect *first = (struct prospect *)heap_first(&survey->cheapest);
        heap_remove(&survey->cheapest, &first->link, costs_less);
        price_here(survey, first);
        if (first->possible)
            heap_place(&survey->cheapest, &first->link, costs_less);
        if (heap_first(&survey->cheapest) == &first->link)
            return node_of(survey, first);
        if (misses >= MISSES_BEFORE_PRICING_ALL && !survey->is_priced)
            price_all(survey);
    }
    return NULL;
}

bool survey_finds_any(struct survey *survey)
{
    list_prospects(survey, MISSES_BEFORE_PRICING_ALL);
    for (guint at = 0; at < survey->prospects->len; at++) {
        struct prospect *prospect = &g_array_index(survey->prospects, struct prospect, at);
        price_here(survey, prospect);
        if (prospect->possible)
            return true;
    }
    return survey->prospects->len >= MISSES_BEFORE_PRICING_ALL && survey_cheapest(survey);
}
