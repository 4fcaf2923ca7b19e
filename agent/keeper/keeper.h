/* The keeper: the small process that owns a node's tasks, so that the agent can come and go under them. */
#pragma once

#include "base/error.h"

struct keeper_config {
    const char *data_dir; /* the agent's */
    const char *cgroup;   /* the absolute path of a cgroup v2 subtree; else its own, if systemd delegated it */
    bool exit_when_idle;  /* with no task and no agent; otherwise it runs until SIGTERM, which stops its tasks */
};

/* The whole of `berth keeper`. It takes over the process's signals, children and working directory, and needs it to
 * have one thread. When its agent upgrades it, the process goes on as that program, and this does not return. */
bool keeper_run(const struct keeper_config *config, struct error *error);
