/* Dependencies: a job may wait for others to succeed, to fail or just to end, as with Slurm's `--dependency`.
 *
 * The end of a job only puts it on a list to check, which model_advance() works off one edge at a time. So a failure
 * runs down a chain of any length without recursion, and over as many commits as it takes.
 *
 * Only the verdict on all of a job's dependencies is stored, so a job behind ten thousand others is written twice,
 * not ten thousand times. No job is purged while that list has entries. So if a job still waits for one that is
 * gone, that one ended as required. */
#pragma once

#include "service/model/job/job.h"

enum { DEPENDENCIES_MAX = 10000 };

/* These numbers are stored. */
enum dependency_condition { ON_SUCCESS, ON_FAILURE, ON_END };
enum dependency_verdict { DEPENDENCY_OPEN, DEPENDENCY_MET, DEPENDENCY_FAILED };
extern const char *const DEPENDENCY_CONDITION_NAMES[]; /* ends with NULL */

struct dependency {
    struct id job;
    enum dependency_condition on;
};

struct dependency_edge {
    struct dependency dependency;
    struct job *dependant;
    struct awaited *awaited; /* NULL once there is nothing more to hear */
    struct list link;
};

struct dependencies {
    enum dependency_verdict verdict;
    uint32_t count, listening;
    struct dependency_edge edges[];
};

/* Appends, for a job that awaits others, which ones. */
void dependency_explain(struct model *model, const struct job *job, GString *out);

/* Whether its dependencies keep its tasks from being ready. */
static inline bool job_awaits(const struct job *job)
{
    return job_dependencies(job) && job_dependencies(job)->verdict != DEPENDENCY_MET;
}

/* ---- Only for the model */

/* Gives a new job its dependencies, and the verdict on them as of now. */
void dependency_attach(struct model *model, struct job *job, const struct dependency *after, size_t count);
/* A job listens for the ends of those that it awaits, from when it enters the model until its verdict or its end. */
void dependency_listen(struct model *model, struct job *job);
void dependency_stop_listening(struct model *model, struct job *job);
/* Puts a job that has ended on the list to check, if any other waits for it. */
void dependency_note_end(struct model *model, struct job *job);
bool dependency_has_checks(const struct model *model);
/* Checks one edge from that list, which must not be empty. Returns the waiting job if that decided its verdict. */
struct job *dependency_check_next(struct model *model);

/* One field of the job's record. It is absent, and applied as empty, for a job without dependencies. */
void dependency_encode(GString *out, unsigned tag, const struct job *job);
bool dependency_apply(struct model *model, struct job *job, struct bytes encoded);
