/* Notices that wait for a node's next heartbeat: that a client wants some of its logs, or a stream to it. The server
 * cannot call a node, so that is the way to ask it for something. Unlike orders they are not in the state. Every
 * replica keeps each one, as none knows where that heartbeat will arrive, and forgets it when its time is up. */
#pragma once

#include "api/request/long_poll.h"

#include <cJSON.h>

struct node_notices *node_notices_create(struct timers *timers, struct long_polls *long_polls);
/* Accepts NULL. */
void node_notices_destroy(struct node_notices *notices);

/* Takes `notice`, for the array that a heartbeat's answer has under `list`, a static text. Ends the node's long poll.
 */
void node_notices_add(struct node_notices *notices, const char *node, const char *list, cJSON *notice,
                      int64_t lifetime_ms);
bool node_notices_wait_for(const struct node_notices *notices, const char *node);
/* Moves the node's into the answer to its heartbeat. */
void node_notices_take(struct node_notices *notices, const char *node, cJSON *answer);
