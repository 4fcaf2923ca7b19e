#include "storage/private_redis/aof.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"

/* The file is a run of commands in Redis's protocol: "*2\r\n$3\r\nDEL\r\n$1\r\nk\r\n". Reading stops at the first byte
 * that does not fit. If that is the end, the last command is torn; otherwise the file is damaged. */
struct reader {
    const char *at, *end;
};

static bool skip_text(struct reader *reader, const char *text)
{
    for (; *text; text++, reader->at++)
        if (reader->at == reader->end || *reader->at != *text)
            return false;
    return true;
}

static bool read_size(struct reader *reader, const char *sign, size_t *size)
{
    if (!skip_text(reader, sign))
        return false;
    for (*size = 0; reader->at < reader->end && g_ascii_isdigit(*reader->at) && *size < G_MAXINT32; reader->at++)
        *size = *size * 10 + (size_t)(*reader->at - '0');
    return skip_text(reader, "\r\n");
}

static bool read_command(struct reader *reader, struct bytes *name)
{
    size_t count, length;
    if (!read_size(reader, "*", &count))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!read_size(reader, "$", &length))
            return false;
        if (i == 0)
            *name = (struct bytes){reader->at, length};
        reader->at += MIN(length, (size_t)(reader->end - reader->at));
        if (!skip_text(reader, "\r\n"))
            return false;
    }
    return true;
}

static bool is_named(struct bytes name, const char *text)
{
    return name.length == strlen(text) && g_ascii_strncasecmp(name.data, text, name.length) == 0;
}

size_t aof_length_to_keep(struct bytes file)
{
    if (file.length == 0 || file.data[file.length - 1] == '\n')
        return file.length;
    struct reader reader = {file.data, file.data + file.length};
    while (reader.end > reader.at && reader.end[-1] == '\0')
        reader.end--;

    size_t whole = 0;
    bool in_transaction = false;
    for (struct bytes name = {0}; read_command(&reader, &name);) {
        in_transaction = in_transaction ? !is_named(name, "exec") : is_named(name, "multi");
        if (!in_transaction)
            whole = (size_t)(reader.at - file.data);
    }
    return reader.at == reader.end ? whole : file.length;
}

/* The manifest lists the files in order, in lines such as "file appendonly.aof.1.incr.aof seq 1 type i". NULL if there
 * is none yet. */
static char *find_newest(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "appendonlydir", "appendonly.aof.manifest", NULL);
    g_autofree char *manifest = NULL;
    if (!g_file_get_contents(path, &manifest, NULL, NULL))
        return NULL;
    char *newest = NULL;
    g_auto(GStrv) lines = g_strsplit(manifest, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 3);
        if (g_str_has_prefix(*line, "file ") && g_str_has_suffix(*line, " type i")) {
            g_free(newest);
            newest = g_build_filename(folder, "appendonlydir", words[1], NULL);
        }
    }
    return newest;
}

bool aof_repair(const char *folder, struct error *error)
{
    g_autofree char *path = find_newest(folder);
    g_autoptr(GMappedFile) mapped = path ? g_mapped_file_new(path, false, NULL) : NULL;
    if (!mapped)
        return true; /* Redis will say if it misses a file. */
    struct bytes file = {g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped)};
    size_t kept = aof_length_to_keep(file);
    if (kept == file.length)
        return true;

    g_autofree char *copy = g_strdup_printf("%s/torn-%" G_GINT64_FORMAT ".aof", folder, clock_wall_ms());
    g_autoptr(GError) failure = NULL;
    if (!g_file_set_contents_full(copy, file.data + kept, (gssize)(file.length - kept),
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, &failure))
        return error_set(error, ERROR_SYSTEM, "cannot keep a copy of the torn end of %s: %s", path, failure->message);
    if (truncate(path, (off_t)kept) != 0)
        return error_system(error, "cannot cut the torn end off %s", path);
    log_warn("%s ended in a write that was torn, as by a power cut; moved its last %zu bytes to %s", path,
             file.length - kept, copy);
    return true;
}
