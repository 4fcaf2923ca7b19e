#include "cli/view/step_text.h"

static void task_unless_first(GString *out, const cJSON *step)
{
    cell_unless_zero(out, json_get(step, "index"));
}

static void nodes(GString *out, const cJSON *members)
{
    JSON_EACH(member, members)
        g_string_append_printf(out, "%s%s", member == json_first(members) ? "" : ",",
                               json_get_text(member, "node", ""));
}

const struct listing step_text_steps = {
    "steps",
    "number",
    (const struct column[]){
        {"TASK", NULL, task_unless_first, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"STEP", "number", .traits = COLUMN_RIGHT},
        {"NAME", "name"},
        {"STATE", "state", .traits = COLUMN_STATE},
        {"PROCESSES", "processes", .traits = COLUMN_RIGHT},
        {"TIME", NULL, cell_elapsed, COLUMN_RIGHT},
        {"PEAK", "peak_memory", cell_bytes, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"OUTCOME", NULL, cell_outcome, COLUMN_OPTIONAL},
        {"NODES", "members", nodes, COLUMN_LONG},
        {0},
    },
};
