#include "api/routes/jobs/summary.h"

#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/handler/route.h"
#include "base/json/write.h"
#include "base/units.h"

/* Finding a task among many misses the cache. */
enum { WORK_PER_ITEM = 20, WORK_PER_LOOK = 3, WORK_MAX = 120000 };
_Static_assert(GANG_COUNT_MAX *(WORK_PER_ITEM + WORK_PER_LOOK) < WORK_MAX, "a gang fits one page");

bool summary_has_news(const struct job *job)
{
    return job_count_task_objects(job) > 0 || job_count_skipped(job) > 0 || job_count_dropped(job) > 0;
}

const char *summary_canceller(const struct job *job, const struct task *task, enum task_state state)
{
    if (state != TASK_CANCELLED && state != TASK_STOPPING)
        return NULL;
    return g_quark_to_string(task && task->cancel_wanted ? task->cancelled_by : job->cancelled_by);
}

static void print_attempt(GString *out, const struct attempt *attempt)
{
    const struct task_status *outcome = &attempt->outcome;
    json_print_integer(json_key(out, "attempt"), attempt->number);
    json_print_text(json_key(out, "node"), attempt->node_name);
    json_print_time(json_key(out, "assigned_at"), attempt->assigned_at_ms);
    if (outcome->reason == REASON_NONE)
        return;
    json_print_text(json_key(out, "reason"), END_REASON_NAMES[outcome->reason]);
    if (outcome->exit_code != NO_EXIT_CODE)
        json_print_integer(json_key(out, "exit_code"), outcome->exit_code);
    if (outcome->signal)
        json_print_integer(json_key(out, "signal"), outcome->signal);
    if (outcome->cpu_ms)
        json_print_thousandths(json_key(out, "cpu_seconds"), outcome->cpu_ms);
    if (outcome->peak_memory_bytes)
        json_print_integer(json_key(out, "peak_memory"), outcome->peak_memory_bytes);
}

/* A task that ended with its job, or before it in an earlier one, has no time of its own. */
static int64_t end_of(const struct job *job, const struct task *task)
{
    if (task && task->end != TASK_PENDING)
        return task->ended_at_ms;
    return job->cancelled_at_ms  ? job->cancelled_at_ms
           : job->finished_at_ms ? job->finished_at_ms
                                 : job->submitted_at_ms;
}

static void print_item(GString *out, const struct job *job, uint32_t index, uint32_t count, enum task_state state)
{
    const struct task *task = task_find(job, index);
    const char *canceller = summary_canceller(job, task, state);
    json_print_open(json_item(out), '{');
    json_print_integer(json_key(out, "index"), index);
    if (count > 1)
        json_print_integer(json_key(out, "count"), count);
    json_print_text(json_key(out, "state"), TASK_STATE_NAMES[state]);
    if (task && task->is_held)
        json_print_bool(json_key(out, "held"), true);
    if (canceller)
        json_print_text(json_key(out, "cancelled_by"), canceller);
    if (task && task->attempt)
        print_attempt(out, task->attempt);
    if (state >= TASK_SUCCEEDED)
        json_print_time(json_key(out, "finished_at"), end_of(job, task));
    json_print_close(out, '}');
}

static bool is_untouched(const struct job *job, uint32_t position, enum task_state state)
{
    uint32_t index = job_index_at(job, position);
    return !task_find(job, index) && task_state(job, index) == state;
}

size_t summary_print(GString *out, const struct job *job, unsigned states, int64_t after)
{
    uint32_t position = job_position(job, (uint32_t)(after + 1)), count = job->settings.count;
    size_t work = 0;
    json_print_open(out, '{');
    json_print_open(json_key(out, "items"), '[');
    while (position < count && work < WORK_MAX) {
        uint32_t first = position++, index = job_index_at(job, first);
        enum task_state state = task_state(job, index);
        work += WORK_PER_LOOK;
        if (!(states & 1U << state))
            continue;
        for (bool may_run_on = !task_find(job, index);
             may_run_on && position < count && work < WORK_MAX && is_untouched(job, position, state); position++)
            work++;
        print_item(out, job, index, position - first, state);
        work += WORK_PER_ITEM;
    }
    json_print_close(out, ']');
    char cursor[UNITS_TEXT_SIZE];
    json_print_text(json_key(out, "next"),
                    position < count ? units_format_integer(job_index_at(job, position - 1), cursor) : NULL);
    json_print_close(out, '}');
    return work;
}

static bool get_summary(struct call *call)
{
    const struct job *job = lookup_job(call);
    unsigned states = ~0U;
    int64_t after = -1;
    struct page page;
    if (!job || !query_choices(call, "state", TASK_STATE_NAMES, &states) || !page_read(call, &page) ||
        !page_read_number(&page, TASK_INDEX_MAX, &after))
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    summary_print(out, job, states, after);
    call->answer = json_printed(out);
    return true;
}

const struct route summary_routes[] = {
    {"GET", "/v1/jobs/{id}/summary", ROUTE_READERS, get_summary, "state after", .is_costly = true},
    {NULL},
};
