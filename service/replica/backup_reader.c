#include "service/replica/backup_reader.h"

#include "base/clock.h"
#include "base/text.h"
#include "service/model/user/upload.h"
#include "service/replica/parts.h"
#include "storage/snapshot/archive.h"
#include "storage/snapshot/counts.h"
#include "storage/snapshot/scan.h"

enum { PIECE_BYTES = 1 << 20, SNAPSHOTS_MAX = 10 };

struct upload_progress {
    int64_t wanted; /* parts, in the present snapshot */
    int64_t passed; /* parts that are in the file, or lost for good */
    bool was_missed;
};

struct backup_reader {
    struct operation operation;
    struct replica *replica;
    backup_piece_taker *take; /* NULL once it is to be destroyed */
    void *context;

    /* The rest is the thread's while the operation runs. */
    char cluster[STORE_CLUSTER_SIZE];
    GString *piece;
    struct store_archive_writer *writer;
    GHashTable *uploads; /* key to upload_progress, of every snapshot so far */
    unsigned snapshot_count;

    struct store_snapshot *snapshot;
    int64_t taken_at_ms;
    GQueue uploads_left; /* keys */
    bool is_outdated;    /* one of its uploads has gone */
    guint records_written;
    bool is_whole;
};

static void want_no_part(void *key G_GNUC_UNUSED, void *progress, void *context G_GNUC_UNUSED)
{
    ((struct upload_progress *)progress)->wanted = 0;
}

static void list_uploads(struct backup_reader *reader)
{
    g_hash_table_foreach(reader->uploads, want_no_part, NULL);
    const char *kind = record_kind_name(RECORD_UPLOAD);
    guint at = store_snapshot_find(reader->snapshot, kind), end = at + store_snapshot_count(reader->snapshot, kind);
    for (; at < end; at++) {
        const struct store_record *record = &g_array_index(reader->snapshot->records, struct store_record, at);
        char *key = g_strndup(record->key.data, record->key.length);
        if (!g_hash_table_contains(reader->uploads, key))
            g_hash_table_insert(reader->uploads, g_strdup(key), g_new0(struct upload_progress, 1));
        struct upload_progress *progress = g_hash_table_lookup(reader->uploads, key);
        progress->wanted = upload_count_parts_of_record(record->value);
        g_queue_push_tail(&reader->uploads_left, key);
    }
}

static bool take_snapshot(struct backup_reader *reader, struct store_connection *connection, struct error *error)
{
    if (reader->snapshot_count++ == SNAPSHOTS_MAX)
        return error_set(error, ERROR_UNAVAILABLE, "uploads come and go faster than the backup is read; try again");
    const char *parts = record_kind_name(RECORD_UPLOAD_PART);
    g_clear_pointer(&reader->snapshot, store_snapshot_free);
    if (!(reader->snapshot = store_snapshot_read_without(connection, reader->cluster, parts, error)) ||
        !store_counts_check_kind(connection, parts, error))
        return false;
    reader->taken_at_ms = clock_wall_ms();
    reader->is_outdated = false;
    list_uploads(reader);
    return true;
}

static void write_part(struct backup_reader *reader, const char *key, struct bytes value)
{
    struct store_record record = {record_kind_name(RECORD_UPLOAD_PART), store_word(key), value};
    store_archive_put(reader->writer, reader->piece, &record);
}

/* A part that a newer snapshot wants too, and that is missing again, has not been deleted but lost. Since the counts
 * agree, the operator has chosen to go on without it. */
