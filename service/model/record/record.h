/* The model as records: what a leader commits, and what a follower or a fresh load applies. */
#pragma once

#include "base/error.h"
#include "service/model/model.h"

/* In the order in which they are applied: a record refers only to earlier kinds. The numbers may change between
 * releases; the names, which are what is stored, never do. */
enum record_kind {
    RECORD_KINDS,
    RECORD_HISTOGRAM,
    RECORD_TOKEN,
    RECORD_QUEUE,
    RECORD_NODE,
    RECORD_JOB,
    RECORD_TASK,
    RECORD_RESERVATION,
    RECORD_IDEMPOTENCY,
    RECORD_SCHEDULE,
    RECORD_USAGE,
    RECORD_KIND_COUNT
};

struct record {
    enum record_kind kind;
    struct bytes key;   /* text, without its NUL */
    struct bytes value; /* versioned; empty only for a record that is deleted */
};

/* "jobs", "tasks" and so on. */
const char *record_kind_name(enum record_kind kind);
/* -1 for a kind that only a later release knows. */
int record_kind_find(const char *name);

enum { RECORD_UNIT_BYTES = 4096 };

/* How many records have changed since they were last taken. A large one counts once more for each RECORD_UNIT_BYTES of
 * its size, so whoever keeps to a number of changes keeps to a number of bytes too. */
size_t changes_count(const struct model *model);
/* Hands over each changed record once, as it is now, in an order fit for record_apply(), and forgets the changes.
 * The record's bytes last until the visitor returns. */
typedef void record_visitor(void *context, const struct record *record);
void changes_take(struct model *model, record_visitor *visit, void *context);
/* Hands over every record, in the same kind of order. Two models with equal records are equal. */
void record_each(struct model *model, record_visitor *visit, void *context);

/* Applies one record of a commit, or of a load. A load gives a new model a consistent set of records, kind after kind
 * and in any order within a kind, and creates the scheduler afterwards. On failure (a damaged record, or one of a later
 * format) the model is fit only for model_destroy(). */
bool record_apply(struct model *model, const struct record *record, struct error *error);
