#include "service/model/model.h"

#include <assert.h>

#include "base/text.h"
#include "service/model/core/changes.h"
#include "service/model/core/kinds.h"
#include "service/model/core/texts.h"
#include "service/model/job/dependency.h"
#include "service/model/job/histogram.h"
#include "service/model/job/index.h"
#include "service/model/job/number.h"
#include "service/model/job/request.h"
#include "service/model/job/service.h"
#include "service/model/job/singleton.h"
#include "service/model/job/start.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/lifecycle/nodes.h"
#include "service/model/lifecycle/unoffered.h"
#include "service/model/node/node.h"
#include "service/model/notice/notice.h"
#include "service/model/queue/past_use.h"
#include "service/model/queue/queue.h"
#include "service/model/queue/settings.h"
#include "service/model/record/record.h"
#include "service/model/services/rollout.h"
#include "service/model/steps/transitions.h"
#include "service/model/task/counting.h"
#include "service/model/task/reservation.h"
#include "service/model/task/usage.h"
#include "service/model/user/habit.h"
#include "service/model/user/idempotency.h"
#include "service/model/user/quota.h"
#include "service/model/user/schedule.h"
#include "service/model/user/shared_text.h"
#include "service/model/user/token.h"
#include "service/model/user/upload.h"

static guint hash_string(gconstpointer key)
{
    const GString *string = key;
    return text_hash_bytes(string->str, string->len);
}

static gboolean strings_equal(gconstpointer one, gconstpointer other)
{
    return g_string_equal(one, other);
}

static guint hash_id(gconstpointer key)
{
    const struct id *id = key;
    return (guint)(id->counter + id->origin);
}

static gboolean ids_equal(gconstpointer one, gconstpointer other)
{
    return id_equal(*(const struct id *)one, *(const struct id *)other);
}

struct model *model_create(int64_t now_ms)
{
    struct model *model = g_new(struct model, 1);
    *model = (struct model){
        .now_ms = now_ms,
        .kinds = {{"cpu", "memory", "disk", "gpu"}},
        .queues = texts_tree_create(NULL, NULL),
        .nodes = texts_tree_create(NULL, NULL),
        .tokens = texts_tree_create(NULL, NULL),
        .histogram = g_new0(struct request_histogram, 1),
        .jobs = g_array_new(FALSE, FALSE, sizeof(struct job_entry)),
        .nodes_by_name = g_hash_table_new_full(text_hash, g_str_equal, NULL, node_free),
        .queues_by_path = g_hash_table_new_full(text_hash, g_str_equal, NULL, queue_free),
        .tokens_by_hash = token_table_create(),
        .requests = g_hash_table_new(hash_string, strings_equal),
        .live_attempts = g_hash_table_new(hash_id, ids_equal),
        .idempotency_records = g_hash_table_new_full(text_hash, g_str_equal, NULL, idempotency_free),
        .awaited = dependency_tree_create(),
        .quotas = g_hash_table_new_full(text_hash, g_str_equal, NULL, quota_free),
        .services = service_index_create(),
        .schedules = schedule_tree_create(),
        .shared_texts = shared_text_tree_create(),
        .uploads = upload_tree_create(),
        .hooks = hook_tree_create(),
        .notices = g_hash_table_new_full(text_hash, g_str_equal, NULL, g_free),
        .usage = usage_totals_create(),
        .habits = habits_tree_create(),
        .changes = changes_create(RECORD_TYPES),
    };
    list_init(&model->reservations);
    list_init(&model->awaited_to_check);
    list_init(&model->turns_to_check);
    list_init(&model->over_quota);
    list_init(&model->unfinished_steps);
    list_init(&model->unused_texts);
    list_init(&model->observers);
    for (int slot = 0; slot < REQUEST_HISTOGRAM_SLOTS; slot++)
        model->histogram->entries[slot].slot = slot;
    model->root = queue_intern(model, "root");
    queue_configure(model, queue_intern(model, "default"), queue_settings_default());
    return model;
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    list_init(&model->observers);
    past_use_release(model);
    LIST_EACH(struct reservation, reservation, &model->reservations, in_model)
        reservation_free(reservation);
    for (guint index = 0; index < model->jobs->len; index++)
        job_free(model, g_array_index(model->jobs, struct job_entry, index).job);
    for (int slot = 0; slot < REQUEST_HISTOGRAM_SLOTS; slot++)
        request_release(model, model->histogram->entries[slot].request);

