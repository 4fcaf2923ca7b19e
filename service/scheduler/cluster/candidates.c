#include "service/scheduler/cluster/candidates.h"

#include <assert.h>
#include <stdatomic.h>

#include "service/scheduler/cluster/topology.h"

enum {
    /* With more changes than this to catch up on, a fresh scan is quicker. */
    LOOSENED_MAX = 256,
    /* A stranded GPU costs far more than a search, so all the GPU nodes of most clusters are compared. */
    GPU_CANDIDATES = 2048,
    PLAIN_CANDIDATES_LEAST = 8,
    PLAIN_CANDIDATES_TIMES_NODES = 1 << 15,
    MEMO_FROM = 32,
    /* Parts do not follow the number of workers, so that the counted work does not either. */
    SCORES_A_PART = 256,
    /* To ask a spread is slow, so a list that is longer than this asks only for its best candidate. */
    SPREAD_ASKED_MAX = 256,
};

struct candidate {
    uint32_t slot;
    uint64_t checked_version, scored_version, histogram_version;
    struct score score;
};

static struct candidate_cache *create(struct request *request)
{
    struct candidate_cache *cache = g_new0(struct candidate_cache, 1);
    cache->request = request_retain(request);
    cache->references = 1;
    return cache;
}

struct candidate_cache *candidates_acquire(struct request *request)
{
    if (request->candidate_cache)
        request->candidate_cache->references++;
    else
        request->candidate_cache = create(request);
    return request->candidate_cache;
}

struct candidate_cache *candidates_create_for_user(struct request *request, const char *user)
{
    struct candidate_cache *cache = create(request);
    cache->user = user;
    return cache;
}

struct candidate_cache *candidates_create_private(struct cluster *cluster, const struct job *job)
{
    struct candidate_cache *cache = candidates_create_for_user(job->request, job->account->user);
    cache->spread = topology_spread(cluster, job);
    return cache;
}

void candidates_forget(struct candidate_cache *cache)
{
    for (int list = 0; list < CANDIDATE_LISTS; list++) {
        g_clear_pointer(&cache->lists[false][list].candidates, g_array_unref);
        g_clear_pointer(&cache->lists[true][list].candidates, g_array_unref);
    }
}

void candidates_release(struct model *model, struct candidate_cache *cache)
{
    if (!cache || --cache->references > 0)
        return;
    if (cache->request->candidate_cache == cache)
        cache->request->candidate_cache = NULL;
    candidates_forget(cache);
    spread_destroy(cache->spread);
    request_release(model, cache->request);
    g_free(cache);
}

static struct candidate *items_of(const struct candidate_list *list)
{
    return (struct candidate *)(void *)list->candidates->data;
}

static void start_over(const struct node_table *nodes, struct candidate_list *list)
{
    if (!list->candidates)
        list->candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_array_set_size(list->candidates, 0);
    list->cursor = 0;
    list->epoch = nodes->epoch;
}

static void insert(struct candidate_list *list, uint32_t slot)
{
    guint at = list->candidates->len;
    while (at > 0 && items_of(list)[at - 1].slot > slot)
        at--;
    if (at == 0 || items_of(list)[at - 1].slot != slot)
        g_array_insert_vals(list->candidates, at, &(struct candidate){.slot = slot}, 1);
}

static void take_in_loosened(struct cluster *cluster, const struct candidate_cache *cache, struct candidate_list *list,
                             bool scarce)
{
    const struct node_table *nodes = &cluster->nodes;
    int seen = 0;
    for (struct list *link = nodes->loosened.previous; link != &nodes->loosened; link = link->previous) {
        const struct node_entry *entry = CONTAINER_OF(link, struct node_entry, by_loosening);
        if (entry->loosened_at <= list->looked_at)
            break;
        if (++seen > LOOSENED_MAX) {
            start_over(nodes, list);
            break;
        }
        if (entry->slot < list->cursor && node_table_has(nodes, NODES_SCARCE, entry->slot) == scarce &&
            node_table_fits(nodes, cache->request, entry->slot) && node_takes_user(entry->node, cache->user) &&
            rules_check_request(cache->request, entry->node) == REFUSAL_NONE)
            insert(list, entry->slot);
    }
    cluster->work += (uint64_t)seen;
}

