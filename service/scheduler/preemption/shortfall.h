/* Why a search for victims failed, in a form that spares other jobs theirs.
 *
 * Waiting jobs often differ only in size. Those with the same grounds have the same victims to choose from, so what a
 * node could offer with all of those gone is the same for each. A shortfall blames each node on one resource that it
 * would still lack, and notes the most that any node so blamed could offer. No request for more than that, in each of
 * those resources, can fit anywhere, whatever else it asks for. If the search fails although some node could offer
 * enough, the shortfall is the request itself: a larger one will do no better.
 *
 * A shortfall is kept until the end of the cycle, as a class's own refusal is, or until the next eviction. */
#pragma once

#include "service/scheduler/preemption/node_ranking.h"

/* It covers the requests for more than `most` in all of `kinds`, and so with no kinds it covers any. */
struct shortfall {
    resource_set kinds;
    struct resources most;
};

/* False if some node might do. Of the ranking's search it needs only the job and its grounds. */
bool shortfall_measure(struct node_ranking *ranking, struct shortfall *shortfall);
/* For a request that was refused although some node might have done. False if that says nothing of others. */
bool shortfall_of_request(const struct request *request, struct shortfall *shortfall);

/* All that a search depends on besides the request. */
struct shortfall_key {
    const struct queue *leaf;
    const struct account *account; /* NULL where the user makes no difference */
    int64_t duration_ms;           /* 0 where that makes no difference */
    int32_t priority;
    uint32_t tasks, guarantee, fair_share, short_limits;
    uint32_t asked, tier, displaced;
};

/* The job must not have a class to itself. */
struct shortfall_key shortfall_key_of(struct cluster *cluster, const struct grounds *grounds, uint32_t tasks);

struct shortfalls {
    struct model *model;
    GHashTable *by_key;
};

void shortfalls_init(struct shortfalls *shortfalls, struct model *model);
void shortfalls_release(struct shortfalls *shortfalls);
/* Must be called when a queue or an account goes, as keys point to those. */
void shortfalls_forget(struct shortfalls *shortfalls);

void shortfalls_add(struct shortfalls *shortfalls, const struct shortfall_key *key, struct request *request,
                    const struct shortfall *shortfall);
bool shortfalls_cover(const struct shortfalls *shortfalls, const struct shortfall_key *key,
                      const struct request *request);
