/* GET /v1/jobs. The cursor is the counter of the last job shown, so pages do not shift when jobs come or go. */
#include <string.h>

#include "api/handler/query.h"
#include "api/handler/route.h"
#include "api/routes/jobs/choice.h"
#include "api/routes/jobs/view.h"
#include "service/model/job/index.h"

#define UNFINISHED_STATES (1U << JOB_PENDING | 1U << JOB_RUNNING)

/* Sorting more would take longer than walking past the jobs that are not wanted. */
enum { SORTED_JOBS_MAX = 50000 };

/* NULL, or no bit in `states`, lets every job pass. */
struct job_filter {
    unsigned states;
    const char *queue, *user, *name, *search;
    size_t search_work;
    const struct job *numbered; /* the one whose number is `search` */
    bool tests_held, held;
    GPtrArray *labels;         /* each is a name and, if any value will not do, a value; as a GStrv */
    int64_t from_ms, to_ms;    /* it was unfinished at some time between them */
    struct job_choice *choice; /* what to show, or NULL for all */
};

static bool is_in_subtree(const char *path, const char *top)
{
    size_t length = strlen(top);
    return strncmp(path, top, length) == 0 && (path[length] == '\0' || path[length] == '.');
}

static bool has_labels(const struct job *job, const GPtrArray *labels)
{
    for (guint index = 0; index < labels->len; index++) {
        char **wanted = labels->pdata[index];
        const char *value = job_label(job, wanted[0]);
        if (!value || (wanted[1] && strcmp(value, wanted[1]) != 0))
            return false;
    }
    return true;
}

static bool mentions(const struct call *call, const struct job *job, const char *text)
{
    const char *name = job_view_name(call, job);
    char id[ID_TEXT_SIZE];
    return (name && strcasestr(name, text)) || strcasestr(job->account->user, text) ||
           strcasestr(id_format(job->id, id), text);
}

static bool passes(const struct call *call, const struct job_filter *filter, const struct job *job)
{
    return job->submitted_at_ms <= filter->to_ms && (job->is_unfinished || job->finished_at_ms >= filter->from_ms) &&
           (!filter->user || strcmp(job->account->user, filter->user) == 0) &&
           (!filter->queue || is_in_subtree(job->account->queue->path, filter->queue)) &&
           (!filter->states || filter->states & 1U << job_state(job)) &&
           (!filter->tests_held || filter->held == (job->settings.held && job->is_unfinished)) &&
           (!filter->name || g_strcmp0(job_view_name(call, job), filter->name) == 0) &&
           has_labels(job, filter->labels) &&
           (!filter->search || job == filter->numbered || mentions(call, job, filter->search));
}

/* By path, because ended jobs outlive their queue. */
static const char *read_subtree(const struct call *call)
{
    const char *path = call_query(call, "queue");
    if (!path || strcmp(path, "root") == 0)
        return NULL;
    return g_str_has_prefix(path, "root.") ? path + strlen("root.") : path;
}

static bool read_filter(struct call *call, struct job_filter *filter)
{
    filter->queue = read_subtree(call);
    filter->user = call_query(call, "user");
    filter->name = call_query(call, "name");
    filter->search = call_query(call, "search");
    filter->numbered = filter->search ? job_find_by_text(call->model, filter->search) : NULL;
    filter->search_work = filter->search ? 6 + strlen(filter->search) / 8 : 0;
    for (const struct query_item *item = call->query; item->name; item++) {
        if (strcmp(item->name, "label") != 0)
            continue;
        if (item->value[0] == '\0' || item->value[0] == '=')
            return error_invalid(call->error, "label", "expected NAME=VALUE, or a label's name alone");
        g_ptr_array_add(filter->labels, g_strsplit(item->value, "=", 2));
    }
    filter->tests_held = call_query(call, "held") != NULL;
    return query_time(call, "from", &filter->from_ms) && query_time(call, "to", &filter->to_ms) &&
           query_bool(call, "held", &filter->held) && query_choices(call, "state", JOB_STATE_NAMES, &filter->states);
}

