#include "cli/sim/report.h"

#include <assert.h>
#include <inttypes.h>

#include "base/units.h"
#include "cli/sim/plot.h"

static const char HEAD[] =
    "<!doctype html>\n<html lang='en'><meta charset='utf-8'><meta name='viewport' content='width=device-width'>\n"
    "<style>:root{color-scheme:light dark}body{font:15px/1.5 system-ui,sans-serif;max-width:900px;margin:2em auto;"
    "padding:0 1em}h1{overflow-wrap:anywhere}h2{font-size:1.1em;margin-top:2em}small{font-weight:400}svg{width:100%}"
    "text{fill:currentColor;font-size:12px}.grid{stroke:#8884}polyline{fill:none;stroke:currentColor;stroke-width:1.5}"
    ".line0{color:#2f7ed8}.line1{color:#d9730d}table{border-collapse:collapse;width:100%}"
    "td,th{padding:.2em .6em;text-align:right;border-bottom:1px solid #8884}"
    "td:first-child,th:first-child{text-align:left}</style>\n";

static_assert((int)POLICIES_MAX <= (int)PLOT_LINES_MAX, "each policy has a line");

#define TRIALS_EACH(trial, comparison)                                                                             \
    for (const struct trial *(trial) = (comparison)->trials; (trial) < (comparison)->trials + (comparison)->count; \
         (trial)++)

static int64_t extent_of(const GArray *samples)
{
    const struct replay_sample *first = (const struct replay_sample *)(void *)samples->data;
    return samples->len > 0 ? first[samples->len - 1].at_ms - first->at_ms : 0;
}

/* The mean of one member of the samples over each step of `extent`, times `scale`. */
static void average(struct plot_line *line, const GArray *samples, int64_t extent, size_t offset, double scale)
{
    const struct replay_sample *first = (const struct replay_sample *)(void *)samples->data;
    double step = (double)MAX(extent, 1) / PLOT_POINTS;
    for (guint at = 0; at + 1 < samples->len; at++) {
        double from = (double)(first[at].at_ms - first->at_ms) / step,
               to = (double)(first[at + 1].at_ms - first->at_ms) / step;
        for (int point = (int)from; point < PLOT_POINTS && point < to; point++)
            line->values[point] += (MIN(to, point + 1) - MAX(from, point)) * scale *
                                   (double)G_STRUCT_MEMBER(const int64_t, &first[at], offset);
    }
}

/* The unit is the largest of which the span holds a few. */
static void set_time_axis(struct plot *plot, int64_t span_ms)
{
    static const struct unit {
        const char *name;
        int64_t ms;
    } units[] = {{"days", 86400000}, {"hours", 3600000}, {"minutes", 60000}, {"seconds", 1000}};
    const struct unit *unit = units;
    while (unit < units + G_N_ELEMENTS(units) - 1 && span_ms <= 3 * unit->ms)
        unit++;
    plot->x_unit = unit->name;
    plot->x_most = (double)span_ms / (double)unit->ms;
}

/* One member of the samples: in percent of `whole`, or as it is if that is 0. */
static void write_course(GString *out, const struct comparison *comparison, const char *title, size_t offset,
                         int64_t whole)
{
    const struct replay *first = &comparison->trials[0].replay;
    int64_t extent = 0;
    TRIALS_EACH(trial, comparison)
    extent = MAX(extent, extent_of(trial->replay.samples));
    struct plot plot = {title, .y_most = whole ? 100 : 0};
    set_time_axis(&plot, extent);
    if (first->fills) {
        plot.x_unit = "GPUs asked for so far, in percent of the cluster's";
        plot.x_most = 100 * (double)extent / (double)first->capacity.amount[RESOURCE_GPU];
    }
    struct plot_line *line = plot.lines;
    TRIALS_EACH(trial, comparison)
    {
        line->name = trial->policy;
        average(line++, trial->replay.samples, extent, offset, whole ? 100 / (double)whole : 1);
    }
    plot_write(out, &plot);
}

static void count_waits(struct plot_line *line, const struct trial *trial, int64_t longest_ms)
{
    const struct replay *replay = &trial->replay;
    double ran = (double)MAX(trial->summary.all.jobs - trial->summary.all.unplaced, 1);
    line->name = trial->policy;
    for (guint at = 0; at < replay->trace->jobs->len; at++) {
        if (replay->outcomes[at].start_ms < 0)
            continue;
        int64_t wait_ms =
            summary_wait_ms(&g_array_index(replay->trace->jobs, struct trace_job, at), &replay->outcomes[at]);
        int point = (int)((double)wait_ms / (double)MAX(longest_ms, 1) * PLOT_POINTS);
        line->values[MIN(point, PLOT_POINTS - 1)] += 100 / ran;
    }
    for (int point = 1; point < PLOT_POINTS; point++)
        line->values[point] += line->values[point - 1];
}

