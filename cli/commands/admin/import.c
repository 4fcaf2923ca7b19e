#include "cli/yarn/import.h"

#include "cli/commands/admin/queue_list.h"
#include "cli/flags/input.h"
#include "cli/text/terminal.h"
#include "cli/view/view.h"

static void submitters(GString *out, const cJSON *users)
{
    cell_value(out, users);
    g_string_append(out, out->len ? "" : "admins only");
}

static const struct column columns[] = {
    {"QUEUE", "path"},
    {"WEIGHT", "weight", .traits = COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"GUARANTEED", "min", cell_resources, COLUMN_OPTIONAL},
    {"MAX", "max", cell_all_resources, COLUMN_OPTIONAL},
    {"POLICY", "policy", .traits = COLUMN_OPTIONAL},
    {"JOBS", "max_running_jobs", .traits = COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"JOB DEFAULT", "defaults.resources", cell_resources, COLUMN_OPTIONAL},
    {"CLOSED", "closed", .traits = COLUMN_OPTIONAL},
    {"SUBMITTERS", "submitters", submitters, COLUMN_OPTIONAL | COLUMN_LONG},
    {0},
};

/* In the form that editors jump by. */
static void print_notes(const char *file, const char *kind, const cJSON *notes)
{
    JSON_EACH(note, notes)
        terminal_note("%s:%d: %s: %s: %s", file, (int)json_get_integer(note, "line", 0), kind,
                      json_get_text(note, "setting", ""), json_get_text(note, "reason", ""));
}

/* The server names an item by its place in a request that the user never saw. */
static bool blame_queue(const cJSON *queues, struct error *error)
{
    char *rest;
    const cJSON *queue =
        error->field[0] == '[' ? cJSON_GetArrayItem(queues, (int)g_ascii_strtoll(error->field + 1, &rest, 10)) : NULL;
    if (!queue || *rest != ']')
        return false;
    g_autofree char *field = g_strdup(rest + 1 + (rest[1] == '.'));
    g_strlcpy(error->field, field, sizeof error->field);
    return queue_list_blame(queue, error);
}

/* What no server would take is refused now, and not on the day of --apply. */
static bool would_be_taken(const cJSON *queues, struct error *error)
{
    struct model *model = model_create(1);
    bool are_valid = queue_list_put(model, queues, error);
    model_destroy(model);
    return are_valid;
}

static bool apply(struct invocation *invocation, const cJSON *result, struct error *error)
{
    const cJSON *queues = json_get(result, "queues");
    int dropped = cJSON_GetArraySize(json_get(result, "dropped"));
    if (dropped > 0 && !invocation_switch(invocation, "allow-lossy"))
        return error_invalid(error, NULL, "nothing was applied: add --allow-lossy to do without the %d dropped above",
                             dropped);
    g_autoptr(cJSON) answer = remote_send(invocation, "POST", "/v1/queues", queues, error);
    return answer || blame_queue(queues, error);
}

static bool import(struct invocation *invocation, struct error *error)
{
    const char *file = input_name(invocation->operands[0]);
    bool applies = invocation_switch(invocation, "apply");
    size_t length;
    g_autofree char *bytes = input_read_bytes(invocation->operands[0], &length, error);
    if (!bytes)
        return false;
    g_autoptr(cJSON) result = yarn_import(bytes, (int)length, error);
    if (!result || !would_be_taken(json_get(result, "queues"), error))
        return input_blame(invocation->operands[0], error);
    print_notes(file, "warning", json_get(result, "warnings"));
    print_notes(file, "dropped", json_get(result, "dropped"));
    if (applies && !apply(invocation, result, error))
        return false;
    if (view_json(invocation, result))
        return true;
    view_table(columns, json_get(result, "queues"));
    if (applies)
        terminal_note("Set %d queues.", cJSON_GetArraySize(json_get(result, "queues")));
    else
        terminal_note("Nothing has changed. --json shows every setting, and --apply sets these queues.");
    return true;
}

static const struct flag flags[] = {
    {"apply", NULL, "Set the queues on the server: all of them, or none"},
    {"allow-lossy", NULL, "Apply them even though some settings were dropped"},
    {0},
};

const struct command command_import = {
    .name = "import",
    .operands = "FILE",
    .summary = "Turn YARN's fair-scheduler.xml or capacity-scheduler.xml into queues",
    .details =
        "Without --apply it only shows the queues, and needs no server. What Berth cannot express is listed with "
        "its line.\n"
        "A queue that exists gets the file's settings in place of its own. The default queue is closed if the "
        "file has queues but not that one; other queues are left alone.\n"
        "In the file's queues, a job that names no memory gets 1Gi, as in YARN.",
    .examples = "berth import fair-scheduler.xml\n"
                "berth import capacity-scheduler.xml --json > queues.json\n"
                "berth import capacity-scheduler.xml --apply --allow-lossy",
    .flags = flags,
    .groups = {&view_flags, &remote_flags},
    .run = import,
};
