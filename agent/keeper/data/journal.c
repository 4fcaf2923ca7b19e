/* The file is a line that names its format, then records, each after its length and checksum, then zeros.
 *
 * Records overwrite zeros that were written ahead of them. Syncing one then changes no metadata, which makes it
 * several times faster, and a disk that has just filled up still has room for the ends of the running tasks. */
#include "agent/keeper/data/journal.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#define FORMAT_LINE "berth journal 1\n"

enum { ZEROS_BYTES = 128 * 1024 };

/* Little-endian. */
struct frame {
    uint32_t length, checksum;
};

struct journal {
    char *path;
    int fd;
    off_t end, size; /* of the records; of the file */
    GString *unwritten;
    bool has_unsynced;
};

static struct frame frame_of(struct bytes record)
{
    static const unsigned char key[crypto_shorthash_siphash24_KEYBYTES];
    unsigned char hash[crypto_shorthash_siphash24_BYTES];
    crypto_shorthash_siphash24(hash, (const unsigned char *)record.data, record.length, key);
    struct frame frame = {.length = GUINT32_TO_LE((uint32_t)record.length)};
    memcpy(&frame.checksum, hash, sizeof frame.checksum);
    return frame;
}

static bool take_record(struct bytes *rest, struct bytes *record)
{
    struct frame frame;
    if (rest->length < sizeof frame)
        return false;
    memcpy(&frame, rest->data, sizeof frame);
    *record = (struct bytes){rest->data + sizeof frame, GUINT32_FROM_LE(frame.length)};
    if (record->length == 0 || record->length > rest->length - sizeof frame ||
        frame_of(*record).checksum != frame.checksum)
        return false;
    *rest = (struct bytes){record->data + record->length, rest->length - sizeof frame - record->length};
    return true;
}

/* Makes `contents` the file, whole or not at all. */
static bool replace_file(struct journal *journal, const GString *contents, struct error *error)
{
    g_autoptr(GError) failure = NULL;
    if (!g_file_set_contents_full(journal->path, contents->str, (gssize)contents->len,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, &failure))
        return error_set(error, ERROR_SYSTEM, "cannot write the journal: %s", failure->message);
    if (journal->fd >= 0)
        close(journal->fd);
    journal->fd = open(journal->path, O_WRONLY | O_CLOEXEC);
    journal->end = journal->size = (off_t)contents->len;
    journal->has_unsynced = false;
    return journal->fd >= 0 || error_system(error, "cannot open the journal");
}

static bool load(struct journal *journal, void (*replay)(void *context, struct bytes record), void *context,
                 struct error *error)
{
    g_autofree char *contents = NULL;
    size_t length;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(journal->path, &contents, &length, &failure))
        return error_set(error, ERROR_SYSTEM, "cannot read the journal: %s", failure->message);
    if (!g_str_has_prefix(contents, FORMAT_LINE))
        return error_set(error, ERROR_CONFLICT,
                         "the journal is damaged, or a newer release wrote it: run that release, or give another "
                         "--data-dir");

    struct bytes rest = {contents + strlen(FORMAT_LINE), length - strlen(FORMAT_LINE)}, record;
    while (take_record(&rest, &record))
        replay(context, record);
    journal->end = (off_t)(length - rest.length);
    journal->size = (off_t)length;
    if (sodium_is_zero((const unsigned char *)rest.data, rest.length))
        return true;
    log_warn("the journal ends in a record that was cut short, which is dropped");
    journal->size = journal->end;
    return ftruncate(journal->fd, journal->end) == 0 || error_system(error, "cannot mend the journal");
}

struct journal *journal_open(const char *path, void (*replay)(void *context, struct bytes record), void *context,
                             struct error *error)
{
    struct journal *journal = g_new0(struct journal, 1);
    journal->path = g_strdup(path);
    journal->unwritten = g_string_new(NULL);
    journal->fd = open(path, O_WRONLY | O_CLOEXEC);
    bool is_new = journal->fd < 0 && errno == ENOENT;
    g_autoptr(GString) empty = g_string_new(FORMAT_LINE);
    if (is_new ? replace_file(journal, empty, error)
               : (journal->fd >= 0 || error_system(error, "cannot open the journal")) &&
                     load(journal, replay, context, error))
        return journal;
    journal_close(journal);
    return NULL;
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    if (journal->fd >= 0)
        close(journal->fd);
    g_string_free(journal->unwritten, TRUE);
    g_free(journal->path);
    g_free(journal);
}

void journal_add(struct journal *journal, struct bytes record)
{
    struct frame frame = frame_of(record);
    g_string_append_len(journal->unwritten, (const char *)&frame, sizeof frame);
    g_string_append_len(journal->unwritten, record.data, (gssize)record.length);
}

/* It is no failure if they do not fit: the records themselves may. */
static void write_zeros_ahead(struct journal *journal)
{
    if (journal->size - journal->end >= ZEROS_BYTES / 2)
        return;
    g_autofree char *zeros = g_malloc0(ZEROS_BYTES);
    ssize_t written = pwrite(journal->fd, zeros, ZEROS_BYTES, journal->size);
    journal->size += MAX(written, 0);
}

bool journal_write(struct journal *journal, struct error *error)
{
    while (journal->unwritten->len > 0) {
        ssize_t written = pwrite(journal->fd, journal->unwritten->str, journal->unwritten->len, journal->end);
        if (written < 0)
            return error_system(error, "cannot write the journal");
        g_string_erase(journal->unwritten, 0, written);
        journal->end += written;
        journal->size = MAX(journal->size, journal->end);
        journal->has_unsynced = true;
        write_zeros_ahead(journal);
    }
    return true;
}

bool journal_sync(struct journal *journal, struct error *error)
{
    if (!journal_write(journal, error))
        return false;
    if (journal->has_unsynced && fdatasync(journal->fd) != 0)
        return error_system(error, "cannot sync the journal");
    journal->has_unsynced = false;
    return true;
}

bool journal_is_synced(const struct journal *journal)
{
    return journal->unwritten->len == 0 && !journal->has_unsynced;
}

bool journal_rewrite(struct journal *journal, void (*fill)(void *context), void *context, struct error *error)
{
    GString *unwritten = journal->unwritten;
    g_autoptr(GString) contents = journal->unwritten = g_string_new(FORMAT_LINE);
    fill(context);
    journal->unwritten = unwritten;
    if (!replace_file(journal, contents, error))
        return false;
    g_string_truncate(unwritten, 0);
    return true;
}
