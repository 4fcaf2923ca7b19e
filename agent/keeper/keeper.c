#include "agent/keeper/keeper.h"

#include "agent/keeper/agent_link.h"
#include "agent/keeper/confinement/cgroup.h"
#include "agent/keeper/confinement/sampling.h"
#include "agent/keeper/data/disk_space.h"
#include "agent/keeper/data/retention.h"
#include "agent/keeper/data/workspace.h"
#include "agent/keeper/image/view.h"
#include "agent/keeper/recovery.h"
#include "agent/keeper/streams/streams.h"
#include "agent/keeper/upgrade.h"
#include "agent/machine/directory.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/readiness.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    FIRST_AGENT_PATIENCE_MS = 30000,
    /* A status that a power cut takes with it makes an attempt lost, never repeated, so its sync can wait. */
    LAZY_SYNC_MS = 1000,
    CLEANUP_PERIOD_MS = 60000,
};

struct keeper {
    int lock_fd, signal_fd, listener_fd;
    struct record_table *records;
    struct supervisor *supervisor;
    struct agent_link link;
    struct streams *streams;
    GArray *polled; /* of struct pollfd */
    struct disk_space disk_space;
    int64_t idle_exit_ms; /* from this time on it exits if it has no task and no agent */
    int64_t sync_due_ms, cleanup_due_ms;
    bool is_journal_failing;
};

/* Signals are blocked, never ignored, so that a task need only clear its mask to start with the defaults. */
static bool take_signals(struct keeper *keeper, struct error *error)
{
    static const int blocked[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(blocked); i++)
        sigaddset(&set, blocked[i]);
    sigprocmask(SIG_SETMASK, &set, NULL);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            signal(number, SIG_DFL);
    }
    keeper->signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    return (keeper->signal_fd >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0) ||
           error_system(error, "cannot take charge of child processes");
}

static bool take_directory(struct keeper *keeper, const char *path, struct error *error)
{
    return directory_make(path, error) && (keeper->lock_fd = directory_lock(path, "keeper", error)) >= 0 &&
           (chdir(path) == 0 || error_system(error, "cannot enter %s", path)) && workspace_prepare(error);
}

/* A cgroup subtree that was asked for must work. One that was only found need not. */
static struct confiner *choose_confiner(const struct keeper_config *config, bool *has_cgroup, struct error *error)
{
    g_autofree char *subtree = config->cgroup ? g_strdup(config->cgroup) : cgroup_find_delegated();
    struct confiner *confiner = subtree ? cgroup_confiner_new(subtree, error) : NULL;
    *has_cgroup = confiner != NULL;
    if (confiner)
        log_info("the keeper limits memory and CPU with the cgroup %s", subtree);
    if (confiner || config->cgroup)
        return confiner;
    if (subtree)
        log_warn("%s", error->message);
    log_info("the keeper has no delegated cgroup, so it limits memory by sampling");
    return sampling_confiner_new();
}

static capability_set find_capabilities(void)
{
    struct error error;
    if (image_view_probe(&error))
        return CAPABILITIES_ALL;
    log_info("the keeper runs no images: %s", error.message);
    return CAPABILITIES_ALL & ~CAPABILITY_BIT(CAPABILITY_IMAGES);
}

static bool open_keeper(struct keeper *keeper, const struct keeper_config *config, struct error *error)
{
    struct agent_link *link = &keeper->link;
    g_autofree struct confiner *confiner = NULL;
    if (!take_signals(keeper, error) || !take_directory(keeper, config->data_dir, error) ||
        !(confiner = choose_confiner(config, &link->has_cgroup, error)) ||
        !(keeper->records = record_table_open("journal", error)))
        return false;
    link->can_deny_devices = confiner->can_deny_devices;
    recovery_end_inherited(keeper->records, confiner);
    keeper->supervisor = supervisor_new(keeper->records, g_steal_pointer(&confiner), agent_link_listener(link), error);
    link->capabilities = find_capabilities();
    link->records = keeper->records;
    link->supervisor = keeper->supervisor;
    return keeper->supervisor && (keeper->streams = streams_new(keeper->records, keeper->supervisor, error)) &&
           (keeper->listener_fd = channel_listen(CHANNEL_SOCKET_NAME, SOCK_STREAM, error)) >= 0;
}

