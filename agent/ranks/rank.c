#include "agent/ranks/rank.h"

#include "agent/ranks/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum { CANNOT_RUN = 126, NOT_FOUND = 127 };

static const char *path_of(const struct rank *rank, int stream)
{
    return stream == STDOUT_FILENO ? rank->order.output : rank->order.errors;
}

void rank_enrol(struct rank *rank, struct rank_family *family)
{
    rank->input = -1;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        struct rank_output *output = &rank->outputs[stream - STDOUT_FILENO];
        *output = (struct rank_output){-1, -1, {.holds_nothing = family->setup.is_unbuffered}};
        if (family->setup.label_width)
            g_snprintf(output->lines.label, sizeof output->lines.label, "%*u: ", family->setup.label_width,
                       rank->number);
        const char *path = path_of(rank, stream);
        if (!path || (stream == STDERR_FILENO && g_strcmp0(path, rank->order.output) == 0))
            continue;
        if (!g_hash_table_contains(family->files, path))
            g_hash_table_insert(family->files, (void *)path,
                                g_memdup2(&(struct rank_file){-1}, sizeof(struct rank_file)));
        ((struct rank_file *)g_hash_table_lookup(family->files, path))->writers++;
    }
}

/* ---- Its streams. Each sets the runner's end, and the rank's. */

static bool open_pipe(int *own, int *other, bool is_input)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *own = ends[is_input];
    *other = ends[!is_input];
    return fcntl(*own, F_SETFL, O_NONBLOCK) == 0;
}

/* A plain one changes no byte of the output, and only keeps a program from buffering that. */
static bool open_terminal(int *own, int *other, bool is_plain)
{
    struct termios modes;
    if ((*own = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) < 0 || unlockpt(*own) != 0 ||
        (*other = ioctl(*own, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0 || tcgetattr(*other, &modes) != 0)
        return false;
    modes.c_iflag |= IUTF8;
    if (is_plain)
        cfmakeraw(&modes);
    return tcsetattr(*other, TCSANOW, &modes) == 0;
}

static bool open_file(struct rank_file *file, const char *path, bool appends, struct error *error)
{
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC | (appends ? 0 : O_TRUNC);
    g_autofree char *folder = g_path_get_dirname(path);
    if (file->fd < 0 && (file->fd = open(path, flags, 0666)) < 0 && errno == ENOENT &&
        g_mkdir_with_parents(folder, 0777) == 0)
        file->fd = open(path, flags, 0666);
    return file->fd >= 0 || error_system(error, "cannot open the output \"%.200s\"", path);
}

static bool open_output(struct rank *rank, struct rank_family *family, int stream, int *other, struct error *error)
{
    struct rank_output *output = &rank->outputs[stream - STDOUT_FILENO];
    const char *path = path_of(rank, stream);
    struct rank_file *file = path ? g_hash_table_lookup(family->files, path) : NULL;
    if (file && !open_file(file, path, family->setup.appends, error))
        return false;
    output->file = file ? file->fd : -1;
    bool is_open =
        file && file->writers == 1 && !family->setup.label_width ? (*other = fcntl(file->fd, F_DUPFD_CLOEXEC, 0)) >= 0
        : stream == STDOUT_FILENO && family->setup.is_unbuffered && !file ? open_terminal(&output->fd, other, true)
                                                                          : open_pipe(&output->fd, other, false);
    return is_open || error_system(error, "cannot prepare the output");
}

static bool open_streams(struct rank *rank, struct rank_family *family, int ends[3], struct error *error)
{
    if (rank->order.terminal_size) {
        rank->outputs[0].lines = (struct lines){.holds_nothing = true};
        if (!open_terminal(&rank->outputs[0].fd, &ends[STDIN_FILENO], false) ||
            (rank->input = fcntl(rank->outputs[0].fd, F_DUPFD_CLOEXEC, 0)) < 0)
            return error_system(error, "cannot make a terminal");
        rank_resize(rank, (uint32_t)rank->order.terminal_size);
        return true;
    }
    const char *input = rank->order.input ? rank->order.input : "/dev/null";
    if (rank->order.takes_input ? !open_pipe(&rank->input, &ends[STDIN_FILENO], true)
                                : (ends[STDIN_FILENO] = open(input, O_RDONLY | O_NOCTTY | O_CLOEXEC)) < 0)
        return error_system(error, "cannot open the input \"%.200s\"", input);
    return open_output(rank, family, STDOUT_FILENO, &ends[STDOUT_FILENO], error) &&
           open_output(rank, family, STDERR_FILENO, &ends[STDERR_FILENO], error);
}

void rank_resize(const struct rank *rank, uint32_t size)
{
    if (rank->order.terminal_size && rank->input >= 0)
        ioctl(rank->input, TIOCSWINSZ, &(struct winsize){size >> 16, size & G_MAXUINT16});
}

/* ---- Its process */

static void set_limits(const struct rank_setup *setup)
{
    for (int at = 0; at < RANK_LIMIT_COUNT; at++) {
        struct rlimit limit;
        if (setup->soft_limits[at] == RANK_AS_TASK || getrlimit(RANK_LIMITS[at], &limit) != 0)
            continue;
        limit.rlim_cur = MIN((rlim_t)setup->soft_limits[at], limit.rlim_max);
        setrlimit(RANK_LIMITS[at], &limit);
    }
}

/* The runner has one thread, so its child may do anything. */
G_GNUC_NORETURN static void become_rank(const struct rank *rank, const struct rank_family *family, const int ends[3])
{
    const struct rank_setup *setup = &family->setup;
    char **words = (char **)(rank->order.command->len ? rank->order.command : setup->command)->pdata;
    g_autofree char *here = g_strconcat("./", words[0], NULL);
    sigset_t none;
    sigemptyset(&none);
    setsid();
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(ends[rank->order.terminal_size ? STDIN_FILENO : stream], stream);
    if (rank->order.terminal_size)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    environ = rank_environment(setup, &rank->order, family->gpus);
    set_limits(setup);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(words[0], words);
    bool was_searched = !strchr(words[0], '/');
    /* A folder on the PATH that cannot be entered gives EACCES. */
    errno = was_searched && errno == EACCES ? ENOENT : errno;
    if (errno == ENOENT && was_searched && setup->searches_cwd)
        execvp(here, words);
    int failure = errno;
    dprintf(STDERR_FILENO, "berth: cannot run \"%.200s\": %s\n", words[0], strerror(failure));
    _exit(failure == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

bool rank_start(struct rank *rank, struct rank_family *family, struct error *error)
{
    int ends[3] = {-1, -1, -1};
    bool is_started = (rank->order.command->len + family->setup.command->len > 0 ||
                       error_invalid(error, NULL, "the rank has no command")) &&
                      open_streams(rank, family, ends, error) &&
                      ((rank->pid = fork()) >= 0 || error_system(error, "cannot start another process"));
    if (is_started && rank->pid == 0)
        become_rank(rank, family, ends);
    for (size_t at = 0; at < G_N_ELEMENTS(ends); at++)
        if (ends[at] >= 0)
            close(ends[at]);
    return is_started;
}
