/* The file of --multi-prog. Each line has ranks, such as "0-3,7" or "*" for the rest, and then their command. In that,
 * %t is the rank, and %o its place among the line's. */
#pragma once

#include "base/error.h"
#include "cli/steps/ranks.h"

/* An array of lines, for the other two. */
GPtrArray *programs_read(const char *path, struct error *error);
/* How many ranks they imply; 0 if one is for "*". */
int64_t programs_count(const GPtrArray *lines);
/* Gives each rank its command, which `arguments` follow. */
bool programs_plan(const GPtrArray *lines, char **arguments, struct ranks_plan *plan, struct error *error);
