/* Search workers that are real threads. */
#pragma once

#include "service/scheduler/scheduler.h"

struct search_workers threaded_workers_create(unsigned workers);
void threaded_workers_release(struct search_workers *threads);
