/* GET /v1/jobs/{id}/pipeline: the jobs that dependencies join to one, nearest first.
 *
 * A job knows what it waits for, but the model forgets who waited for a job once that is decided. An index of that
 * would cost every dependency memory for the sake of a drawing. So dependants that wait no more are looked for among
 * the jobs that were submitted around this one, where a pipeline's nearly always are, and the answer says whether any
 * could lie elsewhere. */
#include "api/handler/lookup.h"
#include "api/handler/route.h"
#include "api/routes/jobs/after.h"
#include "api/routes/jobs/view.h"
#include "base/json/write.h"
#include "service/model/job/dependency.h"
#include "service/model/job/index.h"
#include "service/model/job/listeners.h"

enum { PIPELINE_JOBS_MAX = 100, NEIGHBOURS_EACH_WAY = 20000, EDGES_MAX = 20000 };
G_STATIC_ASSERT((int)EDGES_MAX >= (int)DEPENDENCIES_MAX); /* so any one job fits */

struct pipeline {
    struct model *model;
    GHashTable *dependants; /* by the counter of an awaited job, a GSList of jobs, oldest first */
    GPtrArray *jobs;        /* in the order found */
    GHashTable *members;    /* the same, by counter */
    size_t edges;           /* of all members */
    bool is_truncated;
    uint64_t searched_from, searched_to; /* the counters whose jobs are in `dependants` */
};

static gpointer key_of(struct id job)
{
    return GSIZE_TO_POINTER(job.counter);
}

static uint32_t count_edges(const struct job *job)
{
    return job_dependencies(job) ? job_dependencies(job)->count : 0;
}

static const struct dependency *edge_at(const struct job *job, uint32_t index)
{
    return &job_dependencies(job)->edges[index].dependency;
}

static void note_dependant(struct pipeline *pipeline, struct id awaited, struct job *job)
{
    gpointer known = NULL;
    g_hash_table_steal_extended(pipeline->dependants, key_of(awaited), NULL, &known);
    g_hash_table_insert(pipeline->dependants, key_of(awaited), g_slist_prepend(known, job));
}

/* Of the jobs within `reach` of that counter. */
static size_t count_neighbours_edges(struct model *model, uint64_t counter, uint64_t reach)
{
    size_t edges = 0;
    struct job_walk walk = job_walk_before(model, counter + reach + 1);
    for (const struct job *job; (job = job_walk_next(&walk)) && job->id.counter + reach >= counter;)
        edges += count_edges(job);
    return edges;
}

/* Where dependencies are many, it looks less far. */
static void find_dependants(struct pipeline *pipeline, uint64_t counter)
{
    uint64_t reach = NEIGHBOURS_EACH_WAY;
    while (count_neighbours_edges(pipeline->model, counter, reach) > EDGES_MAX)
        reach /= 2;
    pipeline->searched_from = counter - MIN(reach, counter);
    pipeline->searched_to = counter + reach;
    struct job_walk walk = job_walk_before(pipeline->model, pipeline->searched_to + 1);
    for (struct job *job; (job = job_walk_next(&walk)) && job->id.counter >= pipeline->searched_from;)
        for (uint32_t index = 0; index < count_edges(job); index++)
            note_dependant(pipeline, edge_at(job, index)->job, job);
}

/* `job` is NULL if it is no longer kept. */
static void add(struct pipeline *pipeline, struct job *job)
{
    if (!job || g_hash_table_contains(pipeline->members, key_of(job->id)))
        return;
    pipeline->is_truncated |=
        pipeline->jobs->len == PIPELINE_JOBS_MAX || pipeline->edges + count_edges(job) > EDGES_MAX;
    if (pipeline->is_truncated)
        return;
    pipeline->edges += count_edges(job);
    g_ptr_array_add(pipeline->jobs, job);
    g_hash_table_add(pipeline->members, key_of(job->id));
}

static void add_listeners(struct pipeline *pipeline, const struct job *job)
{
    g_autoptr(GPtrArray) listeners = listeners_of(pipeline->model, job->id, EDGES_MAX);
    for (guint index = 0; index < listeners->len && !pipeline->is_truncated; index++)
        add(pipeline, listeners->pdata[index]);
}

static void search_from(struct pipeline *pipeline, struct job *start)
{
    add(pipeline, start);
    for (guint next = 0; next < pipeline->jobs->len && !pipeline->is_truncated; next++) {
        const struct job *job = pipeline->jobs->pdata[next];
        for (const GSList *link = g_hash_table_lookup(pipeline->dependants, key_of(job->id)); link; link = link->next)
            add(pipeline, link->data);
        add_listeners(pipeline, job);
        for (uint32_t index = 0; index < count_edges(job) && !pipeline->is_truncated; index++)
            add(pipeline, job_find(pipeline->model, edge_at(job, index)->job));
    }
}

/* Whether a job that is newer than a member, and so may have waited for it, was not looked at. */
static bool is_partial(const struct pipeline *pipeline)
{
    for (guint index = 0; index < pipeline->jobs->len; index++)
        if (((const struct job *)pipeline->jobs->pdata[index])->id.counter + 1 < pipeline->searched_from)
            return true;
    return job_coming_id(pipeline->model, 0).counter > pipeline->searched_to + 1;
}

static void print_edges(GString *out, const struct pipeline *pipeline, const struct job *job)
{
    cJSON *after = json_array();
    for (uint32_t index = 0; index < count_edges(job); index++)
        if (g_hash_table_contains(pipeline->members, key_of(edge_at(job, index)->job)))
            json_append(after, after_item_json(pipeline->model, edge_at(job, index)));
    json_print_and_free(out, after);
}

static cJSON *member_json(const struct call *call, const struct pipeline *pipeline, const struct job *job)
{
    g_autoptr(GString) out = g_string_new(NULL);
    json_print_open(out, '{');
    job_view_print_state(out, job);
    json_print_text(json_key(out, "name"), job_view_name(call, job));
    json_print_bool(json_key(out, "held"), job->settings.held);
    print_edges(json_key(out, "after"), pipeline, job);
    json_print_close(out, '}');
    return json_printed(out);
}

static bool get_pipeline(struct call *call)
{
    struct job *job = lookup_job(call);
    if (!job)
        return false;
    g_autoptr(GHashTable) dependants = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    struct pipeline pipeline = {call->model, dependants, jobs, members};
    find_dependants(&pipeline, job->id.counter);
    search_from(&pipeline, job);

    call->answer = json_object();
    cJSON *items = json_put(call->answer, "items", json_array());
    for (guint index = 0; index < jobs->len; index++)
        json_append(items, member_json(call, &pipeline, jobs->pdata[index]));
    json_put(call->answer, "truncated", json_bool(pipeline.is_truncated));
    json_put(call->answer, "partial", json_bool(is_partial(&pipeline)));
    return true;
}

const struct route pipeline_routes[] = {
    {"GET", "/v1/jobs/{id}/pipeline", ROUTE_READERS, get_pipeline, .is_costly = true},
    {NULL},
};