static void close_keeper(struct keeper *keeper)
{
    if (keeper->listener_fd >= 0)
        unlink(CHANNEL_SOCKET_NAME);
    streams_free(keeper->streams);
    g_array_unref(keeper->polled);
    supervisor_free(keeper->supervisor);
    record_table_close(keeper->records);
    channel_free(keeper->link.agent);
    g_free(keeper->link.upgrade);
    const int fds[] = {keeper->listener_fd, keeper->signal_fd, keeper->lock_fd};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

static void take_signal(struct keeper *keeper)
{
    struct signalfd_siginfo signals[8];
    ssize_t length = read(keeper->signal_fd, signals, sizeof signals);
    supervisor_reap(keeper->supervisor);
    for (ssize_t i = 0; i < length / (ssize_t)sizeof *signals; i++) {
        if (signals[i].ssi_signo != SIGTERM && signals[i].ssi_signo != SIGINT)
            continue;
        log_info("the keeper is stopping its tasks");
        keeper->link.is_closing = true;
        supervisor_stop_all(keeper->supervisor, "the node was shut down", INT64_MAX);
    }
}

static void accept_agent(struct keeper *keeper)
{
    int fd = accept4(keeper->listener_fd, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return;
    agent_link_connect(&keeper->link, fd);
    if (keeper->idle_exit_ms != INT64_MAX)
        keeper->idle_exit_ms = 0;
}

static void handle_events(struct keeper *keeper, int64_t until_ms)
{
    struct agent_link *link = &keeper->link;
    enum { SIGNALS, OUTPUT, AGENT, PREPARED, LISTENER, COUNT };
    const struct pollfd own[COUNT] = {
        [SIGNALS] = {keeper->signal_fd, POLLIN},
        [OUTPUT] = {supervisor_output_fd(keeper->supervisor), POLLIN},
        [AGENT] = link->agent ? channel_pollfd(link->agent) : (struct pollfd){.fd = -1},
        [PREPARED] = {supervisor_prepared_fd(keeper->supervisor), POLLIN},
        [LISTENER] = {keeper->listener_fd, POLLIN},
    };
    streams_prepare_poll(keeper->streams, g_array_append_vals(g_array_set_size(keeper->polled, 0), own, COUNT));
    struct pollfd *fds = &g_array_index(keeper->polled, struct pollfd, 0);
    int64_t timeout_ms = until_ms - clock_monotonic_ms();
    poll(fds, keeper->polled->len, (int)CLAMP(timeout_ms, 0, INT_MAX));
    disk_space_check(&keeper->disk_space, keeper->records, clock_monotonic_ms());
    if (fds[OUTPUT].revents)
        supervisor_take_output(keeper->supervisor);
    /* Exits come before messages, so that a task that ended by itself is not taken for one that was stopped. */
    if (fds[SIGNALS].revents)
        take_signal(keeper);
    if (fds[AGENT].revents & ~POLLOUT)
        agent_link_receive(link);
    /* Launches come after messages, so that a task that has just been stopped is not started. */
    if (fds[PREPARED].revents)
        supervisor_launch_prepared(keeper->supervisor);
    streams_move(keeper->streams, fds + COUNT);
    if (fds[LISTENER].revents)
        accept_agent(keeper);
}

static void write_journal(struct keeper *keeper, int64_t now_ms)
{
    struct journal *journal = keeper->records->journal;
    struct error error;
    bool is_due = keeper->sync_due_ms <= now_ms;
    bool is_written = is_due ? journal_sync(journal, &error) : journal_write(journal, &error);
    if (!is_written && !keeper->is_journal_failing)
        log_error("%s", error.message);
    keeper->is_journal_failing = !is_written;
    if (journal_is_synced(journal))
        keeper->sync_due_ms = INT64_MAX;
    else if (is_due || keeper->sync_due_ms == INT64_MAX)
        keeper->sync_due_ms = now_ms + LAZY_SYNC_MS;
}

static void clean_up(struct keeper *keeper, int64_t now_ms)
{
    struct error error;
    retention_sweep(keeper->records, clock_wall_ms());
    if (keeper->disk_space.is_exhausted && workspace_is_trash_empty())
        retention_discard_oldest(keeper->records, clock_wall_ms());
    if (!record_table_compact(keeper->records, &error))
        log_warn("%s", error.message);
    supervisor_empty_trash(keeper->supervisor);
    keeper->cleanup_due_ms = now_ms + CLEANUP_PERIOD_MS;
}

static bool is_done(const struct keeper *keeper, int64_t now_ms)
{
    const struct agent_link *link = &keeper->link;
    return list_is_empty(&keeper->records->live) &&
           (link->is_closing || link->upgrade || (!link->agent && keeper->idle_exit_ms <= now_ms));
}

static void serve(struct keeper *keeper)
{
    for (;;) {
        int64_t due_ms = supervisor_advance(keeper->supervisor), now_ms = clock_monotonic_ms();
        if (keeper->cleanup_due_ms <= now_ms)
            clean_up(keeper, now_ms);
        /* The agent hears of no status that the death of this process could take back. */
        write_journal(keeper, now_ms);
        int64_t streams_due_ms = streams_advance(keeper->streams, now_ms);
        due_ms = MIN(due_ms, streams_due_ms);
        agent_link_flush(&keeper->link);
        if (is_done(keeper, now_ms))
            break;
        if (keeper->idle_exit_ms > now_ms)
            due_ms = MIN(due_ms, keeper->idle_exit_ms);
        handle_events(keeper, MIN(due_ms, MIN(keeper->sync_due_ms, keeper->cleanup_due_ms)));
    }
    keeper->sync_due_ms = 0;
    write_journal(keeper, clock_monotonic_ms());
}

/* Sets `upgrade` to the program that is to take over, if the agent has named one. */
static bool open_and_serve(const struct keeper_config *config, char **upgrade, struct error *error)
{
    struct keeper keeper = {
        .lock_fd = -1,
        .signal_fd = -1,
        .listener_fd = -1,
        .polled = g_array_new(FALSE, FALSE, sizeof(struct pollfd)),
        .idle_exit_ms = config->exit_when_idle ? clock_monotonic_ms() + FIRST_AGENT_PATIENCE_MS : INT64_MAX,
        .sync_due_ms = INT64_MAX,
    };
    bool is_open = open_keeper(&keeper, config, error);
    if (is_open) {
        readiness_report(&(struct readiness){0}, NULL);
        serve(&keeper);
    }
    *upgrade = keeper.link.is_closing ? NULL : g_steal_pointer(&keeper.link.upgrade);
    close_keeper(&keeper);
    return is_open;
}

bool keeper_run(const struct keeper_config *config, struct error *error)
{
    prctl(PR_SET_NAME, "berth-keeper");
    __attribute__((cleanup(upgrade_origin_release))) struct upgrade_origin origin = upgrade_origin_note();
    for (;;) {
        g_autofree char *upgrade = NULL;
        if (!open_and_serve(config, &upgrade, error))
            return false;
        if (!upgrade)
            return true;
        log_info("the keeper has no task, and becomes %s", upgrade);
        upgrade_execute(&origin, upgrade, error);
        log_error("the keeper is not upgraded: %s", error->message);
    }
}
