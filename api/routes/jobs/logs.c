/* Finds the attempt whose logs a client asks for. One that has not started has none yet: a follower waits for it. */
#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/logs/relay.h"
#include "api/routes/tables.h"
#include "base/output_frame.h"
#include "base/text.h"
#include "service/model/node/node.h"
#include "service/model/task/task.h"

static const char *const STREAMS[] = {"both", "stdout", "stderr", NULL};

struct wish {
    struct id job;
    uint32_t index;
    int64_t number; /* -1 for the newest */
    struct log_message offer;

    bool is_to_come;
    char attempt[ID_TEXT_SIZE], node[TEXT_NAME_MAX + 1]; /* empty while there is nothing to read */
};

static bool read_cursor(struct call *call, struct log_message *offer)
{
    offer->cursor = call_query(call, "cursor");
    if (offer->cursor && !offer->in_frames)
        return error_invalid(call->error, "cursor", "a cursor needs frames=true");
    return !offer->cursor || output_frame_is_cursor(offer->cursor) ||
           error_invalid(call->error, "cursor", "expected the cursor of a frame, but got \"%.64s\"", offer->cursor);
}

static bool read_query(struct call *call, struct wish *wish)
{
    int stream = 0;
    *wish = (struct wish){.number = -1, .offer = {LOG_OFFER, .node = wish->node, .attempt = wish->attempt, .tail = -1}};
    if (!query_choice(call, "stream", STREAMS, &stream))
        return false;
    wish->offer.stream = STREAMS[stream];
    return query_integer(call, "attempt", 0, INT32_MAX, &wish->number) &&
           query_integer(call, "tail", 0, INT32_MAX, &wish->offer.tail) &&
           query_bool(call, "follow", &wish->offer.follow) && query_bool(call, "frames", &wish->offer.in_frames) &&
           read_cursor(call, &wish->offer);
}

static const struct attempt *wished_attempt(const struct task *task, int64_t number)
{
    const struct attempt *attempt = task ? task->attempt : NULL;
    while (attempt && number >= 0 && attempt->number != number)
        attempt = attempt->previous;
    return attempt;
}

static bool was_forgotten(const struct task *task, int64_t number)
{
    return task && task->attempt && number >= 0 && number < task->attempt->number && !wished_attempt(task, number);
}

static bool is_to_come(const struct job *job, const struct wish *wish)
{
    const struct task *task = task_find(job, wish->index);
    const struct attempt *attempt = wished_attempt(task, wish->number);
    if (attempt)
        return attempt->node && !attempt->started_at_ms;
    return task_state(job, wish->index) < TASK_SUCCEEDED && !was_forgotten(task, wish->number);
}

static bool locate(struct call *call, const struct attempt *attempt, struct wish *wish)
{
    const struct node *node = node_find(call->model, attempt->node_name);
    if (!node)
        return error_set(call->error, ERROR_GONE, "the logs were on %s, which has been deleted", attempt->node_name);
    if (node->lost)
        return error_set_code(call->error, ERROR_UNAVAILABLE, "node_unreachable",
                              "the logs are on %s, which is lost; check its agent", node->name);
    id_format(attempt->id, wish->attempt);
    g_strlcpy(wish->node, node->name, sizeof wish->node);
    return true;
}

static bool find_logs(struct call *call, const struct job *job, uint32_t index)
{
    struct wish *wish = flight_of(call)->state;
    if (!lookup_check_owner(call, job, "read its logs") || !read_query(call, wish))
        return false;
    wish->job = job->id;
    wish->index = index;
    wish->is_to_come = is_to_come(job, wish);

    const struct task *task = task_find(job, index);
    const struct attempt *attempt = wished_attempt(task, wish->number);
    if (wish->is_to_come && wish->offer.follow)
        return call->waited_ms < INT64_MAX ||
               error_set(call->error, ERROR_UNAVAILABLE, "this replica is stopping; ask again");
    if (attempt)
        return wish->is_to_come || locate(call, attempt, wish);
    if (was_forgotten(task, wish->number))
        return error_set(call->error, ERROR_GONE, "only a task's last %d attempts are kept", TASK_ATTEMPTS_KEPT);
    return wish->number < 0 || error_set(call->error, ERROR_NOT_FOUND, "the task has had %u attempts, numbered from 0",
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

static bool has_come(struct flight *flight)
{
    const struct wish *wish = flight->state;
    const struct job *job = job_find(flight->call.model, wish->job);
    return !job || wish->index >= job->settings.count || !is_to_come(job, wish);
}

static void look(struct flight *flight);

static void fetch(struct flight *flight)
{
    const struct wish *wish = flight->state;
    if (wish->is_to_come && wish->offer.follow)
        flight_hold(flight, hold_key_of_job(wish->job), NEVER, has_come, look);
    else if (wish->node[0])
        readers_start(flight, &wish->offer);
    else
        readers_send_nothing(flight, &wish->offer);
}

static void look(struct flight *flight)
{
    flight_read(flight, flight->route->handle, fetch);
}

static void serve_logs(struct flight *flight)
{
    flight->state = g_new(struct wish, 1);
    flight->free_state = g_free;
    look(flight);
}

const struct route log_routes[] = {
    {"GET", "/v1/jobs/{id}/logs", ROUTE_USERS, find_job_logs, "stream attempt tail follow frames cursor", serve_logs},
    {"GET", "/v1/tasks/{id}/logs", ROUTE_USERS, find_task_logs, "stream attempt tail follow frames cursor", serve_logs},
    {0},
};
