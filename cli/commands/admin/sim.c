#include "cli/commands/admin/sim_setup.h"
#include "cli/commands/admin/sim_view.h"
#include "cli/sim/report.h"
#include "cli/text/terminal.h"
#include "cli/view/view.h"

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

static bool write_files(const struct invocation *invocation, const struct comparison *comparison, struct error *error)
{
    const char *schedule = invocation_text(invocation, "schedule"), *report = invocation_text(invocation, "report");
    g_autoptr(GString) text = g_string_new(NULL);
    if (schedule) {
        summary_write_schedule(text, &comparison->trials[0].replay);
        if (!save(schedule, text, error))
            return false;
    }
    if (!report)
        return true;
    const char *swf = invocation_text(invocation, "swf");
    g_autofree char *title = g_path_get_basename(swf ? swf : invocation_text(invocation, "pods"));
    report_write(g_string_truncate(text, 0), title, comparison);
    return save(report, text, error);
}

static void show_progress(void *context G_GNUC_UNUSED, size_t submitted, size_t total)
{
    fprintf(stderr, TERMINAL_CLEAR_LINE "Replaying: %zu of %zu jobs (%zu%%)", submitted, total,
            100 * submitted / total);
}

static bool replay(const struct invocation *invocation, const struct sim_policy *policy, struct trace *trace,
                   struct comparison *comparison, struct error *error)
{
    struct replay_config config = {(const struct replay_rule *)(void *)policy->rules->data, policy->rules->len,
                                   invocation_text(invocation, "fill") != NULL,
                                   terminal_is_live(stderr) ? show_progress : NULL};
    struct trial *trial = &comparison->trials[comparison->count];
    if (!replay_run(&trial->replay, policy->model, trace, &config, error))
        return false;
    trial->policy = policy->name;
    trial->summary = summary_of(&trial->replay);
    comparison->count++;
    if (config.progress)
        fputs(TERMINAL_CLEAR_LINE, stderr);
    if (trial->replay.why_stuck && invocation_text(invocation, "compare"))
        terminal_note("%s: %s", policy->name, trial->replay.why_stuck);
    else if (trial->replay.why_stuck)
        terminal_note("%s", trial->replay.why_stuck);
    return true;
}

static bool check_flags(const struct invocation *invocation, struct error *error)
{
    if (files_to_stdout(invocation) + invocation_switch(invocation, "json") > 1)
        return flag_misuse(error, "only one of --schedule -, --report - and --json can have the standard output");
    if (invocation_text(invocation, "compare") && invocation_text(invocation, "schedule"))
        return flag_misuse(error, "a schedule is of one policy; leave out --schedule or --compare");
    if (invocation_text(invocation, "compare-assign") && !invocation_text(invocation, "compare"))
        return flag_misuse(error, "--compare-assign is for the queues of --compare; give that too");
    return true;
}

static bool simulate(struct invocation *invocation, struct error *error)
{
    if (!check_flags(invocation, error))
        return false;
    size_t count = invocation_text(invocation, "compare") ? 2 : 1;
    struct trace trace = trace_create();
    struct sim_policy policies[POLICIES_MAX] = {0};
    struct comparison comparison = {0};
    bool done = sim_setup_trace(invocation, &trace, error);
    for (size_t side = 0; done && side < count; side++)
        done = sim_setup_policy(invocation, side > 0, &trace, &policies[side], error);
    for (size_t side = 0; done && side < count; side++)
        done = replay(invocation, &policies[side], &trace, &comparison, error);
    done = done && (files_to_stdout(invocation) > 0 || sim_view_show(invocation, &comparison, error)) &&
           write_files(invocation, &comparison, error);
    comparison_release(&comparison);
    for (size_t side = 0; side < count; side++)
        sim_policy_release(&policies[side]);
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
                "berth sim --swf KTH-SP2.swf --cpus 100 --queues now.json --compare new.json --report report.html\n"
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
            {"compare", "FILE", "Other queues, to replay the trace under too"},
            {"compare-assign", "USERS=QUEUE", "In place of --assign, for those", .repeats = true},
            {"schedule", "FILE", "Write each job's submit, start and end as CSV; - prints it instead of the summary"},
            {"report", "FILE", "Write a page of plots and tables as HTML; - prints it instead of the summary"},
            {"all", NULL, "Show every user"},
            {0},
        },
    .groups = {&view_flags},
    .run = simulate,
};
