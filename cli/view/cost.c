#include "cli/view/cost.h"

#include "base/units.h"

#include <inttypes.h>

enum { MINUTE_MS = 60000, HOUR_S = 3600, MEMORY_STEP_MIB = 64, GIB_MIB = 1024 };

/* The fields of GET /v1/jobs/{id}/cost, over all its pages. */
struct spending {
    double held, measured, used;
};

struct cost {
    struct spending cpu, gpu;
    double attempts, out_of_memory, out_of_time;
    double peak_cores, peak_bytes, longest_s;
};

static double number_at(const cJSON *object, const char *key)
{
    return cell_number(json_get(object, key));
}

static void add_spending(struct spending *spending, const cJSON *part)
{
    spending->held += number_at(part, "held");
    spending->measured += number_at(part, "measured");
    spending->used += number_at(part, "used");
}

static void add_page(struct cost *cost, const cJSON *page)
{
    add_spending(&cost->cpu, json_get(page, "cpu_seconds"));
    add_spending(&cost->gpu, json_get(page, "gpu_seconds"));
    cost->attempts += number_at(page, "attempts");
    cost->out_of_memory += number_at(page, "out_of_memory");
    cost->out_of_time += number_at(page, "out_of_time");
    cost->peak_cores = MAX(cost->peak_cores, number_at(page, "peak_cpu"));
    cost->peak_bytes = MAX(cost->peak_bytes, number_at(page, "peak_memory"));
    cost->longest_s = MAX(cost->longest_s, number_at(page, "longest_run"));
}

static bool fetch(struct invocation *invocation, const char *id, struct cost *cost, struct error *error)
{
    g_autofree char *first = remote_path("jobs", id, "/cost"), *after = NULL;
    do {
        g_autoptr(GString) path = g_string_new(first);
        remote_query(path, "after", after);
        g_autoptr(cJSON) page = remote_get(invocation, path->str, error);
        if (!page)
            return false;
        add_page(cost, page);
        g_free(after);
        after = g_strdup(json_get_text(page, "next", NULL));
    } while (after);
    return true;
}

static GString *next_part(GString *out, const char *separator)
{
    return g_string_append(out, out->len ? separator : "");
}

static void put_hours(GString *out, double seconds, const char *unit)
{
    double hours = seconds / HOUR_S;
    if (seconds > 0 && hours < 0.001)
        g_string_append_printf(next_part(out, ", "), "under 0.001 %s-hours", unit);
    else if (seconds > 0)
        g_string_append_printf(next_part(out, ", "), "%.*f %s-hours", hours < 1 ? 3 : 1, hours, unit);
}

static void put_shares(GString *out, const struct cost *cost, const cJSON *job)
{
    char text[UNITS_TEXT_SIZE];
    double asked_bytes = number_at(json_get(job, "resources"), "memory"), limit_s = number_at(job, "time_limit");
    if (cost->cpu.measured > 0)
        g_string_append_printf(out, "%.0f%% of its cores", 100 * cost->cpu.used / cost->cpu.measured);
    if (cost->gpu.measured > 0)
        g_string_append_printf(next_part(out, ", "), "%.0f%% of its GPUs", 100 * cost->gpu.used / cost->gpu.measured);
    if (cost->peak_bytes > 0 && asked_bytes > 0)
        g_string_append_printf(next_part(out, ", "), "%.0f%% of its memory (%s at the peak)",
                               100 * cost->peak_bytes / asked_bytes,
                               units_format_bytes((int64_t)cost->peak_bytes, text));
    else if (cost->peak_bytes > 0)
        g_string_append_printf(next_part(out, ", "), "%s of memory at the peak",
                               units_format_bytes((int64_t)cost->peak_bytes, text));
    if (out->len && limit_s > 0)
        g_string_append_printf(out, ", %.0f%% of its time limit", 100 * cost->longest_s / limit_s);
}

/* To a multiple of the step, and to at least one. */
static int64_t round_up(double amount, int64_t step)
{
    int64_t steps = (int64_t)(amount / (double)step);
    return MAX(steps + ((double)(steps * step) < amount), 1) * step;
}

