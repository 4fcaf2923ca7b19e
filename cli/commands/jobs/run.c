#include "cli/commands/jobs/job_request.h"
#include "cli/flags/signals.h"
#include "cli/follow/follow.h"
#include "cli/text/terminal.h"
#include "cli/view/job_text.h"

#include <signal.h>
#include <stdatomic.h>

enum { NOT_FOUND_STATUS = 127, SIGNAL_STATUS = 128, STATUS_MAX = 255 };

/* A gang fails whole, so among its failed tasks are those that exited with 0 and those that were stopped. */
static const cJSON *find_culprit(const cJSON *tasks)
{
    JSON_EACH(task, tasks) {
        const cJSON *attempt = job_text_last_attempt(task);
        if (json_get_integer(attempt, "exit_code", 1) != 0 &&
            !g_str_equal(json_get_text(attempt, "reason", ""), "gang_broken"))
            return attempt;
    }
    return job_text_last_attempt(json_first(tasks));
}

static bool find_status(struct invocation *invocation, const cJSON *job, struct error *error)
{
    g_autofree char *path = remote_path("jobs", json_get_text(job, "id", ""), "/tasks?state=failed");
    g_autoptr(cJSON) failed = remote_list(invocation, path, json_get_bool(job, "gang") ? REMOTE_ALL : 1, error);
    const cJSON *attempt = find_culprit(json_get(failed, "items"));
    int64_t signal_number = json_get_integer(attempt, "signal", 0);
    int64_t status = signal_number ? SIGNAL_STATUS + signal_number : json_get_integer(attempt, "exit_code", 0);
    invocation->exit_status = status > 0 && status <= STATUS_MAX ? (int)status : EXIT_NO_TASK_CODE;
    return failed != NULL;
}

struct run_submission {
    struct client *client;
    atomic_int signals;
};

static void on_signal(void *context)
{
    struct run_submission *submission = context;
    if (submission->signals++ > 0)
        client_interrupt(submission->client);
}

/* A job cannot be cancelled before its id is known, so a first signal is kept until then. A second gives up. */
static cJSON *submit(struct invocation *invocation, const cJSON *request, struct error *error)
{
    struct run_submission submission = {remote_client(invocation, error)};
    if (!submission.client)
        return NULL;
    signals_on_stop(on_signal, &submission);
    cJSON *job = remote_create(invocation, "/v1/jobs", request, error);
    signals_defer();
    if (submission.signals > 0)
        raise(SIGINT);
    if (!job && submission.signals > 1)
        error_set(error, ERROR_UNAVAILABLE, "interrupted; `berth jobs` shows whether the job was taken");
    return job;
}

/* Sets the exit status that the job's end calls for. */
static bool report_end(struct invocation *invocation, const cJSON *job, struct error *error)
{
    view_json(invocation, job);
    const char *state = json_get_text(job, "state", "");
    if (g_str_equal(state, "succeeded"))
        return true;
    if (!g_str_equal(state, "failed") || json_get_integer(job, "count", 1) > 1)
        job_text_note_end(job);
    if (!find_status(invocation, job, error))
        return false;
    if (invocation->exit_status == NOT_FOUND_STATUS && strchr(invocation->operands[0], ' '))
        terminal_note("berth: no shell reads the command; for one, write: berth run -- sh -c 'COMMAND'");
    return true;
}

static bool run(struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) request = job_request_of_command(invocation, invocation->operands, error);
    if (!request)
        return false;
    bool is_incomplete = false;
    g_autoptr(cJSON) submitted = submit(invocation, request, error);
    g_autoptr(cJSON) job = submitted ? follow_job(invocation, submitted, &is_incomplete, error) : NULL;
    if (!job || !report_end(invocation, job, error))
        return false;
    if (is_incomplete)
        invocation->exit_status = EXIT_NO_TASK_CODE;
    return true;
}

const struct command command_run = {
    .name = "run",
    .operands = "-- COMMAND...",
    .summary = "Run a command on the cluster and show its output",
    .details = "The command runs in this directory, with this environment, and reads no input. The lines of several "
               "tasks are never mixed. Ctrl-C cancels the job.\n"
               "Exits 0 if the job succeeded; otherwise with the code of the first task that failed, or 128 plus its "
               "signal, or 125. Whenever any output is missing, it exits 125.",
    .examples = "berth run -- echo hello\n"
                "berth run --gpu 1 --memory 16Gi --time-limit 2h -- python train.py\n"
                "berth run --count 100 --prefix -- sh -c 'convert $BERTH_TASK_INDEX.png $BERTH_TASK_INDEX.jpg'",
    .flags =
        (const struct flag[]){
            {"prefix", NULL, "Start each line with its task's index"},
            {"json", NULL, "Print the job when it has ended, in place of its output"},
            {0},
        },
    .groups = {&job_request_flags, &remote_flags},
    .flags_end_at_operand = true,
    .failure_status = EXIT_NO_TASK_CODE,
    .run = run,
};