    assert(g_hash_table_size(model->requests) == 0); /* every reference has been given back */
    GTree *trees[] = {model->queues,    model->nodes, model->tokens,       model->services,
                      model->schedules, model->usage, model->shared_texts, model->habits,
                      model->uploads,   model->hooks, model->awaited};
    for (size_t index = 0; index < G_N_ELEMENTS(trees); index++)
        g_tree_unref(trees[index]);
    GHashTable *tables[] = {model->nodes_by_name, model->queues_by_path,      model->tokens_by_hash, model->requests,
                            model->live_attempts, model->idempotency_records, model->quotas,         model->notices};
    for (size_t index = 0; index < G_N_ELEMENTS(tables); index++)
        g_hash_table_unref(tables[index]);
    struct heap *heaps[] = {
        &model->backoffs,    &model->rests,         &model->drains,    &model->ended_jobs, &model->idempotency_expiries,
        &model->rollouts,    &model->due_schedules, &model->past_uses, &model->starts,     &model->habits_by_age,
        &model->due_uploads, &model->delays};
    for (size_t index = 0; index < G_N_ELEMENTS(heaps); index++)
        heap_release(heaps[index]);
    g_queue_clear_full(&model->upload_parts, g_free);
    g_array_unref(model->jobs);
    changes_destroy(model->changes);
    g_free(model->histogram);
    g_free(model);
}

void model_observe(struct model *model, struct model_observer *observer)
{
    observer->link = (struct list){0};
    list_append(&model->observers, &observer->link);
}

void model_lead(struct model *model, uint64_t origin)
{
    model->origin = origin & ((UINT64_C(1) << ID_ORIGIN_BITS) - 1);
    model->leads = true;
    model->steps_unheard = !list_is_empty(&model->unfinished_steps);
    kinds_request_review(model);
    numbers_complete(model);
}

void model_set_time_in_batch(struct model *model, int64_t now_ms)
{
    model->now_ms = MAX(model->now_ms, now_ms);
    task_end_backoffs(model);
    node_end_rests(model);
}

void model_set_time(struct model *model, int64_t now_ms)
{
    model_set_time_in_batch(model, now_ms);
    start_release_due(model);
}

void model_make_room(struct model *model, int64_t bytes)
{
    model->bytes_to_purge = bytes;
}

void model_advance(struct model *model, const struct retention *retention, size_t most_changes)
{
    node_enforce_drains(model, most_changes);
    start_release_due(model);
    job_advance_dependencies(model, most_changes);
    numbers_advance(model, most_changes);
    rollout_advance(model, most_changes);
    unoffered_advance(model, most_changes);
    idempotency_expire(model, most_changes);
    notice_expire(model, most_changes);
    past_use_advance(model, most_changes);
    steps_expire(model, most_changes);
    if (!dependency_has_checks(model) && model->numbering_before == 0)
        purge_advance(model, retention, most_changes);
    upload_advance(model, most_changes);
}

int64_t model_next_due_ms(const struct model *model, const struct retention *retention)
{
    bool has_work = dependency_has_checks(model) || singleton_has_checks(model) || model->unoffered_walk_before > 0 ||
                    model->numbering_before > 0;
    int64_t due[] = {task_next_backoff_end_ms(model), node_next_due_ms(model),
                     idempotency_next_due_ms(model),  purge_next_due_ms(model, retention),
                     rollout_next_due_ms(model),      past_use_next_due_ms(model),
                     start_next_due_ms(model),        upload_next_due_ms(model),
                     notice_next_expiry_ms(model),    steps_next_due_ms(model),
                     dependency_next_due_ms(model),   has_work ? model->now_ms : NEVER};
    int64_t first = NEVER;
    for (size_t index = 0; index < G_N_ELEMENTS(due); index++)
        first = MIN(first, due[index]);
    return first;
}
