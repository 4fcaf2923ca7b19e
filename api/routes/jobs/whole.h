/* A job's `whole`: resources of which each task takes all that its node has.
 *
 * The scheduler knows only fixed amounts. So one size of node is chosen when the job is submitted. The job then asks
 * for what such a node has, and a hidden constraint keeps it off nodes of any other size. */
#pragma once

#include "service/model/job/spec.h"

/* For a spec that has its resources, which are the least that it needs. Does nothing without `whole`. */
bool whole_resolve(struct model *model, struct job_spec *spec, struct error *error);
