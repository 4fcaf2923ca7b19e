/* Private to the model: how each kind of thing is stored, and how a change of one is noted and announced. */
#pragma once

#include "service/model/record/record.h"

typedef void object_visitor(void *context, const void *object);

/* Values passed to `apply` have had their version checked. `apply` and `erase` note no change. */
struct record_type {
    const char *name;
    void (*key)(GString *out, const void *object);
    void (*encode)(GString *out, const void *object);
    /* False if the value is damaged, or refers to something that does not exist. */
    bool (*apply)(struct model *model, const char *key, struct bytes value);
    /* NULL where records are never deleted. */
    void (*erase)(struct model *model, const char *key);
    void (*each)(struct model *model, object_visitor *visit, void *context);
    /* Optional: true if the record is sure to be under RECORD_UNIT_BYTES, which saves measuring it. */
    bool (*is_small)(const void *object);
};

/* Tag 0 of every record holds its version, so a kind's own tags start at 1. */
extern const struct record_type KINDS_RECORD, HISTOGRAM_RECORD, TOKEN_RECORD, QUEUE_RECORD, NODE_RECORD, JOB_RECORD,
    TASK_RECORD, RESERVATION_RECORD, IDEMPOTENCY_RECORD, SCHEDULE_RECORD, USAGE_RECORD;

struct changes *changes_create(void);
void changes_destroy(struct changes *changes);
void changes_note(struct model *model, enum record_kind kind, void *object, struct stored *stored);
/* Call it while the object can still give its key. */
void changes_note_deletion(struct model *model, enum record_kind kind, const void *object, struct stored *stored);

/* For `each`, over the values of a tree. */
void changes_visit_tree(GTree *tree, object_visitor *visit, void *context);

int64_t record_time(struct codec_reader *field);
/* Each of these also admits NEVER. */
int64_t record_deadline(struct codec_reader *field);
int64_t record_duration(struct codec_reader *field);
/* Replaces a text that came from g_strdup(). */
void record_text(struct codec_reader *field, char **text);

#define ANNOUNCE(model, event, ...)                                           \
    do {                                                                      \
        LIST_EACH(struct model_observer, observer, &(model)->observers, link) \
            if (observer->event)                                              \
                observer->event(observer->context, __VA_ARGS__);              \
    } while (0)
