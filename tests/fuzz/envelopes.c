/* What records travel in: an entry of the log, and a backup. The backup gets a true digest, or no input would pass. */
#include <sodium.h>

#include "fuzz/support/fuzz.h"
#include "storage/log/entry.h"
#include "storage/snapshot/archive.h"

static void read_backup(const uint8_t *data, size_t size)
{
    g_autoptr(GString) file = g_string_append_len(g_string_new("berth-backup 1\n"), (const char *)data, (gssize)size);
    unsigned char digest[crypto_generichash_BYTES];
    crypto_generichash(digest, sizeof digest, (const unsigned char *)file->str, file->len, NULL, 0);
    g_string_append_len(file, (const char *)digest, sizeof digest);

    struct error error;
    int64_t taken_at_ms = 0;
    struct store_snapshot *snapshot = store_archive_decode(bytes_of(file), &taken_at_ms, &error);
    if (!snapshot)
        return;
    g_autoptr(GBytes) written = store_archive_encode(snapshot, taken_at_ms);
    struct bytes copy = {g_bytes_get_data(written, NULL), g_bytes_get_size(written)};
    struct store_snapshot *again = store_archive_decode(copy, &taken_at_ms, &error);
    g_assert(again && again->records->len == snapshot->records->len);
    store_snapshot_free(again);
    store_snapshot_free(snapshot);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    int64_t taken_at_ms;
    store_entry_free(store_entry_decode(g_string_new_len((const char *)data, (gssize)size)));
    store_snapshot_free(store_archive_decode((struct bytes){(const char *)data, size}, &taken_at_ms, &error));
    read_backup(data, size);
    return 0;
}
