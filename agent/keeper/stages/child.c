#include "agent/keeper/stages/child.h"

#include "agent/keeper/confinement/cgroup.h"
#include "agent/keeper/confinement/oom.h"
#include "agent/keeper/process/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum step { STEP_SETUP, STEP_CGROUP, STEP_ACCOUNT, STEP_CWD, STEP_OUTPUT, STEP_PROGRAM };

enum { SCRIPT_FD = 3 };

struct launcher {
    int null_fd;
    int failures[2]; /* one pipe for all children: a launch that succeeds pays nothing for it */
    struct rlimit open_files;
    struct spawner *spawner;
};

/* What a child works from. */
struct child {
    const struct launcher *launcher;
    struct launch launch;
};

struct launcher *launcher_new(struct error *error)
{
    struct launcher launcher = {.null_fd = open("/dev/null", O_RDWR | O_CLOEXEC)};
    if (launcher.null_fd < 0 || pipe2(launcher.failures, O_CLOEXEC | O_NONBLOCK) != 0) {
        error_system(error, "cannot prepare to start tasks");
        return NULL;
    }
    g_assert(launcher.failures[1] > SCRIPT_FD);
    getrlimit(RLIMIT_NOFILE, &launcher.open_files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){launcher.open_files.rlim_max, launcher.open_files.rlim_max});
    launcher.spawner = spawner_new();
    return g_memdup2(&launcher, sizeof launcher);
}

void launcher_free(struct launcher *launcher)
{
    if (!launcher)
        return;
    spawner_free(launcher->spawner);
    close(launcher->null_fd);
    close(launcher->failures[0]);
    close(launcher->failures[1]);
    g_free(launcher);
}

/* From here to become_task(), the code runs in the child, which may share the keeper's memory: it makes system calls,
 * and changes nothing but errno and its own stack frames. */

static bool set_streams(int stdout_fd, int stderr_fd)
{
    return dup2(stdout_fd, STDOUT_FILENO) >= 0 && dup2(stderr_fd, STDERR_FILENO) >= 0;
}

static bool set_up(const struct launcher *launcher, const struct launch *launch)
{
    int null_fd = launcher->null_fd;
    return setsid() >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 && dup2(null_fd, STDIN_FILENO) >= 0 &&
           set_streams(launch->stdout_fd < 0 ? null_fd : launch->stdout_fd,
                       launch->stderr_fd < 0 ? null_fd : launch->stderr_fd) &&
           chdir(launch->directory) == 0;
}

/* A child that stalls must not hold the keeper's socket, or another task's pipe, open. */
static bool drop_descriptors(const struct launcher *launcher, int script_fd)
{
    unsigned kept = (unsigned)launcher->failures[1];
    if (script_fd >= 0 && dup2(script_fd, SCRIPT_FD) < 0)
        return false;
    close_range(script_fd >= 0 ? SCRIPT_FD + 1 : SCRIPT_FD, kept - 1, 0);
    close_range(kept + 1, UINT_MAX, 0);
    return setrlimit(RLIMIT_NOFILE, &launcher->open_files) == 0;
}

static bool change_account(const struct task_spec *spec)
{
    return setgroups(spec->groups->len, (const gid_t *)(void *)spec->groups->data) == 0 && setgid(spec->gid) == 0 &&
           setuid(spec->uid) == 0;
}

/* Opening does not wait, so a FIFO that nobody reads is an error. */
static bool open_output(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC, 0666);
    return fd >= 0 && fcntl(fd, F_SETFL, O_APPEND) == 0 && set_streams(fd, fd);
}

/* As execvp(), which would search the keeper's PATH rather than the task's. Returns only on failure. */
static void run_program(char **arguments, char **environment)
{
    const char *name = arguments[0], *folder = g_environ_getenv(environment, "PATH");
    if (!*name || strchr(name, '/')) {
        execvpe(name, arguments, environment);
        return;
    }
    bool was_denied = false;
    for (folder = folder ? folder : "/bin:/usr/bin"; folder;) {
        const char *end = strchrnul(folder, ':');
        char path[PATH_MAX];
        if ((size_t)(end - folder) + strlen(name) + sizeof "./" <= sizeof path) {
            char *rest = end == folder ? stpcpy(path, ".") : mempcpy(path, folder, (size_t)(end - folder));
            stpcpy(stpcpy(rest, "/"), name);
            execvpe(path, arguments, environment);
            was_denied |= errno == EACCES;
            if (errno != EACCES && errno != ENOENT && errno != ENOTDIR && errno != ESTALE && errno != ENODEV &&
                errno != ETIMEDOUT)
                return;
        }
        folder = *end ? end + 1 : NULL;
    }
    errno = was_denied ? EACCES : ENOENT;
}

