/* The keeper's side of the conversation with its agent (see agent/channel/channel.h). */
#pragma once

#include "agent/channel/channel.h"
#include "agent/keeper/supervisor.h"

struct agent_link {
    struct record_table *records;  /* borrowed */
    struct supervisor *supervisor; /* borrowed */
    bool has_cgroup, can_deny_devices;
    capability_set capabilities;
    struct channel *agent; /* NULL while there is none */
    bool is_greeted;       /* until then it is told nothing */
    bool stops_with_agent;
    bool is_closing; /* it starts nothing more */
    char *upgrade;   /* the program that the keeper is to become, or NULL */
};

/* What the supervisor is to tell the agent. */
struct supervisor_listener agent_link_listener(struct agent_link *link);

/* Takes `fd`, a connection from an agent, in place of any other. */
void agent_link_connect(struct agent_link *link, int fd);
void agent_link_disconnect(struct agent_link *link);

/* These do nothing while there is no agent. */
void agent_link_receive(struct agent_link *link);
void agent_link_flush(struct agent_link *link);
