/* Private to the world: heartbeats, as a node that keeps the protocol sends them. */
#pragma once

#include "oracle/world/world.h"
#include "service/model/lifecycle/heartbeat.h"

/* Without `seq`. Both replicas hear of it. */
void report_send(struct world *world, struct heartbeat beat);
/* Lists every live attempt of the node but one, which may be NULL. */
void report_running(struct world *world, struct node *node, const struct attempt *omitted);
void report_finished(struct world *world, struct attempt *attempt, struct task_status outcome);
/* Ends each attempt that was told to stop, and each other one too if `all`, with success. Returns how many ended. */
unsigned report_ends(struct world *world, bool all);
