#include "base/archive/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 128 << 10 };

static char *path_of(const struct pack *pack, const char *name)
{
    return g_build_filename(pack->root, name, NULL);
}

static bool look_at(const char *path, const char *name, struct stat *status, struct error *error)
{
    return (*name ? lstat(path, status) : stat(path, status)) == 0 || error_system(error, "cannot read %.300s", path);
}

static bool can_travel(mode_t mode)
{
    return S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode);
}

/* ---- Listing */

static int is_not_dots(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int compare_names(const struct dirent **one, const struct dirent **other)
{
    return strcmp((*one)->d_name, (*other)->d_name);
}

static bool list(struct pack *pack, const char *name, struct error *error);

static bool list_folder(struct pack *pack, const char *name, const char *path, struct error *error)
{
    if (pack->on_folder && !pack->on_folder(pack, name, error))
        return false;
    struct dirent **entries;
    int count = scandir(path, &entries, is_not_dots, compare_names);
    if (count < 0)
        return error_system(error, "cannot read %.300s", path);
    bool is_listed = true;
    for (int i = 0; i < count; i++) {
        g_autofree char *inner = g_build_filename(name, entries[i]->d_name, NULL);
        is_listed = is_listed && (g_hash_table_contains(pack->left_out, inner) || list(pack, inner, error));
        free(entries[i]);
    }
    free((void *)entries);
    return is_listed;
}

static bool list(struct pack *pack, const char *name, struct error *error)
{
    g_autofree char *path = path_of(pack, name);
    struct stat status;
    if (!look_at(path, name, &status, error))
        return false;
    if (!can_travel(status.st_mode))
        return *name || error_invalid(error, NULL, "%.300s is neither a plain file nor a folder", path);
    if (*name || pack->top) {
        struct pack_item item = {g_strdup(name), S_ISREG(status.st_mode) ? status.st_size : 0};
        g_array_append_val(pack->items, item);
        pack->size_bytes += item.size_bytes;
    }
    return !S_ISDIR(status.st_mode) || list_folder(pack, name, path, error);
}

static void clear_item(void *item)
{
    g_free(((struct pack_item *)item)->name);
}

bool pack_list(struct pack *pack, struct error *error)
{
    pack->left_out = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    pack->items = g_array_new(FALSE, FALSE, sizeof(struct pack_item));
    g_array_set_clear_func(pack->items, clear_item);
    return list(pack, "", error);
}

void pack_release(struct pack *pack)
{
    g_clear_pointer(&pack->left_out, g_hash_table_unref);
    g_clear_pointer(&pack->items, g_array_unref);
}

/* ---- Writing */

struct writer {
    const struct pack *pack;
    struct archive *archive;
    struct archive_entry *entry;
    char *buffer;
    struct error *error;
    int fd;
    bool has_failed;
};

/* Closing an archive pads its last file and marks its end, and after a failure neither may leave. */
static la_ssize_t write_block(struct archive *archive, void *context, const void *block, size_t length)
{
    const struct writer *writer = context;
    ssize_t written = writer->has_failed ? -1 : TEMP_FAILURE_RETRY(write(writer->fd, block, length));
    if (written < 0)
        archive_set_error(archive, errno, "cannot write");
    return written;
}

static bool refuse_to_write(const struct writer *writer)
{
    errno = archive_errno(writer->archive);
    return error_system(writer->error, "cannot write the archive");
}

static bool write_header(const struct writer *writer, const char *name, const struct stat *status, const char *link)
{
    const char *top = writer->pack->top;
    g_autofree char *stored = g_build_filename(top ? top : "", name, NULL);
    struct archive_entry *entry = archive_entry_clear(writer->entry);
    archive_entry_copy_pathname(entry, stored);
    archive_entry_set_mode(entry, status->st_mode & (S_IFMT | ACCESSPERMS));
    archive_entry_set_size(entry, S_ISREG(status->st_mode) ? status->st_size : 0);
    archive_entry_set_mtime(entry, top ? MAX(status->st_mtime, 0) : 0, 0);
    if (link)
        archive_entry_copy_symlink(entry, link);
    return archive_write_header(writer->archive, entry) >= ARCHIVE_WARN || refuse_to_write(writer);
}

/* A file that grows meanwhile is taken as far as it went. One that shrinks cannot be. */
static bool write_contents(const struct writer *writer, const char *path, int fd, int64_t size_bytes)
{
    while (size_bytes > 0) {
        ssize_t length = read(fd, writer->buffer, (size_t)MIN(size_bytes, BLOCK_BYTES));
        if (length < 0)
            return error_system(writer->error, "cannot read %.300s", path);
        if (length == 0)
            return error_set(writer->error, ERROR_CONFLICT, "%.300s became shorter while it was being read", path);
        if (archive_write_data(writer->archive, writer->buffer, (size_t)length) != length)
            return refuse_to_write(writer);
        size_bytes -= length;
        if (writer->pack->on_bytes)
            writer->pack->on_bytes(writer->pack->context, (size_t)length);
    }
    return true;
}

static bool write_file(const struct writer *writer, const char *name, const char *path)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    bool is_written = fd >= 0 && fstat(fd, &status) == 0 ? write_header(writer, name, &status, NULL) &&
                                                               write_contents(writer, path, fd, status.st_size)
                                                         : error_system(writer->error, "cannot read %.300s", path);
    if (fd >= 0)
        close(fd);
    return is_written;
}

static bool write_item(const struct writer *writer, const char *name)
{
    g_autofree char *path = path_of(writer->pack, name);
    struct stat status;
    char link[PATH_MAX] = "";
    if (!look_at(path, name, &status, writer->error))
        return false;
    if (S_ISREG(status.st_mode))
        return write_file(writer, name, path);
    if (S_ISDIR(status.st_mode))
        return write_header(writer, name, &status, NULL);
    return readlink(path, link, sizeof link - 1) >= 0 ? write_header(writer, name, &status, link)
                                                      : error_system(writer->error, "cannot read %.300s", path);
}

bool pack_write(const struct pack *pack, int fd, struct error *error)
{
    g_autofree char *buffer = g_malloc(BLOCK_BYTES);
    struct writer writer = {pack, archive_write_new(), archive_entry_new(), buffer, error, fd};
    /* This format takes names as bytes, whatever the locale. */
    archive_write_set_format_gnutar(writer.archive);
    archive_write_set_bytes_per_block(writer.archive, BLOCK_BYTES);
    archive_write_set_bytes_in_last_block(writer.archive, 1);
    bool is_written =
        archive_write_open(writer.archive, &writer, NULL, write_block, NULL) == ARCHIVE_OK || refuse_to_write(&writer);
    for (guint i = 0; is_written && i < pack->items->len; i++)
        is_written = write_item(&writer, g_array_index(pack->items, struct pack_item, i).name);
    writer.has_failed = !is_written;
    if (archive_write_close(writer.archive) != ARCHIVE_OK && is_written)
        is_written = refuse_to_write(&writer);
    archive_write_free(writer.archive);
    archive_entry_free(writer.entry);
    return is_written;
}
