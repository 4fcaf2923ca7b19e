/* The routes of tasks. */
#include "service/model/lifecycle/tasks.h"
#include "api/fields/amounts.h"
#include "api/fields/ports.h"
#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/handler/route.h"
#include "api/routes/bodies.h"
#include "api/routes/jobs/running.h"
#include "api/routes/jobs/stats.h"
#include "api/routes/jobs/summary.h"
#include "api/routes/jobs/view.h"
#include "base/json/write.h"

static cJSON *integer_unless(int64_t number, int64_t none)
{
    return number == none ? json_null() : json_integer(number);
}

/* `attempt` may be NULL. */
static struct task_status outcome_of(const struct attempt *attempt)
{
    return attempt && attempt->outcome.reason != REASON_NONE ? attempt->outcome
                                                             : (struct task_status){.exit_code = NO_EXIT_CODE};
}

static void put_outcome(cJSON *object, const struct task_status *outcome)
{
    json_put(object, "exit_code", integer_unless(outcome->exit_code, NO_EXIT_CODE));
    json_put(object, "signal", integer_unless(outcome->signal, 0));
    json_put(object, "reason", json_text(outcome->reason == REASON_NONE ? NULL : END_REASON_NAMES[outcome->reason]));
}

/* A message may name the job's `cwd`, so it is as private as that, and as the output. */
static cJSON *attempt_json(const struct call *call, const struct attempt *attempt)
{
    struct task_status outcome = outcome_of(attempt);
    char id[ID_TEXT_SIZE];
    cJSON *object = json_object();
    json_put(object, "id", json_text(id_format(attempt->id, id)));
    json_put(object, "number", json_integer(attempt->number));
    json_put(object, "node", json_text(attempt->node_name));
    json_put(object, "address", json_text(attempt->address));
    json_put(object, "gpus", amounts_devices_json(attempt->gpus));
    json_put(object, "ports", ports_json(attempt));
    json_put(object, "revision", integer_unless(attempt->revision, 0));
    json_put(object, "image_digest", json_text(attempt->image_digest));
    json_put(object, "pulling", json_bool(attempt->node && attempt->is_pulling));
    int64_t limit_ms = attempt_time_limit_ms(attempt);
    json_put(object, "time_limit", limit_ms == NEVER ? json_null() : json_thousandths(limit_ms));
    json_put(object, "assigned_at", json_time(attempt->assigned_at_ms));
    json_put(object, "started_at", json_time(attempt->started_at_ms));
    json_put(object, "finished_at", json_time(attempt->finished_at_ms));
    put_outcome(object, &outcome);
    json_put(object, "peak_memory", integer_unless(outcome.peak_memory_bytes, 0));
    stats_put_kept(object, &outcome);
    bool is_owner = call_acts_for(call, attempt->task->job->account->user);
    json_put(object, "message", json_text(is_owner ? outcome.message : NULL));
    json_put(object, "output_tail", json_text(is_owner ? outcome.output_tail : NULL));
    return object;
}

static void append_oldest_first(const struct call *call, cJSON *array, const struct attempt *attempt)
{
    if (!attempt)
        return;
    append_oldest_first(call, array, attempt->previous);
    json_append(array, attempt_json(call, attempt));
}

/* Where the task is, or where it last ran if it has ended. */
static const char *node_of(const struct task *task, enum task_state state)
{
    return task && task->attempt && state != TASK_PENDING ? task->attempt->node_name : NULL;
}

static cJSON *task_json(const struct call *call, const struct job *job, uint32_t index)
{
    const struct task *task = task_find(job, index);
    const struct attempt *newest = task ? task->attempt : NULL;
    enum task_state state = task_state(job, index);
    struct task_status outcome = outcome_of(newest);
    if (state == TASK_CANCELLED)
        outcome.reason = REASON_CANCELLED;
    char id[TASK_ID_TEXT_SIZE];
    cJSON *object = json_object();
    json_put(object, "id", json_text(id_format_task(job->id, index, id)));
    json_put(object, "job", json_text(id_format(job->id, id)));
    json_put(object, "index", json_integer(index));
    json_put(object, "number", integer_unless((int64_t)job_task_number(job, index), 0));
    json_put(object, "state", json_text(TASK_STATE_NAMES[state]));
    json_put(object, "held", json_bool(task && task->is_held));
    json_put(object, "cancelled_by", json_text(summary_canceller(job, task, state)));
    json_put(object, "node", json_text(node_of(task, state)));
    put_outcome(object, &outcome);
    append_oldest_first(call, json_put(object, "attempts", json_array()), newest);
    return object;
}

static bool list_tasks(struct call *call)
{
    const struct job *job = lookup_job(call);
    const char *node = call_query(call, "node");
    unsigned states = ~0U;
    bool has_skipped = true;
    int64_t after = -1;
    struct page page;
    if (!job || !query_choices(call, "state", TASK_STATE_NAMES, &states) ||
        !query_bool(call, "skipped", &has_skipped) || !page_read(call, &page) ||
        !page_read_number(&page, TASK_INDEX_MAX, &after))
        return false;
    for (uint32_t position = job_position(job, (uint32_t)(after + 1)); position < job->settings.count; position++) {
        uint32_t index = job_index_at(job, position);
        const struct task *task = task_find(job, index);
        enum task_state state = task_state(job, index);
        if (!(states & 1U << state) || (node && g_strcmp0(node_of(task, state), node) != 0) ||
            (!has_skipped && job_skips_task(job, index))) {
            if (page_pass_over(&page, 1, index))
                continue;
            break;
        }
        if (page_is_full(&page))
            break;
        page_add_numbered(&page, task_json(call, job, index), index);
    }
    return page_finish(&page);
}

