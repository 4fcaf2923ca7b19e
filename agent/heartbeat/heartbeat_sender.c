#include "agent/heartbeat/heartbeat_sender.h"

#include "base/clock.h"
#include "base/json/read.h"
#include "base/json/write.h"
#include "base/log.h"

#include <string.h>

enum {
    INTERVAL_MIN_MS = 10,
    INTERVAL_MAX_MS = 10000,
    /* A server has half an interval to answer, beyond any wait, and twice as long after each failure. */
    PATIENCE_MIN_MS = 500,
    PATIENCE_MAX_MS = 15000,
    RETRY_MIN_MS = 20,
    RETRY_MAX_MS = 2000,
    DOUBLINGS_MAX = 10,
    /* After a batch of starts, news is gathered for about as long as they take. Very short tasks then cost one
     * heartbeat a batch, and half of them are reported while the keeper is still busy with the rest. */
    GATHER_MS_PER_START = 1,
    GATHER_MIN_MS = 4,
    GATHER_MAX_MS = 30,
    /* The least time between heartbeats when a server holds none and has nothing new to say. */
    IDLE_PERIOD_MIN_MS = 100,
    COMPLAINT_PERIOD_MS = 60000,
};

struct pulse {
    struct pulse_parts parts;
    char *path;
    int64_t seq, interval_ms;

    struct client_call *newest;
    bool newest_may_wait;
    int64_t sent_at_ms;
    GPtrArray *overtaken; /* of client_call */

    int64_t retry_at_ms;  /* nothing is sent before */
    int64_t report_at_ms; /* nor before this, unless half of the attempts have ended */
    unsigned failures;    /* in a row */
    bool has_registered, is_described;
    const char *complaint; /* the code of the last failure that was logged */
    int64_t complained_at_ms;
};

static void free_call(void *call)
{
    client_call_free(call);
}

struct pulse *pulse_new(struct pulse_parts parts)
{
    struct pulse *pulse = g_new(struct pulse, 1);
    /* Starting from the clock keeps `seq` rising across restarts with nothing stored. If it does not, a 409 says so. */
    *pulse = (struct pulse){.parts = parts,
                            .path = g_strdup_printf("/v1/nodes/%s/heartbeat", parts.node),
                            .seq = clock_wall_ms(),
                            .interval_ms = INTERVAL_MAX_MS,
                            .overtaken = g_ptr_array_new_with_free_func(free_call)};
    return pulse;
}

void pulse_free(struct pulse *pulse)
{
    if (!pulse)
        return;
    client_call_free(pulse->newest);
    g_ptr_array_unref(pulse->overtaken);
    g_free(pulse->path);
    g_free(pulse);
}

void pulse_overtake(struct pulse *pulse)
{
    if (pulse->newest)
        g_ptr_array_add(pulse->overtaken, g_steal_pointer(&pulse->newest));
}

static int64_t doubled(int64_t first_ms, unsigned times, int64_t most_ms)
{
    return MIN(first_ms << MIN(times, DOUBLINGS_MAX), most_ms);
}

static cJSON *compose(struct pulse *pulse)
{
    const struct pulse_parts *parts = &pulse->parts;
    cJSON *heartbeat = pulse->is_described ? json_object() : cJSON_Duplicate(parts->description, true);
    json_put(heartbeat, "session", json_text(parts->identity->session));
    json_put(heartbeat, "seq", json_integer(++pulse->seq));
    if (parts->identity->cluster && !parts->joins_any_cluster)
        json_put(heartbeat, "cluster", json_text(parts->identity->cluster));
    if (pulse->newest_may_wait)
        json_put(heartbeat, "wait", json_thousandths(pulse->interval_ms));
    holdings_report(parts->holdings, heartbeat);
    return heartbeat;
}

static void send_heartbeat(struct pulse *pulse, int64_t now_ms)
{
    pulse_overtake(pulse);
    pulse->newest_may_wait = pulse->is_described && holdings_ended_count(pulse->parts.holdings) == 0;
    pulse->sent_at_ms = now_ms;
    int64_t patience_ms = doubled(MAX(pulse->interval_ms / 2, PATIENCE_MIN_MS), pulse->failures, PATIENCE_MAX_MS);
    g_autoptr(cJSON) heartbeat = compose(pulse);
    struct client_request request = {.method = "POST",
                                     .path = pulse->path,
                                     .json = heartbeat,
                                     .timeout_ms = patience_ms + (pulse->newest_may_wait ? pulse->interval_ms : 0)};
    pulse->newest = client_start(pulse->parts.client, &request);
}

int64_t pulse_advance(struct pulse *pulse, int64_t now_ms)
{
    const struct holdings *holdings = pulse->parts.holdings;
    if (pulse->newest && !(pulse->newest_may_wait && holdings_have_news(holdings)))
        return INT64_MAX;
    unsigned ended_count = holdings_ended_count(holdings);
    bool has_gathered = ended_count > 0 && ended_count >= holdings_live_count(holdings);
    int64_t due_ms = MAX(pulse->retry_at_ms, has_gathered ? 0 : pulse->report_at_ms);
    if (due_ms > now_ms)
        return due_ms;
    send_heartbeat(pulse, now_ms);
    return INT64_MAX;
}

static void take_cluster(struct pulse *pulse, const char *cluster)
{
    struct error error;
    if (cluster && g_strcmp0(cluster, pulse->parts.identity->cluster) != 0 &&
        !identity_join(pulse->parts.identity, cluster, &error))
        log_warn("%s", error.message);
}

