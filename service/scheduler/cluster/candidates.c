#include "service/scheduler/cluster/candidates.h"

#include "service/scheduler/state.h"

enum {
    /* With more changes than this to catch up on, a fresh scan is quicker. */
    LOOSENED_MAX = 256,
    /* A stranded GPU costs far more than a search, so all the GPU nodes of most clusters are compared. */
    GPU_CANDIDATES = 2048,
    PLAIN_CANDIDATES_LEAST = 8,
    PLAIN_CANDIDATES_TIMES_NODES = 1 << 15,
    MEMO_FROM = 32,
    SHARED_FROM = 256,
};

struct candidate {
    uint32_t slot;
    uint64_t checked_version, scored_version, histogram_version;
    struct score score;
};

static struct shape *create(struct request *request)
{
    struct shape *shape = g_new0(struct shape, 1);
    shape->request = request_retain(request);
    shape->references = 1;
    list_init(&shape->sleepers);
    return shape;
}

struct shape *shape_acquire(struct request *request)
{
    if (request->shape)
        request->shape->references++;
    else
        request->shape = create(request);
    return request->shape;
}

struct shape *shape_create_for_user(struct request *request, const char *user)
{
    struct shape *shape = create(request);
    shape->user = user;
    return shape;
}

struct shape *shape_create_private(const struct job *job)
{
    struct shape *shape = shape_create_for_user(job->request, job->account->user);
    shape->spread = spread_create(job);
    return shape;
}

void shape_forget(struct shape *shape)
{
    for (int list = 0; list < SHORTLISTS; list++)
        g_clear_pointer(&shape->lists[list].candidates, g_array_unref);
}

void shape_release(struct model *model, struct shape *shape)
{
    if (!shape || --shape->references > 0)
        return;
    if (shape->request->shape == shape)
        shape->request->shape = NULL;
    shape_forget(shape);
    spread_destroy(shape->spread);
    list_remove(&shape->in_sleeping);
    request_release(model, shape->request);
    g_free(shape);
}

static struct candidate *candidates_of(const struct shortlist *list)
{
    return (struct candidate *)(void *)list->candidates->data;
}

static void start_over(const struct fleet *fleet, struct shortlist *list)
{
    if (!list->candidates)
        list->candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_array_set_size(list->candidates, 0);
    list->cursor = 0;
    list->epoch = fleet->epoch;
}

static void insert(struct shortlist *list, uint32_t slot)
{
    guint at = list->candidates->len;
    while (at > 0 && candidates_of(list)[at - 1].slot > slot)
        at--;
    if (at == 0 || candidates_of(list)[at - 1].slot != slot)
        g_array_insert_vals(list->candidates, at, &(struct candidate){.slot = slot}, 1);
}

static void take_in_loosened(struct scheduler *scheduler, const struct shape *shape, struct shortlist *list,
                             bool scarce)
{
    const struct fleet *fleet = &scheduler->fleet;
    int seen = 0;
    for (struct list *link = fleet->loosened.previous; link != &fleet->loosened; link = link->previous) {
        const struct site *site = CONTAINER_OF(link, struct site, by_loosening);
        if (site->loosened_at <= list->looked_at)
            break;
        if (++seen > LOOSENED_MAX) {
            start_over(fleet, list);
            break;
        }
        if (site->slot < list->cursor && fleet_has(fleet, FLEET_SCARCE, site->slot) == scarce &&
            fleet_fits(fleet, shape->request, site->slot) && node_takes_user(site->node, shape->user) &&
            filter_labels(shape->request, site->node) == OBJECTION_NONE)
            insert(list, site->slot);
    }
    scheduler->work += (uint64_t)seen;
}

static bool spread_admits(const struct fleet *fleet, const struct shape *shape, uint32_t slot)
{
    return !shape->spread || spread_headroom(shape->spread, fleet->sites[slot]->node) > 0;
}

static void drop_unfit(const struct fleet *fleet, const struct shape *shape, struct shortlist *list, guint most)
{
    struct candidate *candidates = candidates_of(list);
    guint kept = 0;
    for (guint at = 0; at < list->candidates->len; at++) {
        uint32_t slot = candidates[at].slot;
        if (kept == most) {
            list->cursor = slot;
            break;
        }
        if (candidates[at].checked_version != fleet->versions[slot] &&
            !(fleet_has(fleet, FLEET_OPEN, slot) && fleet_fits(fleet, shape->request, slot)))
            continue;
        candidates[at].checked_version = fleet->versions[slot];
        if (spread_admits(fleet, shape, slot))
            candidates[kept++] = candidates[at];
    }
    if (kept < list->candidates->len)
        g_array_set_size(list->candidates, kept);
}

