#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "service/replica/core/state.h"
#include "storage/connection/fitness.h"
#include "storage/snapshot/scan.h"

enum { SLICE_RECORDS = 10000, DAMAGED_RETRY_MS = 5000 };

static bool run_fetch(struct store_operation *errand, struct store_connection *connection, struct error *error)
{
    struct fetch *fetch = CONTAINER_OF(errand, struct fetch, errand.store);
    if (!store_check_fitness(connection, error))
        return false;
    if (!fetch->cluster[0] && !store_meta_create(connection, error))
        return false;
    fetch->snapshot = store_snapshot_read(connection, fetch->cluster, error);
    return fetch->snapshot != NULL;
}

static void take_fetch(struct replica *replica, struct errand *errand)
{
    struct loader *loader = &replica->loader;
    if (!errand->store.succeeded) {
        if (g_strcmp0(errand->store.error.code, "store_damaged") == 0)
            errand->next_ms = replica->now_ms + DAMAGED_RETRY_MS;
        return;
    }
    loader->snapshot = g_steal_pointer(&loader->fetch.snapshot);
    loader->model = model_create(clock_wall_ms());
    loader->cursor = (struct records_cursor){0};
    g_strlcpy(replica->cluster, loader->snapshot->meta.cluster, sizeof replica->cluster);
    follower_begin(replica, &loader->snapshot->meta);
}

static void build_slice(struct replica *replica)
{
    struct loader *loader = &replica->loader;
    struct error error;
    core_wake(replica);
    if (!records_load(loader->model, loader->snapshot, &loader->cursor, SLICE_RECORDS, &error)) {
        health_note_answered(replica, &error);
        core_reload(replica, "the store is damaged");
        loader->fetch.errand.next_ms = replica->now_ms + DAMAGED_RETRY_MS;
    } else if (loader->cursor.kind == RECORD_KIND_COUNT) {
        log_info("loaded %u records of cluster %s at commit %" PRIu64, loader->snapshot->records->len, replica->cluster,
                 loader->snapshot->meta.head.sequence);
        core_adopt(replica, g_steal_pointer(&loader->model), &loader->snapshot->meta);
        loader_end(replica);
    }
}

void loader_step(struct replica *replica)
{
    /* Nothing changes the role while a fetch is under way, so it is never outdated. */
    static const struct errand_type fetch = {LANE_READER, run_fetch, take_fetch, .vital = true};
    struct loader *loader = &replica->loader;
    if (replica->role != REPLICA_LOADING)
        return;
    if (loader->snapshot) {
        build_slice(replica);
    } else if (errand_is_due(replica, &loader->fetch.errand)) {
        g_strlcpy(loader->fetch.cluster, replica->cluster, sizeof loader->fetch.cluster);
        errand_send(replica, &loader->fetch.errand, &fetch);
    }
}

void loader_end(struct replica *replica)
{
    store_snapshot_free(g_steal_pointer(&replica->loader.snapshot));
    model_destroy(g_steal_pointer(&replica->loader.model));
}
