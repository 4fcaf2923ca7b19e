#include "cli/text/terminal.h"
#include "cli/view/view.h"

/* The cores in use follow from two readings so far apart. */
enum { TASKS_SHOWN = 32, SPAN_MS = 1000 };

/* Each row is a task's stats, with its `id`, its `node`, its job's `resources` and the `cpu` that it now uses. */

static void cores(GString *out, const cJSON *row)
{
    if (json_get(row, "cpu"))
        g_string_append_printf(out, "%.2f/%g", cell_number(json_get(row, "cpu")),
                               cell_number(json_get(json_get(row, "resources"), "cpu")));
}

static void cpu_time(GString *out, const cJSON *seconds)
{
    g_autoptr(cJSON) whole = cJSON_CreateNumber((double)(int64_t)(cell_number(seconds) + 0.5));
    cell_duration(out, whole);
}

static void bytes_of_total(GString *out, const cJSON *bytes, const cJSON *total)
{
    if (cell_number(bytes) > 0)
        cell_bytes(out, bytes);
    else
        g_string_append_c(out, bytes ? '0' : '?');
    if (cell_number(total) > 0)
        cell_bytes(g_string_append_c(out, '/'), total);
}

static void memory(GString *out, const cJSON *row)
{
    if (json_get_bool(row, "live"))
        bytes_of_total(out, json_get(row, "memory"), json_get(json_get(row, "resources"), "memory"));
}

static void percent(GString *out, const cJSON *number)
{
    if (number)
        g_string_append_printf(out, "%.0f%%", cell_number(number));
    else
        g_string_append_c(out, '?');
}

static void gpus_busy(GString *out, const cJSON *gpus)
{
    JSON_EACH(gpu, gpus)
        percent(g_string_append(out, out->len ? " " : ""), json_get(gpu, "utilisation"));
}

static void gpus_memory(GString *out, const cJSON *gpus)
{
    JSON_EACH(gpu, gpus)
        bytes_of_total(g_string_append(out, out->len ? " " : ""), json_get(gpu, "memory"),
                       json_get(gpu, "total_memory"));
}

static const struct column COLUMNS[] = {
    {"TASK", "id"},
    {"NODE", "node"},
    {"CPU", NULL, cores, COLUMN_RIGHT},
    {"CPU TIME", "cpu_seconds", cpu_time, COLUMN_RIGHT},
    {"MEMORY", NULL, memory, COLUMN_RIGHT},
    {"PEAK", "peak_memory", cell_bytes, COLUMN_RIGHT},
    {"GPU", "gpus", gpus_busy, COLUMN_OPTIONAL},
    {"GPU MEAN", "gpu_utilisation", percent, COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"GPU MEMORY", "gpus", gpus_memory, COLUMN_OPTIONAL},
    {"NOTE", "message", .traits = COLUMN_OPTIONAL | COLUMN_LONG},
    {0},
};

/* Asks for all at once. Returns the stats of each task, in order, or its failure as a `message`. */
static cJSON *read_all(struct client *client, const cJSON *tasks, struct error *error)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    JSON_EACH(task, tasks) {
        g_autofree char *path = remote_path("tasks", json_get_text(task, "id", ""), "/stats");
        g_ptr_array_add(calls, client_start(client, &(struct client_request){.path = path}));
    }
    g_autoptr(cJSON) rows = cJSON_CreateArray();
    bool has_any = false;
    for (guint index = 0; index < calls->len; index++) {
        while (!client_call_is_done(calls->pdata[index]))
            client_wait(client, NULL, 0, SPAN_MS);
        cJSON *row = NULL;
        if (client_call_result(calls->pdata[index], &row, error))
            has_any = true;
        else
            cJSON_AddStringToObject(row = cJSON_CreateObject(), "message", error->message);
        cJSON_AddItemToArray(rows, row);
        client_call_free(calls->pdata[index]);
    }
    return has_any ? g_steal_pointer(&rows) : NULL;
}

