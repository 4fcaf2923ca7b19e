#include "cli/commands/admin/sim_view.h"

#include <math.h>

#include "base/json/write.h"
#include "base/units.h"
#include "cli/text/terminal.h"
#include "cli/view/view.h"

enum { USERS_SHOWN = 10 };

static cJSON *rounded(double number)
{
    return json_thousandths(llround(number * 1000));
}

static cJSON *group_json(const struct summary_group *group, bool timed)
{
    cJSON *json = json_object();
    json_put(json, "name", json_text(group->name));
    json_put(json, "jobs", json_integer((int64_t)group->jobs));
    json_put(json, "never_placed", json_integer((int64_t)group->unplaced));
    json_put(json, "evictions", json_integer((int64_t)group->evictions));
    if (timed) {
        json_put(json, "cpu_hours", rounded(group->cpu_hours));
        json_put(json, "gpu_hours", rounded(group->gpu_hours));
        bool has_run = group->unplaced < group->jobs;
        json_put(json, "mean_wait", has_run ? rounded(group->mean_wait_ms / 1000) : json_null());
        json_put(json, "longest_wait", has_run ? json_thousandths(group->longest_wait_ms) : json_null());
        json_put(json, "bounded_slowdown", has_run ? rounded(group->bounded_slowdown) : json_null());
    }
    return json;
}

static cJSON *groups_json(const GArray *groups, bool timed)
{
    cJSON *list = json_array();
    for (guint at = 0; at < groups->len; at++)
        json_append(list, group_json(&g_array_index(groups, struct summary_group, at), timed));
    return list;
}

static cJSON *trial_json(const struct trial *trial)
{
    const struct replay *replay = &trial->replay;
    const struct summary *summary = &trial->summary;
    cJSON *json = group_json(&summary->all, !replay->fills);
    json_put(json, "policy", json_text(trial->policy));
    cJSON *unusable = json_put(json, "unusable", json_object());
    for (int flaw = 0; flaw < FLAW_COUNT; flaw++)
        if (replay->trace->unusable[flaw] > 0)
            json_put(unusable, TRACE_FLAW_NAMES[flaw], json_integer((int64_t)replay->trace->unusable[flaw]));
    if (!replay->fills)
        json_put(json, "span", json_thousandths(summary->span_ms));
    json_put(json, "cpu_percent", rounded(100 * summary->cpu_utilisation));
    if (replay->capacity.amount[RESOURCE_GPU] > 0)
        json_put(json, "gpu_percent", rounded(100 * summary->gpu_utilisation));
    json_put(json, "queues", groups_json(summary->queues, !replay->fills));
    json_put(json, "users", groups_json(summary->users, !replay->fills));
    return json;
}

static cJSON *rows_json(const struct comparison *comparison, bool of_users, guint most)
{
    cJSON *list = json_array();
    g_autoptr(GArray) rows = comparison_rows(comparison, of_users, most);
    for (guint at = 0; at < rows->len; at++) {
        const struct comparison_row *row = &g_array_index(rows, struct comparison_row, at);
        cJSON *json = group_json(row->group, !comparison->trials[0].replay.fills);
        if (comparison->count > 1)
            json_put(json, "policy", json_text(row->policy));
        json_append(list, json);
    }
    return list;
}

/* As a server's answer would be: printed and read again, so that its numbers are numbers. It takes the tree. */
static cJSON *as_read(cJSON *tree, struct error *error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_print_and_free(text, tree);
    return json_parse_unbounded(text->str, text->len, error);
}

static void cell_percent(GString *out, const cJSON *value)
{
    g_string_append_printf(out, "%.2f%%", value->valuedouble);
}

static void cell_tenths(GString *out, const cJSON *value)
{
    g_string_append_printf(out, "%.1f", value->valuedouble);
}

static void cell_roughly(GString *out, const cJSON *value)
{
    char text[UNITS_TEXT_SIZE];
    g_string_append(out, units_format_age(llround(value->valuedouble * 1000), text));
}

