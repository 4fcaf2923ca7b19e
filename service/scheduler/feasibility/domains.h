/* Domains: the groups into which `same` and `near` divide the nodes, such as zones and racks.
 *
 * A search lists the nodes that it could use as sites, each with the number of tasks that it has room for. What room
 * means is the search's own affair: free now, once victims have gone, or on an empty node. Each of the two constraints
 * is a level, at which the sites are split by the values of its label. The levels need not be given in order: every
 * `same` comes before any `near`, and a label with few values before one with many, so zones come before their racks.
 *
 * Each level costs one pass over the sites. */
#pragma once

#include "service/scheduler/feasibility/spread.h"

/* The counted work of one site at one level. */
enum { SITE_WORK = 15 };

struct site {
    const struct node *node;
    int64_t room; /* no more than its headroom */
};

/* Sites, with what they hold together under the job's `limit`s. Free it with domain_free(). */
struct domain {
    GArray *sites;
    int64_t room;
    const char *value; /* that the last split gave it, if any */
    uint32_t number;   /* its place in that split */
};

struct domain *domain_create(void);
struct domain *domain_copy(const struct domain *domain);
void domain_free(struct domain *domain);
/* Leaves out a node with no room. */
void domain_add(struct domain *domain, const struct node *node, int64_t room);
/* Sets `room`, and returns it. Exact unless `limit`s cross each other. */
int64_t domain_measure(struct domain *domain, struct spread *spread);
/* Confines the spread to the domain's nodes; see spread_confine(). */
bool domain_confine(const struct domain *domain, struct spread *spread, uint32_t words);

static inline const struct site *domain_site(const struct domain *domain, guint at)
{
    return &g_array_index(domain->sites, struct site, at);
}

struct levels {
    const struct constraint *items[TOPOLOGY_LEVELS_MAX];
    unsigned count, same_count;
};

struct levels levels_of(const struct request *request, const struct domain *whole);

/* One measured domain for each value, in the order of their first sites. A node with several values is in several. */
GPtrArray *domain_split(const struct domain *whole, const struct constraint *level, struct spread *spread);
/* Splits each of the domains, and keeps the parts with room for `least` tasks. */
GPtrArray *domain_split_each(const GPtrArray *domains, const struct constraint *level, int64_t least,
                             struct spread *spread);
/* The same at each of the first `depth` levels. `whole` must have been measured. */
GPtrArray *domain_split_down(const struct domain *whole, const struct levels *levels, unsigned depth, int64_t least,
                             struct spread *spread);

typedef struct domain domain_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(domain_t, domain_free)