static bool copy_next_part(struct backup_reader *reader, struct store_connection *connection, struct error *error)
{
    char *upload = g_queue_peek_head(&reader->uploads_left);
    struct upload_progress *progress = g_hash_table_lookup(reader->uploads, upload);
    if (progress->passed >= progress->wanted) {
        g_free(g_queue_pop_head(&reader->uploads_left));
        return true;
    }
    g_autofree char *hash = store_records_key(connection->store, record_kind_name(RECORD_UPLOAD_PART));
    g_autofree char *key = upload_part_key(&(struct upload){upload}, progress->passed);
    g_autoptr(redisReply) reply = store_call(connection, error, "HGET %s %s", hash, key);
    if (!reply)
        return false;
    if (reply_bytes(reply).length > 0) {
        write_part(reader, key, reply_bytes(reply));
    } else if (!progress->was_missed) {
        progress->was_missed = reader->is_outdated = true;
        g_free(g_queue_pop_head(&reader->uploads_left));
        return true;
    }
    progress->passed++;
    return true;
}

static void delete_unwanted_parts(void *upload, void *pointer, void *reader)
{
    const struct upload_progress *progress = pointer;
    for (int64_t part = progress->wanted; part < progress->passed; part++) {
        g_autofree char *key = upload_part_key(&(struct upload){upload}, part);
        write_part(reader, key, (struct bytes){0});
    }
}

static void write_next_record(struct backup_reader *reader)
{
    const GArray *records = reader->snapshot->records;
    if (reader->records_written < records->len) {
        store_archive_put(reader->writer, reader->piece,
                          &g_array_index(records, struct store_record, reader->records_written++));
        return;
    }
    g_hash_table_foreach(reader->uploads, delete_unwanted_parts, reader);
    store_archive_end(reader->writer, reader->piece, &reader->snapshot->meta, reader->taken_at_ms);
    g_clear_pointer(&reader->snapshot, store_snapshot_free);
    reader->is_whole = true;
}

static bool fill_piece(struct store_operation *operation, struct store_connection *connection, struct error *error)
{
    struct backup_reader *reader = CONTAINER_OF(operation, struct backup_reader, operation.store);
    g_string_truncate(reader->piece, 0);
    if (!reader->writer)
        reader->writer = store_archive_begin(reader->piece);
    bool goes_on = true;
    while (goes_on && reader->piece->len < PIECE_BYTES && !reader->is_whole) {
        if (reader->uploads_left.length > 0)
            goes_on = copy_next_part(reader, connection, error);
        else if (!reader->snapshot || reader->is_outdated)
            goes_on = take_snapshot(reader, connection, error);
        else
            write_next_record(reader);
    }
    return goes_on;
}

static enum role_event hand_over_piece(struct operation *operation)
{
    struct backup_reader *reader = CONTAINER_OF(operation, struct backup_reader, operation);
    reader->replica->backups--;
    if (reader->take)
        reader->take(reader->context, bytes_of(reader->piece), reader->is_whole,
                     operation->store.succeeded ? NULL : &operation->store.error);
    else
        backup_reader_destroy(reader);
    return ROLE_UNCHANGED;
}

struct backup_reader *backup_reader_create(struct replica *replica, backup_piece_taker *take, void *context)
{
    struct backup_reader *reader = g_new(struct backup_reader, 1);
    *reader = (struct backup_reader){.replica = replica,
                                     .take = take,
                                     .context = context,
                                     .piece = g_string_new(NULL),
                                     .uploads = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free)};
    g_strlcpy(reader->cluster, replica->state.cluster, sizeof reader->cluster);
    return reader;
}

void backup_reader_ask(struct backup_reader *reader)
{
    static const struct operation_type type = {THREAD_BACKUP, fill_piece, hand_over_piece};
    if (reader->operation.running)
        return;
    reader->replica->backups++;
    operation_start(&reader->replica->state, &reader->operation, &type);
}

void backup_reader_destroy(struct backup_reader *reader)
{
    reader->take = NULL;
    if (reader->operation.running)
        return;
    store_snapshot_free(reader->snapshot);
    store_archive_writer_free(reader->writer);
    g_queue_clear_full(&reader->uploads_left, g_free);
    g_hash_table_unref(reader->uploads);
    g_string_free(reader->piece, TRUE);
    g_free(reader);
}
