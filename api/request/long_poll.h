/* Long polls: requests that the server holds open until a job or a node changes, so that the client learns of it at
 * once without asking again and again. An idle node's heartbeat is one, and so is GET /v1/jobs/{id}?wait.
 *
 * Each long poll is filed under a key for its subject, the job or the node. A change to the model only marks the
 * subject as notified. After each commit the long polls of the notified subjects are asked whether they are due. So
 * one costs nothing while its subject is quiet, and one check for each commit while it is busy. */
#pragma once

#include "api/request/timers.h"
#include "service/model/model.h"

/* Different subjects may share a key, which costs only a needless check. */
typedef uint64_t long_poll_key;

long_poll_key long_poll_key_of_job(struct id job);
long_poll_key long_poll_key_of_node(const char *name);

struct long_poll {
    bool (*is_due)(struct long_poll *long_poll);
    /* It is due, or its time is up. It has been removed already. */
    void (*release)(struct long_poll *long_poll);

    /* Private. */
    struct long_polls *long_polls;
    struct long_poll_subject *subject;
    struct list link;
    struct timer timer;
};

struct long_polls *long_polls_create(struct timers *timers);
/* All must have been released. Accepts NULL. */
void long_polls_destroy(struct long_polls *long_polls);
/* Follows a newly loaded model, in which anything may have changed. */
void long_polls_observe(struct long_polls *long_polls, struct model *model);

/* `deadline_ms` is on the monotonic clock, or NEVER. */
void long_polls_add(struct long_polls *long_polls, struct long_poll *long_poll, long_poll_key key, int64_t deadline_ms);
/* Takes it out without releasing it. */
void long_polls_remove(struct long_poll *long_poll);
/* The long polls under a key, oldest first: pass NULL for the first. */
struct long_poll *long_polls_next(struct long_polls *long_polls, long_poll_key key, struct long_poll *previous);
unsigned long_polls_count(const struct long_polls *long_polls);

/* For a change that is not in the model. */
void long_polls_notify(struct long_polls *long_polls, long_poll_key key);
/* Releases those that were notified and are due. */
void long_polls_check(struct long_polls *long_polls);
void long_polls_release_all(struct long_polls *long_polls);
