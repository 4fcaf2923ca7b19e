/* A queue as JSON, in and out. */
#pragma once

#include "api/handler/call.h"
#include "service/model/core/kinds.h"
#include "service/model/queue/queue.h"

/* What the object leaves out, or sets to null, gets its default. Release the settings after failure too. */
bool queue_view_read(const cJSON *object, struct kinds_draft *kinds, struct queue_settings *settings,
                     struct error *error);
/* The queue's own settings, exactly: queue_view_read() gives them back. What it inherits is null or absent. */
cJSON *queue_view_settings(const struct model *model, const struct queue *queue);
/* Those, what is in effect after inheritance and percentages, and what the queue holds. */
cJSON *queue_view_json(struct call *call, const struct queue *queue);
/* One user in one leaf. */
cJSON *queue_view_user(const struct model *model, const struct account *account);
