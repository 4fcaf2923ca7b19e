/* Where each request stands. A request is in exactly one of these lists, and in `by_age`. */
#pragma once

#include "service/replica/request.h"

struct stages {
    /* Not yet run. */
    struct list reads, writes;
    /* On the leader, run: waiting for the commit that fills, and for the one in flight. */
    struct list unsealed, sealed;
    /* On a follower: waiting for a look at the head; for the log to reach `number`; for the answer to letter `number`.
     */
    struct list looking, catching_up, forwarded;
    /* To be finished at the end of the step. */
    struct list answered, in_doubt, turned_away;

    struct list by_age;
};

void stages_init(struct stages *stages);
/* Finishes the requests that are answered, refused or overdue. */
void stages_step(struct replica *replica);

/* NULL if the stage is empty. */
struct replica_request *stages_first(const struct list *stage);
void stages_move(struct list *from, struct list *to);
/* Runs the request against memory, and puts it in `next`. */
void stages_run(struct replica *replica, struct replica_request *request, struct list *next);
/* Sends the requests of a stage back to the start. */
void stages_restart(struct replica *replica, struct list *stage);
