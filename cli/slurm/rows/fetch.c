#include "cli/slurm/rows/fetch.h"

#include "base/clock.h"

#include <inttypes.h>

/* So many ids fit in a URL, and a page of so many jobs takes the server a few milliseconds. */
enum { PAGE_IDS = 1500, PAGE_JOBS = 2500 };

/* One job on its way to rows. */
struct walk {
    struct fetch *fetch;
    struct row_job job;
    const struct job_id *ids, *ids_end; /* those that name it */
    int64_t now_ms;
    const cJSON *step; /* the next that no row has passed */
    struct error *error;

    /* Elements that have never run and are alike, as far as they have been gathered. */
    struct group {
        struct row row;
        GArray *runs;
    } waiting, held, cancelled;
};

void fetch_init(struct fetch *fetch, struct slurm_call *call, row_visitor *visit, void *context)
{
    *fetch = (struct fetch){call,           job_ids_new(),     g_string_new(NULL), ~0U, .filters = g_string_new(NULL),
                            .visit = visit, .context = context};
}

void fetch_clear(struct fetch *fetch)
{
    g_array_unref(fetch->ids);
    g_string_free(fetch->needs, TRUE);
    g_string_free(fetch->filters, TRUE);
    g_free(fetch->found);
}

bool fetch_wants_only_unfinished(const struct fetch *fetch)
{
    unsigned ended = ((1U << (ROW_REQUEUED + 1)) - 1) & ~ROW_UNFINISHED;
    return !(fetch->states & ended);
}

static const char *task_states(const struct fetch *fetch)
{
    return fetch_wants_only_unfinished(fetch) ? "pending,assigned,running,stopping" : NULL;
}

/* ---- Which rows the ids name */

static bool names_task(const struct walk *walk, const struct job_id *id, uint32_t index)
{
    const struct row_job *job = &walk->job;
    if (id->elements)
        return job->allocation.is_array && id->number == job->number && job_id_has_element(id, index);
    return id->number == job->number || id->number == job->number + row_job_position(job, index);
}

/* With `step` NULL, whether any id names the task or a part of it. */
static bool is_named(const struct walk *walk, int64_t index, const int64_t *step)
{
    for (const struct job_id *id = walk->ids; id < walk->ids_end; id++)
        if ((!step || id->step == JOB_ID_NO_STEP || id->step == *step) && names_task(walk, id, (uint32_t)index))
            return true;
    return walk->fetch->ids->len == 0;
}

static void visit(const struct walk *walk, struct row row)
{
    row.now_ms = walk->now_ms;
    row.unit = walk->fetch->unit;
    walk->fetch->visit(walk->fetch->context, &row, is_named(walk, row.index, &row.step));
}

/* ---- The rows of one job */

static bool visit_earlier_runs(const struct walk *walk, const struct row *row)
{
    g_autofree char *path = g_strdup_printf("/v1/tasks/%" PRId64 ".%" PRId64, walk->job.number, row->index);
    g_autoptr(cJSON) task = remote_get(walk->fetch->call->remote, path, walk->error);
    JSON_EACH(attempt, json_get(task, "attempts")) {
        const char *host;
        if (json_get_integer(attempt, "number", 0) < row->restarts)
            visit(walk, row_of_attempt(row, attempt, &host));
    }
    return task != NULL;
}

static bool is_step_of(const cJSON *step, const struct row *row)
{
    return json_get_integer(step, "attempt", 0) == row->restarts && json_get(step, "started_at");
}

/* Steps come in the order of their tasks, as rows do. */
static void visit_steps(struct walk *walk, const struct row *row, const cJSON *task)
{
    while (walk->step && json_get_integer(walk->step, "index", 0) < row->index)
        walk->step = walk->step->next;
    const cJSON *end = walk->step;
    struct row script = row_of_script(row, task);
    int64_t own_cpu_ms = row->cpu_ms;
    for (; end && json_get_integer(end, "index", 0) == row->index; end = end->next)
        own_cpu_ms -= is_step_of(end, row) ? json_get_thousandths(end, "cpu_seconds", 0) : 0;
    script.cpu_ms = CLAMP(own_cpu_ms, 0, script.cpu_ms);
    if (row_has_script(row))
        visit(walk, script);
    for (; walk->step != end; walk->step = walk->step->next) {
        g_autoptr(GPtrArray) hosts = g_ptr_array_new();
        if (is_step_of(walk->step, row))
            visit(walk, row_of_step(row, walk->step, hosts));
    }
}

