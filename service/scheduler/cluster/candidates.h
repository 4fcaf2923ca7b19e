/* The candidate cache: the search for an unreserved node, remembered for each request.
 *
 * Most tasks ask for the same as the one before, and between the two only a few nodes have changed. So a cache lists
 * the first few slots on which its request fits, with their scores. Every other slot below the list's cursor is
 * known not to fit, until the node table says that it has loosened. A request that fitted nowhere is therefore tried
 * again only on the nodes that changed, and the candidates are always those that a fresh scan would give. */
#pragma once

#include "service/scheduler/cluster/cluster.h"
#include "service/scheduler/feasibility/spread.h"

/* Nodes without GPUs or custom resources come first: a task there can strand none. */
enum { CANDIDATES_PLAIN, CANDIDATES_SCARCE, CANDIDATE_LISTS };

struct candidate_list {
    GArray *candidates; /* by slot */
    uint32_t cursor;
    bool skips_planned; /* it leaves out the nodes with a planned drain */
    uint64_t looked_at, epoch;
};

struct candidate_cache {
    struct request *request;
    struct candidate_list lists[2][CANDIDATE_LISTS]; /* by `skips_planned` */
    struct spread *spread; /* of the one job that a private cache serves; NULL in a shared one */
    const char *user;      /* whose tasks it serves; NULL in a shared one */
    uint32_t references;
};

struct placement {
    struct node *node;
    uint64_t gpus;
};

/* The cache that all jobs with this request share. It leaves out the nodes that take only some users' tasks. */
struct candidate_cache *candidates_acquire(struct request *request);
/* One that has those of them that name the user, whose text must outlive it. */
struct candidate_cache *candidates_create_for_user(struct request *request, const char *user);
/* One that also keeps the job to its `limit`s and `same`; its owner counts placements into `spread`. */
struct candidate_cache *candidates_create_private(struct cluster *cluster, const struct job *job);
/* Any kind, or NULL. */
void candidates_release(struct model *model, struct candidate_cache *cache);
/* For when a node may have come to fit without the node table's knowing: the job's spread has fallen. */
void candidates_forget(struct candidate_cache *cache);

/* Finds the best candidate, or with `placement` NULL only whether there is one. */
bool candidates_find(struct cluster *cluster, struct candidate_cache *cache, bool skips_planned,
                     struct placement *placement);
