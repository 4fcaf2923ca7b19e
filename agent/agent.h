/* The agent: it reports this machine to the server, and has the keeper start and stop what the server orders. */
#pragma once

#include "base/client/client.h"
#include "base/error.h"
#include "base/readiness.h"

/* The agent copies what it needs, and checks it all. Every field but `client` may be left zero. */
struct agent_config {
    struct client_config client;
    const char *name;            /* else the host's name */
    const char *address;         /* else the host's name */
    const char *data_dir;        /* else ~/.local/state/berth/agent-NAME */
    const char *resources;       /* "cpu=64,memory=8Gi": each replaces what was detected */
    const char *const *labels;   /* "KEY=VALUE", ending with NULL; a repeated key has several values */
    const char *run_as;          /* the account of every task */
    int64_t log_cap_bytes;       /* for each stream of an attempt; else none */
    bool is_development;         /* tasks run as the caller, and stop when the agent ends in any way */
    struct readiness *readiness; /* borrowed: it is told how the heartbeats fare */
};

struct agent;

/* Takes the data directory, and finds its keeper or starts one: this program again, with the arguments
 * `keeper --data-dir DIR --exit-when-idle` (see agent/keeper/keeper.h). Needs no server yet. */
struct agent *agent_open(const struct agent_config *config, struct error *error);

/* Works until agent_stop(), outlasting any outage of the servers. Fails on what waiting would not mend, such as a
 * token that is refused from the start. It leaves signals alone, so it may have a thread of a larger process. */
bool agent_run(struct agent *agent, struct error *error);

/* Safe in a signal handler and from any thread. */
void agent_stop(struct agent *agent);

/* In development, it returns once the tasks have stopped. The next run reports them as lost. */
void agent_close(struct agent *agent);
