#include "agent/attempts/uploads.h"

#include "base/text.h"
#include "protocol/upload.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "uploads"
#define KEPT_BYTES (INT64_C(2) << 30)

/* One that was used within the last sweep's time may still be on its way to the keeper. */
enum { SWEEP_S = 300, KEPT_S = 24 * 3600, RETRY_MS = 500 };

struct fetch {
    struct client *client;
    char *attempt; /* for which the server is asked */
    char *route, *digest, *path;
    int wake_fd;
    GThread *thread;
    atomic_bool must_stop, has_ended;
    bool is_taken; /* uploads_advance() has seen it end, and the next call frees it */
    bool is_whole;
    struct error error;
};

struct uploads {
    const struct client *client;
    const char *node;
    char *folder;
    int wake_fd;
    GHashTable *fetches; /* by their files' names */
    int64_t sweep_due_ms;
};

/* ---- In a thread */

/* The server's absence is waited out, as nothing could be reported to it meanwhile. */
static struct client_call *fetch_part(struct fetch *fetch, int part)
{
    g_autofree char *path = g_strdup_printf("%s?part=%d", fetch->route, part);
    while (!fetch->must_stop) {
        struct client_call *call = client_start(fetch->client, &(struct client_request){.path = path});
        while (!client_call_is_done(call) && !fetch->must_stop)
            client_wait(fetch->client, NULL, 0, RETRY_MS);
        if (!fetch->must_stop && client_call_result(call, NULL, &fetch->error))
            return call;
        client_call_free(call);
        if (fetch->error.kind != ERROR_UNAVAILABLE)
            return NULL;
        client_wait(fetch->client, NULL, 0, RETRY_MS);
    }
    return NULL;
}

static bool fetch_parts(struct fetch *fetch, FILE *file)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    size_t length = UPLOAD_PART_BYTES;
    for (int part = 0; length == UPLOAD_PART_BYTES; part++) {
        struct client_call *call = fetch_part(fetch, part);
        if (!call)
            return false;
        struct bytes bytes = client_call_body(call);
        length = bytes.length;
        g_checksum_update(digest, (const guchar *)bytes.data, (gssize)length);
        bool is_saved = fwrite(bytes.data, 1, length, file) == length || error_system(&fetch->error, "cannot save it");
        client_call_free(call);
        if (!is_saved)
            return false;
    }
    return g_str_equal(g_checksum_get_string(digest), fetch->digest) ||
           error_invalid(&fetch->error, NULL, "what was sent does not have the digest that it was sent under");
}

static bool fetch_file(struct fetch *fetch)
{
    g_autofree char *partial = g_strconcat(fetch->path, ".partial", NULL);
    FILE *file = fopen(partial, "wbe");
    if (!file)
        return error_system(&fetch->error, "cannot save it");
    bool is_whole = fetch_parts(fetch, file) &&
                    ((fflush(file) == 0 && fdatasync(fileno(file)) == 0 && rename(partial, fetch->path) == 0) ||
                     error_system(&fetch->error, "cannot save it"));
    fclose(file);
    unlink(partial);
    return is_whole;
}

static void *run_fetch(void *context)
{
    struct fetch *fetch = context;
    fetch->is_whole = fetch_file(fetch);
    fetch->has_ended = true;
    eventfd_write(fetch->wake_fd, 1);
    return NULL;
}

/* ---- In the loop */

static void free_fetch(void *pointer)
{
    struct fetch *fetch = pointer;
    fetch->must_stop = true;
    if (fetch->thread) {
        client_interrupt(fetch->client);
        g_thread_join(fetch->thread);
    }
    client_free(fetch->client);
    g_free(fetch->attempt);
    g_free(fetch->route);
    g_free(fetch->digest);
    g_free(fetch->path);
    g_free(fetch);
}

struct uploads *uploads_new(const struct client *client, const char *data_dir, const char *node)
{
    struct uploads *uploads = g_new(struct uploads, 1);
    *uploads =
        (struct uploads){client, node, g_build_filename(data_dir, FOLDER, NULL), eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                         g_hash_table_new_full(text_hash, g_str_equal, g_free, free_fetch)};
    return uploads;
}

void uploads_free(struct uploads *uploads)
{
    if (!uploads)
        return;
    g_hash_table_unref(uploads->fetches);
    close(uploads->wake_fd);
    g_free(uploads->folder);
    g_free(uploads);
}

int uploads_fd(const struct uploads *uploads)
{
    return g_hash_table_size(uploads->fetches) > 0 ? uploads->wake_fd : -1;
}

