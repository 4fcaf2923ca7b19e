#include "cli/view/job_text.h"

#include "base/units.h"
#include "cli/text/terminal.h"

#include <inttypes.h>

const cJSON *job_text_last_attempt(const cJSON *task)
{
    const cJSON *first = json_first(json_get(task, "attempts"));
    return first ? first->prev : NULL;
}

static void job_state(GString *out, const cJSON *job)
{
    const char *state = json_get_text(job, "state", "");
    g_string_append(out, json_get_bool(job, "held") && g_str_equal(state, "pending") ? "held" : state);
}

static void job_done(GString *out, const cJSON *job)
{
    if (!g_str_equal(json_get_text(job, "kind", ""), "service"))
        g_string_append_printf(out, "%" PRId64 "/%" PRId64, json_get_integer(json_get(job, "tasks"), "succeeded", 0),
                               json_get_integer(job, "count", 0));
}

static void constraints(GString *out, const cJSON *list)
{
    static const char *const signs[][2] = {{"in", "="}, {"not_in", "!="}, {"limit", "<="}};
    JSON_EACH(constraint, list) {
        if (json_get(constraint, "same") || json_get(constraint, "near"))
            g_string_append_printf(out, "%s%s:%s", out->len ? " " : "", json_get(constraint, "same") ? "same" : "near",
                                   json_get_text(constraint, "label", ""));
        for (size_t index = 0; index < G_N_ELEMENTS(signs); index++) {
            if (!json_get(constraint, signs[index][0]))
                continue;
            g_string_append_printf(out, "%s%s%s", out->len ? " " : "", json_get_text(constraint, "label", ""),
                                   signs[index][1]);
            cell_value(out, json_get(constraint, signs[index][0]));
        }
    }
}

static void dependencies(GString *out, const cJSON *list)
{
    JSON_EACH(after, list) {
        g_string_append_printf(out, "%s%s", out->len ? ", " : "", json_get_text(after, "job", ""));
        if (json_get(after, "task"))
            g_string_append_printf(out, ".%" PRId64, json_get_integer(after, "task", 0));
        g_string_append_printf(out, ":%s%s", json_get_text(after, "on", "success"),
                               json_get_bool(after, "each") ? ":each" : "");
        char span[UNITS_TEXT_SIZE];
        if (json_get(after, "delay"))
            g_string_append_printf(out, "+%s", units_format_duration(json_get_thousandths(after, "delay", 0), span));
    }
}

static void output_mode(GString *out, const cJSON *mode)
{
    if (g_strcmp0(cJSON_GetStringValue(mode), "append") != 0)
        cell_value(out, mode);
}

static void notify(GString *out, const cJSON *list)
{
    JSON_EACH(entry, list)
        g_string_append_printf(out, "%s%s:%s%s%s", out->len ? ", " : "", json_get_text(entry, "hook", ""),
                               json_get_text(entry, "on", ""), json_get(entry, "to") ? ":" : "",
                               json_get_text(entry, "to", ""));
}

static void input(GString *out, const cJSON *kind)
{
    if (g_strcmp0(cJSON_GetStringValue(kind), "none") != 0)
        cell_value(out, kind);
}

static void ulimits(GString *out, const cJSON *limits)
{
    JSON_EACH(limit, limits) {
        g_string_append_printf(out, "%s%s=", out->len ? " " : "", limit->string ? limit->string : "");
        if (cell_number(limit) > 0 && g_strcmp0(limit->string, "open_files") != 0)
            cell_bytes(out, limit);
        else
            cell_value(out, limit);
    }
}

static void duration_unless_zero(GString *out, const cJSON *seconds)
{
    if (cell_number(seconds) > 0)
        cell_duration(out, seconds);
}

/* A guess is not exact to the millisecond. */
static void rough_duration(GString *out, const cJSON *seconds)
{
    char text[UNITS_TEXT_SIZE];
    g_string_append(out, units_format_age((int64_t)(CLAMP(cell_number(seconds), 1, UINT32_MAX) * 1000), text));
}

static void warning(GString *out, const cJSON *warn)
{
    g_string_append_printf(out, "%s, ", json_get_text(warn, "signal", ""));
    cell_duration(out, json_get(warn, "before"));
    g_string_append(out,
                    json_get_bool(warn, "steps") ? " before the time limit, to its steps" : " before the time limit");
}

static void rollout(GString *out, const cJSON *progress)
{
    g_autofree char *state = g_strdelimit(g_strdup(json_get_text(progress, "state", "")), "_", ' ');
    int64_t outdated = json_get_integer(progress, "outdated", 0);
    g_string_append_printf(out, "%s, revision %" PRId64, state, json_get_integer(progress, "revision", 0));
    if (outdated > 0)
        g_string_append_printf(out, ", %" PRId64 " to replace", outdated);
    if (json_get(progress, "message"))
        g_string_append_printf(out, " (%s)", json_get_text(progress, "message", ""));
}

const struct listing job_text_jobs = {
    "jobs",
    "id",
    (const struct column[]){
        {"ID", "id"},
        {"NUMBER", "number", .traits = COLUMN_RIGHT},
        {"NAME", "name", .traits = COLUMN_LONG},
        {"USER", "user"},
        {"QUEUE", "queue"},
        {"STATE", NULL, job_state, COLUMN_STATE},
        {"DONE", NULL, job_done, COLUMN_RIGHT},
        {"RUNNING", "tasks.running", cell_unless_zero, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"FAILED", "tasks.failed", cell_unless_zero, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"AGE", "submitted_at", cell_age, COLUMN_RIGHT},
        {0},
    },
};

