#include "service/scheduler/feasibility/nearest.h"

/* Tasks that need more values than this open several at a time, since each opening takes a survey. */
enum { OPENINGS_MAX = 16 };

struct nearest_choice {
    struct domain *domain; /* NULL for none */
    /* By level: how many values it takes, or for `same` how many tasks it leaves out; and their room. */
    int64_t cost[TOPOLOGY_LEVELS_MAX], room[TOPOLOGY_LEVELS_MAX];
    bool opens_several;
};

static bool is_better(const struct nearest_choice *one, const struct nearest_choice *other)
{
    if (!one->domain || !other->domain)
        return one->domain != NULL;
    for (int level = 0; level < TOPOLOGY_LEVELS_MAX; level++)
        if (one->cost[level] != other->cost[level])
            return one->cost[level] < other->cost[level];
    for (int level = TOPOLOGY_LEVELS_MAX; level-- > 0;)
        if (one->room[level] != other->room[level])
            return one->room[level] < other->room[level];
    return false;
}

static const struct domain *domain_at(const GPtrArray *domains, guint at)
{
    return domains->pdata[at];
}

/* Of equals the earliest comes last, which is the one that a search for the tightest ends at. */
static gint largest_first(gconstpointer one, gconstpointer other)
{
    const struct domain *first = *(struct domain *const *)one, *second = *(struct domain *const *)other;
    if (first->room != second->room)
        return first->room > second->room ? -1 : 1;
    return (first->number < second->number) - (first->number > second->number);
}

/* The fewest of the sorted domains that hold so many tasks, or all of them; smallest first. */
static GPtrArray *pick_fewest(const GPtrArray *domains, int64_t wanted)
{
    guint count = 0, end = domains->len;
    int64_t slack = -wanted;
    while (slack < 0 && count < domains->len)
        slack += domain_at(domains, count++)->room;
    GPtrArray *picked = g_ptr_array_new();
    while (count-- > 0) {
        int64_t room = domain_at(domains, count)->room;
        do
            end--;
        while (end > count && room - domain_at(domains, end)->room > slack);
        slack -= room - domain_at(domains, end)->room;
        g_ptr_array_add(picked, domains->pdata[end]);
    }
    return picked;
}

/* A node is taken once, however many of the domains it is in. */
static struct domain *unite(const GPtrArray *domains, struct spread *spread)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct domain *united = domain_create();
    for (guint at = 0; at < domains->len; at++) {
        for (guint index = 0; index < domain_at(domains, at)->sites->len; index++) {
            const struct site *site = domain_site(domain_at(domains, at), index);
            if (g_hash_table_add(seen, (gpointer)site->node))
                domain_add(united, site->node, site->room);
        }
    }
    domain_measure(united, spread);
    return united;
}

/* Domains that share nodes, or a wider `limit`, hold less together than apart. Then the largest are taken one by one,
 * each if it adds anything. */
static GPtrArray *pick_one_by_one(const GPtrArray *domains, int64_t wanted, struct spread *spread)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(domain_t) filled = domain_create();
    GPtrArray *picked = g_ptr_array_new();
    for (guint at = 0; at < domains->len && wanted > 0; at++) {
        guint before = filled->sites->len;
        for (guint index = 0; index < domain_at(domains, at)->sites->len; index++) {
            const struct site *site = domain_site(domain_at(domains, at), index);
            if (!g_hash_table_add(seen, (gpointer)site->node))
                continue;
            int64_t headroom = spread_headroom(spread, site->node), tasks = MIN(site->room, headroom);
            spread_count_for(spread, CONSTRAINT_LIMIT, site->node, tasks);
            domain_add(filled, site->node, tasks);
            wanted -= tasks;
        }
        if (filled->sites->len > before)
            g_ptr_array_add(picked, domains->pdata[at]);
    }
    for (guint at = 0; at < filled->sites->len; at++)
        spread_count_for(spread, CONSTRAINT_LIMIT, domain_site(filled, at)->node, -domain_site(filled, at)->room);
    return picked;
}

static struct nearest_choice choose_from(const struct nearest_search *search, const struct domain *whole,
                                         unsigned level, int64_t wanted);