static bool start_fetch(struct uploads *uploads, const char *name, const struct task_spec *spec, struct error *error)
{
    if (mkdir(uploads->folder, 0700) != 0 && errno != EEXIST)
        return error_system(error, "cannot save it");
    struct client *client = client_copy(uploads->client, error);
    if (!client)
        return false;
    struct fetch *fetch = g_new(struct fetch, 1);
    *fetch = (struct fetch){client,
                            g_strdup(spec->attempt),
                            g_strconcat("/v1/nodes/", uploads->node, "/uploads/", spec->attempt, NULL),
                            g_strdup(spec->upload),
                            g_build_filename(uploads->folder, name, NULL),
                            uploads->wake_fd};
    if (!(fetch->thread = g_thread_try_new("upload", run_fetch, fetch, NULL))) {
        free_fetch(fetch);
        return error_set(error, ERROR_SYSTEM, "the node cannot start another thread");
    }
    g_hash_table_insert(uploads->fetches, g_strdup(name), fetch);
    return true;
}

static bool refuse(struct task_spec *spec, const struct error *error)
{
    spec->refusal = g_strdup_printf("cannot fetch the job's upload: %s", error->message);
    spec->is_jobs_fault = error->kind == ERROR_INVALID || error->kind == ERROR_GONE;
    return true;
}

bool uploads_provide(struct uploads *uploads, struct task_spec *spec)
{
    if (spec->refusal || spec->upload_path)
        return true;
    g_autofree char *name = g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)spec->upload,
                                                      strlen(spec->upload), spec->user, -1);
    const struct fetch *fetch = g_hash_table_lookup(uploads->fetches, name);
    if (fetch && !fetch->is_taken)
        return false;
    g_autofree char *path = g_build_filename(uploads->folder, name, NULL);
    if (utimensat(AT_FDCWD, path, NULL, 0) == 0) {
        spec->upload_path = g_build_filename(FOLDER, name, NULL);
        return true;
    }
    /* The attempt for which the server was asked may have ended, which is no reason to refuse another. */
    if (fetch && !fetch->is_whole &&
        (fetch->error.kind != ERROR_NOT_FOUND || g_str_equal(fetch->attempt, spec->attempt)))
        return refuse(spec, &fetch->error);
    struct error error;
    return !start_fetch(uploads, name, spec, &error) && refuse(spec, &error);
}

struct kept_file {
    char *path;
    time_t used_at;
    int64_t size_bytes;
};

static int compare_latest_first(const void *one, const void *other)
{
    const struct kept_file *first = one, *second = other;
    return (first->used_at < second->used_at) - (first->used_at > second->used_at);
}

static void *sweep(void *path)
{
    g_autofree char *folder_path = path;
    g_autoptr(GDir) folder = g_dir_open(folder_path, 0, NULL);
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct kept_file));
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        char *file = g_build_filename(folder_path, name, NULL);
        struct stat status = {0};
        stat(file, &status);
        g_array_append_vals(files, &(struct kept_file){file, status.st_mtime, status.st_size}, 1);
    }
    g_array_sort(files, compare_latest_first);
    int64_t total_bytes = 0;
    for (guint i = 0; i < files->len; i++) {
        const struct kept_file *file = &g_array_index(files, struct kept_file, i);
        total_bytes += file->size_bytes;
        if (time(NULL) - file->used_at > (total_bytes > KEPT_BYTES ? SWEEP_S : KEPT_S))
            unlink(file->path);
        g_free(file->path);
    }
    return NULL;
}

static gboolean take_ended(G_GNUC_UNUSED void *name, void *pointer, G_GNUC_UNUSED void *unused)
{
    struct fetch *fetch = pointer;
    bool was_taken = fetch->is_taken;
    fetch->is_taken = fetch->has_ended;
    return was_taken;
}

int64_t uploads_advance(struct uploads *uploads, int64_t now_ms)
{
    if (g_hash_table_size(uploads->fetches) > 0) {
        eventfd_read(uploads->wake_fd, &(eventfd_t){0});
        g_hash_table_foreach_remove(uploads->fetches, take_ended, NULL);
    }
    if (uploads->sweep_due_ms <= now_ms) {
        uploads->sweep_due_ms = now_ms + SWEEP_S * INT64_C(1000);
        if (g_file_test(uploads->folder, G_FILE_TEST_EXISTS))
            g_thread_unref(g_thread_new("uploads", sweep, g_strdup(uploads->folder)));
    }
    return uploads->sweep_due_ms;
}
