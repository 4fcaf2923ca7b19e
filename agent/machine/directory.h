/* A node's data directory, as both the agent and the keeper take it. */
#pragma once

#include "base/error.h"

/* Makes it if need be. Other accounts may pass through it, to their tasks' directories, but not list it. */
bool directory_make(const char *path, struct error *error);
/* Whether every account can get to it by its path. */
bool directory_is_reachable(const char *path);

/* Makes this process the directory's only `role` ("agent" or "keeper") for as long as the returned descriptor is open.
 * Returns -1 on failure, with ERROR_CONFLICT if another has it. */
int directory_lock(const char *path, const char *role, struct error *error);