/* A task that keeps its cores busy shows a little more or less than their number. Those of an MPI job set its ranks. */
static void advise_cores(GString *out, const struct cost *cost, const cJSON *job)
{
    int64_t cores = round_up(cost->peak_cores * 1.25, 1), needed = round_up(cost->peak_cores * 0.9, 1);
    double asked = number_at(json_get(job, "resources"), "cpu");
    if (cost->cpu.used <= 0 || json_get_bool(job, "mpi"))
        return;
    if ((double)cores < asked)
        g_string_append_printf(next_part(out, " "), "--cpu %" PRId64, cores);
    else if (cost->peak_cores > asked * 1.25 && cost->longest_s >= 1)
        g_string_append_printf(next_part(out, " "), "--cpu %" PRId64, needed);
}

static void put_memory(GString *out, int64_t mib)
{
    char text[UNITS_TEXT_SIZE];
    g_string_append_printf(next_part(out, " "), "--memory %s", units_format_mib(mib, text));
}

static void put_time_limit(GString *out, int64_t limit_ms)
{
    char text[UNITS_TEXT_SIZE];
    g_string_append_printf(next_part(out, " "), "--time-limit %s", units_format_duration(limit_ms, text));
}

static bool is_far_from(double advised, double asked)
{
    return advised > asked * 1.1 || advised < asked * 0.75;
}

/* The neediest task decides. Only a job that has done all its work shows what is enough, so any other is told only to
 * double what it ran out of. Running out of time is the plan of a job that is requeued then. */
static void put_advice(GString *out, const struct cost *cost, const cJSON *job)
{
    bool has_succeeded = g_str_equal(json_get_text(job, "state", ""), "succeeded");
    double asked_mib = number_at(json_get(job, "resources"), "memory") / UNITS_MIB,
           peak_mib = cost->peak_bytes / UNITS_MIB;
    double limit_ms = number_at(job, "time_limit") * 1000;
    int64_t mib = round_up(peak_mib * 1.25, peak_mib > 2 * GIB_MIB ? GIB_MIB : MEMORY_STEP_MIB);
    int64_t enough_ms = round_up(cost->longest_s * 1000 * 1.5, cost->longest_s > 600 ? 5 * MINUTE_MS : MINUTE_MS);
    if (has_succeeded)
        advise_cores(out, cost, job);
    if (cost->out_of_memory > 0)
        put_memory(out, round_up(2 * MAX(asked_mib, peak_mib), MEMORY_STEP_MIB));
    else if (has_succeeded && peak_mib > 0 && is_far_from((double)mib, asked_mib))
        put_memory(out, mib);
    if (cost->out_of_time > 0 && !has_succeeded && remote_job_has_ended(job) && limit_ms > 0)
        put_time_limit(out, round_up(2 * limit_ms, MINUTE_MS));
    else if (cost->out_of_time == 0 && has_succeeded && is_far_from((double)enough_ms, limit_ms))
        put_time_limit(out, enough_ms);
}

bool cost_show(struct invocation *invocation, const cJSON *job, struct error *error)
{
    static const struct column columns[] = {{"Cost", "cost"}, {"Used", "used"}, {"Next time", "advice"}, {0}};
    struct cost cost = {0};
    /* A server of the first release has no such route. */
    if (!fetch(invocation, json_get_text(job, "id", ""), &cost, error))
        return error->kind == ERROR_NOT_FOUND || error->kind == ERROR_FORBIDDEN;
    if (cost.attempts == 0)
        return true;
    g_autoptr(GString) hours = g_string_new(NULL), shares = g_string_new(NULL), advice = g_string_new(NULL);
    put_hours(hours, cost.cpu.held, "core");
    put_hours(hours, cost.gpu.held, "GPU");
    put_shares(shares, &cost, job);
    put_advice(advice, &cost, job);
    g_autoptr(cJSON) item = cJSON_CreateObject();
    cJSON_AddStringToObject(item, "cost", hours->str);
    cJSON_AddStringToObject(item, "used", shares->str);
    cJSON_AddStringToObject(item, "advice", advice->str);
    putchar('\n');
    view_item(columns, item);
    return true;
}
