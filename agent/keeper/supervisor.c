#include "agent/keeper/supervisor.h"

#include "agent/keeper/confinement/cgroup.h"
#include "agent/keeper/data/workspace.h"
#include "agent/keeper/stages/health.h"
#include "agent/keeper/stages/orphans.h"
#include "agent/machine/directory.h"
#include "base/clock.h"
#include "base/log.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LAUNCHES_PER_SLICE = 16,
    OUTLETS_PER_SLICE = 64,
    /* A stray that will not die gives no sign when the wait for it has run out. */
    STRAYS_POLL_MS = 100,
};

struct supervisor {
    struct attempt_table *attempts;
    struct host host;
    struct supervisor_listener listener;

    /* An execution is in the list of its phase, or in none while RUNNING. */
    struct list unsynced, queued;
    struct list ending; /* GRACE, DRAINING and KILLED */
    struct heap timers;

    /* From a session's id to its execution: the first process's until the attempt ends, and any health check's. */
    GHashTable *sessions;
    GHashTable *strays;
    bool must_settle; /* something may have ended, or left strays */
    pid_t trash_pid;
};

static struct execution *timed_execution(const struct heap_link *link)
{
    return CONTAINER_OF(link, struct execution, timer);
}

static bool is_due_sooner(const struct heap_link *one, const struct heap_link *other)
{
    return timed_execution(one)->due_ms < timed_execution(other)->due_ms;
}

static struct execution *execution_of(const struct supervisor *supervisor, pid_t session)
{
    return g_hash_table_lookup(supervisor->sessions, GINT_TO_POINTER(session));
}

static void claim_session(struct supervisor *supervisor, pid_t session, struct execution *execution)
{
    if (session > 0)
        g_hash_table_insert(supervisor->sessions, GINT_TO_POINTER(session), execution);
}

static void release_session(struct supervisor *supervisor, pid_t session, const struct execution *execution)
{
    if (execution_of(supervisor, session) == execution)
        g_hash_table_remove(supervisor->sessions, GINT_TO_POINTER(session));
}

/* Follows every change to an execution: tends its health check, and files it under its phase and its next due time. */
static void review(struct supervisor *supervisor, struct execution *execution, int64_t now_ms)
{
    release_session(supervisor, execution->health.pid, execution);
    health_tick(execution, now_ms);
    claim_session(supervisor, execution->health.pid, execution);

    execution->due_ms = MIN(execution_due_ms(execution), execution->health.due_ms);
    if (execution->phase == PHASE_RUNNING) {
        list_remove(&execution->link);
    } else {
        list_append(&supervisor->ending, &execution->link);
        if (!execution->is_leader_alive) {
            supervisor->must_settle = true;
            execution->due_ms = MIN(execution->due_ms, now_ms + STRAYS_POLL_MS);
        }
    }
    heap_place(&supervisor->timers, &execution->timer, is_due_sooner);
}

static void end_inherited(struct attempt_table *attempts, const char *cgroup)
{
    if (cgroup)
        LIST_EACH(struct attempt_record, record, &attempts->live, link)
            cgroup_kill(cgroup, record->attempt);
    strays_kill_inherited(attempts);
    LIST_EACH(struct attempt_record, record, &attempts->live, link) {
        log_warn("attempt %s is lost: the last keeper ended before it did", record->attempt);
        if (cgroup)
            cgroup_remove(cgroup, record->attempt);
        record->has_files = true;
        char *message = g_strdup("the node restarted, or its keeper process was killed");
        attempt_table_end(attempts, record, (struct task_status){REASON_LOST, NO_EXIT_CODE, .message = message},
                          clock_wall_ms());
    }
}

