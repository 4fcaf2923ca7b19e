/* Purging: deleting ended jobs, oldest first. A job goes when its time is up, when the ended jobs hold too many
 * tasks, and when its user or the whole store needs the room.
 *
 * A large job is first marked as purged, which hides it, and then loses its tasks over several commits. A new leader
 * finds the mark and carries on. A job that has succeeded loses its inherited environment at once. */
#pragma once

#include "service/model/core/state.h"

struct retention {
    int64_t keep_finished_ms;
    uint64_t keep_finished_tasks;
};

/* ---- Only for the model */

void purge_advance(struct model *model, const struct retention *retention, size_t most_changes);
int64_t purge_next_due_ms(const struct model *model, const struct retention *retention);
/* Takes the job and its tasks out of the model, and frees them. Notes no change. */
void job_remove(struct model *model, struct job *job);
