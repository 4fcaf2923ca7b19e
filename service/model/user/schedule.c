#include "service/model/user/schedule.h"

#include <string.h>

#include "service/model/core/changes.h"
#include "service/model/core/texts.h"
#include "service/model/user/upload.h"

enum {
    TAG_CRON = 1,
    TAG_TIME_ZONE,
    TAG_JOBS,
    TAG_OVERLAP,
    TAG_USER,
    TAG_QUEUE,
    TAG_IS_ADMIN,
    TAG_DUE_AT,
    TAG_FIRED_AT,
    TAG_OUTCOME,
    TAG_ERROR,
    TAG_FIRST_JOB,
    TAG_JOB_COUNT,
    TAG_UPLOADS,
};

const char *const OVERLAP_NAMES[] = {"skip", "replace", "allow", NULL};
const char *const FIRING_OUTCOME_NAMES[] = {"submitted", "skipped", "failed", NULL};

static bool due_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct schedule *first = CONTAINER_OF(one, struct schedule, by_due);
    const struct schedule *second = CONTAINER_OF(other, struct schedule, by_due);
    if (first->due_at_ms != second->due_at_ms)
        return first->due_at_ms < second->due_at_ms;
    return strcmp(first->name, second->name) < 0;
}

static void release_settings(const struct schedule_settings *settings)
{
    const char *texts[] = {settings->cron, settings->time_zone, settings->jobs,
                           settings->user, settings->queue,     settings->uploads};
    for (size_t index = 0; index < G_N_ELEMENTS(texts); index++)
        g_free((char *)texts[index]);
}

static void schedule_free(gpointer pointer)
{
    struct schedule *schedule = pointer;
    release_settings(&schedule->settings);
    g_free(schedule->name);
    g_free(schedule->error);
    g_free(schedule);
}

GTree *schedule_tree_create(void)
{
    return texts_tree_create(NULL, schedule_free);
}

int64_t schedule_stored_bytes(const struct schedule_settings *settings)
{
    return QUOTA_RECORD_BYTES + quota_text_bytes(settings->jobs) + quota_text_bytes(settings->cron);
}

/* False if one of them does not exist. */
static bool visit_uploads(struct model *model, const struct schedule_settings *settings,
                          void (*visit)(struct upload *upload))
{
    g_auto(GStrv) keys = g_strsplit(settings->uploads ? settings->uploads : "", " ", -1);
    for (char **key = keys; *key; key++) {
        struct upload *upload = g_tree_lookup(model->uploads, *key);
        if (!upload)
            return false;
        if (visit)
            visit(upload);
    }
    return true;
}

static void hold_upload(struct upload *upload)
{
    upload_move_holder(upload, QUOTA_UNCOUNTED, QUOTA_ACTIVE);
}

static void release_upload(struct upload *upload)
{
    upload_move_holder(upload, QUOTA_ACTIVE, QUOTA_UNCOUNTED);
    quota_recheck(upload->quota);
}

/* `times` is 1 or -1. */
static void count_in_quota(struct model *model, const struct schedule_settings *settings, int times)
{
    visit_uploads(model, settings, times > 0 ? hold_upload : release_upload);
    struct quota *quota =
        times > 0 ? quota_acquire(model, settings->user) : g_hash_table_lookup(model->quotas, settings->user);
    quota->active_bytes += times * schedule_stored_bytes(settings);
    quota_recheck(quota);
    if (times < 0)
        quota_release(model, quota);
}

struct schedule *schedule_find(const struct model *model, const char *name)
{
    return g_tree_lookup(model->schedules, name);
}

static void set_due(struct model *model, struct schedule *schedule, int64_t due_at_ms)
{
    schedule->due_at_ms = due_at_ms;
    heap_place(&model->due_schedules, &schedule->by_due, due_before);
}

static struct schedule *keep(struct model *model, const char *name, const struct schedule_settings *settings,
                             int64_t due_at_ms)
{
    struct schedule *schedule = schedule_find(model, name);
    if (!schedule) {
        schedule = g_new0(struct schedule, 1);
        schedule->name = g_strdup(name);
        g_tree_insert(model->schedules, schedule->name, schedule);
    }
    struct schedule_settings old = schedule->settings;
    schedule->settings = (struct schedule_settings){
        g_strdup(settings->cron), g_strdup(settings->time_zone), g_strdup(settings->jobs), settings->overlap,
        g_strdup(settings->user), g_strdup(settings->queue),     settings->is_admin,       g_strdup(settings->uploads)};
    count_in_quota(model, &schedule->settings, 1);
    if (old.user)
        count_in_quota(model, &old, -1);
    release_settings(&old);
    set_due(model, schedule, due_at_ms);
    return schedule;
}

struct schedule *schedule_put(struct model *model, const char *name, const struct schedule_settings *settings,
                              int64_t due_at_ms)
{
    struct schedule *schedule = keep(model, name, settings, due_at_ms);
    visit_uploads(model, settings, upload_claim);
    changes_note(model, RECORD_SCHEDULE, schedule, &schedule->stored);
    return schedule;
}

