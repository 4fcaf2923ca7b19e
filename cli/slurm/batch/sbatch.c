#include "cli/flags/input.h"
#include "cli/slurm/batch/batch.h"
#include "cli/slurm/batch/directives.h"
#include "cli/slurm/command.h"
#include "cli/slurm/job/request.h"
#include "cli/slurm/job/survey.h"

#include <inttypes.h>
#include <string.h>

static cJSON *job_of_wrap(struct slurm_call *call, const char *command, struct error *error)
{
    if (call->operands[0]) {
        options_refuse("wrap", error, "this takes no script and no arguments; put all of the command in quotes");
        return NULL;
    }
    g_autofree char *script = g_strconcat("#!/bin/sh\n", command, "\n", NULL);
    return batch_job(call->options, script, NULL, "wrap", call->remote, error);
}

static bool read_directives(struct options *options, const char *script, struct error *error)
{
    if (!directives_read(options, script, error))
        return false;
    if (options_find(options, "wrap"))
        return options_refuse("wrap", error, "this cannot be a directive");
    return options_find(options, "ignore-pbs") || directives_refuse_foreign(script, error);
}

static bool add_arguments(cJSON *job, char *const *words, struct error *error)
{
    int count = 0;
    for (; words[count]; count++)
        if (!g_utf8_validate(words[count], -1, NULL))
            return error_invalid(error, NULL, "the argument \"%s\" is not UTF-8", words[count]);
    if (count > 0)
        cJSON_AddItemToObject(job, "args", cJSON_CreateStringArray((const char *const *)words, count));
    return true;
}

static cJSON *job_of_script(struct slurm_call *call, struct error *error)
{
    const char *path = call->operands[0] ? call->operands[0] : "-";
    if (g_str_equal(path, ":")) {
        request_refuse_heterogeneous(error);
        return NULL;
    }
    g_autofree char *text = input_read(path, error), *script = text ? input_script(text) : NULL;
    if (text && !script)
        error_invalid(error, NULL,
                      "%s is no batch script: its first line must name an interpreter, as #!/bin/bash does",
                      input_name(path));
    if (!script || !read_directives(call->options, script, error))
        return NULL;
    bool is_file = !g_str_equal(path, "-");
    g_autofree char *name = g_path_get_basename(is_file ? path : "sbatch");
    g_autoptr(cJSON) job = batch_job(call->options, script, is_file ? path : NULL, name, call->remote, error);
    return job && (!call->operands[0] || add_arguments(job, call->operands + 1, error)) ? g_steal_pointer(&job) : NULL;
}

/* The highest code among its tasks, and 1 for an end that has none. */
static bool await_end(struct slurm_call *call, const char *id, struct error *error)
{
    g_autofree char *job_path = remote_path("jobs", id, "?wait=20s");
    g_autofree char *failures_path = remote_path("jobs", id, "/tasks?state=failed");
    for (bool is_away = false;;) {
        g_autoptr(cJSON) job = remote_get(call->remote, job_path, error);
        if (job && !remote_job_has_ended(job))
            continue;
        g_autoptr(cJSON) failures = job ? remote_list(call->remote, failures_path, REMOTE_ALL, error) : NULL;
        if (failures) {
            call->exit_status = !g_str_equal(json_get_text(job, "state", ""), "succeeded");
            JSON_EACH(task, json_get(failures, "items"))
                call->exit_status = MAX(call->exit_status, (int)json_get_integer(task, "exit_code", 1));
            return true;
        }
        if (!remote_wait_to_retry(error, &is_away))
            return false;
    }
}

static bool submit(struct slurm_call *call, struct error *error)
{
    const struct options *options = call->options;
    const char *command = options_text(options, "wrap");
    g_autoptr(cJSON) request = command ? job_of_wrap(call, command, error) : job_of_script(call, error);
    if (request && options_find(options, "test-only"))
        return request_rehearse(call->remote, request, error);
    /* A job that is held may be meant for nodes that have yet to join. */
    if (!request || (!options_find(options, "hold") && !survey_check_size(call->remote, request, options, error)))
        return false;
    g_autoptr(cJSON) job = request_submit(call->remote, request, error);
    if (!job)
        return false;
    if (!options_find(options, "quiet"))
        printf("%s%" PRId64 "\n", options_find(options, "parsable") ? "" : "Submitted batch job ",
               json_get_integer(job, "number", 0));
    fflush(stdout);
    return !options_find(options, "wait") || await_end(call, json_get_text(job, "id", ""), error);
}

const struct slurm_command slurm_sbatch = {
    .name = "sbatch",
    .operands = "[SCRIPT [ARG...]]",
    .summary = "Submit a script, whose #SBATCH lines are options too",
    .syntax = BATCH_SYNTAX,
    .run = submit,
};
