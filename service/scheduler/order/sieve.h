/* A sieve keeps items in order, and can be read while passing over those that cannot fit.
 *
 * It is a search tree, in which the nodes near the root keep the skyline (skyline.h) of what their subtree needs. A
 * cursor does not enter a subtree whose skyline its reader refuses. A subtree is a run of the order, so to find the
 * first item that fits takes about as many steps as the tree is deep, however many items come before it.
 *
 * A change only marks the skylines above it as unknown, and a cursor works out those that it comes to. It may run out
 * of its allowance while doing so; what it has worked out is kept for the next. */
#pragma once

#include "service/scheduler/cluster/skyline.h"

/* Embedded in an item, once for each sieve that it can be in. Zeroed, it is in none. */
struct sieve_link {
    struct sieve_link *parent, *children[2];
    struct skyline *needs; /* made when a reader first asks */
    uint32_t rank;         /* 0 outside a sieve */
    bool is_known;         /* `needs` is up to date */
};

/* Zeroed, it is empty. */
struct sieve {
    struct sieve_link *root;
    struct skyline *needs;
    uint32_t insertions;
    bool is_known;
};

/* Whether `one` comes before `other`. Every call on a sieve must pass the same order. */
typedef bool sieve_order(const struct sieve_link *one, const struct sieve_link *other);

/* Adds the item, or moves it to where its changed key puts it. It also counts as a touch. */
void sieve_place(struct sieve *sieve, struct sieve_link *link, sieve_order *before);
/* These two do nothing to an item that is in no sieve. A touch says that what the item needs has changed. */
void sieve_remove(struct sieve *sieve, struct sieve_link *link);
void sieve_touch(struct sieve *sieve, struct sieve_link *link);
/* It must be empty. */
void sieve_release(struct sieve *sieve);

static inline bool sieve_holds(const struct sieve_link *link)
{
    return link->rank != 0;
}

/* How long a search may go on. It looks at that only after a step that the next search need not repeat, so a search
 * that is begun again and again comes to an end. */
struct allowance {
    uint64_t *work; /* the cluster's */
    uint64_t ends_at;
    bool is_spent;
};

static inline void allowance_check(struct allowance *allowance)
{
    allowance->is_spent |= *allowance->work >= allowance->ends_at;
}

struct sieve_reader {
    /* Adds what the item needs to the skyline. */
    void (*add_needs)(struct sieve_link *link, struct skyline *needs, void *context);
    /* Whether something with this need may fit. NULL reads every item. */
    bool (*admits)(const struct corner *need, void *context);
    void *context;
    struct allowance *allowance;
};

/* What all the items need. It is valid until the sieve changes, and incomplete if the allowance is spent. */
const struct skyline *sieve_needs(struct sieve *sieve, const struct sieve_reader *reader);

/* Begin with only `sieve` and `reader` set. While it is in use, items may be touched but not moved. */
struct sieve_cursor {
    struct sieve *sieve;
    const struct sieve_reader *reader;
    struct sieve_link *first, *last; /* of those read */
};

/* The next item in order, leaving out most of those that cannot fit. NULL at the end, or once the allowance is spent.
 */
struct sieve_link *sieve_next(struct sieve_cursor *cursor);
