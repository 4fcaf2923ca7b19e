/* The model: the whole state of a cluster, and every change to it. It has no clock, thread or I/O, and does not
 * decide where tasks go. It is told the time, the API and the scheduler call its transitions, and what changed is
 * taken from it as records.
 *
 * Each folder uses only those before it in this list:
 *
 *      core/       the state's struct, ids, resources, tables of fields, and the tracking of changes
 *      user/       tokens, quotas, shared texts, schedules and idempotency records
 *      notice/     hooks, and the notices that wait to be sent to them
 *      queue/      the tree of queues, with an account for each user in a leaf
 *      node/       nodes and their labels
 *      job/        jobs, and the totals that follow from them
 *      task/       tasks, attempts and reservations
 *      steps/      the commands that run inside a job, and their shares of it
 *      services/   scaling, rolling updates and rollbacks
 *      lifecycle/  the transitions that act on several of those: submitting, heartbeats, ends, drains, purging
 *      record/     rebuilding all of it from records, on a follower or at a start
 *
 * The rest of the program may use a header down to its line "Only for the model". Anyone may read the fields of the
 * model's structs. Only the model's functions write them, except where a field says whose it is.
 *
 * Functions that change stored state are the leader's to call, and note their changes unless they say otherwise.
 * Other replicas follow by applying records. A function that can fail changes nothing when it does. One that takes
 * `most_changes` stops once about so many records wait for a commit. Times are wall-clock milliseconds, and 0 is
 * "not yet". */
#pragma once

#include "service/model/core/state.h"
#include "service/model/lifecycle/purge.h"

/* Holds the queues `root` and `default`, which have no record until they are changed. */
struct model *model_create(int64_t now_ms);
/* Accepts NULL. Tells no observer. */
void model_destroy(struct model *model);
/* The observer stays the caller's, and is removed with list_remove(&observer->link). */
void model_observe(struct model *model, struct model_observer *observer);

/* Begins a leadership. The low ID_ORIGIN_BITS of `origin` must be random. */
void model_lead(struct model *model, uint64_t origin);

/* On every replica, before each batch of work. Ends backoffs and rests, and makes ready some of the jobs whose
 * `start_at` has come. Time never goes back: an earlier one is ignored. */
void model_set_time(struct model *model, int64_t now_ms);
/* The same before each request of a batch, but it leaves those jobs to the next batch, or their costs would add up. */
void model_set_time_in_batch(struct model *model, int64_t now_ms);

/* On the leader, when the store is short of room: has model_advance() purge the oldest ended jobs, whoever's they are,
 * until they have freed so much. It replaces any earlier call, so 0 ends the purging. */
void model_make_room(struct model *model, int64_t bytes);

/* On the leader: does what has come due (dependencies, services' moves, drain deadlines, purging, old idempotency
 * keys and notices) until about `most_changes` records wait for a commit. */
void model_advance(struct model *model, const struct retention *retention, size_t most_changes);
/* When model_set_time() or model_advance() next has work; not after now_ms if some is left; or NEVER. */
int64_t model_next_due_ms(const struct model *model, const struct retention *retention);