static void write_waits(GString *out, const struct comparison *comparison)
{
    int64_t longest_ms = 0;
    TRIALS_EACH(trial, comparison)
    longest_ms = MAX(longest_ms, trial->summary.all.longest_wait_ms);
    struct plot plot = {"Jobs that waited no longer than this, in percent", .y_most = 100};
    set_time_axis(&plot, longest_ms);
    TRIALS_EACH(trial, comparison)
    count_waits(&plot.lines[trial - comparison->trials], trial, longest_ms);
    plot_write(out, &plot);
}

static void write_figures(GString *out, const struct summary_group *group, bool timed)
{
    char mean[UNITS_TEXT_SIZE], longest[UNITS_TEXT_SIZE];
    g_string_append_printf(out, "<td>%" PRIu64 "<td>%" PRIu64 "<td>%" PRIu64, group->jobs, group->unplaced,
                           group->evictions);
    if (timed)
        g_string_append_printf(out, "<td>%.0f<td>%.0f", group->cpu_hours, group->gpu_hours);
    if (timed && group->unplaced == group->jobs)
        g_string_append(out, "<td>-<td>-<td>-");
    else if (timed)
        g_string_append_printf(out, "<td>%s<td>%s<td>%.1f", units_format_age((int64_t)group->mean_wait_ms, mean),
                               units_format_age(group->longest_wait_ms, longest), group->bounded_slowdown);
}

static void write_groups(GString *out, const struct comparison *comparison, bool of_users)
{
    const char *title = of_users ? "User" : "Queue";
    bool timed = !comparison->trials[0].replay.fills, compares = comparison->count > 1;
    g_string_append_printf(out, "<h2>%ss</h2>\n<table><tr><th>%s%s<th>Jobs<th>Never placed<th>Evictions%s\n", title,
                           title, compares ? "<th>Policy" : "",
                           timed ? "<th>Core-hours<th>GPU-hours<th>Mean wait<th>Longest wait<th>Bounded slowdown" : "");
    g_autoptr(GArray) rows = comparison_rows(comparison, of_users, G_MAXUINT);
    for (guint at = 0; at < rows->len; at++) {
        const struct comparison_row *row = &g_array_index(rows, struct comparison_row, at);
        plot_write_text(g_string_append(out, "<tr><td>"), row->group->name);
        if (compares)
            plot_write_text(g_string_append(out, "<td>"), row->policy);
        write_figures(out, row->group, timed);
        g_string_append_c(out, '\n');
    }
    g_string_append(out, "</table>\n");
}

static void write_outcome(GString *out, const struct trial *trial)
{
    const struct summary *summary = &trial->summary;
    g_string_append_printf(out, " allocated %.2f%% of the cores", 100 * summary->cpu_utilisation);
    if (trial->replay.capacity.amount[RESOURCE_GPU] > 0)
        g_string_append_printf(out, " and %.2f%% of the GPUs", 100 * summary->gpu_utilisation);
    if (!trial->replay.fills && summary->all.unplaced < summary->all.jobs)
        g_string_append_printf(out, ", with a bounded slowdown of %.1f", summary->all.bounded_slowdown);
    if (summary->all.unplaced > 0)
        g_string_append_printf(out, ". It never placed %" PRIu64 " of the jobs%s", summary->all.unplaced,
                               trial->replay.fills ? "" : ", which count in no wait or slowdown");
    g_string_append_c(out, '.');
}

static void write_lead(GString *out, const struct comparison *comparison)
{
    const struct trace *trace = comparison->trials[0].replay.trace;
    uint64_t unusable = 0;
    for (int flaw = 0; flaw < FLAW_COUNT; flaw++)
        unusable += trace->unusable[flaw];
    g_string_append_printf(out, "<p>Berth replayed %u jobs, and left out %" PRIu64 " that were unusable.",
                           trace->jobs->len, unusable);
    TRIALS_EACH(trial, comparison)
    {
        if (comparison->count > 1) {
            plot_write_text(g_string_append(out, "</p>\n<p>Under <b>"), trial->policy);
            g_string_append(out, "</b> it");
        } else {
            g_string_append(out, " It");
        }
        write_outcome(out, trial);
    }
    g_string_append(out, "</p>\n");
}

void report_write(GString *out, const char *title, const struct comparison *comparison)
{
    plot_write_text(g_string_append(g_string_append(out, HEAD), "<title>"), title);
    plot_write_text(g_string_append(out, "</title>\n<h1>"), title);
    write_lead(g_string_append(out, "</h1>\n"), comparison);

    const struct replay *first = &comparison->trials[0].replay;
    write_course(out, comparison, "Cores allocated, in percent", offsetof(struct replay_sample, cpu_milli),
                 MAX(first->capacity.amount[RESOURCE_CPU], 1));
    if (first->capacity.amount[RESOURCE_GPU] > 0)
        write_course(out, comparison, "GPUs allocated, in percent", offsetof(struct replay_sample, gpu_milli),
                     first->capacity.amount[RESOURCE_GPU]);
    if (!first->fills) {
        write_course(out, comparison, "Jobs waiting", offsetof(struct replay_sample, waiting), 0);
        write_waits(out, comparison);
    }
    write_groups(out, comparison, false);
    write_groups(out, comparison, true);
    g_string_append(out, "</html>\n");
}
