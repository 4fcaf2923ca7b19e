/* Among equal nodes, one that has the job's image is preferred. */
#pragma once

#include "oracle/plain/plain.h"

/* Whether a single task went to a node without its image, although a twin of that node has it and would have done. The
 * plain scheduler has no scores, so only twins are sure to be equal. */
bool plain_passes_over_image(const struct census *census, const struct plain_job *job, enum stance stance,
                             struct plain_place place);
