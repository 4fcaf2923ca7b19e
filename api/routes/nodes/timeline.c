/* GET /v1/nodes/{name}/timeline: when the work on a node began, and when it will end. A job's attempts there are one
 * span, and the jobs that end last are one span together, so the answer is small however much the node runs. */
#include "api/fields/amounts.h"
#include "api/handler/lookup.h"
#include "api/handler/route.h"
#include "api/routes/jobs/view.h"
#include "base/json/write.h"
#include "service/model/task/prediction.h"

enum { JOBS_LISTED = 20 };

struct span {
    const struct job *job;
    int64_t run_ms; /* predicted for each of its tasks, or NEVER */
    uint32_t tasks;
    struct resources held;
    int64_t assigned_at_ms, expected_end_ms, ends_by_ms;
};

static void widen(struct span *span, const struct span *part)
{
    span->tasks += part->tasks;
    resources_add(&span->held, &part->held, 1);
    span->assigned_at_ms = MIN(span->assigned_at_ms, part->assigned_at_ms);
    span->expected_end_ms = MAX(span->expected_end_ms, part->expected_end_ms);
    span->ends_by_ms = MAX(span->ends_by_ms, part->ends_by_ms);
}

static int soonest_first(gconstpointer one, gconstpointer other)
{
    const struct span *first = *(struct span *const *)one, *second = *(struct span *const *)other;
    if (first->expected_end_ms != second->expected_end_ms)
        return first->expected_end_ms < second->expected_end_ms ? -1 : 1;
    return (first->job->id.counter > second->job->id.counter) - (first->job->id.counter < second->job->id.counter);
}

/* The ends are those from which a reservation's start is estimated. */
static GPtrArray *spans_by_job(struct node *node, int64_t now_ms)
{
    GPtrArray *spans = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) of_job = g_hash_table_new(NULL, NULL);
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node) {
        struct job *job = attempt->task->job;
        struct span *span = g_hash_table_lookup(of_job, job);
        if (!span) {
            span = g_new(struct span, 1);
            *span = (struct span){job, prediction_run_ms(job), .assigned_at_ms = NEVER};
            g_hash_table_insert(of_job, job, span);
            g_ptr_array_add(spans, span);
        }
        widen(span, &(struct span){.tasks = 1,
                                   .held = attempt->request->resources,
                                   .assigned_at_ms = attempt->assigned_at_ms,
                                   .expected_end_ms = prediction_attempt_end_ms(attempt, span->run_ms, now_ms),
                                   .ends_by_ms = attempt_ends_by_ms(attempt)});
    }
    g_ptr_array_sort(spans, soonest_first);
    return spans;
}

static cJSON *span_json(const struct call *call, const struct span *span)
{
    cJSON *object = json_object();
    if (span->job) {
        char id[ID_TEXT_SIZE];
        json_put(object, "id", json_text(id_format(span->job->id, id)));
        json_put(object, "name", json_text(job_view_name(call, span->job)));
        json_put(object, "user", json_text(span->job->account->user));
    }
    json_put(object, "tasks", json_integer(span->tasks));
    json_put(object, "resources", amounts_json(&call->model->kinds, &span->held, 0));
    json_put(object, "assigned_at", json_time(span->assigned_at_ms));
    json_put(object, "expected_end", amounts_time_json(span->expected_end_ms));
    json_put(object, "ends_by", amounts_time_json(span->ends_by_ms));
    return object;
}

static bool get_timeline(struct call *call)
{
    struct node *node = lookup_node(call);
    if (!node)
        return false;
    g_autoptr(GPtrArray) spans = spans_by_job(node, call->model->now_ms);
    struct span rest = {.assigned_at_ms = NEVER};
    call->answer = json_object();
    cJSON *jobs = json_put(call->answer, "jobs", json_array());
    for (guint index = 0; index < spans->len; index++) {
        if (index < JOBS_LISTED)
            json_append(jobs, span_json(call, spans->pdata[index]));
        else
            widen(&rest, spans->pdata[index]);
    }
    json_put(call->answer, "rest", rest.tasks > 0 ? span_json(call, &rest) : json_null());
    return true;
}

const struct route timeline_routes[] = {
    {"GET", "/v1/nodes/{name}/timeline", ROUTE_READERS, get_timeline, .is_costly = true},
    {NULL},
};
