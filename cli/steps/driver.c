#include "cli/steps/driver.h"

#include "base/clock.h"
#include "cli/text/terminal.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RETRY_MS = 250, QUIET_MS = 5000, GUARD_PATIENCE_MS = 60000 };

static void delete_paths(struct client *client, char **paths)
{
    int64_t gives_up_ms = clock_monotonic_ms() + GUARD_PATIENCE_MS;
    for (struct error error; client && *paths && **paths; paths++)
        while (!client_send(client, &(struct client_request){"DELETE", *paths}, NULL, &error) &&
               error.kind == ERROR_UNAVAILABLE && clock_monotonic_ms() < gives_up_ms)
            client_wait(client, NULL, 0, RETRY_MS);
}

/* In a session of its own, so that it outlives whatever kills a shell's job. It holds none of the caller's pipes. */
G_GNUC_NORETURN static void become_guard(const struct client *client, int from_driver)
{
    setsid();
    dup2(from_driver, STDIN_FILENO);
    close_range(STDOUT_FILENO, ~0U, 0);
    dup(open("/dev/null", O_WRONLY));
    GString *lines = g_string_new(NULL);
    char bytes[256];
    for (ssize_t length; (length = read(STDIN_FILENO, bytes, sizeof bytes)) > 0;)
        g_string_append_len(lines, bytes, length);
    delete_paths(client_copy(client, &(struct error){0}), g_strsplit(lines->str, "\n", -1));
    _exit(0);
}

/* A SIGHUP that is ignored, as under nohup, stays so. */
static void block_signals(struct driver *driver)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGCHLD, SIGXCPU};
    sigset_t set;
    sigemptyset(&set);
    for (size_t at = 0; at < G_N_ELEMENTS(numbers); at++)
        sigaddset(&set, numbers[at]);
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaddset(&set, SIGHUP);
    driver->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGTTIN);
    sigprocmask(SIG_BLOCK, &set, &driver->mask_before);
}

bool driver_open(struct driver *driver, const char *name, struct client *client, struct error *error)
{
    int ends[2];
    *driver = (struct driver){name, client, .wakeup = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
    signal(SIGCHLD, SIG_DFL);
    block_signals(driver);
    if (driver->signals < 0 || driver->wakeup < 0 || pipe2(ends, O_CLOEXEC) != 0 || (driver->guard = fork()) < 0)
        return error_system(error, "cannot prepare to run a step");
    if (driver->guard == 0)
        become_guard(client, ends[0]);
    close(ends[0]);
    driver->to_guard = ends[1];
    return true;
}

void driver_close(struct driver *driver)
{
    if (driver->guard <= 0)
        return;
    kill(driver->guard, SIGKILL);
    waitpid(driver->guard, NULL, 0);
    close(driver->to_guard);
    close(driver->signals);
    close(driver->wakeup);
}

void driver_guard(const struct driver *driver, const char *path)
{
    dprintf(driver->to_guard, "%s\n", path);
}

void driver_wake(const struct driver *driver)
{
    eventfd_write(driver->wakeup, 1);
}

int driver_wait(const struct driver *driver, struct pollfd *more, size_t count, int64_t due_ms)
{
    g_autofree struct pollfd *fds = g_new(struct pollfd, count + 2);
    for (size_t at = 0; at < count; at++)
        fds[at] = (struct pollfd){more[at].fd, more[at].events};
    fds[count] = (struct pollfd){driver->signals, POLLIN};
    fds[count + 1] = (struct pollfd){driver->wakeup, POLLIN};
    int64_t wait_ms = due_ms == INT64_MAX ? INT32_MAX : due_ms - clock_monotonic_ms();
    poll(fds, count + 2, (int)CLAMP(wait_ms, 0, INT32_MAX));
    for (size_t at = 0; at < count; at++)
        more[at].revents = fds[at].revents;
    eventfd_read(driver->wakeup, &(eventfd_t){0});
    struct signalfd_siginfo info;
    return read(driver->signals, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

bool driver_is_stop(int signal_number)
{
    return signal_number == SIGINT || signal_number == SIGTERM || signal_number == SIGHUP || signal_number == SIGQUIT;
}

cJSON *driver_send(const struct driver *driver, const char *method, const char *path, const cJSON *body,
                   struct error *error)
{
    static bool has_reached_server;
    g_autofree char *key = g_strcmp0(method, "POST") == 0 ? g_uuid_string_random() : NULL;
    struct client_request request = {method, path, body, .idempotency_key = key};
    int64_t began_ms = clock_monotonic_ms();
    cJSON *answer = NULL;
    for (bool has_told = false; !client_send(driver->client, &request, &answer, error);) {
        int64_t outage_ms = clock_monotonic_ms() - began_ms;
        if (error->kind != ERROR_UNAVAILABLE || g_str_equal(error->code, CLIENT_UNTRUSTED) ||
            (g_str_equal(error->code, CLIENT_UNREACHABLE) && !has_reached_server && !g_getenv("BERTH_JOB_ID")))
            return NULL;
        if (!has_told && (has_told = outage_ms > QUIET_MS))
            terminal_note("%s: %s; trying again", driver->name, error->message);
        if (driver_is_stop(driver_wait(driver, NULL, 0, clock_monotonic_ms() + RETRY_MS)))
            return NULL;
    }
    has_reached_server = true;
    return answer;
}
