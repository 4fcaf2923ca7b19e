/* The routes of streams. entry.c decides who gets inside which attempt, and api/streams/ joins them to its node. What a
 * stream is for, its kind, is the node's business. */
#include "api/routes/jobs/entry.h"
#include "api/streams/calls.h"
#include "api/streams/handshake.h"
#include "base/log.h"

static bool find_attempt(struct call *call)
{
    const struct attempt *attempt = entry_find(call, api_request_of(call)->state);
    return attempt && entry_check_node(call, attempt, CAPABILITY_STREAMS);
}

static void call_node(struct api_request *request)
{
    const struct entry *entry = request->state;
    const char *kind = request->uri.parameters[1];
    log_info("%s enters task %s on %s: %s", entry->caller, entry->task, entry->node, kind);
    calls_start(request, entry->node, entry_notice(entry, kind));
}

static bool check_kind(const char *kind, struct error *error)
{
    return text_is_name(kind, "_") || error_set(error, ERROR_NOT_FOUND, "a stream's kind is a word, such as exec");
}

static void serve_client(struct api_request *request)
{
    struct error error;
    if (!handshake_check(request->exchange, &error) || !check_kind(request->uri.parameters[1], &error)) {
        api_request_fail(request, &error);
        return;
    }
    request->state = g_new(struct entry, 1);
    request->free_state = g_free;
    api_request_read(request, find_attempt, call_node);
}

const struct route stream_routes[] = {
    {"GET", "/v1/tasks/{id}/streams/{kind}", ROUTE_USERS, find_attempt, .serve = serve_client, .admits_tasks = true},
    {"GET", "/v1/nodes/{name}/streams/{stream}", ROUTE_NODES, .serve = calls_serve_node},
    {0},
};
