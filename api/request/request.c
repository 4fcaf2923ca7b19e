#include "api/request/request.h"

#include "api/metrics/metrics.h"
#include "api/request/forward.h"
#include "base/clock.h"
#include "base/json/write.h"
#include "base/log.h"
#include "service/replica/replica.h"

#include <inttypes.h>
#include <string.h>

enum { ANSWER_ROOM = 1000 };

static const char JSON_TYPE[] = "application/json";

struct flight *flight_create(struct api *api, struct exchange *exchange)
{
    struct flight *flight = g_new(struct flight, 1);
    *flight = (struct flight){api, exchange, .arrived_us = clock_monotonic_us()};
    return flight;
}

void flight_destroy(struct flight *flight)
{
    revocation_unwatch(flight);
    if (flight->state)
        flight->free_state(flight->state);
    if (flight->answer)
        g_string_free(flight->answer, TRUE);
    cJSON_Delete((cJSON *)flight->call.body);
    target_release(&flight->target);
    g_free(flight);
}

struct flight *flight_of(struct call *call)
{
    return CONTAINER_OF(call, struct flight, call);
}

int64_t flight_waited_ms(const struct flight *flight)
{
    bool is_hurried = flight->is_hurried || flight->api->is_stopping;
    return is_hurried ? INT64_MAX : clock_monotonic_ms() - flight->arrived_us / 1000;
}

/* ---- Running a handler */

bool flight_prepare(struct flight *flight, struct error *error)
{
    const struct replica *replica = flight->api->replica;
    struct call *call = &flight->call;
    call->model = replica_model(replica);
    call->scheduler = replica_scheduler(replica);
    call->now_ms = call->model->now_ms;
    call->node_timeout_ms = flight->api->node_timeout_ms;
    call->user_quota_bytes = flight->api->user_quota_bytes;
    call->cluster_id = replica_cluster(replica);
    call->replica_id = replica_id(replica);
    call->is_leader = replica_leads(replica);
    call->query = flight->target.query;
    memcpy(call->parameters, flight->target.parameters, sizeof call->parameters);
    call->error = error;

    const struct token *token = auth_find(call->model, &flight->credentials, error);
    if (token)
        call->caller =
            (struct caller){token->user, token->queue, token->role == ROLE_ADMIN, token->role == ROLE_READER};
    return token != NULL;
}

static void keep(struct flight *flight, unsigned status, cJSON *answer)
{
    flight->status = status;
    flight->answer = flight->answer ? g_string_truncate(flight->answer, 0) : g_string_sized_new(ANSWER_ROOM);
    if (!answer)
        return;
    json_print(flight->answer, answer);
    g_string_append_c(flight->answer, '\n');
    cJSON_Delete(answer);
}

void flight_keep_error(struct flight *flight, const struct error *error, cJSON *details)
{
    cJSON *answer = json_object();
    cJSON *fields = json_put(answer, "error", details ? details : json_object());
    json_put(fields, "code", json_text(error->code));
    json_put(fields, "message", json_text(error->message));
    if (error->field[0])
        json_put(fields, "field", json_text(error->field));
    keep(flight, error->kind, answer);
}

void flight_run(struct flight *flight, flight_handler *handle)
{
    struct call *call = &flight->call;
    struct error error, no_room;
    call->no_room = replica_has_room(flight->api->replica, &no_room) ? NULL : &no_room;
    call->status = 200;
    call->waited_ms = flight_waited_ms(flight);
    call->hold_ms = 0;
    if (flight_prepare(flight, &error) && (!handle || handle(call)))
        keep(flight, call->status, g_steal_pointer(&call->answer));
    else
        flight_keep_error(flight, &error, g_steal_pointer(&call->answer));
    call->error = NULL;
    call->no_room = NULL;
}

/* ---- Through the replica */

static struct flight *flight_of_passage(struct replica_request *passage)
{
    return CONTAINER_OF(passage, struct flight, passage);
}

static void on_run(struct replica_request *passage)
{
    struct flight *flight = flight_of_passage(passage);
    flight_run(flight, flight->handle);
}

static void on_encode(struct replica_request *passage, GString *out)
{
    forward_encode(flight_of_passage(passage), out);
}

static void on_accept(struct replica_request *passage, struct bytes answer)
{
    forward_accept(flight_of_passage(passage), answer);
}

static void on_finish(struct replica_request *passage, const struct error *error)
{
    struct flight *flight = flight_of_passage(passage);
    flight->has_caught_up = true;
    if (error)
        flight_fail(flight, error);
    else if (flight->status >= 400)
        flight_send(flight);
    else
        flight->then(flight);
}