/* At most, for page_pass_over(). Each label is looked for anew. */
static size_t work_to_filter(const struct job_filter *filter, const struct job *job)
{
    return 1 + (filter->name != NULL) + filter->labels->len * (1 + job_label_search_bytes(job) / 256) +
           filter->search_work;
}

/* Returns whether there is room to go on. */
static bool offer(struct page *page, const struct job_filter *filter, const struct job *job)
{
    if (!passes(page->call, filter, job))
        return page_pass_over(page, work_to_filter(filter, job), job->id.counter);
    if (page_is_full(page))
        return false;
    size_t work = 0;
    page_add_numbered(page,
                      filter->choice ? job_choice_json(filter->choice, job, &work) : job_view_json(page->call, job),
                      job->id.counter);
    return work == 0 || page_pass_over(page, work, job->id.counter);
}

static int newest_first(gconstpointer one, gconstpointer other)
{
    uint64_t first = (*(struct job *const *)one)->id.counter, second = (*(struct job *const *)other)->id.counter;
    return (first < second) - (first > second);
}

/* Takes the array, which may hold a job twice. */
static void offer_these(struct page *page, const struct job_filter *filter, GPtrArray *jobs, uint64_t before)
{
    g_ptr_array_sort(jobs, newest_first);
    for (guint index = 0; index < jobs->len; index++) {
        const struct job *job = jobs->pdata[index];
        if (job->id.counter < before && !offer(page, filter, job))
            break;
        before = MIN(before, job->id.counter);
    }
    g_ptr_array_unref(jobs);
}

static GPtrArray *named_jobs(struct model *model, const char *ids)
{
    g_auto(GStrv) texts = g_strsplit(ids, ",", -1);
    GPtrArray *jobs = g_ptr_array_new();
    for (char **text = texts; *text; text++) {
        struct job *job = job_find_by_text(model, *text);
        if (job)
            g_ptr_array_add(jobs, job);
    }
    return jobs;
}

/* They are often the oldest, behind the whole backlog. */
static GPtrArray *running_jobs(const struct model *model)
{
    GPtrArray *jobs = g_ptr_array_new();
    for (GTreeNode *entry = g_tree_node_first(model->queues); entry; entry = g_tree_node_next(entry)) {
        struct queue *queue = g_tree_node_value(entry);
        LIST_EACH(struct account, account, &queue->accounts, link)
            LIST_EACH(struct job_run, run, &account->busy_jobs, busy)
                g_ptr_array_add(jobs, run->job);
    }
    return jobs;
}

static void offer_all(struct page *page, const struct job_filter *filter, uint64_t before)
{
    /* Most kept jobs have ended, and the usual list is of those that have not: it stops once it has seen them all. */
    bool only_unfinished = filter->states && !(filter->states & ~UNFINISHED_STATES);
    int64_t unseen = only_unfinished ? page->call->model->root->unfinished_jobs : INT64_MAX;
    struct job_walk walk = job_walk_before(page->call->model, before);
    for (const struct job *job; unseen > 0 && (job = job_walk_next(&walk)) && offer(page, filter, job);)
        unseen -= job->is_unfinished;
}

static bool list_jobs(struct call *call)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    struct job_filter filter = {.labels = labels, .to_ms = INT64_MAX};
    g_autoptr(job_choice_t) choice = NULL;
    struct page page;
    int64_t before = INT64_MAX;
    if (!read_filter(call, &filter) || !page_read(call, &page) || !page_read_number(&page, INT64_MAX, &before) ||
        !job_choice_read(call, &choice))
        return false;
    filter.choice = choice;
    const char *ids = call_query(call, "id");
    if (ids)
        offer_these(&page, &filter, named_jobs(call->model, ids), (uint64_t)before);
    else if (filter.states == 1U << JOB_RUNNING && call->model->root->running_jobs <= SORTED_JOBS_MAX)
        offer_these(&page, &filter, running_jobs(call->model), (uint64_t)before);
    else
        offer_all(&page, &filter, (uint64_t)before);
    return page_finish(&page);
}

const struct route job_list_routes[] = {
    {"GET", "/v1/jobs", ROUTE_READERS, list_jobs,
     "id state held queue user name search label* from to fields sparse task_state limit after", .is_costly = true},
    {NULL},
};
