/* The nodes as the searches see them. Each has a slot; what is free lies in one dense column for each resource, and the
 * yes-or-no facts in bitsets, so a search reads 64 nodes at a time and never touches a node that is full. */
#pragma once

#include "service/model/job/histogram.h"
#include "service/scheduler/cluster/endings.h"
#include "service/scheduler/cluster/occupancy.h"
#include "service/scheduler/feasibility/label_index.h"
#include "service/scheduler/feasibility/rules.h"

enum node_set {
    NODES_AVAILABLE, /* takes tasks */
    NODES_OPEN,      /* available, with no reservation, and not full */
    NODES_RESERVED,  /* available, with a reservation */
    NODES_SCARCE,    /* has GPUs or custom resources */
    NODES_MIXED,     /* has GPUs of several models, so its column may promise a task too much */
    NODES_DEDICATED,
    NODES_RESTRICTED, /* takes the tasks of some users only */
    NODES_PLANNED,    /* available, with a planned drain */
    NODE_SETS
};

/* What the scorer remembers of a node. */
struct node_score {
    uint64_t version, histogram_version, barred_version;
    float stranded;
    uint64_t barred[REQUEST_HISTOGRAM_SLOTS / 64];
};

struct node_entry {
    struct node *node; /* NULL in a slot that is free */
    uint32_t slot, labels_version;
    uint64_t tags; /* corner_tags_of_labels() */
    uint64_t loosened_at;
    struct list by_loosening, in_gains;
    struct node_score score;
    struct node_endings endings;
};

struct node_table {
    uint32_t slots, words, capacity, node_count, reserved_count, restricted_count, planned_count;
    struct node_entry **entries;
    int32_t *free[RESOURCE_KINDS_MAX]; /* never below 0; for GPUs, room_gpu_offer() */
    uint64_t *sets[NODE_SETS];
    uint64_t *versions; /* of each slot: new whenever anything about its node changes */
    uint64_t *matches;  /* scratch of node_table_match() */
    struct occupancy *occupancies;
    struct label_index *labels;
    struct label_index *images; /* apart from the labels, as a change of them rules out no node */
    GArray *free_slots;
    bool has_unindexed_rules;

    uint64_t clock;
    struct list loosened; /* every entry, by when something last may have come to fit there */
    struct list gains;    /* the entries that have gained room since the blocked classes last looked */
    uint64_t epoch;       /* rises when a known node changes its labels, users or kind, or goes */
    uint64_t layout;      /* rises with any change to what the available nodes would hold if they were empty */

    struct planned_span {
        int64_t first_ms, last_ms;
        uint64_t layout;
    } planned;
};

void node_table_init(struct node_table *nodes);
void node_table_release(struct node_table *nodes);

/* Adds the node, or takes in a change to anything but its use. */
void node_table_update(struct node_table *nodes, struct node *node);
void node_table_remove(struct node_table *nodes, struct node *node);
/* After a change to the node's use or reservations. Candidate caches look again at a node that has loosened; one that
 * has gained is also offered to blocked classes. A plan that gives back what it took only loosens, as nobody saw it
 * taken. */
enum node_change { NODE_TIGHTENED, NODE_LOOSENED, NODE_GAINED };
void node_table_refresh(struct node_table *nodes, const struct node *node, enum node_change change);

/* After an attempt has begun, been told to stop, been doomed, or had its priority lowered. */
void node_table_take_in(struct node_table *nodes, const struct attempt *attempt);

/* The earliest and the latest drain of NODES_PLANNED. */
struct planned_span node_table_planned(struct node_table *nodes);

/* Valid until the next call for the node. */
const struct node_endings *node_table_endings(struct node_table *nodes, const struct node *node,
                                              struct foresight *foresight);

/* The slots that the indexed rules admit for the request, and that take the user's tasks; valid until the next call.
 * node_table_feasible() completes the answer. */
const uint64_t *node_table_match(struct node_table *nodes, const struct request *request, const char *user);
/* Those of `bits`, in one word, that take the user's tasks. The user may be NULL, as for node_takes_user(). */
uint64_t node_table_taking_user(const struct node_table *nodes, const char *user, uint32_t word, uint64_t bits);
/* Whether any node has the user among its `only_users`. */
bool node_table_names_user(const struct node_table *nodes, const char *user);
/* The slots whose nodes have the image of that full reference, as `words` words. Free it. */
uint64_t *node_table_find_image(struct node_table *nodes, const char *reference);
/* Which of a word's 64 slots have enough free, reservations aside. */
uint64_t node_table_fitting(const struct node_table *nodes, const struct request *request, uint32_t word);

static inline bool node_table_has(const struct node_table *nodes, enum node_set set, uint32_t slot)
{
    return nodes->sets[set][slot / 64] >> slot % 64 & 1;
}

/* For a node of NODES_MIXED: whether enough is free on the GPUs that the request accepts. */
bool node_table_fits_models(const struct node_table *nodes, const struct request *request, uint32_t slot);

static inline bool node_table_fits(const struct node_table *nodes, const struct request *request, uint32_t slot)
{
    BITS_EACH(kind, request->asked)
        if (nodes->free[kind][slot] < request->resources.amount[kind])
            return false;
    return !node_table_has(nodes, NODES_MIXED, slot) || node_table_fits_models(nodes, request, slot);
}

static inline struct node *node_table_node(const struct node_table *nodes, size_t word, uint64_t bit)
{
    return nodes->entries[word * 64 + bit]->node;
}

/* For a node that the indexed rules admit: whether the others do. */
static inline bool node_table_admits(const struct node_table *nodes, const struct request *request, uint32_t slot)
{
    return !nodes->has_unindexed_rules || rules_check_request(request, nodes->entries[slot]->node) == REFUSAL_NONE;
}

/* The available slots of one word that every rule admits. `matches` is from node_table_match(). */
static inline uint64_t node_table_feasible(const struct node_table *nodes, const struct request *request,
                                           const uint64_t *matches, uint32_t word)
{
    uint64_t bits = nodes->sets[NODES_AVAILABLE][word] & matches[word];
    BITS_EACH(bit, nodes->has_unindexed_rules ? bits : 0)
        if (!node_table_admits(nodes, request, word * 64 + (uint32_t)bit))
            bits &= ~(UINT64_C(1) << bit);
    return bits;
}
