#include "service/replica/transitions.h"

#include <assert.h>
#include <inttypes.h>

#include "base/log.h"
#include "service/model/job/number.h"
#include "service/replica/core/workers.h"

/* Changes the role, and makes the old one's operations stale. The transitions that set the role directly are those
 * through which the follower goes on reading the log. */
static void begin_epoch(struct replica_state *state, enum replica_role role)
{
    state->role = role;
    state->epoch++;
    loop_clock_wake(&state->clock);
}

static void adopt_model(struct replica *replica)
{
    struct replica_state *state = &replica->state;
    struct search_workers workers = workers_for_search(state->workers);
    state->model = g_steal_pointer(&replica->loader.model);
    state->scheduler = scheduler_create(state->model, &workers);
    state->position = replica->loader.snapshot->meta.head;
    state->role = REPLICA_FOLLOWING;
    state->role_is_settled = false;
    loop_clock_wake(&state->clock);
    liveness_attach(&replica->liveness);
    if (state->hooks.loaded)
        state->hooks.loaded(state->hooks.context, state->position.sequence);
    loader_end(&replica->loader);
}

static void take_lead(struct replica *replica)
{
    struct replica_state *state = &replica->state;
    log_info("leading cluster %s from commit %" PRIu64, state->cluster, state->position.sequence);
    begin_epoch(state, REPLICA_LEADING);
    state->role_is_settled = true;
    follower_end(&replica->follower);
    /* The old leadership can commit no more, so the writes that it has not answered took no effect. */
    requests_restart(&state->requests, &state->requests.forwarded);
    liveness_restart(&replica->liveness);
    model_lead(state->model, state->position.leadership);
    numbers_skip_to(state->model, state->last_number);
    state_report_changed(state, state->position.sequence, NULL);
    state_report_committed(state);
}

static void step_down(struct replica *replica)
{
    struct replica_state *state = &replica->state;
    log_info("handed over the lead at commit %" PRIu64, state->position.sequence);
    begin_epoch(state, REPLICA_FOLLOWING);
    leader_end(&replica->leader);
    follower_begin(&replica->follower, &(struct store_meta){.head = state->position});
}

static void reload(struct replica *replica)
{
    struct replica_state *state = &replica->state;
    begin_epoch(state, REPLICA_LOADING);
    loader_end(&replica->loader);
    follower_end(&replica->follower);
    leader_end(&replica->leader);
    committer_discard(&replica->committer);
    /* Their answers may be in the part of the log that the load will skip. */
    requests_move_all(&state->requests.forwarded, &state->requests.outcome_unknown);
    transition_drop_memory(replica);
}

void transition_drop_memory(struct replica *replica)
{
    struct replica_state *state = &replica->state;
    if (!state->model)
        return;
    if (state->hooks.dropped)
        state->hooks.dropped(state->hooks.context);
    state->last_number = MAX(state->last_number, state->model->last_number);
    liveness_detach(&replica->liveness);
    scheduler_destroy(g_steal_pointer(&state->scheduler));
    model_destroy(g_steal_pointer(&state->model));
}

static void check_invariants(const struct replica *replica G_GNUC_UNUSED)
{
#ifndef NDEBUG
    const struct request_queues *requests = &replica->state.requests;
    enum replica_role role = replica->state.role;
    bool follows = role == REPLICA_FOLLOWING || role == REPLICA_CLAIMING, leads = role == REPLICA_LEADING;
    bool has_commit_in_flight = replica->committer.sent.in_flight;

    assert((role == REPLICA_LOADING) == !replica->state.model);
    assert(replica->follower.active == (follows || replica->loader.snapshot));
    /* A claim is a commit in flight, and otherwise only a leader has one. */
    assert(leads || has_commit_in_flight == (role == REPLICA_CLAIMING));
    /* No request or answer waits for something that will not happen in this role. */
    assert(has_commit_in_flight || list_is_empty(&requests->in_flight));
    assert(leads || (list_is_empty(&requests->next_commit) && list_is_empty(&requests->in_flight)));
    assert(leads || (replica->committer.draft->len == 0 && replica->leader.forwarded.length == 0));
    assert(follows || (list_is_empty(&requests->awaiting_head) && list_is_empty(&requests->awaiting_log) &&
                       list_is_empty(&requests->forwarded)));
#endif
}

void transition_apply(struct replica *replica, enum role_event event)
{
    struct replica_state *state = &replica->state;
    switch (event) {
    case ROLE_UNCHANGED:
        break;
    case ROLE_SNAPSHOT_READ:
        assert(state->role == REPLICA_LOADING);
        follower_begin(&replica->follower, &replica->loader.snapshot->meta);
        break;
    case ROLE_LOADED:
        assert(state->role == REPLICA_LOADING);
        adopt_model(replica);
        break;
    case ROLE_LEASE_FREE:
        assert(state->role == REPLICA_FOLLOWING && store_position_equal(state->position, replica->follower.received));
        state->role = REPLICA_CLAIMING;
        committer_claim(&replica->committer);
        break;
    case ROLE_CLAIM_WON:
        assert(state->role == REPLICA_CLAIMING);
        take_lead(replica);
        break;
    case ROLE_CLAIM_LOST:
        assert(state->role == REPLICA_CLAIMING);
        state->role = REPLICA_FOLLOWING;
        follower_note_claim_lost(&replica->follower);
        break;
    case ROLE_RESIGNED:
        assert(state->role == REPLICA_LEADING && state->stop_by_ms);
        step_down(replica);
        break;
    case ROLE_DIVERGED:
        assert(state->role != REPLICA_CLAIMING);
        reload(replica);
        break;
    }
    check_invariants(replica);
}
