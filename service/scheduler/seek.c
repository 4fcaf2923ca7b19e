#include "service/scheduler/seek.h"

#include "service/scheduler/lane.h"
#include "service/scheduler/state.h"
#include "service/scheduler/withheld.h"

static bool failed_to_launch_on(const struct job *job, const struct node *node)
{
    if (!job->settings.gang) {
        const struct task *next = task_next(job);
        return next && task_failed_to_launch_on(next, node);
    }
    for (uint32_t at = 0; job->run && at < job->run->ready.count; at++)
        if (task_failed_to_launch_on(CONTAINER_OF(job->run->ready.links[at], struct task, in_ready), node))
            return true;
    return false;
}

static int64_t shuns_until_ms(const struct job *job)
{
    return job->seat.lane ? job->seat.lane->shuns_until_ms : 0;
}

bool seek_shuns(const struct scheduler *scheduler, const struct job *job, const struct node *node)
{
    return shuns_until_ms(job) > scheduler->model->now_ms && failed_to_launch_on(job, node);
}

struct search {
    struct scheduler *scheduler;
    const struct standing *standing;
    const struct shape *shape;
    bool avoids_failures;
};

/* The node must be available, with suitable labels and enough free. */
static bool try_node(const struct search *search, struct node *node, struct spot *spot)
{
    spot->node = node;
    return spread_headroom(search->shape->spread, node) > 0 &&
           !(search->avoids_failures && failed_to_launch_on(search->standing->job, node)) &&
           withheld_admits(search->scheduler, search->standing, node, &spot->gpus);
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
            filter_labels(job->request, node) == OBJECTION_NONE && try_node(search, node, spot))
            return true;
    }
    return false;
}

static bool try_set(const struct search *search, enum fleet_set set, struct spot *spot)
{
    struct fleet *fleet = &search->scheduler->fleet;
    const struct request *request = search->standing->job->request;
    for (uint32_t word = 0; word < fleet->words; word++) {
        uint64_t bits = fleet->sets[set][word];
        search->scheduler->work += bits != 0;
        BITS_EACH(bit, bits ? bits & fleet_fitting(fleet, request, word) : 0) {
            struct node *node = fleet_node(fleet, word, bit);
            if (filter_labels(request, node) == OBJECTION_NONE && try_node(search, node, spot))
                return true;
        }
    }
    return false;
}

bool seek_task(struct scheduler *scheduler, const struct standing *standing, struct shape *shape, struct spot *spot)
{
    struct spot ignored, *found = spot ? spot : &ignored;
    int64_t shunning_ends_ms = shuns_until_ms(standing->job);
    struct search search = {scheduler, standing, shape, shunning_ends_ms != 0};
    if (search.avoids_failures) {
        if (try_own_reservations(&search, found) || try_set(&search, FLEET_AVAILABLE, found))
            return true;
        if (shunning_ends_ms > scheduler->model->now_ms)
            return false;
        search.avoids_failures = false;
    }
    return try_own_reservations(&search, found) || shape_find(scheduler, shape, spot) ||
           (scheduler->fleet.reserved_count > 0 && try_set(&search, FLEET_RESERVED, found));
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
    const uint64_t *matches = fleet_match(fleet, job->request);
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
