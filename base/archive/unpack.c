#include "base/archive/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 128 << 10 };

struct reader {
    const struct unpack *unpack;
    struct archive *archive;
    struct archive_entry *entry;
    const char *name; /* the entry's */
    time_t began;
    struct error *error;
};

/* A name within a folder. */
struct spot {
    int folder_fd;
    char leaf[NAME_MAX + 1]; /* empty for the folder itself */
};

static void close_spot(struct spot *spot)
{
    if (spot->folder_fd >= 0)
        close(spot->folder_fd);
}

static bool refuse_archive(const struct reader *reader)
{
    const char *cause = archive_error_string(reader->archive);
    return error_invalid(reader->error, NULL, "the archive is cut short or damaged (%s)",
                         cause ? cause : "no end mark");
}

static bool refuse_entry(const struct reader *reader, const char *fault)
{
    return error_invalid(reader->error, NULL, "\"%.300s\" in the archive %s", reader->name, fault);
}

static bool fail_to_make(const struct reader *reader)
{
    if (errno == EEXIST || errno == ENOTDIR || errno == ELOOP || errno == ENOENT || errno == EPERM)
        return refuse_entry(reader, "clashes with another name, or leads through a link");
    return error_system(reader->error, "cannot write \"%.300s\"", reader->name);
}

/* Makes the spot's leaf a folder, unless it is one, and moves into it. */
static bool descend(struct spot *spot, mode_t mode)
{
    if (mkdirat(spot->folder_fd, spot->leaf, mode | S_IRWXU) != 0 && errno != EEXIST)
        return false;
    int inner = openat(spot->folder_fd, spot->leaf, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (inner < 0)
        return false;
    close(spot->folder_fd);
    *spot = (struct spot){inner};
    return true;
}

static bool find_spot(const struct reader *reader, const char *name, struct spot *spot)
{
    if (name[0] == '/' || strlen(name) >= PATH_MAX)
        return refuse_entry(reader, name[0] == '/' ? "leads outside its folder" : "has too long a name");
    if ((spot->folder_fd = fcntl(reader->unpack->folder_fd, F_DUPFD_CLOEXEC, 0)) < 0)
        return fail_to_make(reader);
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    for (char **part = parts; *part; part++) {
        if (!**part || g_str_equal(*part, "."))
            continue;
        if (g_str_equal(*part, ".."))
            return refuse_entry(reader, "leads outside its folder");
        if (spot->leaf[0] && !descend(spot, ACCESSPERMS))
            return fail_to_make(reader);
        if (g_strlcpy(spot->leaf, *part, sizeof spot->leaf) > NAME_MAX)
            return refuse_entry(reader, "has too long a name");
    }
    return true;
}

static bool write_all(int fd, const char *data, size_t length)
{
    for (ssize_t written; length > 0; data += written, length -= (size_t)written)
        if ((written = write(fd, data, length)) < 0)
            return false;
    return true;
}

static bool fill_file(const struct reader *reader, int fd)
{
    const void *data;
    size_t length;
    la_int64_t offset, total = 0;
    int result;
    while ((result = archive_read_data_block(reader->archive, &data, &length, &offset)) == ARCHIVE_OK &&
           offset == total) {
        if (!write_all(fd, data, length))
            return fail_to_make(reader);
        total += (la_int64_t)length;
        if (reader->unpack->on_bytes)
            reader->unpack->on_bytes(reader->unpack->context, length);
    }
    if (result < ARCHIVE_OK)
        return refuse_archive(reader);
    if (result != ARCHIVE_EOF || total != archive_entry_size(reader->entry))
        return refuse_entry(reader, "is a sparse file");
    time_t changed = archive_entry_mtime(reader->entry);
    futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {changed ? changed : reader->began}});
    return true;
}

static bool make_file(const struct reader *reader, const struct spot *spot, mode_t mode)
{
    int fd = openat(spot->folder_fd, spot->leaf, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return fail_to_make(reader);
    bool is_filled = fill_file(reader, fd);
    bool is_closed = close(fd) == 0;
    return is_filled && (is_closed || fail_to_make(reader));
}

static bool make_hard_link(const struct reader *reader, const struct spot *spot, const char *target)
{
    __attribute__((cleanup(close_spot))) struct spot original = {-1};
    return find_spot(reader, target, &original) &&
           (linkat(original.folder_fd, original.leaf, spot->folder_fd, spot->leaf, 0) == 0 || fail_to_make(reader));
}

static bool make_entry(struct reader *reader)
{
    struct archive_entry *entry = reader->entry;
    __attribute__((cleanup(close_spot))) struct spot spot = {-1};
    if (!(reader->name = archive_entry_pathname(entry)))
        return error_invalid(reader->error, NULL, "the archive has a name that cannot be read");
    if (!find_spot(reader, reader->name, &spot))
        return false;
    mode_t mode = archive_entry_perm(entry) & ACCESSPERMS, type = archive_entry_filetype(entry);
    if (archive_entry_hardlink(entry))
        return make_hard_link(reader, &spot, archive_entry_hardlink(entry));
    if (type == AE_IFDIR)
        return !spot.leaf[0] || descend(&spot, mode) || fail_to_make(reader);
    if (type == AE_IFREG)
        return make_file(reader, &spot, mode);
    if (type == AE_IFLNK && archive_entry_symlink(entry))
        return symlinkat(archive_entry_symlink(entry), spot.folder_fd, spot.leaf) == 0 || fail_to_make(reader);
    return refuse_entry(reader, "is not a plain file, a folder or a link");
}

/* To libarchive, input that stops between two entries is an end too. It is one only if a mark was read there. */
static bool read_entries(struct reader *reader)
{
    struct archive *archive = reader->archive;
    int result;
    while ((result = archive_read_next_header(archive, &reader->entry)) == ARCHIVE_OK || result == ARCHIVE_WARN)
        if (!make_entry(reader))
            return false;
    return (result == ARCHIVE_EOF && archive_filter_bytes(archive, 0) > archive_read_header_position(archive)) ||
           refuse_archive(reader);
}

bool unpack_archive(const struct unpack *unpack, struct error *error)
{
    struct reader reader = {unpack, archive_read_new(), .began = time(NULL), .error = error};
    archive_read_support_format_tar(reader.archive);
    bool is_whole = archive_read_open_fd(reader.archive, unpack->archive_fd, BLOCK_BYTES) == ARCHIVE_OK
                        ? read_entries(&reader)
                        : refuse_archive(&reader);
    archive_read_free(reader.archive);
    for (char padding[4096]; is_whole && read(unpack->archive_fd, padding, sizeof padding) > 0;)
        continue;
    return is_whole;
}
