#include "agent/ranks/runner.h"

#include "agent/keeper/process/processes.h"
#include "agent/ranks/rank.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/ttydefaults.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10,
    /* With so much output on its way to the client, no more is read. */
    OUTGOING_FULL = 256 << 10,
    /* What the ranks leave behind has so long to close their pipes. */
    DRAIN_MS = 2000,
    END_EVERY_MS = 500,
};

/* The places in a turn's descriptors. Each rank's three follow. */
enum { AT_ORDERS, AT_CLIENT, AT_SIGNALS, AT_RANKS };

struct runner {
    const struct runner_settings *settings;
    struct rank_family family;
    GArray *ranks;
    GString *incoming, *outgoing, *scratch;
    int signals;

    bool has_begun, is_stopping, has_children, has_failed;
    unsigned running;
    int64_t drain_ends_ms;

    GString *input; /* that some rank has yet to take */
    bool has_input_ended;
    int64_t end_due_ms;
};

#define RANKS_EACH(rank, runner)                                              \
    for (struct rank * (rank) = (struct rank *)(void *)(runner)->ranks->data; \
         (rank) && (rank) < (struct rank *)(void *)(runner)->ranks->data + (runner)->ranks->len; (rank)++)

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(g_steal_fd(fd));
}

/* ---- Output */

/* What a file cannot take goes to the client, so that it is not lost. */
static void deliver(struct runner *runner, const struct rank *rank, struct rank_output *output)
{
    struct bytes rest = bytes_of(runner->scratch);
    for (ssize_t written; output->file >= 0 && rest.length > 0;) {
        if ((written = write(output->file, rest.data, rest.length)) >= 0) {
            rest = (struct bytes){rest.data + written, rest.length - (size_t)written};
            continue;
        }
        dprintf(STDERR_FILENO, "berth: rank %u cannot write its file, so its output comes here: %s\n", rank->number,
                g_strerror(errno));
        output->file = -1;
    }
    if (rest.length > 0)
        rank_frame_put(runner->outgoing,
                       (struct rank_frame){output == rank->outputs ? RANK_OUTPUT : RANK_ERRORS, rank->number, rest});
    g_string_truncate(runner->scratch, 0);
}

static void close_output(struct runner *runner, const struct rank *rank, struct rank_output *output)
{
    if (output->fd < 0)
        return;
    close_fd(&output->fd);
    lines_finish(&output->lines, runner->scratch);
    deliver(runner, rank, output);
}

/* Returns how many bytes there were. */
static size_t read_output(struct runner *runner, const struct rank *rank, struct rank_output *output)
{
    char bytes[READ_BYTES];
    ssize_t length = output->fd >= 0 ? read(output->fd, bytes, sizeof bytes) : 0;
    if (length > 0) {
        lines_add(&output->lines, (struct bytes){bytes, (size_t)length}, runner->scratch);
        deliver(runner, rank, output);
    } else if (length == 0 || errno != EAGAIN) {
        close_output(runner, rank, output);
    }
    return (size_t)MAX(length, 0);
}

/* All that a pipe can have held. What the rank has left behind may go on writing. */
static void empty_outputs(struct runner *runner, struct rank *rank)
{
    for (struct rank_output *output = rank->outputs; output < rank->outputs + G_N_ELEMENTS(rank->outputs); output++)
        for (size_t total = 0, length = 1; length > 0 && total <= LINE_HELD_MAX; total += length)
            length = read_output(runner, rank, output);
}

/* ---- Input */

static bool wants_input(const struct runner *runner, const struct rank *rank)
{
    return rank->input >= 0 && rank->taken < runner->input->len;
}

static void write_input(const struct runner *runner, struct rank *rank)
{
    ssize_t written = write(rank->input, runner->input->str + rank->taken, runner->input->len - rank->taken);
    if (written >= 0)
        rank->taken += (size_t)written;
    else if (errno != EAGAIN)
        close_fd(&rank->input);
}

