#include "storage/private_redis/private_redis.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "storage/private_redis/aof.h"
#include "storage/transport/socket.h"

enum { TIMEOUT_MS = 10000, POLL_PAUSE_US = 2000, RESTART_PAUSE_MS = 100, RESTART_PAUSE_MAX_MS = 5000 };
enum { WATCH_PAUSE_MS = 100 };
/* A disk counts as full below the first, and after a write has failed, below the second: a commit may be large. */
enum { FULL_KIB = 1 << 10, TIGHT_KIB = 256 << 10 };

static const char *const command[] = {
    // clang-format off
    "redis-server",
    "--port", "0",
    "--unixsocket", "socket",
    "--unixsocketperm", "600",
    "--save", "",
    "--appendonly", "yes",
    "--appendfsync", "always",
    "--rdbcompression", "no", /* most records are too short to gain, and trying slows each rewrite */
    "--loglevel", "warning",
    NULL,
    // clang-format on
};

struct private_redis {
    char *folder, *log_path, *url;
    char **environment;
    /* The first lock is held by this process alone. Redis inherits the second, so a successor can tell when the Redis
     * of a killed server has let go of the files. */
    int server_lock_fd, redis_lock_fd;
    /* The socket is reached through this descriptor, as the folder's own path may be too long for a socket's. */
    int folder_fd;
    int stop_fd;
    pid_t parent;
    GThread *supervisor;
    atomic_bool has_ended; /* at least once; `first_end` then says why */
    struct error first_end;
    atomic_bool failed_to_write; /* is why it last ended */
};

static void prepare_child(void *context)
{
    const struct private_redis *redis = context;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* A session of its own spares it the terminal's Ctrl-C, which would end it before the server's last commit. */
    setsid();
    fcntl(redis->redis_lock_fd, F_SETFD, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != redis->parent)
        _exit(1);
}

static bool spawn(struct private_redis *redis, pid_t *pid, struct error *error)
{
    int log_fd = open(redis->log_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    if (log_fd < 0)
        return error_system(error, "cannot write %s", redis->log_path);
    g_autoptr(GError) failure = NULL;
    g_spawn_async_with_fds(redis->folder, (char **)command, redis->environment,
                           G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, redis, pid, -1, log_fd,
                           log_fd, &failure);
    close(log_fd);
    return !failure || error_set(error, ERROR_SYSTEM,
                                 "%s; install Redis 7 or later (apt install redis-server), or "
                                 "name one with --redis",
                                 failure->message);
}

static bool is_readable(int fd, int timeout_ms)
{
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLIN}, 1, timeout_ms)) > 0;
}

bool private_redis_has_room(const struct private_redis *redis, struct error *error)
{
    struct statvfs disk;
    if (statvfs(redis->folder, &disk) != 0 || disk.f_blocks == 0)
        return true;
    uint64_t free_kib = (uint64_t)disk.f_bavail * disk.f_frsize / 1024;
    bool has_inodes = disk.f_files == 0 || disk.f_favail > 0;
    if (has_inodes && free_kib >= (redis->failed_to_write ? TIGHT_KIB : FULL_KIB))
        return true;
    return error_set(error, ERROR_UNAVAILABLE,
                     "the disk under the private Redis in %s is full, with %" G_GUINT64_FORMAT
                     " KiB%s free; make room there",
                     redis->folder, free_kib, has_inodes ? "" : " but no inode");
}

static void describe_end(struct private_redis *redis, int status, struct error *error)
{
    g_autofree char *log = NULL;
    const char *last = "";
    if (g_file_get_contents(redis->log_path, &log, NULL, NULL)) {
        last = strrchr(g_strchomp(log), '\n');
        last = last ? last + 1 : log;
    }
    redis->failed_to_write = log && strstr(log, "AOF write error");
    if (WIFSIGNALED(status))
        error_set(error, ERROR_SYSTEM, "the private redis-server died of signal %d", WTERMSIG(status));
    else if (private_redis_has_room(redis, error))
        error_set(error, ERROR_SYSTEM, "the private redis-server exited with %d, and %s ends: %s", WEXITSTATUS(status),
                  redis->log_path, last);
}

static bool reap(pid_t pid, int *status)
{
    return waitpid(pid, status, WNOHANG) != 0;
}

static void terminate(pid_t pid, int *status)
{
    kill(pid, SIGTERM);
    for (int64_t deadline_ms = clock_monotonic_ms() + TIMEOUT_MS; !reap(pid, status); g_usleep(POLL_PAUSE_US))
        if (clock_monotonic_ms() > deadline_ms)
            kill(pid, SIGKILL);
}

/* Runs Redis until it ends, or until it is to be stopped, and says which in `error`. It looks at intervals, because
 * older kernels and some sandboxes have no pidfd to wait on. */
