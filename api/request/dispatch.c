#include "api/request/dispatch.h"

#include "api/handler/query.h"
#include "api/request/forward.h"
#include "api/request/request.h"
#include "base/json/parse.h"
#include "service/model/job/index.h"
#include "service/model/job/job.h"
#include "service/replica/replica.h"

#include <string.h>

enum { IDEMPOTENCY_KEY_MAX = 255 };

/* ---- A route that has only a handler */

static void send_or_wait(struct api_request *request);

static void read_state(struct api_request *request)
{
    api_request_read(request, request->route->handle, send_or_wait);
}

static bool has_job_ended(struct api_request *request)
{
    const struct job *job = job_find(request->call.model, request->call.wait_job);
    return !job || job_state(job) >= JOB_SUCCEEDED;
}

static void send_or_wait(struct api_request *request)
{
    const struct call *call = &request->call;
    if (call->wait_ms > 0)
        api_request_wait(request, long_poll_key_of_job(call->wait_job), call->wait_ms, has_job_ended, read_state);
    else
        api_request_send(request);
}

/* Only its commit stands between such a write and its answer. */
static void write_state(struct api_request *request)
{
    exchange_expect_answer_soon(request->exchange);
    request->replica_request.may_recur = true;
    api_request_write(request, api_request_send);
}

static void read_in_turn(void *request)
{
    read_state(request);
}

/* A costly read catches up first, so that its handler runs at the moment when its turn comes. */
static void await_turn(struct api_request *request)
{
    pacer_add(&request->api->pacer, read_in_turn, request);
}

/* A value that is neither true nor false is left for the handler to refuse. */
static bool is_dry_run(const struct api_request *request)
{
    struct error error;
    bool dry_run = false;
    return request->uri.query->name &&
           query_bool(&(struct call){.query = request->uri.query, .error = &error}, "dry_run", &dry_run) && dry_run;
}

static void start(struct api_request *request)
{
    if (request->route->serve)
        request->route->serve(request);
    else if (request->route->is_costly || is_dry_run(request))
        api_request_read(request, NULL, await_turn);
    else if (strcmp(request->route->method, "GET") == 0)
        read_state(request);
    else
        write_state(request);
}

/* ---- Checks before a route is run */

static bool find_route(struct api_request *request, struct error *error)
{
    const char *method = exchange_method(request->exchange);
    request->route =
        uri_route(&request->uri, strcmp(method, "HEAD") == 0 ? "GET" : method, request->api->routes, error);
    return request->route != NULL;
}

static bool take_key(struct api_request *request, struct error *error)
{
    const char *key = request->idempotency_key = g_strdup(exchange_header(request->exchange, "Idempotency-Key"));
    request->call.idempotency_key = key;
    return !key || (*key && strlen(key) <= IDEMPOTENCY_KEY_MAX && g_utf8_validate(key, -1, NULL)) ||
           error_invalid(error, "Idempotency-Key", "an Idempotency-Key is 1 to %d bytes of text, such as a UUID",
                         IDEMPOTENCY_KEY_MAX);
}

static bool take_body(struct api_request *request, struct error *error)
{
    struct call *call = &request->call;
    switch (exchange_body_fate(request->exchange)) {
    case EXCHANGE_BODY_TOO_LARGE:
        return error_set(error, ERROR_TOO_LARGE, "the body is over %d MiB; split it into several requests",
                         HTTP_BODY_MAX >> 20);
    case EXCHANGE_BODY_UNTRUSTED:
        return error_set(error, ERROR_UNAVAILABLE, "this replica did not know the token yet; send the request again");
    case EXCHANGE_BODY_KEPT:
        break;
    }
    call->raw_body = exchange_body(request->exchange);
    return request->route->has_raw_body || (call->body = json_parse(call->raw_body.data, call->raw_body.length, error));
}

