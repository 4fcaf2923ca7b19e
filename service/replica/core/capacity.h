/* Whether Redis has memory to spare.
 *
 * Redis is asked every tick, and what has been committed since is added as an estimate. As it nears its `maxmemory`,
 * the model first forgets ended jobs, and then new jobs are refused. That leaves room for the writes that let work
 * end. */
#pragma once

#include "service/replica/core/operation.h"
#include "storage/connection/info.h"

struct store_capacity {
    struct replica_state *state;
    struct store_memory memory;
    int64_t written_bytes; /* since that was measured */

    struct memory_probe {
        struct operation operation;
        struct store_memory memory;
        int64_t written_bytes; /* those that the measurement will include */
    } probe;
};

void capacity_step(struct store_capacity *capacity);
void capacity_note_written(struct store_capacity *capacity, size_t entry_bytes);
/* False, with the 503 to give, while Redis is too full for new jobs. */
bool capacity_has_room(const struct store_capacity *capacity, struct error *why);
