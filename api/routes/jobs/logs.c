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

/* The logs that a request asks for, and where they are. */
struct log_selection {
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

static bool read_query(struct call *call, struct log_selection *selection)
{
    int stream = 0;
    *selection = (struct log_selection){
        .number = -1, .fetch = {LOG_FETCH, .node = selection->node, .attempt = selection->attempt, .tail = -1}};
    if (!query_choice(call, "stream", STREAMS, &stream))
        return false;
    selection->fetch.stream = STREAMS[stream];
    return query_integer(call, "attempt", 0, INT32_MAX, &selection->number) &&
           query_integer(call, "tail", 0, INT32_MAX, &selection->fetch.tail) &&
           query_bool(call, "follow", &selection->fetch.follow) &&
           query_bool(call, "frames", &selection->fetch.in_frames) && read_cursor(call, &selection->fetch);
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

static bool is_not_started(const struct job *job, const struct log_selection *selection)
{
    const struct task *task = task_find(job, selection->index);
    const struct attempt *attempt = find_numbered(task, selection->number);
    if (attempt)
        return attempt->node && !attempt->started_at_ms;
    return task_state(job, selection->index) < TASK_SUCCEEDED && !was_forgotten(task, selection->number);
}

static bool locate(struct call *call, const struct attempt *attempt, struct log_selection *selection)
{
    const struct node *node = node_find(call->model, attempt->node_name);
    if (!node)
        return error_set(call->error, ERROR_GONE, "the logs were on %s, which has been deleted", attempt->node_name);
    if (node->lost)
        return error_set_code(call->error, ERROR_UNAVAILABLE, "node_unreachable",
                              "the logs are on %s, which is lost; check its agent", node->name);
    id_format(attempt->id, selection->attempt);
    g_strlcpy(selection->node, node->name, sizeof selection->node);
    return true;
}

static bool find_logs(struct call *call, const struct job *job, uint32_t index)
{
    struct log_selection *selection = api_request_of(call)->state;
    if (!lookup_check_owner(call, job, "read its logs") || !read_query(call, selection))
        return false;
    selection->job = job->id;
    selection->index = index;
    selection->is_not_started = is_not_started(job, selection);

    const struct task *task = task_find(job, index);
    const struct attempt *attempt = find_numbered(task, selection->number);
    if (selection->is_not_started && selection->fetch.follow)
        return call->waited_ms < INT64_MAX ||
               error_set(call->error, ERROR_UNAVAILABLE, "this replica is stopping; ask again");
    if (attempt)
        return selection->is_not_started || locate(call, attempt, selection);
    if (was_forgotten(task, selection->number))
        return error_set(call->error, ERROR_GONE, "only a task's last %d attempts are kept", TASK_ATTEMPTS_KEPT);
    return selection->number < 0 ||
           error_set(call->error, ERROR_NOT_FOUND, "the task has had %u attempts, numbered from 0",
                     task && task->attempt ? task->attempt->number + 1 : 0);
}

static bool find_job_logs(struct call *call)
{
    uint32_t index;
    const struct job *job = lookup_job(call) ? lookup_task_or_first(call, &index) : NULL;
    return job && find_logs(call, job, index);
}

static bool find_task_logs(struct call *call)
{
    uint32_t index;
    const struct job *job = lookup_task(call, &index);
    return job && find_logs(call, job, index);
}

static bool has_started(struct api_request *request)
{
    const struct log_selection *selection = request->state;
    const struct job *job = job_find(request->call.model, selection->job);
    return !job || !job_has_task(job, selection->index) || !is_not_started(job, selection);
}

static void find_attempt(struct api_request *request);

static void read_or_wait(struct api_request *request)
{
    const struct log_selection *selection = request->state;
    if (selection->is_not_started && selection->fetch.follow)
        api_request_wait(request, long_poll_key_of_job(selection->job), NEVER, has_started, find_attempt);
    else if (selection->node[0])
        readers_start(request, &selection->fetch);
    else
        readers_send_nothing(request, &selection->fetch);
}

static void find_attempt(struct api_request *request)
{
    api_request_read(request, request->route->handle, read_or_wait);
}

static void serve_logs(struct api_request *request)
{
    request->state = g_new(struct log_selection, 1);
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
