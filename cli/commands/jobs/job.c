#include "cli/text/terminal.h"
#include "cli/view/job_text.h"

enum { TASKS_SHOWN = 10 };

static void show_attempts(const cJSON *task)
{
    if (!job_text_last_attempt(task))
        return;
    putchar('\n');
    view_table(job_text_attempts, json_get(task, "attempts"));
}

static bool show_task(struct invocation *invocation, const char *id, struct error *error)
{
    static const struct column columns[] = {
        {"Task", "id"}, {"State", "state", .traits = COLUMN_STATE}, {"Reason", "reason"}, {"Node", "node"}, {0},
    };
    g_autofree char *path = remote_path("tasks", id, NULL);
    g_autoptr(cJSON) task = remote_get(invocation, path, error);
    if (task && !view_json(invocation, task)) {
        view_item(columns, task);
        show_attempts(task);
    }
    return task != NULL;
}

static bool show_job(struct invocation *invocation, struct error *error)
{
    const char *id = invocation->operands[0];
    if (remote_is_task_id(id))
        return show_task(invocation, id, error);
    g_autofree char *path = remote_path("jobs", id, NULL);
    g_autoptr(cJSON) job = remote_get(invocation, path, error);
    if (!job || view_json(invocation, job))
        return job != NULL;
    g_autofree char *why_path = g_strconcat(path, "/why", NULL), *tasks_path = g_strconcat(path, "/tasks", NULL);
    g_autoptr(cJSON) why = remote_get(invocation, why_path, error);
    g_autoptr(cJSON) page = why ? remote_list(invocation, tasks_path, TASKS_SHOWN, error) : NULL;
    if (!page)
        return false;

    view_item(job_text_job, job);
    if (json_get(why, "reason")) {
        putchar('\n');
        view_item(job_text_why, why);
    }
    if (json_get_integer(job, "count", 0) <= 1) {
        show_attempts(json_first(json_get(page, "items")));
        return true;
    }
    putchar('\n');
    view_table(job_text_tasks.columns, json_get(page, "items"));
    if (json_get(page, "next"))
        terminal_note("`berth tasks %s` lists the rest.", id);
    return true;
}

const struct command command_job = {
    .name = "job",
    .alias = "task",
    .operands = "JOB",
    .summary = "Show a job, or a task, with its attempts",
    .details = "A task's id is its job's, a dot and its index.",
    .examples = "berth job $job\nberth job $job.17",
    .groups = {&view_flags, &remote_flags},
    .run = show_job,
};
