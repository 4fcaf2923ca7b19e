#include "service/replica/core/state.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "service/replica/core/workers.h"

/* The loop never sleeps this long, so the process was frozen or busy. That says nothing of Redis, or of any node. */
enum { STALL_MS = 2 * ERRAND_TICK_MS };

void core_tick(struct replica *replica)
{
    int64_t elapsed_ms = clock_monotonic_ms() - replica->now_ms;
    if (elapsed_ms == 0)
        return;
    replica->now_ms += elapsed_ms;
    if (elapsed_ms > STALL_MS)
        health_excuse(replica, elapsed_ms);
    else if (health_is_prompt(replica) && replica->relay.subscribed)
        replica->liveness.service_ms += elapsed_ms;
}

bool core_is_due(struct replica *replica, int64_t at_ms)
{
    if (at_ms <= replica->now_ms)
        return true;
    replica->wake_at_ms = MIN(replica->wake_at_ms, at_ms);
    return false;
}

void core_wake(struct replica *replica)
{
    replica->wake_at_ms = 0;
}

static void change_role(struct replica *replica, enum replica_role role)
{
    replica->role = role;
    replica->epoch++;
    core_wake(replica);
}

void core_adopt(struct replica *replica, struct model *model, const struct store_meta *head)
{
    struct search_workers workers = pool_workers(replica->pool);
    replica->model = model;
    replica->scheduler = scheduler_create(model, &workers);
    replica->position = head->head;
    /* The follower has been reading the log since the snapshot, so its errands stay good. */
    replica->role = REPLICA_FOLLOWING;
    replica->role_is_settled = false;
    core_wake(replica);
    liveness_attach(replica);
    if (replica->hooks.loaded)
        replica->hooks.loaded(replica->hooks.context, replica->position.sequence);
}

void core_lead(struct replica *replica)
{
    log_info("leading cluster %s from commit %" PRIu64, replica->cluster, replica->position.sequence);
    change_role(replica, REPLICA_LEADING);
    replica->role_is_settled = true;
    follower_end(replica);
    forward_again(replica);
    liveness_restart(replica);
    model_lead(replica->model, replica->position.leadership);
}

void core_step_down(struct replica *replica)
{
    log_info("handed over the lead at commit %" PRIu64, replica->position.sequence);
    change_role(replica, REPLICA_FOLLOWING);
    leader_end(replica);
    follower_begin(replica, &(struct store_meta){.head = replica->position});
}

void core_reload(struct replica *replica, const char *cause)
{
    log_warn("%s; loading the state afresh", cause);
    change_role(replica, REPLICA_LOADING);
    loader_end(replica);
    follower_end(replica);
    leader_end(replica);
    writer_end(replica);
    stages_move(&replica->stages.forwarded, &replica->stages.in_doubt);
    core_drop_memory(replica);
}

void core_drop_memory(struct replica *replica)
{
    if (!replica->model)
        return;
    if (replica->hooks.dropped)
        replica->hooks.dropped(replica->hooks.context);
    liveness_detach(replica);
    scheduler_destroy(g_steal_pointer(&replica->scheduler));
    model_destroy(g_steal_pointer(&replica->model));
}

void core_report_changed(struct replica *replica, const struct store_entry *entry)
{
    if (replica->hooks.changed)
        replica->hooks.changed(replica->hooks.context, entry->position.sequence, (const void *)entry->records->data,
                               entry->records->len);
}

void core_report_committed(struct replica *replica)
{
    if (replica->hooks.committed)
        replica->hooks.committed(replica->hooks.context, replica->position.sequence);
}

void core_report_time(struct replica *replica, enum replica_timing timing, int64_t began_us)
{
    if (replica->hooks.timed)
        replica->hooks.timed(replica->hooks.context, timing, clock_monotonic_us() - began_us);
}
