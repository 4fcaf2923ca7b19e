#include "service/replica/backup.h"

#include "base/clock.h"
#include "service/model/job/number.h"
#include "service/model/lifecycle/nodes.h"
#include "service/model/model.h"
#include "service/model/user/token.h"
#include "service/replica/core/records.h"
#include "storage/connection/fitness.h"
#include "storage/snapshot/archive.h"
#include "storage/snapshot/restore.h"

enum { LOADING_TIMEOUT_MS = 10000, LOADING_PAUSE_US = 20000 };

static struct store_snapshot *open_backup(struct bytes backup, struct backup_summary *summary, struct error *error)
{
    *summary = (struct backup_summary){0};
    struct store_snapshot *snapshot = store_archive_decode(backup, &summary->taken_at_ms, error);
    if (snapshot) {
        g_strlcpy(summary->cluster, snapshot->meta.cluster, sizeof summary->cluster);
        summary->records = snapshot->records->len;
    }
    return snapshot;
}

bool backup_check(struct bytes backup, struct backup_summary *summary, struct error *error)
{
    struct store_snapshot *snapshot = open_backup(backup, summary, error);
    bool is_sound = snapshot != NULL;
    store_snapshot_free(snapshot);
    return is_sound;
}

static gboolean cordon_each(void *name G_GNUC_UNUSED, void *node, void *model)
{
    node_cordon(model, node);
    return false;
}

static void add_record(void *snapshot, const struct record *record)
{
    struct store_record stored = records_to_store(record);
    store_snapshot_add(snapshot, &stored);
}

/* How many were given after the backup is unknown. Its age counts, so that a second restore skips further. */
static void skip_numbers(struct model *model, int64_t taken_at_ms)
{
    enum { SKIPPED_AT_LEAST = 1000000, SKIPPED_PER_SECOND = 10 };
    numbers_complete(model);
    numbers_advance(model, SIZE_MAX);
    uint64_t age_ms = (uint64_t)(model->now_ms - CLAMP(taken_at_ms, 0, model->now_ms));
    numbers_skip_to(model, model->last_number + SKIPPED_AT_LEAST + age_ms * SKIPPED_PER_SECOND / 1000);
}

/* Tasks that wait in the backup may have run since, so nothing is placed until the operator has looked. Its
 * tokens may have been revoked since, so they wait for the operator too. */
static bool await_operator(struct store_snapshot *snapshot, int64_t taken_at_ms, struct error *error)
{
    struct model *model = model_create(clock_wall_ms());
    bool loaded = records_load(model, snapshot, &(struct records_cursor){0}, SIZE_MAX, error);
    if (loaded) {
        g_tree_foreach(model->nodes, cordon_each, model);
        token_suspend_all_but_nodes(model);
        skip_numbers(model, taken_at_ms);
        changes_take(model, add_record, snapshot);
        store_snapshot_compact(snapshot);
    }
    model_destroy(model);
    return loaded;
}

/* A private Redis has only just been started, and may be reading its files. */
static bool connect_with_retries(struct store_connection *connection, struct error *error)
{
    int64_t deadline_ms = clock_monotonic_ms() + (connection->store->private_redis ? LOADING_TIMEOUT_MS : 0);
    while (!store_connect(connection, error)) {
        if (clock_monotonic_ms() >= deadline_ms)
            return false;
        g_usleep(LOADING_PAUSE_US);
    }
    return true;
}

static bool write_snapshot(const struct store_config *config, const struct store_snapshot *snapshot,
                           struct error *error)
{
    struct store_connection connection = {.store = store_open(config, error)};
    bool written = connection.store && connect_with_retries(&connection, error) &&
                   store_check_fitness(&connection, error) && store_restore(&connection, snapshot, error);
    store_disconnect(&connection);
    store_close(connection.store);
    return written;
}

bool backup_restore(const struct store_config *config, struct bytes backup, struct backup_summary *summary,
                    struct error *error)
{
    struct store_snapshot *snapshot = open_backup(backup, summary, error);
    bool restored =
        snapshot && await_operator(snapshot, summary->taken_at_ms, error) && write_snapshot(config, snapshot, error);
    store_snapshot_free(snapshot);
    return restored;
}
