#include "agent/keeper/confinement/memory_sampler.h"

#include "agent/keeper/process/processes.h"
#include "base/clock.h"

#include <sys/resource.h>

/* The period doubles from the first to its longest, and sampling takes at most one part in COST_RATIO of the time. */
enum { FIRST_PERIOD_MS = 50, LIMITED_PERIOD_MS = 500, UNLIMITED_PERIOD_MS = 2000, COST_RATIO = 20 };

struct memory_sampler memory_sampler_start(int64_t now_ms)
{
    return (struct memory_sampler){.period_ms = FIRST_PERIOD_MS, .due_ms = now_ms + FIRST_PERIOD_MS};
}

static int64_t sum(const GArray *pids, int64_t (*measure)(pid_t pid))
{
    int64_t bytes = 0;
    for (unsigned i = 0; i < pids->len; i++)
        bytes += measure(g_array_index(pids, pid_t, i));
    return bytes;
}

static bool is_over(int64_t bytes, int64_t limit_bytes)
{
    return limit_bytes > 0 && bytes > limit_bytes;
}

static void add_other_trees(const struct memory_sampler *sampler, GArray *pids)
{
    for (const GSList *root = sampler->other_roots; root; root = root->next) {
        g_autoptr(GArray) tree = processes_tree(GPOINTER_TO_INT(root->data));
        if (!process_is_before_exec(GPOINTER_TO_INT(root->data)))
            g_array_append_vals(pids, tree->data, tree->len);
    }
}

/* Parents come first, so a child that is reaped meanwhile may be missed, but is not counted twice. */
static GArray *find_and_time(struct memory_sampler *sampler, pid_t root)
{
    GArray *pids = processes_tree(root);
    add_other_trees(sampler, pids);
    int64_t cpu_ms = sampler->reaped_cpu_ms + sum(pids, process_cpu_ms);
    sampler->cpu_ms = MAX(sampler->cpu_ms, cpu_ms);
    return pids;
}

/* The estimate is never too low, but counts what workers share with their parent many times over. So the exact figure
 * decides, and is paid for only when the estimate says that it could matter. */
static bool measure(struct memory_sampler *sampler, pid_t root, int64_t limit_bytes)
{
    g_autoptr(GArray) pids = find_and_time(sampler, root);
    int64_t estimate_bytes = sum(pids, process_resident_bytes);
    bool has_grown = estimate_bytes > sampler->peak_estimate_bytes + sampler->peak_estimate_bytes / 32;
    if (!has_grown && !is_over(estimate_bytes, limit_bytes))
        return true;
    /* A process whose program is slow to load still has the keeper's memory. */
    if (process_is_before_exec(root))
        return true;
    int64_t held_bytes = sum(pids, process_held_bytes);
    sampler->peak_estimate_bytes = MAX(sampler->peak_estimate_bytes, estimate_bytes);
    sampler->peak_bytes = MAX(sampler->peak_bytes, held_bytes);
    return !is_over(held_bytes, limit_bytes);
}

bool memory_sampler_sample(struct memory_sampler *sampler, pid_t root, int64_t limit_bytes)
{
    int64_t began_ms = clock_monotonic_ms();
    bool is_within = measure(sampler, root, limit_bytes);
    int64_t now_ms = clock_monotonic_ms();
    sampler->period_ms = MIN(2 * sampler->period_ms, limit_bytes ? LIMITED_PERIOD_MS : UNLIMITED_PERIOD_MS);
    sampler->due_ms = now_ms + MAX(sampler->period_ms, COST_RATIO * (now_ms - began_ms));
    return is_within;
}

/* The figure covers the time before the exec too, when the process was the keeper's size. Up to that size it is only
 * an upper bound, which any sample betters. */
void memory_sampler_finish(struct memory_sampler *sampler, int64_t largest_process_bytes)
{
    struct rusage own;
    if (sampler->peak_bytes == 0 || (getrusage(RUSAGE_SELF, &own) == 0 && largest_process_bytes > own.ru_maxrss * 1024))
        sampler->peak_bytes = MAX(sampler->peak_bytes, largest_process_bytes);
}

void memory_sampler_count_reaped(struct memory_sampler *sampler, int64_t cpu_ms)
{
    sampler->reaped_cpu_ms += cpu_ms;
    sampler->cpu_ms = MAX(sampler->cpu_ms, sampler->reaped_cpu_ms);
}

int64_t memory_sampler_read(struct memory_sampler *sampler, pid_t root)
{
    g_autoptr(GArray) pids = find_and_time(sampler, root);
    return process_is_before_exec(root) ? 0 : sum(pids, process_held_bytes);
}
