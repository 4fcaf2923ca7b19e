#include "cli/commands/jobs/upload.h"

#include "base/clock.h"
#include "cli/commands/jobs/ignored.h"
#include "cli/remote.h"
#include "cli/text/progress.h"
#include "protocol/upload.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NAMED_FILES = 5, TAR_HEADER_BYTES = 512, PATIENCE_MS = 20000 };

static int compare_largest_first(const void *one, const void *other)
{
    const struct pack_item *first = one, *second = other;
    return (first->size_bytes < second->size_bytes) - (first->size_bytes > second->size_bytes);
}

/* Adds them to the error's message. Returns false. */
static bool name_largest_files(struct pack *pack, struct error *error)
{
    g_array_sort(pack->items, compare_largest_first);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < MIN(pack->items->len, NAMED_FILES); i++) {
        const struct pack_item *item = &g_array_index(pack->items, struct pack_item, i);
        g_autofree char *size = g_format_size_full((guint64)item->size_bytes, G_FORMAT_SIZE_IEC_UNITS);
        if (i == 0 || item->size_bytes > 0)
            g_string_append_printf(names, "%s%.100s (%s)", i ? ", " : "", item->name, size);
    }
    return error_set_code(error, error->kind, error->code,
                          "%s. The largest files are %s; name those that need not travel in .gitignore", error->message,
                          names->str);
}

static bool check_size(struct pack *pack, int64_t size_bytes, struct error *error)
{
    if (size_bytes <= UPLOAD_BYTES_MAX)
        return true;
    g_autofree char *size = g_format_size_full((guint64)size_bytes, G_FORMAT_SIZE_IEC_UNITS);
    error_set(error, ERROR_TOO_LARGE, "%.200s takes %s, and an upload is at most %d MiB", pack->root, size,
              UPLOAD_MIB_MAX);
    return name_largest_files(pack, error);
}

static GMappedFile *make_archive(struct pack *pack, struct error *error)
{
    if (!pack_list(pack, error) ||
        !check_size(pack, pack->size_bytes + (int64_t)pack->items->len * TAR_HEADER_BYTES, error))
        return NULL;
    int fd = memfd_create("upload", MFD_CLOEXEC);
    if (fd < 0) {
        error_system(error, "cannot pack %.200s", pack->root);
        return NULL;
    }
    GMappedFile *archive = NULL;
    if (pack_write(pack, fd, error) && check_size(pack, lseek(fd, 0, SEEK_END), error) &&
        !(archive = g_mapped_file_new_from_fd(fd, FALSE, NULL)))
        error_system(error, "cannot pack %.200s", pack->root);
    close(fd);
    return archive;
}

/* Returns how many parts the server has then, or -1. Once it has begun, an upload lasts through a failover. */
static int64_t put(struct invocation *invocation, GString *path, struct bytes body, struct error *error)
{
    remote_query(path, "user", invocation_text(invocation, "user"));
    int64_t deadline_ms = clock_monotonic_ms() + PATIENCE_MS;
    for (bool is_away = false;;) {
        g_autoptr(cJSON) answer =
            remote_call(invocation, &(struct client_request){"PUT", path->str, .body = body}, error);
        if (answer)
            return json_get_integer(answer, "received", 0);
        bool is_absent = g_str_equal(error->code, CLIENT_UNREACHABLE) || g_str_equal(error->code, CLIENT_UNTRUSTED);
        if ((is_absent && body.length == 0) || clock_monotonic_ms() >= deadline_ms ||
            !remote_wait_to_retry(error, &is_away))
            return -1;
    }
}

static bool send_archive(struct invocation *invocation, struct bytes archive, const char *digest, struct error *error)
{
    int64_t size_bytes = (int64_t)archive.length;
    g_autoptr(GString) path = g_string_new(NULL);
    g_string_printf(path, "/v1/uploads/%s?size=%" PRId64, digest, size_bytes);
    int64_t part = put(invocation, path, (struct bytes){"", 0}, error);
    struct progress progress = {"Uploading", size_bytes - MAX(part, 0) * UPLOAD_PART_BYTES};
    while (part >= 0 && part < upload_part_count(size_bytes)) {
        struct bytes bytes = {archive.data + part * UPLOAD_PART_BYTES, (size_t)upload_part_bytes(size_bytes, part)};
        g_string_printf(path, "/v1/uploads/%s/parts/%" PRId64, digest, part);
        part = put(invocation, path, bytes, error);
        progress_add(&progress, bytes.length);
    }
    progress_end(&progress, part >= 0);
    return part >= 0;
}

bool upload_for_jobs(struct invocation *invocation, cJSON *jobs, struct error *error)
{
    const char *folder = invocation_text(invocation, "upload");
    if (!folder)
        return true;
    if (invocation_text(invocation, "cwd"))
        return flag_misuse(error, "tasks start in a copy of what --upload sends; leave --cwd out");
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return error_invalid(error, NULL, "--upload takes a folder, and there is none at %s", folder);
    __attribute__((cleanup(pack_release))) struct pack pack = {folder, .on_folder = ignored_leave_out};
    g_autoptr(GMappedFile) file = make_archive(&pack, error);
    if (!file || (command_find_flag(invocation->command, "dry-run") && invocation_switch(invocation, "dry-run")))
        return file != NULL;
    struct bytes archive = {g_mapped_file_get_contents(file), g_mapped_file_get_length(file)};
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)archive.data, archive.length);
    if (!send_archive(invocation, archive, digest, error))
        return g_str_equal(error->code, "user_quota") && name_largest_files(&pack, error);
    for (cJSON *job = cJSON_IsArray(jobs) ? jobs->child : jobs; job; job = job->next) {
        if (!cJSON_IsObject(job))
            continue;
        cJSON_DeleteItemFromObjectCaseSensitive(job, "cwd");
        cJSON_DeleteItemFromObjectCaseSensitive(job, "upload");
        cJSON_AddStringToObject(job, "upload", digest);
    }
    return true;
}