static void run_once(struct private_redis *redis, struct error *error)
{
    pid_t pid = 0;
    if (!aof_repair(redis->folder, error) || !spawn(redis, &pid, error))
        return;
    int status = 0;
    while (!reap(pid, &status)) {
        if (is_readable(redis->stop_fd, WATCH_PAUSE_MS)) {
            terminate(pid, &status);
            break;
        }
    }
    describe_end(redis, status, error);
}

/* The kernel kills Redis when the thread that started it ends, so one thread starts every Redis and outlives it. */
static void *supervise(void *context)
{
    struct private_redis *redis = context;
    run_once(redis, &redis->first_end);
    redis->has_ended = true;

    struct error end = redis->first_end;
    int pause_ms = RESTART_PAUSE_MS;
    while (!is_readable(redis->stop_fd, pause_ms)) {
        log_warn("%s; starting it again", end.message);
        int64_t began_ms = clock_monotonic_ms();
        run_once(redis, &end);
        bool lasted = clock_monotonic_ms() - began_ms > RESTART_PAUSE_MAX_MS;
        pause_ms = lasted ? RESTART_PAUSE_MS : MIN(2 * pause_ms, RESTART_PAUSE_MAX_MS);
    }
    return NULL;
}

static bool take_lock(const char *folder, int timeout_ms, int *fd, struct error *error)
{
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*fd < 0)
        return error_system(error, "cannot open %s", path);
    int64_t deadline_ms = clock_monotonic_ms() + timeout_ms;
    while (flock(*fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return error_system(error, "cannot lock %s", path);
        if (clock_monotonic_ms() >= deadline_ms)
            return error_set(error, ERROR_CONFLICT,
                             "the data directory %s is in use by another server; stop it, or give another --data-dir",
                             folder);
        g_usleep(POLL_PAUSE_US);
    }
    return true;
}

static bool prepare_folder(struct private_redis *redis, const char *data_dir, struct error *error)
{
    if (g_mkdir_with_parents(redis->folder, 0700) != 0)
        return error_system(error, "cannot make the data directory %s", data_dir);
    if (!take_lock(data_dir, 0, &redis->server_lock_fd, error) ||
        !take_lock(redis->folder, TIMEOUT_MS, &redis->redis_lock_fd, error))
        return false;
    redis->folder_fd = open(redis->folder, O_PATH | O_CLOEXEC);
    redis->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (redis->folder_fd < 0 || redis->stop_fd < 0)
        return error_system(error, "cannot open %s", redis->folder);
    redis->url = g_strdup_printf("unix:///proc/self/fd/%d/socket", redis->folder_fd);
    return true;
}

static bool await_socket(struct private_redis *redis, struct error *error)
{
    struct store_address address = {0};
    g_strlcpy(address.host, redis->url + strlen("unix://"), sizeof address.host);
    for (int64_t deadline_ms = clock_monotonic_ms() + TIMEOUT_MS; !redis->has_ended; g_usleep(POLL_PAUSE_US)) {
        struct redis_socket *socket =
            redis_socket_open(&address, (struct redis_socket_options){.interrupt_fd = -1}, error);
        bool accepts = socket != NULL;
        redis_socket_close(socket);
        /* A Redis that is merely slow to start leaves the replica unready, which is no reason to give up. */
        if (accepts || clock_monotonic_ms() > deadline_ms)
            return true;
    }
    *error = redis->first_end;
    return false;
}

struct private_redis *private_redis_start(const char *data_dir, struct error *error)
{
    struct private_redis *redis = g_new0(struct private_redis, 1);
    redis->server_lock_fd = redis->redis_lock_fd = redis->folder_fd = redis->stop_fd = -1;
    redis->folder = g_build_filename(data_dir, "redis", NULL);
    redis->log_path = g_build_filename(redis->folder, "log", NULL);
    /* Later releases of Redis refuse to start in a locale that is not installed, which ssh often brings. */
    redis->environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    redis->parent = getpid();
    if (prepare_folder(redis, data_dir, error)) {
        redis->supervisor = g_thread_new("redis-keeper", supervise, redis);
        if (await_socket(redis, error))
            return redis;
    }
    private_redis_stop(redis);
    return NULL;
}

const char *private_redis_url(const struct private_redis *redis)
{
    return redis->url;
}

void private_redis_stop(struct private_redis *redis)
{
    if (!redis)
        return;
    if (redis->supervisor) {
        eventfd_write(redis->stop_fd, 1);
        g_thread_join(redis->supervisor);
    }
    const int fds[] = {redis->stop_fd, redis->folder_fd, redis->redis_lock_fd, redis->server_lock_fd};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    g_free(redis->folder);
    g_free(redis->log_path);
    g_free(redis->url);
    g_strfreev(redis->environment);
    g_free(redis);
}
