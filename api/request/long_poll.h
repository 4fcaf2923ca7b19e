/* Requests that wait for news of a job or a node.
 *
 * A change to the model only stirs the holds on its subject. After each commit those are asked whether they are due, so
 * a hold costs nothing while its subject is quiet, and one question a commit while it is busy. */
#pragma once

#include "api/request/timers.h"
#include "service/model/model.h"

/* Different subjects may share a key, which costs only a needless question. */
typedef uint64_t hold_key;

hold_key hold_key_of_job(struct id job);
hold_key hold_key_of_node(const char *name);

struct hold {
    bool (*is_due)(struct hold *hold);
    /* It is due, or its time is up. It is no longer held. */
    void (*release)(struct hold *hold);

    /* Private. */
    struct holds *holds;
    struct subject *subject;
    struct list link;
    struct timer timer;
};

struct holds *holds_create(struct timers *timers);
/* None may be held. Accepts NULL. */
void holds_destroy(struct holds *holds);
/* Follows a newly loaded model, in which anything may have changed. */
void holds_observe(struct holds *holds, struct model *model);

/* `deadline_ms` is on the monotonic clock, or NEVER. */
void holds_add(struct holds *holds, struct hold *hold, hold_key key, int64_t deadline_ms);
/* Takes it out without releasing it. */
void holds_remove(struct hold *hold);
/* The holds under a key, oldest first: pass NULL for the first. */
struct hold *holds_next(struct holds *holds, hold_key key, struct hold *previous);
unsigned holds_count(const struct holds *holds);

void holds_stir(struct holds *holds, hold_key key);
/* Releases those that were stirred and are due. */
void holds_review(struct holds *holds);
void holds_release_all(struct holds *holds);
