#include "service/replica/backup.h"

#include "base/clock.h"
#include "service/model/lifecycle/nodes.h"
#include "service/model/user/token.h"
#include "service/replica/parts.h"
#include "storage/connection/fitness.h"
#include "storage/snapshot/archive.h"
#include "storage/snapshot/restore.h"
#include "storage/snapshot/scan.h"

enum { LOADING_TIMEOUT_MS = 10000, LOADING_PAUSE_US = 20000 };

struct backup_read {
    struct operation operation;
    char cluster[STORE_CLUSTER_SIZE];
    GBytes *archive;
    struct replica *replica;
    backup_taken *taken;
    void *context;
};

static bool run_read(struct store_operation *operation, struct store_connection *connection, struct error *error)
{
    struct backup_read *read = CONTAINER_OF(operation, struct backup_read, operation.store);
    struct store_snapshot *snapshot = store_snapshot_read(connection, read->cluster, error);
    if (!snapshot)
        return false;
    read->archive = store_archive_encode(snapshot, clock_wall_ms());
    store_snapshot_free(snapshot);
    return true;
}

static enum role_event finish_read(struct operation *operation)
{
    g_autofree struct backup_read *read = CONTAINER_OF(operation, struct backup_read, operation);
    read->replica->backups--;
    read->taken(read->context, read->archive, operation->store.succeeded ? NULL : &operation->store.error);
    return ROLE_UNCHANGED;
}

void backup_take(struct replica *replica, backup_taken *taken, void *context)
{
    static const struct operation_type type = {THREAD_BACKUP, run_read, finish_read};
    struct backup_read *read = g_new(struct backup_read, 1);
    *read = (struct backup_read){.replica = replica, .taken = taken, .context = context};
    g_strlcpy(read->cluster, replica->state.cluster, sizeof read->cluster);
    replica->backups++;
    operation_start(&replica->state, &read->operation, &type);
}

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

/* Tasks that wait in the backup may have run since, so nothing is placed until the operator has looked. Its
 * tokens may have been revoked since, so they wait for the operator too. */
static bool await_operator(struct store_snapshot *snapshot, struct error *error)
{
    struct model *model = model_create(clock_wall_ms());
    bool loaded = records_load(model, snapshot, &(struct records_cursor){0}, SIZE_MAX, error);
    if (loaded) {
        g_tree_foreach(model->nodes, cordon_each, model);
        token_suspend_all_but_nodes(model);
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
    bool restored = snapshot && await_operator(snapshot, error) && write_snapshot(config, snapshot, error);
    store_snapshot_free(snapshot);
    return restored;
}
