/* Records, the form in which the model is stored and replicated.
 *
 * Each job, task, node and so on is one record: a kind, a key, and a value made of tagged fields (base/codec.h). A
 * record always holds the whole of its object, so applying the latest one is enough, whatever came before it. */
#pragma once

#include "service/model/core/state.h"

/* In the order in which they are applied: a record refers only to earlier kinds. The numbers may change between
 * releases; the names, which are what is stored, never do. */
enum record_kind {
    RECORD_KINDS,
    RECORD_NUMBERS,
    RECORD_HISTOGRAM,
    RECORD_TOKEN,
    RECORD_QUEUE,
    RECORD_NODE,
    RECORD_TEXT,
    RECORD_UPLOAD_PART,
    RECORD_UPLOAD,
    RECORD_JOB,
    RECORD_TASK,
    RECORD_STEP,
    RECORD_RESERVATION,
    RECORD_IDEMPOTENCY,
    RECORD_SCHEDULE,
    RECORD_USAGE,
    RECORD_PAST_USE,
    RECORD_HABIT,
    RECORD_HOOK,
    RECORD_NOTICE,
    RECORD_KIND_COUNT
};

struct record {
    enum record_kind kind;
    struct bytes key;   /* text, without its NUL */
    struct bytes value; /* versioned; empty only for a record that is deleted */
};

/* The record's bytes last until the visitor returns. */
typedef void record_visitor(void *context, const struct record *record);

/* ---- Only for the model */

/* Tag 0 of every record holds its version, so a kind's own tags start at 1. A new version is needed only for a change
 * that an earlier release would misread; added fields need none. A record is written in the lowest version that can
 * hold it, so that replicas of an earlier release serve for as long as they can. */
enum { RECORD_TAG_VERSION = 0 };
enum record_version {
    RECORD_VERSION_FIRST = 1,
    /* A job whose details are not all in its own record, or that has `same`, `near` or `start_at`; and a node with a
     * planned drain. */
    RECORD_VERSION_SECOND = 2,
    RECORD_VERSION_LATEST = RECORD_VERSION_SECOND,
};

typedef void object_visitor(void *context, const void *object);

/* How one kind is stored. Values passed to `apply` have had their version checked. `apply` and `erase` note no change.
 */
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
    /* NULL where every record has the first version. */
    enum record_version (*version)(const void *object);
};

/* Turns objects of one kind into records for a visitor, reusing its two buffers. */
struct record_writer {
    enum record_kind kind;
    const struct record_type *type;
    GString *key, *value;
    record_visitor *visit;
    void *context;
};

/* An object_visitor whose context is a record_writer. */
void record_write(void *context, const void *object);
/* For `each`, over the values of a tree. */
void record_visit_tree(GTree *tree, object_visitor *visit, void *context);

/* These read a value for `apply`, and mark the field as damaged if it is out of range. A deadline or a duration may be
 * NEVER. */
int64_t record_time(struct codec_reader *field);
int64_t record_deadline(struct codec_reader *field);
int64_t record_duration(struct codec_reader *field);
/* Replaces a text that came from g_strdup(). */
void record_text(struct codec_reader *field, char **text);
