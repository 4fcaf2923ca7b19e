/* The scheduler: given a model and its time, decides what runs where, and says why the rest waits.
 *
 * Every replica has one, which follows the model by observing it. Only the leader runs rounds. Like the model it is
 * used by one thread at a time, and its decisions depend only on the model's history.
 *
 * This is the only header for use from outside. Each folder builds on those before it:
 *
 *   feasibility/  whether one node may take a task, and has room for it
 *   cluster/      all the nodes, laid out to be searched and scored
 *   limits/       what queues and users may use, and are guaranteed
 *   order/        who goes next, and who is not worth asking
 *   reservation/  room kept for large tasks, and backfill around it
 *   placement/    finding room for the next task, and plans that can be undone
 *   preemption/   making room by eviction
 *   explain/      why a job waits, and dry runs
 *
 * Above them, observe.c passes on the model's changes, cycle.c takes eviction and reservation in turn, and
 * scheduler.c runs the rounds. */
#pragma once

#include "service/model/job/spec.h"
#include "service/scheduler/cluster/workers.h"
#include "service/scheduler/explain/answers.h"

struct scheduler;

/* The workers are copied, and may be NULL. Destroy the scheduler (NULL is accepted) before its model. */
struct scheduler *scheduler_create(struct model *model, const struct search_workers *workers);
void scheduler_destroy(struct scheduler *scheduler);

/* When a round next has work: not after the model's time if it has some now, or NEVER. Cheap. */
int64_t scheduler_next_due_ms(const struct scheduler *scheduler);
/* Places, evicts and reserves, until nothing is left to do, a millisecond or two of work is spent, or about
 * `most_changes` records wait for a commit. */
void scheduler_round(struct scheduler *scheduler, size_t most_changes);

struct resources scheduler_fair_share(struct scheduler *scheduler, const struct queue *queue);

struct why scheduler_why(struct scheduler *scheduler, struct job *job);
/* Two parts of that, for lists. The first looks at no node, so WHY_RESOURCES stands for WHY_NO_FIT and WHY_SCHEDULING
 * too. The second knows only of a job's start time and of room that is kept for it, and otherwise gives NEVER. */
enum why_reason scheduler_wait_reason(struct scheduler *scheduler, const struct job *job);
int64_t scheduler_estimate_start_ms(struct scheduler *scheduler, const struct job *job);

/* What would become of these jobs, one after another, if they had waited long enough to preempt.
 * Changes nothing, and works on any replica. */
struct dry_run scheduler_dry_run(struct scheduler *scheduler, const struct job_spec *specs, size_t count);
