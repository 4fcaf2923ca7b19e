/* What must hold in a world. A check that finds a rule broken says so with world_fail(), and returns false. */
#pragma once

#include "oracle/plain/plain.h"
#include "oracle/world/world.h"

/* After a line of script, once all is committed: the ones below that apply. */
bool check_state(struct world *world);

/* Every running total of the model equals a recount. */
bool check_totals(struct world *world, const struct census *census);
/* A task has at most one live attempt, one that has ended stays ended, and a gang runs whole. */
bool check_tasks(struct world *world);
/* The store has just the texts that jobs hold, and each user's quota counts each once. */
bool check_shared_texts(struct world *world);
/* `copy` is a follower or a fresh load, which is compared with the leader. */
bool check_same_memory(struct world *world, struct model *copy, const char *name);
bool check_same_records(struct world *world, struct model *copy, const char *name);

/* The world's `decision` is the plain scheduler's, or one that the rules allow. */
bool check_decision(struct world *world, struct census *before);
bool check_preemption(struct world *world, struct census *before, struct plain_job *job);
/* `victims` are claims, each gang once, and still marked as running. */
bool check_victims_are_cheapest(struct world *world, struct census *before, const struct plain_job *job, size_t tasks,
                                const GPtrArray *victims);
/* Whether the job's tasks could go there, once all that is marked as stopping has gone. */
bool preemption_would_succeed(const struct census *census, const struct plain_job *job,
                              const struct plain_place *places, size_t count);
bool check_waiting_reservation(struct world *world, struct census *before, struct plain_job *job);
bool check_release(struct world *world, const struct census *before, const struct reserved *change);
/* The places of what the decision has newly reserved, for g_array_unref(). */
GArray *decision_places(const struct decision *decision, const struct census *before);

/* While no round is due: nothing is left to place, evict, reserve or release. */
bool check_at_rest(struct world *world, struct census *census);
bool check_no_preemption_is_missed(struct world *world, struct census *census);
bool check_reservations_at_rest(struct world *world, const struct census *census);
/* Once no task is left to end. */
bool check_nothing_is_blocked(struct world *world);

/* Asks the leader or the follower about one job, each in turn. */
bool check_some_why(struct world *world, const struct census *census);
bool check_fair_shares(struct world *world, const struct census *census);
/* A dry run before a submission, and how it compares with the job once submitted. The second releases it. */
struct dry_run check_dry_run(struct world *world, const struct job_spec *spec);
bool check_forecast(struct world *world, struct job *job, struct dry_run *forecast);

static inline const char *name_of(const struct plain_job *job)
{
    return job_given_name(job->job);
}

static inline bool has_waited(const struct census *census, const struct plain_job *job, int64_t duration_ms)
{
    return job->ready > 0 && census->now_ms - job->job->ready_since_ms >= duration_ms;
}
