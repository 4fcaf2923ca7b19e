#include "agent/keeper/stages/scribe.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILES_MAX = 2, LINE_BYTES_MAX = 1 << 20, LAST_READS_MAX = 64 };
/* For the rest of a line, and for the last writes. */
enum { LINE_PATIENCE_MS = 1000, FINISH_PATIENCE_MS = 60000 };
enum { SOCKET_FD = STDIN_FILENO };

/* A message has a pipe and a file for each of them. */
union descriptors {
    char bytes[CMSG_SPACE(sizeof(int[FILES_MAX][2]))];
    struct cmsghdr header;
};

struct copy {
    int pipe_fd /* -1 at its end */, file_fd;
    bool is_shared;
    int failure;
    int64_t due_ms; /* when to write a line that has not ended; 0 for never */
    size_t length;
    char bytes[LINE_BYTES_MAX];
};

/* ---- In the scribe, which is forked from threads and so makes only system calls */

/* Over NFS, appending is safe only under a lock. */
static void write_out(struct copy *copy, size_t length)
{
    if (length == 0)
        return;
    if (copy->is_shared)
        flock(copy->file_fd, LOCK_EX);
    for (size_t done = 0; done < length;) {
        ssize_t written = write(copy->file_fd, copy->bytes + done, length - done);
        if (written <= 0) {
            copy->failure = written < 0 ? errno : EIO;
            break;
        }
        done += (size_t)written;
    }
    if (copy->is_shared)
        flock(copy->file_fd, LOCK_UN);
    memmove(copy->bytes, copy->bytes + length, copy->length -= length);
    copy->due_ms = 0;
}

/* Up to the last such byte from `from` on; 0 if there is none. */
static size_t length_through(const struct copy *copy, size_t from, char end)
{
    const char *last = memrchr(copy->bytes + from, end, copy->length - from);
    return last ? (size_t)(last + 1 - copy->bytes) : 0;
}

/* Returns whether there was any. */
static bool read_in(struct copy *copy)
{
    size_t before = copy->length;
    ssize_t length = read(copy->pipe_fd, copy->bytes + before, sizeof copy->bytes - before);
    if (length == 0) {
        close(g_steal_fd(&copy->pipe_fd));
        write_out(copy, copy->length);
    }
    if (length <= 0)
        return false;
    copy->length += (size_t)length;
    size_t lines = length_through(copy, before, '\n');
    write_out(copy, lines == 0 && copy->length == sizeof copy->bytes ? copy->length : lines);
    if (copy->length > 0 && !copy->due_ms)
        copy->due_ms = clock_monotonic_ms() + LINE_PATIENCE_MS;
    return true;
}

/* A prompt or a progress bar must show. In a shared file, only what a carriage return has ended can. */
static void write_overdue(struct copy *copy)
{
    if (!copy->due_ms || copy->due_ms > clock_monotonic_ms())
        return;
    write_out(copy, copy->is_shared ? length_through(copy, 0, '\r') : copy->length);
    copy->due_ms = 0;
}

/* False once the pipes have ended, or the keeper has said to finish. */
static bool copy_some(struct copy *copies, size_t count)
{
    struct pollfd watched[1 + FILES_MAX] = {{SOCKET_FD, POLLIN}};
    int64_t due_ms = INT64_MAX;
    bool is_open = false;
    for (size_t i = 0; i < count; i++) {
        watched[1 + i] = (struct pollfd){copies[i].pipe_fd, POLLIN};
        is_open |= copies[i].pipe_fd >= 0;
        due_ms = copies[i].due_ms ? MIN(due_ms, copies[i].due_ms) : due_ms;
    }
    if (!is_open)
        return false;
    int64_t wait_ms = due_ms - clock_monotonic_ms();
    poll(watched, 1 + count, (int)CLAMP(wait_ms, 0, INT_MAX));
    for (size_t i = 0; i < count; i++) {
        if (watched[1 + i].revents)
            read_in(&copies[i]);
        write_overdue(&copies[i]);
    }
    return !watched[0].revents;
}

