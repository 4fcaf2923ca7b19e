#include "base/text.h"
#include "cli/text/terminal.h"
#include "cli/view/cost.h"
#include "cli/view/job_text.h"
#include "cli/view/step_text.h"

#include <inttypes.h>

enum { TASKS_SHOWN = 10, TAIL_LINES_SHOWN = 20 };

/* Of the newest attempt that has one. False if none has. */
static bool show_tail(const cJSON *task)
{
    const cJSON *failed = NULL;
    JSON_EACH(attempt, json_get(task, "attempts"))
        failed = json_get(attempt, "output_tail") ? attempt : failed;
    if (!failed)
        return false;
    g_autofree char *tail = g_strchomp(g_strdup(json_get_text(failed, "output_tail", "")));
    g_auto(GStrv) lines = g_strsplit(tail, "\n", -1);
    printf("\nThe output of task %" PRId64 ", attempt %" PRId64 ", ended with:\n", json_get_integer(task, "index", 0),
           json_get_integer(failed, "number", 0));
    for (guint count = g_strv_length(lines), at = count - MIN(count, TAIL_LINES_SHOWN); at < count; at++) {
        g_autofree char *line = text_printable(g_strdelimit(lines[at], "\t\r", ' '));
        printf("  %s\n", line);
    }
    return true;
}

/* A gang fails whole, and only the member that broke it has a tail. */
static bool show_first_failure(struct invocation *invocation, const cJSON *job, struct error *error)
{
    if (json_get_integer(json_get(job, "tasks"), "failed", 0) == 0)
        return true;
    g_autofree char *path = remote_path("jobs", json_get_text(job, "id", ""), "/tasks?state=failed");
    g_autoptr(cJSON) page = remote_list(invocation, path, json_get_bool(job, "gang") ? REMOTE_ALL : TASKS_SHOWN, error);
    JSON_EACH(task, json_get(page, "items"))
        if (show_tail(task))
            break;
    return page != NULL;
}

static void show_attempts(const cJSON *task)
{
    if (!job_text_last_attempt(task))
        return;
    putchar('\n');
    view_table(job_text_attempts, json_get(task, "attempts"));
    show_tail(task);
}

static bool show_task(struct invocation *invocation, const char *id, struct error *error)
{
    static const struct column columns[] = {
        {"Task", "id"},
        {"Number", "number"},
        {"State", "state", .traits = COLUMN_STATE},
        {"Held", "held"},
        {"Reason", "reason"},
        {"Cancelled by", "cancelled_by"},
        {"Node", "node"},
        {0},
    };
    g_autofree char *path = remote_path("tasks", id, NULL);
    g_autoptr(cJSON) task = remote_get(invocation, path, error);
    if (task && !view_json(invocation, task)) {
        view_item(columns, task);
        show_attempts(task);
    }
    return task != NULL;
}

static bool show_steps(struct invocation *invocation, const cJSON *job, struct error *error)
{
    if (!json_get(job, "steps"))
        return true;
    g_autofree char *path = remote_path("jobs", json_get_text(job, "id", ""), "/steps");
    g_autoptr(cJSON) page = remote_list(invocation, path, TASKS_SHOWN, error);
    if (!page)
        return false;
    putchar('\n');
    view_table(step_text_steps.columns, json_get(page, "items"));
    if (json_get(page, "next"))
        terminal_note("`berth steps %s` lists the rest.", json_get_text(job, "id", ""));
    return true;
}

static bool show_job(struct invocation *invocation, struct error *error)
{
    remote_resolve_numbers(invocation, 1);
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
    if (!cost_show(invocation, job, error) || !show_steps(invocation, job, error))
        return false;
    if (json_get_integer(job, "count", 0) <= 1) {
        show_attempts(json_first(json_get(page, "items")));
        return true;
    }
    putchar('\n');
    view_table(job_text_tasks.columns, json_get(page, "items"));
    if (json_get(page, "next"))
        terminal_note("`berth tasks %s` lists the rest.", id);
    return show_first_failure(invocation, job, error);
}

const struct command command_job = {
    .name = "job",
    .alias = "task",
    .operands = "JOB",
    .summary = "Show a job, or a task, with its attempts",
    .details = "A task's id is its job's, a dot and its index. Wherever an id goes, a number will do.",
    .examples = "berth job $job\nberth job $job.17",
    .groups = {&view_flags, &remote_flags},
    .run = show_job,
};
