/* One round's decision, judged against the census taken before it. */
#include "oracle/checks/checks.h"
#include "oracle/plain/images.h"
#include "oracle/plain/nearness.h"

/* Only the member that was chosen first had all nodes to choose from, and its index does not tell which that was. */
static bool all_pass_over_image(const struct census *before, struct plain_choice choice,
                                const struct plain_place *places, size_t count)
{
    PLAIN_EACH(place, places, count)
        if (!plain_passes_over_image(before, choice.job, choice.stance, *place))
            return false;
    return true;
}

static bool check_placement(struct world *world, const struct census *before, struct plain_choice expected)
{
    const GPtrArray *placed = world->decision.placed;
    const struct task *first = ((const struct attempt *)placed->pdata[0])->task;
    const struct plain_job *job = census_job(before, first->job);
    if (job != expected.job)
        return world_fail(world, "%s was placed, where the plain scheduler places %s", name_of(job),
                          expected.job ? name_of(expected.job) : "nothing");
    if (placed->len != job->step || first->index != job->next_index)
        return world_fail(world, "%u tasks of %s were placed from index %u, and not %u from %u", placed->len,
                          name_of(job), first->index, job->step, job->next_index);

    ++*(expected.stance == STANCE_PLAIN ? &world->counts.placements : &world->counts.backfills);
    g_autofree struct plain_place *places = g_new(struct plain_place, placed->len);
    for (guint index = 0; index < placed->len; index++) {
        const struct attempt *attempt = placed->pdata[index];
        places[index] = (struct plain_place){census_node(before, attempt->node), attempt->gpus};
    }
    if (!plain_allows(before, job, expected.stance, places, placed->len))
        return world_fail(world, "%s was placed on a node or device that the rules do not allow", name_of(job));
    if (all_pass_over_image(before, expected, places, placed->len))
        return world_fail(world, "%s was placed on a node that lacks its image, though an equal one has it",
                          name_of(job));
    const char *fault = plain_judge_nearness(before, job, expected.stance, places);
    return !fault || world_fail(world, "%s was placed although %s", name_of(job), fault);
}

GArray *decision_places(const struct decision *decision, const struct census *before)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct plain_place));
    for (guint index = 0; index < decision->reserved->len; index++) {
        const struct reserved *change = &g_array_index(decision->reserved, struct reserved, index);
        for (int64_t task = 0; task < change->tasks; task++)
            g_array_append_vals(places, &(struct plain_place){census_node(before, change->node)}, 1);
    }
    return places;
}

static const struct reserved *find_addition(const struct decision *decision)
{
    for (guint index = 0; index < decision->reserved->len; index++)
        if (g_array_index(decision->reserved, struct reserved, index).tasks > 0)
            return &g_array_index(decision->reserved, struct reserved, index);
    return NULL;
}

bool check_decision(struct world *world, struct census *before)
{
    const struct decision *decision = &world->decision;
    const struct reserved *addition = find_addition(decision);
    if (decision->placed->len > 0)
        return check_placement(world, before, plain_next(before));
    if (decision->stopped->len > 0 && (!addition || addition->kind != RESERVATION_PREEMPTION))
        return world_fail(world, "a task was evicted, and no room reserved");
    if (!addition) {
        for (guint index = 0; index < decision->reserved->len; index++)
            check_release(world, before, &g_array_index(decision->reserved, struct reserved, index));
        return !world->failure;
    }
    struct plain_job *job = census_job(before, addition->job);
    const struct plain_job *placeable = plain_next(before).job;
    if (placeable)
        return world_fail(world, "room was reserved for %s while %s can be placed", name_of(job), name_of(placeable));
    if (addition->kind == RESERVATION_PREEMPTION)
        return check_preemption(world, before, job);
    return check_waiting_reservation(world, before, job);
}
