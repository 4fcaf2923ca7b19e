/* An array of queues as POST /v1/queues takes it, tried on a model of the client's own. */
#pragma once

#include "base/json/read.h"
#include "service/model/model.h"

/* Sets them in turn, so parents must come first. A failure names the queue, and leaves those before it set. */
bool queue_list_put(struct model *model, const cJSON *queues, struct error *error);
/* Puts the queue's path before the error's field. */
bool queue_list_blame(const cJSON *queue, struct error *error);
