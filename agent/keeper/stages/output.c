#include "agent/keeper/stages/output.h"

#include "agent/keeper/stages/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <unistd.h>

/* A pipe holds at most 1 MiB, unless root has allowed more. */
enum { LAST_READS_MAX = 64 };

bool output_open(struct output_pipe *pipe, int *write_fd, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(error, "the node cannot make a pipe for the task's output");
    pipe->fd = ends[0];
    *write_fd = ends[1];
    /* Opening /dev/stdout opens the pipe anew, which only its owner may. */
    const struct task_spec *spec = pipe->execution->spec;
    if (spec->changes_account && fchown(*write_fd, spec->uid, spec->gid) != 0)
        return error_system(error, "the node cannot give the task's account its output");
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = pipe};
    return (fcntl(pipe->fd, F_SETFL, O_NONBLOCK) == 0 &&
            epoll_ctl(pipe->execution->runtime->output_fd, EPOLL_CTL_ADD, pipe->fd, &event) == 0) ||
           error_system(error, "the node cannot watch the task's output");
}

static void close_pipe(struct output_pipe *pipe)
{
    if (pipe->fd < 0)
        return;
    /* Closing alone would not do: a child that has just been forked holds a copy. */
    epoll_ctl(pipe->execution->runtime->output_fd, EPOLL_CTL_DEL, pipe->fd, NULL);
    close(pipe->fd);
    pipe->fd = -1;
}

bool output_read(struct output_pipe *pipe)
{
    if (pipe->fd < 0)
        return false;
    char buffer[RING_APPEND_MAX];
    ssize_t length = read(pipe->fd, buffer, sizeof buffer);
    struct execution *execution = pipe->execution;
    if (length > 0) {
        tail_append(execution, buffer, (size_t)length);
        log_writer_append(&execution->logs, (enum log_file)(pipe - execution->pipes), buffer, (size_t)length);
    } else if (length == 0 || errno != EAGAIN) {
        close_pipe(pipe);
    }
    return length > 0;
}

void output_finish(struct execution *execution)
{
    for (enum log_file stream = 0; stream < LOG_STREAM_COUNT; stream++) {
        struct output_pipe *pipe = &execution->pipes[stream];
        for (int reads = 0; reads < LAST_READS_MAX && output_read(pipe);)
            reads++;
        close_pipe(pipe);
    }
    log_writer_close(&execution->logs);
}
