#include "cli/commands/jobs/job_request.h"
#include "cli/commands/jobs/results.h"
#include "cli/commands/jobs/upload.h"
#include "cli/follow/attached.h"
#include "cli/follow/follow.h"
#include "cli/text/terminal.h"
#include "cli/view/job_text.h"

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
    if (invocation->exit_status == NOT_FOUND_STATUS && invocation->operand_count > 0 &&
        strchr(invocation->operands[0], ' '))
        terminal_note("berth: no shell reads the command; for one, write: berth run -- sh -c 'COMMAND'");
    return true;
}

static bool hint_at_input(void)
{
    bool waits = attached_input_waits();
    if (waits)
        terminal_note("berth: the task does not get the input that was piped in; pass it on with -i");
    return waits;
}

static cJSON *follow_with_input(struct invocation *invocation, const cJSON *submitted, bool *is_incomplete,
                                struct error *error)
{
    struct feeder *feeder = feeder_start(invocation->client, json_get_text(submitted, "id", ""), error);
    if (!feeder)
        return NULL;
    cJSON *job = follow_job(invocation, submitted, is_incomplete, error);
    *is_incomplete |= !feeder_stop(feeder);
    return job;
}

/* A slow writer's input may come only while the job runs. */
static cJSON *follow_without_input(struct invocation *invocation, const cJSON *submitted, bool *is_incomplete,
                                   struct error *error)
{
    bool has_hinted = hint_at_input();
    cJSON *job = follow_job(invocation, submitted, is_incomplete, error);
    if (!has_hinted)
        hint_at_input();
    return job;
}

static bool run(struct invocation *invocation, struct error *error)
{
    bool has_input = invocation_switch(invocation, "stdin"), is_incomplete = false;
    g_autoptr(cJSON) request = job_request_of_command(invocation, invocation->operands, error);
    if (!request || (has_input && !attached_request(request, "pipe", error)) ||
        !upload_for_jobs(invocation, request, error))
        return false;
    g_autoptr(cJSON) submitted = follow_submit(invocation, request, error);
    if (!submitted)
        return false;
    g_autoptr(cJSON) job = has_input ? follow_with_input(invocation, submitted, &is_incomplete, error)
                                     : follow_without_input(invocation, submitted, &is_incomplete, error);
    if (!job || !report_end(invocation, job, error))
        return false;
    int status = invocation->exit_status;
    bool has_results = results_download(invocation, job);
    invocation->exit_status = is_incomplete || (!has_results && status == EXIT_DONE) ? EXIT_NO_TASK_CODE : status;
    return true;
}

const struct command command_run = {
    .name = "run",
    .operands = "[-- COMMAND...]",
    .summary = "Run a command on the cluster and show its output",
    .details = "The command runs in this directory, with this environment, and without -i reads no input. The lines of "
               "several tasks are never mixed. Ctrl-C cancels the job. With --image it gets no environment unasked, "
               "and the image's own command runs if none is given.\n"
               "Exits 0 if the job succeeded; otherwise with the code of the first task that failed, or 128 plus its "
               "signal, or 125. Whenever any output is missing, it exits 125.",
    .examples = "berth run -- echo hello\n"
                "berth run -i -- wc -l < data.csv\n"
                "berth run --gpu 1 --memory 16Gi --time-limit 2h -- python train.py\n"
                "berth run --upload . --download out -- make out\n"
                "berth run --count 100 --prefix -- sh -c 'convert $BERTH_TASK_INDEX.png $BERTH_TASK_INDEX.jpg'",
    .flags =
        (const struct flag[]){
            {"stdin", NULL, "Pass your input to the task, and then its end", .letter = 'i'},
            {"download", "PATH", "Copy this from each task to here when the job has ended", .repeats = true},
            {"prefix", NULL, "Start each line with its task's index"},
            {"json", NULL, "Print the job when it has ended, in place of its output"},
            {0},
        },
    .groups = {&job_request_flags, &remote_flags},
    .flags_end_at_operand = true,
    .failure_status = EXIT_NO_TASK_CODE,
    .run = run,
};
