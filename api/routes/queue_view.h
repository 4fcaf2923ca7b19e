/* A queue as JSON out. */
#pragma once

#include "api/call.h"
#include "service/model/queue.h"

/* The queue's own settings, exactly: queue_fields_read() gives them back. What it inherits is null or absent. */
cJSON *queue_view_settings(const struct model *model, const struct queue *queue);
/* Those, what is in effect after inheritance and percentages, and what the queue holds. */
cJSON *queue_view_json(struct call *call, const struct queue *queue);
