/* GET /v1/jobs/{id}/map: a job's tasks in blocks, each with how many are in each state. Nothing is kept for it, so a
 * page pays for every task that it counts, and a million take several pages. The cursor is a position. */
#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/handler/route.h"
#include "base/json/write.h"
#include "service/model/task/task.h"

/* Finding a task among many misses the cache, so it costs several of page_pass_over()'s steps. */
enum { BLOCK_SIZE_MAX = 10000, WORK_PER_TASK = 6 };

/* Of the positions from `start` up to `end`. */
static cJSON *block_json(const struct job *job, uint32_t start, uint32_t end)
{
    uint32_t counts[TASK_CANCELLED + 1] = {0}, skipped = 0;
    for (uint32_t position = start; position < end; position++) {
        uint32_t index = job_index_at(job, position);
        if (job_skips_task(job, index))
            skipped++;
        else
            counts[task_state(job, index)]++;
    }
    cJSON *block = json_object();
    json_put(block, "first", json_integer(job_index_at(job, start)));
    json_put(block, "last", json_integer(job_index_at(job, end - 1)));
    cJSON *tasks = json_put(block, "tasks", json_object());
    for (size_t state = 0; state < G_N_ELEMENTS(counts); state++)
        if (counts[state] > 0)
            json_put(tasks, TASK_STATE_NAMES[state], json_integer(counts[state]));
    if (skipped > 0)
        json_put(tasks, "skipped", json_integer(skipped));
    return block;
}

static bool get_map(struct call *call)
{
    const struct job *job = lookup_job(call);
    int64_t size = 1, from = 0, after = -1;
    struct page page;
    if (!job || !query_integer(call, "size", 1, BLOCK_SIZE_MAX, &size) ||
        !query_integer(call, "from", 0, TASK_INDEX_MAX, &from) || !page_read(call, &page) ||
        !page_read_number(&page, JOB_COUNT_MAX, &after))
        return false;
    uint32_t count = job->settings.count, start = MAX(job_position(job, (uint32_t)from), (uint32_t)(after + 1));
    while (start < count && !page_is_full(&page)) {
        uint32_t end = MIN(start + (uint32_t)size, count);
        page_add_numbered(&page, block_json(job, start, end), end - 1);
        if (end < count && !page_pass_over(&page, (size_t)size * WORK_PER_TASK, end - 1))
            break;
        start = end;
    }
    return page_finish(&page);
}

const struct route map_routes[] = {
    {"GET", "/v1/jobs/{id}/map", ROUTE_READERS, get_map, "size from limit after", .is_costly = true},
    {NULL},
};
