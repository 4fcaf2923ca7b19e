#include "cli/commands/jobs/job_request.h"
#include "cli/commands/jobs/upload.h"
#include "cli/text/terminal.h"
#include "cli/view/view.h"

static void next_run(GString *out, const cJSON *times)
{
    cell_time(out, json_first(times));
}

static void job_commands(GString *out, const cJSON *jobs)
{
    for (const cJSON *job = cJSON_IsArray(jobs) ? jobs->child : jobs; job; job = cJSON_IsArray(jobs) ? job->next : NULL)
        cell_command(g_string_append(out, out->len ? "; " : ""), json_get(job, "command"));
}

static void last_run(GString *out, const cJSON *run)
{
    g_string_append_printf(out, "%s at ", json_get_text(run, "outcome", ""));
    cell_time(out, json_get(run, "at"));
    if (json_get(run, "error"))
        g_string_append_printf(out, ": %s", json_get_text(run, "error", ""));
}

static const struct listing listing = {
    "schedules",
    "name",
    (const struct column[]){
        {"SCHEDULE", "name"},
        {"CRON", "cron"},
        {"ZONE", "time_zone"},
        {"USER", "user", .traits = COLUMN_OPTIONAL},
        {"NEXT", "next_runs", next_run},
        {"LAST", "last_run.outcome", .traits = COLUMN_STATE | COLUMN_OPTIONAL},
        {0},
    },
};

static bool list_schedules(struct invocation *invocation, struct error *error)
{
    return view_list(invocation, &listing, "/v1/schedules", error);
}

const struct command command_schedules = {
    .name = "schedules",
    .summary = "List the schedules",
    .examples = "berth schedules",
    .groups = {&view_list_flags, &remote_flags},
    .run = list_schedules,
};

static const struct column columns[] = {
    {"Schedule", "name"},
    {"Cron", "cron"},
    {"Time zone", "time_zone"},
    {"Overlap", "overlap"},
    {"User", "user"},
    {"Runs", "job", job_commands},
    {"Last run", "last_run", last_run, COLUMN_STATE},
    {"Last jobs", "last_jobs"},
    {0},
};

static bool show_schedule(struct invocation *invocation, struct error *error)
{
    g_autofree char *path = remote_path("schedules", invocation->operands[0], NULL);
    g_autoptr(cJSON) schedule = remote_get(invocation, path, error);
    if (!schedule || view_json(invocation, schedule))
        return schedule != NULL;
    view_item(columns, schedule);
    putchar('\n');
    view_table((const struct column[]){{"NEXT RUNS", NULL, cell_time}, {0}}, json_get(schedule, "next_runs"));
    return true;
}

const struct command command_schedule = {
    .name = "schedule",
    .operands = "SCHEDULE",
    .summary = "Show a schedule, its last run and its next ones",
    .examples = "berth schedule nightly",
    .groups = {&view_flags, &remote_flags},
    .run = show_schedule,
};

/* A job without an `inherited_env` would keep the one that the schedule has. */
static cJSON *without_earlier_environment(cJSON *jobs)
{
    for (cJSON *job = cJSON_IsArray(jobs) ? jobs->child : jobs; job; job = job->next)
        if (cJSON_IsObject(job) && !cJSON_HasObjectItem(job, "inherited_env"))
            cJSON_AddObjectToObject(job, "inherited_env");
    return jobs;
}

static bool set_schedule(struct invocation *invocation, struct error *error)
{
    if (!invocation_text(invocation, "cron"))
        return flag_misuse(error, "say when with --cron, such as --cron '0 3 * * *'");
    g_autoptr(cJSON) schedule = cJSON_CreateObject();
    cJSON_AddStringToObject(schedule, "cron", invocation_text(invocation, "cron"));
    cJSON_AddStringToObject(schedule, "time_zone", invocation_text(invocation, "time-zone"));
    cJSON_AddStringToObject(schedule, "overlap", invocation_text(invocation, "overlap"));
    cJSON *jobs = without_earlier_environment(job_request_of_operands(invocation, 1, error));
    if (!cJSON_AddItemToObject(schedule, "job", jobs) || !upload_for_jobs(invocation, jobs, error))
        return false;
    g_autofree char *path = remote_path("schedules", invocation->operands[0], NULL);
    g_autoptr(cJSON) answer = remote_send(invocation, "PUT", path, schedule, error);
    if (!answer || view_json(invocation, answer))
        return answer != NULL;
    g_autoptr(GString) next = g_string_new(NULL);
    next_run(next, json_get(answer, "next_runs"));
    terminal_note("Set %s; its next run is at %s.", invocation->operands[0], next->str);
    return true;
}

const struct command command_schedule_set = {
    .name = "schedule set",
    .operands = "SCHEDULE [FILE [-- ARG...] | -- COMMAND...]",
    .summary = "Submit a job at set times",
    .details = "It takes what `berth submit` takes, and replaces any schedule of that name whole.",
    .examples = "berth schedule set nightly --cron '0 3 * * *' --time-zone Europe/Paris pipeline.json\n"
                "berth schedule set tidy --cron '*/15 * * * *' -- ./tidy.sh",
    .flags =
        (const struct flag[]){
            {"cron", "WHEN", "Minute, hour, day of the month, month and day of the week"},
            {"time-zone", "ZONE", "In which that is read", .fallback = "UTC"},
            {"overlap", "RULE", "What to do while the last run goes on", .fallback = "skip",
             .choices = (const char *const[]){"skip", "replace", "allow", NULL}},
            {0},
        },
    .groups = {&job_request_flags, &view_flags, &remote_flags},
    .run = set_schedule,
};

static bool delete_schedule(struct invocation *invocation, struct error *error)
{
    return view_change(invocation, &(struct view_change){"DELETE", "schedules", "Deleted"}, error);
}

const struct command command_schedule_delete = {
    .name = "schedule delete",
    .operands = "SCHEDULE...",
    .summary = "Delete a schedule; jobs that it has submitted go on",
    .examples = "berth schedule delete nightly",
    .groups = {&view_flags, &remote_flags},
    .run = delete_schedule,
};
