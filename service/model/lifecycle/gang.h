/* Only for the model: the end of a gang's run.
 *
 * A gang's members share one fate and one count of failures. When one member fails, the others are told to stop, and
 * each stays pending as its attempt ends. Once none is live, they all succeed, all fail, or all wait to start again.
 * With `ends_with_first`, the success of task 0 stops the others in the same way, and is the success of all. */
#pragma once

#include "service/model/job/job.h"

/* Decides for a gang that has no live member left. */
void gang_decide(struct model *model, struct job *job);