/* What is refused here does not depend on the state, so the refusal waits for no commit. */
static void admit(struct api_request *request, const struct token *token)
{
    exchange_set_peer(request->exchange, PEER_CLIENT);
    struct error error;
    if ((request->route || find_route(request, &error)) &&
        auth_permits(token, request->route, request->uri.parameters[0], &error) &&
        uri_check_query(&request->uri, request->route, &error) && take_key(request, &error) &&
        take_body(request, &error))
        start(request);
    else
        api_request_fail(request, &error);
}

static void admit_if_known(struct api_request *request)
{
    const struct token *token = auth_find(replica_model(request->api->replica), &request->credentials, NULL);
    /* Another replica may have made the token a moment ago, so only a read can refuse it. */
    if (token)
        admit(request, token);
    else
        api_request_read(request, NULL, admit_if_known);
}

static bool read_credentials(const struct api *api, const struct exchange *exchange, struct credentials *credentials,
                             struct error *error)
{
    const char *header = exchange_header(exchange, "Authorization");
    g_autofree char *offered = header ? NULL : auth_of_protocols(exchange_header(exchange, "Sec-WebSocket-Protocol"));
    return auth_read(header ? header : offered, &api->admin_hashes, credentials, error);
}

bool dispatch_trusts(void *context, const struct exchange *exchange)
{
    const struct api *api = context;
    struct credentials credentials;
    struct error error;
    return read_credentials(api, exchange, &credentials, &error) &&
           auth_find(replica_model(api->replica), &credentials, NULL);
}

/* Within the API a caller without a token learns nothing, not even which paths exist. */
static bool needs_token(struct api_request *request, struct error *error)
{
    if (find_route(request, error))
        return request->route->access != ROUTE_ANYONE;
    return request->uri.segment_count > 0 && strcmp(request->uri.segments[0], "v1") == 0;
}

static bool check_head(const struct exchange *exchange, struct error *error)
{
    return !exchange_head_is_too_large(exchange) ||
           error_set(error, ERROR_HEAD_TOO_LARGE,
                     "the request's URL and headers are over %d KiB; send fewer cookies, or a shorter URL",
                     HTTP_HEAD_MAX >> 10);
}

void dispatch_serve(void *api, struct exchange *exchange)
{
    struct api_request *request = api_request_create(api, exchange);
    struct error error;
    bool parsed = check_head(exchange, &error) && uri_parse(&request->uri, exchange_uri(exchange), &error);
    bool is_private = parsed && needs_token(request, &error);
    if (is_private && read_credentials(api, exchange, &request->credentials, &error))
        admit_if_known(request);
    else if (!is_private && request->route)
        request->route->serve(request);
    else
        api_request_fail(request, &error);
}

/* ---- On the leader */

static bool admit_forwarded(struct api_request *request, struct bytes bytes, struct error *error)
{
    struct forwarded_write write;
    if (forward_decode_write(bytes, &write) && uri_parse(&request->uri, write.uri, error))
        request->route = uri_route(&request->uri, write.method, request->api->routes, error);
    if (!request->route || !request->route->handle)
        return error_set(error, ERROR_UNAVAILABLE,
                         "the leader runs a release that does not know this request; finish upgrading the replicas");

    struct call *call = &request->call;
    request->credentials = write.credentials;
    call->idempotency_key = write.idempotency_key;
    call->raw_body = write.body;
    call->supplement = write.supplement;
    const struct token *token = auth_find(replica_model(request->api->replica), &request->credentials, error);
    return token && auth_permits(token, request->route, request->uri.parameters[0], error) &&
           uri_check_query(&request->uri, request->route, error) &&
           (request->route->has_raw_body || (call->body = json_parse(write.body.data, write.body.length, error)));
}

void dispatch_forwarded(struct api *api, struct bytes write, GString *answer)
{
    struct api_request *request = api_request_create(api, NULL);
    struct error error;
    if (admit_forwarded(request, write, &error))
        api_request_run(request, request->route->handle);
    else
        api_request_keep_error(request, &error, NULL);
    api_request_complete_answer(request);
    forward_encode_answer(request->status, bytes_of(request->answer), answer);
    api_request_destroy(request);
}