static void extend(struct scheduler *scheduler, const struct shape *shape, struct shortlist *list, bool scarce,
                   guint wanted)
{
    struct fleet *fleet = &scheduler->fleet;
    const struct request *request = shape->request;
    const uint64_t *matches = NULL;
    while (list->candidates->len < wanted && list->cursor < fleet->slots) {
        uint32_t word = list->cursor / 64;
        uint64_t of_kind = scarce ? fleet->sets[FLEET_SCARCE][word] : ~fleet->sets[FLEET_SCARCE][word];
        uint64_t bits = fleet->sets[FLEET_OPEN][word] & of_kind & UINT64_MAX << list->cursor % 64;
        if (bits && request->constraint_count > 0) {
            matches = matches ? matches : fleet_match(fleet, request, shape->user);
            bits &= matches[word];
        } else {
            bits &= ~fleet->sets[FLEET_DEDICATED][word];
            if (fleet->restricted_count > 0)
                bits = fleet_taking(fleet, shape->user, word, bits);
        }
        scheduler->work += bits != 0;
        list->cursor = MIN(word * 64 + 64, fleet->slots);
        BITS_EACH(bit, bits ? bits & fleet_fitting(fleet, request, word) : 0) {
            uint32_t slot = word * 64 + (uint32_t)bit;
            if (list->candidates->len == wanted) {
                list->cursor = slot;
                return;
            }
            if (spread_admits(fleet, shape, slot))
                g_array_append_vals(list->candidates, &(struct candidate){.slot = slot}, 1);
        }
    }
}

static guint most_candidates(const struct scheduler *scheduler, bool scarce)
{
    if (scarce && scheduler->model->capacity.amount[RESOURCE_GPU] > 0)
        return GPU_CANDIDATES;
    return MAX(PLAIN_CANDIDATES_LEAST, PLAIN_CANDIDATES_TIMES_NODES / MAX(scheduler->fleet.node_count, 1));
}

static void refresh(struct scheduler *scheduler, const struct shape *shape, struct shortlist *list, bool scarce,
                    bool in_full)
{
    const struct fleet *fleet = &scheduler->fleet;
    if (!list->candidates || list->epoch != fleet->epoch)
        start_over(fleet, list);
    else
        take_in_loosened(scheduler, shape, list, scarce);
    list->looked_at = fleet->clock;
    guint most = most_candidates(scheduler, scarce);
    scheduler->work += list->candidates->len / 4 + 1;
    drop_unfit(fleet, shape, list, most);
    extend(scheduler, shape, list, scarce, in_full ? most : 1);
}

struct scoring {
    const struct scheduler *scheduler;
    const struct request *request;
    struct candidate *candidates;
    guint count;
    unsigned parts;
};

static bool is_scored(const struct scheduler *scheduler, const struct candidate *candidate)
{
    return candidate->scored_version == scheduler->fleet.versions[candidate->slot] &&
           candidate->histogram_version == scheduler->histogram_version;
}

static void score_range(const struct scoring *scoring, guint first, guint end, struct score_memo *memo)
{
    const struct scheduler *scheduler = scoring->scheduler;
    for (struct candidate *candidate = scoring->candidates + first; candidate < scoring->candidates + end;
         candidate++) {
        if (is_scored(scheduler, candidate))
            continue;
        candidate->score = scorer_score(scheduler->scorer, &scheduler->fleet, candidate->slot, scoring->request, memo);
        candidate->scored_version = scheduler->fleet.versions[candidate->slot];
        candidate->histogram_version = scheduler->histogram_version;
    }
}

static void score_part(void *argument, unsigned part)
{
    const struct scoring *scoring = argument;
    struct score_memo memo = {0};
    score_range(scoring, scoring->count * part / scoring->parts, scoring->count * (part + 1) / scoring->parts, &memo);
}

static struct spot choose(struct scheduler *scheduler, const struct request *request, const struct shortlist *list)
{
    struct scoring scoring = {scheduler, request, candidates_of(list), list->candidates->len, 1};
    guint unscored = 0;
    for (guint at = 0; at < scoring.count; at++)
        unscored += !is_scored(scheduler, &scoring.candidates[at]);
    scheduler->work += (uint64_t)unscored * 20;
    if (unscored < MEMO_FROM) {
        score_range(&scoring, 0, scoring.count, NULL);
    } else {
        scoring.parts = unscored < SHARED_FROM ? 1 : scheduler_workers(scheduler);
        scheduler_share(scheduler, score_part, &scoring, scoring.parts);
    }

    const struct candidate *best = scoring.candidates;
    for (const struct candidate *candidate = best + 1; candidate < scoring.candidates + scoring.count; candidate++)
        if (score_is_better(&candidate->score, &best->score))
            best = candidate;
    return (struct spot){scheduler->fleet.sites[best->slot]->node, best->score.gpus};
}

bool shape_find(struct scheduler *scheduler, struct shape *shape, struct spot *spot)
{
    for (int at = shape->request->asked & RESOURCES_SCARCE ? SHORTLIST_SCARCE : SHORTLIST_PLAIN; at < SHORTLISTS;
         at++) {
        struct shortlist *list = &shape->lists[at];
        refresh(scheduler, shape, list, at == SHORTLIST_SCARCE, spot != NULL);
        if (list->candidates->len == 0)
            continue;
        if (spot)
            *spot = choose(scheduler, shape->request, list);
        return true;
    }
    return false;
}
