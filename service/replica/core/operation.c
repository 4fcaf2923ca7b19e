#include "base/log.h"
#include "service/replica/core/state.h"

enum { RETRY_MS = 100, FAILURES_TO_WARN = 5 };

static const char *const lane_names[] = {
    [LANE_COMMIT] = "store-commit", [LANE_READER] = "store-reader", [LANE_COURIER] = "store-courier",
    [LANE_RELAY] = "store-relay",   [LANE_WATCH] = "store-watch",   [LANE_BACKUP] = "store-backup",
};

bool errand_is_due(struct replica *replica, const struct errand *errand)
{
    return !errand->busy && core_is_due(replica, errand->next_ms);
}

void errand_send(struct replica *replica, struct errand *errand, const struct errand_type *type)
{
    errand->type = type;
    errand->store.run = type->run;
    errand->busy = true;
    errand->epoch = replica->epoch;
    if (type->vital)
        health_note_asked(replica);
    if (!replica->lanes[type->lane])
        replica->lanes[type->lane] = store_thread_create(replica->store, replica->tray, lane_names[type->lane]);
    store_thread_push(replica->lanes[type->lane], &errand->store);
}

void errand_collect(struct replica *replica)
{
    for (struct store_operation *finished; (finished = store_completions_take(replica->tray));) {
        struct errand *errand = CONTAINER_OF(finished, struct errand, store);
        errand->busy = false;
        errand->failures = finished->succeeded ? 0 : errand->failures + 1;
        /* One failure is most often a connection that was cut, which the next try mends. */
        errand->next_ms = errand->failures > 1 ? replica->now_ms + RETRY_MS : 0;
        if (errand->type->of_role && errand->epoch != replica->epoch)
            continue;
        if (errand->type->vital)
            health_note_answered(replica, finished->succeeded ? NULL : &finished->error);
        else if (errand->failures == FAILURES_TO_WARN && health_is_prompt(replica))
            log_warn("%s", finished->error.message);
        errand->type->done(replica, errand);
    }
}
