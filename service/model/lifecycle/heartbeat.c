#include "service/model/lifecycle/heartbeat.h"

#include <sodium.h>
#include <string.h>

#include "base/text.h"
#include "service/model/core/changes.h"
#include "service/model/core/kinds.h"
#include "service/model/job/details.h"
#include "service/model/job/refresh.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/lifecycle/nodes.h"
#include "service/model/lifecycle/tasks.h"
#include "service/model/task/attempt.h"
#include "service/model/task/counting.h"
#include "service/model/task/ports.h"
#include "service/model/task/suspect.h"
#include "service/model/user/token.h"

/* A heartbeat visits all of its node's attempts anyway, so searching a few costs less than the table's cache misses. */
static struct attempt *find_on(const struct model *model, const struct node *node, const char *text)
{
    enum { FEW = 16 };
    struct id id;
    if (!id_parse(text, &id))
        return NULL;
    if (node->attempt_count > FEW) {
        struct attempt *attempt = attempt_find(model, id);
        return attempt && attempt->node == node ? attempt : NULL;
    }
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        if (id_equal(attempt->id, id))
            return attempt;
    return NULL;
}

/* Gives the node's live attempts among `ids` a new mark, and returns it. The other ids go to `strays`, if wanted. */
static uint64_t mark(struct model *model, const struct node *node, const char **ids, GPtrArray **strays)
{
    model->last_mark++;
    for (; ids && *ids; ids++) {
        struct attempt *attempt = find_on(model, node, *ids);
        if (attempt) {
            attempt->mark = model->last_mark;
        } else if (strays) {
            *strays = *strays ? *strays : g_ptr_array_new();
            g_ptr_array_add(*strays, (gpointer)*ids);
        }
    }
    return model->last_mark;
}

static bool is_new_session(const struct node *node, const struct heartbeat *beat)
{
    return beat->session && g_strcmp0(beat->session, node->session) != 0;
}

static bool is_stale(const struct node *node, const struct heartbeat *beat)
{
    return beat->sequence >= 0 && beat->sequence <= node->sequence;
}

bool heartbeat_check(const struct model *model, const struct heartbeat *beat, struct error *error)
{
    const struct node *node = node_find(model, beat->name);
    if (!node)
        return beat->resources ||
               error_set_code(error, ERROR_CONFLICT, "unknown_node",
                              "node '%s' is not registered; send its `resources` to register it", beat->name);
    if (is_new_session(node, beat))
        return node->lost || !node->session ||
               error_set_code(error, ERROR_CONFLICT, "name_in_use",
                              "another agent is alive under the name '%s'; choose another --name, or delete the node",
                              beat->name);
    if (is_stale(node, beat))
        return error_set_code(error, ERROR_CONFLICT, "stale_heartbeat",
                              "seq %" G_GINT64_FORMAT " is not above %" G_GINT64_FORMAT
                              ", the last one known; send a higher one",
                              beat->sequence, node->sequence);
    return true;
}

static bool describes_labels(const struct heartbeat *beat)
{
    return beat->has_labels || beat->capabilities || beat->resources;
}

/* The node's labels after the heartbeat. Capabilities come with the resources, so an agent that sends those alone is of
 * a release that has none. */
static struct labels *described_labels(const struct node *node, const struct heartbeat *beat)
{
    const struct label *given = beat->has_labels ? beat->labels : node->labels->items;
    size_t given_count = beat->has_labels ? beat->label_count : node->labels->count, count = 0;
    g_autofree struct label *labels = g_new(struct label, given_count + 2);
    for (size_t index = 0; index < given_count; index++)
        if (!label_is_hidden(given[index].name))
            labels[count++] = given[index];
    const char **capabilities = beat->capabilities || beat->resources
                                    ? beat->capabilities
                                    : (const char **)labels_find(node->labels, LABEL_CAPABILITY);
    if (capabilities && capabilities[0])
        labels[count++] = (struct label){.name = LABEL_CAPABILITY, .values = capabilities, .is_list = true};
    const struct resources *capacity = beat->resources ? beat->resources : &node->capacity;
    char texts[RESOURCE_FIRST_CUSTOM][LABEL_SIZE_VALUE_SIZE];
    const char *size[RESOURCE_FIRST_CUSTOM + 1] = {NULL}, **next = size;
    BITS_EACH(kind, LABEL_SIZE_KINDS)
        *next++ = label_size_value(kind, capacity->amount[kind], texts[kind]);
    labels[count++] = (struct label){.name = LABEL_SIZE, .values = size, .is_list = true};
    return labels_create(labels, count, node->name);
}

