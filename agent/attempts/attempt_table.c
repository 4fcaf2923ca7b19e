#include "agent/attempts/attempt_table.h"

#include "agent/attempts/credential.h"
#include "agent/attempts/mpi.h"
#include "agent/attempts/own_program.h"
#include "base/json/read.h"
#include "base/json/write.h"
#include "base/list.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "protocol/http/print.h"
#include "protocol/http/read.h"
#include "protocol/http/update.h"

#include <assert.h>
#include <string.h>

/* These keep a heartbeat well within the size of a request. */
enum { FINISHED_PER_REPORT = 2000, FINISHED_BYTES_PER_REPORT = 1 << 20 };

struct tracked_attempt {
    struct list link;
    struct list waiting_link;
    struct task_spec *spec;     /* until the keeper has it */
    struct task_update *update; /* the last, or NULL */
    uint64_t gpus_ticket;       /* its start waits for that answer of the driver */
    bool has_no_gpus;           /* which is known only of those that this agent started */
    bool is_stopping;
    int64_t grace_ms;
    struct task_status outcome;
    bool is_reported; /* as finished, in the last report */

    struct image_claim *claim; /* NULL for a task without an image */
    bool is_pulling;           /* it has a claim, and the keeper has not been told to start it */
    enum { DIGEST_UNTOLD, DIGEST_REPORTED, DIGEST_TOLD } digest_state;

    char *credential; /* the hash of its token, until the server has that; else NULL */
    bool has_reported_credential;
    char id[];
};

struct attempt_table {
    struct keeper_link *keeper;
    struct accounts *accounts;
    struct gpus *gpus;
    uint64_t gpus_ticket; /* of the latest doubt */
    int64_t log_cap_bytes;
    GHashTable *by_id;
    struct hostfiles *hostfiles;
    struct images *images;
    struct uploads *uploads;
    char *servers, *ca_cert, *program; /* for tasks that call the server */
    struct list all, waiting;
    unsigned ended_count;
    bool has_news;
};

static void stop_waiting(struct tracked_attempt *tracked)
{
    list_remove(&tracked->waiting_link);
    g_clear_pointer(&tracked->spec, task_spec_free);
    g_clear_pointer(&tracked->credential, g_free);
}

static void free_tracked(void *pointer)
{
    struct tracked_attempt *tracked = pointer;
    stop_waiting(tracked);
    list_remove(&tracked->link);
    task_status_clear(&tracked->outcome);
    g_free(tracked->update);
    g_free(tracked);
}

