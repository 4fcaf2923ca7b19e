#include "service/replica/roles/follower.h"

#include <assert.h>

#include "service/replica/core/records.h"
#include "storage/connection/fitness.h"
#include "storage/connection/replication.h"
#include "storage/log/read.h"

enum {
    STEP_RECORDS = 4000,
    /* After an outage the lease has run out, though the leader may be well. Deposing it would make it load afresh. */
    LEADER_GRACE_MS = 500,
};

void follower_init(struct follower *follower, struct replica_state *state, struct forwarder *forwarder)
{
    follower->state = state;
    follower->forwarder = forwarder;
    follower->log_read.entries = g_ptr_array_new_with_free_func(store_entry_free);
}

void follower_release(struct follower *follower)
{
    follower_end(follower);
    g_ptr_array_unref(follower->log_read.entries);
}

/* The lock on its data directory makes the replica of a private Redis the only one, whatever the lease says. */
static bool is_lease_free(const struct store *store, const struct store_meta *meta)
{
    return meta->lease_ms == 0 || store->private_redis;
}

/* A claim in flight must finish first. If the store refuses it, the same fault is found again. In a private Redis the
 * "fault" may be the claim itself, whose entry is only a marker. */
static enum role_event diverge_unless_claiming(struct replica_state *state, const char *cause)
{
    if (state->role != REPLICA_CLAIMING)
        return state_diverged(cause);
    requests_restart(&state->requests, &state->requests.awaiting_head);
    return ROLE_UNCHANGED;
}

void follower_begin(struct follower *follower, const struct store_meta *meta)
{
    assert(!follower->active && follower->backlog.length == 0);
    follower->active = true;
    follower->received = meta->head;
    follower->head_sequence = meta->head.sequence;
    follower->lease_is_free = is_lease_free(follower->state->store, meta);
    follower->head_check.operation.next_ms = 0;
}

void follower_end(struct follower *follower)
{
    struct request_queues *requests = &follower->state->requests;
    follower->active = false;
    g_queue_clear_full(&follower->backlog, store_entry_free);
    requests_restart(requests, &requests->awaiting_head);
    requests_restart(requests, &requests->awaiting_log);
}

void follower_note_claim_lost(struct follower *follower)
{
    follower->lease_is_free = false;
    follower->head_check.operation.next_ms = 0;
}

static bool run_log_read(struct store_operation *operation, struct store_connection *connection, struct error *error)
{
    struct log_read *read = CONTAINER_OF(operation, struct log_read, operation.store);
    g_ptr_array_set_size(read->entries, 0);
    read->broken = false;
    if (!store_log_read(connection, &read->position, LOOP_TICK_MS, read->entries, &read->broken, error))
        return false;
    /* Entries that are known to have been committed are gone. */
    read->broken |= read->entries->len == 0 && read->position.sequence < read->head_sequence;
    return read->entries->len == 0 || store_await_replicas(connection, error);
}

static enum role_event finish_log_read(struct operation *operation)
{
    struct follower *follower = CONTAINER_OF(operation, struct follower, log_read.operation);
    if (!operation->store.succeeded)
        return ROLE_UNCHANGED;
    if (follower->log_read.broken)
        return diverge_unless_claiming(follower->state, "the log does not continue from what this replica holds");
    gsize count;
    g_autofree struct store_entry **entries =
        (struct store_entry **)g_ptr_array_steal(follower->log_read.entries, &count);
    for (gsize i = 0; i < count; i++) {
        g_queue_push_tail(&follower->backlog, entries[i]);
        follower->lease_is_free = entries[i]->resigns;
    }
    follower->received = follower->log_read.position;
    return ROLE_UNCHANGED;
}

static void start_log_read(struct follower *follower)
{
    static const struct operation_type type = {THREAD_READER, run_log_read, finish_log_read, .ends_with_role = true};
    struct log_read *read = &follower->log_read;
    bool has_room = follower->state->role == REPLICA_LOADING || follower->backlog.length < STORE_LOG_PAGE;
    if (has_room && operation_is_due(follower->state, &read->operation)) {
        read->position = follower->received;
        read->head_sequence = follower->head_sequence;
        operation_start(follower->state, &read->operation, &type);
    }
}

static bool run_head_check(struct store_operation *operation, struct store_connection *connection, struct error *error)
{
    struct head_check *check = CONTAINER_OF(operation, struct head_check, operation.store);
    return store_check_fitness(connection, error) && store_meta_read(connection, &check->meta, error) &&
           store_await_replicas(connection, error);
}

static bool has_forked(struct store_position head, struct store_position received)
{
    return head.sequence == received.sequence && head.leadership != received.leadership;
}

