#include "cli/commands/jobs/job_request.h"
#include "cli/commands/jobs/upload.h"
#include "cli/follow/attached.h"
#include "cli/follow/follow.h"
#include "cli/follow/inside.h"
#include "cli/remote.h"
#include "cli/text/terminal.h"
#include "cli/view/job_text.h"

#include <unistd.h>

enum { FAREWELL_MS = 3000 };

/* The user's shell may be somewhere else on the node or in the image, or not there at all. */
static const char FIND_SHELL[] =
    "exec \"$(command -v \"$0\" || command -v \"${0##*/}\" || command -v bash || echo sh)\"";

static void set_default(cJSON *job, const char *field, const char *text)
{
    if (!json_get(job, field))
        cJSON_AddStringToObject(job, field, text);
}

static cJSON *make_request(const struct invocation *invocation, struct error *error)
{
    const char *own = g_getenv("SHELL"), *own_shell[] = {"/bin/sh", "-c", FIND_SHELL, own && *own ? own : "bash", NULL};
    bool has_command = invocation->operand_count > 0;
    g_autoptr(cJSON) job =
        job_request_of_command(invocation, has_command ? invocation->operands : (char **)own_shell, error);
    if (!job || !attached_request(job, "terminal", error))
        return NULL;
    if (!has_command)
        set_default(job, "name", "shell");
    /* A shell on a terminal ignores SIGTERM. */
    set_default(job, "kill_signal", "HUP");
    return g_steal_pointer(&job);
}

/* So that nothing of the job is left when this command has returned. Without a result the node stops the task in any
 * case, so a server that does not answer is not waited for. */
static void leave(struct invocation *invocation, const cJSON *job, const cJSON *result)
{
    bool ends_by_itself = result && !attached_leaves_job(result) && json_get_integer(job, "count", 1) == 1;
    g_autofree char *path = remote_path("jobs", json_get_text(job, "id", ""), ends_by_itself ? "?wait=1s" : NULL);
    struct client_request request = {ends_by_itself ? "GET" : "DELETE", path, .timeout_ms = FAREWELL_MS};
    struct error ignored;
    while (!client_send(invocation->client, &request, NULL, &ignored) && g_str_equal(ignored.code, CLIENT_INTERRUPTED))
        continue;
}

static bool attach(struct invocation *invocation, const cJSON *job, struct error *error)
{
    struct client_stream stream = {json_get_text(job, "id", ""), "attach", .fds = {STDIN_FILENO, STDOUT_FILENO, -1},
                                   .has_terminal = true, .waits_for_start = true};
    g_autoptr(cJSON) result = inside_run(invocation, &stream, false, error);
    leave(invocation, job, result);
    const char *reason = json_get_text(result, "reason", "exited");
    if (json_get(result, "message"))
        terminal_note("berth: job %s has ended: %s", stream.task, json_get_text(result, "message", ""));
    else if (!g_str_equal(reason, "exited"))
        terminal_note("berth: job %s has ended: %s", stream.task, reason);
    if (result && invocation->exit_status == 0 && !g_str_equal(reason, "exited"))
        invocation->exit_status = EXIT_NO_TASK_CODE;
    return result || stream.must_close || g_str_equal(error->code, CLIENT_STREAM_UNREAD);
}

/* Of a job that ended before it could be attached to, as when its node refused it. */
static void explain_end(struct invocation *invocation, const cJSON *job)
{
    const char *id = json_get_text(job, "id", "");
    struct error ignored;
    g_autofree char *path = remote_path("jobs", id, "/tasks?limit=1");
    g_autoptr(cJSON) tasks = remote_get(invocation, path, &ignored);
    const char *message = json_get_text(job_text_last_attempt(json_first(json_get(tasks, "items"))), "message", NULL);
    if (message)
        terminal_note("berth: job %s has ended: %s", id, message);
    else
        job_text_note_end(job);
}

static bool shell(struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) request = make_request(invocation, error);
    if (!request || !upload_for_jobs(invocation, request, error))
        return false;
    g_autoptr(cJSON) submitted = follow_submit(invocation, request, error);
    g_autoptr(cJSON) job = submitted ? follow_until_start(invocation, submitted, error) : NULL;
    if (!job)
        return false;
    if (!remote_job_has_ended(job))
        return attach(invocation, job, error);
    explain_end(invocation, job);
    invocation->exit_status = EXIT_NO_TASK_CODE;
    return true;
}

const struct command command_shell = {
    .name = "shell",
    .operands = "[-- COMMAND...]",
    .summary = "Get a terminal on a node, as a job",
    .details = "Runs your shell, or the command, on a terminal, in this directory and with this environment. It lasts "
               "through a restart of the server or the agent and a short loss of the network. The job ends when you "
               "leave, and 30 seconds after this command is lost.\n"
               "Exits with the command's code, or 128 plus its signal, or 125.",
    .examples = "berth shell --gpu 1 --memory 32Gi --time-limit 4h\n"
                "berth shell --cpu 4 -- python",
    .groups = {&job_request_flags, &remote_flags},
    .flags_end_at_operand = true,
    .failure_status = EXIT_NO_TASK_CODE,
    .run = shell,
};