static struct replica_request *passage_for(struct flight *flight, flight_handler *handle, flight_step *then)
{
    static const struct replica_request_type TYPE = {on_run, on_encode, on_accept, on_finish};
    flight->passage.type = &TYPE;
    flight->handle = handle;
    flight->then = then;
    return &flight->passage;
}

/* A leader has nothing to catch up with: the commit that a read waits for proves that it still leads. */
void flight_read(struct flight *flight, flight_handler *handle, flight_step *then)
{
    struct replica *replica = flight->api->replica;
    bool was_held = flight->held_since_us != 0;
    if (flight->has_caught_up || (was_held && replica_leads(replica)))
        replica_show(replica, passage_for(flight, handle, then));
    else
        replica_read(replica, passage_for(flight, handle, then));
}

void flight_write(struct flight *flight, flight_step *then)
{
    flight->passage.size_bytes = flight->call.raw_body.length;
    replica_write(flight->api->replica, passage_for(flight, flight->route->handle, then));
}

/* ---- Holding */

struct flight *flight_of_hold(struct hold *hold)
{
    return CONTAINER_OF(hold, struct flight, hold);
}

static bool is_hold_due(struct hold *hold)
{
    struct flight *flight = flight_of_hold(hold);
    struct error revoked;
    return replica_model(flight->api->replica) && (!flight_prepare(flight, &revoked) || flight->is_due(flight));
}

static void on_release(struct hold *hold)
{
    struct flight *flight = flight_of_hold(hold);
    exchange_watch(flight->exchange, (struct exchange_watcher){0});
    revocation_unwatch(flight);
    flight->held_us += clock_monotonic_us() - flight->held_since_us;
    flight->then(flight);
}

void flight_hurry(struct flight *flight)
{
    flight->is_hurried = true;
    holds_remove(&flight->hold);
    on_release(&flight->hold);
}

static void on_hangup(void *flight)
{
    flight_hurry(flight);
}

void flight_hold(struct flight *flight, hold_key key, int64_t wait_ms, flight_question *is_due, flight_step *then)
{
    flight->is_due = is_due;
    flight->then = then;
    flight->hold.is_due = is_hold_due;
    flight->hold.release = on_release;
    if (flight_waited_ms(flight) >= wait_ms || is_hold_due(&flight->hold)) {
        then(flight);
        return;
    }
    flight->held_since_us = clock_monotonic_us();
    holds_add(flight->api->holds, &flight->hold, key, wait_ms == NEVER ? NEVER : flight->arrived_us / 1000 + wait_ms);
    exchange_watch(flight->exchange, (struct exchange_watcher){on_hangup, NULL, flight});
    revocation_watch(flight);
}

/* ---- Answering */

/* A query is left out of the log, in case a client has put a secret there. */
static void count(struct flight *flight, unsigned status)
{
    const char *target = exchange_target(flight->exchange);
    int64_t busy_us = clock_monotonic_us() - flight->arrived_us - flight->held_us;
    metrics_count_request(flight->api->metrics, flight->route, status, busy_us);
    log_debug("%s %.*s: %u in %" PRId64 " us", exchange_method(flight->exchange), (int)strcspn(target, "?"), target,
              status, busy_us);
}

void flight_send_answer(struct flight *flight, const struct exchange_answer *answer)
{
    count(flight, answer->status);
    exchange_answer(flight->exchange, answer);
    flight_destroy(flight);
}

void flight_send_json(struct flight *flight, unsigned status, struct bytes json)
{
    struct exchange_answer answer = {status, JSON_TYPE, json};
    g_autofree char *methods = NULL;
    if (status == ERROR_UNAUTHORIZED) {
        answer.header_name = "WWW-Authenticate";
        answer.header_value = "Bearer";
    } else if (status == ERROR_METHOD) {
        answer.header_name = "Allow";
        methods = target_methods(&flight->target, route_tables);
        answer.header_value = methods;
    } else if (status == ERROR_UNAVAILABLE) {
        answer.header_name = "Retry-After";
        answer.header_value = "1";
    }
    flight_send_answer(flight, &answer);
}

void flight_send(struct flight *flight)
{
    flight_send_json(flight, flight->status, bytes_of(flight->answer));
}

void flight_fail(struct flight *flight, const struct error *error)
{
    flight_keep_error(flight, error, NULL);
    flight_send(flight);
}

void flight_begin_stream(struct flight *flight, const char *content_type)
{
    count(flight, 200);
    exchange_stream_begin(flight->exchange, content_type);
    revocation_watch(flight);
}
