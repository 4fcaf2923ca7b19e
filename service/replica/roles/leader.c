#include "base/clock.h"
#include "service/model/user/schedule.h"
#include "service/replica/core/state.h"
#include "service/replica/core/workers.h"
#include "storage/messages/inbox.h"

/* What timers, and then a round, may each add once to a commit that is full, so that neither can be starved. */
enum { OWN_SHARE_RECORDS = WRITER_FULL_RECORDS / 4 };

static bool run_collection(struct store_operation *errand, struct store_connection *connection, struct error *error)
{
    struct collection *collection = CONTAINER_OF(errand, struct collection, errand.store);
    g_ptr_array_set_size(collection->letters, 0);
    return store_inbox_take(connection, collection->leadership, ERRAND_TICK_MS, collection->letters, error);
}

static void take_collection(struct replica *replica, struct errand *errand)
{
    struct leader *leader = &replica->leader;
    if (!errand->store.succeeded)
        return;
    gsize count;
    g_autofree void **letters = g_ptr_array_steal(leader->collection.letters, &count);
    for (gsize i = 0; i < count; i++)
        g_queue_push_tail(&leader->letters, letters[i]);
}

static void collect_letters(struct replica *replica)
{
    static const struct errand_type type = {LANE_READER, run_collection, take_collection, .of_role = true};
    struct leader *leader = &replica->leader;
    if (leader->letters.length == 0 && errand_is_due(replica, &leader->collection.errand)) {
        leader->collection.leadership = replica->position.leadership;
        errand_send(replica, &leader->collection.errand, &type);
    }
}

static void run_letter(struct replica *replica)
{
    g_autoptr(GBytes) letter = g_queue_pop_head(&replica->leader.letters);
    struct store_answer answer = {0};
    struct bytes write;
    if (!forward_open_letter(letter, &answer, &write))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    replica->hooks.execute(replica->hooks.context, write, text);
    answer.bytes = bytes_of(text);
    store_entry_put_answer(replica->writer.draft, &answer);
    replica->writer.request_bytes += write.length;
}

void leader_run_write(struct replica *replica, struct replica_request *request)
{
    replica->writer.request_bytes += request->size_bytes;
    stages_run(replica, request, &replica->stages.unsealed);
}

/* This replica's writes and the others' take turns, from one commit to the next as well. */
static void run_writes(struct replica *replica)
{
    struct leader *leader = &replica->leader;
    while (!writer_is_full(replica)) {
        struct replica_request *request = stages_first(&replica->stages.writes);
        bool has_letter = leader->letters.length > 0 && !replica->stop_by_ms;
        if (!request && !has_letter)
            return;
        leader->letter_was_last = has_letter && !(request && leader->letter_was_last);
        if (leader->letter_was_last)
            run_letter(replica);
        else
            leader_run_write(replica, request);
    }
}

struct round {
    struct scheduler *scheduler;
    size_t most_changes;
};

static void run_round(void *argument, unsigned part G_GNUC_UNUSED)
{
    const struct round *round = argument;
    scheduler_round(round->scheduler, round->most_changes);
}

static bool is_due_by_wall(struct replica *replica, int64_t wall_ms)
{
    return wall_ms != NEVER && core_is_due(replica, replica->now_ms + (wall_ms - replica->model->now_ms));
}

static struct schedule *due_schedule(struct replica *replica)
{
    struct schedule *first = replica->hooks.fire ? schedule_first(replica->model) : NULL;
    return first && is_due_by_wall(replica, first->due_at_ms) ? first : NULL;
}

static void fire_schedules(struct replica *replica, size_t most_changes)
{
    for (struct schedule *due; changes_count(replica->model) < most_changes && (due = due_schedule(replica));)
        replica->hooks.fire(replica->hooks.context, due);
}

static bool has_own_work(struct replica *replica)
{
    return is_due_by_wall(replica, model_next_due_ms(replica->model, &replica->leader.retention)) ||
           is_due_by_wall(replica, scheduler_next_due_ms(replica->scheduler)) || due_schedule(replica);
}

static size_t most_changes(const struct replica *replica, bool is_first_turn)
{
    return MAX(WRITER_FULL_RECORDS, is_first_turn ? changes_count(replica->model) + OWN_SHARE_RECORDS : 0);
}

static void do_own_work(struct replica *replica)
{
    struct leader *leader = &replica->leader;
    bool is_first_turn = leader->worked_into != replica->writer.sealed_count;
    if (!is_first_turn && writer_is_full(replica))
        return;
    leader->worked_into = replica->writer.sealed_count;

    liveness_lose_overdue(replica, most_changes(replica, is_first_turn));
    fire_schedules(replica, most_changes(replica, is_first_turn));
    if (is_due_by_wall(replica, model_next_due_ms(replica->model, &leader->retention)))
        model_advance(replica->model, &leader->retention, most_changes(replica, is_first_turn));
    if (is_due_by_wall(replica, scheduler_next_due_ms(replica->scheduler))) {
        int64_t began_us = clock_monotonic_us();
        pool_run(replica->pool, run_round, &(struct round){replica->scheduler, most_changes(replica, is_first_turn)});
        core_report_time(replica, REPLICA_ROUND, began_us);
    }
    if (has_own_work(replica))
        core_wake(replica);
}

void leader_step(struct replica *replica)
{
    if (replica->role != REPLICA_LEADING || health_refuses(replica))
        return;
    /* Redis is the slower of the two, so a full commit leaves before anything else is done. */
    if (writer_is_full(replica))
        writer_step(replica);
    for (struct replica_request *request; (request = stages_first(&replica->stages.reads));)
        stages_run(replica, request, &replica->stages.unsealed);
    run_writes(replica);
    if (!replica->stop_by_ms) {
        collect_letters(replica);
        do_own_work(replica);
    }
}

void leader_end(struct replica *replica)
{
    g_queue_clear_full(&replica->leader.letters, (GDestroyNotify)g_bytes_unref);
}
