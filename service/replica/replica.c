#include <inttypes.h>

#include "base/clock.h"
#include "service/replica/core/state.h"
#include "service/replica/core/workers.h"
#include "storage/connection/fitness.h"

enum { STOP_PATIENCE_MS = 2500 };

/* A Redis that is out of reach now is vetted when the state is loaded from it. */
static bool vet_store(struct store *store, struct error *error)
{
    struct store_connection connection = {.store = store};
    bool is_fit =
        !store_connect(&connection, error) || store_check_fitness(&connection, error) || error->kind != ERROR_INVALID;
    store_disconnect(&connection);
    return is_fit;
}

static GPtrArray *new_letters(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

struct replica *replica_create(const struct replica_config *config, const struct replica_hooks *hooks,
                               struct error *error)
{
    struct replica *replica = g_new0(struct replica, 1);
    replica->hooks = *hooks;
    replica->id = store_new_id();
    g_snprintf(replica->id_text, sizeof replica->id_text, "%016" PRIx64, replica->id);
    replica->now_ms = clock_monotonic_ms();
    replica->leader.retention = (struct retention){config->keep_finished_ms, (uint64_t)config->keep_finished_tasks};
    replica->leader.collection.letters = new_letters();
    replica->forward.post.letters = new_letters();
    replica->follower.tail.entries = g_ptr_array_new_with_free_func(store_entry_free);
    replica->writer.draft = g_string_new(NULL);
    stages_init(&replica->stages);
    liveness_init(&replica->liveness, config->node_timeout_ms);
    relay_init(replica);

    if (!(replica->tray = store_completions_create(error)) || !(replica->store = store_open(&config->store, error)) ||
        !vet_store(replica->store, error)) {
        replica_destroy(replica);
        return NULL;
    }
    replica->pool = pool_create(MAX(config->workers, 1));
    return replica;
}

void replica_stop(struct replica *replica)
{
    core_tick(replica);
    core_wake(replica);
    if (!replica->stop_by_ms)
        replica->stop_by_ms = replica->now_ms + STOP_PATIENCE_MS;
}

bool replica_stopped(const struct replica *replica)
{
    bool holds_lease = replica->role == REPLICA_LEADING || replica->role == REPLICA_CLAIMING;
    bool gives_up = replica->now_ms >= replica->stop_by_ms || health_refuses(replica);
    return replica->stop_by_ms && list_is_empty(&replica->stages.by_age) && replica->backups == 0 &&
           (!holds_lease || gives_up);
}

void replica_destroy(struct replica *replica)
{
    if (!replica)
        return;
    if (replica->store)
        store_interrupt(replica->store);
    for (unsigned lane = 0; lane < LANE_COUNT; lane++)
        store_thread_destroy(replica->lanes[lane]);
    core_drop_memory(replica);
    loader_end(replica);
    follower_end(replica);
    leader_end(replica);
    relay_release(&replica->relay);
    store_snapshot_free(replica->loader.fetch.snapshot);
    store_entry_free(replica->writer.shipment.commit.entry);
    g_string_free(replica->writer.draft, true);
    g_ptr_array_unref(replica->follower.tail.entries);
    g_ptr_array_unref(replica->forward.post.letters);
    g_ptr_array_unref(replica->leader.collection.letters);
    pool_destroy(replica->pool);
    store_completions_destroy(replica->tray);
    store_close(replica->store);
    g_free(replica);
}

int replica_fd(const struct replica *replica)
{
    return store_completions_fd(replica->tray);
}

int replica_timeout_ms(const struct replica *replica)
{
    return (int)MAX(replica->wake_at_ms - replica->now_ms, 0);
}

void replica_step(struct replica *replica)
{
    core_tick(replica);
    replica->wake_at_ms = replica->now_ms + ERRAND_TICK_MS;
    if (replica->model)
        model_set_time(replica->model, clock_wall_ms());
    /* Cuts short the backups that are still being read. */
    if (replica->stop_by_ms && core_is_due(replica, replica->stop_by_ms))
        store_interrupt(replica->store);

    errand_collect(replica);
    loader_step(replica);
    follower_step(replica);
    liveness_step(replica);
    leader_step(replica);
    writer_step(replica);
    relay_step(replica);
    health_step(replica);
    stages_step(replica);
}

struct model *replica_model(const struct replica *replica)
{
    return replica->model;
}

struct scheduler *replica_scheduler(const struct replica *replica)
{
    return replica->scheduler;
}

bool replica_ready(const struct replica *replica, struct error *why)
{
    if (replica->stop_by_ms)
        return why && error_set(why, ERROR_UNAVAILABLE, "this server is stopping; try another");
    if (replica->role == REPLICA_LOADING || health_is_out(replica))
        return why && health_explain(replica, why);
    if (!replica->role_is_settled)
        return why && error_set(why, ERROR_UNAVAILABLE, "this replica has loaded the state, and is about to serve");
    return relay_is_ready(replica, why);
}

bool replica_leads(const struct replica *replica)
{
    return replica->role == REPLICA_LEADING;
}

const char *replica_id(const struct replica *replica)
{
    return replica->id_text;
}

const char *replica_cluster(const struct replica *replica)
{
    return replica->cluster;
}
