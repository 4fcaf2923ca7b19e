/* Reading a task's output. It stays on the task's node, and nodes listen on no port, so the server cannot ask for it
 * directly. It lists the read in its answer to the node's next heartbeat, and the node then posts the output a chunk
 * at a time. The client and the node may have reached different replicas, which talk through Redis:
 *
 *     the client's replica                 the node's replica
 *     (readers.c)       --- fetch --->     (logs.c)     lists the read in the answer to a heartbeat
 *                       <--- chunk ---     (uploads.c)  leaves the node's POST unanswered...
 *                       ---- ack ---->                  ...until the client has taken the chunk
 *
 * The node sends its next chunk only once the last is answered, so a read has one chunk in memory at a time, however
 * slow its client. A replica's messages to itself go the same way, without Redis. */
#pragma once

#include "api/logs/relay.h"

struct logs *logs_create(struct api *api);
/* Ends every read and upload. */
void logs_stop(struct logs *logs);
/* After logs_stop(), or before any request. Accepts NULL. */
void logs_destroy(struct logs *logs);

/* A message from the replica with the id `from`. */
void logs_receive(struct logs *logs, const char *from, struct bytes bytes);