static void drop_taken_input(struct runner *runner)
{
    size_t taken = runner->input->len;
    RANKS_EACH(rank, runner)
        taken = rank->input >= 0 ? MIN(taken, rank->taken) : taken;
    if (taken == 0 || (taken < runner->input->len && taken < RANK_INPUT_WINDOW / 4))
        return;
    RANKS_EACH(rank, runner)
        rank->taken -= MIN(taken, rank->taken);
    g_string_erase(runner->input, 0, (gssize)taken);
    rank_frame_put(runner->outgoing, (struct rank_frame){RANK_TAKEN, (uint32_t)taken});
}

/* Each rank gets the end once it has had all the rest. A terminal's input has no lasting end, so there a Ctrl-D is
 * typed again and again. */
static void end_input(struct runner *runner, int64_t now_ms)
{
    RANKS_EACH(rank, runner) {
        if (!runner->has_input_ended || rank->input < 0 || wants_input(runner, rank))
            continue;
        if (!rank->order.terminal_size) {
            close_fd(&rank->input);
        } else if (runner->end_due_ms <= now_ms) {
            G_GNUC_UNUSED ssize_t typed = runner->end_due_ms ? write(rank->input, &(char){CEOF}, 1) : 0;
            runner->end_due_ms = now_ms + END_EVERY_MS;
        }
    }
}

/* ---- Processes */

static void report_exit(struct runner *runner, struct rank *rank, struct task_status status)
{
    empty_outputs(runner, rank);
    close_fd(&rank->input);
    rank->has_ended = true;
    status.reason = runner->is_stopping ? REASON_CANCELLED : REASON_EXITED;
    rank_frame_put_record(runner->outgoing, RANK_EXIT, rank->number, TASK_STATUS_FIELDS, &status);
    if (--runner->running == 0)
        runner->drain_ends_ms = clock_monotonic_ms() + DRAIN_MS;
}

static void begin(struct runner *runner)
{
    const struct rank_setup *setup = &runner->family.setup;
    struct error error;
    bool can_start =
        !setup->cwd || chdir(setup->cwd) == 0 || error_system(&error, "cannot enter \"%.200s\"", setup->cwd);
    if (setup->umask != RANK_AS_TASK)
        umask((mode_t)setup->umask);
    runner->has_begun = true;
    runner->running = runner->ranks->len;
    RANKS_EACH(rank, runner)
        rank_enrol(rank, &runner->family);
    RANKS_EACH(rank, runner) {
        if (runner->is_stopping)
            report_exit(runner, rank, (struct task_status){.exit_code = NO_EXIT_CODE, runner->settings->stop_signal});
        else if (!can_start || !rank_start(rank, &runner->family, &error))
            report_exit(runner, rank, (struct task_status){.exit_code = 1, .message = error.message});
        else
            runner->has_children = true;
    }
}

static int64_t milliseconds(struct timeval time)
{
    return (int64_t)time.tv_sec * 1000 + time.tv_usec / 1000;
}

static void reap(struct runner *runner)
{
    int wait_status;
    struct rusage usage;
    pid_t pid;
    while ((pid = wait4(-1, &wait_status, WNOHANG, &usage)) > 0)
        RANKS_EACH(rank, runner)
            if (rank->pid == pid && !rank->has_ended)
                report_exit(runner, rank,
                            (struct task_status){
                                .exit_code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : NO_EXIT_CODE,
                                .signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0,
                                .peak_memory_bytes = usage.ru_maxrss * 1024,
                                .cpu_ms = milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime),
                            });
    runner->has_children = pid == 0;
}

/* A rank that was only just forked has no group yet. */
static void signal_ranks(const struct runner *runner, int signal_number)
{
    RANKS_EACH(rank, runner)
        if (runner->has_begun && !rank->has_ended && kill(-rank->pid, signal_number) != 0)
            kill(rank->pid, signal_number);
}

/* As the subreaper, this process is also the parent of all that the ranks have left behind. */
static void signal_everything(int signal_number)
{
    g_autoptr(GArray) children = processes_own_children();
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (guint child = 0; child < children->len; child++) {
        g_autoptr(GArray) tree = processes_tree(g_array_index(children, pid_t, child));
        for (guint at = 0; at < tree->len; at++) {
            pid_t pid = g_array_index(tree, pid_t, at), group = getpgid(pid);
            pid_t target = group == getpgrp() ? pid : -group;
            if (group > 0 && processes_add(groups, target) && kill(target, signal_number) == 0)
                kill(target, SIGCONT);
        }
    }
}

