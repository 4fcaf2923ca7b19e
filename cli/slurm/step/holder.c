#include "cli/slurm/step/holder.h"

#include "base/client/stream.h"
#include "base/clock.h"
#include "cli/follow/attached.h"
#include "cli/slurm/job/request.h"
#include "cli/text/terminal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* Signals that are meant for the user's programs must not end it. The input is "CODE SIGNAL". */
#define PROLOGUE "trap '' INT QUIT USR1 USR2 ALRM XCPU; PATH=$PATH:/usr/bin:/bin; "
#define READS_STATUS                                                                                                  \
    PROLOGUE "read -r code signal || exit 1; [ $signal = 0 ] || { ulimit -c 0; trap - $signal; kill -$signal $$; }; " \
             "exit $code"
#define SLEEPS PROLOGUE "exec sleep 2147483647"

enum { TELL_AFTER_MS = 1000, PAUSE_MOST_MS = 1000, SIGNAL_STATUS = 128, END_PATIENCE_S = 5 };

struct holder {
    const struct driver *driver;
    char *id, *path;
    int64_t number;

    struct client *client;
    struct client_stream stream;
    int to_job;
    GThread *thread;
    atomic_bool is_attached, has_ended;
    cJSON *result; /* once it has ended; if it is NULL: */
    struct error failure;
};

static bool submit(struct holder *holder, struct slurm_call *call, const char *name, bool reads_status,
                   struct error *error)
{
    g_autoptr(cJSON) request = request_of_options(call->options, call->command->name, call->remote, error);
    if (!request)
        return false;
    if (!json_get(request, "name"))
        cJSON_AddStringToObject(request, "name", name);
    const char *const words[] = {"/bin/sh", "-c", reads_status ? READS_STATUS : SLEEPS};
    cJSON_AddItemToObject(request, "command", cJSON_CreateStringArray(words, G_N_ELEMENTS(words)));
    cJSON_DeleteItemFromObjectCaseSensitive(request, "requeue");
    cJSON_AddFalseToObject(request, "requeue");
    if (call->operands[0] && g_utf8_validate(call->operands[0], -1, NULL))
        cJSON_AddStringToObject((cJSON *)json_get(request, "env"), ALLOCATION_SCRIPT_PATH, call->operands[0]);
    g_autoptr(cJSON) job =
        !reads_status || attached_request(request, "pipe", error) ? request_submit(call->remote, request, error) : NULL;
    if (!job)
        return false;
    holder->id = g_strdup(json_get_text(job, "id", ""));
    holder->path = remote_path("jobs", holder->id, NULL);
    holder->number = json_get_integer(job, "number", 0);
    driver_guard(holder->driver, holder->path);
    return true;
}

static void on_change(void *context, const struct error *outage G_GNUC_UNUSED)
{
    struct holder *holder = context;
    holder->is_attached = true;
    driver_wake(holder->driver);
}

static void *stay_attached(void *context)
{
    struct holder *holder = context;
    holder->result = client_stream_run(holder->client, &holder->stream, &holder->failure);
    holder->has_ended = true;
    driver_wake(holder->driver);
    return NULL;
}

static bool attach(struct holder *holder, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(error, "cannot make a pipe");
    holder->to_job = ends[1];
    holder->stream = (struct client_stream){
        holder->id,       "attach", .fds = {ends[0], -1, -1}, .waits_for_start = true, .on_change = on_change,
        .context = holder};
    if ((holder->client = client_copy(holder->driver->client, error)))
        holder->thread = g_thread_new("holder", stay_attached, holder);
    return holder->client != NULL;
}

/* ---- Waiting for its nodes */

struct wait {
    bool is_quiet, has_asked_why, has_told;
    int64_t began_ms, patience_s;
};

/* Somebody is waiting, so a job that could never start fails, unless a node that is away might take it. */
static bool explain(const struct holder *holder, struct wait *wait, struct error *error)
{
    g_autofree char *path = g_strconcat(holder->path, "/why", NULL);
    g_autoptr(cJSON) why = driver_send(holder->driver, "GET", path, NULL, error);
    const char *message = json_get_text(why, "message", "");
    wait->has_asked_why = true;
    if (json_get_bool(why, "never") ||
        (g_str_equal(json_get_text(why, "reason", ""), "no_fit") && !json_get(json_get(why, "nodes"), "unavailable")))
        return error_invalid(error, NULL, "Requested node configuration is not available: %s", message);
    if (wait->is_quiet || !json_get(why, "reason"))
        return why != NULL;
    if (g_str_equal(holder->driver->name, "salloc"))
        terminal_note("salloc: Pending job allocation %" PRId64, holder->number);
    terminal_note("%s: job %" PRId64 " queued and waiting for resources", holder->driver->name, holder->number);
    terminal_note("%s: %s", holder->driver->name, message);
    wait->has_told = true;
    return true;
}