static size_t receive_files(struct copy *copies)
{
    union descriptors control;
    char byte;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const struct cmsghdr *header = recvmsg(SOCKET_FD, &message, 0) > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    int fds[FILES_MAX][2];
    size_t count = header ? (header->cmsg_len - CMSG_LEN(0)) / sizeof fds[0] : 0;
    for (size_t i = 0; i < MIN(count, FILES_MAX); i++) {
        memcpy(fds[i], CMSG_DATA(header) + i * sizeof fds[0], sizeof fds[0]);
        copies[i].pipe_fd = fds[i][0];
        copies[i].file_fd = fds[i][1];
    }
    return MIN(count, FILES_MAX);
}

static void run(bool is_shared)
{
    static struct copy copies[FILES_MAX];
    size_t count = receive_files(copies);
    for (size_t i = 0; i < count; i++)
        copies[i].is_shared = is_shared;
    while (copy_some(copies, count))
        continue;
    int failure = 0;
    for (struct copy *copy = copies; copy < copies + count; copy++) {
        for (int reads = 0; reads < LAST_READS_MAX && read_in(copy);)
            reads++;
        write_out(copy, copy->length);
        /* A file server may tell of a full disk only now. */
        int closing = close(copy->file_fd) == 0 ? 0 : errno;
        failure = failure ? failure : copy->failure ? copy->failure : closing;
    }
    send(SOCKET_FD, &failure, sizeof failure, MSG_NOSIGNAL);
}

/* ---- In the task's first process */

static bool replace_by_pipe(int number, int fds[2])
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    fds[0] = ends[0];
    fds[1] = fcntl(number, F_DUPFD_CLOEXEC, 0);
    return fds[1] >= 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 && dup2(ends[1], number) >= 0;
}

bool scribe_hand_over(int scribe_fd, bool has_stdout)
{
    struct stat out, errors;
    if (fstat(STDOUT_FILENO, &out) != 0 || fstat(STDERR_FILENO, &errors) != 0)
        return false;
    int fds[FILES_MAX][2];
    size_t count = 0;
    if (has_stdout && S_ISREG(out.st_mode) && !replace_by_pipe(STDOUT_FILENO, fds[count++]))
        return false;
    /* One pipe keeps the order of the two. */
    bool is_same = count > 0 && out.st_dev == errors.st_dev && out.st_ino == errors.st_ino;
    if (is_same ? dup2(STDOUT_FILENO, STDERR_FILENO) < 0
                : S_ISREG(errors.st_mode) && !replace_by_pipe(STDERR_FILENO, fds[count++]))
        return false;
    size_t size = count * sizeof fds[0];
    union descriptors control = {{0}};
    control.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), fds, size);
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = count ? CMSG_SPACE(size) : 0};
    return sendmsg(scribe_fd, &message, MSG_NOSIGNAL) > 0;
}

/* ---- In the keeper */

bool scribe_start(struct scribe *scribe, const struct task_spec *spec, bool (*take_account)(const struct task_spec *),
                  struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, "the node cannot make a socket for the task's output");
    pid_t pid = fork();
    if (pid == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        if (dup2(ends[1], SOCKET_FD) >= 0 && close_range(SOCKET_FD + 1, UINT_MAX, 0) == 0 && take_account(spec))
            run(spec->output_group != NULL);
        _exit(0);
    }
    if (pid < 0) {
        error_system(error, "the node cannot start another process");
        close(ends[0]);
    } else {
        *scribe = (struct scribe){pid, ends[0]};
    }
    close(ends[1]);
    return pid > 0;
}

bool scribe_finish(struct scribe *scribe, bool is_reaped, int64_t now_ms)
{
    if (scribe->pid == 0 || is_reaped)
        return true;
    if (!scribe->deadline_ms) {
        shutdown(scribe->fd, SHUT_WR);
        scribe->deadline_ms = now_ms + FINISH_PATIENCE_MS;
    }
    return now_ms >= scribe->deadline_ms;
}

int scribe_take_failure(struct scribe *scribe)
{
    if (scribe->pid == 0)
        return 0;
    int failure;
    ssize_t length = recv(scribe->fd, &failure, sizeof failure, MSG_DONTWAIT);
    if (length != sizeof failure)
        failure = length < 0 && errno == EAGAIN ? ETIMEDOUT : EPIPE;
    close(scribe->fd);
    *scribe = (struct scribe){0};
    return failure;
}