/* With what tells a node's tasks apart, so that its page need not fetch each job. */
static cJSON *placed_task_json(const struct call *call, const struct attempt *attempt)
{
    const struct job *job = attempt->task->job;
    cJSON *object = task_json(call, job, attempt->task->index);
    json_put(object, "name", json_text(job_view_name(call, job)));
    json_put(object, "user", json_text(job->account->user));
    json_put(object, "queue", json_text(job->account->queue->path));
    json_put(object, "resources", amounts_json(&call->model->kinds, &attempt->request->resources, 0));
    return object;
}

static int oldest_first(gconstpointer one, gconstpointer other)
{
    uint64_t first = (*(struct attempt *const *)one)->id.counter,
             second = (*(struct attempt *const *)other)->id.counter;
    return (first > second) - (first < second);
}

/* The cursor is the counter of an attempt. */
static bool list_tasks_of_node(struct call *call)
{
    struct node *node = lookup_node(call);
    int64_t after = -1;
    bool needs_gpus = false;
    struct page page;
    if (!node || !query_bool(call, "with_gpus", &needs_gpus) || !page_read(call, &page) ||
        !page_read_number(&page, INT64_MAX, &after))
        return false;
    g_autoptr(GPtrArray) attempts = g_ptr_array_new();
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        if ((int64_t)attempt->id.counter > after && (attempt->gpus || !needs_gpus))
            g_ptr_array_add(attempts, attempt);
    g_ptr_array_sort(attempts, oldest_first);
    for (guint index = 0; index < attempts->len && !page_is_full(&page); index++) {
        const struct attempt *attempt = attempts->pdata[index];
        page_add_numbered(&page, placed_task_json(call, attempt), attempt->id.counter);
    }
    return page_finish(&page);
}

static bool get_task(struct call *call)
{
    uint32_t index;
    const struct job *job = lookup_task(call, &index);
    if (job)
        call->answer = task_json(call, job, index);
    return job != NULL;
}

static bool cancel_task(struct call *call)
{
    uint32_t index;
    struct job *job = lookup_task(call, &index);
    if (!job || !lookup_check_owner(call, job, "cancel its tasks") || !query_refuse_body(call))
        return false;
    task_cancel_by(call->model, job, index, call->caller.user);
    call->answer = task_json(call, job, index);
    return true;
}

const struct json_field task_change_fields[] = {
    {"held", json_read_bool, .size = sizeof(bool), .required = true},
    {NULL},
};

static bool check_holdable(const struct job *job, uint32_t index, struct error *error)
{
    if (!job_is_sweep(job))
        return error_set(error, ERROR_CONFLICT, "the tasks of a %s are held together; hold the job",
                         job->settings.gang ? "gang" : "service");
    if (task_state(job, index) >= TASK_SUCCEEDED)
        return error_set_code(error, ERROR_CONFLICT, "job_ended", "the task has ended");
    return !job_pairing(job) || task_find(job, index) || job_next_fresh(job, index) == index ||
           error_set(error, ERROR_CONFLICT, "the task still waits for its match in another job; hold the job instead");
}

static bool patch_task(struct call *call)
{
    uint32_t index;
    bool is_held;
    struct job *job = lookup_task(call, &index);
    if (!job || !lookup_check_owner(call, job, "change its tasks") ||
        !json_read_fields(call->body, task_change_fields, &is_held, call->error) ||
        (is_held && !check_holdable(job, index, call->error)))
        return false;
    if (!is_held && job->settings.held)
        return error_set(call->error, ERROR_CONFLICT, "the task's whole job is held; release that");
    task_hold(call->model, job, index, is_held);
    call->answer = task_json(call, job, index);
    return true;
}

static bool signal_task(struct call *call)
{
    uint32_t index;
    struct job *job = lookup_task(call, &index);
    if (!job || !running_signal(call, job, index))
        return false;
    call->answer = task_json(call, job, index);
    return true;
}

static bool requeue_task(struct call *call)
{
    uint32_t index;
    struct job *job = lookup_task(call, &index);
    if (!job || !running_requeue(call, job, index))
        return false;
    call->answer = task_json(call, job, index);
    return true;
}

const struct route task_routes[] = {
    {"GET", "/v1/jobs/{id}/tasks", ROUTE_READERS, list_tasks, "state node skipped limit after", .admits_tasks = true,
     .is_costly = true},
    {"GET", "/v1/nodes/{name}/tasks", ROUTE_READERS, list_tasks_of_node, "with_gpus limit after", .is_costly = true},
    {"GET", "/v1/tasks/{id}", ROUTE_READERS, get_task, .admits_tasks = true},
    {"PATCH", "/v1/tasks/{id}", ROUTE_USERS, patch_task},
    {"DELETE", "/v1/tasks/{id}", ROUTE_USERS, cancel_task},
    {"POST", "/v1/tasks/{id}/signal", ROUTE_USERS, signal_task},
    {"POST", "/v1/tasks/{id}/requeue", ROUTE_USERS, requeue_task},
    {NULL},
};
