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
    FAILURE_LOG_PERIOD_MS = 60000,
};

struct heartbeat_sender {
    struct heartbeat_sender_parts parts;
    char *path;
    int64_t seq, interval_ms;

    struct client_call *newest;
    bool newest_may_wait;
    int64_t sent_at_ms;
    GPtrArray *superseded; /* of client_call */

    int64_t retry_at_ms;  /* nothing is sent before */
    int64_t report_at_ms; /* nor before this, unless half of the attempts have ended */
    unsigned failures;    /* in a row */
    bool has_registered, is_described;
    char **images; /* as last sent */
    bool has_told_images;
    const char *logged_failure; /* the code of the last failure that was logged */
    int64_t failure_logged_at_ms;
};

static void free_call(void *call)
{
    client_call_free(call);
}

struct heartbeat_sender *heartbeat_sender_new(struct heartbeat_sender_parts parts)
{
    struct heartbeat_sender *sender = g_new(struct heartbeat_sender, 1);
    /* Starting from the clock keeps `seq` rising across restarts with nothing stored. If it does not, a 409 says so. */
    *sender = (struct heartbeat_sender){.parts = parts,
                                        .path = g_strdup_printf("/v1/nodes/%s/heartbeat", parts.node),
                                        .seq = clock_wall_ms(),
                                        .interval_ms = INTERVAL_MAX_MS,
                                        .superseded = g_ptr_array_new_with_free_func(free_call)};
    return sender;
}

void heartbeat_sender_free(struct heartbeat_sender *sender)
{
    if (!sender)
        return;
    client_call_free(sender->newest);
    g_ptr_array_unref(sender->superseded);
    g_free(sender->path);
    g_strfreev(sender->images);
    g_free(sender);
}

static void supersede(struct heartbeat_sender *sender)
{
    if (sender->newest)
        g_ptr_array_add(sender->superseded, g_steal_pointer(&sender->newest));
}

void heartbeat_sender_restart(struct heartbeat_sender *sender)
{
    supersede(sender);
    sender->is_described = false;
}

static int64_t doubled(int64_t first_ms, unsigned times, int64_t most_ms)
{
    return MIN(first_ms << MIN(times, DOUBLINGS_MAX), most_ms);
}

static cJSON *describe_node(const struct heartbeat_sender_parts *parts)
{
    cJSON *description = cJSON_Duplicate(parts->description, true);
    gpus_describe(parts->gpus, description);
    const char *names[CAPABILITY_COUNT + 1];
    capability_set lacking = images_obstacle(parts->images) ? CAPABILITY_BIT(CAPABILITY_IMAGES) : 0;
    json_put(description, "capabilities", json_texts(capability_names(parts->keeper->capabilities & ~lacking, names)));
    return description;
}

static void report_images(struct heartbeat_sender *sender, cJSON *heartbeat)
{
    const char *const *images = images_recent(sender->parts.images);
    if (!sender->images || !g_strv_equal(images, (const char *const *)sender->images)) {
        g_strfreev(sender->images);
        sender->images = g_strdupv((char **)images);
        sender->has_told_images = false;
    }
    if (!sender->has_told_images || !sender->is_described)
        json_put(heartbeat, "images", json_texts(images));
}

static cJSON *compose(struct heartbeat_sender *sender)
{
    const struct heartbeat_sender_parts *parts = &sender->parts;
    cJSON *heartbeat = sender->is_described ? json_object() : describe_node(parts);
    json_put(heartbeat, "session", json_text(parts->identity->session));
    json_put(heartbeat, "seq", json_integer(++sender->seq));
    if (parts->identity->cluster && !parts->joins_any_cluster)
        json_put(heartbeat, "cluster", json_text(parts->identity->cluster));
    if (sender->newest_may_wait)
        json_put(heartbeat, "wait", json_thousandths(sender->interval_ms));
    report_images(sender, heartbeat);
    attempt_table_report(parts->attempts, heartbeat);
    return heartbeat;
}

static void send_heartbeat(struct heartbeat_sender *sender, int64_t now_ms)
{
    supersede(sender);
    sender->newest_may_wait = sender->is_described && attempt_table_ended_count(sender->parts.attempts) == 0 &&
                              !attempt_table_awaits_answer(sender->parts.attempts);
    sender->sent_at_ms = now_ms;
    int64_t patience_ms = doubled(MAX(sender->interval_ms / 2, PATIENCE_MIN_MS), sender->failures, PATIENCE_MAX_MS);
    g_autoptr(cJSON) heartbeat = compose(sender);
    struct client_request request = {.method = "POST",
                                     .path = sender->path,
                                     .json = heartbeat,
                                     .timeout_ms = patience_ms + (sender->newest_may_wait ? sender->interval_ms : 0)};
    sender->newest = client_start(sender->parts.client, &request);
}

int64_t heartbeat_sender_advance(struct heartbeat_sender *sender, int64_t now_ms)
{
    const struct attempt_table *attempts = sender->parts.attempts;
    if (sender->newest && !(sender->newest_may_wait && attempt_table_has_news(attempts)))
        return INT64_MAX;
    unsigned ended_count = attempt_table_ended_count(attempts);
    bool has_gathered = ended_count > 0 && ended_count >= attempt_table_live_count(attempts);
    int64_t due_ms = MAX(sender->retry_at_ms, has_gathered ? 0 : sender->report_at_ms);
    if (due_ms > now_ms)
        return due_ms;
    send_heartbeat(sender, now_ms);
    return INT64_MAX;
}

static void take_cluster(struct heartbeat_sender *sender, const char *cluster)
{
    struct error error;
    if (cluster && g_strcmp0(cluster, sender->parts.identity->cluster) != 0 &&
        !identity_join(sender->parts.identity, cluster, &error))
        log_warn("%s", error.message);
}

