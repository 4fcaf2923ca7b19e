/* Nodes: the machines that run tasks, each with an agent that sends heartbeats.
 *
 * A node offers a `capacity` of resources and carries labels, which constraints match. It gets no new tasks while it
 * is cordoned or draining (an admin's choice), silent (its heartbeat is late), lost (its heartbeats have stopped),
 * or resting (several launches in a row have failed on it, so it is left alone for a while).
 *
 * This folder has a node as data. lifecycle/nodes.h and lifecycle/heartbeat.h have the changes that reach its tasks. */
#pragma once

#include "base/error.h"
#include "protocol/capability.h"
#include "service/model/core/state.h"
#include "service/model/node/labels.h"

extern const char *const NODE_STATE_NAMES[]; /* ends with NULL */

enum { NODE_OWN }; /* the one part in its table of fields */
extern const struct field_table NODE_FIELDS;

struct node {
    char *name, *address;           /* GRefString; the address may be NULL */
    char *version, *session, *note; /* or NULL */
    struct resources capacity;      /* whole GPUs, at most GPU_DEVICES_MAX */
    struct labels *labels;
    char **only_users; /* whose tasks it takes, ending with NULL; NULL for everyone's */
    char **images; /* the full references of those that it has lately used and still has, ending with NULL; or NULL */
    uint64_t disabled_gpus;            /* by an admin */
    uint64_t unusable_gpus;            /* by its agent's word */
    char **gpu_models, **gpu_problems; /* each ends with NULL, or is NULL; the first has one for each device */
    int64_t sequence;                  /* of its last heartbeat; -1 for none */
    int64_t heard_at_ms;               /* stored only along with some other change */
    bool cordoned, draining, lost;
    int64_t drain_at_ms;       /* when a planned drain begins; NEVER: none */
    int64_t drain_deadline_ms; /* of the drain that is planned or has begun; NEVER: none */
    uint32_t launch_failures;  /* in a row */
    uint32_t rests;            /* in a row */
    int64_t rested_until_ms;

    /* Not stored. */
    bool silent;
    uint32_t labels_version; /* rises whenever the labels, `only_users` or `gpu_models` change */
    struct gpu_mix *gpu_mix; /* NULL unless its GPUs differ */
    struct resources used;
    int16_t gpu_used[GPU_DEVICES_MAX];
    struct list attempts; /* the live ones */
    uint32_t attempt_count;
    struct list reservations; /* oldest first */
    struct heap_link in_rests, in_drains;
    uint32_t slot;      /* the scheduler's */
    void *replica_data; /* the replica's, which frees it in node_removed and before model_destroy() */
    void *api_data;     /* the API's, likewise */
    struct stored stored;
};

/* What a node's agent says of its GPUs, borrowed. NULL is an empty list. */
struct gpu_report {
    const char **models, **problems;
    uint64_t unusable;
};

struct node *node_find(const struct model *model, const char *name);
enum node_state node_state(const struct node *node);
/* Its `capacity` without the GPUs that are disabled or unusable. */
struct resources node_usable(const struct node *node);
/* A NULL user stands for any whom no node names. */
bool node_takes_user(const struct node *node, const char *user);
/* The list ends with NULL, and is empty for everyone. */
bool node_has_only_users(const struct node *node, const char *const *users);
bool node_is_capable(const struct node *node, enum capability capability);
bool node_has_gpu_report(const struct node *node, const struct gpu_report *report);
bool node_is_resting(const struct node *node);
uint32_t node_count_resting(const struct model *model);
/* Ready, and neither silent nor resting. */
bool node_takes_tasks(const struct node *node);

/* Liveness is timed outside the model. These change nothing stored, so any replica may call them. */
void node_hear(struct model *model, struct node *node); /* sets heard_at_ms and ends silence */
void node_set_silent(struct model *model, struct node *node, bool silent);

/* ---- Only for the model */

/* When its drain begins, or else reaches its deadline. */
static inline int64_t node_drain_due_ms(const struct node *node)
{
    return MIN(node->drain_at_ms, node->drain_deadline_ms);
}

/* None of these notes a change. */
struct node *node_add(struct model *model, const char *name);
void node_free(gpointer pointer);
/* A node's capacity, cordon, loss, rest and drain change only between these two, which keep the cluster's capacity, its
 * counts by state and its timers right. The second announces the node. */
void node_uncount(struct model *model, struct node *node);
void node_count(struct model *model, struct node *node);
/* `more` is 1 or -1. */
void node_count_attempts(struct model *model, struct node *node, int more);
/* Takes the labels. */
void node_set_labels(struct node *node, struct labels *labels);
void node_set_address(struct node *node, const char *address);
void node_set_only_users(struct node *node, const char *const *users);
void node_set_gpu_report(struct node *node, const struct gpu_report *report);
/* After `gpu_models` has been replaced. Takes the list that it was. */
void node_regroup_gpus(struct node *node, char **former_models);
