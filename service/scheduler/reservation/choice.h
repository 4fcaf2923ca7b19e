/* Whether a job may have a waiting reservation, and where. It goes on the nodes that will have room soonest, or else
 * where the least must be freed, and it must fit beside all that never ends by itself: services, and older
 * reservations. */
#pragma once

#include "service/scheduler/order/job_class.h"
#include "service/scheduler/reservation/holder.h"

/* The one job of the leaf that has a waiting reservation, or NULL. */
struct reservation_holder *choice_holder_in(const struct queue *leaf);
/* Whether the leaf allows reservations, and has none that its holder is sure to keep, as an overdue one is. */
bool choice_is_open_to(const struct cluster *cluster, const struct queue *leaf);
/* Whether the available nodes would hold the class's task or gang if they were empty. */
bool choice_can_be_hosted(struct cluster *cluster, struct job_class *job_class);
/* Both of those, for a class that has waited long enough and has not preempted. */
bool choice_is_eligible(struct cluster *cluster, struct job_class *job_class);
/* The limit that the job's own tasks fill, or NULL. The end of any of them makes room for the next, so a reservation
 * would protect nothing, and would idle that much of a node for as long as the job lasts. */
const struct limit *choice_filled_limit(const struct cluster *cluster, const struct job *job, struct limits *limits);

/* Whether there are nodes for the job's next task or gang, if it took the place of its leaf's holder. */
bool choice_exists(struct cluster *cluster, const struct job *job, bool beside_reservations);
/* Reserves them in its place, if there are. */
bool choice_reserve(struct cluster *cluster, struct job *job);
/* Moves the reservation, if other nodes will have room sooner. */
void choice_reconsider(struct cluster *cluster, struct reservation_holder *holder);
/* Whether the reservation still fits, on its nodes and under every limit. */
bool choice_still_fits(struct cluster *cluster, const struct reservation_holder *holder);
