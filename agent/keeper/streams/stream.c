#include "agent/keeper/streams/stream.h"

#include "agent/keeper/stages/execution.h"
#include "base/json/write.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

const struct attempt_record *stream_record(const struct stream *stream)
{
    return record_table_find(stream->records, stream->attempt);
}

static void *refuse_early(struct error *error)
{
    error_set_code(error, ERROR_CONFLICT, STREAM_NOT_STARTED, "the task is still starting; ask again");
    return NULL;
}

static void *refuse_late(struct error *error)
{
    error_set(error, ERROR_CONFLICT, "the task is no longer running");
    return NULL;
}

struct execution *stream_execution(const struct stream *stream, struct error *error)
{
    const struct attempt_record *record = stream_record(stream);
    if (!record && json_get_bool(stream->notice, "live"))
        return refuse_early(error);
    return record && attempt_record_is_live(record) ? supervisor_find(stream->supervisor, record) : refuse_late(error);
}

struct execution *stream_running_execution(const struct stream *stream, struct error *error)
{
    struct execution *execution = stream_execution(stream, error);
    if (!execution || execution->state == EXECUTION_RUNNING)
        return execution;
    return execution->state < EXECUTION_RUNNING ? refuse_early(error) : refuse_late(error);
}

/* Opening /dev/stdin or /dev/stdout opens the pipe or the terminal anew, which only its owner may. */
static bool hand_over(int fd, const struct task_spec *spec)
{
    return !spec->changes_account || fchown(fd, spec->uid, (gid_t)-1) == 0;
}

bool stream_open_pipe(struct stream *stream, enum stream_channel channel, const struct task_spec *spec, int *other,
                      struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(error, "the node cannot make a pipe");
    stream->flow.fds[channel] = ends[channel == STREAM_INPUT];
    *other = ends[channel != STREAM_INPUT];
    return (fcntl(stream->flow.fds[channel], F_SETFL, O_NONBLOCK) == 0 && hand_over(*other, spec)) ||
           error_system(error, "the node cannot set up a pipe");
}

/* Otherwise the terminal's own editing of a line would erase only one byte of a character. */
static bool expect_utf8(int terminal)
{
    struct termios modes;
    if (tcgetattr(terminal, &modes) != 0)
        return false;
    modes.c_iflag |= IUTF8;
    return tcsetattr(terminal, TCSANOW, &modes) == 0;
}

bool stream_open_terminal(struct stream *stream, const cJSON *size, const struct task_spec *spec, int *other,
                          struct error *error)
{
    int *fds = stream->flow.fds, master = stream->terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (master < 0 || unlockpt(master) != 0 ||
        (*other = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0 || !hand_over(*other, spec) ||
        !expect_utf8(*other) || (fds[STREAM_INPUT] = fcntl(master, F_DUPFD_CLOEXEC, 0)) < 0 ||
        (fds[STREAM_OUTPUT] = fcntl(master, F_DUPFD_CLOEXEC, 0)) < 0)
        return error_system(error, "the node cannot make a terminal");
    stream->waits_for_client = true;
    stream_resize(stream, size);
    return true;
}

static unsigned short dimension(const cJSON *size, const char *name)
{
    int64_t cells = json_get_integer(size, name, 0);
    return (unsigned short)CLAMP(cells, 0, G_MAXUSHORT);
}

void stream_resize(const struct stream *stream, const cJSON *size)
{
    if (stream->terminal >= 0 && size)
        ioctl(stream->terminal, TIOCSWINSZ, &(struct winsize){dimension(size, "rows"), dimension(size, "columns")});
}

void stream_set_status(struct stream *stream, const struct task_status *status)
{
    stream->result = json_object();
    if (status->exit_code != NO_EXIT_CODE)
        json_put(stream->result, "exit_code", json_integer(status->exit_code));
    if (status->signal)
        json_put(stream->result, "signal", json_integer(status->signal));
    if (status->reason)
        json_put(stream->result, "reason", json_text(end_reason_name(status->reason)));
    if (status->message)
        json_put(stream->result, "message", json_text(status->message));
}
