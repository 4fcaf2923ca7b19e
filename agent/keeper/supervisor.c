#include "agent/keeper/supervisor.h"

#include "agent/keeper/data/workspace.h"
#include "agent/keeper/stages/beside.h"
#include "agent/keeper/stages/collect.h"
#include "agent/keeper/stages/health.h"
#include "agent/keeper/stages/launch.h"
#include "agent/keeper/stages/orphans.h"
#include "agent/keeper/stages/output.h"
#include "agent/keeper/stages/prepare.h"
#include "agent/keeper/stages/stop.h"
#include "agent/keeper/stages/update.h"
#include "agent/keeper/stages/use.h"
#include "agent/keeper/stages/warning.h"
#include "agent/keeper/stages/watch.h"
#include "agent/machine/directory.h"
#include "base/clock.h"
#include "base/log.h"

#include <assert.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* So many attempts are prepared at once, and launched in one turn of the loop. A preparation that is slow stops
     * counting, so that it holds up no other. */
    BATCH_SIZE = 16,
    SLOW_PREPARATION_MS = 50,
    /* How long a keeper that exits waits for the preparations of attempts that have ended. */
    EXIT_WAIT_MS = 1000,
    PIPES_PER_TURN = 64,
    /* An orphan that will not die gives no sign when the wait for it has run out. */
    ORPHANS_POLL_MS = 100,
    /* Emptying the trash takes three processes, which short tasks that all leave files should share. */
    TRASH_PAUSE_MS = 250,
    CLIENT_PATIENCE_MS = 60000,
};

struct supervisor {
    struct record_table *records;
    struct runtime runtime;
    struct supervisor_listener listener;
    GHashTable *by_record; /* the executions of the live attempts */

    /* An execution is in at most one of these. */
    struct list unattached; /* QUEUED too; oldest first, and abandoned at `due_ms` */
    struct list queued;
    struct list preparing; /* oldest first; at `due_ms` each is slow, and leaves */
    struct list ending;    /* STOPPING, DRAINING and KILLED */
    struct heap timers;
    unsigned thread_count; /* of executions with `has_thread`, the ENDED included */

    GHashTable *killed_orphans;
    bool must_sweep; /* something may have ended, or left orphans */
    pid_t trash_pid; /* of the process that is emptying it, or 0 */
    bool has_trash;  /* that no such process has seen */
    int64_t trash_pause_ends_ms;
};

static struct execution *timed_execution(const struct heap_link *link)
{
    return CONTAINER_OF(link, struct execution, timer);
}

static bool is_due_sooner(const struct heap_link *one, const struct heap_link *other)
{
    return timed_execution(one)->due_ms < timed_execution(other)->due_ms;
}

static struct execution *first_of(const struct list *executions)
{
    return list_is_empty(executions) ? NULL : CONTAINER_OF(executions->next, struct execution, link);
}

/* Follows every change to an execution from its launch or its stop on: tends its health check and its warning, and
 * files it under its state and its next due time. */
static void reschedule(struct supervisor *supervisor, struct execution *execution, int64_t now_ms)
{
    assert(execution->state >= EXECUTION_RUNNING && execution->state != EXECUTION_ENDED);
    stop_release_room(execution, now_ms);
    health_tick(execution, now_ms);
    beside_follow_leader(execution);
    warning_tick(execution, now_ms);
    execution->due_ms = MIN(watch_due_ms(execution), MIN(execution->health.due_ms, execution->warning.due_ms));
    if (execution->state == EXECUTION_RUNNING) {
        list_remove(&execution->link);
    } else {
        list_append(&supervisor->ending, &execution->link);
        if (!execution->is_leader_alive) {
            supervisor->must_sweep = true;
            execution->due_ms = MIN(execution->due_ms, now_ms + ORPHANS_POLL_MS);
        }
    }
    heap_place(&supervisor->timers, &execution->timer, is_due_sooner);
}

