#include "service/replica/roles/committer.h"

#include <assert.h>

#include "base/clock.h"
#include "service/replica/core/records.h"
#include "storage/connection/fitness.h"

enum {
    FULL_BYTES = 8 << 20,
    MANY_WRITERS = 8,
    AWAIT_WRITERS_MS = 3,
    SPAN_BYTES = 16 << 20,
    SPAN_MS = 10000,
    /* A span's greatest share of Redis's `maxmemory`. */
    SPAN_DIVISOR = 20,
};

void committer_init(struct committer *committer, struct replica_state *state, struct store_capacity *capacity)
{
    committer->state = state;
    committer->capacity = capacity;
    committer->draft = g_string_new(NULL);
}

void committer_release(struct committer *committer)
{
    store_entry_free(committer->sent.commit.entry);
    g_string_free(committer->draft, true);
}

void committer_run_request(struct committer *committer, struct replica_request *request)
{
    if (request->access == REPLICA_WRITE)
        committer->request_bytes += request->size_bytes;
    if (request->may_recur && committer->writers_awaited > 0)
        committer->writers_awaited--;
    state_run_request(committer->state, request, &committer->state->requests.next_commit);
}

void committer_add_answer(struct committer *committer, const struct store_answer *answer, size_t write_bytes)
{
    store_entry_put_answer(committer->draft, answer);
    committer->request_bytes += write_bytes;
}

bool committer_is_full(const struct committer *committer)
{
    return changes_count(committer->state->model) >= COMMITTER_FULL_RECORDS ||
           committer->draft->len + committer->request_bytes >= FULL_BYTES;
}

struct list *committer_queue_for_memory(struct committer *committer)
{
    struct replica_state *state = committer->state;
    if (changes_count(state->model) > 0)
        return &state->requests.next_commit;
    return committer->sent.commit.entry ? &state->requests.in_flight : &state->requests.answered;
}

static bool run_commit(struct store_operation *operation, struct store_connection *connection, struct error *error)
{
    struct sent_commit *sent = CONTAINER_OF(operation, struct sent_commit, operation.store);
    return store_check_fitness(connection, error) && store_commit(connection, &sent->commit, &sent->outcome, error);
}

static enum role_event conclude_claim(struct committer *committer, const struct store_entry *entry)
{
    if (committer->sent.outcome != STORE_COMMITTED)
        return ROLE_CLAIM_LOST;
    committer->state->position = entry->position;
    return ROLE_CLAIM_WON;
}

static enum role_event conclude_fenced(struct committer *committer)
{
    struct request_queues *requests = &committer->state->requests;
    if (committer->sent.outcome == STORE_FORGOTTEN && committer->sent.retried)
        LIST_EACH(struct replica_request, request, &requests->in_flight, queue_link)
            if (request->access == REPLICA_WRITE)
                requests_move(request, &requests->outcome_unknown);
    return state_diverged("this replica no longer leads: the store has moved on without it");
}

static void await_writers(struct committer *committer)
{
    unsigned writers = 0;
    LIST_EACH(struct replica_request, request, &committer->state->requests.in_flight, queue_link)
        writers += request->may_recur;
    committer->writers_awaited = writers >= MANY_WRITERS ? writers : 0;
    committer->awaited_until_ms = committer->state->clock.now_ms + AWAIT_WRITERS_MS;
}

static enum role_event conclude_committed(struct committer *committer, const struct store_entry *entry)
{
    struct replica_state *state = committer->state;
    await_writers(committer);
    requests_move_all(&state->requests.in_flight, &state->requests.answered);
    if (!entry)
        return ROLE_UNCHANGED;
    assert(entry->position.leadership == state->position.leadership);
    state->position = entry->position;
    state_report_time(state, REPLICA_COMMIT, committer->sent.sealed_us);
    state_report_committed(state);
    return entry->resigns ? ROLE_RESIGNED : ROLE_UNCHANGED;
}

static enum role_event finish_commit(struct operation *operation)
{
    struct committer *committer = CONTAINER_OF(operation, struct committer, sent.operation);
    struct sent_commit *sent = &committer->sent;
    /* The position has not moved since the commit was sealed, and no other commit has come between. */
    assert(sent->in_flight && store_position_equal(sent->commit.expected_head, committer->state->position));
    if (!operation->store.succeeded) {
        /* Even after Redis's own "no" the script may have run, as that may have come from the WAIT after it. */
        sent->retried = true;
        return ROLE_UNCHANGED;
    }
    sent->in_flight = false;
    struct store_entry *entry = g_steal_pointer(&sent->commit.entry);
    enum role_event event;
    if (committer->state->role == REPLICA_CLAIMING)
        event = conclude_claim(committer, entry);
    else if (sent->outcome == STORE_COMMITTED)
        event = conclude_committed(committer, entry);
    else
        event = conclude_fenced(committer);
    store_entry_free(entry);
    return event;
}

static const struct operation_type commit_type = {THREAD_COMMIT, run_commit, finish_commit, .measures_health = true};

