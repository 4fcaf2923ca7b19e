/* The agent's end of the channel: it finds the data directory's keeper or starts one, and greets it. Since a keeper
 * outlives its agent, the one that it finds may be of an earlier release. That is upgraded once it has no tasks. */
#pragma once

#include "agent/channel/channel.h"
#include "base/error.h"

#include <sys/resource.h>

struct keeper_link {
    const char *data_dir;     /* borrowed; absolute */
    struct channel *channel;  /* NULL while it is closed */
    pid_t child;              /* the keeper, if this agent started it; else 0 */
    struct rlimit open_files; /* as the agent found it, for a keeper that it starts to pass on to tasks */
    bool has_cgroup, can_deny_devices;
    capability_set capabilities; /* those that this agent and the keeper both have */
    bool is_outdated;            /* the keeper runs another program than this agent, and can be told to change */
    bool has_ordered_upgrade;
    pid_t upgrading_pid; /* the keeper, from that order until it answers again; else 0 */
};

/* Connects to the data directory's keeper, which it starts if there is none, and greets it. What the keeper says of
 * its attempts goes to `take`. */
bool keeper_link_open(struct keeper_link *link, bool stops_with_agent,
                      void (*take)(void *context, const struct message *message), void *context, struct error *error);
/* Tells an outdated keeper, which must have no task, to become this agent's program. Returns whether it did: the link
 * is then to be closed and opened again. An agent does it once, so an upgrade that fails is not tried for ever. */
bool keeper_link_order_upgrade(struct keeper_link *link);
/* Then gives a keeper that this agent started so long to exit. */
void keeper_link_close(struct keeper_link *link, int64_t patience_ms);
