#include "cli/commands/jobs/job_request.h"
#include "cli/flags/body.h"
#include "cli/flags/moment.h"
#include "cli/text/terminal.h"
#include "cli/view/job_text.h"
#include "cli/view/view.h"
#include "service/model/job/job.h"

enum { TASKS_CHECKED_MAX = 1000 };

/* The change has been made, so a failure to look is no failure of the command. */
static void note_unchanged_limits(struct invocation *invocation, const cJSON *job)
{
    struct error ignored;
    g_autofree char *path = remote_path("jobs", json_get_text(job, "id", ""), "/tasks?state=assigned,running");
    g_autoptr(cJSON) tasks = remote_list(invocation, path, TASKS_CHECKED_MAX, &ignored);
    JSON_EACH(task, json_get(tasks, "items"))
        if (json_get_thousandths(job_text_last_attempt(task), "time_limit", 0) !=
            json_get_thousandths(job, "time_limit", 0))
            terminal_note("berth: task %s keeps its old time limit, as the agent or keeper of %s is too old",
                          json_get_text(task, "id", ""), json_get_text(task, "node", ""));
}

static bool send_changes(struct invocation *invocation, const cJSON *changes, struct error *error)
{
    g_autofree char *path = remote_path("jobs", invocation->operands[0], NULL);
    g_autoptr(cJSON) job = remote_send(invocation, "PATCH", path, changes, error);
    if (job && !view_json(invocation, job))
        terminal_note("Updated %s.", invocation->operands[0]);
    if (job && cJSON_HasObjectItem(changes, "time_limit"))
        note_unchanged_limits(invocation, job);
    return job != NULL;
}

static bool update(struct invocation *invocation, struct error *error)
{
    bool has_command = invocation->operand_count > 1;
    if (has_command && invocation->dashes_at != 1)
        return flag_misuse(error, "give one job, and put -- before a new command");
    cJSON *command = has_command ? job_request_words(invocation->operands + 1, error) : NULL;
    if (has_command && !command)
        return false;
    g_autoptr(cJSON) changes = command ? encode_object_of("command", command) : body_of_changes(invocation, error);
    /* The words are the whole command line, so the old command's arguments go. */
    if (command)
        cJSON_AddArrayToObject(changes, "args");
    return changes && (!command || body_apply_flags(invocation, changes, error)) &&
           send_changes(invocation, changes, error);
}

static const struct flag_group change_flags = {
    "Job changes",
    (const struct flag[]){
        {"start-at", "TIME", "Start no more tasks before then, or none", "start_at", encode_moment},
        {"cpu", "CORES", "For a service: each task's", "resources.cpu", .letter = 'c'},
        {"memory", "SIZE", "For a service: each task's", "resources.memory", .letter = 'm'},
        {"gpu", "N", "For a service: each task's", "resources.gpu", .letter = 'g'},
        {"resources", "NAME=AMOUNT,...", "For a service: any resources", "resources", encode_resources,
         .repeats = true},
        {"arg", "WORD", "For a service: an argument; those given replace all that it had", "args", encode_item,
         .repeats = true},
        {0},
    },
    {&JOB_FIELDS, .is_change = true, .without = "held"},
};

const struct command command_update = {
    .name = "update",
    .operands = "JOB [-- COMMAND...]",
    .summary = "Change a job, or roll out a change to a service",
    .details = "A service's new command, variables or resources reach its tasks a batch at a time, and are rolled back "
               "if a replacement fails. A new time limit also holds for the tasks that are running, from their start. "
               "Only an admin may raise it.",
    .examples = "berth update $job --priority 10 --max-parallel 50\nberth update $service -- ./serve --model v2",
    .groups = {&change_flags, &view_flags, &remote_flags},
    .run = update,
};

static bool scale(struct invocation *invocation, struct error *error)
{
    cJSON *count = encode_number(invocation->operands[1], error);
    g_autoptr(cJSON) changes = count ? encode_object_of("count", count) : NULL;
    return changes && send_changes(invocation, changes, error);
}

const struct command command_scale = {
    .name = "scale",
    .operands = "JOB COUNT",
    .summary = "Set how many tasks a service has",
    .examples = "berth scale $service 5",
    .groups = {&view_flags, &remote_flags},
    .run = scale,
};
