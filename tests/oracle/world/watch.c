/* Writes down what the leader does. */
#include "oracle/world/world.h"
#include "service/model/reservation.h"

static void log_attempt(struct world *world, const char *verb, const struct attempt *attempt)
{
    g_string_append_printf(world->log, "    # %s %s.%u on %s", verb, job_given_name(attempt->task->job),
                           attempt->task->index, attempt->node_name);
}

static void attempt_began(void *context, struct attempt *attempt)
{
    struct world *world = context;
    g_ptr_array_add(world->decision.placed, attempt);
    log_attempt(world, "placed", attempt);
    BITS_EACH(device, attempt->gpus)
        g_string_append_printf(world->log, " gpu%d", (int)device);
    g_string_append_c(world->log, '\n');
}

static void attempt_stopping(void *context, struct attempt *attempt)
{
    struct world *world = context;
    world->stops++;
    g_ptr_array_add(world->decision.stopped, attempt);
    log_attempt(world, "stopping", attempt);
    g_string_append_printf(world->log, ": %s\n", END_REASON_NAMES[attempt->stop_reason]);
}

static void reservation_changed(void *context, struct reservation *reservation, uint32_t before)
{
    struct world *world = context;
    struct reserved change = {reservation->job, reservation->node, reservation->kind,
                              (int64_t)reservation->tasks - before};
    g_array_append_val(world->decision.reserved, change);
    g_string_append_printf(world->log, "    # %s reservation of %s on %s: %u\n", RESERVATION_KIND_NAMES[change.kind],
                           job_given_name(change.job), change.node->name, reservation->tasks);
}

void world_watch_leader(struct world *world)
{
    world->observer = (struct model_observer){.context = world,
                                              .attempt_began = attempt_began,
                                              .attempt_stopping = attempt_stopping,
                                              .reservation_changed = reservation_changed};
    model_observe(world->leader.model, &world->observer);
}
