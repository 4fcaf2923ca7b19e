#include "service/replica/replica.h"

#include <inttypes.h>

#include "base/clock.h"
#include "service/replica/core/workers.h"
#include "service/replica/transitions.h"
#include "storage/connection/fitness.h"

enum {
    STOP_TIMEOUT_MS = 2500,
    /* The loop never sleeps this long, so the process was frozen or busy. That says nothing of Redis, or of any node.
     */
    STALL_MS = 2 * LOOP_TICK_MS,
};

static const char stopping_message[] = "this server is stopping; try another";

/* A Redis that is out of reach now is checked when the state is loaded from it. */
static bool check_store(struct store *store, struct error *error)
{
    struct store_connection connection = {.store = store};
    bool is_fit =
        !store_connect(&connection, error) || store_check_fitness(&connection, error) || error->kind != ERROR_INVALID;
    store_disconnect(&connection);
    return is_fit;
}

struct replica *replica_create(const struct replica_config *config, const struct replica_hooks *hooks,
                               struct error *error)
{
    struct replica *replica = g_new0(struct replica, 1);
    struct replica_state *state = &replica->state;
    state->hooks = *hooks;
    state->id = store_new_id();
    g_snprintf(state->id_text, sizeof state->id_text, "%016" PRIx64, state->id);
    state->clock.now_ms = clock_monotonic_ms();
    requests_init(&state->requests);

    replica->capacity.state = state;
    replica->loader.state = state;
    liveness_init(&replica->liveness, state, config->node_timeout_ms);
    relay_init(&replica->relay, state, STORE_LANE_PLAIN, &replica->liveness);
    relay_init(&replica->stream_relay, state, STORE_LANE_STREAMS, NULL);
    forward_init(&replica->forwarder, state);
    follower_init(&replica->follower, state, &replica->forwarder);
    committer_init(&replica->committer, state, &replica->capacity);
    leader_init(&replica->leader, state, &replica->committer, &replica->liveness);
    replica->leader.retention = (struct retention){config->keep_finished_ms, (uint64_t)config->keep_finished_tasks};

    if (!(state->workers = workers_create(MAX(config->workers, 1), error)) ||
        !(state->completions = store_completions_create(error)) ||
        !(state->store = store_open(&config->store, error)) || !check_store(state->store, error)) {
        replica_destroy(replica);
        return NULL;
    }
    state->health = (struct store_health){.clock = &state->clock, .store_name = state->store->name};
    return replica;
}

void replica_destroy(struct replica *replica)
{
    if (!replica)
        return;
    struct replica_state *state = &replica->state;
    if (state->store)
        store_interrupt(state->store);
    for (unsigned i = 0; i < THREAD_COUNT; i++)
        store_thread_destroy(state->threads[i]);
    transition_drop_memory(replica);
    leader_release(&replica->leader);
    committer_release(&replica->committer);
    follower_release(&replica->follower);
    loader_release(&replica->loader);
    forward_release(&replica->forwarder);
    relay_release(&replica->relay);
    relay_release(&replica->stream_relay);
    workers_destroy(state->workers);
    store_completions_destroy(state->completions);
    store_close(state->store);
    g_free(replica);
}

static void read_clock(struct replica *replica)
{
    struct replica_state *state = &replica->state;
    int64_t elapsed_ms = clock_monotonic_ms() - state->clock.now_ms;
    if (elapsed_ms == 0)
        return;
    state->clock.now_ms += elapsed_ms;
    if (elapsed_ms > STALL_MS)
        health_note_stall(&state->health, elapsed_ms);
    else if (health_is_prompt(&state->health) && replica->relay.subscribed)
        replica->liveness.listening_ms += elapsed_ms;
}

void replica_stop(struct replica *replica)
{
    struct replica_state *state = &replica->state;
    read_clock(replica);
    loop_clock_wake(&state->clock);
    if (!state->stop_by_ms)
        state->stop_by_ms = state->clock.now_ms + STOP_TIMEOUT_MS;
}

bool replica_stopped(const struct replica *replica)
{
    const struct replica_state *state = &replica->state;
    bool holds_lease = state->role == REPLICA_LEADING || state->role == REPLICA_CLAIMING;
    bool gives_up = state->clock.now_ms >= state->stop_by_ms || health_is_down(&state->health);
    return state->stop_by_ms && list_is_empty(&state->requests.by_age) && replica->backups == 0 &&
           replica->lookups == 0 && (!holds_lease || gives_up);
}

/* Returns whether the request may be run at once. */
static bool admit(struct replica *replica, struct replica_request *request, enum replica_access access)
{
    struct replica_state *state = &replica->state;
    read_clock(replica);
    loop_clock_wake(&state->clock);
    requests_add(&state->requests, request, access, state->clock.now_ms);
    if (state->stop_by_ms) {
        requests_move(request, &state->requests.refused);
        return false;
    }
    return state->model && !health_is_down(&state->health);
}

void replica_read(struct replica *replica, struct replica_request *request)
{
    if (admit(replica, request, REPLICA_READ) && replica_leads(replica))
        committer_run_request(&replica->committer, request);
}

void replica_write(struct replica *replica, struct replica_request *request)
{
    if (admit(replica, request, REPLICA_WRITE) && replica_leads(replica) &&
        requests_first(&replica->state.requests.writes) == request && !committer_is_full(&replica->committer))
        committer_run_request(&replica->committer, request);
}