static int64_t choose_report_time_ms(const struct pulse *pulse, const cJSON *answer, int64_t now_ms)
{
    int64_t start_count = cJSON_GetArraySize(json_get(answer, "start"));
    if (start_count > 0)
        return now_ms + CLAMP(start_count * GATHER_MS_PER_START, GATHER_MIN_MS, GATHER_MAX_MS);
    bool was_in_vain =
        pulse->newest_may_wait && !holdings_have_news(pulse->parts.holdings) && !json_first(json_get(answer, "logs"));
    return was_in_vain ? pulse->sent_at_ms + MIN(IDLE_PERIOD_MIN_MS, pulse->interval_ms) : 0;
}

static void take_success(struct pulse *pulse, const cJSON *answer, const char *server, int64_t now_ms)
{
    const struct pulse_parts *parts = &pulse->parts;
    if (!pulse->has_registered || pulse->complaint)
        log_info("node %s is connected to %s", parts->node, server);
    readiness_report(parts->readiness, NULL);
    pulse->has_registered = pulse->is_described = true;
    pulse->failures = 0;
    pulse->complaint = NULL;
    int64_t interval_ms = json_get_thousandths(answer, "interval", INTERVAL_MAX_MS);
    pulse->interval_ms = CLAMP(interval_ms, INTERVAL_MIN_MS, INTERVAL_MAX_MS);
    take_cluster(pulse, json_get_text(answer, "cluster", NULL));
    holdings_take_answer(parts->holdings, answer);
    uploads_take_answer(parts->uploads, answer, server, true);

    pulse->report_at_ms = choose_report_time_ms(pulse, answer, now_ms);
}

static void complain(struct pulse *pulse, const struct error *error, int64_t now_ms)
{
    if (g_strcmp0(pulse->complaint, error->code) == 0 && now_ms - pulse->complained_at_ms < COMPLAINT_PERIOD_MS)
        return;
    pulse->complaint = error->code;
    pulse->complained_at_ms = now_ms;
    readiness_report(pulse->parts.readiness, error->message);
    if (g_str_equal(error->code, "wrong_cluster"))
        log_error("%s; tasks keep running. To move this node to that cluster, stop the agent and delete %s",
                  error->message, pulse->parts.identity->path);
    else
        log_warn("a heartbeat failed, and will be repeated; tasks keep running: %s%s%s", error->field,
                 *error->field ? ": " : "", error->message);
}

/* Returns whether the very next heartbeat can put the refusal right. */
static bool mend(struct pulse *pulse, const struct client_call *call, const struct error *error)
{
    if (g_str_equal(error->code, "stale_heartbeat")) {
        struct bytes body = client_call_body(call);
        g_autoptr(cJSON) answer = cJSON_ParseWithLength(body.data, body.length);
        int64_t seq = json_get_integer(json_get(answer, "error"), "seq", 0);
        pulse->seq = CLAMP(seq, pulse->seq, INT64_MAX / 2);
        return true;
    }
    return g_str_equal(error->code, "unknown_node");
}

static bool is_mistake_in_setup(const struct error *error)
{
    return (error->kind < ERROR_SYSTEM && error->kind != ERROR_CONFLICT) || g_str_equal(error->code, CLIENT_UNTRUSTED);
}

static bool take_failure(struct pulse *pulse, const struct client_call *call, const struct error *error, int64_t now_ms)
{
    if (!pulse->has_registered && is_mistake_in_setup(error))
        return false;
    if (!mend(pulse, call, error) || pulse->failures > 0) {
        complain(pulse, error, now_ms);
        /* The client moves on by itself from a server that is unavailable. */
        if (error->kind != ERROR_UNAVAILABLE)
            client_move_on(pulse->parts.client);
        /* The pauses differ, so that a whole cluster does not come back in step. */
        int64_t pause_ms = doubled(RETRY_MIN_MS, pulse->failures, MIN(RETRY_MAX_MS, pulse->interval_ms / 2));
        pulse->retry_at_ms = now_ms + g_random_int_range((int32_t)pause_ms / 2, (int32_t)pause_ms + 1);
    }
    pulse->failures++;
    pulse->is_described = false;
    return true;
}

static void take_overtaken(struct pulse *pulse)
{
    for (unsigned i = pulse->overtaken->len; i-- > 0;) {
        const struct client_call *call = pulse->overtaken->pdata[i];
        if (!client_call_is_done(call))
            continue;
        g_autoptr(cJSON) answer = NULL;
        struct error ignored;
        if (client_call_result(call, &answer, &ignored))
            uploads_take_answer(pulse->parts.uploads, answer, client_call_server(call), false);
        g_ptr_array_remove_index_fast(pulse->overtaken, i);
    }
}

bool pulse_take_answers(struct pulse *pulse, int64_t now_ms, struct error *error)
{
    take_overtaken(pulse);
    if (!pulse->newest || !client_call_is_done(pulse->newest))
        return true;
    struct client_call *call = g_steal_pointer(&pulse->newest);
    g_autoptr(cJSON) answer = NULL;
    bool goes_on = true;
    if (client_call_result(call, &answer, error))
        take_success(pulse, answer, client_call_server(call), now_ms);
    else
        goes_on = take_failure(pulse, call, error, now_ms);
    client_call_free(call);
    return goes_on;
}
