/* The jobs that hold a waiting reservation, and when each can start.
 *
 * A holder's start is found by letting the attempts in its way end, earliest first, until it fits on its nodes and
 * under its limits. They end as predicted, or else at their time limits. Once the holder is overdue only the limits
 * count, so no wrong prediction can delay it again. If it needs the room of an attempt that has no end, it has no
 * start.
 *
 * A start is remembered until something changes on one of the holder's nodes or under one of its limits, an attempt
 * there outlives its prediction, or the holder becomes overdue. */
#pragma once

#include "service/model/task/reservation.h"
#include "service/scheduler/feasibility/room.h"
#include "service/scheduler/limits/limits.h"

enum { HOLDER_OVERDUE_AFTER_MS = 48 * 3600 * 1000 };

struct reservation_holder {
    struct job *job;
    uint64_t number; /* of its oldest reservation; a gang's are numbered in a row */
    int64_t start_ms;
    struct foresight foresight; /* with which that was found */
    struct list link;           /* oldest first */
    struct list in_stale, in_moved;
    struct heap_link by_review;

    /* Kept by expire.h. */
    bool was_overdue;    /* at its last review */
    bool may_have_rival; /* something has changed since another job could last take its place */
    bool admits_rivals;  /* one may, in this cycle */
    int64_t next_rivals_at_ms;
};

/* Puts off the next search for a rival. One visits each class of the leaf and compares nodes, so the more jobs, nodes
 * and holders there are, the longer the rest. Between them such searches then take a few percent of the time. */
void holder_rest_from_rivals(const struct cluster *cluster, struct reservation_holder *holder);
/* When a job that has a ready task will have had no placement for that long. */
int64_t holder_overdue_at_ms(const struct job *job);
bool holder_is_overdue(const struct cluster *cluster, const struct job *job);
/* How the attempts in the way of the job's reservation are taken to end. */
struct foresight holder_foresight(const struct cluster *cluster, const struct job *job);

/* After a change to one of the job's waiting reservations. */
void holders_update(struct cluster *cluster, struct job *job);
/* Ends the job's waiting reservations, and if asked those by preemption too. */
void holder_release_reservations(struct model *model, const struct job *job, bool also_preemption);
/* NULL for a job without a waiting reservation. */
struct reservation_holder *holder_of(const struct cluster *cluster, const struct job *job);

/* The holders in the queue's subtree, oldest first. */
const GPtrArray *holders_within(const struct queue *queue);

/* Each is for a change that may move starts: to a job, to a node or what it holds, or to what an account holds. */
void holders_note_job(struct cluster *cluster, const struct job *job);
void holders_note_node(struct cluster *cluster, const struct node *node);
void holders_note_usage(struct cluster *cluster, const struct account *account);

/* The earliest time by which it will fit on its nodes and under its limits, which may be past; or NEVER. */
int64_t holder_start_ms(struct cluster *cluster, struct reservation_holder *holder);
/* The same for its nodes alone. */
int64_t holder_nodes_free_at_ms(struct cluster *cluster, const struct reservation_holder *holder);
/* For users: by the latest predictions, even if it is overdue, and never past. */
int64_t holder_estimate_start_ms(struct cluster *cluster, const struct reservation_holder *holder);

/* Works out every start now; none changes until the model does. */
void holders_fix_starts(struct cluster *cluster);
/* When a start may next have moved; the past if one has. */
int64_t holders_next_due_ms(const struct cluster *cluster);
/* A job whose start has changed since it was last returned, or NULL. */
const struct job *holders_take_moved(struct cluster *cluster);

/* The preemption reservations on the node, and the waiting ones up to that number. */
struct claims holder_claims_on(const struct node *node, uint64_t number);
/* When the node will hold the claims, in `kinds`: 0 if it does now, or NEVER. */
int64_t holder_node_free_at_ms(struct cluster *cluster, const struct node *node, const struct claims *claims,
                               resource_set kinds, struct foresight *foresight);
/* What the reservations that the limit counts hold, of the holders up to that number. */
struct resources holder_reserved_under(const struct limit *limit, uint64_t number);
