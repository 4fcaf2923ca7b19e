#include "agent/keeper/confinement/memory_sampler.h"

#include "agent/keeper/process/processes.h"
#include "base/clock.h"

#include <sys/resource.h>

/* The period doubles from the first to its longest, and sampling takes at most one part in COST_RATIO of the time. */
enum { FIRST_PERIOD_MS = 50, LIMITED_PERIOD_MS = 500, UNLIMITED_PERIOD_MS = 2000, COST_RATIO = 20 };

struct meter meter_start(int64_t limit_bytes, int64_t now_ms)
{
    return (struct meter){.limit_bytes = limit_bytes, .period_ms = FIRST_PERIOD_MS, .due_ms = now_ms + FIRST_PERIOD_MS};
}

static int64_t sum(const GArray *pids, int64_t (*measure)(pid_t pid))
{
    int64_t bytes = 0;
    for (unsigned i = 0; i < pids->len; i++)
        bytes += measure(g_array_index(pids, pid_t, i));
    return bytes;
}

static bool is_over(const struct meter *meter, int64_t bytes)
{
    return meter->limit_bytes > 0 && bytes > meter->limit_bytes;
}

/* The estimate is never too low, but counts what workers share with their parent many times over. So the exact figure
 * decides, and is paid for only when the estimate says that it could matter. */
static bool measure(struct meter *meter, pid_t root)
{
    g_autoptr(GArray) pids = processes_tree(root);
    int64_t estimate_bytes = sum(pids, process_resident_bytes);
    bool has_grown = estimate_bytes > meter->peak_estimate_bytes + meter->peak_estimate_bytes / 32;
    if (!has_grown && !is_over(meter, estimate_bytes))
        return true;
    /* A process whose program is slow to load still has the keeper's memory. */
    if (process_is_before_exec(root))
        return true;
    int64_t held_bytes = sum(pids, process_held_bytes);
    meter->peak_estimate_bytes = MAX(meter->peak_estimate_bytes, estimate_bytes);
    meter->peak_bytes = MAX(meter->peak_bytes, held_bytes);
    return !is_over(meter, held_bytes);
}

bool meter_sample(struct meter *meter, pid_t root)
{
    int64_t began_ms = clock_monotonic_ms();
    bool is_within = measure(meter, root);
    int64_t now_ms = clock_monotonic_ms();
    meter->period_ms = MIN(2 * meter->period_ms, meter->limit_bytes ? LIMITED_PERIOD_MS : UNLIMITED_PERIOD_MS);
    meter->due_ms = now_ms + MAX(meter->period_ms, COST_RATIO * (now_ms - began_ms));
    return is_within;
}

/* The figure covers the time before the exec too, when the process was the keeper's size. Up to that size it is only
 * an upper bound, which any sample betters. */
void meter_finish(struct meter *meter, int64_t largest_process_bytes)
{
    struct rusage own;
    if (meter->peak_bytes == 0 || (getrusage(RUSAGE_SELF, &own) == 0 && largest_process_bytes > own.ru_maxrss * 1024))
        meter->peak_bytes = MAX(meter->peak_bytes, largest_process_bytes);
}
