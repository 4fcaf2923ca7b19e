/* The nodes as the searches see them. Each has a slot; what is free lies in one dense column for each resource, and the
 * yes-or-no facts in bitsets, so a search reads 64 nodes at a time and never touches a node that is full. */
#pragma once

#include "service/model/job/histogram.h"
#include "service/scheduler/feasibility/label_index.h"
#include "service/scheduler/feasibility/room.h"

enum fleet_set {
    FLEET_AVAILABLE, /* takes tasks */
    FLEET_OPEN,      /* available, with no reservation, and not full */
    FLEET_RESERVED,  /* available, with a reservation */
    FLEET_SCARCE,    /* has GPUs or custom resources */
    FLEET_DEDICATED,
    FLEET_RESTRICTED, /* takes the tasks of some users only */
    FLEET_SETS
};

/* What the scorer remembers of a node. */
struct site_score {
    uint64_t version, histogram_version, barred_version;
    float stranded;
    uint64_t barred[REQUEST_HISTOGRAM_SLOTS / 64];
};

struct site {
    struct node *node; /* NULL in a slot that is free */
    uint32_t slot, labels_version;
    uint64_t loosened_at;
    struct list by_loosening, in_gains;
    struct site_score score;
};

struct fleet {
    uint32_t slots, words, capacity, node_count, reserved_count, restricted_count;
    struct site **sites;
    int32_t *free[RESOURCE_KINDS_MAX]; /* never below 0; for GPUs, room_gpu_offer() */
    uint64_t *sets[FLEET_SETS];
    uint64_t *versions; /* of each slot: new whenever anything about its node changes */
    uint64_t *matches;  /* scratch of fleet_match() */
    struct occupancy *occupancies;
    struct label_index *labels;
    GArray *free_slots;

    uint64_t clock;
    struct list loosened; /* every site, by when something last may have come to fit there */
    struct list gains;    /* the sites that have gained room since the waiting shapes last looked */
    uint64_t epoch;       /* rises when a known node changes its labels, users or kind, or goes */
    uint64_t layout;      /* rises with any change to what the available nodes would hold if they were empty */
};

void fleet_init(struct fleet *fleet);
void fleet_release(struct fleet *fleet);

/* Adds the node, or takes in a change to anything but its use. */
void fleet_update(struct fleet *fleet, struct node *node);
void fleet_remove(struct fleet *fleet, struct node *node);
/* After a change to the node's use or reservations. Giving back what a plan took is a loosening but no gain. */
enum fleet_change { FLEET_TIGHTENED, FLEET_LOOSENED, FLEET_GAINED };
void fleet_refresh(struct fleet *fleet, const struct node *node, enum fleet_change change);

/* After an attempt has begun, been told to stop, been doomed, or had its priority lowered. */
void fleet_take_in(struct fleet *fleet, const struct attempt *attempt);

/* The slots whose labels suit the request, and that take the user's tasks; valid until the next call. */
const uint64_t *fleet_match(struct fleet *fleet, const struct request *request, const char *user);
/* Those of `bits`, in one word, that take the user's tasks. The user may be NULL, as for node_takes_user(). */
uint64_t fleet_taking(const struct fleet *fleet, const char *user, uint32_t word, uint64_t bits);
/* Whether any node has the user among its `only_users`. */
bool fleet_names_user(const struct fleet *fleet, const char *user);
/* Which of a word's 64 slots have enough free, reservations aside. */
uint64_t fleet_fitting(const struct fleet *fleet, const struct request *request, uint32_t word);

static inline bool fleet_has(const struct fleet *fleet, enum fleet_set set, uint32_t slot)
{
    return fleet->sets[set][slot / 64] >> slot % 64 & 1;
}

static inline bool fleet_fits(const struct fleet *fleet, const struct request *request, uint32_t slot)
{
    BITS_EACH(kind, request->asked)
        if (fleet->free[kind][slot] < request->resources.amount[kind])
            return false;
    return true;
}

static inline struct node *fleet_node(const struct fleet *fleet, size_t word, uint64_t bit)
{
    return fleet->sites[word * 64 + bit]->node;
}
