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

/* The totals from `first_day` up to but not including `end_day`, live attempts included. `fields` has a bit for each
 * usage_field that tells totals apart; in the result the others are "" or 0. It is a tree of struct usage, in order of
 * queue, user and day, whose keys are texts that are safe in a URL. */
GTree *usage_report(const struct model *model, int64_t first_day, int64_t end_day, unsigned fields);

/* ---- Only for the model */

/* For the model's `usage`, which owns the totals. */
GTree *usage_totals_create(void);
/* Adds an attempt that has just ended, and notes the changes. */
void usage_charge(struct model *model, const struct attempt *attempt);

extern const struct record_type USAGE_RECORD;
