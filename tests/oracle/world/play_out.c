/* Letting a history play itself out. */
#include "oracle/checks/checks.h"
#include "oracle/world/command.h"
#include "oracle/world/reports.h"
#include "service/model/model.h"

/* Each step is a wave of ends, or a timer. */
enum { STEPS_MAX = 2000 };

static bool wait_for_next_timer(struct world *world)
{
    /* Past use takes steps for as long as anything runs, and they start nothing. */
    struct model *model = world->leader.model;
    struct heap steps = model->past_uses;
    model->past_uses = (struct heap){0};
    int64_t due_ms = MIN(model_next_due_ms(model, &world->retention), scheduler_next_due_ms(world->leader.scheduler));
    model->past_uses = steps;
    if (due_ms != NEVER)
        world_set_time(world, due_ms);
    return due_ms != NEVER;
}

static bool play_out(struct world *world, bool tasks_end)
{
    world->rounds_allowed = NEVER;
    world_settle(world);
    for (int step = 0; step < STEPS_MAX && !world->failure; step++) {
        if (report_ends(world, tasks_end) == 0 && !wait_for_next_timer(world))
            return true;
        world_settle(world);
    }
    return false;
}

bool play_quiet(struct command *command)
{
    if (!play_out(command->world, false))
        world_fail(command->world, "evictions or reservations go on although the input has stopped");
    return true;
}

bool play_finish_all(struct command *command)
{
    if (!play_out(command->world, true))
        world_fail(command->world, "the work never ends although every task succeeds");
    else if (command->world->options.checked)
        check_nothing_is_blocked(command->world);
    return true;
}
