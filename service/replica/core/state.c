#include "service/replica/core/state.h"

#include <assert.h>

#include "base/clock.h"
#include "base/log.h"
#include "service/model/model.h"

void state_run_request(struct replica_state *state, struct replica_request *request, struct list *next)
{
    assert(state->model);
    assert(request->access != REPLICA_WRITE ||
           (state->role == REPLICA_LEADING && next == &state->requests.next_commit));
    requests_move(request, next);
    model_set_time_in_batch(state->model, clock_wall_ms());
    request->type->run(request);
}

enum role_event state_diverged(const char *cause)
{
    log_warn("%s; loading the state afresh", cause);
    return ROLE_DIVERGED;
}

void state_report_changed(struct replica_state *state, uint64_t sequence, const GArray *records)
{
    if (state->hooks.changed)
        state->hooks.changed(state->hooks.context, sequence, records ? (const void *)records->data : NULL,
                             records ? records->len : 0);
}

void state_report_committed(struct replica_state *state)
{
    if (state->hooks.committed)
        state->hooks.committed(state->hooks.context, state->position.sequence);
}

void state_report_time(struct replica_state *state, enum replica_timing timing, int64_t began_us)
{
    if (state->hooks.timed)
        state->hooks.timed(state->hooks.context, timing, clock_monotonic_us() - began_us);
}