static void erase(struct model *model, const char *key)
{
    struct schedule *schedule = schedule_find(model, key);
    if (!schedule)
        return;
    heap_remove(&model->due_schedules, &schedule->by_due, due_before);
    count_in_quota(model, &schedule->settings, -1);
    g_tree_remove(model->schedules, key);
}

void schedule_delete(struct model *model, struct schedule *schedule)
{
    changes_note_deletion(model, RECORD_SCHEDULE, schedule, &schedule->stored);
    erase(model, schedule->name);
}

struct schedule *schedule_first(const struct model *model)
{
    const struct heap_link *first = heap_first(&model->due_schedules);
    return first ? CONTAINER_OF(first, struct schedule, by_due) : NULL;
}

static void set_outcome(struct schedule *schedule, int64_t at_ms, enum firing_outcome outcome, const char *error)
{
    schedule->fired_at_ms = at_ms;
    schedule->outcome = outcome;
    g_free(schedule->error);
    schedule->error = g_strdup(error);
}

void schedule_note_firing(struct model *model, struct schedule *schedule, const struct firing *firing,
                          int64_t next_due_ms)
{
    set_outcome(schedule, model->now_ms, firing->outcome, firing->error);
    if (firing->outcome == FIRING_SUBMITTED)
        schedule->jobs = firing->jobs;
    set_due(model, schedule, next_due_ms);
    changes_note(model, RECORD_SCHEDULE, schedule, &schedule->stored);
}

static void write_key(GString *out, const void *object)
{
    g_string_append(out, ((const struct schedule *)object)->name);
}

static void encode(GString *out, const void *object)
{
    const struct schedule *schedule = object;
    const struct schedule_settings *settings = &schedule->settings;
    char id[ID_TEXT_SIZE];
    codec_put_text(out, TAG_CRON, settings->cron);
    codec_put_text(out, TAG_TIME_ZONE, settings->time_zone);
    codec_put_text(out, TAG_JOBS, settings->jobs);
    codec_put_number(out, TAG_OVERLAP, settings->overlap);
    codec_put_text(out, TAG_USER, settings->user);
    codec_put_text(out, TAG_QUEUE, settings->queue);
    codec_put_text(out, TAG_UPLOADS, settings->uploads);
    codec_put_unless(out, TAG_IS_ADMIN, settings->is_admin, false);
    codec_put_unless(out, TAG_DUE_AT, schedule->due_at_ms, NEVER);
    codec_put_unless(out, TAG_FIRED_AT, schedule->fired_at_ms, 0);
    codec_put_unless(out, TAG_OUTCOME, schedule->outcome, FIRING_SUBMITTED);
    codec_put_text(out, TAG_ERROR, schedule->error);
    codec_put_text(out, TAG_FIRST_JOB, schedule->jobs.count ? id_format(schedule->jobs.first, id) : NULL);
    codec_put_unless(out, TAG_JOB_COUNT, schedule->jobs.count, 0);
}

static void take_setting(struct codec_reader *field, struct schedule_settings *settings)
{
    if (field->tag == TAG_CRON)
        settings->cron = codec_text(field);
    else if (field->tag == TAG_TIME_ZONE)
        settings->time_zone = codec_text(field);
    else if (field->tag == TAG_JOBS)
        settings->jobs = codec_text(field);
    else if (field->tag == TAG_OVERLAP)
        settings->overlap = (enum overlap)codec_number(field, OVERLAP_SKIP, OVERLAP_ALLOW);
    else if (field->tag == TAG_USER)
        settings->user = codec_text(field);
    else if (field->tag == TAG_QUEUE)
        settings->queue = codec_text(field);
    else if (field->tag == TAG_UPLOADS)
        settings->uploads = codec_text(field);
    else if (field->tag == TAG_IS_ADMIN)
        settings->is_admin = field->number;
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct schedule_settings settings = {0};
    struct firing firing = {0};
    int64_t due_at_ms = NEVER, fired_at_ms = 0;
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_DUE_AT)
            due_at_ms = record_deadline(&field);
        else if (field.tag == TAG_FIRED_AT)
            fired_at_ms = record_time(&field);
        else if (field.tag == TAG_OUTCOME)
            firing.outcome = (enum firing_outcome)codec_number(&field, FIRING_SUBMITTED, FIRING_FAILED);
        else if (field.tag == TAG_ERROR)
            firing.error = codec_text(&field);
        else if (field.tag == TAG_FIRST_JOB && !id_parse(codec_text(&field), &firing.jobs.first))
            return false;
        else if (field.tag == TAG_JOB_COUNT)
            firing.jobs.count = (uint32_t)codec_number(&field, 0, JOB_COUNT_MAX);
        else
            take_setting(&field, &settings);
    }
    if (field.damaged || !settings.cron || !settings.time_zone || !settings.jobs || !settings.user ||
        !visit_uploads(model, &settings, NULL))
        return false;
    struct schedule *schedule = keep(model, key, &settings, due_at_ms);
    set_outcome(schedule, fired_at_ms, firing.outcome, firing.error);
    schedule->jobs = firing.jobs;
    return true;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    record_visit_tree(model->schedules, visit, context);
}

const struct record_type SCHEDULE_RECORD = {"schedules", write_key, encode, apply, erase, each};
