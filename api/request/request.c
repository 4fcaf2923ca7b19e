#include "api/request/request.h"

#include "api/request/forward.h"
#include "api/request/stats.h"
#include "base/clock.h"
#include "base/json/write.h"
#include "base/log.h"
#include "service/replica/replica.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

enum { ANSWER_ROOM = 2000 };

struct api_request *api_request_create(struct api *api, struct exchange *exchange)
{
    struct api_request *request = g_new(struct api_request, 1);
    *request = (struct api_request){api, exchange, .arrived_us = clock_monotonic_us(),
                                    .watch = {&request->credentials, exchange}};
    return request;
}

void api_request_destroy(struct api_request *request)
{
    assert(!request->long_poll.subject);
    revocation_unwatch(&request->watch);
    if (request->state)
        request->free_state(request->state);
    if (request->answer)
        g_string_free(request->answer, TRUE);
    cJSON_Delete((cJSON *)request->call.body);
    g_free(request->idempotency_key);
    uri_release(&request->uri);
    g_free(request);
}

struct api_request *api_request_of(struct call *call)
{
    return CONTAINER_OF(call, struct api_request, call);
}

/* INT64_MAX once it must not wait. */
static int64_t waited_ms(const struct api_request *request)
{
    bool must_not_wait = request->must_not_wait || request->api->is_stopping;
    return must_not_wait ? INT64_MAX : clock_monotonic_ms() - request->arrived_us / 1000;
}

/* ---- Running a handler */

bool api_request_prepare(struct api_request *request, struct error *error)
{
    const struct replica *replica = request->api->replica;
    struct call *call = &request->call;
    call->model = replica_model(replica);
    call->scheduler = replica_scheduler(replica);
    call->now_ms = call->model->now_ms;
    call->node_timeout_ms = request->api->node_timeout_ms;
    call->user_quota_bytes = request->api->user_quota_bytes;
    call->cluster_id = replica_cluster(replica);
    call->replica_id = replica_id(replica);
    call->is_leader = replica_leads(replica);
    call->query = request->uri.query;
    memcpy(call->parameters, request->uri.parameters, sizeof call->parameters);
    call->error = error;

    const struct token *token = auth_find(call->model, &request->credentials, error);
    if (token)
        call->caller =
            (struct caller){token->user, token->queue, token->role == ROLE_ADMIN, token->role == ROLE_READER};
    return token != NULL;
}

static void keep(struct api_request *request, unsigned status, cJSON *answer)
{
    request->status = status;
    request->answer = request->answer ? g_string_truncate(request->answer, 0) : g_string_sized_new(ANSWER_ROOM);
    if (!answer)
        return;
    json_print(request->answer, answer);
    g_string_append_c(request->answer, '\n');
    cJSON_Delete(answer);
}

void api_request_keep_error(struct api_request *request, const struct error *error, cJSON *details)
{
    cJSON *answer = json_object();
    cJSON *fields = json_put(answer, "error", details ? details : json_object());
    json_put(fields, "code", json_text(error->code));
    json_put(fields, "message", json_text(error->message));
    if (error->field[0])
        json_put(fields, "field", json_text(error->field));
    keep(request, error->kind, answer);
}

void api_request_run(struct api_request *request, api_request_handler *handle)
{
    struct call *call = &request->call;
    struct error error, no_room;
    call->no_room = replica_has_room(request->api->replica, &no_room) ? NULL : &no_room;
    call->status = 200;
    call->waited_ms = waited_ms(request);
    call->wait_ms = 0;
    call->later.make = NULL;
    if (!api_request_prepare(request, &error) || (handle && !handle(call)))
        api_request_keep_error(request, &error, g_steal_pointer(&call->answer));
    else if (!call->later.make)
        keep(request, call->status, g_steal_pointer(&call->answer));
    call->error = NULL;
    call->no_room = NULL;
}

void api_request_complete_answer(struct api_request *request)
{
    const struct later_answer *later = &request->call.later;
    if (later->make)
        keep(request, request->call.status, later->make(request->call.model, later->subject));
}

/* ---- Through the replica */

static struct api_request *request_of(struct replica_request *replica_request)
{
    return CONTAINER_OF(replica_request, struct api_request, replica_request);
}

static void on_run(struct replica_request *replica_request)
{
    struct api_request *request = request_of(replica_request);
    api_request_run(request, request->handle);
}

static void on_sent(struct replica_request *replica_request)
{
    api_request_complete_answer(request_of(replica_request));
}

static void on_encode(struct replica_request *replica_request, GString *out)
{
    const struct api_request *request = request_of(replica_request);
    struct forwarded_write write = {
        .method = request->route->method,
        .uri = exchange_uri(request->exchange),
        .credentials = request->credentials,
        .idempotency_key = request->call.idempotency_key,
        .body = request->call.raw_body,
        .supplement = request->call.supplement,
    };
    forward_encode_write(&write, out);
}

static void on_accept(struct replica_request *replica_request, struct bytes answer)
{
    struct api_request *request = request_of(replica_request);
    struct bytes body;
    unsigned status;
    if (forward_decode_answer(answer, &status, &body)) {
        keep(request, status, NULL);
        g_string_append_len(request->answer, body.data, (gssize)body.length);
    } else {
        struct error error;
        error_set(&error, ERROR_UNAVAILABLE, "the leader's answer was damaged; the write may have happened");
        api_request_keep_error(request, &error, NULL);
    }
}