/* Sets `has_nodes`, and fails if there is no use in waiting. */
static bool look(const struct holder *holder, struct wait *wait, bool *has_nodes, struct error *error)
{
    g_autoptr(cJSON) job = driver_send(holder->driver, "GET", holder->path, NULL, error);
    int64_t waited_ms = clock_monotonic_ms() - wait->began_ms;
    if (!job || remote_job_has_ended(job))
        return job &&
               error_set(error, ERROR_CONFLICT, "job %" PRId64 " has ended before it could be used", holder->number);
    if ((*has_nodes = g_str_equal(json_get_text(job, "state", ""), "running")))
        return true;
    if (wait->patience_s >= 0 && waited_ms >= MAX(wait->patience_s, 1) * 1000)
        return error_set(error, ERROR_CONFLICT, "Unable to allocate resources: Requested nodes are busy");
    return wait->has_asked_why || waited_ms < TELL_AFTER_MS || explain(holder, wait, error);
}

/* The attachment tells when the job starts, so the job itself is looked at only while there is something to say. */
static bool await_nodes(struct holder *holder, const struct options *options, struct error *error)
{
    const char *immediate = options_text(options, "immediate");
    struct wait wait = {options_find(options, "quiet"), .began_ms = clock_monotonic_ms(),
                        .patience_s = immediate ? 0 : -1};
    if (immediate && *immediate && !options_integer(options, "immediate", 0, INT32_MAX, &wait.patience_s, error))
        return false;
    bool has_nodes = false;
    while (!holder->is_attached && (holder->thread || !has_nodes)) {
        bool must_look = !has_nodes && (!holder->thread || immediate || !wait.has_asked_why);
        int64_t due_ms = clock_monotonic_ms() + MIN(PAUSE_MOST_MS, 50 + clock_monotonic_ms() - wait.began_ms);
        if (driver_is_stop(driver_wait(holder->driver, NULL, 0, must_look ? due_ms : INT64_MAX)))
            return error_set(error, ERROR_CONFLICT, "Job allocation %" PRId64 " has been revoked", holder->number);
        if (holder->has_ended && !holder->is_attached)
            return error_set(error, ERROR_CONFLICT, "job %" PRId64 " did not start: %s", holder->number,
                             holder->failure.message);
        if (must_look && !holder->is_attached && !look(holder, &wait, &has_nodes, error))
            return false;
    }
    if (wait.has_told)
        terminal_note("%s: job %" PRId64 " has been allocated resources", holder->driver->name, holder->number);
    return true;
}

struct holder *holder_open(struct slurm_call *call, const struct driver *driver, const char *name,
                           struct target *target, struct error *error)
{
    struct holder *holder = g_new(struct holder, 1);
    *holder = (struct holder){driver, .to_job = -1};
    bool is_running =
        submit(holder, call, name, true, error) && attach(holder, error) && await_nodes(holder, call->options, error);
    g_autofree char *number = g_strdup_printf("%" PRId64, holder->number);
    if (is_running && target_find(target, driver, number, error)) {
        target->is_own = true;
        return holder;
    }
    holder_close(holder, is_running ? &(struct task_status){.exit_code = 1} : NULL);
    return NULL;
}

int64_t holder_leave_running(struct slurm_call *call, const struct driver *driver, const char *name,
                             struct error *error)
{
    struct holder *holder = g_new(struct holder, 1);
    *holder = (struct holder){driver, .to_job = -1};
    int64_t number =
        submit(holder, call, name, false, error) && await_nodes(holder, call->options, error) ? holder->number : 0;
    if (number)
        g_clear_pointer(&holder->path, g_free);
    holder_close(holder, NULL);
    return number;
}

/* ---- Its end */

bool holder_has_ended(const struct holder *holder)
{
    return holder->has_ended;
}

/* Returns whether the job has ended. */
static bool give_status(struct holder *holder, const struct task_status *status)
{
    dprintf(holder->to_job, "%d %d\n", status->signal ? SIGNAL_STATUS + status->signal : status->exit_code,
            status->signal);
    close(g_steal_fd(&holder->to_job));
    while (!holder->has_ended)
        if (driver_is_stop(driver_wait(holder->driver, NULL, 0, INT64_MAX)))
            return false;
    const char *reason = json_get_text(holder->result, "reason", "exited");
    const char *message = holder->result ? json_get_text(holder->result, "message", NULL) : holder->failure.message;
    if (message || !g_str_equal(reason, "exited"))
        terminal_note("%s: error: job %" PRId64 " has ended: %s", holder->driver->name, holder->number,
                      message ? message : reason);
    return holder->result && !attached_leaves_job(holder->result);
}

/* Whoever looks at the job or its nodes next expects it to be over. */
static void await_end(const struct holder *holder)
{
    g_autofree char *path = g_strdup_printf("%s?wait=%d", holder->path, END_PATIENCE_S);
    client_send(holder->driver->client, &(struct client_request){.path = path}, NULL, &(struct error){0});
}

void holder_close(struct holder *holder, const struct task_status *status)
{
    struct error error;
    if (holder->path && !(status && give_status(holder, status)))
        cJSON_Delete(driver_send(holder->driver, "DELETE", holder->path, NULL, &error));
    if (holder->path)
        await_end(holder);
    if (holder->thread) {
        holder->stream.must_close = true;
        client_interrupt(holder->client);
        g_thread_join(holder->thread);
        close(holder->stream.fds[STREAM_INPUT]);
    }
    if (holder->to_job >= 0)
        close(holder->to_job);
    client_free(holder->client);
    cJSON_Delete(holder->result);
    g_free(holder->id);
    g_free(holder->path);
    g_free(holder);
}
