/* The objects that have changed since the last commit.
 *
 * A transition on the leader changes memory at once, and notes each object that it touched. When the replica
 * commits, it takes the noted objects as records. So an object that changes many times between two commits is
 * written once. */
#pragma once

#include "service/model/core/record_type.h"

enum { RECORD_UNIT_BYTES = 4096 };

/* How many records have changed since they were last taken. A large one counts once more for each RECORD_UNIT_BYTES of
 * its size, so whoever keeps to a number of changes keeps to a number of bytes too. */
size_t changes_count(const struct model *model);
/* Hands over each changed record once, as it is now, in an order fit for record_apply(), and forgets the changes. */
void changes_take(struct model *model, record_visitor *visit, void *context);

/* ---- Only for the model */

/* `types` is indexed by record_kind. */
struct changes *changes_create(const struct record_type *const *types);
void changes_destroy(struct changes *changes);
void changes_note(struct model *model, enum record_kind kind, void *object, struct stored *stored);
/* For bytes that were handled but need no writing. They count as if they did, so that a limit on changes also bounds
 * the time that it takes to make them. */
void changes_note_work(struct model *model, size_t bytes);
/* Call it while the object can still give its key. */
void changes_note_deletion(struct model *model, enum record_kind kind, const void *object, struct stored *stored);
