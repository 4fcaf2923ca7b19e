#include "cli/sim/summary.h"

#include <csv.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

enum { SLOWDOWN_BOUND_MS = 10000, HOUR_MS = 3600000 };

int64_t summary_wait_ms(const struct trace_job *job, const struct replay_outcome *outcome)
{
    return outcome->start_ms - job->submit_ms;
}

/* The means are sums until finish(). */
static void count(struct summary_group *group, const struct trace_job *job, const struct replay_outcome *outcome)
{
    group->jobs++;
    group->evictions += outcome->evictions;
    if (outcome->start_ms < 0) {
        group->unplaced++;
        return;
    }
    int64_t wait_ms = summary_wait_ms(job, outcome);
    double hours = (double)job->run_ms / HOUR_MS;
    group->mean_wait_ms += (double)wait_ms;
    group->longest_wait_ms = MAX(group->longest_wait_ms, wait_ms);
    group->bounded_slowdown += MAX(1, (double)(wait_ms + job->run_ms) / (double)MAX(job->run_ms, SLOWDOWN_BOUND_MS));
    group->cpu_hours += hours * (double)job->cpu_milli / 1000;
    group->gpu_hours += hours * (double)job->gpu_milli / 1000;
}

static void finish(struct summary_group *group)
{
    double ran = (double)MAX(group->jobs - group->unplaced, 1);
    group->mean_wait_ms /= ran;
    group->bounded_slowdown /= ran;
}

static gint compare_use(gconstpointer one, gconstpointer other)
{
    const struct summary_group *first = one, *second = other;
    if (first->cpu_hours != second->cpu_hours)
        return first->cpu_hours > second->cpu_hours ? -1 : 1;
    return strcmp(first->name, second->name);
}

static GArray *group_by(const struct replay *replay, bool by_user)
{
    GArray *groups = g_array_new(FALSE, TRUE, sizeof(struct summary_group));
    g_autoptr(GHashTable) places = g_hash_table_new(text_hash, g_str_equal);
    for (guint at = 0; at < replay->trace->jobs->len; at++) {
        const struct trace_job *job = &g_array_index(replay->trace->jobs, struct trace_job, at);
        const char *name = by_user ? job->user : replay->outcomes[at].queue;
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, name));
        if (place == 0) {
            place = g_array_append_vals(groups, &(struct summary_group){name}, 1)->len;
            g_hash_table_insert(places, (gpointer)name, GUINT_TO_POINTER(place));
        }
        count(&g_array_index(groups, struct summary_group, place - 1), job, &replay->outcomes[at]);
    }
    for (guint at = 0; at < groups->len; at++)
        finish(&g_array_index(groups, struct summary_group, at));
    g_array_sort(groups, compare_use);
    return groups;
}

static void measure_use(struct summary *summary, const struct replay *replay)
{
    if (replay->samples->len == 0)
        return;
    const struct replay_sample *first = &g_array_index(replay->samples, struct replay_sample, 0);
    const struct replay_sample *last = first + replay->samples->len - 1;
    double cpu = (double)last->cpu_milli, gpu = (double)last->gpu_milli;
    if (!replay->fills && last > first) {
        summary->span_ms = last->at_ms - first->at_ms;
        cpu = gpu = 0;
        for (const struct replay_sample *sample = first; sample < last; sample++) {
            double part = (double)(sample[1].at_ms - sample->at_ms) / (double)MAX(summary->span_ms, 1);
            cpu += part * (double)sample->cpu_milli;
            gpu += part * (double)sample->gpu_milli;
        }
    }
    summary->cpu_utilisation = cpu / (double)MAX(replay->capacity.amount[RESOURCE_CPU], 1);
    summary->gpu_utilisation = gpu / (double)MAX(replay->capacity.amount[RESOURCE_GPU], 1);
}

struct summary summary_of(const struct replay *replay)
{
    struct summary summary = {{"all"}, group_by(replay, false), group_by(replay, true)};
    for (guint at = 0; at < replay->trace->jobs->len; at++)
        count(&summary.all, &g_array_index(replay->trace->jobs, struct trace_job, at), &replay->outcomes[at]);
    finish(&summary.all);
    measure_use(&summary, replay);
    return summary;
}

void summary_release(struct summary *summary)
{
    g_array_unref(summary->queues);
    g_array_unref(summary->users);
}

static void write_name(GString *out, const char *name)
{
    if (text_is_name(name, "_.-")) {
        g_string_append(out, name);
        return;
    }
    size_t at = out->len, length = csv_write(NULL, 0, name, strlen(name));
    csv_write(g_string_set_size(out, at + length)->str + at, length, name, strlen(name));
}

void summary_write_schedule(GString *out, const struct replay *replay)
{
    g_string_append(out, "job,submit,start,end,cpus\n");
    for (guint at = 0; at < replay->trace->jobs->len; at++) {
        const struct trace_job *job = &g_array_index(replay->trace->jobs, struct trace_job, at);
        const struct replay_outcome *outcome = &replay->outcomes[at];
        if (outcome->start_ms < 0)
            continue;
        write_name(out, job->name);
        int64_t cells[] = {job->submit_ms, outcome->start_ms, outcome->end_ms, job->cpu_milli};
        char text[UNITS_TEXT_SIZE];
        for (size_t cell = 0; cell < G_N_ELEMENTS(cells); cell++)
            g_string_append(g_string_append_c(out, ','), units_format_thousandths(cells[cell], text));
        g_string_append_c(out, '\n');
    }
}
