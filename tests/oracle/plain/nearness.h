/* Whether a placement that the rules allow is also as near, and as tight, as `same` and `near` ask. */
#pragma once

#include "oracle/plain/plain.h"

/* What is wrong with it, or NULL. Of several `near`s, only the outermost is judged. */
const char *plain_judge_nearness(const struct census *census, const struct plain_job *job, enum stance stance,
                                 const struct plain_place *places);
