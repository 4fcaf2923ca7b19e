#include "agent/attempts/attempt_table.h"

#include "agent/attempts/hostfiles.h"
#include "agent/attempts/start_order.h"
#include "base/json/read.h"
#include "base/json/write.h"
#include "base/list.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>

/* Keeps a heartbeat well within the size of a request. */
enum { FINISHED_PER_REPORT = 2000 };

struct holding {
    struct list link;
    struct list waiting_link;
    struct task_spec *spec; /* until the keeper has it */
    char *user;             /* likewise */
    bool is_stopping;
    int64_t grace_ms;
    struct task_status outcome;
    bool is_reported; /* as finished, in the last report */
    char attempt[];
};

struct holdings {
    struct keeper_link *keeper;
    struct accounts *accounts;
    int64_t log_cap_bytes;
    GHashTable *by_attempt;
    struct hostfiles *hostfiles;
    struct list all, waiting;
    unsigned ended_count;
    bool have_news;
};

static void stop_waiting(struct holding *holding)
{
    list_remove(&holding->waiting_link);
    g_clear_pointer(&holding->spec, task_spec_free);
    g_clear_pointer(&holding->user, g_free);
}

static void free_holding(void *pointer)
{
    struct holding *holding = pointer;
    stop_waiting(holding);
    list_remove(&holding->link);
    task_status_clear(&holding->outcome);
    g_free(holding);
}

struct holdings *holdings_new(struct keeper_link *keeper, struct accounts *accounts, int64_t log_cap_bytes)
{
    struct holdings *holdings = g_new(struct holdings, 1);
    *holdings = (struct holdings){.keeper = keeper,
                                  .accounts = accounts,
                                  .log_cap_bytes = log_cap_bytes,
                                  .by_attempt = g_hash_table_new_full(text_hash, g_str_equal, NULL, free_holding)};
    const struct account *common = accounts_common(accounts);
    holdings->hostfiles = hostfiles_new(keeper->data_dir, !(common && common->is_own));
    list_init(&holdings->all);
    list_init(&holdings->waiting);
    return holdings;
}

void holdings_free(struct holdings *holdings)
{
    if (!holdings)
        return;
    g_hash_table_unref(holdings->by_attempt);
    hostfiles_free(holdings->hostfiles);
    g_free(holdings);
}

void holdings_clear(struct holdings *holdings)
{
    g_hash_table_remove_all(holdings->by_attempt);
    holdings->ended_count = 0;
    holdings->have_news = true;
}

void holdings_tidy(struct holdings *holdings)
{
    hostfiles_sweep(holdings->hostfiles, holdings->by_attempt);
}

static struct holding *hold(struct holdings *holdings, const char *attempt)
{
    struct holding *holding = g_hash_table_lookup(holdings->by_attempt, attempt);
    if (holding)
        return holding;
    size_t size = strlen(attempt) + 1;
    holding = g_malloc0(sizeof *holding + size);
    memcpy(holding->attempt, attempt, size);
    g_hash_table_insert(holdings->by_attempt, holding->attempt, holding);
    list_append(&holdings->all, &holding->link);
    holdings->have_news = true;
    return holding;
}

void holdings_take_message(struct holdings *holdings, const struct message *message)
{
    if (message->kind != MESSAGE_HOLDS && message->kind != MESSAGE_ENDED)
        return;
    struct holding *holding = hold(holdings, message->attempt);
    if (message->kind == MESSAGE_HOLDS || holding->outcome.reason)
        return;
    if (!task_status_decode(message->body, &holding->outcome))
        holding->outcome.reason = REASON_LOST;
    if (holding->outcome.reason == REASON_LAUNCH_FAILED && holding->outcome.message)
        log_warn("attempt %s could not start: %s", holding->attempt, holding->outcome.message);
    log_debug("attempt %s has ended: %s", holding->attempt, end_reason_name(holding->outcome.reason));
    hostfiles_remove(holdings->hostfiles, holding->attempt);
    holdings->ended_count++;
    holdings->have_news = true;
}

static cJSON *report_of(const struct holding *holding)
{
    const struct task_status *outcome = &holding->outcome;
    cJSON *report = json_object();
    json_put(report, "id", json_text(holding->attempt));
    json_put(report, "reason", json_text(end_reason_name(outcome->reason)));
    if (outcome->exit_code != NO_EXIT_CODE)
        json_put(report, "exit_code", json_integer(outcome->exit_code));
    if (outcome->signal)
        json_put(report, "signal", json_integer(outcome->signal));
    if (outcome->peak_memory_bytes)
        json_put(report, "peak_memory", json_integer(outcome->peak_memory_bytes));
    if (outcome->is_outage)
        json_put(report, "outage", json_bool(true));
    if (outcome->message)
        json_put(report, "message", json_text(outcome->message));
    return report;
}

