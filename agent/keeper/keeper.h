/* The keeper: the small process that owns a node's tasks, so that the agent can come and go under them. */
#pragma once

#include "base/error.h"

struct keeper_config {
    const char *data_dir; /* the agent's */
    bool exit_when_idle;  /* with no task and no agent; otherwise it runs until SIGTERM, which stops its tasks */
};

/* The whole of `berth keeper`. It takes over the process's signals and children, and needs it to have one thread. */
bool keeper_run(const struct keeper_config *config, struct error *error);
