/* The commonest requests among the tasks submitted so far: what placement tries to leave room for. */
#pragma once

#include "service/model/core/record_type.h"
#include "service/model/job/request.h"

enum { REQUEST_HISTOGRAM_SLOTS = 256 };

struct request_histogram_entry {
    struct request *request; /* NULL in an unused slot */
    int64_t tasks;
    int slot;
    struct stored stored;
};

struct request_histogram {
    struct request_histogram_entry entries[REQUEST_HISTOGRAM_SLOTS];
    int64_t counted; /* tasks added since the model was created; tells a reader how far it has drifted */
};

/* Counts the tasks in a copy of the model's histogram, for a dry run. The copy holds no reference to its requests. */
void request_histogram_count_in_copy(struct request_histogram *copy, struct request *request, int64_t tasks);

/* ---- Only for the model */

void request_histogram_count(struct model *model, struct request *request, int64_t tasks);

extern const struct record_type HISTOGRAM_RECORD;
