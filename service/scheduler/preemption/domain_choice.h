/* Evictions for a job with `same` or `near`. Task by task, the cheapest victim would decide the rack, whatever the rest
 * then cost there. So the job is planned once in each domain that could hold it (domains.h), and the cheapest plan is
 * made again.
 *
 * `near` never costs a victim more, or one of a higher priority, but it goes before the work that is lost. Its plans
 * are those in each single value, one in the fewest values, and one that ignores it.
 *
 * The domains with the lowest priorities and the most free room are tried first, and on a large cluster only those. */
#pragma once

#include "service/scheduler/preemption/eviction.h"

/* Like eviction_plan(). */
uint32_t domain_choice_plan(const struct eviction *eviction);
