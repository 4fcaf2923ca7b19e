/* A plan is a list of decisions that are tried out before they are taken. A gang needs room for all of its members
 * or none, an eviction is worth making only if the placement will follow, and a dry run must change nothing.
 *
 * Each step is entered in the totals, the node table and the nodes' lists of reservations, so the next search sees
 * it without knowing of plans. plan_take_back() leaves all of them as they were, and the caller may then carry the
 * steps out in the model. Until then no observer is told, and no change is noted for a commit. */
#pragma once

#include "service/model/task/reservation.h"
#include "service/model/task/task.h"
#include "service/scheduler/cluster/cluster.h"

enum step_kind { STEP_PLACE, STEP_CLAIM, STEP_CHARGE, STEP_EVICT, STEP_START_JOB };

struct plan_step {
    enum step_kind kind;
    struct job *job;
    struct node *node;
    uint64_t gpus;
    uint32_t tasks;
    struct reservation *claim; /* stands in for the reservation while the step is in force */
    struct attempt *victim;    /* stands for its whole gang; NULL once it has been reprieved */
    enum eviction_ground ground;
};

struct plan {
    struct cluster *cluster;
    GArray *steps;
    guint in_force;
};

struct plan plan_begin(struct cluster *cluster);
void plan_place(struct plan *plan, struct job *job, struct node *node, uint64_t gpus);
/* Holds room on the node for one task. The job's totals are the caller's to charge, with plan_charge(). */
void plan_claim(struct plan *plan, struct job *job, struct node *node, enum reservation_kind kind);
/* Puts a claim that is in force on another node. */
void plan_move_claim(struct plan *plan, struct plan_step *step, struct node *node);
/* Adds so many tasks to what the job has reserved by preemption. */
void plan_charge(struct plan *plan, struct job *job, uint32_t tasks);
void plan_evict(struct plan *plan, struct attempt *victim, enum eviction_ground ground);
/* Counts the job among the running ones. */
void plan_start_job(struct plan *plan, struct job *job);
/* Sets or clears `doomed` on the attempt and its gang, and moves them in or out of the stopping totals. */
void plan_doom(struct attempt *victim, bool doomed);

/* Undoes and drops the steps from `from` on. */
void plan_abandon(struct plan *plan, guint from);
/* Undoes every step but keeps the list, so that the caller can carry it out. */
void plan_take_back(struct plan *plan);
/* Takes back what is still in force, and frees the list. */
void plan_end(struct plan *plan);

static inline struct plan_step *plan_step(const struct plan *plan, guint at)
{
    return &g_array_index(plan->steps, struct plan_step, at);
}
