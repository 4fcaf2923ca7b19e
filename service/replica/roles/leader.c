#include "service/replica/roles/leader.h"

#include "base/clock.h"
#include "service/model/record/record.h"
#include "service/model/user/schedule.h"
#include "service/replica/core/workers.h"
#include "service/replica/peers/forward.h"
#include "storage/messages/inbox.h"

/* What timers, and then a round, may each add once to a commit that is full, so that neither can be starved. */
enum { BACKGROUND_SHARE_RECORDS = COMMITTER_FULL_RECORDS / 4 };

void leader_init(struct leader *leader, struct replica_state *state, struct committer *committer,
                 struct liveness *liveness)
{
    leader->state = state;
    leader->committer = committer;
    leader->liveness = liveness;
    leader->take.writes = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

void leader_release(struct leader *leader)
{
    leader_end(leader);
    g_ptr_array_unref(leader->take.writes);
}

static bool run_take(struct store_operation *operation, struct store_connection *connection, struct error *error)
{
    struct inbox_take *take = CONTAINER_OF(operation, struct inbox_take, operation.store);
    g_ptr_array_set_size(take->writes, 0);
    return store_inbox_take(connection, take->leadership, LOOP_TICK_MS, take->writes, error);
}

static enum role_event finish_take(struct operation *operation)
{
    struct leader *leader = CONTAINER_OF(operation, struct leader, take.operation);
    if (!operation->store.succeeded)
        return ROLE_UNCHANGED;
    gsize count;
    g_autofree void **writes = g_ptr_array_steal(leader->take.writes, &count);
    for (gsize i = 0; i < count; i++)
        g_queue_push_tail(&leader->forwarded, writes[i]);
    return ROLE_UNCHANGED;
}

static void start_take(struct leader *leader)
{
    static const struct operation_type type = {THREAD_READER, run_take, finish_take, .ends_with_role = true};
    if (leader->forwarded.length == 0 && operation_is_due(leader->state, &leader->take.operation)) {
        leader->take.leadership = leader->state->position.leadership;
        operation_start(leader->state, &leader->take.operation, &type);
    }
}

static void run_forwarded(struct leader *leader)
{
    g_autoptr(GBytes) forwarded = g_queue_pop_head(&leader->forwarded);
    struct store_answer answer = {0};
    struct bytes write;
    if (!forward_decode(forwarded, &answer, &write))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    leader->state->hooks.execute(leader->state->hooks.context, write, text);
    answer.bytes = bytes_of(text);
    committer_add_answer(leader->committer, &answer, write.length);
}

/* This replica's writes and the others' take turns, from one commit to the next as well. */
static void run_writes(struct leader *leader)
{
    while (!committer_is_full(leader->committer)) {
        struct replica_request *request = requests_first(&leader->state->requests.writes);
        bool has_forwarded = leader->forwarded.length > 0 && !leader->state->stop_by_ms;
        if (!request && !has_forwarded)
            return;
        leader->forwarded_was_last = has_forwarded && !(request && leader->forwarded_was_last);
        if (leader->forwarded_was_last)
            run_forwarded(leader);
        else
            committer_run_request(leader->committer, request);
    }
}

struct round_call {
    struct scheduler *scheduler;
    size_t most_changes;
};

static void run_round(void *argument, unsigned part G_GNUC_UNUSED)
{
    const struct round_call *round = argument;
    scheduler_round(round->scheduler, round->most_changes);
}

static bool is_due_by_wall(struct replica_state *state, int64_t wall_ms)
{
    return wall_ms != NEVER && loop_clock_is_due(&state->clock, state->clock.now_ms + (wall_ms - state->model->now_ms));
}

/* Most rounds place little or nothing, and take less time than waking a worker would. So the workers get only the
 * rounds that carry on where another had to stop. */
static void run_scheduler(struct leader *leader, size_t most_changes)
{
    struct replica_state *state = leader->state;
    int64_t began_us = clock_monotonic_us();
    if (leader->round_left_work)
        workers_run(state->workers, run_round, &(struct round_call){state->scheduler, most_changes});
    else
        scheduler_round(state->scheduler, most_changes);
    leader->round_left_work = scheduler_next_due_ms(state->scheduler) <= state->model->now_ms;
    state_report_time(state, REPLICA_ROUND, began_us);
}

static struct schedule *due_schedule(struct replica_state *state)
{
    struct schedule *first = state->hooks.fire ? schedule_first(state->model) : NULL;
    return first && is_due_by_wall(state, first->due_at_ms) ? first : NULL;
}

static void fire_schedules(struct replica_state *state, size_t most_changes)
{
    for (struct schedule *due; changes_count(state->model) < most_changes && (due = due_schedule(state));)
        state->hooks.fire(state->hooks.context, due);
}

static bool has_background_work(struct leader *leader)
{
    struct replica_state *state = leader->state;
    return is_due_by_wall(state, model_next_due_ms(state->model, &leader->retention)) ||
           is_due_by_wall(state, scheduler_next_due_ms(state->scheduler)) || due_schedule(state);
}

static size_t most_changes(const struct replica_state *state, bool is_first_turn)
{
    return MAX(COMMITTER_FULL_RECORDS, is_first_turn ? changes_count(state->model) + BACKGROUND_SHARE_RECORDS : 0);
}

static void do_background_work(struct leader *leader)
{
    struct replica_state *state = leader->state;
    bool is_first_turn = leader->background_commit != leader->committer->sealed_count;
    if (!is_first_turn && committer_is_full(leader->committer))
        return;
    leader->background_commit = leader->committer->sealed_count;

    liveness_lose_overdue(leader->liveness, most_changes(state, is_first_turn));
    fire_schedules(state, most_changes(state, is_first_turn));
    if (is_due_by_wall(state, model_next_due_ms(state->model, &leader->retention)))
        model_advance(state->model, &leader->retention, most_changes(state, is_first_turn));
    if (is_due_by_wall(state, scheduler_next_due_ms(state->scheduler)))
        run_scheduler(leader, most_changes(state, is_first_turn));
    if (state->hooks.notify)
        state->hooks.notify(state->hooks.context);
    if (has_background_work(leader))
        loop_clock_wake(&state->clock);
}

void leader_step(struct leader *leader)
{
    struct replica_state *state = leader->state;
    if (state->role != REPLICA_LEADING || health_is_down(&state->health))
        return;
    /* Redis is the slower of the two, so a full commit leaves before anything else is done. */
    if (committer_is_full(leader->committer))
        committer_step(leader->committer);
    for (struct replica_request *request; (request = requests_first(&state->requests.reads));)
        committer_run_request(leader->committer, request);
    run_writes(leader);
    if (!state->stop_by_ms) {
        start_take(leader);
        do_background_work(leader);
    }
}

void leader_end(struct leader *leader)
{
    g_queue_clear_full(&leader->forwarded, (GDestroyNotify)g_bytes_unref);
}
