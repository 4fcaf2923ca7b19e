/* Heartbeats: what a node's report changes, and the orders that answer it.
 *
 * An agent reports all that it runs and all that has finished. The model compares that with the attempts that it has
 * placed on the node: one that is listed has started, and one that had started and is missing is lost. The orders
 * follow from the state alone, so they are repeated until a report shows that they were carried out, and a lost
 * answer does no harm. */
#pragma once

#include "service/model/node/node.h"
#include "service/model/task/task.h"
#include "service/model/task/update.h"

struct finish_report {
    const char *id;
    struct task_status outcome; /* REASON_NONE where the node gave none, or one that this release does not know */
};

/* A report, validated by the caller, who has also checked its `cluster`. It owns nothing. NULL is an absent field. */
struct heartbeat {
    const char *name;
    const struct resources *resources;
    bool has_labels;
    const struct label *labels;
    size_t label_count;
    const char **only_users;   /* ends with NULL; empty for everyone */
    const char **capabilities; /* names from protocol/capability.h, in its order; ends with NULL */
    const char **images;       /* ends with NULL */
    const char *address, *version, *session;
    int64_t sequence;                 /* -1 when absent */
    const char **running, **stopping; /* end with NULL; any text may stand for an id */
    const char **pulling;             /* those of `running` that wait for their images, and so have not started */
    const char **digests;             /* an id, the digest of its image, an id... */
    const char **credentials;         /* an id, the hash of its token in hexadecimal, an id... */
    const struct finish_report *finished;
    size_t finished_count;
    const struct update_receipt *updated;
    size_t updated_count;
    struct gpu_report gpus; /* it counts only along with `resources` */
};

/* Fails with the code "unknown_node", "name_in_use" or "stale_heartbeat"; the last known `seq` is then the node's
 * `sequence`. A follower that is behind may fail a good heartbeat, so only the leader's refusal counts. */
bool heartbeat_check(const struct model *model, const struct heartbeat *beat, struct error *error);

/* On any replica. If the heartbeat would pass the check, agrees with memory and earns no orders, takes note of it,
 * changing nothing stored, and returns the node. Otherwise returns NULL, and the leader must check and apply it. */
struct node *heartbeat_confirm(struct model *model, const struct heartbeat *beat);
/* For a checked heartbeat, on the leader. */
struct node *heartbeat_apply(struct model *model, const struct heartbeat *beat, int64_t node_timeout_ms);

/* Each array is NULL when it would be empty. */
struct orders {
    GPtrArray *start;  /* of attempt */
    GPtrArray *stop;   /* of attempt; the order has its stop_reason and stop_grace_ms */
    GPtrArray *update; /* of attempt; the order is its attempt_update() */
    GPtrArray *strays; /* of text, borrowed from `running`: to be stopped as lost */
    bool urgent; /* there is something to start or update, or a stop that the node has not seen: do not hold the answer
                  */
};

/* The node's orders as of now. Changes nothing stored, and may be asked again while the heartbeat is held; it reads
 * only `running`, `stopping` and `updated`. */
struct orders heartbeat_orders(struct model *model, struct node *node, const struct heartbeat *beat);
void orders_release(struct orders *orders);

/* On the leader, once the node's heartbeats have stopped: it is lost, and so are its attempts. */
void node_lose(struct model *model, struct node *node);
