#include "service/replica/core/operation.h"

#include <assert.h>

#include "base/log.h"

enum { RETRY_MS = 100, FAILURES_TO_WARN = 5 };

static const char *const thread_names[] = {
    [THREAD_COMMIT] = "store-commit",   [THREAD_READER] = "store-reader",     [THREAD_CALLS] = "store-calls",
    [THREAD_RELAY] = "store-relay",     [THREAD_WATCH] = "store-watch",       [THREAD_BACKUP] = "store-backup",
    [THREAD_STREAMS_IN] = "streams-in", [THREAD_STREAMS_OUT] = "streams-out", [THREAD_LOOKUP] = "store-lookup",
};

bool operation_is_due(struct replica_state *state, const struct operation *operation)
{
    return !operation->running && loop_clock_is_due(&state->clock, operation->next_ms);
}

void operation_start(struct replica_state *state, struct operation *operation, const struct operation_type *type)
{
    assert(!operation->running);
    operation->type = type;
    operation->store.run = type->run;
    operation->running = true;
    operation->epoch = state->epoch;
    if (type->measures_health)
        health_note_asked(&state->health);
    if (!state->threads[type->thread])
        state->threads[type->thread] =
            store_thread_create(state->store, state->completions, thread_names[type->thread]);
    store_thread_push(state->threads[type->thread], &operation->store);
}

static void report_outcome(struct replica_state *state, const struct operation *operation)
{
    if (!operation->type->measures_health) {
        if (operation->failures == FAILURES_TO_WARN && health_is_prompt(&state->health))
            log_warn("%s", operation->store.error.message);
    } else if (operation->store.succeeded) {
        health_note_success(&state->health, state->role == REPLICA_LOADING);
    } else {
        health_note_failure(&state->health, &operation->store.error);
    }
}

struct operation *operation_take_finished(struct replica_state *state)
{
    for (struct store_operation *finished; (finished = store_completions_take(state->completions));) {
        struct operation *operation = CONTAINER_OF(finished, struct operation, store);
        operation->running = false;
        operation->failures = finished->succeeded ? 0 : operation->failures + 1;
        /* One failure is most often a connection that was cut, so the first retry comes at once. */
        operation->next_ms = operation->failures > 1 ? state->clock.now_ms + RETRY_MS : 0;
        if (operation->type->ends_with_role && operation->epoch != state->epoch)
            continue;
        report_outcome(state, operation);
        return operation;
    }
    return NULL;
}