/* Settles this level on the domain, and goes on to the next. */
static struct nearest_choice settle(const struct nearest_search *search, const struct domain *domain, unsigned level,
                                    int64_t wanted, int64_t cost)
{
    struct nearest_choice choice = choose_from(search, domain, level + 1, MIN(wanted, domain->room));
    choice.cost[level] = cost;
    choice.room[level] = domain->room;
    return choice;
}

static struct nearest_choice choose_one_value(const struct nearest_search *search, const GPtrArray *domains,
                                              unsigned level, int64_t wanted)
{
    struct nearest_choice best = {0};
    for (guint at = 0; at < domains->len; at++) {
        if (domain_at(domains, at)->room < wanted)
            continue;
        struct nearest_choice choice = settle(search, domain_at(domains, at), level, wanted, 0);
        if (is_better(&choice, &best)) {
            domain_free(best.domain);
            best = choice;
        } else {
            domain_free(choice.domain);
        }
    }
    return best;
}

static struct nearest_choice choose_values_in_use(const struct nearest_search *search, const GPtrArray *domains,
                                                  unsigned level, int64_t wanted)
{
    g_autoptr(GPtrArray) in_use = g_ptr_array_new();
    for (guint at = 0; at < domains->len; at++)
        if (spread_uses_value(search->spread, search->levels.items[level], domain_at(domains, at)->value))
            g_ptr_array_add(in_use, domains->pdata[at]);
    if (in_use->len == 0)
        return (struct nearest_choice){0};
    g_autoptr(domain_t) united = unite(in_use, search->spread);
    return settle(search, united, level, wanted, -1);
}

/* For the next task alone. `picked` has the largest last. */
static struct nearest_choice open_largest(const struct nearest_search *search, GPtrArray *picked, unsigned level,
                                          int64_t wanted)
{
    guint needed = picked->len, opened = level + 1 == search->levels.count ? 1 + (needed - 1) / OPENINGS_MAX : 1;
    g_autoptr(domain_t) united = unite(g_ptr_array_remove_range(picked, 0, needed - opened), search->spread);
    struct nearest_choice choice = settle(search, united, level, wanted, needed);
    choice.opens_several |= opened > 1;
    return choice;
}

static struct nearest_choice choose_several_values(const struct nearest_search *search, const GPtrArray *domains,
                                                   unsigned level, int64_t wanted)
{
    g_autoptr(GPtrArray) picked = pick_fewest(domains, wanted);
    if (!search->is_gang)
        return open_largest(search, picked, level, wanted);
    g_autoptr(domain_t) united = unite(picked, search->spread);
    if (united->room < wanted) {
        g_ptr_array_unref(picked);
        picked = pick_one_by_one(domains, wanted, search->spread);
        domain_free(united);
        united = unite(picked, search->spread);
    }
    return united->room >= wanted ? settle(search, united, level, wanted, picked->len) : (struct nearest_choice){0};
}

static struct nearest_choice choose_from(const struct nearest_search *search, const struct domain *whole,
                                         unsigned level, int64_t wanted)
{
    struct nearest_choice choice = {0};
    if (level == search->levels.count) {
        choice.domain = domain_copy(whole);
        return choice;
    }
    g_autoptr(GPtrArray) domains = domain_split(whole, search->levels.items[level], search->spread);
    bool is_same = level < search->levels.same_count;
    if (!search->is_gang && !is_same)
        choice = choose_values_in_use(search, domains, level, wanted);
    if (!choice.domain)
        choice = choose_one_value(search, domains, level, wanted);
    if (choice.domain || domains->len == 0 || (is_same && search->is_gang))
        return choice;
    g_ptr_array_sort(domains, largest_first);
    if (is_same)
        return settle(search, domain_at(domains, 0), level, wanted, wanted - domain_at(domains, 0)->room);
    return choose_several_values(search, domains, level, wanted);
}

struct domain *nearest_choose(const struct nearest_search *search, const struct domain *whole, int64_t wanted)
{
    struct nearest_choice choice = choose_from(search, whole, 0, wanted);
    for (guint at = 0; choice.opens_several && at < choice.domain->sites->len; at++)
        spread_count_for(search->spread, CONSTRAINT_NEAR, domain_site(choice.domain, at)->node, 1);
    return choice.domain;
}