static void stop(struct runner *runner)
{
    if (!runner->is_stopping)
        signal_everything(runner->settings->stop_signal);
    runner->is_stopping = true;
}

static void take_signals(struct runner *runner)
{
    for (struct signalfd_siginfo info; read(runner->signals, &info, sizeof info) == sizeof info;) {
        if (info.ssi_signo == SIGTERM)
            stop(runner);
        else if (info.ssi_signo == SIGUSR1)
            signal_ranks(runner, runner->settings->warn_signal);
    }
    reap(runner);
}

/* ---- The client */

static void take_order(struct runner *runner, const struct rank_frame *frame)
{
    struct rank rank = {frame->number};
    protocol_init(RANK_ORDER_FIELDS, &rank.order);
    runner->has_failed |= !protocol_decode(RANK_ORDER_FIELDS, frame->bytes, &rank.order);
    g_array_append_val(runner->ranks, rank);
    if (!runner->has_failed && runner->ranks->len == (guint)runner->family.setup.count)
        begin(runner);
}

static void take_input(struct runner *runner, struct bytes bytes)
{
    runner->has_failed |= runner->input->len + bytes.length > RANK_INPUT_WINDOW;
    runner->has_input_ended |= bytes.length == 0;
    g_string_append_len(runner->input, bytes.data, (gssize)bytes.length);
}

static void obey(struct runner *runner, const struct rank_frame *frame)
{
    if (frame->kind == RANK_SETUP && runner->ranks->len == 0)
        runner->has_failed |= !protocol_decode(RANK_SETUP_FIELDS, frame->bytes, &runner->family.setup);
    else if (frame->kind == RANK_START && !runner->has_begun)
        take_order(runner, frame);
    else if (!runner->has_begun)
        runner->has_failed = true;
    else if (frame->kind == RANK_INPUT)
        take_input(runner, frame->bytes);
    else if (frame->kind == RANK_SIGNAL && frame->number == SIGKILL)
        signal_everything(SIGKILL);
    else if (frame->kind == RANK_SIGNAL)
        signal_ranks(runner, (int)frame->number);
    else if (frame->kind == RANK_STOP)
        stop(runner);
    else if (frame->kind == RANK_RESIZE)
        RANKS_EACH(rank, runner)
            rank_resize(rank, frame->number);
}

static void read_orders(struct runner *runner)
{
    char bytes[READ_BYTES];
    ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);
    runner->has_failed |= length <= 0 || runner->incoming->len > RANK_FRAME_MAX;
    g_string_append_len(runner->incoming, bytes, MAX(length, 0));
    struct bytes rest = bytes_of(runner->incoming);
    for (struct rank_frame frame; !runner->has_failed && rank_frame_take(&rest, &frame);)
        obey(runner, &frame);
    g_string_erase(runner->incoming, 0, rest.data - runner->incoming->str);
}

static void write_outgoing(struct runner *runner)
{
    ssize_t written = write(STDOUT_FILENO, runner->outgoing->str, runner->outgoing->len);
    runner->has_failed |= written < 0 && errno != EAGAIN;
    g_string_erase(runner->outgoing, 0, MAX(written, 0));
}

/* ---- The loop */

/* While the task is stopping, what the ranks have started has its grace too, as it may be saving its state. */
static bool is_done(struct runner *runner, int64_t now_ms)
{
    if (!runner->has_begun || runner->running > 0 || (runner->is_stopping && runner->has_children))
        return false;
    bool is_open = false;
    RANKS_EACH(rank, runner) {
        if (runner->drain_ends_ms <= now_ms) {
            empty_outputs(runner, rank);
            close_output(runner, rank, &rank->outputs[0]);
            close_output(runner, rank, &rank->outputs[1]);
        }
        is_open |= rank->outputs[0].fd >= 0 || rank->outputs[1].fd >= 0;
    }
    return !is_open && runner->outgoing->len == 0;
}

