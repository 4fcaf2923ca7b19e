/* Where requests come in: finds each one's route, checks its token, query and body, and starts it. */
#pragma once

#include "api/request/api.h"

/* The callbacks of struct http_config. */
bool dispatch_trusts(void *api, const struct exchange *exchange);
void dispatch_serve(void *api, struct exchange *exchange);

/* On the leader: runs a write that another replica forwarded, and encodes its answer (api/request/forward.h). */
void dispatch_forwarded(struct api *api, struct bytes write, GString *answer);
