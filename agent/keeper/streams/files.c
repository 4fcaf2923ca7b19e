/* Files to or from a task, live or ended, as a tar archive. A copier does the work (copier.h). */
#include "agent/keeper/data/place.h"
#include "agent/keeper/stages/execution.h"
#include "agent/keeper/streams/copier.h"
#include "agent/keeper/streams/stream.h"
#include "base/json/print.h"
#include "base/json/write.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20 };

struct copy_request {
    const char *path, *source;
};

static const struct json_field FIELDS[] = {
    {"path", json_read_text, JSON_AT(struct copy_request, path), .most = PATH_MAX, .required = true},
    {"source", json_read_text, JSON_AT(struct copy_request, source), .most = PATH_MAX},
    {0},
};

/* Adds the task's place to the order, and gives the descriptor of its view if it has one now. */
static bool find_place(const struct stream *stream, cJSON *order, int *view_fd, struct error *error)
{
    const struct attempt_record *record = stream_record(stream);
    if (record ? !attempt_record_is_live(record) : !json_get_bool(stream->notice, "live")) {
        if (!record || !record->place)
            return error_set(error, ERROR_GONE, "the task never started, or its node no longer knows of its files");
        json_put(order, "place", json_text(record->place));
        return true;
    }
    const struct execution *execution = stream_execution(stream, error);
    if (!execution || (execution->leader == 0 && !stream_running_execution(stream, error)))
        return false;
    char *place = place_of(execution->spec);
    json_put(order, "place", json_text(place));
    g_ref_string_release(place);
    const struct image_view *view = execution->preparation.view;
    json_put(order, "has_view", json_bool(view != NULL));
    return !view || (*view_fd = fcntl(view->fd, F_DUPFD_CLOEXEC, 0)) >= 0 ||
           error_system(error, "the node cannot enter the task's image");
}

static bool open_ends(struct stream *stream, const cJSON *order, int *fds, struct error *error)
{
    for (enum stream_channel channel = 0; channel < STREAM_CHANNELS; channel++)
        if (!stream_open_pipe(stream, channel, &(struct task_spec){0}, &fds[channel], error))
            return false;
    fcntl(fds[json_get(order, "source") ? STREAM_INPUT : STREAM_OUTPUT], F_SETPIPE_SZ, PIPE_BYTES);
    g_autoptr(GString) text = g_string_new(NULL);
    json_print(text, order);
    return ((fds[COPIER_VERDICT_FD] = memfd_create("verdict", MFD_CLOEXEC)) >= 0 &&
            (fds[COPIER_ORDER_FD] = memfd_create("order", MFD_CLOEXEC)) >= 0 &&
            write(fds[COPIER_ORDER_FD], text->str, text->len) == (ssize_t)text->len) ||
           error_system(error, "the node cannot prepare the copy");
}

/* The keeper's own descriptors take the low numbers, so none of these is overwritten before its turn. */
static bool start_copier(const struct stream *stream, const int *fds, struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int number = 0; number < COPIER_FD_COUNT; number++)
        if (fds[number] >= 0)
            posix_spawn_file_actions_adddup2(&actions, fds[number], number);
    posix_spawn_file_actions_addclosefrom_np(&actions, COPIER_FD_COUNT);
    char *arguments[] = {"berth", COPIER_COMMAND, NULL}, *environment[] = {NULL};
    pid_t pid;
    int failure = posix_spawn(&pid, "/proc/self/exe", &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    if ((errno = failure))
        return error_system(error, "the node cannot start another process");
    supervisor_adopt(stream->supervisor, pid);
    return true;
}

static bool open_files(struct stream *stream, const cJSON *greeting, struct error *error)
{
    struct copy_request request = {0};
    if (!json_read_known_fields(greeting, FIELDS, &request, error))
        return false;
    g_autoptr(cJSON) order = stream_control("attempt", json_text(stream->attempt));
    json_put(order, "path", json_text(*request.path ? request.path : "."));
    json_put(order, "source", json_text(request.source));
    int fds[COPIER_FD_COUNT] = {-1, -1, -1, -1, -1, -1};
    bool is_started = find_place(stream, order, &fds[COPIER_VIEW_FD], error) && open_ends(stream, order, fds, error) &&
                      start_copier(stream, fds, error);
    if (is_started)
        stream->state = GINT_TO_POINTER(g_steal_fd(&fds[COPIER_VERDICT_FD]));
    for (int number = 0; number < COPIER_FD_COUNT; number++)
        if (fds[number] >= 0)
            close(fds[number]);
    return is_started;
}

/* Its output ends only when it exits. */
static void watch_copier(struct stream *stream)
{
    if (stream->flow.fds[STREAM_OUTPUT] >= 0)
        return;
    char verdict[sizeof((struct error *)0)->message] = "";
    if (pread(GPOINTER_TO_INT(stream->state), verdict, sizeof verdict - 1, 0) <= 0)
        g_strlcpy(verdict, "the copy was killed on the node", sizeof verdict);
    bool is_done = g_str_equal(verdict, COPIER_DONE);
    g_autofree char *message = g_utf8_make_valid(verdict, -1);
    stream->result = stream_control("exit_code", json_integer(!is_done));
    if (!is_done)
        json_put(stream->result, "message", json_text(message));
}

/* The stream's pipes close with it, at which a copier that is still at work removes what it has made, and exits. */
static void release_verdict(struct stream *stream)
{
    if (stream->state)
        close(GPOINTER_TO_INT(stream->state));
}

const struct stream_kind stream_files = {"files", open_files, watch_copier, .release = release_verdict};
