#include "agent/images/tool.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* An idle Go program still writes a few bytes, to wake its own threads. */
enum { PROGRESS_MIN_BYTES = 4096 };

static void end_with_parent(G_GNUC_UNUSED void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static char **environment_without_secrets(void)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **variable = environ; *variable; variable++)
        if (!g_str_has_prefix(*variable, "BERTH_"))
            g_strv_builder_add(kept, *variable);
    return g_strv_builder_end(kept);
}

static int64_t written_bytes(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/io", pid), *text = NULL;
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, "wchar:") : NULL;
    return line ? strtoll(line + strlen("wchar:"), NULL, 10) : 0;
}

/* Waits until the process has ended, or must be killed. */
static bool watch(const struct tool_call *call, pid_t pid, int process_fd, struct error *error)
{
    struct pollfd fds[] = {{process_fd, POLLIN}, {call->cancel_fd, POLLIN}};
    for (int64_t before_bytes = 0;;) {
        int count = poll(fds, G_N_ELEMENTS(fds), call->patience_ms ? (int)call->patience_ms : -1);
        if (count > 0)
            return fds[0].revents || error_set(error, ERROR_SYSTEM, "it was cancelled");
        int64_t now_bytes = written_bytes(pid);
        if (count == 0 && now_bytes - before_bytes < PROGRESS_MIN_BYTES)
            return error_set(error, ERROR_SYSTEM, "%s got no answer for %d s", call->arguments[0],
                             (int)(call->patience_ms / 1000));
        before_bytes = now_bytes;
    }
}

static void append_file(GString *text, int fd)
{
    char buffer[4096];
    lseek(fd, 0, SEEK_SET);
    for (ssize_t length; (length = read(fd, buffer, sizeof buffer)) > 0;)
        g_string_append_len(text, buffer, length);
}

/* Of a line in the form `level=fatal msg="..."`, only the message is kept. */
static bool fail_with_last_line(const char *program, int stderr_fd, struct error *error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_file(text, stderr_fd);
    char *newline = strrchr(g_strchomp(text->str), '\n'), *line = g_strchug(newline ? newline + 1 : text->str);
    char *quoted = strstr(line, "msg=\"");
    if (quoted && g_str_has_suffix(line, "\""))
        line[strlen(line) - 1] = '\0';
    g_autofree char *message = quoted ? g_strcompress(quoted + strlen("msg=\"")) : g_strdup(line);
    return *message ? error_set(error, ERROR_SYSTEM, "%s", message)
                    : error_set(error, ERROR_SYSTEM, "%s failed without a word", program);
}

static bool run_with_files(const struct tool_call *call, int stdout_fd, int stderr_fd, struct error *error)
{
    g_auto(GStrv) environment = environment_without_secrets();
    g_autoptr(GError) failure = NULL;
    GPid pid;
    if (!g_spawn_async_with_fds(call->directory, (char **)call->arguments, environment,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, end_with_parent, NULL, &pid, -1,
                                stdout_fd, stderr_fd, &failure))
        return error_set(error, ERROR_SYSTEM, "%s", failure->message);
    int process_fd = pidfd_open(pid, 0), status = -1;
    bool has_ended = process_fd >= 0 ? watch(call, pid, process_fd, error)
                                     : error_system(error, "cannot watch %s", call->arguments[0]);
    if (!has_ended)
        kill(pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (process_fd >= 0)
        close(process_fd);
    return has_ended && (status == 0 || fail_with_last_line(call->arguments[0], stderr_fd, error));
}

bool tool_run(struct tool_call call, GString *output, struct error *error)
{
    const int fds[] = {memfd_create("stdout", MFD_CLOEXEC), memfd_create("stderr", MFD_CLOEXEC)};
    bool has_succeeded = fds[0] >= 0 && fds[1] >= 0 ? run_with_files(&call, fds[0], fds[1], error)
                                                    : error_system(error, "cannot start %s", call.arguments[0]);
    if (has_succeeded && output)
        append_file(output, fds[0]);
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    return has_succeeded;
}
