#include "service/replica/roles/loader.h"

#include <assert.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "service/model/model.h"
#include "service/model/record/record.h"
#include "storage/connection/fitness.h"
#include "storage/snapshot/scan.h"

enum { SLICE_RECORDS = 10000, DAMAGED_RETRY_MS = 5000 };

static bool run_fetch(struct store_operation *operation, struct store_connection *connection, struct error *error)
{
    struct snapshot_fetch *fetch = CONTAINER_OF(operation, struct snapshot_fetch, operation.store);
    if (!store_check_fitness(connection, error))
        return false;
    if (!fetch->cluster[0] && !store_meta_create(connection, error))
        return false;
    fetch->snapshot =
        store_snapshot_read_without(connection, fetch->cluster, record_kind_name(RECORD_UPLOAD_PART), error);
    return fetch->snapshot != NULL;
}

static enum role_event finish_fetch(struct operation *operation)
{
    struct loader *loader = CONTAINER_OF(operation, struct loader, fetch.operation);
    struct replica_state *state = loader->state;
    /* Nothing changes the role while a fetch is under way. */
    assert(state->role == REPLICA_LOADING && !loader->snapshot);
    if (!operation->store.succeeded) {
        if (g_strcmp0(operation->store.error.code, "store_damaged") == 0)
            operation->next_ms = state->clock.now_ms + DAMAGED_RETRY_MS;
        return ROLE_UNCHANGED;
    }
    loader->snapshot = g_steal_pointer(&loader->fetch.snapshot);
    loader->model = model_create(clock_wall_ms());
    loader->cursor = (struct records_cursor){0};
    g_strlcpy(state->cluster, loader->snapshot->meta.cluster, sizeof state->cluster);
    return ROLE_SNAPSHOT_READ;
}

static enum role_event build_slice(struct loader *loader)
{
    struct replica_state *state = loader->state;
    struct error error;
    loop_clock_wake(&state->clock);
    if (!records_load(loader->model, loader->snapshot, &loader->cursor, SLICE_RECORDS, &error)) {
        health_note_failure(&state->health, &error);
        loader->fetch.operation.next_ms = state->clock.now_ms + DAMAGED_RETRY_MS;
        return state_diverged("the store is damaged");
    }
    if (loader->cursor.kind != RECORD_KIND_COUNT)
        return ROLE_UNCHANGED;
    record_finish_load(loader->model);
    log_info("loaded %u records of cluster %s at commit %" PRIu64, loader->snapshot->records->len, state->cluster,
             loader->snapshot->meta.head.sequence);
    return ROLE_LOADED;
}

enum role_event loader_step(struct loader *loader)
{
    static const struct operation_type type = {THREAD_READER, run_fetch, finish_fetch, .measures_health = true};
    struct replica_state *state = loader->state;
    if (state->role != REPLICA_LOADING)
        return ROLE_UNCHANGED;
    if (loader->snapshot)
        return build_slice(loader);
    if (operation_is_due(state, &loader->fetch.operation)) {
        g_strlcpy(loader->fetch.cluster, state->cluster, sizeof loader->fetch.cluster);
        operation_start(state, &loader->fetch.operation, &type);
    }
    return ROLE_UNCHANGED;
}

void loader_end(struct loader *loader)
{
    store_snapshot_free(g_steal_pointer(&loader->snapshot));
    model_destroy(g_steal_pointer(&loader->model));
}

void loader_release(struct loader *loader)
{
    loader_end(loader);
    store_snapshot_free(loader->fetch.snapshot);
}
