/* What has been held, and for how long: a total for each UTC day, queue and user, kept for good.
 * An attempt counts from its placement to its end, and enters the stored totals when it ends. */
#pragma once

#include "service/model/core/record_type.h"
#include "service/model/task/task.h"

enum { USAGE_DAY_MS = 24 * 3600 * 1000 };

enum usage_field { USAGE_QUEUE, USAGE_USER, USAGE_DAY };
extern const char *const USAGE_FIELD_NAMES[]; /* ends with NULL */

/* By name, because a custom kind may pass to another name. */
struct usage_amount {
    char resource[RESOURCE_NAME_MAX + 1];
    wide_amount amount_ms; /* the resource's integer amount times milliseconds */
};

struct usage {
    char *queue, *user;
    int64_t day;     /* since 1970 */
    GArray *amounts; /* of usage_amount, by name */
    struct stored stored;
};

struct usage_question {
    int64_t first_day, end_day;               /* the latter is left out */
    unsigned fields;                          /* a bit for each usage_field that tells totals apart */
    const char *after;                        /* only rows with a later key are wanted; may be NULL */
    int most;                                 /* and only the first so many of those */
    const char *const *queues, *const *users; /* the only ones that count, ending with NULL; NULL for all */
};

/* The totals, live attempts included, with "" or 0 in the fields that do not tell them apart. It is a tree of struct
 * usage, in order of queue, user and day, whose keys are texts that are safe in a URL. */
GTree *usage_report(const struct model *model, struct usage_question question);

/* ---- Only for the model */

/* For the model's `usage`, which owns the totals. */
GTree *usage_totals_create(void);
/* Adds an attempt that has just ended, and notes the changes. */
void usage_charge(struct model *model, const struct attempt *attempt);

extern const struct record_type USAGE_RECORD;
