#include "agent/channel/keeper_link.h"

#include "agent/machine/directory.h"
#include "agent/machine/program.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG_NAME "keeper.log"

enum { OPEN_PATIENCE_MS = 60000, RETRY_MS = 2, STARTS_MAX = 3 };

/* The agent's settings, its token above all, stay with the agent. So does its line to the service manager. */
static char **keeper_environment(void)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **variable = environ; *variable; variable++)
        if (!g_str_has_prefix(*variable, "BERTH_") && !g_str_has_prefix(*variable, "NOTIFY_SOCKET="))
            g_strv_builder_add(kept, *variable);
    return g_strv_builder_end(kept);
}

static bool start_keeper(struct keeper_link *link, struct error *error)
{
    g_autofree char *log_path = g_build_filename(link->data_dir, LOG_NAME, NULL);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log_path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

    char *arguments[] = {"berth", "keeper", "--data-dir", (char *)link->data_dir, "--exit-when-idle", NULL};
    g_auto(GStrv) environment = keeper_environment();
    struct rlimit own;
    prlimit(0, RLIMIT_NOFILE, &link->open_files, &own);
    int failure = posix_spawn(&link->child, "/proc/self/exe", &files, &attributes, arguments, environment);
    setrlimit(RLIMIT_NOFILE, &own);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    errno = failure;
    return failure == 0 || error_system(error, "cannot start the keeper");
}

static bool has_child(struct keeper_link *link)
{
    if (link->child > 0 && waitpid(link->child, NULL, WNOHANG) != 0)
        link->child = 0;
    return link->child > 0;
}

/* One may hold the directory and not be listening: it is starting, or on its way out. One that is being upgraded does
 * neither for a moment. */
static bool has_keeper(struct keeper_link *link)
{
    if (has_child(link) || (link->upgrading_pid > 0 && kill(link->upgrading_pid, 0) == 0))
        return true;
    struct error error;
    int fd = directory_lock(link->data_dir, "keeper", &error);
    if (fd >= 0)
        close(fd);
    return fd < 0 && error.kind == ERROR_CONFLICT;
}

static bool blame_keeper(const struct keeper_link *link, struct error *error)
{
    g_autofree char *path = g_build_filename(link->data_dir, LOG_NAME, NULL), *log = NULL;
    bool has_log = g_file_get_contents(path, &log, NULL, NULL) && *g_strstrip(log);
    return error_set(error, ERROR_SYSTEM, "the keeper of %s does not start: %s", link->data_dir,
                     has_log ? log : "it gave no reason");
}

static void take_hello(struct keeper_link *link, const struct message *hello)
{
    g_autofree char *own = program_id();
    link->has_cgroup = hello->has_cgroup;
    link->can_deny_devices = hello->can_deny_devices;
    link->capabilities = hello->capabilities;
    link->is_outdated = hello->program && !link->has_ordered_upgrade && g_strcmp0(hello->program, own) != 0;
    link->upgrading_pid = 0;
}

/* Returns the keeper's version, or 0 if it went away first. */
static int64_t greet(struct keeper_link *link, const struct message *hello,
                     void (*take)(void *context, const struct message *message), void *context, int64_t deadline_ms)
{
    channel_send(link->channel, hello);
    channel_flush(link->channel);
    for (;;) {
        for (struct message message; channel_next(link->channel, &message);) {
            if (message.kind == MESSAGE_HELLO) {
                take_hello(link, &message);
                return message.version;
            }
            take(context, &message);
        }
        struct pollfd fd = channel_pollfd(link->channel);
        int64_t left_ms = deadline_ms - clock_monotonic_ms();
        if (left_ms <= 0 || poll(&fd, 1, (int)left_ms) == 0 || !channel_fill(link->channel))
            return 0;
    }
}

bool keeper_link_open(struct keeper_link *link, bool stops_with_agent,
                      void (*take)(void *context, const struct message *message), void *context, struct error *error)
{
    const struct message hello = {MESSAGE_HELLO, .version = CHANNEL_VERSION, .stops_with_agent = stops_with_agent};
    int64_t deadline_ms = clock_monotonic_ms() + OPEN_PATIENCE_MS;
    for (int starts = 0; clock_monotonic_ms() < deadline_ms; g_usleep(RETRY_MS * G_TIME_SPAN_MILLISECOND)) {
        int fd = channel_connect(link->data_dir, CHANNEL_SOCKET_NAME, SOCK_STREAM);
        if (fd >= 0) {
            link->channel = channel_new(fd);
            int64_t version = greet(link, &hello, take, context, deadline_ms);
            if (version == CHANNEL_VERSION)
                return true;
            keeper_link_close(link, 0);
            if (version != 0)
                return error_set(error, ERROR_CONFLICT,
                                 "the keeper of %s speaks version %" PRId64 ", and this agent %d: drain the node with "
                                 "the keeper's release, then stop both",
                                 link->data_dir, version, CHANNEL_VERSION);
        } else if (!has_keeper(link)) {
            if (starts++ == STARTS_MAX)
                return blame_keeper(link, error);
            if (!start_keeper(link, error))
                return false;
        }
    }
    return error_set(error, ERROR_UNAVAILABLE, "the keeper of %s does not answer: is it stopped, or its disk hung?",
                     link->data_dir);
}

bool keeper_link_order_upgrade(struct keeper_link *link)
{
    /* Behind a backlog, the order would be lost when the link is closed. */
    if (!link->is_outdated || link->channel->out->len > 0)
        return false;
    link->is_outdated = false;
    g_autofree char *path = program_path();
    struct ucred keeper;
    if (!path || getsockopt(link->channel->fd, SOL_SOCKET, SO_PEERCRED, &keeper, &(socklen_t){sizeof keeper}) != 0)
        return false;
    channel_send(link->channel, &(struct message){MESSAGE_UPGRADE, .program = path});
    link->has_ordered_upgrade = true;
    link->upgrading_pid = keeper.pid;
    return true;
}

void keeper_link_close(struct keeper_link *link, int64_t patience_ms)
{
    if (link->channel)
        channel_flush(link->channel);
    g_clear_pointer(&link->channel, channel_free);
    int64_t deadline_ms = clock_monotonic_ms() + patience_ms;
    while (has_child(link) && clock_monotonic_ms() < deadline_ms)
        g_usleep(RETRY_MS * G_TIME_SPAN_MILLISECOND);
}
