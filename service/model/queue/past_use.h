/* Past use: what a queue or an account has held on average, where each moment counts half as much for every half-life
 * that has passed since. The half-life is the `history` of the queue above. One who has long held 10 cores has a past
 * use of 10 cores, and a half-life after they stop it is 5.
 *
 * It moves in steps. The leader charges a busy account about a thousand times in a half-life: what the account has
 * held since its last charge goes into its own past use and into that of the queues above. An idle one only fades, in
 * longer steps, and is forgotten when next to nothing is left. So between two steps past use is a plain stored number,
 * which is the same on every replica and moves nobody in the order.
 *
 * A placement writes no record. What live attempts have held follows from their start times, and an attempt that ends
 * leaves what it has held in its account's record until the next charge. */
#pragma once

#include "service/model/core/record_type.h"
#include "service/model/queue/queue.h"

/* The amounts that count, by kind, for the account or else for the queue. They are 0 where `history` is. */
const double *past_use_of(const struct queue *queue, const struct account *account);

/* ---- Only for the model */

/* What one attempt holds, and since when. */
struct tenure {
    const struct resources *resources;
    resource_set kinds;
    int64_t since_ms;
};

/* After the account's totals have taken in an attempt (1), or let it go (-1). */
void past_use_count_live(struct model *model, struct account *account, struct tenure tenure, int attempts);
/* On the leader, for an attempt that has just ended. */
void past_use_count_ended(struct model *model, struct account *account, struct tenure tenure);

/* Takes the steps that are due. */
void past_use_advance(struct model *model, size_t most_changes);
int64_t past_use_next_due_ms(const struct model *model);

/* For kinds of resource that may pass to other names. */
void past_use_forget_kinds(struct model *model, resource_set kinds);
/* Deletes the records of a queue that is being deleted, and those of its accounts. */
void past_use_delete_queue(struct model *model, struct queue *queue);
/* The same in memory alone. */
void past_use_drop_queue(struct model *model, struct queue *queue);
/* Gives back every reference to an account. */
void past_use_release(struct model *model);

extern const struct record_type PAST_USE_RECORD;
