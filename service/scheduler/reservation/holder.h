/* The jobs that hold a waiting reservation, and when each can start.
 *
 * A holder's start is found by letting the attempts in its way end at their time limits, earliest first, until it
 * fits on its nodes and under its limits. If it needs the room of one without a time limit, it has no start. A start
 * is remembered until something changes on one of the holder's nodes, or under one of its limits. */
#pragma once

#include "service/model/task/reservation.h"
#include "service/scheduler/feasibility/room.h"
#include "service/scheduler/limits/limits.h"

struct reservation_holder {
    struct job *job;
    uint64_t number; /* of its oldest reservation; a gang's are numbered in a row */
    int64_t start_ms;
    struct list link; /* oldest first */
    struct list in_stale, in_moved;
};

/* After a change to one of the job's waiting reservations. */
void holders_update(struct cluster *cluster, struct job *job);
/* Ends the job's waiting reservations, and if asked those by preemption too. */
void holder_release_reservations(struct model *model, const struct job *job, bool also_preemption);
/* NULL for a job without a waiting reservation. */
struct reservation_holder *holder_of(const struct cluster *cluster, const struct job *job);

/* The holders in the queue's subtree, oldest first. */
const GPtrArray *holders_within(const struct queue *queue);

/* Each is for a change that may move starts: to a node or what it holds, or to what an account holds. */
void holders_note_node(struct cluster *cluster, const struct node *node);
void holders_note_usage(struct cluster *cluster, const struct account *account);

/* The earliest time by which it is sure to fit on its nodes and under its limits, which may be past; or NEVER. */
int64_t holder_start_ms(struct cluster *cluster, struct reservation_holder *holder);

/* Works out every start now; none changes until the model does. */
void holders_fix_starts(struct cluster *cluster);
/* A job whose start has changed since it was last returned, or NULL. */
const struct job *holders_take_moved(struct cluster *cluster);

/* The preemption reservations on the node, and the waiting ones up to that number. */
struct claims holder_claims_on(const struct node *node, uint64_t number);
/* When the node is sure to hold the claims, in `kinds`: 0 if it does now, or NEVER. */
int64_t holder_node_free_at_ms(struct cluster *cluster, const struct node *node, const struct claims *claims,
                               resource_set kinds);
/* What the reservations that the limit counts hold, of the holders up to that number. */
struct resources holder_reserved_under(const struct limit *limit, uint64_t number);