static int timeout_ms(const struct runner *runner, int64_t now_ms)
{
    int64_t due_ms = runner->drain_ends_ms > now_ms ? runner->drain_ends_ms : INT64_MAX;
    if (runner->end_due_ms > now_ms)
        due_ms = MIN(due_ms, runner->end_due_ms);
    return due_ms == INT64_MAX ? -1 : (int)MAX(due_ms - now_ms, 0);
}

static void turn(struct runner *runner, GArray *fds, int64_t now_ms)
{
    end_input(runner, now_ms);
    struct pollfd own[AT_RANKS] = {
        {STDIN_FILENO, POLLIN}, {runner->outgoing->len ? STDOUT_FILENO : -1, POLLOUT}, {runner->signals, POLLIN}};
    g_array_append_vals(g_array_set_size(fds, 0), own, AT_RANKS);
    bool is_full = runner->outgoing->len >= OUTGOING_FULL;
    guint count = runner->has_begun ? runner->ranks->len : 0;
    for (guint at = 0; at < count; at++) {
        const struct rank *rank = &g_array_index(runner->ranks, struct rank, at);
        struct pollfd ends[] = {{wants_input(runner, rank) ? rank->input : -1, POLLOUT},
                                {is_full ? -1 : rank->outputs[0].fd, POLLIN},
                                {is_full ? -1 : rank->outputs[1].fd, POLLIN}};
        g_array_append_vals(fds, ends, G_N_ELEMENTS(ends));
    }
    struct pollfd *ready = (struct pollfd *)(void *)fds->data;
    runner->has_failed |= poll(ready, fds->len, timeout_ms(runner, now_ms)) < 0 && errno != EINTR;
    for (guint at = 0; at < 3 * count; at++) {
        struct rank *rank = &g_array_index(runner->ranks, struct rank, at / 3);
        if (ready[AT_RANKS + at].revents && at % 3 == STDIN_FILENO)
            write_input(runner, rank);
        else if (ready[AT_RANKS + at].revents)
            read_output(runner, rank, &rank->outputs[at % 3 - STDOUT_FILENO]);
    }
    if (ready[AT_SIGNALS].revents)
        take_signals(runner);
    if (ready[AT_ORDERS].revents)
        read_orders(runner);
    if (runner->has_begun)
        drop_taken_input(runner);
    if (runner->outgoing->len > 0)
        write_outgoing(runner);
}

static int open_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGTERM, SIGUSR1, SIGPIPE, SIGXFSZ};
    sigset_t set;
    sigemptyset(&set);
    for (size_t at = 0; at < G_N_ELEMENTS(numbers); at++)
        sigaddset(&set, numbers[at]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

/* Each rank takes three. The ranks get the task's limit back, unless the setup has another. */
static void allow_open_files(struct rank_setup *setup)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    for (int at = 0; at < RANK_LIMIT_COUNT; at++)
        if (RANK_LIMITS[at] == RLIMIT_NOFILE)
            setup->soft_limits[at] = (int64_t)limit.rlim_cur;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int runner_run(const struct runner_settings *settings)
{
    static struct runner runner; /* it lasts as long as the process */
    runner = (struct runner){
        .signals = open_signals(),
        .settings = settings,
        .family = {.gpus = settings->gpus, .files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)},
        .ranks = g_array_new(FALSE, FALSE, sizeof(struct rank)),
        .incoming = g_string_new(NULL),
        .outgoing = g_string_new(NULL),
        .scratch = g_string_new(NULL),
        .input = g_string_new(NULL),
    };
    protocol_init(RANK_SETUP_FIELDS, &runner.family.setup);
    allow_open_files(&runner.family.setup);
    runner.has_failed = runner.signals < 0 || fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK) != 0;
    g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    for (int64_t now_ms; now_ms = clock_monotonic_ms(), !runner.has_failed && !is_done(&runner, now_ms);)
        turn(&runner, fds, now_ms);
    signal_everything(SIGKILL);
    return runner.has_failed;
}