void holdings_report(struct holdings *holdings, cJSON *heartbeat)
{
    cJSON *running = json_put(heartbeat, "running", json_array());
    cJSON *stopping = json_put(heartbeat, "stopping", json_array());
    cJSON *finished = json_put(heartbeat, "finished", json_array());
    unsigned finished_count = 0;
    LIST_EACH(struct holding, holding, &holdings->all, link) {
        /* An outcome that must wait its turn is listed as running, or the server would take the attempt for lost. */
        holding->is_reported = holding->outcome.reason && finished_count < FINISHED_PER_REPORT;
        if (holding->is_reported) {
            json_append(finished, report_of(holding));
            finished_count++;
            continue;
        }
        json_append(running, json_text(holding->attempt));
        if (holding->is_stopping)
            json_append(stopping, json_text(holding->attempt));
    }
    holdings->have_news = finished_count < holdings->ended_count;
}

static const char *attempt_of(const cJSON *spec)
{
    const char *attempt = json_get_text(spec, "id", "");
    if (task_spec_is_attempt_id(attempt))
        return attempt;
    log_error("the server sent an order for \"%s\", which is not an attempt's id", attempt);
    return NULL;
}

static void start(struct holdings *holdings, const cJSON *json)
{
    const char *attempt = attempt_of(json);
    if (!attempt || g_hash_table_contains(holdings->by_attempt, attempt))
        return;
    log_debug("starting attempt %s", attempt);
    struct holding *holding = hold(holdings, attempt);
    holding->spec = start_order_read(json, holdings->log_cap_bytes);
    holding->user = g_strdup(json_get_text(json, "user", ""));
    hostfiles_provide(holdings->hostfiles, json_get_text(json, "job", ""), holding->spec);
    list_append(&holdings->waiting, &holding->waiting_link);
}

static void stop(struct holdings *holdings, const cJSON *json)
{
    const char *attempt = attempt_of(json);
    if (!attempt)
        return;
    struct holding *holding = hold(holdings, attempt);
    int64_t asked_ms = json_get_thousandths(json, "kill_grace", 0);
    int64_t grace_ms = CLAMP(asked_ms, 0, UNITS_DURATION_MAX_MS);
    if (holding->is_stopping && holding->grace_ms <= grace_ms)
        return;
    log_debug("stopping attempt %s", attempt);
    holding->is_stopping = holdings->have_news = true;
    holding->grace_ms = grace_ms;
    /* The keeper ends an attempt that it has never had. */
    stop_waiting(holding);
    if (!holding->outcome.reason)
        channel_send(holdings->keeper->channel,
                     &(struct message){MESSAGE_STOP, attempt, .reason = json_get_text(json, "reason", NULL),
                                       .grace_ms = grace_ms});
}

void holdings_take_answer(struct holdings *holdings, const cJSON *answer)
{
    LIST_EACH(struct holding, holding, &holdings->all, link) {
        if (!holding->is_reported)
            continue;
        channel_send(holdings->keeper->channel, &(struct message){MESSAGE_ACKNOWLEDGE, holding->attempt});
        holdings->ended_count--;
        g_hash_table_remove(holdings->by_attempt, holding->attempt);
    }
    JSON_EACH(spec, json_get(answer, "stop"))
        stop(holdings, spec);
    hostfiles_take_gangs(holdings->hostfiles, json_get(answer, "gangs"));
    JSON_EACH(spec, json_get(answer, "start"))
        start(holdings, spec);
}

int64_t holdings_advance(struct holdings *holdings, int64_t now_ms)
{
    accounts_collect(holdings->accounts, now_ms);
    LIST_EACH(struct holding, holding, &holdings->waiting, waiting_link) {
        if (!accounts_prepare(holdings->accounts, holding->user, now_ms))
            continue;
        start_order_set_account(holding->spec, holdings->accounts, holding->user);
        channel_send(holdings->keeper->channel,
                     &(struct message){MESSAGE_START, holding->attempt, .spec = holding->spec});
        stop_waiting(holding);
    }
    return accounts_due_ms(holdings->accounts);
}

bool holdings_is_waiting(const struct holdings *holdings, const char *attempt)
{
    const struct holding *holding = g_hash_table_lookup(holdings->by_attempt, attempt);
    return holding && holding->spec;
}

unsigned holdings_live_count(const struct holdings *holdings)
{
    return g_hash_table_size(holdings->by_attempt) - holdings->ended_count;
}

unsigned holdings_ended_count(const struct holdings *holdings)
{
    return holdings->ended_count;
}

bool holdings_have_news(const struct holdings *holdings)
{
    return holdings->have_news;
}