static bool has_other_images(const struct node *node, const struct heartbeat *beat)
{
    return beat->images &&
           (node->images ? !g_strv_equal((const char *const *)node->images, beat->images) : beat->images[0] != NULL);
}

static bool description_differs(const struct node *node, const struct heartbeat *beat)
{
    if (node->lost || is_new_session(node, beat) || (beat->address && g_strcmp0(beat->address, node->address) != 0) ||
        (beat->version && g_strcmp0(beat->version, node->version) != 0) ||
        (beat->only_users && !node_has_only_users(node, beat->only_users)) || has_other_images(node, beat) ||
        (beat->resources && !node_has_gpu_report(node, &beat->gpus)) ||
        (beat->resources && memcmp(beat->resources, &node->capacity, sizeof node->capacity) != 0))
        return true;
    if (!describes_labels(beat))
        return false;
    struct labels *labels = described_labels(node, beat);
    bool differ = !g_string_equal(labels->encoded, node->labels->encoded);
    labels_destroy(labels);
    return differ;
}

static void hear(struct model *model, struct node *node, const struct heartbeat *beat)
{
    if (beat->sequence >= 0)
        node->sequence = beat->sequence;
    node_hear(model, node);
}

static bool runs_undisturbed(const struct attempt *attempt)
{
    return attempt->started_at_ms && attempt->stop_reason == REASON_NONE;
}

struct node *heartbeat_confirm(struct model *model, const struct heartbeat *beat)
{
    struct node *node = node_find(model, beat->name);
    if (!node || beat->finished_count > 0 || beat->digests || beat->credentials || is_stale(node, beat) ||
        description_differs(node, beat))
        return NULL;
    g_autoptr(GPtrArray) strays = NULL;
    uint64_t listed = mark(model, node, beat->running, &strays);
    if (strays)
        return NULL;
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        if (!runs_undisturbed(attempt) || (beat->running && attempt->mark != listed))
            return NULL;
    g_autoptr(GPtrArray) outdated = update_find_outdated(model, node, beat->updated, beat->updated_count);
    if (outdated)
        return NULL;
    hear(model, node, beat);
    return node;
}

static void replace_text(char **text, const char *given)
{
    if (given) {
        g_free(*text);
        *text = g_strdup(given);
    }
}

static void take_description(struct model *model, struct node *node, const struct heartbeat *beat)
{
    node_uncount(model, node);
    node->lost = false;
    if (is_new_session(node, beat))
        node->sequence = -1;
    replace_text(&node->session, beat->session);
    replace_text(&node->version, beat->version);
    if (beat->address)
        node_set_address(node, beat->address);
    if (beat->resources && resources_present(beat->resources) != resources_present(&node->capacity))
        kinds_request_review(model);
    if (beat->resources) {
        node->capacity = *beat->resources;
        node_set_gpu_report(node, &beat->gpus);
    }
    if (beat->only_users)
        node_set_only_users(node, beat->only_users);
    if (has_other_images(node, beat)) {
        g_strfreev(node->images);
        node->images = beat->images[0] ? g_strdupv((char **)beat->images) : NULL;
    }
    if (describes_labels(beat))
        node_set_labels(node, described_labels(node, beat));
    node_finish_change(model, node);
}

/* The node's reason counts where only the node can know it, such as an exit or a lack of memory. An attempt that was
 * told to stop ends for the reason of that order. The exception is a gang's member that ran and was lost: that loss may
 * be what broke the gang. */
static enum end_reason decide_reason(const struct attempt *attempt, enum end_reason reported, bool ran)
{
    if (reported >= REASON_EXITED && reported <= REASON_UNHEALTHY)
        return reported;
    if (reported == REASON_LOST && attempt->stop_reason == REASON_GANG_BROKEN && (ran || attempt->started_at_ms))
        return reported;
    if (attempt->stop_reason != REASON_NONE)
        return attempt->stop_reason;
    return reported == REASON_NONE ? REASON_EXITED : REASON_LOST;
}

