/* Ends long polls and open streams once their token is revoked or has expired. Every other request is checked whenever
 * its handler runs. */
#pragma once

#include "api/handler/auth.h"
#include "api/http/http.h"
#include "api/request/timers.h"
#include "service/replica/replica.h"

/* Embedded in a request. Zeroed, it is not watched. */
struct revocation_watch {
    const struct credentials *credentials;
    struct exchange *exchange;
    struct list link;
};

struct revocation {
    const struct replica *replica;
    struct timers *timers;
    struct list watches;
    struct list task_watches; /* apart, as tasks' tokens change all the time, and every node has a watch */
    struct timer expiry;      /* no later than the first of their tokens expires */
    int64_t expiry_wall_ms;
};

void revocation_init(struct revocation *revocation, const struct replica *replica, struct timers *timers);
/* For a request that has just begun to wait, or to stream. */
void revocation_watch(struct revocation *revocation, struct revocation_watch *watch);
/* Does nothing to one that is not watched. */
void revocation_unwatch(struct revocation_watch *watch);

/* Checks every watched token. A long poll is then refused; a stream is ended as if its client had left. */
void revocation_check(struct revocation *revocation);
/* The same, if the commit has changed a token. */
void revocation_note_commit(struct revocation *revocation, const struct store_record *records, size_t count);
