#include "cli/sim/report.h"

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

static void write_escaped(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1), *escaped = g_markup_escape_text(valid, -1);
    g_string_append(out, escaped);
}

/* The mean of one member of the samples over each step, times `scale`. */
static void average(struct plot_line *line, const char *name, const GArray *samples, size_t offset, double scale)
{
    const struct replay_sample *first = &g_array_index(samples, struct replay_sample, 0),
                               *last = first + samples->len - 1;
    double step = (double)MAX(last->at_ms - first->at_ms, 1) / PLOT_POINTS;
    line->name = name;
    for (const struct replay_sample *sample = first; sample < last; sample++) {
        double from = (double)(sample->at_ms - first->at_ms) / step,
               to = (double)(sample[1].at_ms - first->at_ms) / step;
        for (int point = (int)from; point < PLOT_POINTS && point < to; point++)
            line->values[point] += (MIN(to, point + 1) - MAX(from, point)) * scale *
                                   (double)G_STRUCT_MEMBER(const int64_t, sample, offset);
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

static void write_use(GString *out, const struct replay *replay, const struct summary *summary)
{
    const int64_t *capacity = replay->capacity.amount;
    struct plot use = {"Allocated, in percent", .y_most = 100};
    set_time_axis(&use, summary->span_ms);
    struct plot waiting = {"Jobs waiting", use.x_unit, use.x_most};
    if (replay->fills) {
        int64_t offered = g_array_index(replay->samples, struct replay_sample, replay->samples->len - 1).at_ms;
        use.x_unit = "GPUs asked for so far, in percent of the cluster's";
        use.x_most = 100 * (double)offered / (double)capacity[RESOURCE_GPU];
    }
    average(&use.lines[0], "cores", replay->samples, offsetof(struct replay_sample, cpu_milli),
            100 / (double)MAX(capacity[RESOURCE_CPU], 1));
    if (capacity[RESOURCE_GPU] > 0)
        average(&use.lines[1], "GPUs", replay->samples, offsetof(struct replay_sample, gpu_milli),
                100 / (double)capacity[RESOURCE_GPU]);
    plot_write(out, &use);
    if (replay->fills)
        return;
    average(&waiting.lines[0], "jobs", replay->samples, offsetof(struct replay_sample, waiting), 1);
    plot_write(out, &waiting);
}

static void write_waits(GString *out, const struct replay *replay, const struct summary_group *all)
{
    double longest_ms = (double)MAX(all->longest_wait_ms, 1), ran = (double)MAX(all->jobs - all->unplaced, 1);
    struct plot plot = {"Jobs that waited no longer than this, in percent", .y_most = 100, .lines = {{"jobs"}}};
    set_time_axis(&plot, all->longest_wait_ms);
    for (guint at = 0; at < replay->trace->jobs->len; at++) {
        if (replay->outcomes[at].start_ms < 0)
            continue;
        int64_t wait_ms =
            summary_wait_ms(&g_array_index(replay->trace->jobs, struct trace_job, at), &replay->outcomes[at]);
        plot.lines[0].values[MIN((int)((double)wait_ms / longest_ms * PLOT_POINTS), PLOT_POINTS - 1)] += 100 / ran;
    }
    for (int point = 1; point < PLOT_POINTS; point++)
        plot.lines[0].values[point] += plot.lines[0].values[point - 1];
    plot_write(out, &plot);
}

static void write_groups(GString *out, const char *title, const GArray *groups, bool timed)
{
    g_string_append_printf(out, "<h2>%ss</h2>\n<table><tr><th>%s<th>Jobs<th>Never placed<th>Evictions%s\n", title,
                           title,
                           timed ? "<th>Core-hours<th>GPU-hours<th>Mean wait<th>Longest wait<th>Bounded slowdown" : "");
    for (guint at = 0; at < groups->len; at++) {
        const struct summary_group *group = &g_array_index(groups, struct summary_group, at);
        char mean[UNITS_TEXT_SIZE], longest[UNITS_TEXT_SIZE];
        write_escaped(g_string_append(out, "<tr><td>"), group->name);
        g_string_append_printf(out, "<td>%" PRIu64 "<td>%" PRIu64 "<td>%" PRIu64, group->jobs, group->unplaced,
                               group->evictions);
        if (timed)
            g_string_append_printf(out, "<td>%.0f<td>%.0f", group->cpu_hours, group->gpu_hours);
        if (timed && group->unplaced == group->jobs)
            g_string_append(out, "<td>-<td>-<td>-");
        else if (timed)
            g_string_append_printf(out, "<td>%s<td>%s<td>%.1f", units_format_age((int64_t)group->mean_wait_ms, mean),
                                   units_format_age(group->longest_wait_ms, longest), group->bounded_slowdown);
        g_string_append_c(out, '\n');
    }
    g_string_append(out, "</table>\n");
}

void report_write(GString *out, const char *title, const struct replay *replay, const struct summary *summary)
{
    write_escaped(g_string_append(g_string_append(out, HEAD), "<title>"), title);
    write_escaped(g_string_append(out, "</title>\n<h1>"), title);
    uint64_t unusable = 0;
    for (int flaw = 0; flaw < FLAW_COUNT; flaw++)
        unusable += replay->trace->unusable[flaw];
    g_string_append_printf(out,
                           "</h1>\n<p>Berth replayed %" PRIu64 " jobs, and left out %" PRIu64 " that were unusable. "
                           "It allocated %.2f%% of the cores",
                           summary->all.jobs, unusable, 100 * summary->cpu_utilisation);
    if (replay->capacity.amount[RESOURCE_GPU] > 0)
        g_string_append_printf(out, " and %.2f%% of the GPUs", 100 * summary->gpu_utilisation);
    if (!replay->fills && summary->all.unplaced < summary->all.jobs)
        g_string_append_printf(out, ", with a bounded slowdown of %.1f", summary->all.bounded_slowdown);
    if (summary->all.unplaced > 0)
        g_string_append_printf(out, ". It never placed %" PRIu64 " of the jobs%s", summary->all.unplaced,
                               replay->fills ? "" : ", which count in no wait or slowdown");
    g_string_append(out, ".</p>\n");

    if (replay->samples->len > 0)
        write_use(out, replay, summary);
    if (!replay->fills)
        write_waits(out, replay, &summary->all);
    write_groups(out, "Queue", summary->queues, !replay->fills);
    write_groups(out, "User", summary->users, !replay->fills);
    g_string_append(out, "</html>\n");
}
