/* The confiner that has the kernel limit memory, share out CPU and deny devices, in a cgroup v2 subtree that has been
 * delegated to the keeper:
 *
 *     SUBTREE/keeper          the processes that were in SUBTREE, which may hold none once it has limited children
 *     SUBTREE/task-ATTEMPT    one for each attempt
 */
#pragma once

#include "agent/keeper/confinement/confinement.h"

/* The path of this process's own subtree if systemd has marked it as delegated (Delegate=yes), else NULL. Free it. */
char *cgroup_find_delegated(void);
/* Readies the subtree for tasks. Returns NULL if it cannot be used. */
struct confiner *cgroup_confiner_new(const char *subtree, struct error *error);