static bool spread_admits(const struct node_table *nodes, const struct candidate_cache *cache, uint32_t slot)
{
    return !cache->spread || spread_headroom(cache->spread, nodes->entries[slot]->node) > 0;
}

static uint64_t open_in(const struct node_table *nodes, const struct candidate_list *list, uint32_t word)
{
    return nodes->sets[NODES_OPEN][word] & ~(list->skips_planned ? nodes->sets[NODES_PLANNED][word] : 0);
}

static void drop_unfit(const struct node_table *nodes, const struct candidate_cache *cache, struct candidate_list *list,
                       guint most)
{
    struct candidate *candidates = items_of(list);
    bool asks_all = cache->spread && list->candidates->len <= SPREAD_ASKED_MAX;
    guint kept = 0;
    for (guint at = 0; at < list->candidates->len; at++) {
        uint32_t slot = candidates[at].slot;
        if (kept == most) {
            list->cursor = slot;
            break;
        }
        bool has_changed = candidates[at].checked_version != nodes->versions[slot];
        if (has_changed &&
            !(open_in(nodes, list, slot / 64) >> slot % 64 & 1 && node_table_fits(nodes, cache->request, slot) &&
              node_table_admits(nodes, cache->request, slot)))
            continue;
        if ((asks_all || has_changed) && !spread_admits(nodes, cache, slot))
            continue;
        candidates[at].checked_version = nodes->versions[slot];
        if (kept++ < at)
            candidates[kept - 1] = candidates[at];
    }
    if (kept < list->candidates->len)
        g_array_set_size(list->candidates, kept);
}

static void extend(struct cluster *cluster, const struct candidate_cache *cache, struct candidate_list *list,
                   bool scarce, guint wanted)
{
    struct node_table *nodes = &cluster->nodes;
    const struct request *request = cache->request;
    const uint64_t *matches = spread_confinement(cache->spread);
    while (list->candidates->len < wanted && list->cursor < nodes->slots) {
        uint32_t word = list->cursor / 64;
        uint64_t of_kind = scarce ? nodes->sets[NODES_SCARCE][word] : ~nodes->sets[NODES_SCARCE][word];
        uint64_t bits = open_in(nodes, list, word) & of_kind & UINT64_MAX << list->cursor % 64;
        if (bits && request->constraint_count > 0) {
            matches = matches ? matches : node_table_match(nodes, request, cache->user);
            bits &= matches[word];
        } else {
            bits &= ~nodes->sets[NODES_DEDICATED][word];
            if (nodes->restricted_count > 0)
                bits = node_table_taking_user(nodes, cache->user, word, bits);
        }
        cluster->work += bits != 0;
        list->cursor = MIN(word * 64 + 64, nodes->slots);
        BITS_EACH(bit, bits ? bits & node_table_fitting(nodes, request, word) : 0) {
            uint32_t slot = word * 64 + (uint32_t)bit;
            if (list->candidates->len == wanted) {
                list->cursor = slot;
                return;
            }
            if (node_table_admits(nodes, request, slot) && spread_admits(nodes, cache, slot))
                g_array_append_vals(list->candidates, &(struct candidate){.slot = slot}, 1);
        }
    }
}

static guint most_candidates(const struct cluster *cluster, bool scarce)
{
    if (scarce && cluster->model->capacity.amount[RESOURCE_GPU] > 0)
        return GPU_CANDIDATES;
    return MAX(PLAIN_CANDIDATES_LEAST, PLAIN_CANDIDATES_TIMES_NODES / MAX(cluster->nodes.node_count, 1));
}

static void refresh(struct cluster *cluster, const struct candidate_cache *cache, struct candidate_list *list,
                    bool scarce, bool in_full)
{
    const struct node_table *nodes = &cluster->nodes;
    if (!list->candidates || list->epoch != nodes->epoch)
        start_over(nodes, list);
    else
        take_in_loosened(cluster, cache, list, scarce);
    list->looked_at = nodes->clock;
    guint most = most_candidates(cluster, scarce);
    cluster->work += list->candidates->len * 3 / 4 + 1;
    drop_unfit(nodes, cache, list, most);
    extend(cluster, cache, list, scarce, in_full ? most : 1);
}