static void on_finish(struct replica_request *replica_request, const struct error *error)
{
    struct api_request *request = request_of(replica_request);
    request->has_caught_up = true;
    if (error)
        api_request_fail(request, error);
    else if (request->status >= 400)
        api_request_send(request);
    else
        request->then(request);
}

static struct replica_request *replica_request_for(struct api_request *request, api_request_handler *handle,
                                                   api_request_step *then)
{
    static const struct replica_request_type TYPE = {on_run, on_sent, on_encode, on_accept, on_finish};
    request->replica_request.type = &TYPE;
    request->handle = handle;
    request->then = then;
    return &request->replica_request;
}

/* A leader has nothing to catch up with: the commit that a read waits for proves that it still leads. */
void api_request_read(struct api_request *request, api_request_handler *handle, api_request_step *then)
{
    struct replica *replica = request->api->replica;
    bool was_held = request->held_since_us != 0;
    if (request->has_caught_up || (was_held && replica_leads(replica)))
        replica_show(replica, replica_request_for(request, handle, then));
    else
        replica_read(replica, replica_request_for(request, handle, then));
}

void api_request_write(struct api_request *request, api_request_step *then)
{
    assert(request->route->handle && request->exchange);
    request->replica_request.size_bytes = request->call.raw_body.length;
    replica_write(request->api->replica, replica_request_for(request, request->route->handle, then));
}

/* ---- Long polls */

struct api_request *api_request_of_long_poll(struct long_poll *long_poll)
{
    return CONTAINER_OF(long_poll, struct api_request, long_poll);
}

static bool is_long_poll_due(struct long_poll *long_poll)
{
    struct api_request *request = api_request_of_long_poll(long_poll);
    struct error revoked;
    return replica_model(request->api->replica) &&
           (!api_request_prepare(request, &revoked) || request->is_due(request));
}

static void on_release(struct long_poll *long_poll)
{
    struct api_request *request = api_request_of_long_poll(long_poll);
    exchange_watch(request->exchange, (struct exchange_watcher){0});
    revocation_unwatch(&request->watch);
    request->held_us += clock_monotonic_us() - request->held_since_us;
    request->then(request);
}

void api_request_stop_waiting(struct api_request *request)
{
    request->must_not_wait = true;
    long_polls_remove(&request->long_poll);
    on_release(&request->long_poll);
}

static void on_hangup(void *request)
{
    api_request_stop_waiting(request);
}

void api_request_wait(struct api_request *request, long_poll_key key, int64_t wait_ms, api_request_condition *is_due,
                      api_request_step *then)
{
    request->is_due = is_due;
    request->then = then;
    request->long_poll.is_due = is_long_poll_due;
    request->long_poll.release = on_release;
    if (waited_ms(request) >= wait_ms || is_long_poll_due(&request->long_poll)) {
        then(request);
        return;
    }
    request->held_since_us = clock_monotonic_us();
    long_polls_add(request->api->long_polls, &request->long_poll, key,
                   wait_ms == NEVER ? NEVER : request->arrived_us / 1000 + wait_ms);
    exchange_watch(request->exchange, (struct exchange_watcher){on_hangup, NULL, request});
    revocation_watch(&request->api->revocation, &request->watch);
}

/* ---- Answering */

/* A query is left out of the log, in case a client has put a secret there. */
static void count(struct api_request *request, unsigned status)
{
    const char *uri = exchange_uri(request->exchange);
    int64_t busy_us = clock_monotonic_us() - request->arrived_us - request->held_us;
    stats_count(request->api->route_stats, request->route, status, busy_us);
    log_debug("%s %.*s: %u in %" PRId64 " us", exchange_method(request->exchange), (int)strcspn(uri, "?"), uri, status,
              busy_us);
}

void api_request_send_answer(struct api_request *request, const struct exchange_answer *answer)
{
    count(request, answer->status);
    exchange_answer(request->exchange, answer);
    api_request_destroy(request);
}

void api_request_send_stock(struct api_request *request, struct stock_answer *answer)
{
    count(request, 200);
    exchange_answer_from_stock(request->exchange, answer);
    api_request_destroy(request);
}

void api_request_send_json(struct api_request *request, unsigned status, struct bytes json)
{
    struct exchange_answer answer = {status, JSON_TYPE, json};
    g_autofree char *methods = NULL;
    if (status == ERROR_UNAUTHORIZED) {
        answer.header_name = "WWW-Authenticate";
        answer.header_value = "Bearer";
    } else if (status == ERROR_METHOD) {
        answer.header_name = "Allow";
        methods = uri_methods(&request->uri, request->api->routes);
        answer.header_value = methods;
    } else if (status == ERROR_UNAVAILABLE) {
        answer.header_name = "Retry-After";
        answer.header_value = "1";
    }
    api_request_send_answer(request, &answer);
}

void api_request_send(struct api_request *request)
{
    api_request_send_json(request, request->status, bytes_of(request->answer));
}

void api_request_fail(struct api_request *request, const struct error *error)
{
    api_request_keep_error(request, error, NULL);
    api_request_send(request);
}

void api_request_begin_stream(struct api_request *request, const char *content_type)
{
    count(request, 200);
    exchange_stream_begin(request->exchange, content_type);
    revocation_watch(&request->api->revocation, &request->watch);
}

int api_request_upgrade(struct api_request *request, const struct exchange_header *headers)
{
    count(request, 101);
    revocation_watch(&request->api->revocation, &request->watch);
    return exchange_upgrade(request->exchange, headers);
}
