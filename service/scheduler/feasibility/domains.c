#include "service/scheduler/feasibility/domains.h"

#include "base/text.h"

struct domain *domain_create(void)
{
    struct domain *domain = g_new0(struct domain, 1);
    domain->sites = g_array_new(FALSE, FALSE, sizeof(struct site));
    return domain;
}

void domain_free(struct domain *domain)
{
    if (domain)
        g_array_unref(domain->sites);
    g_free(domain);
}

void domain_add(struct domain *domain, const struct node *node, int64_t room)
{
    if (room > 0)
        g_array_append_vals(domain->sites, &(struct site){node, room}, 1);
}

struct domain *domain_copy(const struct domain *domain)
{
    struct domain *copy = g_memdup2(domain, sizeof *domain);
    copy->sites = g_array_copy(domain->sites);
    return copy;
}

/* Fills node after node, as placement would, and then takes the tasks out of the counts again. */
static int64_t room_under_limits(const struct domain *domain, struct spread *spread)
{
    g_autofree int64_t *tasks = g_new(int64_t, domain->sites->len + 1);
    int64_t room = 0;
    for (guint at = 0; at < domain->sites->len; at++) {
        const struct site *site = domain_site(domain, at);
        int64_t headroom = spread_headroom(spread, site->node);
        tasks[at] = MIN(site->room, headroom);
        spread_count_for(spread, CONSTRAINT_LIMIT, site->node, tasks[at]);
        room += tasks[at];
    }
    for (guint at = 0; at < domain->sites->len; at++)
        spread_count_for(spread, CONSTRAINT_LIMIT, domain_site(domain, at)->node, -tasks[at]);
    return room;
}

int64_t domain_measure(struct domain *domain, struct spread *spread)
{
    if (spread_limits_groups(spread))
        return domain->room = room_under_limits(domain, spread);
    domain->room = 0;
    for (guint at = 0; at < domain->sites->len; at++)
        domain->room += domain_site(domain, at)->room;
    return domain->room;
}

bool domain_confine(const struct domain *domain, struct spread *spread, uint32_t words)
{
    uint64_t *slots = g_new0(uint64_t, words + 1);
    for (guint at = 0; at < domain->sites->len; at++) {
        uint32_t slot = domain_site(domain, at)->node->slot;
        slots[slot / 64] |= UINT64_C(1) << slot % 64;
    }
    return spread_confine(spread, slots, words);
}

static guint count_values(const struct domain *whole, const struct constraint *level)
{
    g_autoptr(GHashTable) values = g_hash_table_new(text_hash, g_str_equal);
    for (guint at = 0; at < whole->sites->len; at++)
        for (const char *const *value = spread_values_of(level, domain_site(whole, at)->node); value && *value; value++)
            g_hash_table_add(values, (gpointer)*value);
    return g_hash_table_size(values);
}

/* Appends the request's constraints of one rule, the label with the fewest values first. */
static void add_levels(struct levels *levels, const struct request *request, enum constraint_rule rule,
                       const struct domain *whole)
{
    unsigned first = levels->count;
    for (uint32_t index = 0; index < request->constraint_count && levels->count < TOPOLOGY_LEVELS_MAX; index++)
        if (request->constraints[index].rule == rule)
            levels->items[levels->count++] = &request->constraints[index];
    guint values[TOPOLOGY_LEVELS_MAX];
    for (unsigned next = first; levels->count - first > 1 && next < levels->count; next++) {
        const struct constraint *level = levels->items[next];
        guint count = count_values(whole, level);
        unsigned at = next;
        for (; at > first && values[at - 1] > count; at--) {
            values[at] = values[at - 1];
            levels->items[at] = levels->items[at - 1];
        }
        values[at] = count;
        levels->items[at] = level;
    }
}

struct levels levels_of(const struct request *request, const struct domain *whole)
{
    struct levels levels = {0};
    add_levels(&levels, request, CONSTRAINT_SAME, whole);
    levels.same_count = levels.count;
    add_levels(&levels, request, CONSTRAINT_NEAR, whole);
    return levels;
}

static GPtrArray *domain_list(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)domain_free);
}

GPtrArray *domain_split(const struct domain *whole, const struct constraint *level, struct spread *spread)
{
    GPtrArray *domains = domain_list();
    g_autoptr(GHashTable) by_value = g_hash_table_new(text_hash, g_str_equal);
    for (guint at = 0; at < whole->sites->len; at++) {
        const struct site *site = domain_site(whole, at);
        for (const char *const *value = spread_values_of(level, site->node); value && *value; value++) {
            struct domain *domain = g_hash_table_lookup(by_value, *value);
            if (!domain) {
                domain = domain_create();
                domain->value = *value;
                domain->number = domains->len;
                g_hash_table_insert(by_value, (gpointer)*value, domain);
                g_ptr_array_add(domains, domain);
            } else if (domain_site(domain, domain->sites->len - 1)->node == site->node) {
                continue; /* the node lists the value twice */
            }
            domain_add(domain, site->node, site->room);
        }
    }
    for (guint at = 0; at < domains->len; at++)
        domain_measure(domains->pdata[at], spread);
    return domains;
}

GPtrArray *domain_split_each(const GPtrArray *domains, const struct constraint *level, int64_t least,
                             struct spread *spread)
{
    GPtrArray *kept = domain_list();
    for (guint at = 0; at < domains->len; at++) {
        g_autoptr(GPtrArray) parts = domain_split(domains->pdata[at], level, spread);
        for (guint part = 0; part < parts->len; part++)
            if (((const struct domain *)parts->pdata[part])->room >= least)
                g_ptr_array_add(kept, g_steal_pointer(&parts->pdata[part]));
    }
    return kept;
}

GPtrArray *domain_split_down(const struct domain *whole, const struct levels *levels, unsigned depth, int64_t least,
                             struct spread *spread)
{
    GPtrArray *domains = domain_list();
    if (whole->room >= least)
        g_ptr_array_add(domains, domain_copy(whole));
    for (unsigned level = 0; level < depth; level++) {
        g_autoptr(GPtrArray) outer = domains;
        domains = domain_split_each(outer, levels->items[level], least, spread);
    }
    return domains;
}