static bool visit_with_parts(struct walk *walk, const struct row *row, const cJSON *task)
{
    if (!is_named(walk, row->index, NULL))
        return true;
    if (walk->fetch->has_earlier_runs && row->restarts > 0 && !visit_earlier_runs(walk, row))
        return false;
    visit(walk, *row);
    if (walk->fetch->has_steps && row->started_at_ms)
        visit_steps(walk, row, task);
    return true;
}

static void visit_group(const struct walk *walk, struct group *group)
{
    if (!group->runs)
        return;
    group->row.runs = &g_array_index(group->runs, struct element_run, 0);
    group->row.run_count = group->runs->len;
    visit(walk, group->row);
    g_clear_pointer(&group->runs, g_array_unref);
}

static void gather(struct group *group, const struct row *row, struct element_run run)
{
    struct element_run *last =
        group->runs ? &g_array_index(group->runs, struct element_run, group->runs->len - 1) : NULL;
    if (last && last->first + last->count == run.first) {
        last->count += run.count;
        return;
    }
    if (!group->runs)
        *group = (struct group){*row, g_array_new(FALSE, FALSE, sizeof run)};
    g_array_append_val(group->runs, run);
}

/* `task` is an item of the job's summary, or NULL for all of a job that has none. */
static bool walk_item(struct walk *walk, const cJSON *task)
{
    const struct row_job *job = &walk->job;
    struct element_run run = {task ? row_job_position(job, (uint32_t)json_get_integer(task, "index", 0)) : 0,
                              (uint32_t)json_get_integer(task ? task : job->json, "count", 1)};
    const char *host;
    struct row row = row_of_task(job, run.first, task, &host);
    bool has_never_run = row.state == ROW_PENDING ? row.restarts == 0 : row.state == ROW_CANCELLED && !row.host_count;
    if (has_never_run && job->allocation.is_array && walk->job.is_whole && !walk->fetch->splits_arrays) {
        /* Its texts must outlive the page of tasks. */
        row.cancelled_by = g_intern_string(row.cancelled_by);
        struct group *group = row.state == ROW_CANCELLED ? &walk->cancelled
                              : row.is_held              ? &walk->held
                                                         : &walk->waiting;
        if (group->row.ended_at_ms / 1000 != row.ended_at_ms / 1000 || group->row.cancelled_by != row.cancelled_by)
            visit_group(walk, group);
        gather(group, &row, run);
        return true;
    }
    for (uint32_t position = run.first; position < run.first + run.count; position++) {
        row.number = job->number + MIN(position, job->numbers - 1);
        row.index = row_job_index(job, position);
        if (!visit_with_parts(walk, &row, task))
            return false;
    }
    return true;
}

/* The page after this one, of the job's list of that name. */
static cJSON *next_page(const struct walk *walk, const char *list, const char *states, const cJSON *page)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_string_printf(path, "/v1/jobs/%" PRId64 "/%s", walk->job.number, list);
    remote_query(path, "state", states);
    remote_query(path, "after", json_get_text(page, "next", NULL));
    return remote_get(walk->fetch->call->remote, path->str, walk->error);
}

static bool walk_tasks(struct walk *walk)
{
    const cJSON *page = json_get(walk->job.json, "task_summary");
    if (json_get_bool(walk->job.json, "gang")) {
        g_autoptr(GPtrArray) hosts = g_ptr_array_new();
        struct row row = row_of_gang(&walk->job, json_get(page, "items"), hosts);
        return visit_with_parts(walk, &row, json_first(json_get(page, "items")));
    }
    if (!page)
        return walk_item(walk, NULL);
    for (g_autoptr(cJSON) later = NULL; page;) {
        JSON_EACH(task, json_get(page, "items"))
            if (!walk_item(walk, task))
                return false;
        if (!json_get(page, "next"))
            return true;
        cJSON *next = next_page(walk, "summary", task_states(walk->fetch), page);
        cJSON_Delete(later);
        page = later = next;
    }
    return false;
}

/* Adds the later pages to the job's own. */
static bool complete_steps(const struct walk *walk, cJSON *steps)
{
    cJSON *items = cJSON_GetObjectItemCaseSensitive(steps, "items");
    while (json_get(steps, "next")) {
        g_autoptr(cJSON) page = next_page(walk, "steps?limit=2000", NULL, steps);
        if (!page)
            return false;
        for (cJSON *found = cJSON_GetObjectItemCaseSensitive(page, "items"); json_first(found);)
            cJSON_AddItemToArray(items, cJSON_DetachItemViaPointer(found, found->child));
        cJSON_ReplaceItemInObjectCaseSensitive(steps, "next", cJSON_DetachItemFromObjectCaseSensitive(page, "next"));
    }
    return true;
}

