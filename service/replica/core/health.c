#include <inttypes.h>

#include "base/log.h"
#include "service/model/model.h"
#include "service/replica/core/state.h"
#include "storage/connection/sentinel.h"

enum {
    PROMPT_MS = 250,
    /* With the tick that may pass before the doubt begins, this makes 2 s. */
    OUT_MS = 1500,
    /* Of `maxmemory`. From CROWDED down to ROOMY ended jobs are forgotten, so that it seldom comes to refusing new
       ones. */
    ROOMY_PERCENT = 80,
    CROWDED_PERCENT = 85,
    FULL_PERCENT = 90,
    /* One outage may show itself by turns as several failures, ten times a second. */
    LOG_PAUSE_MS = 2000,
};

void health_note_asked(struct replica *replica)
{
    if (!replica->health.doubted_since_ms)
        replica->health.doubted_since_ms = replica->now_ms;
}

static void note_failure(struct health *health, const struct error *failure, int64_t now_ms)
{
    guint hash = g_str_hash(failure->message);
    if (!health->failing || (hash != health->logged_hash && now_ms - health->logged_ms >= LOG_PAUSE_MS)) {
        log_warn("%s", failure->message);
        health->logged_hash = hash;
        health->logged_ms = now_ms;
    }
    health->failing = true;
    health->failure = *failure;
    health->failure.kind = ERROR_UNAVAILABLE;
    health->failure.field[0] = '\0';
}

void health_note_answered(struct replica *replica, const struct error *failure)
{
    struct health *health = &replica->health;
    if (failure) {
        health_note_asked(replica);
        note_failure(health, failure, replica->now_ms);
        return;
    }
    if (health->failing)
        log_info("%s serves again", replica->store->name);
    if (health_is_out(replica) && replica->role != REPLICA_LOADING) {
        health->recovered_ms = replica->now_ms;
        liveness_restart(replica);
    }
    health->doubted_since_ms = 0;
    health->failing = false;
}

void health_excuse(struct replica *replica, int64_t stall_ms)
{
    if (replica->health.doubted_since_ms && !replica->health.failing)
        replica->health.doubted_since_ms += stall_ms;
}

static int64_t doubt_ms(const struct replica *replica)
{
    return replica->health.doubted_since_ms ? replica->now_ms - replica->health.doubted_since_ms : 0;
}

bool health_is_prompt(const struct replica *replica)
{
    return !replica->health.failing && doubt_ms(replica) < PROMPT_MS;
}

bool health_is_out(const struct replica *replica)
{
    return doubt_ms(replica) >= OUT_MS;
}

bool health_refuses(const struct replica *replica)
{
    return replica->health.failing && health_is_out(replica);
}

bool health_explain(const struct replica *replica, struct error *error)
{
    if (replica->health.failing) {
        *error = replica->health.failure;
        return false;
    }
    if (replica->role == REPLICA_LOADING)
        return error_set(error, ERROR_UNAVAILABLE, "this replica is loading the state from %s", replica->store->name);
    return error_set(error, ERROR_UNAVAILABLE, "%s has not answered for %" PRId64 " ms", replica->store->name,
                     doubt_ms(replica));
}

void health_note_written(struct replica *replica, size_t bytes)
{
    /* Once in the log, and once as records. */
    replica->health.written_bytes += 2 * (int64_t)bytes;
}

bool replica_has_room(const struct replica *replica, struct error *why)
{
    const struct health *health = &replica->health;
    int64_t used_bytes = health->memory.used_bytes + health->written_bytes, limit_bytes = health->memory.limit_bytes;
    if (limit_bytes == 0 || used_bytes < limit_bytes / 100 * FULL_PERCENT)
        return true;
    return error_set_code(why, ERROR_UNAVAILABLE, "store_full",
                          "%s is full: it uses %" PRId64 " KiB of its maxmemory of %" PRId64
                          " KiB, and takes no new jobs above %d%%. Cancel some jobs, or raise maxmemory",
                          replica->store->name, used_bytes / 1024, limit_bytes / 1024, FULL_PERCENT);
}

static bool run_watch(struct store_operation *errand, struct store_connection *connection, struct error *error)
{
    struct watch *watch = CONTAINER_OF(errand, struct watch, errand.store);
    /* A primary that Sentinel has replaced while it lives gives no sign of that itself. */
    if (connection->store->url->master)
        sentinel_find_primary(connection->store, &(struct store_primary){0}, error);
    return store_info_memory(connection, &watch->memory, error);
}

static int64_t excess_bytes(const struct store_memory *memory)
{
    int64_t percent_bytes = memory->limit_bytes / 100;
    bool is_crowded = percent_bytes > 0 && memory->used_bytes >= CROWDED_PERCENT * percent_bytes;
    return is_crowded ? memory->used_bytes - ROOMY_PERCENT * percent_bytes : 0;
}

static void take_watch(struct replica *replica, struct errand *errand)
{
    struct health *health = &replica->health;
    errand->next_ms = replica->now_ms + ERRAND_TICK_MS;
    health->written_bytes -= health->watch.written_bytes;
    if (!errand->store.succeeded)
        return;
    health->memory = health->watch.memory;
    if (replica->model)
        model_make_room(replica->model, excess_bytes(&health->memory));
}

void health_step(struct replica *replica)
{
    static const struct errand_type watch = {LANE_WATCH, run_watch, take_watch};
    struct health *health = &replica->health;
    if (health->doubted_since_ms)
        core_is_due(replica, health->doubted_since_ms + OUT_MS);
    if (health->memory.limit_bytes && health->written_bytes > health->memory.limit_bytes / 100)
        health->watch.errand.next_ms = 0;
    if (errand_is_due(replica, &health->watch.errand)) {
        health->watch.written_bytes = health->written_bytes;
        errand_send(replica, &health->watch.errand, &watch);
    }
}
