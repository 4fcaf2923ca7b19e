/* A queue's settings as JSON in: the tables of their fields. */
#pragma once

#include "service/model/kinds.h"
#include "service/model/queue.h"
#include "json/read.h"

/* What the object leaves out, or sets to null, gets its default. Release the settings after failure too. */
bool queue_fields_read(const cJSON *object, struct kinds_draft *kinds, struct queue_settings *settings,
                       struct error *error);