struct scoring {
    const struct cluster *cluster;
    const struct request *request;
    struct candidate *candidates;
    guint count;
    unsigned parts;
    atomic_uint misses; /* of the parts' memos */
};

static bool is_scored(const struct cluster *cluster, const struct candidate *candidate)
{
    return candidate->scored_version == cluster->nodes.versions[candidate->slot] &&
           candidate->histogram_version == cluster->histogram_version;
}

static void score_range(const struct scoring *scoring, guint first, guint end, struct score_memo *memo)
{
    const struct cluster *cluster = scoring->cluster;
    for (struct candidate *candidate = scoring->candidates + first; candidate < scoring->candidates + end;
         candidate++) {
        if (is_scored(cluster, candidate))
            continue;
        candidate->score = scorer_score(cluster->scorer, &cluster->nodes, candidate->slot, scoring->request, memo);
        candidate->scored_version = cluster->nodes.versions[candidate->slot];
        candidate->histogram_version = cluster->histogram_version;
    }
}

static void score_part(void *argument, unsigned part)
{
    struct scoring *scoring = argument;
    struct score_memo memo = {0};
    score_range(scoring, scoring->count * part / scoring->parts, scoring->count * (part + 1) / scoring->parts, &memo);
    scoring->misses += memo.misses;
}

static const struct candidate *choose(struct cluster *cluster, const struct request *request,
                                      const struct candidate_list *list)
{
    struct scoring scoring = {cluster, request, items_of(list), list->candidates->len, 1};
    guint unscored = 0;
    for (guint at = 0; at < scoring.count; at++)
        unscored += !is_scored(cluster, &scoring.candidates[at]);
    if (unscored < MEMO_FROM) {
        score_range(&scoring, 0, scoring.count, NULL);
        scoring.misses = unscored;
    } else {
        scoring.parts = (unscored + SCORES_A_PART - 1) / SCORES_A_PART;
        cluster_run_in_parts(cluster, score_part, &scoring, scoring.parts);
    }
    bool scarce = node_table_has(&cluster->nodes, NODES_SCARCE, scoring.candidates->slot);
    cluster->work += 12 * (uint64_t)unscored + scoring.misses * scorer_work(cluster->scorer, scarce);

    const struct candidate *best = scoring.candidates;
    for (const struct candidate *candidate = best + 1; candidate < scoring.candidates + scoring.count; candidate++)
        if (score_is_better(&candidate->score, &best->score))
            best = candidate;
    assert(node_table_has(&cluster->nodes, NODES_OPEN, best->slot));
    return best;
}

static bool find_in(struct cluster *cluster, struct candidate_cache *cache, bool skips_planned, int which,
                    struct placement *placement)
{
    struct candidate_list *list = &cache->lists[skips_planned][which];
    list->skips_planned = skips_planned;
    for (;;) {
        refresh(cluster, cache, list, which == CANDIDATES_SCARCE, placement != NULL);
        if (list->candidates->len == 0)
            return false;
        const struct candidate *best = placement ? choose(cluster, cache->request, list) : items_of(list);
        if (spread_admits(&cluster->nodes, cache, best->slot)) {
            if (placement)
                *placement = (struct placement){cluster->nodes.entries[best->slot]->node, best->score.gpus};
            return true;
        }
        g_array_remove_index(list->candidates, (guint)(best - items_of(list)));
    }
}

bool candidates_find(struct cluster *cluster, struct candidate_cache *cache, bool skips_planned,
                     struct placement *placement)
{
    return (!(cache->request->asked & RESOURCES_SCARCE) &&
            find_in(cluster, cache, skips_planned, CANDIDATES_PLAIN, placement)) ||
           find_in(cluster, cache, skips_planned, CANDIDATES_SCARCE, placement);
}
