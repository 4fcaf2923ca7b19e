/* The commonest requests among the tasks submitted so far: what placement tries to leave room for. */
#pragma once

#include "service/model/resource/request.h"

enum { MIX_SLOTS = 256 };

struct mix_entry {
    struct request *request; /* NULL in an unused slot */
    int64_t tasks;
    int slot;
    struct stored stored;
};

struct mix {
    struct mix_entry entries[MIX_SLOTS];
    int64_t counted; /* tasks added since the model was created; tells a reader how far it has drifted */
};

void mix_count(struct model *model, struct request *request, int64_t tasks);
/* The same in a copy of the model's mix, which holds no reference to its requests. */
void mix_imagine(struct mix *copy, struct request *request, int64_t tasks);
