#include "agent/keeper/stages/child.h"

#include "agent/keeper/process/spawn.h"
#include "agent/keeper/stages/limits.h"
#include "agent/keeper/stages/output_file.h"
#include "agent/keeper/stages/scribe.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SCRIPT_FD = 3, VIEW_FD = 4 };

struct launcher {
    struct thread_pool *threads;
    int null_fd;
    int failures[2]; /* one pipe for all children: a launch that succeeds pays nothing for it */
};

struct launcher *launcher_new(struct thread_pool *threads, struct error *error)
{
    struct launcher launcher = {.threads = threads, .null_fd = open("/dev/null", O_RDWR | O_CLOEXEC)};
    if (launcher.null_fd < 0 || pipe2(launcher.failures, O_CLOEXEC | O_NONBLOCK) != 0) {
        error_system(error, "cannot prepare to start tasks");
        return NULL;
    }
    assert(launcher.failures[1] > VIEW_FD);
    struct rlimit open_files;
    getrlimit(RLIMIT_NOFILE, &open_files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){open_files.rlim_max, open_files.rlim_max});
    return g_memdup2(&launcher, sizeof launcher);
}

void launcher_free(struct launcher *launcher)
{
    if (!launcher)
        return;
    close(launcher->null_fd);
    close(launcher->failures[0]);
    close(launcher->failures[1]);
    g_free(launcher);
}

bool launcher_next_failure(const struct launcher *launcher, struct child_failure *failure)
{
    return read(launcher->failures[0], failure, sizeof *failure) == sizeof *failure;
}

void child_streams_close(struct child_streams *streams)
{
    for (size_t i = 0; i < G_N_ELEMENTS(streams->fds); i++)
        if (streams->fds[i] >= 0)
            close(g_steal_fd(&streams->fds[i]));
}

/* The steps run in the child, which may share the keeper's memory. They make system calls, and change nothing but errno
 * and their own stack frames. */

static bool set_streams(int stdout_fd, int stderr_fd)
{
    return dup2(stdout_fd, STDOUT_FILENO) >= 0 && dup2(stderr_fd, STDERR_FILENO) >= 0;
}

static bool start_session(const struct child *child)
{
    return setsid() >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 && chdir(child->directory) == 0;
}

static bool take_client_streams(const struct child_streams *streams)
{
    for (int number = 0; number <= STDERR_FILENO; number++) {
        int fd = streams->fds[streams->is_terminal ? STDIN_FILENO : number];
        if (fd >= 0 && dup2(fd, number) < 0)
            return false;
    }
    return !streams->is_terminal || ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0;
}

/* A child that stalls must not hold the keeper's socket, or another task's pipe, open. */
static bool set_descriptors(const struct child *child)
{
    int null_fd = child->launcher->null_fd;
    if (dup2(null_fd, STDIN_FILENO) < 0 ||
        !set_streams(child->stdout_fd < 0 ? null_fd : child->stdout_fd,
                     child->stderr_fd < 0 ? null_fd : child->stderr_fd) ||
        !take_client_streams(&child->streams) || (child->script_fd >= 0 && dup2(child->script_fd, SCRIPT_FD) < 0) ||
        (child->view && dup3(child->view->fd, VIEW_FD, O_CLOEXEC) < 0))
        return false;
    int failures_fd = child->launcher->failures[1], other_fd = child->scribe_fd < 0 ? failures_fd : child->scribe_fd;
    unsigned low = (unsigned)MIN(failures_fd, other_fd), high = (unsigned)MAX(failures_fd, other_fd);
    if (child->script_fd < 0)
        close(SCRIPT_FD);
    close_range(child->view ? VIEW_FD + 1 : VIEW_FD, low - 1, 0);
    if (high > low)
        close_range(low + 1, high - 1, 0);
    close_range(high + 1, UINT_MAX, 0);
    return true;
}

static bool enter_confinement(const struct child *child)
{
    return child->confinement->confiner->enter(child->confinement);
}

static bool volunteer_for_oom(G_GNUC_UNUSED const struct child *child)
{
    oom_volunteer();
    return true;
}

static bool keep_right_to_image(const struct child *child)
{
    return !child->view || image_view_keep_right();
}

bool child_take_account(const struct task_spec *spec)
{
    return !spec->changes_account || (setgroups(spec->groups->len, (const gid_t *)(void *)spec->groups->data) == 0 &&
                                      setgid(spec->gid) == 0 && setuid(spec->uid) == 0);
}

static bool change_account(const struct child *child)
{
    return child_take_account(child->spec);
}

/* From here on the stop signal ends a child that hangs. */
static bool unblock_signals(G_GNUC_UNUSED const struct child *child)
{
    sigset_t none;
    sigemptyset(&none);
    return sigprocmask(SIG_SETMASK, &none, NULL) == 0;
}

static bool enter_cwd(const struct child *child)
{
    const char *cwd = child->view ? child->view->layout.node_cwd : child->spec->cwd;
    return !cwd || chdir(cwd) == 0;
}

static bool set_umask(const struct child *child)
{
    limits_set_umask(child->spec);
    return true;
}

static bool open_output(const struct child *child)
{
    if (!child->opens_files || !child->spec->output)
        return true;
    int fd = output_file_open(child->spec->output, child->spec);
    return fd >= 0 && set_streams(fd, fd);
}

static bool open_error_output(const struct child *child)
{
    if (!child->opens_files || !child->spec->error_output)
        return true;
    int fd = output_file_open(child->spec->error_output, child->spec);
    return fd >= 0 && dup2(fd, STDERR_FILENO) >= 0;
}

