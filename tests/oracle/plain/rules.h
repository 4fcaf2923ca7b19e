/* Private to the plain scheduler. */
#pragma once

#include "oracle/plain/plain.h"

/* One job's view of the claims at one time. */
struct view {
    const struct census *census;
    const struct plain_job *job;
    enum stance stance;
    int64_t at_ms;                  /* attempts that will have ended by then are gone; 0 for now */
    const struct plain_job *holder; /* in backfill: whose start this is; only its nodes and bounds are looked at */
};

/* The views in each of which a placement must hold. */
struct outlook {
    struct view views[64];
    size_t count;
};

void outlook_from(struct outlook *outlook, const struct census *census, const struct plain_job *job,
                  enum stance stance);
/* Whether the claim counts against the viewer on its node. */
bool view_counts(const struct view *view, const struct claim *claim);
/* What counts against the viewer under a bound. */
struct resources view_held(const struct view *view, struct scope scope);
/* Leaves out max_running_jobs. */
enum why_reason view_bound_reached(const struct view *view);
/* Whether the nodes of the job's waiting reservation have room for it. */
bool view_reservation_fits(const struct view *view);

/* When an attempt counts as ended for a holder's start. */
static inline int64_t claim_end_ms(const struct claim *claim, const struct plain_job *holder)
{
    return holder->is_overdue ? claim->ends_by_ms : claim->expected_end_ms;
}

static inline int64_t step_amount(const struct plain_job *job, unsigned kind)
{
    return job->job->request->resources.amount[kind] * job->step;
}

/* A job likes a node the less, the higher this is. */
enum dislike { DISLIKE_NONE, DISLIKE_FAILED_EARLIER, DISLIKE_FAILED_LAST, DISLIKE_SHUNNED };
enum dislike plain_dislike(const struct census *census, const struct plain_job *job, const struct plain_node *host);
/* Fills in what that reads. The census must have its nodes. */
void plain_note_failures(const struct census *census, struct plain_job *job);

double plain_user_weight(const struct plain_job *job);
/* Whether the queue's `min` covers a request, given the queue's usage with that request in it. */
bool plain_covers(const struct census *census, const struct queue *queue, const struct request *request,
                  const struct resources *usage);
/* Whether `top`, or a queue below it on the job's path, would cover its next task beside these kinds of claim. */
bool plain_would_be_covered(const struct census *census, const struct plain_job *job, const struct queue *top,
                            unsigned claim_kinds);
bool plain_is_within_soft_limit(const struct census *census, const struct plain_job *job);
/* Whether one of the constraint's values is the GPU's model, or a short name for it. */
bool plain_names_model(const struct constraint *constraint, const char *model);
/* The labels' say, given where more of the job's tasks are to go. */
bool plain_labels_admit(const struct view *view, const struct plain_node *host, const struct plain_place *planned,
                        size_t count);
