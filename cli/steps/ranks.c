#include "cli/steps/ranks.h"

#include "base/clock.h"
#include "cli/steps/member.h"
#include "cli/text/terminal.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <termios.h>
#include <unistd.h>

enum { SIGNAL_STATUS = 128, INPUT_BYTES = 256 << 10, FOREGROUND_POLL_MS = 250, FAILURES_TOLD = 10 };

struct run {
    const struct driver *driver;
    struct ranks_plan *plan;
    struct member_outlet outlet;
    struct member *members;
    uint32_t member_count, members_left;
    bool *has_ended; /* by rank */

    struct task_status outcome;
    unsigned failures, interrupts;
    int64_t last_signal; /* the number of the last of the step's that was passed on */
    int64_t limit_ends_ms, kill_at_ms;
    bool is_killed, is_given_up /* for a rank's failure */, has_input_ended, has_write_failed;

    bool is_raw;
    struct termios modes; /* as they were found */
};

#define MEMBERS_EACH(member, run) \
    for (struct member * (member) = (run)->members; (member) < (run)->members + (run)->member_count; (member)++)

int ranks_status(const struct task_status *outcome)
{
    return outcome->signal ? SIGNAL_STATUS + outcome->signal : outcome->exit_code;
}

static void tell_all(struct run *run, enum rank_frame_kind kind, uint32_t number)
{
    MEMBERS_EACH(member, run)
        rank_frame_put(member->outgoing, (struct rank_frame){kind, number});
}

/* ---- Ending early. The first reason counts. */

static void give_reason(struct run *run, enum end_reason reason)
{
    run->outcome.reason = run->outcome.reason ? run->outcome.reason : reason;
}

static void kill_all(struct run *run, enum end_reason reason)
{
    give_reason(run, reason);
    if (!run->is_killed)
        tell_all(run, RANK_SIGNAL, SIGKILL);
    run->is_killed = true;
    run->kill_at_ms = run->limit_ends_ms = INT64_MAX;
}

static void stop_all(struct run *run, enum end_reason reason)
{
    give_reason(run, reason);
    tell_all(run, RANK_STOP, 0);
    run->limit_ends_ms = INT64_MAX;
    run->kill_at_ms = MIN(run->kill_at_ms, clock_monotonic_ms() + run->plan->grace_ms);
}

/* ---- The terminal */

static uint32_t measure_terminal(void)
{
    int columns, rows;
    terminal_size(isatty(STDOUT_FILENO) ? stdout : stdin, &columns, &rows);
    return (uint32_t)MIN(rows, G_MAXINT16) << 16 | (uint32_t)columns;
}

/* While no key can reach the rank, Ctrl-C is this program's own. */
static void set_raw(struct run *run, bool is_raw)
{
    if (is_raw == run->is_raw || (is_raw && tcgetattr(STDIN_FILENO, &run->modes) != 0))
        return;
    struct termios modes = run->modes;
    if (is_raw)
        cfmakeraw(&modes);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &modes);
    run->is_raw = is_raw;
}

/* ---- News */

static void tell_failure(struct run *run, const struct member *member, uint32_t rank, const struct task_status *status)
{
    const char *name = run->driver->name;
    if (++run->failures > FAILURES_TOLD || status->signal == SIGPIPE)
        return;
    if (status->message)
        terminal_note("%s: error: %s: task %u: %s", name, member->node, rank, status->message);
    else if (status->signal)
        terminal_note("%s: error: %s: task %u: %s", name, member->node, rank, g_strsignal(status->signal));
    else
        terminal_note("%s: error: %s: task %u: exit code %d", name, member->node, rank, status->exit_code);
}

/* A rank that was stopped for another's failure does not hide that. */
static void take_exit(struct run *run, const struct member *member, uint32_t rank, const struct task_status *status)
{
    struct task_status *outcome = &run->outcome;
    if (rank >= run->plan->count || run->has_ended[rank])
        return;
    run->has_ended[rank] = true;
    outcome->cpu_ms += status->cpu_ms;
    outcome->peak_memory_bytes = MAX(outcome->peak_memory_bytes, status->peak_memory_bytes);
    if (status->reason != REASON_EXITED)
        give_reason(run, status->reason == REASON_LOST ? REASON_LOST : REASON_CANCELLED);
    if (run->plan->straggle_ms && !run->is_killed)
        run->kill_at_ms = MIN(run->kill_at_ms, clock_monotonic_ms() + run->plan->straggle_ms);
    if (ranks_status(status) == 0 || (run->is_given_up && status->signal))
        return;
    if (ranks_status(status) > ranks_status(outcome)) {
        outcome->exit_code = status->exit_code;
        outcome->signal = status->signal;
    }
    if (!run->plan->has_terminal || status->message)
        tell_failure(run, member, rank, status);
    if (status->reason == REASON_LOST || (run->plan->fails_together && status->reason == REASON_EXITED)) {
        run->is_given_up = true;
        stop_all(run, REASON_EXITED);
    }
}

