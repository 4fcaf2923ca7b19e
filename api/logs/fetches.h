/* Fetches that wait for their node's next heartbeat. Every replica keeps each one, as none knows where that heartbeat
 * will arrive, and forgets it when its time is up. */
#pragma once

#include "api/logs/relay.h"

void fetches_take(struct logs *logs, const struct log_message *message);

/* Whether a read waits to be listed for the node. A new one notifies the node's long poll. */
bool logs_are_wanted(const struct logs *logs, const char *node);
/* Those reads, as a heartbeat's `logs`. Each is listed once. */
cJSON *logs_take_wanted(struct logs *logs, const char *node);
