/* A node's chunks: each is passed to the reader's replica, and answered when that is ready for the next. */
#pragma once

#include "api/logs/relay.h"
#include "api/request/request.h"

/* The `serve` of the route to which a node posts a chunk. */
void uploads_serve(struct api_request *request);
void uploads_take_ack(struct logs *logs, const struct log_message *ack);
void uploads_stop(struct logs *logs);
