/* Admits each request that arrives, and sets it on its route's way. These are the transport's callbacks. */
#pragma once

#include "api/http/http.h"

bool dispatch_trusts(void *api, const struct exchange *exchange);
void dispatch_serve(void *api, struct exchange *exchange);
