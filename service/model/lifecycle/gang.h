/* Only for the model: the end of a gang's run.
 *
 * A gang's members share one fate and one count of failures. When one member fails, the others are told to stop, and
 * each stays pending as its attempt ends. Once none is live, they all succeed, all fail, or all wait to start again. */
#pragma once

#include "service/model/job/job.h"

/* Decides for a gang that has no live member left. */
void gang_decide(struct model *model, struct job *job);
