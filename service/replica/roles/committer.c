#include "base/clock.h"
#include "service/replica/core/state.h"
#include "storage/connection/fitness.h"

enum {
    FULL_BYTES = 8 << 20,
    SPAN_BYTES = 16 << 20,
    SPAN_MS = 10000,
    /* A span's greatest share of Redis's `maxmemory`. */
    SPAN_DIVISOR = 20,
};

bool writer_is_full(const struct replica *replica)
{
    const struct writer *writer = &replica->writer;
    return changes_count(replica->model) >= WRITER_FULL_RECORDS ||
           writer->draft->len + writer->request_bytes >= FULL_BYTES;
}

struct list *writer_stage_of_memory(struct replica *replica)
{
    if (changes_count(replica->model) > 0)
        return &replica->stages.unsealed;
    return replica->writer.shipment.commit.entry ? &replica->stages.sealed : &replica->stages.answered;
}

static bool run_commit(struct store_operation *errand, struct store_connection *connection, struct error *error)
{
    struct shipment *shipment = CONTAINER_OF(errand, struct shipment, errand.store);
    return store_check_fitness(connection, error) &&
           store_commit(connection, &shipment->commit, &shipment->outcome, error);
}

static void land_claim(struct replica *replica, const struct store_entry *entry)
{
    if (replica->writer.shipment.outcome != STORE_COMMITTED) {
        replica->role = REPLICA_FOLLOWING;
        follower_note_claim_lost(replica);
        return;
    }
    replica->position = entry->position;
    core_lead(replica);
    core_report_changed(replica, entry);
    core_report_committed(replica);
}

static void land_fenced(struct replica *replica)
{
    const struct shipment *shipment = &replica->writer.shipment;
    if (shipment->outcome == STORE_FORGOTTEN && shipment->in_doubt)
        LIST_EACH(struct replica_request, request, &replica->stages.sealed, stage)
            if (request->access == REPLICA_WRITE)
                list_append(&replica->stages.in_doubt, &request->stage);
    core_reload(replica, "this replica no longer leads: the store has moved on without it");
}

static void land_committed(struct replica *replica, const struct store_entry *entry)
{
    stages_move(&replica->stages.sealed, &replica->stages.answered);
    if (!entry)
        return;
    replica->position = entry->position;
    core_report_time(replica, REPLICA_COMMIT, replica->writer.shipment.sealed_us);
    core_report_committed(replica);
    if (entry->resigns)
        core_step_down(replica);
}

static void land(struct replica *replica, struct errand *errand)
{
    struct shipment *shipment = &replica->writer.shipment;
    if (!errand->store.succeeded) {
        /* Even Redis's "no" leaves doubt, as it may have come from the WAIT after the script. */
        shipment->in_doubt = true;
        return;
    }
    shipment->pending = false;
    struct store_entry *entry = g_steal_pointer(&shipment->commit.entry);
    if (replica->role == REPLICA_CLAIMING)
        land_claim(replica, entry);
    else if (shipment->outcome == STORE_COMMITTED)
        land_committed(replica, entry);
    else
        land_fenced(replica);
    store_entry_free(entry);
}

static const struct errand_type commit_type = {LANE_COMMIT, run_commit, land, .vital = true};

static void launch(struct replica *replica, struct store_commit commit)
{
    struct shipment *shipment = &replica->writer.shipment;
    if (commit.lease != STORE_LEASE_KEEP)
        replica->writer.renew_at_ms = replica->now_ms + ERRAND_TICK_MS;
    shipment->commit = commit;
    shipment->pending = true;
    shipment->in_doubt = false;
    shipment->sealed_us = clock_monotonic_us();
    errand_send(replica, &shipment->errand, &commit_type);
}

void writer_claim(struct replica *replica)
{
    struct writer *writer = &replica->writer;
    replica->role = REPLICA_CLAIMING;
    writer->mark.sequence = replica->position.sequence;
    writer->mark.set_ms = replica->now_ms;
    writer->mark.bytes_since = 0;
    launch(replica, (struct store_commit){
                        .expected_head = replica->position,
                        .entry = store_entry_seal(g_string_new(NULL), replica->position, store_new_id(), false),
                        .lease = replica->store->private_redis ? STORE_LEASE_TAKE : STORE_LEASE_CLAIM,
                    });
}

/* Returns the sequence below which the log may now be trimmed, or 0. */
static uint64_t advance_mark(struct replica *replica, size_t entry_bytes)
{
    struct writer *writer = &replica->writer;
    int64_t limit_bytes = replica->health.memory.limit_bytes;
    int64_t span_bytes = limit_bytes ? MIN(limit_bytes / SPAN_DIVISOR, SPAN_BYTES) : SPAN_BYTES;
    writer->mark.bytes_since += (int64_t)entry_bytes;
    if (writer->mark.bytes_since < span_bytes && replica->now_ms - writer->mark.set_ms < SPAN_MS)
        return 0;
    uint64_t trim_below = writer->mark.sequence;
    writer->mark.sequence = replica->position.sequence + 1;
    writer->mark.set_ms = replica->now_ms;
    writer->mark.bytes_since = 0;
    return trim_below;
}

static void put_record(void *draft, const struct record *record)
{
    struct store_record stored = records_to_store(record);
    store_entry_put_record(draft, &stored);
}

static void seal(struct replica *replica, bool resigns)
{
    struct writer *writer = &replica->writer;
    struct store_commit commit = {.expected_head = replica->position};
    changes_take(replica->model, put_record, writer->draft);
    size_t bytes = writer->draft->len;
    if (bytes > 0 || resigns) {
        commit.entry = store_entry_seal(writer->draft, replica->position, replica->position.leadership, resigns);
        writer->draft = g_string_new(NULL);
    }
    /* A commit that only confirms reads writes nothing, and so costs Redis no sync. */
    if (commit.entry || replica->now_ms >= writer->renew_at_ms) {
        commit.lease = resigns ? STORE_LEASE_FREE : STORE_LEASE_TAKE;
        commit.trim_below = advance_mark(replica, bytes);
    }
    writer->request_bytes = 0;
    writer->sealed_count++;
    health_note_written(replica, bytes);
    stages_move(&replica->stages.unsealed, &replica->stages.sealed);
    launch(replica, commit);
    if (commit.entry)
        core_report_changed(replica, commit.entry);
}

void writer_step(struct replica *replica)
{
    struct writer *writer = &replica->writer;
    if (writer->shipment.pending) {
        if (errand_is_due(replica, &writer->shipment.errand))
            errand_send(replica, &writer->shipment.errand, &commit_type);
        return;
    }
    if (replica->role != REPLICA_LEADING)
        return;
    bool resigns =
        replica->stop_by_ms && list_is_empty(&replica->stages.writes) && list_is_empty(&replica->stages.reads);
    if (resigns || changes_count(replica->model) > 0 || writer->draft->len > 0 ||
        !list_is_empty(&replica->stages.unsealed) || core_is_due(replica, writer->renew_at_ms))
        seal(replica, resigns);
}

void writer_end(struct replica *replica)
{
    g_string_truncate(replica->writer.draft, 0);
    replica->writer.request_bytes = 0;
    stages_restart(replica, &replica->stages.sealed);
    stages_restart(replica, &replica->stages.unsealed);
}
