/* Dependencies: a job may wait for others, or for single tasks of theirs, to succeed, to fail, just to end, or to
 * start. It needs all of its dependencies, or with `after_any` one. This module has who listens for what, and
 * task/verdict.h decides.
 *
 * An event only puts what is awaited on a list to check, which model_advance() works off one edge at a time. So a
 * failure runs down a chain of any length without recursion, and over as many commits as it takes.
 *
 * Only the verdict on all of a job's dependencies is stored, so a job behind ten thousand others is written twice,
 * not ten thousand times. No job is purged while that list has entries. So if a job still waits for one that is
 * gone, that one ended in the way that decides nothing: as required, or with `after_any` not so. A delay may outlast
 * the awaited job, so its end is stored as soon as it is known.
 *
 * A dependency with `each` is between tasks, and has no part in that verdict. It is listened for here, and
 * task/pairing.h decides it. */
#pragma once

#include "service/model/job/job.h"

enum { DEPENDENCIES_MAX = 10000, DEPENDENCIES_EACH_MAX = 16 };

/* These numbers are stored. */
enum dependency_condition { ON_SUCCESS, ON_FAILURE, ON_END, ON_START, ON_NO_SUCCESS };
enum dependency_verdict { DEPENDENCY_OPEN, DEPENDENCY_MET, DEPENDENCY_FAILED };
extern const char *const DEPENDENCY_CONDITION_NAMES[]; /* ends with NULL */

struct dependency {
    struct id job;
    enum dependency_condition on;
    bool each;
    bool is_on_task;
    uint32_t task;    /* then its index */
    int64_t delay_ms; /* after a start */
};

struct dependency_edge {
    struct dependency dependency;
    struct job *dependant;
    struct awaited *awaited; /* NULL once there is nothing more to hear */
    struct list link;
    int64_t met_at_ms; /* the end of its delay, once that has begun; else 0 */
    struct heap_link in_delays;
    bool is_settled; /* of one with `each` */
};

struct dependencies {
    enum dependency_verdict verdict;
    uint32_t count, each_count;
    uint32_t listening; /* of those without `each`, for a job or for the end of a delay */
    struct dependency_edge edges[];
};

/* Whether its dependencies, or its turn as a singleton, keep its tasks from being ready. */
static inline bool job_awaits(const struct job *job)
{
    return job_awaits_turn(job) || (job_dependencies(job) && job_dependencies(job)->verdict != DEPENDENCY_MET);
}

/* Whether it has ended, or will, only because what it awaited did not end as it had to. */
bool dependency_has_failed(const struct job *job);

/* ---- Only for the model */

/* For the model's `awaited`. */
GTree *dependency_tree_create(void);
/* Gives a new job its dependencies, with the verdict still open. NULL if there are none. */
struct dependencies *dependency_attach(struct job *job, const struct dependency *after, size_t count);
/* A job listens from when it enters the model until its verdict or its end. For those with `each` it listens until they
 * are settled, even past its own end. */
void dependency_listen(struct model *model, struct job *job);
void dependency_stop_listening(struct model *model, struct job *job);
/* The edges with `each` that listen for the job, or NULL if there are none. */
struct list *dependency_paired_edges(const struct model *model, const struct job *job);

/* These put on the list to check what is awaited of a job that has ended, or of a task that was placed or has ended. */
void dependency_note_end(struct model *model, struct job *job);
void dependency_note_task(struct model *model, const struct job *job, uint32_t index);
bool dependency_has_checks(const struct model *model);
/* When the next delay ends, or NEVER. */
int64_t dependency_next_due_ms(const struct model *model);

/* An edge to check, of which there must be one. It stays the next until it is given to one of the three below. */
struct dependency_edge *dependency_next_check(const struct model *model);
/* What it awaits has yet to happen, which answers for all the edges that await the same. */
void dependency_keep_listening(struct dependency_edge *edge);
void dependency_begin_delay(struct model *model, struct dependency_edge *edge, int64_t met_at_ms);
void dependency_close(struct model *model, struct dependency_edge *edge);
/* Closes all the edges that have a part in the job's verdict. */
void dependency_close_all(struct model *model, struct job *job);

/* Whether the first release would read them rightly. */
bool dependency_is_plain(const struct job *job);
/* One field of the job's record. It is absent, and applied as empty, for a job without dependencies. */
void dependency_encode(GString *out, unsigned tag, const struct job *job);
bool dependency_apply(struct model *model, struct job *job, struct bytes encoded);