static bool open_input(const struct child *child)
{
    if (!child->opens_files || !child->spec->input_file)
        return true;
    int fd = open(child->spec->input_file, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    return fd >= 0 && dup2(fd, STDIN_FILENO) >= 0;
}

static bool hand_over_files(const struct child *child)
{
    return child->scribe_fd < 0 || scribe_hand_over(child->scribe_fd, child->spec->output != NULL);
}

static bool enter_image(const struct child *child)
{
    return !child->view || image_view_enter(VIEW_FD, child->spec->changes_account);
}

static bool enter_cwd_in_image(const struct child *child)
{
    return !child->view || chdir(child->view->layout.cwd) == 0;
}

static bool set_soft_limits(const struct child *child)
{
    return limits_set_soft(child->spec);
}

/* As execvp(), which would search the keeper's PATH rather than the task's. Returns only on failure. */
static void run_program(const struct child *child)
{
    char **arguments = child->arguments, **environment = (char **)child->spec->environment->pdata;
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

/* These run in the keeper, and say what a step could not do. */

static char *describe_confinement(G_GNUC_UNUSED const struct task_spec *spec)
{
    return g_strdup("cannot join the task's cgroup");
}

static char *describe_account(const struct task_spec *spec)
{
    return g_strdup_printf("cannot change to the account with the uid %u", spec->uid);
}

static char *describe_cwd(const struct task_spec *spec)
{
    return g_strdup_printf("cannot enter the cwd \"%.200s\" on this node", spec->cwd);
}

static char *describe_output(const struct task_spec *spec)
{
    return g_strdup_printf("cannot open the output \"%.200s\" on this node", spec->output);
}

static char *describe_error_output(const struct task_spec *spec)
{
    return g_strdup_printf("cannot open the error_output \"%.200s\" on this node", spec->error_output);
}

static char *describe_input(const struct task_spec *spec)
{
    return g_strdup_printf("cannot open the input \"%.200s\" on this node", spec->input_file);
}

static char *describe_cwd_in_image(const struct task_spec *spec)
{
    const char *cwd = spec->cwd ? spec->cwd : spec->image_workdir;
    return g_strdup_printf("cannot enter the directory \"%.200s\" in its image", cwd ? cwd : IMAGE_WORK_PATH);
}

/* In order. Those before change_account() have the keeper's rights. */
static const struct {
    bool (*run)(const struct child *child);
    char *(*describe)(const struct task_spec *spec); /* or NULL, for a general message */
    bool is_jobs_fault;                              /* if it fails */
} steps[] = {
    {start_session},
    {set_descriptors},
    {enter_confinement, describe_confinement},
    {volunteer_for_oom},
    {keep_right_to_image},
    {change_account, describe_account},
    {unblock_signals},
    {enter_cwd, describe_cwd, .is_jobs_fault = true},
    {set_umask},
    {open_input, describe_input, .is_jobs_fault = true}, /* first, or a run that never began would empty its output */
    {open_output, describe_output, .is_jobs_fault = true},
    {open_error_output, describe_error_output, .is_jobs_fault = true},
    {hand_over_files},
    {enter_image}, /* only now, as the files are paths of the node */
    {enter_cwd_in_image, describe_cwd_in_image, .is_jobs_fault = true},
    {set_soft_limits}, /* last, as they may be too low for the steps */
};

/* The step of a failure to run the program itself. */
enum { STEP_PROGRAM = G_N_ELEMENTS(steps) };

/* Returns the exit code of a child that could not run its program. */
static int become_task(const void *argument)
{
    const struct child *child = argument;
    struct child_failure failure = {0};
    while (failure.step < STEP_PROGRAM && steps[failure.step].run(child))
        failure.step++;
    if (failure.step == STEP_PROGRAM)
        run_program(child);
    failure.error_number = errno;
    failure.pid = getpid();
    if (write(child->launcher->failures[1], &failure, sizeof failure) < 0)
        return CHILD_CANNOT_RUN;
    return failure.step == STEP_PROGRAM && failure.error_number == ENOENT ? CHILD_NOT_FOUND : CHILD_CANNOT_RUN;
}

pid_t child_start(const struct child *child, struct error *error)
{
    /* A process under another account must have no way into the keeper's memory. */
    bool shares_memory = child->may_share_memory && !child->spec->changes_account;
    pid_t pid = shares_memory ? spawn_sharing_memory(child->launcher->threads, become_task, child, sizeof *child) : -1;
    if (pid < 0 && (pid = fork()) == 0)
        _exit(become_task(child));
    if (pid < 0)
        error_system(error, "the node cannot start another process");
    return pid;
}

bool child_failure_is_of_node(const struct child_failure *failure)
{
    int number = failure->error_number;
    return (failure->step < STEP_PROGRAM && !steps[failure->step].is_jobs_fault) || number == ENOMEM ||
           number == EAGAIN || number == ENFILE || number == ENOSPC;
}

char *child_failure_describe(const struct child_failure *failure, const struct task_spec *spec, const char *program)
{
    const char *cause = g_strerror(failure->error_number);
    if (failure->step >= STEP_PROGRAM) {
        const char *in_image = spec->image_root ? " in its image" : NULL;
        if (failure->error_number == ENOENT && !strchr(program, '/'))
            return g_strdup_printf("cannot run \"%.200s\": it is not on the task's PATH%s", program,
                                   in_image ? in_image : " on this node");
        return g_strdup_printf("cannot run \"%.200s\"%s: %s", program, in_image ? in_image : "", cause);
    }
    g_autofree char *action = steps[failure->step].describe ? steps[failure->step].describe(spec) : NULL;
    return g_strdup_printf("%s: %s", action ? action : "cannot set up the task's process", cause);
}