static const struct column totals[] = {
    {"Jobs", "jobs"},
    {"Left out", "unusable"},
    {"Never placed", "never_placed"},
    {"Span", "span", cell_roughly},
    {"Cores allocated", "cpu_percent", cell_percent},
    {"GPUs allocated", "gpu_percent", cell_percent},
    {"Mean wait", "mean_wait", cell_roughly},
    {"Longest wait", "longest_wait", cell_roughly},
    {"Bounded slowdown", "bounded_slowdown", cell_tenths},
    {"Evictions", "evictions"},
    {0},
};

static void show_groups(const char *title, const cJSON *groups)
{
    const struct column columns[] = {
        {title, "name"},
        {"POLICY", "policy", NULL, COLUMN_OPTIONAL},
        {"JOBS", "jobs", NULL, COLUMN_RIGHT},
        {"UNPLACED", "never_placed", NULL, COLUMN_RIGHT},
        {"CORE-HOURS", "cpu_hours", cell_tenths, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"MEAN WAIT", "mean_wait", cell_roughly, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"LONGEST", "longest_wait", cell_roughly, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"SLOWDOWN", "bounded_slowdown", cell_tenths, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"EVICTIONS", "evictions", NULL, COLUMN_RIGHT},
        {0},
    };
    putchar('\n');
    view_table(columns, groups);
}

/* A row for each of the totals, and a column for each policy. */
static void show_totals_side_by_side(const cJSON *first, const cJSON *second)
{
    const struct column columns[] = {
        {"POLICY", "figure"},
        {json_get_text(first, "policy", ""), "first", NULL, COLUMN_RIGHT},
        {json_get_text(second, "policy", ""), "second", NULL, COLUMN_RIGHT},
        {0},
    };
    g_autoptr(cJSON) rows = cJSON_CreateArray();
    g_autoptr(GString) cell = g_string_new(NULL);
    for (const struct column *figure = totals; figure->title; figure++) {
        g_autoptr(cJSON) row = cJSON_CreateObject();
        for (int side = 0; side < POLICIES_MAX; side++) {
            const cJSON *value = json_get(side ? second : first, figure->field);
            g_string_truncate(cell, 0);
            if (value)
                (figure->write ? figure->write : cell_value)(cell, value);
            if (cell->len > 0)
                cJSON_AddStringToObject(row, columns[1 + side].field, cell->str);
        }
        if (row->child && cJSON_AddStringToObject(row, "figure", figure->title))
            cJSON_AddItemToArray(rows, g_steal_pointer(&row));
    }
    view_table(columns, rows);
}

bool sim_view_show(const struct invocation *invocation, const struct comparison *comparison, struct error *error)
{
    cJSON *tree = json_object(), *list = json_put(tree, "policies", json_array());
    for (size_t side = 0; side < comparison->count; side++)
        json_append(list, trial_json(&comparison->trials[side]));
    guint users = comparison->trials[0].summary.users->len;
    guint users_shown = invocation_switch(invocation, "all") ? users : USERS_SHOWN;
    if (!invocation_switch(invocation, "json")) {
        json_put(tree, "queues", rows_json(comparison, false, G_MAXUINT));
        json_put(tree, "users", rows_json(comparison, true, users_shown));
    }
    g_autoptr(cJSON) json = as_read(tree, error);
    const cJSON *first = json_first(json_get(json, "policies"));
    if (!first || view_json(invocation, first->next ? json : first))
        return first != NULL;

    if (first->next)
        show_totals_side_by_side(first, first->next);
    else
        view_item(totals, first);
    show_groups("QUEUE", json_get(json, "queues"));
    show_groups("USER", json_get(json, "users"));
    if (users > users_shown)
        terminal_note("These are the %u busiest of %u users; --all shows the rest.", users_shown, users);
    return true;
}
