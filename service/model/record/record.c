#include "service/model/record/record.h"

#include <string.h>

#include "service/model/core/kinds.h"
#include "service/model/job/histogram.h"
#include "service/model/record/types.h"
#include "service/model/task/usage.h"
#include "service/model/user/idempotency.h"
#include "service/model/user/schedule.h"
#include "service/model/user/token.h"

const struct record_type *const RECORD_TYPES[RECORD_KIND_COUNT] = {
    [RECORD_KINDS] = &KINDS_RECORD,
    [RECORD_HISTOGRAM] = &HISTOGRAM_RECORD,
    [RECORD_TOKEN] = &TOKEN_RECORD,
    [RECORD_QUEUE] = &QUEUE_RECORD,
    [RECORD_NODE] = &NODE_RECORD,
    [RECORD_TEXT] = &TEXT_RECORD,
    [RECORD_JOB] = &JOB_RECORD,
    [RECORD_TASK] = &TASK_RECORD,
    [RECORD_RESERVATION] = &RESERVATION_RECORD,
    [RECORD_IDEMPOTENCY] = &IDEMPOTENCY_RECORD,
    [RECORD_SCHEDULE] = &SCHEDULE_RECORD,
    [RECORD_USAGE] = &USAGE_RECORD,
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
