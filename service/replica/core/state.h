/* What the parts of a replica share. Private to this folder.
 *
 *     LOADING -> FOLLOWING <-> CLAIMING -> LEADING -> FOLLOWING, on handing over
 *
 * Any role goes back to LOADING, without its memory, when that may differ from the store. In every role but LEADING,
 * memory is exactly the state at `position`. A leader's is ahead of it, by one commit in flight and one that fills. */
#pragma once

#include "service/replica/core/health.h"
#include "service/replica/core/requests.h"
#include "service/replica/peers/forward.h"
#include "service/replica/peers/liveness.h"
#include "service/replica/peers/relay.h"
#include "service/replica/replica.h"
#include "service/replica/roles/committer.h"
#include "service/replica/roles/follower.h"
#include "service/replica/roles/leader.h"
#include "service/replica/roles/loader.h"

enum replica_role { REPLICA_LOADING, REPLICA_FOLLOWING, REPLICA_CLAIMING, REPLICA_LEADING };

struct replica {
    struct replica_hooks hooks;
    uint64_t id;
    char id_text[17];
    char cluster[STORE_CLUSTER_SIZE];

    struct store *store;
    struct store_completions *tray;
    struct store_thread *lanes[LANE_COUNT]; /* each started on first use */
    struct pool *pool;

    enum replica_role role;
    bool role_is_settled; /* false from a load until it is known whether this replica leads */
    uint64_t epoch;       /* counts the changes of role that outdate errands */
    struct store_position position;
    struct model *model;         /* NULL while LOADING */
    struct scheduler *scheduler; /* likewise */

    /* Monotonic. */
    int64_t now_ms, wake_at_ms;
    int64_t stop_by_ms; /* 0 unless it is stopping */
    unsigned backups;   /* under way */

    struct stages stages;
    struct health health;
    struct loader loader;
    struct follower follower;
    struct forward forward;
    struct writer writer;
    struct leader leader;
    struct liveness liveness;
    struct relay relay;
};

/* Reads the clocks. */
void core_tick(struct replica *replica);
/* Whether the monotonic time has come. If not, a step will follow when it has. */
bool core_is_due(struct replica *replica, int64_t at_ms);
/* Asks for another step at once. */
void core_wake(struct replica *replica);

/* From LOADING: takes the model, which is the state at `head`. */
void core_adopt(struct replica *replica, struct model *model, const struct store_meta *head);
/* From CLAIMING, once the claim is committed. */
void core_lead(struct replica *replica);
/* From LEADING, once the last commit is made. */
void core_step_down(struct replica *replica);
/* Drops memory and loads afresh. Requests start again, except those that may have taken effect. */
void core_reload(struct replica *replica, const char *cause);

void core_drop_memory(struct replica *replica);

/* Tell the hooks. */
void core_report_changed(struct replica *replica, const struct store_entry *entry);
void core_report_committed(struct replica *replica);
void core_report_time(struct replica *replica, enum replica_timing timing, int64_t began_us);
