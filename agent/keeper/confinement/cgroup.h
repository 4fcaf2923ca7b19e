/* Limits by cgroup v2, in a subtree that has been delegated to the keeper:
 *
 *     SUBTREE/keeper          the processes that were in SUBTREE, which may hold none once it has limited children
 *     SUBTREE/task-ATTEMPT    one for each attempt
 */
#pragma once

#include "agent/keeper/confinement/oom.h"
#include "base/error.h"
#include "protocol/task_spec.h"

/* The path of this process's own subtree if systemd has marked it as delegated (Delegate=yes), else NULL. Free it. */
char *cgroup_find_delegated(void);
/* Readies the subtree for tasks. */
bool cgroup_take(const char *subtree, struct error *error);

/* Makes the attempt's group, with its limits. Returns a descriptor for cgroup_join(), or -1. */
int cgroup_make(const char *subtree, const struct task_spec *spec, struct error *error);
/* Moves the calling process in. Safe between fork and exec. */
bool cgroup_join(int fd);

/* 0 where the kernel does not say. */
int64_t cgroup_peak_memory_bytes(const char *subtree, const char *attempt);
/* Why the kernel killed a process of it, if it did. */
enum oom_cause cgroup_oom_cause(const char *subtree, const char *attempt);
void cgroup_kill(const char *subtree, const char *attempt);
/* Removes the group if no process is left in it. */
void cgroup_remove(const char *subtree, const char *attempt);