struct supervisor *supervisor_new(struct attempt_table *attempts, const char *cgroup,
                                  struct supervisor_listener listener, struct error *error)
{
    struct supervisor *supervisor = g_new(struct supervisor, 1);
    *supervisor = (struct supervisor){
        .attempts = attempts,
        .host = {.directories = workdir_pool_new(),
                 .cgroup = g_strdup(cgroup),
                 .oom_kills = oom_kills_new(OOM_KILLS_PATH),
                 .outlets_fd = epoll_create1(EPOLL_CLOEXEC),
                 .is_reachable = directory_is_reachable(".")},
        .listener = listener,
        .sessions = g_hash_table_new(NULL, NULL),
        .strays = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    list_init(&supervisor->unsynced);
    list_init(&supervisor->queued);
    list_init(&supervisor->ending);
    bool can_watch = supervisor->host.outlets_fd >= 0 || error_system(error, "cannot prepare to watch tasks");
    if (!can_watch || !(supervisor->host.launcher = launcher_new(error))) {
        supervisor_free(supervisor);
        return NULL;
    }
    end_inherited(attempts, cgroup);
    return supervisor;
}

void supervisor_free(struct supervisor *supervisor)
{
    if (!supervisor)
        return;
    workdir_pool_free(supervisor->host.directories);
    launcher_free(supervisor->host.launcher);
    if (supervisor->host.outlets_fd >= 0)
        close(supervisor->host.outlets_fd);
    g_free(supervisor->host.cgroup);
    g_free(supervisor->host.oom_kills);
    heap_release(&supervisor->timers);
    g_hash_table_unref(supervisor->sessions);
    g_hash_table_unref(supervisor->strays);
    g_free(supervisor);
}

static void refuse(struct supervisor *supervisor, struct execution *execution, const char *message)
{
    int64_t now_ms = clock_monotonic_ms();
    execution_refuse(execution, message, now_ms);
    review(supervisor, execution, now_ms);
}

void supervisor_start(struct supervisor *supervisor, struct task_spec *spec)
{
    struct attempt_record *record = attempt_table_add(supervisor->attempts, spec->attempt);
    record->execution = execution_new(&supervisor->host, record, spec);
    record->trace = process_trace_new((char **)spec->environment->pdata);
    record->has_output_file = spec->output != NULL;
    attempt_table_save(supervisor->attempts, record);
    list_append(&supervisor->unsynced, &record->execution->link);
    if (spec->refusal)
        refuse(supervisor, record->execution, spec->refusal);
}

void supervisor_stop(struct supervisor *supervisor, const struct attempt_record *record, enum end_reason reason,
                     int64_t grace_ms)
{
    int64_t now_ms = clock_monotonic_ms();
    execution_stop(record->execution, reason, NULL, grace_ms, now_ms);
    review(supervisor, record->execution, now_ms);
}

void supervisor_stop_all(struct supervisor *supervisor, const char *message, int64_t grace_max_ms)
{
    int64_t now_ms = clock_monotonic_ms();
    LIST_EACH(struct attempt_record, record, &supervisor->attempts->live, link) {
        int64_t grace_ms = MIN(record->execution->spec->kill_grace_ms, grace_max_ms);
        execution_stop(record->execution, REASON_LOST, g_strdup(message), grace_ms, now_ms);
        review(supervisor, record->execution, now_ms);
    }
}

void supervisor_watch(const struct attempt_record *record)
{
    record->execution->is_watched = true;
}

int supervisor_output_fd(const struct supervisor *supervisor)
{
    return supervisor->host.outlets_fd;
}

void supervisor_take_output(struct supervisor *supervisor)
{
    struct epoll_event events[OUTLETS_PER_SLICE];
    int count = epoll_wait(supervisor->host.outlets_fd, events, OUTLETS_PER_SLICE, 0);
    for (int i = 0; i < count; i++) {
        struct outlet *outlet = events[i].data.ptr;
        struct execution *execution = outlet->execution;
        if (execution_take_output(outlet) && execution->is_watched) {
            execution->is_watched = false;
            supervisor->listener.on_output(supervisor->listener.context, execution->record);
        }
    }
}

static void take_launch_failures(struct supervisor *supervisor)
{
    for (struct launch_failure failure; launcher_next_failure(supervisor->host.launcher, &failure);) {
        struct execution *execution = execution_of(supervisor, failure.pid);
        if (execution && execution->pid == failure.pid)
            execution_take_launch_failure(execution, &failure);
    }
}

static void take_exit(struct supervisor *supervisor, pid_t pid, int status, const struct rusage *usage)
{
    if (pid == supervisor->trash_pid)
        supervisor->trash_pid = 0;
    if (status != 0)
        take_launch_failures(supervisor);
    struct execution *execution = execution_of(supervisor, pid);
    if (!execution)
        return;
    int64_t now_ms = clock_monotonic_ms();
    if (pid == execution->health.pid) {
        release_session(supervisor, pid, execution);
        health_take_exit(execution, status, now_ms);
    } else if (execution->is_leader_alive) {
        execution_take_exit(execution, status, usage, now_ms);
    }
    review(supervisor, execution, now_ms);
}

void supervisor_reap(struct supervisor *supervisor)
{
    int status;
    struct rusage usage;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) {
        take_exit(supervisor, pid, status, &usage);
        supervisor->must_settle = true;
    }
}