static void send_commit(struct committer *committer, struct store_commit commit)
{
    struct sent_commit *sent = &committer->sent;
    assert(!sent->in_flight && !sent->commit.entry);
    if (commit.lease != STORE_LEASE_KEEP)
        committer->renew_lease_at_ms = committer->state->clock.now_ms + LOOP_TICK_MS;
    sent->commit = commit;
    sent->in_flight = true;
    sent->retried = false;
    sent->sealed_us = clock_monotonic_us();
    operation_start(committer->state, &sent->operation, &commit_type);
}

static void set_trim_mark(struct committer *committer, uint64_t sequence)
{
    committer->trim_mark.sequence = sequence;
    committer->trim_mark.set_ms = committer->state->clock.now_ms;
    committer->trim_mark.bytes_since = 0;
}

void committer_claim(struct committer *committer)
{
    const struct replica_state *state = committer->state;
    assert(state->role == REPLICA_CLAIMING);
    set_trim_mark(committer, state->position.sequence);
    send_commit(committer, (struct store_commit){
                               .expected_head = state->position,
                               .entry = store_entry_seal(g_string_new(NULL), state->position, store_new_id(), false),
                               .lease = state->store->private_redis ? STORE_LEASE_TAKE : STORE_LEASE_CLAIM,
                           });
}

/* Returns the sequence below which the log may now be trimmed, or 0. */
static uint64_t advance_trim_mark(struct committer *committer, size_t entry_bytes)
{
    const struct replica_state *state = committer->state;
    int64_t limit_bytes = committer->capacity->memory.limit_bytes;
    int64_t span_bytes = limit_bytes ? MIN(limit_bytes / SPAN_DIVISOR, SPAN_BYTES) : SPAN_BYTES;
    committer->trim_mark.bytes_since += (int64_t)entry_bytes;
    if (committer->trim_mark.bytes_since < span_bytes && state->clock.now_ms - committer->trim_mark.set_ms < SPAN_MS)
        return 0;
    uint64_t trim_below = committer->trim_mark.sequence;
    set_trim_mark(committer, state->position.sequence + 1);
    return trim_below;
}

static void put_record(void *draft, const struct record *record)
{
    struct store_record stored = records_to_store(record);
    store_entry_put_record(draft, &stored);
}

static void seal_and_send(struct committer *committer, bool resigns)
{
    struct replica_state *state = committer->state;
    assert(list_is_empty(&state->requests.in_flight));
    struct store_commit commit = {.expected_head = state->position};
    changes_take(state->model, put_record, committer->draft);
    size_t bytes = committer->draft->len;
    if (bytes > 0 || resigns) {
        commit.entry = store_entry_seal(committer->draft, state->position, state->position.leadership, resigns);
        committer->draft = g_string_new(NULL);
    }
    /* A commit that only confirms reads writes nothing, and so costs Redis no sync. */
    if (commit.entry || state->clock.now_ms >= committer->renew_lease_at_ms) {
        commit.lease = resigns ? STORE_LEASE_FREE : STORE_LEASE_TAKE;
        commit.trim_below = advance_trim_mark(committer, bytes);
    }
    /* A commit's own entry stays in the log, where a retry looks for it. */
    assert(commit.trim_below <= state->position.sequence + 1);
    committer->request_bytes = 0;
    committer->sealed_count++;
    capacity_note_written(committer->capacity, bytes);
    requests_move_all(&state->requests.next_commit, &state->requests.in_flight);
    send_commit(committer, commit);
    LIST_EACH(struct replica_request, request, &state->requests.in_flight, queue_link)
        if (request->type->sent)
            request->type->sent(request);
    if (commit.entry)
        state_report_changed(state, commit.entry->position.sequence, commit.entry->records);
}

void committer_step(struct committer *committer)
{
    struct replica_state *state = committer->state;
    if (committer->sent.in_flight) {
        if (operation_is_due(state, &committer->sent.operation))
            operation_start(state, &committer->sent.operation, &commit_type);
        return;
    }
    if (state->role != REPLICA_LEADING)
        return;
    if (committer->writers_awaited > 0 && !committer_is_full(committer) &&
        !loop_clock_is_due(&state->clock, committer->awaited_until_ms))
        return;
    bool resigns = state->stop_by_ms && list_is_empty(&state->requests.writes) && list_is_empty(&state->requests.reads);
    if (resigns || changes_count(state->model) > 0 || committer->draft->len > 0 ||
        !list_is_empty(&state->requests.next_commit) || loop_clock_is_due(&state->clock, committer->renew_lease_at_ms))
        seal_and_send(committer, resigns);
}

void committer_discard(struct committer *committer)
{
    struct request_queues *requests = &committer->state->requests;
    assert(!committer->sent.in_flight);
    g_string_truncate(committer->draft, 0);
    committer->request_bytes = 0;
    requests_restart(requests, &requests->in_flight);
    requests_restart(requests, &requests->next_commit);
}
