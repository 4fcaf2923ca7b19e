/* A search crew of real threads. */
#pragma once

#include "service/scheduler/scheduler.h"

struct search_crew threaded_crew_create(unsigned workers);
void threaded_crew_release(struct search_crew *crew);
