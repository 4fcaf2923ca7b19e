#include "service/replica/core/capacity.h"

#include <inttypes.h>

#include "service/model/model.h"
#include "storage/connection/sentinel.h"

/* Of `maxmemory`. At the high watermark, ended jobs are forgotten until use is back at the low one. */
enum { LOW_WATERMARK_PERCENT = 80, HIGH_WATERMARK_PERCENT = 85, FULL_PERCENT = 90 };

void capacity_note_written(struct store_capacity *capacity, size_t entry_bytes)
{
    /* Once in the log, and once as records. */
    capacity->written_bytes += 2 * (int64_t)entry_bytes;
}

bool capacity_has_room(const struct store_capacity *capacity, struct error *why)
{
    int64_t used_bytes = capacity->memory.used_bytes + capacity->written_bytes;
    int64_t limit_bytes = capacity->memory.limit_bytes;
    if (limit_bytes == 0 || used_bytes < limit_bytes / 100 * FULL_PERCENT)
        return true;
    return error_set_code(why, ERROR_UNAVAILABLE, "store_full",
                          "%s is full: it uses %" PRId64 " KiB of its maxmemory of %" PRId64
                          " KiB, and takes no new jobs above %d%%. Cancel some jobs, or raise maxmemory",
                          capacity->state->store->name, used_bytes / 1024, limit_bytes / 1024, FULL_PERCENT);
}

static bool run_probe(struct store_operation *operation, struct store_connection *connection, struct error *error)
{
    struct memory_probe *probe = CONTAINER_OF(operation, struct memory_probe, operation.store);
    /* A primary that Sentinel has replaced while it lives gives no sign of that itself. */
    if (connection->store->url->master)
        sentinel_find_primary(connection->store, &(struct store_primary){0}, error);
    return store_info_memory(connection, &probe->memory, error);
}

static int64_t excess_bytes(const struct store_memory *memory)
{
    int64_t percent_bytes = memory->limit_bytes / 100;
    bool is_high = percent_bytes > 0 && memory->used_bytes >= HIGH_WATERMARK_PERCENT * percent_bytes;
    return is_high ? memory->used_bytes - LOW_WATERMARK_PERCENT * percent_bytes : 0;
}

static enum role_event finish_probe(struct operation *operation)
{
    struct store_capacity *capacity = CONTAINER_OF(operation, struct store_capacity, probe.operation);
    struct replica_state *state = capacity->state;
    operation->next_ms = state->clock.now_ms + LOOP_TICK_MS;
    capacity->written_bytes -= capacity->probe.written_bytes;
    if (operation->store.succeeded) {
        capacity->memory = capacity->probe.memory;
        if (state->model)
            model_make_room(state->model, excess_bytes(&capacity->memory));
    }
    return ROLE_UNCHANGED;
}

void capacity_step(struct store_capacity *capacity)
{
    static const struct operation_type type = {THREAD_WATCH, run_probe, finish_probe};
    struct memory_probe *probe = &capacity->probe;
    if (capacity->memory.limit_bytes && capacity->written_bytes > capacity->memory.limit_bytes / 100)
        probe->operation.next_ms = 0;
    if (operation_is_due(capacity->state, &probe->operation)) {
        probe->written_bytes = capacity->written_bytes;
        operation_start(capacity->state, &probe->operation, &type);
    }
}