static void take_digests(struct model *model, const struct node *node, const char **pairs)
{
    for (; pairs && *pairs; pairs += 2) {
        struct attempt *attempt = find_on(model, node, pairs[0]);
        if (attempt && !attempt->image_digest) {
            attempt_set_image_digest(attempt, pairs[1]);
            task_changed(model, attempt->task);
        }
    }
}

/* A node cancels an attempt by itself only when the client that gave it its input has gone. */
static bool was_abandoned(const struct attempt *attempt, enum end_reason reported)
{
    if (reported != REASON_CANCELLED || attempt->stop_reason != REASON_NONE)
        return false;
    g_autoptr(job_details_t) details = job_details(attempt->task->job);
    return details->input != 0;
}

static void take_credentials(struct model *model, const struct node *node, const char **pairs)
{
    for (; pairs && *pairs; pairs += 2) {
        const struct attempt *attempt = find_on(model, node, pairs[0]);
        g_autoptr(job_details_t) details = attempt ? attempt_details(attempt) : NULL;
        unsigned char hash[TOKEN_HASH_SIZE] = {0};
        sodium_hex2bin(hash, sizeof hash, pairs[1], strlen(pairs[1]), NULL, NULL, NULL);
        const struct job *job = attempt ? attempt->task->job : NULL;
        if (job && (job->settings.credential || (details->mpi && attempt->task->index == 0)))
            token_give_to_attempt(model, attempt->id, job->id, job->account->user, job->settings.credential, hash);
    }
}

static bool take_finished(struct model *model, struct node *node, const struct heartbeat *beat)
{
    bool changed = false;
    for (size_t index = 0; index < beat->finished_count; index++) {
        struct attempt *attempt = find_on(model, node, beat->finished[index].id);
        if (!attempt)
            continue;
        struct task_status outcome = beat->finished[index].outcome;
        bool ran = outcome.reason != REASON_LAUNCH_FAILED && (outcome.exit_code != NO_EXIT_CODE || outcome.signal);
        if (was_abandoned(attempt, outcome.reason))
            job_cancel(model, attempt->task->job);
        outcome.reason = decide_reason(attempt, outcome.reason, ran);
        if (ran && !attempt->started_at_ms)
            attempt->started_at_ms = attempt->assigned_at_ms; /* it came and went between two heartbeats */
        attempt_end(model, attempt, &outcome);
        changed = true;
    }
    return changed;
}

/* Why its node must not be told to start it, or NULL. An agent may have been replaced by an older one since. */
static const char *obstacle_to_start(const struct attempt *attempt)
{
    if (request_lacks_capability(attempt->request, attempt->node->labels))
        return "its node's agent is now too old for it";
    return ports_are_lacking(attempt) ? "its node has no free port" : NULL;
}

/* For a live attempt that the node did not list. Returns whether anything stored has changed. */
static bool take_absence(struct model *model, struct attempt *attempt, int64_t node_timeout_ms)
{
    if (attempt->started_at_ms) {
        bool stopped = attempt->stop_reason != REASON_NONE;
        attempt_end(model, attempt,
                    &(struct task_status){stopped ? attempt->stop_reason : REASON_LOST, NO_EXIT_CODE,
                                          .message = stopped ? NULL : "its node no longer holds it"});
        return true;
    }
    if (attempt->stop_reason == REASON_NONE && obstacle_to_start(attempt)) {
        attempt_end(model, attempt,
                    &(struct task_status){REASON_LAUNCH_FAILED, NO_EXIT_CODE, .message = obstacle_to_start(attempt)});
        return true;
    }
    if (!attempt->omitted_since_ms)
        attempt->omitted_since_ms = model->now_ms;
    if (attempt->stop_reason != REASON_NONE || model->now_ms - attempt->omitted_since_ms < node_timeout_ms)
        return false;
    attempt_stop(model, attempt, REASON_LOST);
    return true;
}