const struct column job_text_job[] = {
    {"Job", "id"},
    {"Number", "number"},
    {"Name", "name"},
    {"State", NULL, job_state, COLUMN_STATE},
    {"Reason", "reason"},
    {"Cancelled by", "cancelled_by"},
    {"Tasks", "tasks", cell_counts},
    {"Indices", "indices"},
    {"Rollout", "rollout", rollout},
    {"Rerun of", "rerun_of"},
    {"Kind", "kind"},
    {"User", "user"},
    {"Queue", "queue"},
    {"Tier", "tier"},
    {"Priority", "priority", cell_unless_zero},
    {"Upload", "upload"},
    {"Image", "image"},
    {"Mounts", "mounts"},
    {"Command", "command", cell_command},
    {"Arguments", "args", cell_command},
    {"Directory", "cwd"},
    {"Input", "stdin", input},
    {"Input file", "input"},
    {"Output", "output"},
    {"Error output", "error_output"},
    {"Output mode", "output_mode", output_mode},
    {"Umask", "umask"},
    {"Ulimits", "ulimits", ulimits},
    {"Resources", "resources", cell_resources},
    {"Whole", "whole"},
    {"Constraints", "constraints", constraints},
    {"Gang", "gang"},
    {"MPI", "mpi"},
    {"Credential", "credential"},
    {"Ends with first", "ends_with_first"},
    {"Max parallel", "max_parallel"},
    {"Time limit", "time_limit", cell_duration},
    {"Expected run", "expected_run_time", rough_duration},
    {"Warning", "warn", warning},
    {"Retries", "retries", cell_unless_zero},
    {"Requeue on", "requeue_on"},
    {"After", "after", dependencies},
    {"After any", "after_any"},
    {"Singleton", "singleton"},
    {"Not before", "start_at", cell_time},
    {"Notify", "notify", notify},
    {"Ports", "ports"},
    {"Health check", "health.command", cell_command},
    {"Start period", "health.start_period", duration_unless_zero},
    {"Labels", "labels"},
    {"Submitted", "submitted_at", cell_time},
    {"Expected end", "expected_end", cell_time},
    {"Finished", "finished_at", cell_time},
    {0},
};

static void task_attempts(GString *out, const cJSON *task)
{
    int64_t count = json_get_integer(job_text_last_attempt(task), "number", 0) + 1;
    if (count > 1)
        g_string_append_printf(out, "%" PRId64, count);
}

static void task_elapsed(GString *out, const cJSON *task)
{
    cell_elapsed(out, job_text_last_attempt(task));
}

static void task_memory(GString *out, const cJSON *task)
{
    cell_bytes(out, json_get(job_text_last_attempt(task), "peak_memory"));
}

static void outcome(GString *out, const cJSON *attempt)
{
    if (json_get_bool(attempt, "pulling"))
        g_string_append(out, "pulling the image");
    else
        cell_outcome(out, attempt);
}

static void short_digest(GString *out, const cJSON *digest)
{
    g_string_append_printf(out, "%.19s", cJSON_IsString(digest) ? digest->valuestring : "");
}

static void task_outcome(GString *out, const cJSON *task)
{
    outcome(out, job_text_last_attempt(task));
}

static void endpoints(GString *out, const cJSON *attempt)
{
    JSON_EACH(port, json_get(attempt, "finished_at") ? NULL : json_get(attempt, "ports"))
        g_string_append_printf(out, "%s%s=%s:%.0f", out->len ? " " : "", port->string ? port->string : "",
                               json_get_text(attempt, "address", ""), cell_number(port));
}

static void task_endpoints(GString *out, const cJSON *task)
{
    endpoints(out, job_text_last_attempt(task));
}

const struct listing job_text_tasks = {
    "tasks",
    "id",
    (const struct column[]){
        {"TASK", "id"},
        {"STATE", NULL, job_state, COLUMN_STATE},
        {"NODE", "node"},
        {"ATTEMPTS", NULL, task_attempts, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"TIME", NULL, task_elapsed, COLUMN_RIGHT},
        {"PEAK", NULL, task_memory, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"PORTS", NULL, task_endpoints, COLUMN_OPTIONAL},
        {"OUTCOME", NULL, task_outcome, COLUMN_OPTIONAL},
        {0},
    },
};

const struct column job_text_attempts[] = {
    {"ATTEMPT", "number"},
    {"NODE", "node"},
    {"GPUS", "gpus", .traits = COLUMN_OPTIONAL},
    {"IMAGE", "image_digest", short_digest, COLUMN_OPTIONAL},
    {"PORTS", NULL, endpoints, COLUMN_OPTIONAL},
    {"AGE", "assigned_at", cell_age, COLUMN_RIGHT},
    {"TIME", NULL, cell_elapsed, COLUMN_RIGHT},
    {"PEAK", "peak_memory", cell_bytes, COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"OUTCOME", NULL, outcome},
    {"MESSAGE", "message", .traits = COLUMN_OPTIONAL},
    {0},
};

const struct column job_text_why[] = {
    {"Waits for", "reason"},
    {"Because", "message"},
    {"Nodes", "nodes", cell_counts},
    {"Should start", "estimated_start", cell_time},
    {"User's past use", "past_use.user", cell_resources},
    {"Queue's past use", "past_use.queue", cell_resources},
    {0},
};

void job_text_note_end(const cJSON *job)
{
    g_autoptr(GString) detail = g_string_new(NULL);
    if (json_get(job, "reason"))
        g_strdelimit(g_string_append(detail, json_get_text(job, "reason", ""))->str, "_", ' ');
    else if (json_get_integer(job, "count", 1) > 1)
        cell_counts(detail, json_get(job, "tasks"));
    const char *state = json_get_text(job, "state", "");
    terminal_note("berth: job %s %s%s%s%s", json_get_text(job, "id", ""), g_str_equal(state, "cancelled") ? "was " : "",
                  state, detail->len ? ": " : "", detail->str);
}
