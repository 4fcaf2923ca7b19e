/* Tasks' output stays on their nodes, which listen on no port. This fetches it, whichever replicas the reader and the
 * node have reached:
 *
 *     the reader's replica                 the node's replica
 *     (readers.c)       --- fetch --->     (offers.c)   lists the read in the answer to a heartbeat
 *                       <--- chunk ---     (uploads.c)  holds the node's POST...
 *                       --- receipt ->                  ...until the reader has taken the chunk
 *
 * So a read has one chunk in memory at a time, however slow its reader. Messages to this replica itself take the same
 * way, less Redis. */
#pragma once

#include "api/request/api.h"

struct logs *logs_create(struct api *api);
/* Ends every read and upload. */
void logs_stop(struct logs *logs);
/* After logs_stop(), or before any request. Accepts NULL. */
void logs_destroy(struct logs *logs);

/* A message from the replica with the id `from`. */
void logs_receive(struct logs *logs, const char *from, struct bytes bytes);

/* Whether a read waits to be listed for the node. A new one stirs the node's holds. */
bool logs_are_wanted(const struct logs *logs, const char *node);
/* Those reads, as a heartbeat's `logs`. Each is listed once. */
cJSON *logs_take_wanted(struct logs *logs, const char *node);
