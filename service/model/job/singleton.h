/* A singleton waits for its turn: until every earlier job of its user that has its name has ended, singleton or not.
 *
 * That a job still waits is in its record, and only the leader ends that, in model_advance(). To tell, it keeps the
 * user's unfinished jobs sorted by name and age, so an end looks only at the next job of its name. That index is made
 * when it is first asked, so users without singletons pay nothing. */
#pragma once

#include "service/model/job/job.h"

/* The user's oldest unfinished job of that name, or NULL. */
struct job *singleton_first(struct model *model, struct quota *user, const char *name);
/* Has a job that job_create() has made wait for its turn. */
void singleton_hold_back(struct job *job);

/* ---- Only for the model */

/* The caller refreshes the job. */
void singleton_set_waiting(struct model *model, struct job *job, bool waits);
/* Call it when a job has become unfinished or has ceased to be. */
void singleton_track(struct model *model, struct job *job);
bool singleton_has_checks(const struct model *model);
/* Checks one job that waits, of which there must be one to check. Returns it if its turn has come. */
struct job *singleton_check_next(struct model *model);
