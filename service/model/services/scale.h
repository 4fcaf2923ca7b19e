/* Changing how many tasks a service has.
 *
 * A task whose index is no longer below the count is surplus: it is in none of the job's counts, its attempt is
 * stopped, and it reads as cancelled. It waits again if the count rises past it. */
#pragma once

#include "service/model/job/service.h"

/* For an unfinished service that is no gang, to 1 or more tasks. model_advance() stops the surplus attempts. */
void service_scale(struct model *model, struct job *job, uint32_t count);

/* ---- Only for the model */

/* Sets the count, and counts anew the tasks that become surplus or cease to be. Notes no change. */
void service_set_count(struct model *model, struct job *job, uint32_t count);
