/* Finding and listing jobs. Counters rise with submission, and so do numbers (number.h). So one sorted array serves
 * lookup by either, and paging. A load fills it in any order, and it is sorted when it is next read. */
#pragma once

#include "service/model/job/job.h"

struct job_entry {
    uint64_t counter;
    uint64_t number; /* for a job that has none, one that keeps the entries in order */
    struct job *job; /* NULL once it is purged */
};

/* NULL for a job that is unknown or purged. */
struct job *job_find(struct model *model, struct id id);
/* The job that has the number, for itself or for one of its tasks. Likewise. */
struct job *job_find_by_number(struct model *model, uint64_t number);
/* By its id, or by any of its numbers. */
struct job *job_find_by_text(struct model *model, const char *text);
/* The job of "JOB.INDEX" or of a task's number, and in `index` the task's. The job need not have that task. */
struct job *job_find_by_task_text(struct model *model, const char *text, uint32_t *index);
/* The id that a job gets if so many others are submitted before it. */
struct id job_coming_id(const struct model *model, size_t earlier);

/* Walks from the newest job whose counter is below the given one (UINT64_MAX for all) to the oldest. No job may be
 * added or purged during a walk. */
struct job_walk {
    const struct job_entry *first, *next;
};
struct job_walk job_walk_before(struct model *model, uint64_t counter);
struct job *job_walk_next(struct job_walk *walk);

/* ---- Only for the model */

void job_index(struct model *model, struct job *job);
void job_unindex(struct model *model, const struct job *job);
/* Also finds a job that is only partly purged. */
struct job *job_find_even_purged(struct model *model, struct id id);
/* For a job in the index. 0 takes its number away. */
void job_set_number(struct model *model, struct job *job, uint64_t number);
