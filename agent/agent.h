/* The agent: it reports this machine to the server, and has the keeper start and stop what the server orders.
 *
 * It is the go-between of two parties that each hold a truth. The server knows what should run here, and the keeper
 * knows what does. The agent stores nothing of either, so it can be killed or upgraded at any moment: the next one asks
 * the keeper, tells the server, and gets its orders again. All of it runs on one loop, in agent_run(), except the
 * lookups of accounts, the pulls, the streams and the calls of NVML. Its parts, each of which uses only those above it:
 *
 *     machine/    what the machine offers, the data directory, and the program's own file
 *     gpus/       its NVIDIA cards, their health, and which of them a task may see
 *     logs/       tasks' output on disk, which the keeper writes and the agent reads
 *     accounts/   which account runs a user's tasks
 *     images/     pulling the images that tasks run in, and keeping them
 *     channel/    the conversation with the keeper, and finding or starting one
 *     attempts/   the attempts that the server must hear of, from their orders to their acknowledged outcomes
 *     heartbeat/  the conversation with the server: heartbeats, and the logs and streams that their answers ask for
 *
 * keeper/ is the other process, and shares only machine/, logs/ and channel/. */
#pragma once

#include "agent/config.h"
#include "base/error.h"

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
