/* A live task's use is asked of its node, so no heartbeat carries it. A job's cost is added up from its attempts when
 * it is asked for, so no placement keeps a total. */
#include "api/routes/jobs/stats.h"

#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/routes/jobs/entry.h"
#include "api/streams/calls.h"
#include "base/json/write.h"

/* So many tasks and attempts take a millisecond or two. */
enum { COST_WORK_MAX = 20000 };

void stats_put_kept(cJSON *object, const struct task_status *outcome)
{
    json_put(object, "cpu_seconds", outcome->cpu_ms ? json_thousandths(outcome->cpu_ms) : json_null());
    int64_t rounded = ((int64_t)outcome->gpu_utilisation + 50) / 100 * 100;
    json_put(object, "gpu_utilisation", outcome->gpu_utilisation ? json_thousandths(rounded) : json_null());
}

static bool find_stats(struct call *call)
{
    struct entry *entry = api_request_of(call)->state;
    const struct attempt *attempt = entry_find(call, entry);
    if (!attempt || entry->is_live)
        return attempt && entry_check_node(call, attempt, CAPABILITY_STATS);
    int64_t peak_bytes = attempt->outcome.peak_memory_bytes, started_at_ms = attempt->started_at_ms;
    cJSON *stats = call->answer = json_object();
    json_put(stats, "live", json_bool(false));
    json_put(stats, "seconds", json_thousandths(started_at_ms ? MAX(attempt->finished_at_ms - started_at_ms, 0) : 0));
    stats_put_kept(stats, &attempt->outcome);
    json_put(stats, "memory", json_integer(0));
    json_put(stats, "peak_memory", peak_bytes ? json_integer(peak_bytes) : json_null());
    json_put(stats, "gpus", json_array());
    return true;
}

static void ask_node(struct api_request *request)
{
    const struct entry *entry = request->state;
    if (entry->is_live)
        calls_ask(request, entry->node, entry_notice(entry, "stats"));
    else
        api_request_send(request);
}

static void serve_stats(struct api_request *request)
{
    request->state = g_new(struct entry, 1);
    request->free_state = g_free;
    api_request_read(request, find_stats, ask_node);
}

/* Of one resource, in units times seconds. `measured` is the part of `held` whose use is known. */
struct spending {
    double held, measured, used;
};

struct cost {
    struct spending cpu, gpu;
    int64_t attempts, out_of_memory, out_of_time;
    double peak_cores;
    int64_t peak_memory_bytes, longest_run_ms;
};

/* `used` is 0 where it is not known. */
static void spend(struct spending *spending, double held, double used)
{
    spending->held += held;
    spending->measured += used > 0 ? held : 0;
    spending->used += used;
}

static void count_attempt(struct cost *cost, const struct attempt *attempt, int64_t now_ms)
{
    const struct task_status *outcome = &attempt->outcome;
    const int64_t *amount = attempt->request->resources.amount;
    int64_t held_ms = MAX((attempt->node ? now_ms : attempt->finished_at_ms) - attempt->assigned_at_ms, 1);
    double seconds = (double)held_ms / 1000, gpu_seconds = seconds * (double)amount[RESOURCE_GPU] / GPU_WHOLE;
    spend(&cost->cpu, seconds * (double)amount[RESOURCE_CPU] / 1000, (double)outcome->cpu_ms / 1000);
    spend(&cost->gpu, gpu_seconds, gpu_seconds * outcome->gpu_utilisation / 100000);
    cost->attempts++;
    cost->out_of_memory += outcome->reason == REASON_OUT_OF_MEMORY;
    cost->out_of_time += outcome->reason == REASON_TIME_LIMIT;
    cost->peak_cores = MAX(cost->peak_cores, (double)outcome->cpu_ms / (double)held_ms);
    cost->peak_memory_bytes = MAX(cost->peak_memory_bytes, outcome->peak_memory_bytes);
    cost->longest_run_ms = MAX(cost->longest_run_ms, held_ms);
}

static void print_spending(GString *out, const struct spending *spending)
{
    json_print_open(out, '{');
    json_print_real(json_key(out, "held"), spending->held);
    json_print_real(json_key(out, "measured"), spending->measured);
    json_print_real(json_key(out, "used"), spending->used);
    json_print_close(out, '}');
}

static cJSON *cost_json(const struct cost *cost, const char *next)
{
    g_autoptr(GString) out = g_string_new(NULL);
    json_print_open(out, '{');
    print_spending(json_key(out, "cpu_seconds"), &cost->cpu);
    print_spending(json_key(out, "gpu_seconds"), &cost->gpu);
    json_print_integer(json_key(out, "attempts"), cost->attempts);
    json_print_integer(json_key(out, "out_of_memory"), cost->out_of_memory);
    json_print_integer(json_key(out, "out_of_time"), cost->out_of_time);
    json_print_real(json_key(out, "peak_cpu"), cost->peak_cores);
    json_print_integer(json_key(out, "peak_memory"), cost->peak_memory_bytes);
    json_print_real(json_key(out, "longest_run"), (double)cost->longest_run_ms / 1000);
    json_print_text(json_key(out, "next"), next);
    json_print_close(out, '}');
    return json_printed(out);
}

/* The cursor is a position among the job's tasks. A service may have tasks past its count. */
static bool get_cost(struct call *call)
{
    const struct job *job = lookup_job(call);
    int64_t after = -1;
    if (!job || !query_integer(call, "after", 0, JOB_COUNT_MAX, &after))
        return false;
    uint32_t end = job->run ? job->settings.count + job->run->surplus : 0, position = (uint32_t)(after + 1);
    struct cost cost = {0};
    for (int64_t seen = 0; position < end && seen + cost.attempts < COST_WORK_MAX; seen++) {
        const struct task *task = task_find(job, job_index_at(job, position++));
        for (const struct attempt *attempt = task ? task->attempt : NULL; attempt; attempt = attempt->previous)
            count_attempt(&cost, attempt, call->now_ms);
    }
    g_autofree char *next = position < end ? g_strdup_printf("%u", position - 1) : NULL;
    call->answer = cost_json(&cost, next);
    return true;
}

const struct route stats_routes[] = {
    {"GET", "/v1/tasks/{id}/stats", ROUTE_USERS, find_stats, .serve = serve_stats, .admits_tasks = true},
    {"GET", "/v1/jobs/{id}/cost", ROUTE_READERS, get_cost, "after", .is_costly = true},
    {0},
};
