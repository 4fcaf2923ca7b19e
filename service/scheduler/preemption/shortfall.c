#include "service/scheduler/preemption/shortfall.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "service/scheduler/cluster/topology.h"
#include "service/scheduler/feasibility/planned_drain.h"

enum { KEYS_MAX = 4096, SHORTFALLS_A_KEY = 8 };

static_assert(sizeof(struct shortfall_key) == offsetof(struct shortfall_key, displaced) + sizeof(uint32_t),
              "keys compare as bytes, so they have no padding");

bool shortfall_measure(struct node_ranking *ranking, struct shortfall *shortfall)
{
    struct node_table *nodes = &ranking->search.cluster->nodes;
    const struct job *job = ranking->search.job;
    const uint64_t *matches = topology_match(ranking->search.cluster, job, ranking->spread);
    *shortfall = (struct shortfall){0};
    for (uint32_t word = 0; word < nodes->words; word++) {
        ranking->search.cluster->work++;
        BITS_EACH(bit, node_table_feasible(nodes, job->request, matches, word)) {
            struct node_room room = node_ranking_most_offered(ranking, node_table_node(nodes, word, bit));
            int kind = room_lacks(&room, job->request);
            if (kind < 0)
                return false;
            int64_t offer = kind == RESOURCE_GPU ? room_gpu_offer(&room) : room.free.amount[kind];
            shortfall->kinds |= RESOURCE_BIT(kind);
            shortfall->most.amount[kind] = MAX(shortfall->most.amount[kind], offer);
        }
    }
    return true;
}

bool shortfall_of_request(const struct request *request, struct shortfall *shortfall)
{
    *shortfall = (struct shortfall){request->asked};
    BITS_EACH(kind, request->asked)
        shortfall->most.amount[kind] = request->resources.amount[kind] - 1;
    /* Fractions are packed greedily, so a larger one may fit beside reservations where a smaller one does not. */
    return request->resources.amount[RESOURCE_GPU] % GPU_WHOLE == 0;
}

struct shortfall_key shortfall_key_of(struct cluster *cluster, const struct grounds *grounds, uint32_t tasks)
{
    const struct job *job = grounds->job;
    const struct account *account = job->account;
    bool may_outrank = account->live_tasks > 0 || account->all.of[HOLDING_WAITING].amount[RESOURCE_CPU] > 0;
    bool user_matters =
        may_outrank || account->queue->settings.user_limit.present || cluster->nodes.restricted_count > 0;
    struct limits limits;
    limits_of(cluster, job, &limits);
    cluster->work += 10 + 5 * (uint64_t)limits.count;
    return (struct shortfall_key){.leaf = account->queue,
                                  .account = user_matters ? account : NULL,
                                  .duration_ms = cluster->nodes.planned_count > 0 ? planned_drain_end_ms(job, 0) : 0,
                                  .priority = may_outrank ? job->settings.priority : 0,
                                  .tasks = tasks,
                                  .guarantee = grounds->guarantee,
                                  .fair_share = grounds->fair_share,
                                  .short_limits = victims_short_limits(&limits, job->request, tasks),
                                  .asked = job->request->asked,
                                  .tier = job->settings.tier,
                                  .displaced = job_is_displaced(job)};
}

/* The latest few of one key. */
struct known_shortfalls {
    struct shortfall_key key;
    struct model *model;
    unsigned added;
    struct known_shortfall {
        struct request *request; /* for its constraints; NULL in a place that is free */
        struct shortfall shortfall;
    } items[SHORTFALLS_A_KEY];
};

static guint hash_key(gconstpointer pointer)
{
    return hash_words(pointer, sizeof(struct shortfall_key));
}

static gboolean keys_equal(gconstpointer one, gconstpointer other)
{
    return memcmp(one, other, sizeof(struct shortfall_key)) == 0;
}

static void free_known(gpointer pointer)
{
    struct known_shortfalls *known = pointer;
    for (int at = 0; at < SHORTFALLS_A_KEY; at++)
        request_release(known->model, known->items[at].request);
    g_free(known);
}

void shortfalls_init(struct shortfalls *shortfalls, struct model *model)
{
    *shortfalls = (struct shortfalls){model, g_hash_table_new_full(hash_key, keys_equal, NULL, free_known)};
}

void shortfalls_release(struct shortfalls *shortfalls)
{
    g_hash_table_unref(shortfalls->by_key);
}

void shortfalls_forget(struct shortfalls *shortfalls)
{
    if (g_hash_table_size(shortfalls->by_key) > 0)
        g_hash_table_remove_all(shortfalls->by_key);
}

void shortfalls_add(struct shortfalls *shortfalls, const struct shortfall_key *key, struct request *request,
                    const struct shortfall *shortfall)
{
    if (g_hash_table_size(shortfalls->by_key) == KEYS_MAX)
        shortfalls_forget(shortfalls);
    struct known_shortfalls *known = g_hash_table_lookup(shortfalls->by_key, key);
    if (!known) {
        known = g_new(struct known_shortfalls, 1);
        *known = (struct known_shortfalls){*key, shortfalls->model};
        g_hash_table_insert(shortfalls->by_key, &known->key, known);
    }
    struct known_shortfall *item = &known->items[known->added++ % SHORTFALLS_A_KEY];
    request_release(shortfalls->model, item->request);
    *item = (struct known_shortfall){request_retain(request), *shortfall};
}

static bool constraints_equal(const struct request *one, const struct request *other)
{
    if (one->constraint_count != other->constraint_count)
        return false;
    for (uint32_t at = 0; at < one->constraint_count; at++) {
        const struct constraint *first = &one->constraints[at], *second = &other->constraints[at];
        if (first->rule != second->rule || first->limit != second->limit || strcmp(first->label, second->label) != 0 ||
            (first->rule != CONSTRAINT_LIMIT && !g_strv_equal(first->values, second->values)))
            return false;
    }
    return true;
}

static bool covers(const struct known_shortfall *item, const struct request *request)
{
    BITS_EACH(kind, item->shortfall.kinds)
        if (request->resources.amount[kind] <= item->shortfall.most.amount[kind])
            return false;
    return constraints_equal(item->request, request);
}

bool shortfalls_cover(const struct shortfalls *shortfalls, const struct shortfall_key *key,
                      const struct request *request)
{
    const struct known_shortfalls *known = g_hash_table_lookup(shortfalls->by_key, key);
    for (unsigned at = 0; known && at < MIN(known->added, SHORTFALLS_A_KEY); at++)
        if (covers(&known->items[at], request))
            return true;
    return false;
}
