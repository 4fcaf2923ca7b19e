/* Only for the model: the record types of this folder, each in the file of its name. */
#pragma once

#include "service/model/core/record_type.h"

extern const struct record_type QUEUE_RECORD, NODE_RECORD, TEXT_RECORD, JOB_RECORD, TASK_RECORD, RESERVATION_RECORD;
