#include "cli/follow/copy.h"

#include "base/archive/landing.h"
#include "base/archive/pack.h"
#include "base/archive/unpack.h"
#include "base/json/write.h"
#include "cli/follow/inside.h"
#include "cli/text/progress.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20 };

/* A thread packs or unpacks at one end of a pipe, while the stream has the other. */
struct copy {
    struct pack *pack;       /* of one that is sent */
    struct landing *landing; /* of one that is received */
    int own_fd;
    int size_fd; /* a file, which gets the line that the node sends ahead of its archive */
    struct progress progress;
    atomic_bool has_failed;
    struct error error;
};

static void count_bytes(void *context, size_t count)
{
    struct copy *copy = context;
    char line[24] = "";
    if (copy->progress.total_bytes == 0 && pread(copy->size_fd, line, sizeof line - 1, 0) > 0)
        copy->progress.total_bytes = g_ascii_strtoll(line, NULL, 10);
    progress_add(&copy->progress, count);
}

static void *work(void *context)
{
    struct copy *copy = context;
    copy->has_failed =
        !(copy->pack ? pack_write(copy->pack, copy->own_fd, &copy->error)
                     : unpack_archive(&(struct unpack){copy->own_fd, copy->landing->hidden_fd, count_bytes, copy},
                                      &copy->error));
    close(copy->own_fd);
    return NULL;
}

/* A failure at one end makes the other fail too, so the first is the one to tell. */
static bool run_both_ends(struct invocation *invocation, struct copy *copy, struct client_stream *stream, int stream_fd,
                          struct error *error)
{
    signal(SIGPIPE, SIG_IGN);
    GThread *thread = g_thread_new("copy", work, copy);
    g_autoptr(cJSON) result = inside_run(invocation, stream, false, error);
    bool has_failed_first = copy->has_failed;
    close(stream_fd);
    g_thread_join(thread);
    if (!stream->must_close)
        invocation->exit_status = EXIT_DONE;
    if (!has_failed_first && json_get_integer(result, "exit_code", 1) != 0)
        return result && error_set(error, ERROR_CONFLICT, "in task %s: %s", stream->task,
                                   json_get_text(result, "message", "the copy failed"));
    if (copy->has_failed)
        *error = copy->error;
    return !copy->has_failed;
}

static bool run_copy(struct invocation *invocation, struct copy *copy, const char *task, const cJSON *parameters,
                     struct error *error)
{
    int ends[2];
    if ((copy->size_fd = memfd_create("size", MFD_CLOEXEC)) < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return error_system(error, "cannot prepare the copy");
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    bool sends = copy->pack != NULL;
    copy->own_fd = ends[sends];
    struct client_stream stream = {
        task, "files", parameters, {sends ? ends[0] : -1, sends ? -1 : ends[1], copy->size_fd}};
    bool is_whole = run_both_ends(invocation, copy, &stream, ends[!sends], error) &&
                    (sends || landing_finish(copy->landing, error));
    progress_end(&copy->progress, is_whole);
    close(copy->size_fd);
    return is_whole;
}

static bool check_text(const char *path, struct error *error)
{
    return g_utf8_validate(path, -1, NULL) ||
           error_invalid(error, NULL, "%s is not UTF-8; copy the folder that holds it", path);
}

bool copy_from_task(struct invocation *invocation, const char *task, const char *path, const char *local,
                    struct error *error)
{
    if (!check_text(path, error))
        return false;
    __attribute__((cleanup(landing_close))) struct landing landing;
    g_autoptr(cJSON) parameters = stream_control("path", json_text(path));
    struct copy copy = {.landing = &landing, .progress = {"Fetching"}};
    return landing_open(&landing, path, local, error) && run_copy(invocation, &copy, task, parameters, error);
}

bool copy_to_task(struct invocation *invocation, const char *local, const char *task, const char *path,
                  struct error *error)
{
    struct copy copy = {.progress = {"Sending"}};
    __attribute__((cleanup(pack_release))) struct pack pack = {local, LANDING_TOP, .on_bytes = count_bytes, &copy};
    g_autofree char *name = g_path_get_basename(local);
    if (!check_text(name, error) || !check_text(path, error) || !pack_list(&pack, error))
        return false;
    copy.pack = &pack;
    copy.progress.total_bytes = pack.size_bytes;
    g_autoptr(cJSON) parameters = stream_control("path", json_text(path));
    json_put(parameters, "source", json_text(name));
    return run_copy(invocation, &copy, task, parameters, error);
}
