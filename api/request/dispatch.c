#include "api/request/dispatch.h"

#include "api/request/request.h"
#include "base/json/parse.h"
#include "service/model/job/job.h"
#include "service/replica/replica.h"

#include <string.h>

enum { IDEMPOTENCY_KEY_MAX = 255 };

/* ---- The way of a route that has only a handler */

static void send_or_hold(struct flight *flight);

static void read_state(struct flight *flight)
{
    flight_read(flight, flight->route->handle, send_or_hold);
}

static bool has_job_ended(struct flight *flight)
{
    const struct job *job = job_find(flight->call.model, flight->call.held_for);
    return !job || job_state(job) >= JOB_SUCCEEDED;
}

static void send_or_hold(struct flight *flight)
{
    const struct call *call = &flight->call;
    if (call->hold_ms > 0)
        flight_hold(flight, hold_key_of_job(call->held_for), call->hold_ms, has_job_ended, read_state);
    else
        flight_send(flight);
}

static void set_off(struct flight *flight)
{
    if (flight->route->serve)
        flight->route->serve(flight);
    else if (strcmp(flight->route->method, "GET") == 0)
        read_state(flight);
    else
        flight_write(flight, flight_send);
}

/* ---- Admission */

static bool find_route(struct flight *flight, struct error *error)
{
    const char *method = exchange_method(flight->exchange);
    flight->route = target_route(&flight->target, strcmp(method, "HEAD") == 0 ? "GET" : method, route_tables, error);
    return flight->route != NULL;
}

static bool take_key(struct flight *flight, struct error *error)
{
    const char *key = flight->call.idempotency_key = exchange_header(flight->exchange, "Idempotency-Key");
    return !key || (*key && strlen(key) <= IDEMPOTENCY_KEY_MAX && g_utf8_validate(key, -1, NULL)) ||
           error_invalid(error, "Idempotency-Key", "an Idempotency-Key is 1 to %d bytes of text, such as a UUID",
                         IDEMPOTENCY_KEY_MAX);
}

static bool take_body(struct flight *flight, struct error *error)
{
    struct call *call = &flight->call;
    switch (exchange_body_fate(flight->exchange)) {
    case EXCHANGE_BODY_TOO_LARGE:
        return error_set(error, ERROR_TOO_LARGE, "the body is over %d MiB; split it into several requests",
                         HTTP_BODY_MAX >> 20);
    case EXCHANGE_BODY_UNTRUSTED:
        return error_set(error, ERROR_UNAVAILABLE, "this replica did not know the token yet; send the request again");
    case EXCHANGE_BODY_KEPT:
        break;
    }
    call->raw_body = exchange_body(flight->exchange);
    return flight->route->has_raw_body || (call->body = json_parse(call->raw_body.data, call->raw_body.length, error));
}

/* What is refused here does not depend on the state, so the refusal waits for no commit. */
static void admit(struct flight *flight, const struct token *token)
{
    exchange_rank(flight->exchange, CROWD_CLIENT);
    struct error error;
    if ((flight->route || find_route(flight, &error)) &&
        auth_permits(token, flight->route, flight->target.parameters[0], &error) &&
        target_check_query(&flight->target, flight->route, &error) && take_key(flight, &error) &&
        take_body(flight, &error))
        set_off(flight);
    else
        flight_fail(flight, &error);
}

static void admit_if_known(struct flight *flight)
{
    const struct token *token = auth_find(replica_model(flight->api->replica), &flight->credentials, NULL);
    /* Another replica may have made the token a moment ago, so only a read can refuse it. */
    if (token)
        admit(flight, token);
    else
        flight_read(flight, NULL, admit_if_known);
}

static bool read_credentials(const struct api *api, const struct exchange *exchange, struct credentials *credentials,
                             struct error *error)
{
    return auth_read(exchange_header(exchange, "Authorization"), &api->admin_hashes, credentials, error);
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
static bool needs_token(struct flight *flight, struct error *error)
{
    if (find_route(flight, error))
        return flight->route->access != ROUTE_ANYONE;
    return flight->target.segment_count > 0 && strcmp(flight->target.segments[0], "v1") == 0;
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
    struct flight *flight = flight_create(api, exchange);
    struct error error;
    bool parsed = check_head(exchange, &error) && target_parse(&flight->target, exchange_target(exchange), &error);
    bool is_private = parsed && needs_token(flight, &error);
    if (is_private && read_credentials(api, exchange, &flight->credentials, &error))
        admit_if_known(flight);
    else if (!is_private && flight->route)
        flight->route->serve(flight);
    else
        flight_fail(flight, &error);
}
