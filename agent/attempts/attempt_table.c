#include "agent/attempts/attempt_table.h"

#include "agent/attempts/hostfiles.h"
#include "base/json/read.h"
#include "base/json/write.h"
#include "base/list.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "protocol/http/print.h"
#include "protocol/http/read.h"

#include <assert.h>
#include <string.h>

/* Keeps a heartbeat well within the size of a request. */
enum { FINISHED_PER_REPORT = 2000 };

struct tracked_attempt {
    struct list link;
    struct list waiting_link;
    struct task_spec *spec; /* until the keeper has it */
    bool is_stopping;
    int64_t grace_ms;
    struct task_status outcome;
    bool is_reported; /* as finished, in the last report */
    char id[];
};

struct attempt_table {
    struct keeper_link *keeper;
    struct accounts *accounts;
    int64_t log_cap_bytes;
    GHashTable *by_id;
    struct hostfiles *hostfiles;
    struct list all, waiting;
    unsigned ended_count;
    bool has_news;
};

static void stop_waiting(struct tracked_attempt *tracked)
{
    list_remove(&tracked->waiting_link);
    g_clear_pointer(&tracked->spec, task_spec_free);
}

static void free_tracked(void *pointer)
{
    struct tracked_attempt *tracked = pointer;
    stop_waiting(tracked);
    list_remove(&tracked->link);
    task_status_clear(&tracked->outcome);
    g_free(tracked);
}

struct attempt_table *attempt_table_new(struct keeper_link *keeper, struct accounts *accounts, int64_t log_cap_bytes)
{
    struct attempt_table *table = g_new(struct attempt_table, 1);
    *table = (struct attempt_table){.keeper = keeper,
                                    .accounts = accounts,
                                    .log_cap_bytes = log_cap_bytes,
                                    .by_id = g_hash_table_new_full(text_hash, g_str_equal, NULL, free_tracked)};
    const struct unix_account *common = accounts_common(accounts);
    table->hostfiles = hostfiles_new(keeper->data_dir, !(common && common->is_own));
    list_init(&table->all);
    list_init(&table->waiting);
    return table;
}

void attempt_table_free(struct attempt_table *table)
{
    if (!table)
        return;
    g_hash_table_unref(table->by_id);
    hostfiles_free(table->hostfiles);
    g_free(table);
}

void attempt_table_clear(struct attempt_table *table)
{
    g_hash_table_remove_all(table->by_id);
    table->ended_count = 0;
    table->has_news = true;
}

void attempt_table_tidy(struct attempt_table *table)
{
    hostfiles_sweep(table->hostfiles, table->by_id);
}

static struct tracked_attempt *track(struct attempt_table *table, const char *attempt)
{
    struct tracked_attempt *tracked = g_hash_table_lookup(table->by_id, attempt);
    if (tracked)
        return tracked;
    size_t size = strlen(attempt) + 1;
    tracked = g_malloc0(sizeof *tracked + size);
    memcpy(tracked->id, attempt, size);
    g_hash_table_insert(table->by_id, tracked->id, tracked);
    list_append(&table->all, &tracked->link);
    table->has_news = true;
    return tracked;
}

void attempt_table_take_message(struct attempt_table *table, const struct message *message)
{
    if (message->kind != MESSAGE_HOLDS && message->kind != MESSAGE_ENDED)
        return;
    struct tracked_attempt *tracked = track(table, message->attempt);
    if (message->kind == MESSAGE_HOLDS || tracked->outcome.reason)
        return;
    if (!task_status_decode(message->body, &tracked->outcome))
        tracked->outcome.reason = REASON_LOST;
    if (tracked->outcome.reason == REASON_LAUNCH_FAILED && tracked->outcome.message)
        log_warn("attempt %s could not start: %s", tracked->id, tracked->outcome.message);
    log_debug("attempt %s has ended: %s", tracked->id, end_reason_name(tracked->outcome.reason));
    hostfiles_remove(table->hostfiles, tracked->id);
    table->ended_count++;
    table->has_news = true;
}

