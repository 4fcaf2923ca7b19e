#include "service/scheduler/placement/node_search.h"

#include "service/scheduler/feasibility/avoidance.h"
#include "service/scheduler/reservation/room_left.h"
#include "service/scheduler/state.h"

struct search {
    struct scheduler *scheduler;
    const struct standing *standing;
    const struct shape *shape;
    enum aversion below; /* only nodes of a lesser aversion are taken */
};

/* The node must be available, and have enough free. */
static bool try_node(const struct search *search, struct node *node, struct spot *spot)
{
    const struct job *job = search->standing->job;
    uint64_t gpus;
    if (aversion_to(search->scheduler->model, job, node) >= search->below || filter_job(job, node) != OBJECTION_NONE ||
        spread_headroom(search->shape->spread, node) == 0 ||
        !withheld_admits(search->scheduler, search->standing, node, &gpus))
        return false;
    *spot = (struct spot){node, gpus};
    return true;
}

static bool try_own_reservations(const struct search *search, struct spot *spot)
{
    const struct job *job = search->standing->job;
    const struct fleet *fleet = &search->scheduler->fleet;
    if (!job->run)
        return false;
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job) {
        struct node *node = reservation->node;
        search->scheduler->work++;
        if (fleet_has(fleet, FLEET_AVAILABLE, node->slot) && fleet_fits(fleet, job->request, node->slot) &&
            try_node(search, node, spot))
            return true;
    }
    return false;
}

enum among { AMONG_ALL, AMONG_PLAIN, AMONG_SCARCE };

static bool try_set(const struct search *search, enum fleet_set set, enum among among, struct spot *spot)
{
    struct fleet *fleet = &search->scheduler->fleet;
    const struct request *request = search->standing->job->request;
    for (uint32_t word = 0; word < fleet->words; word++) {
        uint64_t bits = fleet->sets[set][word], scarce = fleet->sets[FLEET_SCARCE][word];
        if (among != AMONG_ALL)
            bits &= among == AMONG_SCARCE ? scarce : ~scarce;
        search->scheduler->work += bits != 0;
        BITS_EACH(bit, bits ? bits & fleet_fitting(fleet, request, word) : 0)
            if (try_node(search, fleet_node(fleet, word, bit), spot))
                return true;
    }
    return false;
}

static bool try_best(const struct search *search, struct shape *shape, struct spot *spot, bool needs_spot)
{
    return try_own_reservations(search, spot) || shape_find(search->scheduler, shape, needs_spot ? spot : NULL) ||
           (search->scheduler->fleet.reserved_count > 0 && try_set(search, FLEET_RESERVED, AMONG_ALL, spot));
}

/* Shapes know nothing of one job's failures, so a node that the job likes better is the first that a scan finds. */
static bool try_first(const struct search *search, struct spot *spot)
{
    return try_own_reservations(search, spot) || try_set(search, FLEET_AVAILABLE, AMONG_PLAIN, spot) ||
           try_set(search, FLEET_AVAILABLE, AMONG_SCARCE, spot);
}

bool seek_task(struct scheduler *scheduler, const struct standing *standing, struct shape *shape, struct spot *spot)
{
    struct spot ignored, *found = spot ? spot : &ignored;
    struct search search = {scheduler, standing, shape, AVERSION_SHUNNED};
    if (!aversion_applies(standing->job))
        return try_best(&search, shape, found, spot != NULL);
    if (!try_best(&search, shape, found, true))
        return false;
    do
        search.below = aversion_to(scheduler->model, standing->job, found->node);
    while (search.below > AVERSION_NONE && try_first(&search, found));
    return search.below != AVERSION_SHUNNED;
}

static bool cluster_could_hold(const struct model *model, const struct job *job)
{
    /* A node that has shrunk uses more than it has, so only the whole capacity is a sure bound. */
    BITS_EACH(kind, job->request->asked)
        if (job->request->resources.amount[kind] * job_step(job) > model->capacity.amount[kind])
            return false;
    return true;
}

bool seek_step(struct plan *plan, const struct standing *standing, struct job *job, struct shape *shape)
{
    if (!cluster_could_hold(plan->scheduler->model, job))
        return false;
    guint first = plan->steps->len;
    for (uint32_t member = 0; member < job_step(job); member++) {
        struct spot spot;
        if (!seek_task(plan->scheduler, standing, shape, &spot)) {
            for (guint at = first; at < plan->steps->len; at++)
                spread_count(shape->spread, plan_step(plan, at)->node, -1);
            if (shape->spread && member > 0)
                shape_forget(shape);
            plan_abandon(plan, first);
            return false;
        }
        plan_place(plan, job, spot.node, spot.gpus);
        spread_count(shape->spread, spot.node, 1);
    }
    return true;
}

bool seek_could_host(struct scheduler *scheduler, const struct job *job)
{
    struct fleet *fleet = &scheduler->fleet;
    const uint64_t *matches = fleet_match(fleet, job->request, job->account->user);
    g_autoptr(spread_t) spread = job->settings.gang && job_live(job) == 0 ? spread_create(job) : NULL;
    int64_t wanted = job_step(job);
    for (uint32_t word = 0; word < fleet->words && wanted > 0; word++) {
        BITS_EACH(bit, fleet->sets[FLEET_AVAILABLE][word] & matches[word]) {
            const struct node *node = fleet_node(fleet, word, bit);
            struct room room = room_when_empty(node);
            int64_t tasks = MIN(room_copies(&room, job->request), spread_headroom(spread, node));
            spread_count(spread, node, tasks);
            wanted -= tasks;
            scheduler->work += 4;
        }
    }
    return wanted <= 0;
}
