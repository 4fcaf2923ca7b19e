/* The routes of logs. This finds the attempt that a client asks for, and api/logs/ fetches its output. An attempt
 * that has not started has none yet, so a client that follows waits for it. */
#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/logs/readers.h"
#include "api/logs/uploads.h"
#include "base/output_frame.h"
#include "base/text.h"
#include "service/model/job/index.h"
#include "service/model/node/node.h"
#include "service/model/task/task.h"

static const char *const STREAMS[] = {"both", "stdout", "stderr", NULL};

struct log_query {
    struct id job;
    uint32_t index;
    int64_t number; /* -1 for the newest */
    struct log_message fetch;

    bool is_not_started;
    char attempt[ID_TEXT_SIZE], node[TEXT_NAME_MAX + 1]; /* empty while there is nothing to read */
};

static bool read_cursor(struct call *call, struct log_message *fetch)
{
    fetch->cursor = call_query(call, "cursor");
    if (fetch->cursor && !fetch->in_frames)
        return error_invalid(call->error, "cursor", "a cursor needs frames=true");
    return !fetch->cursor || output_frame_is_cursor(fetch->cursor) ||
           error_invalid(call->error, "cursor", "expected the cursor of a frame, but got \"%.64s\"", fetch->cursor);
}

static bool read_query(struct call *call, struct log_query *query)
{
    int stream = 0;
    *query = (struct log_query){.number = -1,
                                .fetch = {LOG_FETCH, .node = query->node, .attempt = query->attempt, .tail = -1}};
    if (!query_choice(call, "stream", STREAMS, &stream))
        return false;
    query->fetch.stream = STREAMS[stream];
    return query_integer(call, "attempt", 0, INT32_MAX, &query->number) &&
           query_integer(call, "tail", 0, INT32_MAX, &query->fetch.tail) &&
           query_bool(call, "follow", &query->fetch.follow) && query_bool(call, "frames", &query->fetch.in_frames) &&
           read_cursor(call, &query->fetch);
}

static const struct attempt *find_numbered(const struct task *task, int64_t number)
{
    const struct attempt *attempt = task ? task->attempt : NULL;
    while (attempt && number >= 0 && attempt->number != number)
        attempt = attempt->previous;
    return attempt;
}

static bool was_forgotten(const struct task *task, int64_t number)
{
    return task && task->attempt && number >= 0 && number < task->attempt->number && !find_numbered(task, number);
}

static bool is_not_started(const struct job *job, const struct log_query *query)
{
    const struct task *task = task_find(job, query->index);
    const struct attempt *attempt = find_numbered(task, query->number);
    if (attempt)
        return attempt->node && !attempt->started_at_ms;
    return task_state(job, query->index) < TASK_SUCCEEDED && !was_forgotten(task, query->number);
}

static bool locate(struct call *call, const struct attempt *attempt, struct log_query *query)
{
    const struct node *node = node_find(call->model, attempt->node_name);
    if (!node)
        return error_set(call->error, ERROR_GONE, "the logs were on %s, which has been deleted", attempt->node_name);
    if (node->lost)
        return error_set_code(call->error, ERROR_UNAVAILABLE, "node_unreachable",
                              "the logs are on %s, which is lost; check its agent", node->name);
    id_format(attempt->id, query->attempt);
    g_strlcpy(query->node, node->name, sizeof query->node);
    return true;
}

static bool find_logs(struct call *call, const struct job *job, uint32_t index)
{
    struct log_query *query = api_request_of(call)->state;
    if (!lookup_check_owner(call, job, "read its logs") || !read_query(call, query))
        return false;
    query->job = job->id;
    query->index = index;
    query->is_not_started = is_not_started(job, query);

    const struct task *task = task_find(job, index);
    const struct attempt *attempt = find_numbered(task, query->number);
    if (query->is_not_started && query->fetch.follow)
        return call->waited_ms < INT64_MAX ||
               error_set(call->error, ERROR_UNAVAILABLE, "this replica is stopping; ask again");
    if (attempt)
        return query->is_not_started || locate(call, attempt, query);
    if (was_forgotten(task, query->number))
        return error_set(call->error, ERROR_GONE, "only a task's last %d attempts are kept", TASK_ATTEMPTS_KEPT);
    return query->number < 0 || error_set(call->error, ERROR_NOT_FOUND, "the task has had %u attempts, numbered from 0",
                                          task && task->attempt ? task->attempt->number + 1 : 0);
}

static bool find_job_logs(struct call *call)
{
    const struct job *job = lookup_job(call);
    return job && find_logs(call, job, 0);
}

static bool find_task_logs(struct call *call)
{
    uint32_t index;
    const struct job *job = lookup_task(call, &index);
    return job && find_logs(call, job, index);
}

static bool has_started(struct api_request *request)
{
    const struct log_query *query = request->state;
    const struct job *job = job_find(request->call.model, query->job);
    return !job || query->index >= job->settings.count || !is_not_started(job, query);
}

static void find_attempt(struct api_request *request);

static void read_or_wait(struct api_request *request)
{
    const struct log_query *query = request->state;
    if (query->is_not_started && query->fetch.follow)
        api_request_wait(request, long_poll_key_of_job(query->job), NEVER, has_started, find_attempt);
    else if (query->node[0])
        readers_start(request, &query->fetch);
    else
        readers_send_nothing(request, &query->fetch);
}

static void find_attempt(struct api_request *request)
{
    api_request_read(request, request->route->handle, read_or_wait);
}

static void serve_logs(struct api_request *request)
{
    request->state = g_new(struct log_query, 1);
    request->free_state = g_free;
    find_attempt(request);
}

const struct route log_routes[] = {
    {"GET", "/v1/jobs/{id}/logs", ROUTE_USERS, find_job_logs, "stream attempt tail follow frames cursor", serve_logs},
    {"GET", "/v1/tasks/{id}/logs", ROUTE_USERS, find_task_logs, "stream attempt tail follow frames cursor", serve_logs},
    {"POST", "/v1/nodes/{name}/logs/{read}", ROUTE_NODES, NULL, "more frames gone", uploads_serve,
     .has_raw_body = true},
    {0},
};