static void find_ids(struct walk *walk)
{
    const struct fetch *fetch = walk->fetch;
    walk->job.is_whole = fetch->ids->len == 0;
    for (guint at = 0; at < fetch->ids->len; at++) {
        const struct job_id *id = &g_array_index(fetch->ids, struct job_id, at);
        if (id->number < walk->job.number || id->number >= walk->job.number + walk->job.numbers)
            continue;
        fetch->found[at] = json_get_time(walk->job.json, "finished_at", INT64_MAX) >= fetch->from_ms;
        walk->ids = walk->ids ? walk->ids : id;
        walk->ids_end = id + 1;
        walk->job.is_whole |= id->number == walk->job.number && !id->elements && id->step == JOB_ID_NO_STEP;
    }
}

static bool walk_job(struct fetch *fetch, cJSON *json, int64_t now_ms, struct error *error)
{
    struct walk walk = {fetch, .now_ms = now_ms, .error = error};
    row_job_init(&walk.job, json);
    find_ids(&walk);
    cJSON *steps = fetch->has_steps ? cJSON_GetObjectItemCaseSensitive(json, "step_list") : NULL;
    bool is_done = complete_steps(&walk, steps);
    walk.step = json_first(json_get(steps, "items"));
    is_done = is_done && walk_tasks(&walk);
    visit_group(&walk, &walk.cancelled);
    visit_group(&walk, &walk.held);
    visit_group(&walk, &walk.waiting);
    row_job_clear(&walk.job);
    /* A job may be purged between two of its pages. */
    return is_done || error->kind == ERROR_NOT_FOUND;
}

/* ---- Pages of jobs */

static bool walk_list(struct fetch *fetch, const char *list, struct error *error)
{
    g_autofree char *cursor = NULL;
    do {
        g_autoptr(GString) path = g_string_new(list);
        remote_query(path, "after", cursor);
        g_autoptr(cJSON) page = remote_get(fetch->call->remote, path->str, error);
        if (!page)
            return false;
        int64_t now_ms = clock_wall_ms();
        JSON_EACH(job, json_get(page, "items"))
            if (!walk_job(fetch, (cJSON *)job, now_ms, error))
                return false;
        g_free(cursor);
        cursor = g_strdup(json_get_text(page, "next", NULL));
    } while (cursor);
    return true;
}

static void add_bounds(const struct fetch *fetch, GString *list)
{
    char time[CLOCK_TEXT_SIZE];
    bool wants_waiting = fetch->states & 1U << ROW_PENDING;
    remote_query(list, "state",
                 !fetch_wants_only_unfinished(fetch) ? NULL
                 : wants_waiting                     ? "pending,running"
                                                     : "running");
    remote_query(list, "from", fetch->from_ms > 0 ? clock_format(fetch->from_ms, time) : NULL);
    remote_query(list, "to", fetch->to_ms > 0 ? clock_format(fetch->to_ms, time) : NULL);
    g_string_append(list, fetch->filters->str);
}

static int by_number(gconstpointer one, gconstpointer other)
{
    int64_t first = ((const struct job_id *)one)->number, second = ((const struct job_id *)other)->number;
    return (first > second) - (first < second);
}

bool fetch_rows(struct fetch *fetch, struct error *error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_string_printf(list, "/v1/jobs?limit=%d&sparse=true&fields=" ROW_NEEDS "%s%s", PAGE_JOBS, fetch->needs->str,
                    fetch->has_steps ? ",labels,step_list" : "");
    remote_query(list, "task_state", task_states(fetch));
    if (fetch->ids->len == 0) {
        add_bounds(fetch, list);
        return walk_list(fetch, list->str, error);
    }
    g_array_sort(fetch->ids, by_number);
    g_free(fetch->found);
    fetch->found = g_new0(bool, fetch->ids->len);
    g_string_append(list, "&id=");
    size_t stem = list->len;
    /* A job is visited for all of its ids at once, so a later page leaves out those that have been found. */
    for (guint left = fetch->ids->len; left > 0; g_string_truncate(list, stem)) {
        for (int taken = 0; left > 0 && taken < PAGE_IDS; taken++)
            if (!fetch->found[--left])
                g_string_append_printf(list, "%" PRId64 ",", g_array_index(fetch->ids, struct job_id, left).number);
        if (list->len > stem && !walk_list(fetch, list->str, error))
            return false;
    }
    return true;
}
