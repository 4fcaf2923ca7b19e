#include <inttypes.h>
#include <math.h>

#include "base/json/write.h"
#include "base/units.h"
#include "cli/commands/admin/sim_setup.h"
#include "cli/sim/report.h"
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

static cJSON *groups_json(const GArray *groups, guint most, bool timed)
{
    cJSON *list = json_array();
    for (guint at = 0; at < MIN(groups->len, most); at++)
        json_append(list, group_json(&g_array_index(groups, struct summary_group, at), timed));
    return list;
}

/* As a server's answer would be: printed and read again, so that its numbers are numbers. */
static cJSON *summary_json(const struct replay *replay, const struct summary *summary, guint most_users,
                           struct error *error)
{
    g_autoptr(cJSON) json = group_json(&summary->all, !replay->fills);
    cJSON *unusable = json_put(json, "unusable", json_object());
    for (int flaw = 0; flaw < FLAW_COUNT; flaw++)
        if (replay->trace->unusable[flaw] > 0)
            json_put(unusable, TRACE_FLAW_NAMES[flaw], json_integer((int64_t)replay->trace->unusable[flaw]));
    if (!replay->fills)
        json_put(json, "span", json_thousandths(summary->span_ms));
    json_put(json, "cpu_percent", rounded(100 * summary->cpu_utilisation));
    if (replay->capacity.amount[RESOURCE_GPU] > 0)
        json_put(json, "gpu_percent", rounded(100 * summary->gpu_utilisation));
    json_put(json, "queues", groups_json(summary->queues, G_MAXUINT, !replay->fills));
    json_put(json, "users", groups_json(summary->users, most_users, !replay->fills));
    g_autoptr(GString) text = g_string_new(NULL);
    json_print(text, json);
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

static bool show(const struct invocation *invocation, const struct replay *replay, const struct summary *summary,
                 struct error *error)
{
    bool whole = invocation_switch(invocation, "json") || invocation_switch(invocation, "all");
    g_autoptr(cJSON) json = summary_json(replay, summary, whole ? G_MAXUINT : USERS_SHOWN, error);
    if (!json || view_json(invocation, json))
        return json != NULL;
    view_item(totals, json);
    show_groups("QUEUE", json_get(json, "queues"));
    show_groups("USER", json_get(json, "users"));
    if (!whole && summary->users->len > USERS_SHOWN)
        terminal_note("These are the %d busiest of %u users; --all shows the rest.", USERS_SHOWN, summary->users->len);
    return true;
}

static bool is_stdout(const char *path)
{
    return g_strcmp0(path, "-") == 0;
}

static int files_to_stdout(const struct invocation *invocation)
{
    return is_stdout(invocation_text(invocation, "schedule")) + is_stdout(invocation_text(invocation, "report"));
}

static bool save(const char *path, const GString *text, struct error *error)
{
    if (is_stdout(path))
        return fwrite(text->str, 1, text->len, stdout) == text->len || error_system(error, "cannot write the output");
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(text->str, 1, text->len, file) == text->len;
    return (file && fclose(file) == 0 && written) || error_system(error, "cannot write %s", path);
}

static bool write_files(const struct invocation *invocation, const struct replay *replay, const struct summary *summary,
                        struct error *error)
{
    const char *schedule = invocation_text(invocation, "schedule"), *report = invocation_text(invocation, "report");
    g_autoptr(GString) text = g_string_new(NULL);
    if (schedule) {
        summary_write_schedule(text, replay);
        if (!save(schedule, text, error))
            return false;
    }
    if (!report)
        return true;
    const char *swf = invocation_text(invocation, "swf");
    g_autofree char *title = g_path_get_basename(swf ? swf : invocation_text(invocation, "pods"));
    report_write(g_string_truncate(text, 0), title, replay, summary);
    return save(report, text, error);
}

static void show_progress(void *context G_GNUC_UNUSED, size_t submitted, size_t total)
{
    fprintf(stderr, TERMINAL_CLEAR_LINE "Replaying: %zu of %zu jobs (%zu%%)", submitted, total,
            100 * submitted / total);
}

static bool replay_and_tell(const struct invocation *invocation, struct model *model, struct trace *trace,
                            const GArray *rules, struct error *error)
{
    struct replay_config config = {(const struct replay_rule *)(void *)rules->data, rules->len,
                                   invocation_text(invocation, "fill") != NULL,
                                   terminal_is_live(stderr) ? show_progress : NULL};
    __attribute__((cleanup(replay_release))) struct replay replay;
    if (!replay_run(&replay, model, trace, &config, error))
        return false;
    if (config.progress)
        fputs(TERMINAL_CLEAR_LINE, stderr);
    if (replay.why_stuck)
        terminal_note("%s", replay.why_stuck);
    __attribute__((cleanup(summary_release))) struct summary summary = summary_of(&replay);
    return (files_to_stdout(invocation) > 0 || show(invocation, &replay, &summary, error)) &&
           write_files(invocation, &replay, &summary, error);
}

static bool simulate(struct invocation *invocation, struct error *error)
{
    if (files_to_stdout(invocation) + invocation_switch(invocation, "json") > 1)
        return flag_misuse(error, "only one of --schedule -, --report - and --json can have the standard output");
    struct trace trace = trace_create();
    struct model *model = replay_model();
    g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(struct replay_rule));
    bool done = sim_setup_trace(invocation, &trace, error) && sim_setup_queues(invocation, model, error) &&
                sim_setup_rules(invocation, model, &trace, rules, error) &&
                replay_and_tell(invocation, model, &trace, rules, error);
    model_destroy(model);
    trace_release(&trace);
    return done;
}

const struct command command_sim = {
    .name = "sim",
    .summary = "Replay a trace through the scheduler, to try a policy",
    .details = "It needs no server. A log in the Standard Workload Format runs on one pool of --cpus cores; Alibaba's "
               "openb pods run on its nodes, and their qos is their user.\n"
               "--queues takes what `berth queues --json` or `berth import --json` prints, or an array of queues with "
               "a path each. Users submit to default unless --assign says otherwise.",
    .examples = "berth sim --swf KTH-SP2.swf --cpus 100 --report report.html\n"
                "berth sim --swf KTH-SP2.swf --cpus 100 --queues queues.json --assign '1*=physics' --assign '*=rest'\n"
                "berth sim --pods openb_pod_list_default.csv --nodes openb_node_list_gpu_node.csv --fill 130",
    .flags =
        (const struct flag[]){
            {"swf", "FILE", "A log in the Standard Workload Format"},
            {"cpus", "N", "The cores that the log runs on"},
            {"pods", "FILE", "A list of pods in the openb format"},
            {"nodes", "FILE", "The nodes that the pods run on"},
            {"fill", "PERCENT", "Offer shuffled pods worth this much of the GPUs, and drop those that do not fit"},
            {"seed", "N", "For the shuffle", .fallback = "1"},
            {"queues", "FILE", "The queues, as JSON"},
            {"assign", "USERS=QUEUE", "Users that match the pattern submit there; add :production for that tier",
             .repeats = true},
            {"schedule", "FILE", "Write each job's submit, start and end as CSV; - prints it instead of the summary"},
            {"report", "FILE", "Write a page of plots and tables as HTML; - prints it instead of the summary"},
            {"all", NULL, "Show every user"},
            {0},
        },
    .groups = {&view_flags},
    .run = simulate,
};
