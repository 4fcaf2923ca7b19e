/* Two-way streams between clients and nodes. A node listens on no port, so both open a WebSocket to a replica, and the
 * replicas join the two. Each such socket is a leg. The client's comes first, and waits while a notice in the answer to
 * the node's heartbeat asks for the other. The two may have reached different replicas, which talk through Redis:
 *
 *     the client's replica                  the node's replica
 *     (calls.c)        --- notice --->      lists it in the answer to a heartbeat, and the node opens its leg
 *                      <---- join ----
 *     (legs.c)         <--- data ---->      (legs.c)
 *
 * A replica only passes messages on. The two ends do the rest between themselves (base/stream/flow.h): they keep to a
 * window, so a leg that has more than that to send is cut, and they send again what a broken path has lost, so any
 * doubt is settled by closing both legs.
 *
 * Streams share the loop with heartbeats and commits, and give way to them: a turn reads a bounded amount, and none
 * while the relay has a backlog. The relay is a lane of its own, with its own threads and connections. */
#pragma once

#include "api/request/api.h"
#include "base/codec.h"

struct streams *streams_create(struct api *api, struct error *error);
/* Closes every leg. Their ends will come back by way of another replica. */
void streams_stop(struct streams *streams);
/* After streams_stop(), or before any request. Accepts NULL. */
void streams_destroy(struct streams *streams);

/* When this is readable, call streams_run(). Ask anew before each poll, as it may be -1. */
int streams_fd(const struct streams *streams);
void streams_run(struct streams *streams);

/* A message from the replica with the id `from`. */
void streams_receive(struct streams *streams, const char *from, struct bytes bytes);