static bool open_runtime(struct runtime *runtime, struct confiner *confiner, struct error *error)
{
    *runtime = (struct runtime){
        .children = g_hash_table_new(NULL, NULL),
        .threads = thread_pool_new(),
        .confiner = confiner,
        .workdirs = workdir_pool_new(),
        .is_data_dir_reachable = directory_is_reachable("."),
        .prepared_fds = {-1, -1},
    };
    list_init(&runtime->executions);
    if ((runtime->output_fd = epoll_create1(EPOLL_CLOEXEC)) < 0 || pipe2(runtime->prepared_fds, O_CLOEXEC) != 0 ||
        fcntl(runtime->prepared_fds[0], F_SETFL, O_NONBLOCK) != 0)
        return error_system(error, "cannot prepare to watch tasks");
    return (runtime->launcher = launcher_new(runtime->threads, error)) &&
           (runtime->tmpdirs = tmpdir_pool_new(runtime->is_data_dir_reachable, error));
}

static void close_runtime(struct runtime *runtime)
{
    assert(list_is_empty(&runtime->executions));
    thread_pool_free(runtime->threads);
    launcher_free(runtime->launcher);
    workdir_pool_free(runtime->workdirs);
    tmpdir_pool_free(runtime->tmpdirs);
    g_free(runtime->confiner);
    g_hash_table_unref(runtime->children);
    const int fds[] = {runtime->output_fd, runtime->prepared_fds[0], runtime->prepared_fds[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

struct supervisor *supervisor_new(struct record_table *records, struct confiner *confiner,
                                  struct supervisor_listener listener, struct error *error)
{
    assert(list_is_empty(&records->live));
    struct supervisor *supervisor = g_new(struct supervisor, 1);
    *supervisor = (struct supervisor){
        .records = records,
        .listener = listener,
        .by_record = g_hash_table_new(NULL, NULL),
        .killed_orphans = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    list_init(&supervisor->unattached);
    list_init(&supervisor->queued);
    list_init(&supervisor->preparing);
    list_init(&supervisor->ending);
    if (!open_runtime(&supervisor->runtime, confiner, error))
        g_clear_pointer(&supervisor, supervisor_free);
    return supervisor;
}

void supervisor_free(struct supervisor *supervisor)
{
    if (!supervisor)
        return;
    struct pollfd prepared = {supervisor_prepared_fd(supervisor), POLLIN};
    while (supervisor->thread_count > 0 && poll(&prepared, 1, EXIT_WAIT_MS) > 0)
        supervisor_launch_prepared(supervisor);
    if (supervisor->thread_count > 0) {
        /* The threads may yet use the runtime, so it stays until the process ends. */
        log_warn("the keeper does not wait for the preparation of %u stopped tasks", supervisor->thread_count);
        return;
    }
    close_runtime(&supervisor->runtime);
    heap_release(&supervisor->timers);
    g_hash_table_unref(supervisor->by_record);
    g_hash_table_unref(supervisor->killed_orphans);
    g_free(supervisor);
}

static void refuse(struct supervisor *supervisor, struct execution *execution, const char *message)
{
    int64_t now_ms = clock_monotonic_ms();
    launch_refuse(execution, message, now_ms);
    reschedule(supervisor, execution, now_ms);
}

void supervisor_start(struct supervisor *supervisor, struct task_spec *spec)
{
    struct attempt_record *record = record_table_add(supervisor->records, spec->attempt);
    record->trace = process_trace_new((char **)spec->environment->pdata);
    record->has_output_file = spec->output != NULL;
    record_table_save(supervisor->records, record);
    struct execution *execution = execution_new(&supervisor->runtime, record, spec);
    g_hash_table_insert(supervisor->by_record, record, execution);
    list_append(spec->input ? &supervisor->unattached : &supervisor->queued, &execution->link);
    if (spec->input)
        execution->due_ms = clock_monotonic_ms() + CLIENT_PATIENCE_MS;
    if (spec->refusal)
        refuse(supervisor, execution, spec->refusal);
}

/* One sync serves all the attempts that have come since the last. */
static void sync_records(struct supervisor *supervisor)
{
    struct error error;
    bool is_synced = workspace_check_space(&error) && journal_sync(supervisor->records->journal, &error);
    struct list *const lists[] = {&supervisor->preparing, &supervisor->queued};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        LIST_EACH(struct execution, execution, lists[i], link) {
            execution->is_synced |= is_synced;
            if (!execution->is_synced)
                refuse(supervisor, execution, error.message);
        }
}

/* The journal is synced after the threads have begun, so that a short preparation adds nothing to the wait. */
static void prepare_queued(struct supervisor *supervisor)
{
    int64_t now_ms = clock_monotonic_ms();
    unsigned count = 0;
    LIST_EACH(struct execution, execution, &supervisor->preparing, link) {
        if (execution->due_ms <= now_ms)
            list_remove(&execution->link);
        else
            count++;
    }
    bool must_sync = false;
    for (struct execution *execution; count < BATCH_SIZE && (execution = first_of(&supervisor->queued));) {
        struct error error;
        if (!prepare_begin(execution, &error)) {
            refuse(supervisor, execution, error.message);
            continue;
        }
        count++;
        supervisor->thread_count++;
        execution->due_ms = now_ms + SLOW_PREPARATION_MS;
        list_append(&supervisor->preparing, &execution->link);
        must_sync |= !execution->is_synced;
    }
    if (must_sync)
        sync_records(supervisor);
}

int supervisor_prepared_fd(const struct supervisor *supervisor)
{
    return supervisor->runtime.prepared_fds[0];
}

static void launch(struct supervisor *supervisor, struct execution *execution)
{
    int64_t now_ms = clock_monotonic_ms();
    launch_leader(execution, now_ms);
    if (execution->leader > 0) {
        process_trace_set_pid(execution->record->trace, execution->leader);
        record_table_save(supervisor->records, execution->record);
    }
    reschedule(supervisor, execution, now_ms);
}

void supervisor_launch_prepared(struct supervisor *supervisor)
{
    for (int count = 0; count < BATCH_SIZE && supervisor->thread_count > 0; count++) {
        struct execution *execution = prepare_next_finished(&supervisor->runtime);
        if (!execution)
            return;
        supervisor->thread_count--;
        if (execution->state == EXECUTION_PREPARING)
            launch(supervisor, execution);
        else if (execution->state == EXECUTION_ENDED)
            collect_release(execution);
    }
}

static void stop(struct supervisor *supervisor, struct execution *execution, int64_t grace_ms)
{
    int64_t now_ms = clock_monotonic_ms();
    stop_gracefully(execution, grace_ms, now_ms);
    reschedule(supervisor, execution, now_ms);
}

void supervisor_stop(struct supervisor *supervisor, const struct attempt_record *record, enum end_reason reason,
                     int64_t grace_ms)
{
    struct execution *execution = g_hash_table_lookup(supervisor->by_record, record);
    execution_give_reason(execution, reason, NULL);
    stop(supervisor, execution, grace_ms);
}

void supervisor_stop_all(struct supervisor *supervisor, const char *message, int64_t grace_max_ms)
{
    LIST_EACH(struct execution, execution, &supervisor->runtime.executions, runtime_link) {
        execution_give_reason(execution, REASON_LOST, g_strdup(message));
        stop(supervisor, execution, MIN(execution->spec->kill_grace_ms, grace_max_ms));
    }
}

void supervisor_update(struct supervisor *supervisor, const struct attempt_record *record, struct task_update *update)
{
    struct execution *execution = g_hash_table_lookup(supervisor->by_record, record);
    update_take(execution, update);
    if (execution->state == EXECUTION_RUNNING)
        reschedule(supervisor, execution, clock_monotonic_ms());
}

const struct task_update *supervisor_last_update(const struct supervisor *supervisor,
                                                 const struct attempt_record *record)
{
    const struct execution *execution = g_hash_table_lookup(supervisor->by_record, record);
    return execution->update;
}

void supervisor_follow(struct supervisor *supervisor, const struct attempt_record *record)
{
    struct execution *execution = g_hash_table_lookup(supervisor->by_record, record);
    execution->is_followed = true;
}

struct execution *supervisor_find(const struct supervisor *supervisor, const struct attempt_record *record)
{
    return g_hash_table_lookup(supervisor->by_record, record);
}

bool supervisor_awaits_client(const struct execution *execution)
{
    return execution->spec->input && execution->state == EXECUTION_QUEUED && execution->client_streams.fds[0] < 0;
}

void supervisor_attach(struct supervisor *supervisor, struct execution *execution, struct child_streams streams)
{
    assert(supervisor_awaits_client(execution));
    execution->client_streams = streams;
    list_append(&supervisor->queued, &execution->link);
}

void supervisor_abandon(struct supervisor *supervisor, struct execution *execution)
{
    execution_give_reason(execution, REASON_CANCELLED,
                          g_strdup(supervisor_awaits_client(execution) ? "no client came to give it its input"
                                                                       : "the client that gave it its input has gone"));
    stop(supervisor, execution, execution->spec->kill_grace_ms);
}

int supervisor_output_fd(const struct supervisor *supervisor)
{
    return supervisor->runtime.output_fd;
}

void supervisor_take_output(struct supervisor *supervisor)
{
    struct epoll_event events[PIPES_PER_TURN];
    int count = epoll_wait(supervisor->runtime.output_fd, events, PIPES_PER_TURN, 0);
    for (int i = 0; i < count; i++) {
        struct output_pipe *pipe = events[i].data.ptr;
        struct execution *execution = pipe->execution;
        if (output_read(pipe) && execution->is_followed) {
            execution->is_followed = false;
            supervisor->listener.on_output(supervisor->listener.context, execution->record);
        }
    }
}

static void take_exit(struct supervisor *supervisor, pid_t pid, int wait_status, const struct rusage *usage)
{
    if (pid == supervisor->trash_pid)
        supervisor->trash_pid = 0;
    if (wait_status != 0)
        launch_take_failures(&supervisor->runtime);
    struct execution *execution = g_hash_table_lookup(supervisor->runtime.children, GINT_TO_POINTER(pid));
    g_hash_table_remove(supervisor->runtime.children, GINT_TO_POINTER(pid));
    if (!execution)
        return;
    int64_t now_ms = clock_monotonic_ms();
    struct beside *beside = execution_find_beside(execution, pid);
    use_take_exit(execution, usage);
    if (beside)
        beside_take_exit(execution, beside, wait_status);
    else if (pid == execution->health.pid)
        health_take_exit(execution, wait_status, now_ms);
    else
        watch_take_exit(execution, wait_status, usage, now_ms);
    reschedule(supervisor, execution, now_ms);
}

void supervisor_reap(struct supervisor *supervisor)
{
    int wait_status;
    struct rusage usage;
    for (pid_t pid; (pid = wait4(-1, &wait_status, WNOHANG | __WALL, &usage)) > 0;) {
        take_exit(supervisor, pid, wait_status, &usage);
        supervisor->must_sweep = true;
    }
}

static void fire_timers(struct supervisor *supervisor)
{
    int64_t now_ms = clock_monotonic_ms();
    for (struct execution *first; (first = first_of(&supervisor->unattached)) && first->due_ms <= now_ms;)
        supervisor_abandon(supervisor, first);
    for (struct heap_link *first; (first = heap_first(&supervisor->timers));) {
        struct execution *execution = timed_execution(first);
        if (execution->due_ms > now_ms)
            return;
        watch_tick(execution, now_ms);
        reschedule(supervisor, execution, now_ms);
    }
}

static void collect(struct supervisor *supervisor, struct execution *execution)
{
    const struct attempt_record *record = execution->record;
    list_remove(&execution->link);
    heap_remove(&supervisor->timers, &execution->timer, is_due_sooner);
    g_hash_table_remove(supervisor->by_record, record);
    collect_status(execution, supervisor->records);
    supervisor->listener.on_ended(supervisor->listener.context, record);
    if (execution->is_followed)
        supervisor->listener.on_output(supervisor->listener.context, record);
    collect_release(execution);
}

/* Ends the attempts of which no process is left. An orphan that has been killed is nobody's, so all wait for it. */
static void collect_finished(struct supervisor *supervisor)
{
    int64_t now_ms = clock_monotonic_ms();
    LIST_EACH(struct execution, execution, &supervisor->ending, link)
        execution->has_orphans = false;
    bool are_orphans_dying = orphans_sweep(&supervisor->runtime, supervisor->killed_orphans, now_ms);
    LIST_EACH(struct execution, execution, &supervisor->ending, link) {
        if (execution->is_leader_alive || execution->beside)
            continue;
        if (!execution->has_orphans)
            stop_kill(execution, now_ms);
        bool has_waited_enough = execution->deadline_ms == EXECUTION_NEVER;
        if (execution->state == EXECUTION_KILLED && (!are_orphans_dying || has_waited_enough) &&
            collect_is_ready(execution, now_ms))
            collect(supervisor, execution);
    }
    supervisor->must_sweep = false;
}

static int64_t next_due_ms(const struct supervisor *supervisor)
{
    const struct heap_link *timer = heap_first(&supervisor->timers);
    int64_t due_ms = timer ? timed_execution(timer)->due_ms : EXECUTION_NEVER;
    if (!list_is_empty(&supervisor->unattached))
        due_ms = MIN(due_ms, first_of(&supervisor->unattached)->due_ms);
    if (list_is_empty(&supervisor->queued))
        return due_ms;
    const struct execution *oldest = first_of(&supervisor->preparing);
    return oldest ? MIN(due_ms, oldest->due_ms) : 0;
}

/* Returns when it is next to be called, unless the process ends before. */
static int64_t tend_trash(struct supervisor *supervisor)
{
    supervisor->has_trash |= tmpdir_pool_has_new_trash(supervisor->runtime.tmpdirs);
    if (!supervisor->has_trash || supervisor->trash_pid != 0)
        return EXECUTION_NEVER;
    if (clock_monotonic_ms() < supervisor->trash_pause_ends_ms)
        return supervisor->trash_pause_ends_ms;
    supervisor_empty_trash(supervisor);
    return EXECUTION_NEVER;
}

int64_t supervisor_advance(struct supervisor *supervisor)
{
    fire_timers(supervisor);
    prepare_queued(supervisor);
    if (supervisor->must_sweep)
        collect_finished(supervisor);
    int64_t trash_due_ms = tend_trash(supervisor);
    return MIN(next_due_ms(supervisor), trash_due_ms);
}

void supervisor_adopt(struct supervisor *supervisor, pid_t pid)
{
    g_hash_table_insert(supervisor->runtime.children, GINT_TO_POINTER(pid), NULL);
}

void supervisor_empty_trash(struct supervisor *supervisor)
{
    if (supervisor->trash_pid != 0)
        return;
    supervisor->has_trash = false;
    supervisor->trash_pause_ends_ms = clock_monotonic_ms() + TRASH_PAUSE_MS;
    if ((supervisor->trash_pid = workspace_empty_trash()) > 0)
        supervisor_adopt(supervisor, supervisor->trash_pid);
}

void supervisor_take_gpu_use(struct supervisor *supervisor, struct bytes encoded)
{
    use_take_gpus(&supervisor->runtime, encoded, clock_monotonic_ms());
}