/* One sync serves all the orders that have come since the last. */
static void sync_orders(struct supervisor *supervisor)
{
    if (list_is_empty(&supervisor->unsynced))
        return;
    struct error error;
    bool is_synced = workspace_check_space(&error) && journal_sync(supervisor->attempts->journal, &error);
    LIST_EACH(struct execution, execution, &supervisor->unsynced, link) {
        if (is_synced)
            list_append(&supervisor->queued, &execution->link);
        else
            refuse(supervisor, execution, error.message);
    }
}

static void launch_slice(struct supervisor *supervisor)
{
    if (list_is_empty(&supervisor->queued))
        sync_orders(supervisor);
    for (int count = 0; count < LAUNCHES_PER_SLICE && !list_is_empty(&supervisor->queued); count++) {
        struct execution *execution = CONTAINER_OF(supervisor->queued.next, struct execution, link);
        int64_t now_ms = clock_monotonic_ms();
        execution_launch(execution, now_ms);
        if (execution->pid > 0) {
            claim_session(supervisor, execution->pid, execution);
            process_trace_set_pid(execution->record->trace, execution->pid);
            attempt_table_save(supervisor->attempts, execution->record);
        }
        review(supervisor, execution, now_ms);
    }
}

static void fire_timers(struct supervisor *supervisor)
{
    int64_t now_ms = clock_monotonic_ms();
    for (struct heap_link *first; (first = heap_first(&supervisor->timers));) {
        struct execution *execution = timed_execution(first);
        if (execution->due_ms > now_ms)
            return;
        execution_tick(execution, now_ms);
        review(supervisor, execution, now_ms);
    }
}

static bool has_started(void *context, pid_t child)
{
    const struct supervisor *supervisor = context;
    const struct execution *execution = execution_of(supervisor, child);
    return child == supervisor->trash_pid ||
           (execution && (execution->is_leader_alive || child == execution->health.pid));
}

static void finish(struct supervisor *supervisor, struct execution *execution)
{
    struct attempt_record *record = execution->record;
    bool is_watched = execution->is_watched;
    list_remove(&execution->link);
    heap_remove(&supervisor->timers, &execution->timer, is_due_sooner);
    release_session(supervisor, execution->pid, execution);
    attempt_table_end(supervisor->attempts, record, execution_finish(execution), clock_wall_ms());
    supervisor->listener.on_ended(supervisor->listener.context, record);
    if (is_watched)
        supervisor->listener.on_output(supervisor->listener.context, record);
}

/* Ends the attempts of which nothing is left. A stray that has been killed is nobody's, so they all wait for it. */
static void settle(struct supervisor *supervisor)
{
    int64_t now_ms = clock_monotonic_ms();
    LIST_EACH(struct execution, execution, &supervisor->ending, link)
        execution->has_strays = false;
    bool are_dying = strays_sweep(supervisor->strays, supervisor->attempts, has_started, supervisor, now_ms);
    LIST_EACH(struct execution, execution, &supervisor->ending, link) {
        if (execution->is_leader_alive)
            continue;
        if (!execution->has_strays)
            execution_kill(execution, REASON_NONE, NULL, now_ms);
        bool is_out_of_patience = execution->deadline_ms == EXECUTION_NEVER;
        if (execution->phase == PHASE_KILLED && (!are_dying || is_out_of_patience))
            finish(supervisor, execution);
    }
    supervisor->must_settle = false;
}

int64_t supervisor_advance(struct supervisor *supervisor)
{
    fire_timers(supervisor);
    launch_slice(supervisor);
    if (supervisor->must_settle)
        settle(supervisor);
    if (!list_is_empty(&supervisor->queued) || !list_is_empty(&supervisor->unsynced))
        return 0;
    struct heap_link *first = heap_first(&supervisor->timers);
    return first ? timed_execution(first)->due_ms : EXECUTION_NEVER;
}

void supervisor_empty_trash(struct supervisor *supervisor)
{
    if (supervisor->trash_pid == 0)
        supervisor->trash_pid = workspace_empty_trash();
}
