/* Who waits for a job now. The model does not know who waited for it earlier. */
#pragma once

#include "service/model/job/job.h"

/* The jobs that listen for anything of this one, up to `most`. A job is there once for each such edge. */
GPtrArray *listeners_of(const struct model *model, struct id job, guint most);
