#include "service/model/record/record.h"

#include <string.h>

#include "service/model/core/kinds.h"
#include "service/model/job/histogram.h"
#include "service/model/job/index.h"
#include "service/model/job/number.h"
#include "service/model/notice/notice.h"
#include "service/model/queue/past_use.h"
#include "service/model/record/types.h"
#include "service/model/steps/step.h"
#include "service/model/task/pairing.h"
#include "service/model/task/usage.h"
#include "service/model/user/habit.h"
#include "service/model/user/idempotency.h"
#include "service/model/user/schedule.h"
#include "service/model/user/token.h"
#include "service/model/user/upload.h"

const struct record_type *const RECORD_TYPES[RECORD_KIND_COUNT] = {
    [RECORD_KINDS] = &KINDS_RECORD,
    [RECORD_NUMBERS] = &NUMBERS_RECORD,
    [RECORD_HISTOGRAM] = &HISTOGRAM_RECORD,
    [RECORD_TOKEN] = &TOKEN_RECORD,
    [RECORD_QUEUE] = &QUEUE_RECORD,
    [RECORD_NODE] = &NODE_RECORD,
    [RECORD_TEXT] = &TEXT_RECORD,
    [RECORD_UPLOAD_PART] = &UPLOAD_PART_RECORD,
    [RECORD_UPLOAD] = &UPLOAD_RECORD,
    [RECORD_JOB] = &JOB_RECORD,
    [RECORD_TASK] = &TASK_RECORD,
    [RECORD_STEP] = &STEP_RECORD,
    [RECORD_RESERVATION] = &RESERVATION_RECORD,
    [RECORD_IDEMPOTENCY] = &IDEMPOTENCY_RECORD,
    [RECORD_SCHEDULE] = &SCHEDULE_RECORD,
    [RECORD_USAGE] = &USAGE_RECORD,
    [RECORD_PAST_USE] = &PAST_USE_RECORD,
    [RECORD_HABIT] = &HABIT_RECORD,
    [RECORD_HOOK] = &HOOK_RECORD,
    [RECORD_NOTICE] = &NOTICE_RECORD,
};

void record_each(struct model *model, record_visitor *visit, void *context)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    struct record_writer writer = {.key = key, .value = value, .visit = visit, .context = context};
    for (writer.kind = 0; writer.kind < RECORD_KIND_COUNT; writer.kind++) {
        writer.type = RECORD_TYPES[writer.kind];
        writer.type->each(model, record_write, &writer);
    }
}

bool record_apply(struct model *model, const struct record *record, struct error *error)
{
    const struct record_type *type = RECORD_TYPES[record->kind];
    g_autofree char *key = g_strndup(record->key.length ? record->key.data : "", record->key.length);
    if (record->value.length == 0) {
        if (type->erase)
            type->erase(model, key);
        return true;
    }
    struct codec_reader field = codec_read(record->value);
    bool versioned = codec_next(&field) && field.tag == RECORD_TAG_VERSION && field.number > 0;
    if (versioned && field.number > RECORD_VERSION_LATEST)
        return error_set(error, ERROR_SYSTEM,
                         "the record '%s' of %s has format %" G_GINT64_FORMAT ", from a later release; upgrade Berth",
                         key, type->name, field.number);
    if (!versioned || !type->apply(model, key, field.rest))
        return error_set(error, ERROR_SYSTEM, "the record '%s' of %s is damaged; restore a backup", key, type->name);
    return true;
}

const char *record_kind_name(enum record_kind kind)
{
    return RECORD_TYPES[kind]->name;
}

int record_kind_find(const char *name)
{
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        if (strcmp(name, RECORD_TYPES[kind]->name) == 0)
            return kind;
    return -1;
}

void record_finish_load(struct model *model)
{
    struct job_walk walk = job_walk_before(model, UINT64_MAX);
    for (struct job *job; (job = job_walk_next(&walk));)
        if (job_pairing(job))
            pairing_catch_up(model, job);
}
