/* How the two legs of a stream find each other. The client's calls the node with a notice, which names it. A notice can
 * be lost, so it is repeated, and the first leg to come from the node is joined to it; any other is closed. */
#pragma once

#include "api/streams/legs.h"

/* Takes over a client's handshake. `notice` is an object that tells the node what the stream is for; this takes it, and
 * adds its `id`. */
void calls_start(struct api_request *request, const char *node, cJSON *notice);
/* The same for a plain request, and a kind of stream that needs no input and gives only a result. This replica is its
 * client, and answers the request with that result. */
void calls_ask(struct api_request *request, const char *node, cJSON *notice);
/* The `serve` of the route by which a node answers. */
void calls_serve_node(struct api_request *request);

void calls_take_notice(struct streams *streams, const struct leg_message *notice);
void calls_take_join(struct streams *streams, const char *from, const struct leg_message *join);
/* Answers a leg that is calling or asking, and frees it. */
void calls_break_off(struct leg *leg);