void attempt_table_report(struct attempt_table *table, cJSON *heartbeat)
{
    cJSON *running = json_put(heartbeat, "running", json_array());
    cJSON *stopping = json_put(heartbeat, "stopping", json_array());
    cJSON *finished = json_put(heartbeat, "finished", json_array());
    unsigned finished_count = 0;
    g_autoptr(GString) text = g_string_new(NULL);
    LIST_EACH(struct tracked_attempt, tracked, &table->all, link) {
        /* An outcome that must wait its turn is listed as running, or the server would take the attempt for lost. */
        tracked->is_reported = tracked->outcome.reason && finished_count < FINISHED_PER_REPORT;
        if (tracked->is_reported) {
            task_status_print(tracked->id, &tracked->outcome, g_string_truncate(text, 0));
            json_append(finished, cJSON_CreateRaw(text->str));
            finished_count++;
            continue;
        }
        json_append(running, json_text(tracked->id));
        if (tracked->is_stopping)
            json_append(stopping, json_text(tracked->id));
    }
    table->has_news = finished_count < table->ended_count;
}

static const char *attempt_of(const cJSON *spec)
{
    const char *attempt = json_get_text(spec, "id", "");
    if (task_spec_is_attempt_id(attempt))
        return attempt;
    log_error("the server sent an order for \"%s\", which is not an attempt's id", attempt);
    return NULL;
}

static void start(struct attempt_table *table, const cJSON *json)
{
    const char *attempt = attempt_of(json);
    if (!attempt || g_hash_table_contains(table->by_id, attempt))
        return;
    log_debug("starting attempt %s", attempt);
    struct tracked_attempt *tracked = track(table, attempt);
    tracked->spec = task_spec_read(json);
    tracked->spec->log_cap_bytes = table->log_cap_bytes;
    hostfiles_provide(table->hostfiles, tracked->spec);
    list_append(&table->waiting, &tracked->waiting_link);
}

static void stop(struct attempt_table *table, const cJSON *json)
{
    const char *attempt = attempt_of(json);
    if (!attempt)
        return;
    struct tracked_attempt *tracked = track(table, attempt);
    int64_t asked_ms = json_get_thousandths(json, "kill_grace", 0);
    int64_t grace_ms = CLAMP(asked_ms, 0, UNITS_DURATION_MAX_MS);
    if (tracked->is_stopping && tracked->grace_ms <= grace_ms)
        return;
    log_debug("stopping attempt %s", attempt);
    tracked->is_stopping = table->has_news = true;
    tracked->grace_ms = grace_ms;
    /* The keeper ends an attempt that it has never had. */
    stop_waiting(tracked);
    if (!tracked->outcome.reason)
        channel_send(table->keeper->channel,
                     &(struct message){MESSAGE_STOP, attempt, .reason = json_get_text(json, "reason", NULL),
                                       .grace_ms = grace_ms});
}

void attempt_table_take_answer(struct attempt_table *table, const cJSON *answer)
{
    LIST_EACH(struct tracked_attempt, tracked, &table->all, link) {
        if (!tracked->is_reported)
            continue;
        channel_send(table->keeper->channel, &(struct message){MESSAGE_ACKNOWLEDGE, tracked->id});
        assert(tracked->outcome.reason != REASON_NONE && table->ended_count > 0);
        table->ended_count--;
        g_hash_table_remove(table->by_id, tracked->id);
    }
    JSON_EACH(spec, json_get(answer, "stop"))
        stop(table, spec);
    hostfiles_take_gangs(table->hostfiles, json_get(answer, "gangs"));
    JSON_EACH(spec, json_get(answer, "start"))
        start(table, spec);
}

int64_t attempt_table_advance(struct attempt_table *table, int64_t now_ms)
{
    accounts_collect(table->accounts, now_ms);
    LIST_EACH(struct tracked_attempt, tracked, &table->waiting, waiting_link) {
        if (!accounts_prepare(table->accounts, tracked->spec->user, now_ms))
            continue;
        accounts_assign(table->accounts, tracked->spec);
        channel_send(table->keeper->channel, &(struct message){MESSAGE_START, tracked->id, .spec = tracked->spec});
        stop_waiting(tracked);
    }
    return accounts_due_ms(table->accounts);
}

bool attempt_table_is_waiting(const struct attempt_table *table, const char *attempt)
{
    const struct tracked_attempt *tracked = g_hash_table_lookup(table->by_id, attempt);
    return tracked && tracked->spec;
}

unsigned attempt_table_live_count(const struct attempt_table *table)
{
    assert(table->ended_count <= g_hash_table_size(table->by_id));
    return g_hash_table_size(table->by_id) - table->ended_count;
}

unsigned attempt_table_ended_count(const struct attempt_table *table)
{
    return table->ended_count;
}

bool attempt_table_has_news(const struct attempt_table *table)
{
    return table->has_news;
}
