/* The keeper is the process that runs a node's tasks.
 *
 * Only a process's parent learns how it ended, and only the holder of a pipe gets its output. If the agent were that
 * parent, every restart or upgrade of it would lose the running tasks. So the agent talks to the server, and hands each
 * task's spec over a Unix socket to the keeper, which is small, uses no network but loopback, and seldom needs to
 * restart. The keeper writes each attempt to a journal before it starts it, takes it through five stages (prepare,
 * launch, watch, stop, collect), and keeps its status until the server has it.
 *
 * One loop does all of that, and owns all state. What may block for long, preparing a task and loading its program, it
 * gives to a pool of threads. Each part below uses only those that follow it.
 *
 *     keeper         the loop: signals, the socket, syncing the journal, and the upgrade to a newer program
 *     agent_link     the agent's messages
 *     streams/       clients' streams to tasks: input, terminals, exec and ports
 *     supervisor     which attempt goes to which stage next
 *     recovery       the attempts that a former keeper left
 *     stages/        one attempt, from its spec to its status: start with execution.h
 *     image/         what a task in an image sees, as a mount namespace
 *     confinement/   holding processes to their limits, with a cgroup or by sampling
 *     data/          the data directory: the journal, working directories, retention and disk space
 *     process/       starting, finding and signalling processes, and the threads
 */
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
