/* Writes down what the leader does. */
#include "oracle/world/world.h"
#include "service/model/model.h"
#include "service/model/task/reservation.h"

static void log_attempt(struct world *world, const char *verb, const struct attempt *attempt)
{
    g_string_append_printf(world->log, "    # %s %s.%u on %s", verb, world_name_of(attempt->task->job),
                           attempt->task->index, attempt->node_name);
}

static const struct reserved *last_reserved(const struct decision *decision)
{
    guint count = decision->reserved->len;
    return count ? &g_array_index(decision->reserved, struct reserved, count - 1) : NULL;
}

/* Each of the next three says whether what has just happened can be part of the same decision as all before it. */

static bool placement_belongs(const struct decision *decision)
{
    if (decision->placed->len == 0)
        return decision->reserved->len == 0;
    return decision->placed->len < job_step(((struct attempt *)decision->placed->pdata[0])->task->job);
}

static bool stop_belongs(const struct decision *decision)
{
    return decision->placed->len + decision->reserved->len == 0;
}

/* A preemption may begin by giving up the job's waiting reservation, and a waiting one by taking another's place. */
static bool reservation_belongs(const struct decision *decision, const struct reserved *change)
{
    const struct reserved *last = last_reserved(decision);
    if (!last || decision->placed->len > 0)
        return decision->placed->len == 0;
    if (last->tasks < 0 && change->tasks > 0)
        return last->kind == RESERVATION_WAITING &&
               (change->kind == RESERVATION_PREEMPTION ? last->job == change->job
                                                       : last->job->account->queue == change->job->account->queue);
    return last->job == change->job && last->kind == change->kind && (last->tasks > 0) == (change->tasks > 0);
}

static bool joins(struct decision *decision, bool belongs)
{
    decision->is_complete |= !belongs;
    return !decision->is_complete;
}

static void attempt_began(void *context, struct attempt *attempt)
{
    struct world *world = context;
    if (joins(&world->decision, world->decision.is_complete || placement_belongs(&world->decision)))
        g_ptr_array_add(world->decision.placed, attempt);
    log_attempt(world, "placed", attempt);
    BITS_EACH(device, attempt->gpus)
        g_string_append_printf(world->log, " gpu%d", (int)device);
    g_string_append_c(world->log, '\n');
}

static void attempt_stopping(void *context, struct attempt *attempt)
{
    struct world *world = context;
    if (joins(&world->decision, stop_belongs(&world->decision)))
        g_ptr_array_add(world->decision.stopped, attempt);
    log_attempt(world, "stopping", attempt);
    g_string_append_printf(world->log, ": %s\n", END_REASON_NAMES[attempt->stop_reason]);
}

static void reservation_changed(void *context, struct reservation *reservation, uint32_t before)
{
    struct world *world = context;
    struct reserved change = {reservation->job, reservation->node, reservation->kind,
                              (int64_t)reservation->tasks - before};
    if (joins(&world->decision, reservation_belongs(&world->decision, &change)))
        g_array_append_val(world->decision.reserved, change);
    g_string_append_printf(world->log, "    # %s reservation of %s on %s: %u\n", RESERVATION_KIND_NAMES[change.kind],
                           world_name_of(change.job), change.node->name, reservation->tasks);
}

void world_watch_leader(struct world *world)
{
    world->observer = (struct model_observer){.context = world,
                                              .attempt_began = attempt_began,
                                              .attempt_stopping = attempt_stopping,
                                              .reservation_changed = reservation_changed};
    model_observe(world->leader.model, &world->observer);
}