static void take_end(struct run *run, struct member *member, const struct task_status *status)
{
    member->is_over = true;
    member->takes_input = false;
    run->members_left--;
    if (member == run->members)
        set_raw(run, false);
    for (uint32_t rank = 0; rank < run->plan->count; rank++)
        if (&run->members[run->plan->ranks[rank].member] == member)
            take_exit(run, member, rank, status);
}

static void take_news(struct run *run)
{
    for (struct member_news *news; (news = g_async_queue_try_pop(run->outlet.news)); g_free(news)) {
        if (news->kind == RANK_TAKEN)
            news->member->held_input -= MIN(news->number, news->member->held_input);
        else if (news->kind == RANK_EXIT)
            take_exit(run, news->member, news->number, &news->status);
        else
            take_end(run, news->member, &news->status);
        task_status_clear(&news->status);
    }
}

static void follow_step(struct run *run, const cJSON *step)
{
    JSON_EACH(item, json_get(step, "signals"))
        if (json_get_integer(item, "number", 0) > run->last_signal) {
            run->last_signal = json_get_integer(item, "number", 0);
            tell_all(run, RANK_SIGNAL, (uint32_t)json_get_integer(item, "signal", 0));
        }
    if (lease_has_ended(step))
        kill_all(run, REASON_CANCELLED);
}

/* Output that nobody reads may hold up a step that has been killed. The guard then records its end. */
static void take_interrupt(struct run *run)
{
    if (++run->interrupts > 2) {
        set_raw(run, false);
        _exit(SIGNAL_STATUS + SIGINT);
    }
    give_reason(run, REASON_CANCELLED);
    if (run->interrupts == 1)
        tell_all(run, RANK_SIGNAL, SIGINT);
    else
        kill_all(run, REASON_CANCELLED);
}

static void take_signal(struct run *run, int signal_number)
{
    run->plan->was_interrupted |= driver_is_stop(signal_number);
    if (signal_number == SIGINT)
        take_interrupt(run);
    else if (driver_is_stop(signal_number))
        stop_all(run, REASON_CANCELLED);
    else if (signal_number == SIGWINCH && run->plan->has_terminal)
        tell_all(run, RANK_RESIZE, measure_terminal());
    else if (signal_number && signal_number != SIGWINCH && signal_number != SIGCHLD)
        tell_all(run, RANK_SIGNAL, (uint32_t)signal_number);
}

static void check_output(struct run *run)
{
    int failure = run->outlet.write_failure;
    if (!failure || run->has_write_failed)
        return;
    run->has_write_failed = true;
    if (failure == EPIPE) {
        tell_all(run, RANK_SIGNAL, SIGPIPE);
        run->kill_at_ms = MIN(run->kill_at_ms, clock_monotonic_ms() + run->plan->grace_ms);
        return;
    }
    terminal_note("%s: error: cannot write the output: %s", run->driver->name, g_strerror(failure));
    run->outcome.exit_code = ranks_status(&run->outcome) ? run->outcome.exit_code : 1;
    run->is_given_up = true;
    kill_all(run, REASON_EXITED);
}

static void check_time(struct run *run)
{
    if (run->limit_ends_ms <= clock_monotonic_ms()) {
        terminal_note("%s: error: the step has reached its time limit", run->driver->name);
        stop_all(run, REASON_TIME_LIMIT);
    }
    if (run->kill_at_ms <= clock_monotonic_ms())
        kill_all(run, REASON_EXITED);
}

/* ---- Input */

static bool wants_input(const struct run *run)
{
    bool is_wanted = false;
    MEMBERS_EACH(member, run) {
        if (member->takes_input && member->held_input > RANK_INPUT_WINDOW - INPUT_BYTES)
            return false;
        is_wanted |= member->takes_input;
    }
    return is_wanted && !run->has_input_ended;
}

static bool is_in_background(int fd)
{
    pid_t foreground = tcgetpgrp(fd);
    return foreground > 0 && foreground != getpgrp();
}

static void pass_input(struct run *run)
{
    g_autofree char *bytes = g_malloc(INPUT_BYTES);
    ssize_t length = read(run->plan->fds[STDIN_FILENO], bytes, INPUT_BYTES);
    if (length < 0 && (errno == EAGAIN || is_in_background(run->plan->fds[STDIN_FILENO])))
        return;
    if (length < 0 && errno != EBADF && errno != EIO) {
        terminal_note("%s: error: cannot read the input: %s", run->driver->name, g_strerror(errno));
        kill_all(run, REASON_CANCELLED);
    }
    run->has_input_ended = length <= 0;
    struct bytes read_bytes = {bytes, (size_t)MAX(length, 0)};
    MEMBERS_EACH(member, run) {
        member->held_input += read_bytes.length;
        if (member->takes_input)
            rank_frame_put(member->outgoing, (struct rank_frame){RANK_INPUT, 0, read_bytes});
    }
}