/* Returns only on failure, with the step that failed. */
static enum step execute(const struct launcher *launcher, const struct launch *launch)
{
    const struct task_spec *spec = launch->spec;
    if (launch->cgroup_fd >= 0 && !cgroup_join(launch->cgroup_fd))
        return STEP_CGROUP;
    if (!set_up(launcher, launch) || !drop_descriptors(launcher, launch->script_fd))
        return STEP_SETUP;
    oom_volunteer();
    if (spec->changes_account && !change_account(spec))
        return STEP_ACCOUNT;

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (spec->cwd && chdir(spec->cwd) != 0)
        return STEP_CWD;
    if (launch->output && !open_output(launch->output))
        return STEP_OUTPUT;
    run_program(launch->arguments, (char **)spec->environment->pdata);
    return STEP_PROGRAM;
}

/* Returns the exit code of a child that could not. */
static int become_task(const void *argument)
{
    const struct child *child = argument;
    const struct launcher *launcher = child->launcher;
    enum step step = execute(launcher, &child->launch);
    struct launch_failure failure = {.step = (int)step, .error_number = errno};
    failure.pid = getpid();
    if (write(launcher->failures[1], &failure, sizeof failure) < 0)
        return LAUNCH_CANNOT_RUN;
    return step == STEP_PROGRAM && failure.error_number == ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_CANNOT_RUN;
}

pid_t launcher_start(struct launcher *launcher, const struct launch *launch, struct error *error)
{
    struct child child = {launcher, *launch};
    /* A process under another account must have no way into the keeper's memory. */
    bool shares_memory = launch->may_share_memory && !launch->spec->changes_account;
    pid_t pid = shares_memory ? spawner_start(launcher->spawner, become_task, &child, sizeof child) : -1;
    if (pid < 0 && (pid = fork()) == 0)
        _exit(become_task(&child));
    if (pid < 0)
        error_system(error, "the node cannot start another process");
    return pid;
}

bool launcher_next_failure(struct launcher *launcher, struct launch_failure *failure)
{
    return read(launcher->failures[0], failure, sizeof *failure) == sizeof *failure;
}

bool launch_failure_is_of_node(const struct launch_failure *failure)
{
    return failure->step < STEP_CWD || failure->error_number == ENOMEM || failure->error_number == EAGAIN ||
           failure->error_number == ENFILE || failure->error_number == ENOSPC;
}

static char *describe_program(const char *program, int error_number)
{
    if (error_number == ENOENT && !strchr(program, '/'))
        return g_strdup_printf("cannot run \"%.200s\": it is not on the task's PATH on this node", program);
    return g_strdup_printf("cannot run \"%.200s\": %s", program, g_strerror(error_number));
}

char *launch_failure_describe(const struct launch_failure *failure, const struct task_spec *spec, const char *program)
{
    const char *cause = g_strerror(failure->error_number);
    switch (failure->step) {
    case STEP_CGROUP:
        return g_strdup_printf("cannot join the task's cgroup: %s", cause);
    case STEP_ACCOUNT:
        return g_strdup_printf("cannot change to the account with the uid %u: %s", spec->uid, cause);
    case STEP_CWD:
        return g_strdup_printf("cannot enter the cwd \"%.200s\" on this node: %s", spec->cwd, cause);
    case STEP_OUTPUT:
        return g_strdup_printf("cannot open the output \"%.200s\" on this node: %s", spec->output, cause);
    case STEP_PROGRAM:
        return describe_program(program, failure->error_number);
    default:
        return g_strdup_printf("cannot set up the task's process: %s", cause);
    }
}
