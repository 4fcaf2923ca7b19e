/* The keeper's side of the conversation with its agent (see agent/channel/channel.h). */
#pragma once

#include "agent/channel/channel.h"
#include "agent/keeper/supervisor.h"

struct desk {
    struct roster *roster;
    struct supervisor *supervisor;
    char *cgroup;          /* the subtree in use, or NULL */
    struct channel *agent; /* NULL while there is none */
    bool is_greeted;       /* until then it is told nothing */
    bool stops_with_agent;
    bool is_closing; /* it starts nothing more */
    char *upgrade;   /* the program that the keeper is to become, or NULL */
};

/* What the supervisor is to tell the desk. */
struct supervisor_listener desk_listener(struct desk *desk);

/* Takes `fd`, a connection from an agent, in place of any other. */
void desk_connect(struct desk *desk, int fd);
void desk_disconnect(struct desk *desk);

/* These do nothing while there is no agent. */
void desk_receive(struct desk *desk);
void desk_flush(struct desk *desk);