/* ---- The loop */

static void turn(struct run *run, struct pollfd *fds)
{
    int input = run->plan->fds[STDIN_FILENO];
    bool is_wanted = wants_input(run), must_wait = is_wanted && is_in_background(input);
    fds[run->member_count] = (struct pollfd){is_wanted && !must_wait ? input : -1, POLLIN};
    MEMBERS_EACH(member, run) {
        if (run->outcome.reason && (run->is_killed || run->interrupts) && !member->is_connected)
            member_break_off(member);
        fds[member - run->members] =
            (struct pollfd){member->outgoing->len && !member->is_over ? member->to_runner : -1, POLLOUT};
    }
    set_raw(run, run->plan->has_terminal && run->members->is_connected && !run->members->is_over);
    int64_t due_ms = MIN(run->limit_ends_ms, run->kill_at_ms);
    due_ms = must_wait ? MIN(due_ms, clock_monotonic_ms() + FOREGROUND_POLL_MS) : due_ms;
    take_signal(run, driver_wait(run->driver, fds, run->member_count + 1, due_ms));
    if (fds[run->member_count].revents)
        pass_input(run);
    MEMBERS_EACH(member, run)
        if (fds[member - run->members].revents)
            member_flush(member);
    take_news(run);
    check_output(run);
    check_time(run);
}

static void give_setup(struct member *member, struct rank_setup setup, int64_t count, GPtrArray *variables)
{
    g_autoptr(GPtrArray) environment = g_ptr_array_new();
    g_ptr_array_extend(environment, setup.environment, NULL, NULL);
    g_ptr_array_extend(environment, variables, NULL, NULL);
    setup.environment = environment;
    setup.count = (int32_t)count;
    rank_frame_put_record(member->outgoing, RANK_SETUP, 0, RANK_SETUP_FIELDS, &setup);
}

static void give_orders(struct run *run, struct ranks_plan *plan, const cJSON *step)
{
    const char *task = json_get_text(step, "task", "");
    g_autofree char *job = g_strndup(task, strcspn(task, "."));
    struct member *member = run->members;
    JSON_EACH(place, json_get(step, "members")) {
        member_init(member, &run->outlet, job, place);
        give_setup(member, plan->setup, json_get_integer(place, "processes", 0),
                   plan->member_variables->pdata[member - run->members]);
        member++;
    }
    for (uint32_t rank = 0; rank < plan->count; rank++) {
        struct rank_order *order = &plan->ranks[rank].order;
        member = &run->members[plan->ranks[rank].member];
        order->terminal_size = plan->has_terminal && rank == 0 ? (int32_t)measure_terminal() : 0;
        member->takes_input |= order->takes_input || order->terminal_size;
        rank_frame_put_record(member->outgoing, RANK_START, rank, RANK_ORDER_FIELDS, order);
    }
}

/* Each member takes about ten. */
static void allow_open_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

struct task_status ranks_run(const struct driver *driver, struct lease *lease, struct ranks_plan *plan)
{
    const cJSON *step = lease_step(lease);
    uint32_t count = (uint32_t)cJSON_GetArraySize(json_get(step, "members"));
    g_autoptr(GAsyncQueue) news = g_async_queue_new();
    g_autofree struct member *members = g_new0(struct member, count);
    g_autofree bool *has_ended = g_new0(bool, plan->count);
    g_autofree struct pollfd *fds = g_new(struct pollfd, count + 1);
    struct run *run = &(struct run){
        driver,
        plan,
        {driver, plan->fds[STDOUT_FILENO], plan->fds[STDERR_FILENO], .news = news},
        members,
        .member_count = count,
        .members_left = count,
        .has_ended = has_ended,
        .limit_ends_ms = plan->time_limit_ms ? clock_monotonic_ms() + plan->time_limit_ms : INT64_MAX,
        .kill_at_ms = INT64_MAX,
    };
    give_orders(run, plan, step);
    allow_open_files();
    MEMBERS_EACH(member, run)
        member_start(member);
    while (run->members_left > 0) {
        follow_step(run, lease_step(lease));
        turn(run, fds);
    }
    MEMBERS_EACH(member, run)
        member_release(member);
    if (run->failures > FAILURES_TOLD)
        terminal_note("%s: error: %u more have failed", driver->name, run->failures - FAILURES_TOLD);
    give_reason(run, REASON_EXITED);
    return run->outcome;
}