struct attempt_table *attempt_table_new(struct keeper_link *keeper, struct accounts *accounts, struct images *images,
                                        struct uploads *uploads, struct gpus *gpus, int64_t log_cap_bytes,
                                        const struct client_config *client)
{
    struct attempt_table *table = g_new(struct attempt_table, 1);
    *table = (struct attempt_table){.keeper = keeper,
                                    .accounts = accounts,
                                    .gpus = gpus,
                                    .log_cap_bytes = log_cap_bytes,
                                    .images = images,
                                    .uploads = uploads,
                                    .servers = g_strdup(client->servers),
                                    .ca_cert = g_strdup(client->ca_cert),
                                    .program = g_file_read_link("/proc/self/exe", NULL),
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
    g_free(table->servers);
    g_free(table->ca_cert);
    g_free(table->program);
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
    images_sweep(table->images, table->by_id);
    LIST_EACH(struct tracked_attempt, tracked, &table->all, link)
        tracked->claim = images_find_claim(table->images, tracked->id);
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
    if (message->kind == MESSAGE_HOLDS && !tracked->update)
        tracked->update = task_update_decode(message->body);
    if (message->kind == MESSAGE_HOLDS || tracked->outcome.reason)
        return;
    if (!task_status_decode(message->body, &tracked->outcome))
        tracked->outcome.reason = REASON_LOST;
    if (tracked->outcome.reason == REASON_LAUNCH_FAILED && tracked->outcome.message)
        log_warn("attempt %s could not start: %s", tracked->id, tracked->outcome.message);
    log_debug("attempt %s has ended: %s", tracked->id, end_reason_name(tracked->outcome.reason));
    if (!tracked->has_no_gpus && tracked->outcome.reason == REASON_EXITED && tracked->outcome.exit_code != 0)
        table->gpus_ticket = gpus_doubt(table->gpus);
    hostfiles_remove(table->hostfiles, tracked->id);
    table->ended_count++;
    table->has_news = true;
}

/* A heartbeat has such a member only if there is something in it. */
static cJSON *ensure_member(cJSON *heartbeat, const char *key, cJSON *(*make)(void))
{
    cJSON *member = cJSON_GetObjectItemCaseSensitive(heartbeat, key);
    return member ? member : json_put(heartbeat, key, make());
}

static void report_image(struct tracked_attempt *tracked, cJSON *heartbeat)
{
    const char *digest = tracked->claim ? image_claim_digest(tracked->claim) : NULL;
    if (tracked->is_pulling) {
        json_append(ensure_member(heartbeat, "pulling", json_array), json_text(tracked->id));
    } else if (digest && tracked->digest_state != DIGEST_TOLD) {
        json_put_copy(ensure_member(heartbeat, "digests", json_object), tracked->id, json_text(digest));
        tracked->digest_state = DIGEST_REPORTED;
    }
}

void attempt_table_report(struct attempt_table *table, cJSON *heartbeat)
{
    cJSON *running = json_put(heartbeat, "running", json_array());
    cJSON *stopping = json_put(heartbeat, "stopping", json_array());
    cJSON *finished = json_put(heartbeat, "finished", json_array());
    unsigned finished_count = 0;
    size_t finished_bytes = 0;
    g_autoptr(GString) text = g_string_new(NULL);
    LIST_EACH(struct tracked_attempt, tracked, &table->all, link) {
        report_image(tracked, heartbeat);
        if ((tracked->has_reported_credential = tracked->credential))
            json_put_copy(ensure_member(heartbeat, "credentials", json_object), tracked->id,
                          json_text(tracked->credential));
        /* An outcome that must wait its turn is listed as running, or the server would take the attempt for lost. */
        tracked->is_reported = tracked->outcome.reason && finished_count < FINISHED_PER_REPORT &&
                               finished_bytes < FINISHED_BYTES_PER_REPORT;
        if (tracked->is_reported) {
            task_status_print(tracked->id, &tracked->outcome, g_string_truncate(text, 0));
            json_append(finished, cJSON_CreateRaw(text->str));
            finished_count++;
            finished_bytes += text->len;
            continue;
        }
        json_append(running, json_text(tracked->id));
        if (tracked->is_stopping)
            json_append(stopping, json_text(tracked->id));
        if (tracked->update)
            json_append(ensure_member(heartbeat, "updated", json_array),
                        task_update_receipt_json(tracked->id, tracked->update));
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
    tracked->has_no_gpus = !tracked->spec->gpus;
    tracked->gpus_ticket = tracked->has_no_gpus ? 0 : table->gpus_ticket;
    hostfiles_provide(table->hostfiles, tracked->spec);
    const char *program = table->program ? table->program : "berth";
    if (tracked->spec->wants_credential)
        own_program_provide(table->hostfiles, tracked->spec, program);
    if (tracked->spec->mpi_slots)
        mpi_provide(table->hostfiles, tracked->spec, program);
    if (tracked->spec->wants_credential)
        tracked->credential = credential_provide(table->hostfiles, tracked->spec,
                                                 &(struct client_config){table->servers, .ca_cert = table->ca_cert});
    if ((tracked->is_pulling = tracked->spec->image && !tracked->spec->refusal))
        tracked->claim = images_claim(table->images, tracked->spec);
    list_append(&table->waiting, &tracked->waiting_link);
}

static void release_image(struct attempt_table *table, struct tracked_attempt *tracked)
{
    if (tracked->claim)
        images_release(table->images, g_steal_pointer(&tracked->claim));
}

static void pass_on_update(struct attempt_table *table, const struct tracked_attempt *tracked)
{
    if (tracked->update && !tracked->spec)
        channel_send(table->keeper->channel, &(struct message){MESSAGE_UPDATE, tracked->id, .update = tracked->update});
}

/* Its receipt need not wait for the keeper. If the agent dies first, the next reports what the keeper has. */
static void update(struct attempt_table *table, const cJSON *json)
{
    struct tracked_attempt *tracked = g_hash_table_lookup(table->by_id, json_get_text(json, "id", ""));
    if (!tracked)
        return;
    g_free(tracked->update);
    tracked->update = task_update_read(json);
    table->has_news = true;
    pass_on_update(table, tracked);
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
    if (tracked->is_pulling)
        release_image(table, tracked);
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
        if (tracked->has_reported_credential)
            g_clear_pointer(&tracked->credential, g_free);
        if (tracked->digest_state == DIGEST_REPORTED)
            tracked->digest_state = DIGEST_TOLD;
        if (!tracked->is_reported)
            continue;
        channel_send(table->keeper->channel, &(struct message){MESSAGE_ACKNOWLEDGE, tracked->id});
        assert(tracked->outcome.reason != REASON_NONE && table->ended_count > 0);
        table->ended_count--;
        release_image(table, tracked);
        g_hash_table_remove(table->by_id, tracked->id);
    }
    JSON_EACH(order, json_get(answer, "update"))
        update(table, order);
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
        if (tracked->credential || (tracked->claim && !image_claim_is_settled(tracked->claim)))
            continue;
        if (tracked->spec->upload && !uploads_provide(table->uploads, tracked->spec))
            continue;
        if (!accounts_prepare(table->accounts, tracked->spec->user, now_ms) ||
            !gpus_have_answered(table->gpus, tracked->gpus_ticket))
            continue;
        if (tracked->claim) {
            images_assign(table->images, tracked->claim, tracked->spec);
            tracked->is_pulling = false;
            table->has_news = true;
        }
        accounts_assign(table->accounts, tracked->spec);
        gpus_assign(table->gpus, tracked->spec, table->keeper->can_deny_devices);
        if (tracked->spec->mpi_slots)
            mpi_mark_variables(tracked->spec);
        channel_send(table->keeper->channel, &(struct message){MESSAGE_START, tracked->id, .spec = tracked->spec});
        stop_waiting(tracked);
        pass_on_update(table, tracked);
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

bool attempt_table_awaits_answer(const struct attempt_table *table)
{
    LIST_EACH(struct tracked_attempt, tracked, &table->waiting, waiting_link)
        if (tracked->credential)
            return true;
    return false;
}

bool attempt_table_has_news(const struct attempt_table *table)
{
    return table->has_news;
}
