/* A trace is refused with a cause, or can be replayed and reported. The input is read as a log, and as openb's nodes
 * and pods with a form feed between them. */
#include <string.h>

#include "cli/sim/report.h"
#include "fuzz/support/fuzz.h"

enum { POOL_CPU_MILLI = 8000, JOBS_MAX = 200, END_MAX_MS = 2000000000 };

static void check_outcomes(const struct replay *replay)
{
    for (guint at = 0; at < replay->trace->jobs->len; at++) {
        const struct trace_job *job = &g_array_index(replay->trace->jobs, struct trace_job, at);
        const struct replay_outcome *outcome = &replay->outcomes[at];
        g_assert(outcome->start_ms < 0 ||
                 (outcome->start_ms >= job->submit_ms && outcome->end_ms - outcome->start_ms == job->run_ms));
    }
}

/* The scheduler looks at a waiting job now and then, so centuries of waiting would take most of the fuzzer's time. */
static bool is_short(const struct trace *trace)
{
    for (guint at = 0; at < trace->jobs->len; at++) {
        const struct trace_job *job = &g_array_index(trace->jobs, struct trace_job, at);
        if (at == JOBS_MAX || job->submit_ms + job->run_ms > END_MAX_MS)
            return false;
    }
    return true;
}

static void play(struct trace *trace, bool fills)
{
    if (!is_short(trace))
        return;
    struct error error;
    struct replay replay;
    struct model *model = replay_model();
    g_assert(replay_run(&replay, model, trace, &(struct replay_config){.fills = fills}, &error));
    check_outcomes(&replay);
    struct summary summary = summary_of(&replay);
    g_assert(summary.cpu_utilisation < 1.001 && summary.gpu_utilisation < 1.001);
    g_autoptr(GString) text = g_string_new(NULL);
    summary_write_schedule(text, &replay);
    report_write(text, "fuzz", &(struct comparison){1, {{"fuzz", replay, summary}}});
    g_assert(g_utf8_validate(text->str, (gssize)text->len, NULL));
    summary_release(&summary);
    replay_release(&replay);
    model_destroy(model);
}

static void play_log(struct bytes text)
{
    struct error error;
    struct trace trace = trace_create();
    g_array_append_vals(trace.nodes, &(struct trace_node){"pool", .cpu_milli = POOL_CPU_MILLI}, 1);
    if (trace_read_swf(&trace, text, &error) && trace_check_jobs(&trace, &error))
        play(&trace, false);
    trace_release(&trace);
}

static void play_pods(struct bytes nodes, struct bytes pods, bool fills)
{
    struct error error;
    struct trace trace = trace_create();
    if (trace_read_openb_nodes(&trace, nodes, &error) && trace_read_openb_pods(&trace, pods, !fills, &error) &&
        trace_check_jobs(&trace, &error) && (!fills || trace_inflate(&trace, 130, 1, &error)))
        play(&trace, fills);
    trace_release(&trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data, *feed = memchr(text, '\f', size);
    play_log((struct bytes){text, size});
    if (feed) {
        struct bytes nodes = {text, (size_t)(feed - text)}, pods = {feed + 1, size - nodes.length - 1};
        play_pods(nodes, pods, false);
        play_pods(nodes, pods, true);
    }
    return 0;
}
