#include "service/replica/core/state.h"
#include "storage/connection/fitness.h"
#include "storage/connection/replication.h"
#include "storage/log/read.h"

enum {
    STEP_RECORDS = 4000,
    /* After an outage the lease has run out, though the leader may be well. Deposing it would make it load afresh. */
    LEADER_GRACE_MS = 500,
};

/* The lock on its data directory makes the replica of a private Redis the only one, whatever the lease says. */
static bool is_lease_free(const struct replica *replica, const struct store_meta *head)
{
    return head->lease_ms == 0 || replica->store->private_redis;
}

/* A claim in flight must land first. It is then refused, and the same fault is found again. */
static void reload_unless_claiming(struct replica *replica, const char *cause)
{
    if (replica->role == REPLICA_CLAIMING)
        stages_restart(replica, &replica->stages.looking);
    else
        core_reload(replica, cause);
}

void follower_begin(struct replica *replica, const struct store_meta *head)
{
    struct follower *follower = &replica->follower;
    follower->active = true;
    follower->received = head->head;
    follower->head_sequence = head->head.sequence;
    follower->lease_is_free = is_lease_free(replica, head);
    follower->look.errand.next_ms = 0;
}

void follower_end(struct replica *replica)
{
    replica->follower.active = false;
    g_queue_clear_full(&replica->follower.backlog, store_entry_free);
    stages_restart(replica, &replica->stages.looking);
    stages_restart(replica, &replica->stages.catching_up);
}

void follower_note_claim_lost(struct replica *replica)
{
    replica->follower.lease_is_free = false;
    replica->follower.look.errand.next_ms = 0;
}

static bool run_tail(struct store_operation *errand, struct store_connection *connection, struct error *error)
{
    struct tail *tail = CONTAINER_OF(errand, struct tail, errand.store);
    g_ptr_array_set_size(tail->entries, 0);
    tail->broken = false;
    if (!store_log_read(connection, &tail->position, ERRAND_TICK_MS, tail->entries, &tail->broken, error))
        return false;
    tail->broken |= tail->entries->len == 0 && tail->position.sequence < tail->head_sequence;
    return tail->entries->len == 0 || store_await_replicas(connection, error);
}

static void take_tail(struct replica *replica, struct errand *errand)
{
    struct follower *follower = &replica->follower;
    if (!errand->store.succeeded)
        return;
    if (follower->tail.broken) {
        reload_unless_claiming(replica, "the log does not continue from what this replica holds");
        return;
    }
    gsize count;
    g_autofree struct store_entry **entries = (struct store_entry **)g_ptr_array_steal(follower->tail.entries, &count);
    for (gsize i = 0; i < count; i++) {
        g_queue_push_tail(&follower->backlog, entries[i]);
        follower->lease_is_free = entries[i]->resigns;
    }
    follower->received = follower->tail.position;
}

static void send_tail(struct replica *replica)
{
    static const struct errand_type type = {LANE_READER, run_tail, take_tail, .of_role = true};
    struct follower *follower = &replica->follower;
    bool has_room = replica->role == REPLICA_LOADING || follower->backlog.length < STORE_LOG_PAGE;
    if (has_room && errand_is_due(replica, &follower->tail.errand)) {
        follower->tail.position = follower->received;
        follower->tail.head_sequence = follower->head_sequence;
        errand_send(replica, &follower->tail.errand, &type);
    }
}

static bool run_look(struct store_operation *errand, struct store_connection *connection, struct error *error)
{
    struct look *look = CONTAINER_OF(errand, struct look, errand.store);
    return store_check_fitness(connection, error) && store_meta_read(connection, &look->head, error) &&
           store_await_replicas(connection, error);
}

static bool has_forked(struct store_position head, struct store_position received)
{
    return head.sequence == received.sequence && head.leadership != received.leadership;
}

static void take_look(struct replica *replica, struct errand *errand)
{
    struct follower *follower = &replica->follower;
    const struct store_meta *head = &follower->look.head;
    struct error error;
    if (!errand->store.succeeded) {
        stages_restart(replica, &replica->stages.looking);
    } else if (!store_meta_check(replica->store, head, replica->cluster, &error)) {
        reload_unless_claiming(replica, "the store is no longer the one that was loaded");
    } else if (head->head.sequence < follower->look.received.sequence ||
               has_forked(head->head, follower->look.received) || has_forked(head->head, follower->received)) {
        reload_unless_claiming(replica, "Redis has lost writes");
    } else {
        follower->head_sequence = head->head.sequence;
        if (head->head.sequence >= follower->received.sequence)
            follower->lease_is_free = is_lease_free(replica, head);
        errand->next_ms = replica->now_ms + (head->lease_ms ? MIN(head->lease_ms + 1, ERRAND_TICK_MS) : ERRAND_TICK_MS);
        LIST_EACH(struct replica_request, request, &replica->stages.looking, stage)
            request->number = head->head.sequence;
        stages_move(&replica->stages.looking, &replica->stages.catching_up);
    }
}

/* One look serves all the reads that came before it was sent. */
static void send_look(struct replica *replica)
{
    static const struct errand_type type = {LANE_COURIER, run_look, take_look, .of_role = true, .vital = true};
    struct look *look = &replica->follower.look;
    if (!list_is_empty(&replica->stages.reads) && look->errand.failures == 0)
        look->errand.next_ms = 0;
    if (errand_is_due(replica, &look->errand)) {
        look->received = replica->follower.received;
        stages_move(&replica->stages.reads, &replica->stages.looking);
        errand_send(replica, &look->errand, &type);
    }
}

static void apply_entry(struct replica *replica, const struct store_entry *entry)
{
    struct error error;
    for (guint i = 0; i < entry->records->len; i++) {
        if (!records_apply(replica->model, &g_array_index(entry->records, struct store_record, i), &error)) {
            core_reload(replica, error.message);
            return;
        }
    }
    if (entry->position.leadership != entry->previous_leadership)
        forward_again(replica);
    replica->position = entry->position;
    core_report_changed(replica, entry);
    core_report_committed(replica);
    forward_take_answers(replica, entry);
}

static void apply_backlog(struct replica *replica)
{
    GQueue *backlog = &replica->follower.backlog;
    for (guint records = 0; backlog->length > 0 && records < STEP_RECORDS;) {
        struct store_entry *entry = g_queue_pop_head(backlog);
        records += entry->records->len;
        apply_entry(replica, entry);
        store_entry_free(entry);
    }
    if (backlog->length > 0)
        core_wake(replica);
}

static void serve_reads(struct replica *replica)
{
    struct replica_request *request;
    while ((request = stages_first(&replica->stages.catching_up)) && request->number <= replica->position.sequence)
        stages_run(replica, request, &replica->stages.answered);
}

static bool may_claim(struct replica *replica)
{
    const struct follower *follower = &replica->follower;
    bool has_caught_up = follower->backlog.length == 0 && replica->position.sequence >= follower->head_sequence;
    return !replica->stop_by_ms && has_caught_up && follower->lease_is_free &&
           core_is_due(replica, replica->health.recovered_ms + LEADER_GRACE_MS);
}

void follower_step(struct replica *replica)
{
    if (replica->follower.active && replica->role != REPLICA_CLAIMING)
        send_tail(replica);
    if (replica->role == REPLICA_FOLLOWING)
        apply_backlog(replica);
    if (replica->role != REPLICA_FOLLOWING)
        return;
    serve_reads(replica);
    if (may_claim(replica)) {
        writer_claim(replica);
    } else {
        replica->role_is_settled = true;
        send_look(replica);
        forward_step(replica);
    }
}
