/* Some fields of each job in a list, as `?fields=` names them. Only those are worked out, so a list of a few costs a
 * fraction of the whole; and a few that would be too costly for every answer can be had only so. */
#pragma once

#include "api/handler/call.h"
#include "service/model/job/job.h"

struct job_choice;

/* Reads `fields`, `sparse` and `task_state`. The choice stays NULL if there is no `fields`. */
bool job_choice_read(struct call *call, struct job_choice **choice);
void job_choice_free(struct job_choice *choice);
typedef struct job_choice job_choice_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_choice_t, job_choice_free)

/* `work` gets what it cost beyond a plain job's, as page_pass_over() counts that. */
cJSON *job_choice_json(struct job_choice *choice, const struct job *job, size_t *work);
