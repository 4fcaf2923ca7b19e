/* Rebuilding the model from its records.
 *
 * Only the leader runs transitions. A follower gets the records of each commit and applies them one by one, and a
 * server that starts applies all that the store holds. Applying decides nothing and notes no change: it replaces one
 * object, and corrects the totals by the same steps that the leader used. Between two records of one commit the
 * model may be in a state that the leader never had, such as a deleted queue whose last job has not ended yet. A
 * record is input, so a damaged one gives an error and never trips an assertion.
 *
 * This folder has the stored form of the kinds that refer to each other. A kind that stands alone, such as a token,
 * keeps its record_type in its own module. */
#pragma once

#include "base/error.h"
#include "service/model/core/changes.h"

/* "jobs", "tasks" and so on. */
const char *record_kind_name(enum record_kind kind);
/* -1 for a kind that only a later release knows. */
int record_kind_find(const char *name);

/* Hands over every record, in an order fit for record_apply(). Two models with equal records are equal. */
void record_each(struct model *model, record_visitor *visit, void *context);

/* Applies one record of a commit, or of a load. A load gives a new model a consistent set of records, kind after kind
 * and in any order within a kind, calls record_finish_load(), and creates the scheduler afterwards. On failure (a
 * damaged record, or one of a later format) the model is fit only for model_destroy(). */
bool record_apply(struct model *model, const struct record *record, struct error *error);
/* Works out what follows from several jobs' records together. */
void record_finish_load(struct model *model);

/* ---- Only for the model */

extern const struct record_type *const RECORD_TYPES[RECORD_KIND_COUNT];
