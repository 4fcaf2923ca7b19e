/* The courier sends the notices that wait in the model (service/model/notice/notice.h). Only the leader's has work.
 *
 * A notice goes round in three steps:
 *
 *      taken      on the loop, within a read, and composed (message.h). The read finishes once all that it saw is
 *                 committed, so nobody hears of an event that a failover could undo.
 *      sent       on a thread of its own (transfer.h), so a slow receiver holds up neither the loop nor another hook
 *      settled    on the loop: the model deletes it, or has it wait
 *
 * The model gives out only a few notices of each hook at a time, which bounds the threads and the messages. A leader
 * that ends between sending and settling leaves the notice to the next, which sends it again. */
#pragma once

#include "service/replica/replica.h"

/* NULL on failure. */
struct courier *courier_create(struct replica *replica, struct error *error);
/* Once the replica has stopped. Breaks off what is being sent. Accepts NULL. */
void courier_destroy(struct courier *courier);

/* Readable when something has been sent, until courier_clear_fd(). It only has to wake the loop. */
int courier_fd(const struct courier *courier);
void courier_clear_fd(struct courier *courier);

/* On the leader, where it may change the model: settles what has been sent, and takes what is due. */
void courier_step(struct courier *courier);
