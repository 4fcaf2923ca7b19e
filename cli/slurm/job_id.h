/* How Slurm's commands name a job or a part of one: "12", the elements "12_3" or "12_[1-4,9]", and the step "12.0",
 * "12_3.0" or "12.batch". The number is a job's own, or that of one element of an array. */
#pragma once

#include "service/model/job/indices.h"

/* In place of a step's number. */
enum { JOB_ID_NO_STEP = -1, JOB_ID_BATCH_STEP = -2, JOB_ID_EXTERN_STEP = -3 };

struct job_id {
    int64_t number;
    struct indices *elements; /* NULL if it names none, or all as "12_*" does */
    int64_t step;
};

/* On failure there is nothing to clear. A "%2" after the ranges, as squeue prints it, is ignored. */
bool job_id_parse(const char *text, struct job_id *id, struct error *error);
void job_id_clear(struct job_id *id);

/* An array of struct job_id, which clears them. */
GArray *job_ids_new(void);
/* Adds the ids of a list with commas or spaces. */
bool job_ids_add(GArray *ids, const char *list, struct error *error);

/* Whether it names that element, or the whole job. */
bool job_id_has_element(const struct job_id *id, uint32_t index);
