#include "agent/keeper/stages/tail.h"

#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* A few bytes more than are sent show whether those begin within a character. */
enum { KEPT_BYTES = OUTPUT_TAIL_BYTES + 4, READ_PATIENCE_MS = 2000 };

void tail_append(struct execution *execution, const char *bytes, size_t length)
{
    GString *text = execution->tail.text = execution->tail.text ? execution->tail.text : g_string_new(NULL);
    size_t taken = MIN(length, KEPT_BYTES);
    if (text->len + taken > 2 * (size_t)KEPT_BYTES)
        g_string_erase(text, 0, (gssize)(text->len + taken - KEPT_BYTES));
    g_string_append_len(text, bytes + length - taken, (gssize)taken);
}

/* An exit with a message is that of a program that could not be run, and wrote nothing. */
static bool has_failed(const struct execution *execution)
{
    const struct task_status *status = &execution->status;
    if (status->reason == REASON_EXITED)
        return status->exit_code != 0 && !status->message;
    return status->reason >= REASON_TIME_LIMIT && status->reason <= REASON_UNHEALTHY;
}

/* The one that has its errors, or NULL. */
static const char *file_of(const struct task_spec *spec)
{
    return spec->error_output ? spec->error_output : spec->output;
}

/* In a child, so it makes only system calls. */
static bool copy_end_of_file(const struct execution *execution, int pipe_fd)
{
    const struct task_spec *spec = execution->spec;
    const char *directory = execution->preparation.directory;
    if (dup2(pipe_fd, STDOUT_FILENO) < 0 || chdir(directory ? directory : "/") != 0)
        return false;
    close_range(STDERR_FILENO, UINT_MAX, 0);
    if (!child_take_account(spec))
        return false;
    const struct image_view *view = execution->preparation.view;
    const char *cwd = view ? view->layout.node_cwd : spec->cwd;
    struct stat file;
    if ((cwd && chdir(cwd) != 0) || stat(file_of(spec), &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    int fd = open(file_of(spec), O_RDONLY | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &file) != 0)
        return false;
    char bytes[KEPT_BYTES];
    off_t wanted = MIN(file.st_size, KEPT_BYTES);
    ssize_t length = pread(fd, bytes, (size_t)wanted, file.st_size - wanted);
    return length > 0 && write(STDOUT_FILENO, bytes, (size_t)length) == length;
}

static bool start_reader(struct execution *execution, int64_t now_ms)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    pid_t pid = fork();
    if (pid == 0)
        _exit(!copy_end_of_file(execution, ends[1]));
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    g_hash_table_insert(execution->runtime->children, GINT_TO_POINTER(pid), NULL);
    execution->tail.reader = pid;
    execution->tail.fd = ends[0];
    execution->tail.deadline_ms = now_ms + READ_PATIENCE_MS;
    return true;
}

bool tail_is_ready(struct execution *execution, int64_t now_ms)
{
    if (!file_of(execution->spec) || execution->leader == 0 || !has_failed(execution))
        return true;
    if (execution->tail.reader == 0)
        return !start_reader(execution, now_ms);
    if (g_hash_table_contains(execution->runtime->children, GINT_TO_POINTER(execution->tail.reader))) {
        if (now_ms < execution->tail.deadline_ms)
            return false;
        kill(execution->tail.reader, SIGKILL);
    }
    char bytes[KEPT_BYTES];
    ssize_t length = read(execution->tail.fd, bytes, sizeof bytes);
    if (length > 0)
        tail_append(execution, bytes, (size_t)length);
    close(execution->tail.fd);
    return true;
}

char *tail_take(struct execution *execution)
{
    g_autoptr(GString) text = g_steal_pointer(&execution->tail.text);
    return text && has_failed(execution) ? text_tail(text->str, text->len, OUTPUT_TAIL_BYTES) : NULL;
}