static int64_t choose_report_time_ms(const struct heartbeat_sender *sender, const cJSON *answer, int64_t now_ms)
{
    int64_t start_count = cJSON_GetArraySize(json_get(answer, "start"));
    if (start_count > 0)
        return now_ms + CLAMP(start_count * GATHER_MS_PER_START, GATHER_MIN_MS, GATHER_MAX_MS);
    bool was_idle = sender->newest_may_wait && !attempt_table_has_news(sender->parts.attempts) &&
                    !json_first(json_get(answer, "logs")) && !json_first(json_get(answer, "streams"));
    return was_idle ? sender->sent_at_ms + MIN(IDLE_PERIOD_MIN_MS, sender->interval_ms) : 0;
}

static void take_success(struct heartbeat_sender *sender, const cJSON *answer, const char *server, int64_t now_ms)
{
    const struct heartbeat_sender_parts *parts = &sender->parts;
    if (!sender->has_registered || sender->logged_failure)
        log_info("node %s is connected to %s", parts->node, server);
    readiness_report(parts->readiness, NULL);
    sender->has_registered = sender->is_described = sender->has_told_images = true;
    sender->failures = 0;
    sender->logged_failure = NULL;
    int64_t interval_ms = json_get_thousandths(answer, "interval", INTERVAL_MAX_MS);
    sender->interval_ms = CLAMP(interval_ms, INTERVAL_MIN_MS, INTERVAL_MAX_MS);
    take_cluster(sender, json_get_text(answer, "cluster", NULL));
    attempt_table_take_answer(parts->attempts, answer);
    log_sender_take_answer(parts->logs, answer, server, true);
    carriers_take_answer(parts->carriers, answer, server);

    sender->report_at_ms = choose_report_time_ms(sender, answer, now_ms);
}

static void log_failure(struct heartbeat_sender *sender, const struct error *error, int64_t now_ms)
{
    if (g_strcmp0(sender->logged_failure, error->code) == 0 &&
        now_ms - sender->failure_logged_at_ms < FAILURE_LOG_PERIOD_MS)
        return;
    sender->logged_failure = error->code;
    sender->failure_logged_at_ms = now_ms;
    readiness_report(sender->parts.readiness, error->message);
    if (g_str_equal(error->code, "wrong_cluster"))
        log_error("%s; tasks keep running. To move this node to that cluster, stop the agent and delete %s",
                  error->message, sender->parts.identity->path);
    else
        log_warn("a heartbeat failed, and will be repeated; tasks keep running: %s%s%s", error->field,
                 *error->field ? ": " : "", error->message);
}

/* Returns whether the very next heartbeat can put the refusal right. */
static bool correct_for_refusal(struct heartbeat_sender *sender, const struct client_call *call,
                                const struct error *error)
{
    if (g_str_equal(error->code, "stale_heartbeat")) {
        struct bytes body = client_call_body(call);
        g_autoptr(cJSON) answer = cJSON_ParseWithLength(body.data, body.length);
        int64_t seq = json_get_integer(json_get(answer, "error"), "seq", 0);
        sender->seq = CLAMP(seq, sender->seq, INT64_MAX / 2);
        return true;
    }
    return g_str_equal(error->code, "unknown_node");
}

static bool is_mistake_in_setup(const struct error *error)
{
    return (error->kind < ERROR_SYSTEM && error->kind != ERROR_CONFLICT) || g_str_equal(error->code, CLIENT_UNTRUSTED);
}

static bool take_failure(struct heartbeat_sender *sender, const struct client_call *call, const struct error *error,
                         int64_t now_ms)
{
    if (!sender->has_registered && is_mistake_in_setup(error))
        return false;
    if (!correct_for_refusal(sender, call, error) || sender->failures > 0) {
        log_failure(sender, error, now_ms);
        /* The client moves on by itself from a server that is unavailable. */
        if (error->kind != ERROR_UNAVAILABLE)
            client_move_on(sender->parts.client);
        /* The pauses differ, so that a whole cluster does not come back in step. */
        int64_t pause_ms = doubled(RETRY_MIN_MS, sender->failures, MIN(RETRY_MAX_MS, sender->interval_ms / 2));
        sender->retry_at_ms = now_ms + g_random_int_range((int32_t)pause_ms / 2, (int32_t)pause_ms + 1);
    }
    sender->failures++;
    sender->is_described = false;
    return true;
}

static void take_superseded(struct heartbeat_sender *sender)
{
    for (unsigned i = sender->superseded->len; i-- > 0;) {
        const struct client_call *call = sender->superseded->pdata[i];
        if (!client_call_is_done(call))
            continue;
        g_autoptr(cJSON) answer = NULL;
        struct error ignored;
        if (client_call_result(call, &answer, &ignored)) {
            log_sender_take_answer(sender->parts.logs, answer, client_call_server(call), false);
            carriers_take_answer(sender->parts.carriers, answer, client_call_server(call));
        }
        g_ptr_array_remove_index_fast(sender->superseded, i);
    }
}

bool heartbeat_sender_take_answers(struct heartbeat_sender *sender, int64_t now_ms, struct error *error)
{
    take_superseded(sender);
    if (!sender->newest || !client_call_is_done(sender->newest))
        return true;
    struct client_call *call = g_steal_pointer(&sender->newest);
    g_autoptr(cJSON) answer = NULL;
    bool goes_on = true;
    if (client_call_result(call, &answer, error))
        take_success(sender, answer, client_call_server(call), now_ms);
    else
        goes_on = take_failure(sender, call, error, now_ms);
    client_call_free(call);
    return goes_on;
}