/* A start may show that the job runs on other nodes than its suspect ones. */
static void note_start(struct model *model, struct job *job)
{
    if (suspect_count_undecided(job) == 0)
        return;
    task_resolve_undecided(model, job, false);
    job_refresh(model, job);
}

/* Returns whether that is a change. */
static bool set_pulling(struct model *model, struct attempt *attempt, bool is_pulling)
{
    if (attempt->is_pulling == is_pulling)
        return false;
    attempt->is_pulling = is_pulling;
    attempt->omitted_since_ms = 0;
    task_changed(model, attempt->task);
    return true;
}

static bool take_running(struct model *model, struct node *node, const struct heartbeat *beat, int64_t node_timeout_ms)
{
    bool changed = false;
    uint64_t listed = mark(model, node, beat->running, NULL), pulling = mark(model, node, beat->pulling, NULL);
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node) {
        changed |= set_pulling(model, attempt, attempt->mark == pulling && !attempt->started_at_ms);
        if (attempt->mark == pulling)
            continue;
        if (attempt->mark != listed) {
            changed |= take_absence(model, attempt, node_timeout_ms);
        } else if (!attempt->started_at_ms) {
            attempt->started_at_ms = model->now_ms;
            task_changed(model, attempt->task);
            note_start(model, attempt->task->job);
            changed = true;
        }
    }
    return changed;
}

struct node *heartbeat_apply(struct model *model, const struct heartbeat *beat, int64_t node_timeout_ms)
{
    struct node *node = node_find(model, beat->name);
    if (!node || description_differs(node, beat)) {
        node = node ? node : node_add(model, beat->name);
        take_description(model, node, beat);
    }
    hear(model, node, beat);

    enum node_state before = node_state(node);
    take_digests(model, node, beat->digests);
    take_credentials(model, node, beat->credentials);
    bool changed = take_finished(model, node, beat);
    if (beat->running)
        changed |= take_running(model, node, beat, node_timeout_ms);
    if (changed && beat->sequence >= 0)
        changes_note(model, RECORD_NODE, node, &node->stored);
    if (node_state(node) != before)
        ANNOUNCE(model, node_changed, node);
    return node;
}

void node_lose(struct model *model, struct node *node)
{
    if (node->lost)
        return;
    node_uncount(model, node);
    node->lost = true;
    node_finish_change(model, node);
    struct task_status lost = {REASON_LOST, NO_EXIT_CODE, .message = "its node stopped sending heartbeats"};
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        attempt_end(model, attempt, &lost);
}

static void add_order(GPtrArray **orders, struct attempt *attempt)
{
    *orders = *orders ? *orders : g_ptr_array_new();
    g_ptr_array_add(*orders, attempt);
}

static bool has_unseen(const GPtrArray *strays, const char **stopping)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(text_hash, g_str_equal);
    for (; stopping && *stopping; stopping++)
        g_hash_table_add(seen, (gpointer)*stopping);
    for (guint index = 0; index < strays->len; index++)
        if (!g_hash_table_contains(seen, strays->pdata[index]))
            return true;
    return false;
}

struct orders heartbeat_orders(struct model *model, struct node *node, const struct heartbeat *beat)
{
    struct orders orders = {0};
    mark(model, node, beat->running, &orders.strays);
    uint64_t seen = mark(model, node, beat->stopping, NULL);
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node) {
        if (attempt->stop_reason != REASON_NONE) {
            add_order(&orders.stop, attempt);
            orders.urgent |= attempt->mark != seen;
        } else if (!attempt->started_at_ms && !attempt->is_pulling && !orders.strays && !obstacle_to_start(attempt)) {
            add_order(&orders.start, attempt);
            orders.urgent = true;
        }
    }
    orders.update = update_find_outdated(model, node, beat->updated, beat->updated_count);
    orders.urgent |= orders.update != NULL;
    orders.urgent |= orders.strays && has_unseen(orders.strays, beat->stopping);
    return orders;
}

void orders_release(struct orders *orders)
{
    g_clear_pointer(&orders->start, g_ptr_array_unref);
    g_clear_pointer(&orders->stop, g_ptr_array_unref);
    g_clear_pointer(&orders->update, g_ptr_array_unref);
    g_clear_pointer(&orders->strays, g_ptr_array_unref);
}
