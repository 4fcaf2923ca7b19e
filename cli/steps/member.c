#include "cli/steps/member.h"

#include "base/json/read.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void member_init(struct member *member, struct member_outlet *outlet, const char *job, const cJSON *place)
{
    *member = (struct member){g_strdup_printf("%s.%" PRId64, job, json_get_integer(place, "index", 0)),
                              g_strdup(json_get_text(place, "node", "")),
                              g_string_new(NULL),
                              .to_runner = -1,
                              .outlet = outlet,
                              .from_runner = -1};
    member->stream = (struct client_stream){
        member->task,     "step", .fds = {-1, -1, STDERR_FILENO}, .waits_for_start = true, .outlasts_outages = true,
        .context = member};
}

static void tell(struct member *member, struct member_news news)
{
    const struct member_outlet *outlet = member->outlet;
    news.member = member;
    g_async_queue_push(outlet->news, g_memdup2(&news, sizeof news));
    driver_wake(outlet->driver);
}

static void lose(struct member *member, const char *message)
{
    member->end = (struct task_status){REASON_LOST, .exit_code = 1, .message = g_strdup(message)};
}

/* Other steps may write to the same pipe, in which only so much stays in one piece. */
static size_t next_piece(int fd, struct bytes rest)
{
    struct stat file;
    if (rest.length <= PIPE_BUF || fstat(fd, &file) != 0 || !S_ISFIFO(file.st_mode))
        return rest.length;
    const char *newline = memrchr(rest.data, '\n', PIPE_BUF);
    newline = newline ? newline : memchr(rest.data, '\n', rest.length);
    return newline ? (size_t)(newline + 1 - rest.data) : rest.length;
}

static void write_out(struct member_outlet *outlet, int fd, struct bytes rest)
{
    g_mutex_lock(&outlet->lock);
    while (rest.length > 0 && !outlet->write_failure) {
        ssize_t written = write(fd, rest.data, next_piece(fd, rest));
        if (written >= 0) {
            rest = (struct bytes){rest.data + written, rest.length - (size_t)written};
        } else if (errno == EAGAIN || errno == EINTR) {
            poll(&(struct pollfd){fd, POLLOUT}, 1, -1);
        } else {
            outlet->write_failure = errno;
            driver_wake(outlet->driver);
        }
    }
    g_mutex_unlock(&outlet->lock);
}

static void take_frame(struct member *member, const struct rank_frame *frame)
{
    struct member_outlet *outlet = member->outlet;
    struct member_news news = {.kind = frame->kind, .number = frame->number};
    if (frame->kind == RANK_OUTPUT || frame->kind == RANK_ERRORS)
        write_out(outlet, frame->kind == RANK_OUTPUT ? outlet->output : outlet->errors, frame->bytes);
    else if (frame->kind == RANK_TAKEN || (frame->kind == RANK_EXIT && task_status_decode(frame->bytes, &news.status)))
        tell(member, news);
}

static void on_change(void *context, const struct error *outage)
{
    struct member *member = context;
    member->is_connected = !outage;
    driver_wake(member->outlet->driver);
}

/* A runner ends before its ranks only if it is killed with its task. */
static void *carry(void *context)
{
    struct member *member = context;
    struct error error;
    g_autoptr(cJSON) result = client_stream_run(member->client, &member->stream, &error);
    if (json_get(result, "signal"))
        member->end = (struct task_status){REASON_CANCELLED, NO_EXIT_CODE, SIGKILL,
                                           .message = g_strdup(json_get_text(result, "message", NULL))};
    else if (!result && member->stream.must_close)
        member->end = (struct task_status){REASON_CANCELLED, NO_EXIT_CODE, SIGKILL};
    else
        lose(member, result ? json_get_text(result, "message", "the ranks' runner has failed") : error.message);
    close(g_steal_fd(&member->stream.fds[STREAM_OUTPUT]));
    return NULL;
}

static void *read_frames(void *context)
{
    struct member *member = context;
    g_autoptr(GError) failure = NULL;
    GThread *carrier = g_thread_try_new("carrier", carry, member, &failure);
    g_autoptr(GString) incoming = g_string_new(NULL);
    char bytes[STREAM_DATA_MAX];
    for (ssize_t length; carrier && (length = read(member->from_runner, bytes, sizeof bytes)) > 0;) {
        struct bytes rest = bytes_of(g_string_append_len(incoming, bytes, length));
        for (struct rank_frame frame; rank_frame_take(&rest, &frame);)
            take_frame(member, &frame);
        g_string_erase(incoming, 0, rest.data - incoming->str);
    }
    if (carrier)
        g_thread_join(carrier);
    else
        lose(member, failure->message);
    tell(member, (struct member_news){.status = member->end});
    return NULL;
}

static bool open_pipe(int *from, int *to, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(error, "cannot make a pipe");
    *from = ends[0];
    *to = ends[1];
    return true;
}

static bool start(struct member *member, struct error *error)
{
    int *fds = member->stream.fds;
    g_autoptr(GError) failure = NULL;
    member->stream.on_change = on_change;
    return open_pipe(&fds[STREAM_INPUT], &member->to_runner, error) &&
           open_pipe(&member->from_runner, &fds[STREAM_OUTPUT], error) &&
           (fcntl(member->to_runner, F_SETFL, O_NONBLOCK) == 0 || error_system(error, "cannot set up a pipe")) &&
           (member->client = client_copy(member->outlet->driver->client, error)) &&
           ((member->reader = g_thread_try_new("reader", read_frames, member, &failure)) ||
            error_set(error, ERROR_SYSTEM, "%s", failure->message));
}

void member_start(struct member *member)
{
    struct error error;
    if (start(member, &error))
        return;
    lose(member, error.message);
    tell(member, (struct member_news){.status = member->end});
}

void member_flush(struct member *member)
{
    ssize_t written = write(member->to_runner, member->outgoing->str, member->outgoing->len);
    g_string_erase(member->outgoing, 0, MAX(written, 0));
}

void member_break_off(struct member *member)
{
    if (member->client && !atomic_exchange(&member->stream.must_close, true))
        client_interrupt(member->client);
}

void member_release(struct member *member)
{
    if (member->reader)
        g_thread_join(member->reader);
    const int fds[] = {member->to_runner, member->from_runner, member->stream.fds[STREAM_INPUT],
                       member->stream.fds[STREAM_OUTPUT]};
    for (size_t at = 0; at < G_N_ELEMENTS(fds); at++)
        if (fds[at] >= 0)
            close(fds[at]);
    client_free(member->client);
    g_string_free(member->outgoing, TRUE);
    g_free(member->task);
    g_free(member->node);
}
