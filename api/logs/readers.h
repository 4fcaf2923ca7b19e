/* A client that reads an attempt's logs. It is FETCHING until the first chunk comes, and then in turn SENDING a
 * chunk to its client and RECEIVING the next.
 *
 * A fetch can be lost: a node drops the answer to a heartbeat when it has sent a newer one. So the fetch is sent
 * several times, each under a new id, and the first id that the node replies to wins. */
#pragma once

#include "api/logs/relay.h"
#include "api/request/request.h"

/* Takes the request over, and answers it with what the node sends. The fetch needs no `read` or lifetime. */
void readers_start(struct api_request *request, const struct log_message *fetch);
/* Answers as a node would that has no output. */
void readers_send_nothing(struct api_request *request, const struct log_message *fetch);
void readers_take_chunk(struct logs *logs, const char *from, const struct log_message *chunk);
void readers_stop(struct logs *logs);