/* Entries that came in while the check was under way may be newer than its head, so only those from before count. */
static bool has_lost_writes(const struct follower *follower, struct store_position head)
{
    struct store_position before = follower->head_check.received;
    return head.sequence < before.sequence || has_forked(head, before) || has_forked(head, follower->received);
}

static enum role_event finish_head_check(struct operation *operation)
{
    struct follower *follower = CONTAINER_OF(operation, struct follower, head_check.operation);
    struct replica_state *state = follower->state;
    const struct store_meta *meta = &follower->head_check.meta;
    struct error error;
    if (!operation->store.succeeded) {
        requests_restart(&state->requests, &state->requests.awaiting_head);
        return ROLE_UNCHANGED;
    }
    if (!store_meta_check(state->store, meta, state->cluster, &error))
        return diverge_unless_claiming(state, "the store is no longer the one that was loaded");
    if (has_lost_writes(follower, meta->head))
        return diverge_unless_claiming(state, "Redis has lost writes");

    follower->head_sequence = meta->head.sequence;
    if (meta->head.sequence >= follower->received.sequence)
        follower->lease_is_free = is_lease_free(state->store, meta);
    operation->next_ms = state->clock.now_ms + (meta->lease_ms ? MIN(meta->lease_ms + 1, LOOP_TICK_MS) : LOOP_TICK_MS);
    LIST_EACH(struct replica_request, request, &state->requests.awaiting_head, queue_link)
        request->number = meta->head.sequence;
    requests_move_all(&state->requests.awaiting_head, &state->requests.awaiting_log);
    return ROLE_UNCHANGED;
}

static void start_head_check(struct follower *follower)
{
    static const struct operation_type type = {THREAD_CALLS, run_head_check, finish_head_check, .ends_with_role = true,
                                               .measures_health = true};
    struct replica_state *state = follower->state;
    struct head_check *check = &follower->head_check;
    if (!list_is_empty(&state->requests.reads) && check->operation.failures == 0)
        check->operation.next_ms = 0;
    if (operation_is_due(state, &check->operation)) {
        check->received = follower->received;
        requests_move_all(&state->requests.reads, &state->requests.awaiting_head);
        operation_start(state, &check->operation, &type);
    }
}

/* After a failure, memory holds part of the entry. */
static bool apply_entry(struct replica_state *state, const struct store_entry *entry, struct error *error)
{
    assert(store_entry_follows(entry, state->position));
    for (guint i = 0; i < entry->records->len; i++)
        if (!records_apply(state->model, &g_array_index(entry->records, struct store_record, i), error))
            return false;
    /* The old leadership can commit no more, so the writes that it has not answered took no effect. */
    if (entry->position.leadership != entry->previous_leadership)
        requests_restart(&state->requests, &state->requests.forwarded);
    state->position = entry->position;
    state_report_changed(state, entry->position.sequence, entry->records);
    state_report_committed(state);
    forward_take_answers(state, entry);
    return true;
}

static bool apply_backlog(struct follower *follower, struct error *error)
{
    GQueue *backlog = &follower->backlog;
    for (guint records = 0; backlog->length > 0 && records < STEP_RECORDS;) {
        struct store_entry *entry = g_queue_pop_head(backlog);
        records += entry->records->len;
        bool applied = apply_entry(follower->state, entry, error);
        store_entry_free(entry);
        if (!applied)
            return false;
    }
    if (backlog->length > 0)
        loop_clock_wake(&follower->state->clock);
    return true;
}

static void serve_reads(struct replica_state *state)
{
    struct replica_request *request;
    while ((request = requests_first(&state->requests.awaiting_log)) && request->number <= state->position.sequence)
        state_run_request(state, request, &state->requests.answered);
}

static bool may_claim(const struct follower *follower)
{
    struct replica_state *state = follower->state;
    bool has_caught_up = follower->backlog.length == 0 && state->position.sequence >= follower->head_sequence;
    return !state->stop_by_ms && has_caught_up && follower->lease_is_free &&
           loop_clock_is_due(&state->clock, state->health.recovered_ms + LEADER_GRACE_MS);
}

enum role_event follower_step(struct follower *follower)
{
    struct replica_state *state = follower->state;
    if (follower->active && state->role != REPLICA_CLAIMING)
        start_log_read(follower);
    if (state->role != REPLICA_FOLLOWING)
        return ROLE_UNCHANGED;
    struct error error;
    if (!apply_backlog(follower, &error))
        return state_diverged(error.message);
    serve_reads(state);
    if (may_claim(follower))
        return ROLE_LEASE_FREE;
    state->role_is_settled = true;
    start_head_check(follower);
    forward_step(follower->forwarder);
    return ROLE_UNCHANGED;
}