void replica_show(struct replica *replica, struct replica_request *request)
{
    struct replica_state *state = &replica->state;
    if (admit(replica, request, REPLICA_SHOW))
        state_run_request(state, request,
                          replica_leads(replica) ? committer_queue_for_memory(&replica->committer)
                                                 : &state->requests.answered);
}

static bool is_out_of_time_to_stop(struct replica_state *state)
{
    return state->stop_by_ms && loop_clock_is_due(&state->clock, state->stop_by_ms);
}

static void fail_expired(struct replica_state *state)
{
    struct list expired;
    list_init(&expired);
    requests_expire(&state->requests, &state->clock, health_is_down(&state->health) || is_out_of_time_to_stop(state),
                    &expired);
    if (list_is_empty(&expired))
        return;
    struct error error;
    if (state->role == REPLICA_LOADING || !health_is_prompt(&state->health))
        health_explain(&state->health, state->role == REPLICA_LOADING, &error);
    else
        error_set(&error, ERROR_UNAVAILABLE, "%s gave no answer in time; a write may still take effect",
                  state->role == REPLICA_LEADING ? "this overloaded server" : "the leading replica");
    requests_finish(&expired, &error);
}

static void fail_all(struct list *queue, const char *message)
{
    if (list_is_empty(queue))
        return;
    struct error error;
    error_set(&error, ERROR_UNAVAILABLE, "%s", message);
    requests_finish(queue, &error);
}

static void finish_requests(struct replica_state *state)
{
    requests_finish(&state->requests.answered, NULL);
    fail_all(&state->requests.outcome_unknown,
             "this replica lost its place in Redis's log, and cannot tell whether the write "
             "took effect; repeat it with the same Idempotency-Key");
    fail_all(&state->requests.refused, stopping_message);
    fail_expired(state);
}

static void finish_operations(struct replica *replica)
{
    struct replica_state *state = &replica->state;
    int64_t recovered_ms = state->health.recovered_ms;
    for (struct operation *operation; (operation = operation_take_finished(state));)
        transition_apply(replica, operation->type->done(operation));
    /* An outage has just ended, in which heartbeats were refused. */
    if (state->health.recovered_ms != recovered_ms)
        liveness_restart(&replica->liveness);
}

void replica_step(struct replica *replica)
{
    struct replica_state *state = &replica->state;
    read_clock(replica);
    state->clock.wake_at_ms = state->clock.now_ms + LOOP_TICK_MS;
    if (state->model)
        model_set_time(state->model, clock_wall_ms());
    /* Cuts short the backups that are still being read. */
    if (is_out_of_time_to_stop(state))
        store_interrupt(state->store);

    finish_operations(replica);
    transition_apply(replica, loader_step(&replica->loader));
    transition_apply(replica, follower_step(&replica->follower));
    liveness_step(&replica->liveness);
    leader_step(&replica->leader);
    committer_step(&replica->committer);
    relay_step(&replica->relay);
    if (replica->state.hooks.streamed && !replica->state.store->private_redis)
        relay_step(&replica->stream_relay);
    health_step(&state->health);
    capacity_step(&replica->capacity);
    finish_requests(state);
}

int replica_fd(const struct replica *replica)
{
    return store_completions_fd(replica->state.completions);
}

int replica_timeout_ms(const struct replica *replica)
{
    return (int)MAX(replica->state.clock.wake_at_ms - replica->state.clock.now_ms, 0);
}

struct model *replica_model(const struct replica *replica)
{
    return replica->state.model;
}

struct scheduler *replica_scheduler(const struct replica *replica)
{
    return replica->state.scheduler;
}

bool replica_ready(const struct replica *replica, struct error *why)
{
    const struct replica_state *state = &replica->state;
    if (state->stop_by_ms)
        return why && error_set(why, ERROR_UNAVAILABLE, "%s", stopping_message);
    if (state->role == REPLICA_LOADING || health_is_overdue(&state->health))
        return why && health_explain(&state->health, state->role == REPLICA_LOADING, why);
    if (!state->role_is_settled)
        return why && error_set(why, ERROR_UNAVAILABLE, "this replica has loaded the state, and is about to serve");
    return relay_is_ready(&replica->relay, why);
}

bool replica_has_room(const struct replica *replica, struct error *why)
{
    return capacity_has_room(&replica->capacity, why);
}

bool replica_leads(const struct replica *replica)
{
    return replica->state.role == REPLICA_LEADING;
}

const char *replica_id(const struct replica *replica)
{
    return replica->state.id_text;
}

const char *replica_cluster(const struct replica *replica)
{
    return replica->state.cluster;
}

void replica_heard(struct replica *replica, struct node *node)
{
    read_clock(replica);
    liveness_note_heard(&replica->liveness, node);
}

void replica_relay(struct replica *replica, const char *to, struct bytes message)
{
    relay_send(&replica->relay, to, message);
}

void replica_relay_stream(struct replica *replica, const char *to, struct bytes message)
{
    relay_send(&replica->stream_relay, to, message);
}

size_t replica_stream_backlog(const struct replica *replica)
{
    return replica->stream_relay.outbox_bytes;
}
