/* A write on its way from the replica that it reached to the leader, and its answer on the way back.
 *
 * It travels as the request that the client made, with the hash of its token, so the leader judges it by its own routes
 * and its own tokens, whichever release sent it. */
#pragma once

#include "api/request/request.h"

void forward_encode(const struct api_request *request, GString *out);
/* On the leader. */
void forward_execute(struct api *api, struct bytes write, GString *answer);
/* Keeps the leader's answer as the request's. */
void forward_accept(struct api_request *request, struct bytes answer);
