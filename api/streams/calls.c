#include "api/streams/calls.h"

#include "api/request/node_notices.h"
#include "api/streams/handshake.h"
#include "base/clock.h"
#include "base/json/write.h"
#include "base/stream/message.h"
#include "base/text.h"
#include "service/replica/replica.h"

#include <inttypes.h>
#include <string.h>

/* Each notice lasts twice as long as the one before: nearly 8 s in all. */
enum { FIRST_NOTICE_MS = 250, NOTICES_MAX = 5, REPLY_PATIENCE_MS = 8000 };

static bool check_serving(const struct api *api, struct error *error)
{
    return !api->is_stopping || error_set(error, ERROR_UNAVAILABLE, "this replica is stopping; ask again");
}

void calls_break_off(struct leg *leg)
{
    struct error error;
    error_set(&error, ERROR_UNAVAILABLE, "this replica is stopping; ask again");
    leg_refuse(leg, &error);
}

static void on_hangup(void *leg)
{
    calls_break_off(leg);
}

void calls_take_notice(struct streams *streams, const struct leg_message *notice)
{
    struct error damaged;
    cJSON *json = json_parse(notice->body.data, notice->body.length, &damaged);
    if (json)
        node_notices_add(streams->api->node_notices, notice->node, "streams", json, notice->lifetime_ms);
}

static void send_notice(struct timer *timer)
{
    struct leg *leg = CONTAINER_OF(timer, struct leg, timer);
    if (leg->notice_count == NOTICES_MAX) {
        struct error error;
        error_set_code(&error, ERROR_UNAVAILABLE, "node_unreachable",
                       "the task is on %s, which does not answer; check its agent", leg->node);
        leg_refuse(leg, &error);
        return;
    }
    struct leg_message notice = {LEG_NOTICE, .node = leg->node, .body = stream_bytes(leg->notice),
                                 .lifetime_ms = (int64_t)FIRST_NOTICE_MS << leg->notice_count++};
    timers_set(&leg->streams->api->timers, timer, clock_monotonic_ms() + notice.lifetime_ms);
    legs_relay(leg->streams, NULL, &notice);
    calls_take_notice(leg->streams, &notice);
}

static void call(struct leg *leg, const char *node, cJSON *notice)
{
    struct api *api = leg->request->api;
    g_autofree char *id = g_strdup_printf("%s.%" PRId64, replica_id(api->replica), leg->number);
    json_put(notice, "id", json_text(id));
    leg->node = g_strdup(node);
    leg->notice = stream_control_print(notice);
    leg->timer.fire = send_notice;
    if (api->is_stopping) {
        calls_break_off(leg);
        return;
    }
    exchange_watch(leg->request->exchange, (struct exchange_watcher){on_hangup, NULL, leg});
    timers_set(&api->timers, &leg->timer, 0);
}

void calls_start(struct api_request *request, const char *node, cJSON *notice)
{
    call(leg_create(request, true), node, notice);
}

static void pass_on_reply(struct timer *timer)
{
    struct leg *leg = CONTAINER_OF(timer, struct leg, timer);
    const cJSON *result = json_get(leg->reply, "end"), *refusal = json_get(leg->reply, "error");
    if (result) {
        leg_reply(leg, result);
        return;
    }
    /* The task is about to start, or has just ended, so asking again will do. */
    struct error error;
    if (refusal)
        error_set(&error, ERROR_UNAVAILABLE, "%s", json_get_text(refusal, "message", "the node refuses"));
    else
        error_set_code(&error, ERROR_UNAVAILABLE, "node_unreachable", "the task is on %s, which gave no answer",
                       leg->node);
    leg_refuse(leg, &error);
}

/* A message must not free its leg, so the timer does. */
static void hear_reply(struct leg *leg, const struct leg_message *message)
{
    struct error damaged;
    g_autoptr(cJSON) control =
        stream_is_control(message->body) ? json_parse(message->body.data, message->body.length, &damaged) : NULL;
    if (!leg->reply && (json_get(control, "end") || json_get(control, "error")))
        leg->reply = g_steal_pointer(&control);
    if (leg->reply || message->kind == LEG_CLOSE)
        timers_set(&leg->streams->api->timers, &leg->timer, 0);
}

void calls_ask(struct api_request *request, const char *node, cJSON *notice)
{
    struct leg *leg = leg_create(request, true);
    leg->hear = hear_reply;
    call(leg, node, notice);
}

static void greet(struct leg *leg, const char *peer_replica, int64_t peer)
{
    leg->stage = LEG_ASKING;
    leg->peer_replica = g_strdup(peer_replica);
    leg->peer = peer;
    leg->timer.fire = pass_on_reply;
    timers_set(&leg->streams->api->timers, &leg->timer, clock_monotonic_ms() + REPLY_PATIENCE_MS);
    leg_tell(leg, (struct leg_message){LEG_DATA, .body = {"{}", 2}});
}

void calls_take_join(struct streams *streams, const char *from, const struct leg_message *join)
{
    struct leg *leg = g_hash_table_lookup(streams->legs, &join->to);
    if (!leg || leg->stage != LEG_CALLING || !g_str_equal(leg->node, join->node))
        legs_reject(streams, from, join);
    else if (leg->hear)
        greet(leg, from, join->from);
    else
        leg_open(leg, from, join->from);
}

/* Returns the replica that the id names, for the caller to free. */
static char *read_id(const char *id, int64_t *number, struct error *error)
{
    const char *dot = strchr(id, '.');
    if (dot && text_is_name(id, ".") && g_ascii_string_to_signed(dot + 1, 10, 1, INT64_MAX, number, NULL))
        return g_strndup(id, dot - id);
    error_set(error, ERROR_NOT_FOUND, "there is no such stream; use the `id` that a heartbeat's answer gave");
    return NULL;
}

void calls_serve_node(struct api_request *request)
{
    struct api *api = request->api;
    struct leg_message join = {LEG_JOIN, .node = request->uri.parameters[0]};
    struct error error;
    g_autofree char *replica = NULL;
    if (!handshake_check(request->exchange, &error) || !check_serving(api, &error) ||
        !(replica = read_id(request->uri.parameters[1], &join.to, &error))) {
        api_request_fail(request, &error);
        return;
    }
    struct leg *leg = leg_create(request, false);
    leg_open(leg, replica, join.to);
    join.from = leg->number;
    if (g_str_equal(replica, replica_id(api->replica)))
        calls_take_join(api->streams, replica, &join);
    else
        legs_relay(api->streams, replica, &join);
}