static double growth(const cJSON *row, const cJSON *earlier, const char *key)
{
    return cell_number(json_get(row, key)) - cell_number(json_get(earlier, key));
}

/* Of a task that has ended, or has only just started, `cpu` is its mean. */
static void complete(cJSON *row, const cJSON *earlier, const cJSON *task, const cJSON *job)
{
    cJSON_AddStringToObject(row, "id", json_get_text(task, "id", ""));
    cJSON_AddStringToObject(row, "node", json_get_text(task, "node", ""));
    cJSON_AddItemToObject(row, "resources", cJSON_Duplicate(json_get(job, "resources"), true));
    if (!json_get_bool(row, "live") || growth(row, earlier, "seconds") <= 0)
        earlier = NULL;
    if (json_get(row, "cpu_seconds") && growth(row, earlier, "seconds") > 0)
        cJSON_AddNumberToObject(row, "cpu", growth(row, earlier, "cpu_seconds") / growth(row, earlier, "seconds"));
}

static cJSON *measure(struct client *client, const cJSON *job, const cJSON *tasks, struct error *error)
{
    g_autoptr(cJSON) first = read_all(client, tasks, error);
    if (!first)
        return NULL;
    if (!remote_job_has_ended(job))
        g_usleep(SPAN_MS * G_TIME_SPAN_MILLISECOND);
    cJSON *rows = read_all(client, tasks, error);
    const cJSON *earlier = json_first(first), *task = json_first(tasks);
    for (cJSON *row = rows ? rows->child : NULL; row; row = row->next, earlier = earlier->next, task = task->next)
        complete(row, earlier, task, job);
    return rows;
}

/* As a page. Those of a job that is under way are its running ones. */
static cJSON *find_tasks(struct invocation *invocation, const cJSON *job, struct error *error)
{
    const char *id = invocation->operands[0];
    if (!remote_is_task_id(id)) {
        bool is_running = json_get_integer(json_get(job, "tasks"), "running", 0) > 0;
        g_autofree char *path =
            remote_path("jobs", id, is_running ? "/tasks?state=assigned,running,stopping" : "/tasks");
        return remote_list(invocation, path, TASKS_SHOWN, error);
    }
    g_autofree char *path = remote_path("tasks", id, NULL);
    cJSON *task = remote_get(invocation, path, error), *page = task ? cJSON_CreateObject() : NULL;
    if (task)
        cJSON_AddItemToArray(cJSON_AddArrayToObject(page, "items"), task);
    return page;
}

static bool show_stats(struct invocation *invocation, struct error *error)
{
    remote_resolve_numbers(invocation, 1);
    const char *id = invocation->operands[0];
    g_autofree char *job_id = g_strndup(id, strcspn(id, ".")), *path = remote_path("jobs", job_id, NULL);
    g_autoptr(cJSON) job = remote_get(invocation, path, error);
    g_autoptr(cJSON) page = job ? find_tasks(invocation, job, error) : NULL;
    if (!page)
        return false;
    if (!json_first(json_get(page, "items")))
        return error_set(error, ERROR_CONFLICT, "no task of %s is running", id);
    g_autoptr(cJSON) rows = measure(invocation->client, job, json_get(page, "items"), error);
    if (!rows)
        return false;
    if (!view_json(invocation, rows))
        view_table(COLUMNS, rows);
    if (json_get(page, "next"))
        terminal_note("These are the first %d tasks. `berth stats %s.INDEX` shows any other.", TASKS_SHOWN, id);
    return true;
}

const struct command command_stats = {
    .name = "stats",
    .operands = "JOB",
    .summary = "Show what a job's tasks use now, beside their request",
    .details = "CPU is in cores, over the next second. Of a task that has ended it is the mean. A task's id shows that "
               "task alone.",
    .examples = "berth stats $job\nberth stats $job.3",
    .groups = {&view_flags, &remote_flags},
    .run = show_stats,
};
