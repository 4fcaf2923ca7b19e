/* The tree is a treap: each item draws a rank, and lies above all those near it that drew a lower one, which keeps
 * the depth logarithmic whatever the order of insertions. A skyline is larger than an item, so only the eighth of them
 * with the highest ranks keep one. */
#include "service/scheduler/order/sieve.h"

#include <assert.h>

enum { LEFT, RIGHT };

static bool keeps_needs(const struct sieve_link *link)
{
    return link->rank > UINT32_MAX / 8 * 7;
}

/* A hash of a count, so that the same history always builds the same tree. */
static uint32_t draw_rank(struct sieve *sieve)
{
    uint64_t bits = ++sieve->insertions * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (uint32_t)(bits >> 32) | 1;
}

void sieve_touch(struct sieve *sieve, struct sieve_link *link)
{
    if (!sieve_holds(link))
        return;
    sieve->is_known = false;
    for (; link; link = link->parent)
        link->is_known = false;
}

static struct sieve_link **pointer_to(struct sieve *sieve, const struct sieve_link *link)
{
    return link->parent ? &link->parent->children[link->parent->children[RIGHT] == link] : &sieve->root;
}

static void rotate_up(struct sieve *sieve, struct sieve_link *link)
{
    struct sieve_link *parent = link->parent;
    int side = parent->children[RIGHT] == link;
    *pointer_to(sieve, parent) = link;
    link->parent = parent->parent;
    parent->children[side] = link->children[!side];
    if (parent->children[side])
        parent->children[side]->parent = parent;
    link->children[!side] = parent;
    parent->parent = link;
}

static void detach(struct sieve *sieve, struct sieve_link *link)
{
    struct sieve_link **children = link->children;
    while (children[LEFT] && children[RIGHT])
        rotate_up(sieve, children[children[RIGHT]->rank > children[LEFT]->rank]);
    sieve_touch(sieve, link);
    struct sieve_link *child = children[LEFT] ? children[LEFT] : children[RIGHT];
    *pointer_to(sieve, link) = child;
    if (child)
        child->parent = link->parent;
    link->parent = children[LEFT] = children[RIGHT] = NULL;
}

static void attach(struct sieve *sieve, struct sieve_link *link, sieve_order *before)
{
    struct sieve_link **pointer = &sieve->root;
    while (*pointer) {
        link->parent = *pointer;
        pointer = &link->parent->children[!before(link, link->parent)];
    }
    *pointer = link;
    sieve_touch(sieve, link);
    while (link->parent && link->parent->rank < link->rank)
        rotate_up(sieve, link);
}

static struct sieve_link *outermost(struct sieve_link *link, int side)
{
    while (link->children[side])
        link = link->children[side];
    return link;
}

/* The nearest item on that side that is not in the link's own subtree. */
static struct sieve_link *beyond(const struct sieve_link *link, int side)
{
    while (link->parent && link->parent->children[side] == link)
        link = link->parent;
    return link->parent;
}

static const struct sieve_link *neighbour(const struct sieve_link *link, int side)
{
    return link->children[side] ? outermost(link->children[side], !side) : beyond(link, side);
}

static bool is_in_place(const struct sieve_link *link, sieve_order *before)
{
    const struct sieve_link *previous = neighbour(link, LEFT), *next = neighbour(link, RIGHT);
    return (!next || before(link, next)) && (!previous || before(previous, link));
}

void sieve_place(struct sieve *sieve, struct sieve_link *link, sieve_order *before)
{
    if (!sieve_holds(link)) {
        link->rank = draw_rank(sieve);
        attach(sieve, link, before);
    } else if (is_in_place(link, before)) {
        sieve_touch(sieve, link);
    } else {
        detach(sieve, link);
        attach(sieve, link, before);
    }
}

void sieve_remove(struct sieve *sieve, struct sieve_link *link)
{
    if (!sieve_holds(link))
        return;
    detach(sieve, link);
    g_free(link->needs);
    *link = (struct sieve_link){0};
}

void sieve_release(struct sieve *sieve)
{
    assert(!sieve->root);
    g_clear_pointer(&sieve->needs, g_free);
}

static const struct skyline *needs_from(struct sieve_link *link, const struct sieve_reader *reader);
static void add_subtree(struct sieve_link *link, const struct sieve_reader *reader, struct skyline *needs);

static void add_item_and_children(struct sieve_link *link, const struct sieve_reader *reader, struct skyline *needs)
{
    add_subtree(link->children[LEFT], reader, needs);
    add_subtree(link->children[RIGHT], reader, needs);
    *reader->allowance->work += 12;
    reader->add_needs(link, needs, reader->context);
}

static void add_subtree(struct sieve_link *link, const struct sieve_reader *reader, struct skyline *needs)
{
    if (!link || reader->allowance->is_spent)
        return;
    if (!keeps_needs(link)) {
        add_item_and_children(link, reader, needs);
        return;
    }
    const struct skyline *below = needs_from(link, reader);
    *reader->allowance->work += 6 * (uint64_t)below->count;
    for (int at = 0; at < below->count; at++)
        skyline_add_need(needs, &below->corners[at]);
}

static struct skyline *emptied(struct skyline **needs)
{
    *needs = *needs ? *needs : g_new(struct skyline, 1);
    (*needs)->count = 0;
    return *needs;
}

/* Whether the skyline that has just been worked out is whole. */
static bool finish(struct allowance *allowance)
{
    bool is_whole = !allowance->is_spent;
    allowance_check(allowance);
    return is_whole;
}

static const struct skyline *needs_from(struct sieve_link *link, const struct sieve_reader *reader)
{
    if (!link->is_known) {
        add_item_and_children(link, reader, emptied(&link->needs));
        link->is_known = finish(reader->allowance);
    }
    return link->needs;
}

const struct skyline *sieve_needs(struct sieve *sieve, const struct sieve_reader *reader)
{
    if (!sieve->is_known) {
        add_subtree(sieve->root, reader, emptied(&sieve->needs));
        sieve->is_known = finish(reader->allowance);
    }
    return sieve->needs;
}

static bool admits_any(const struct sieve_reader *reader, const struct skyline *needs)
{
    for (int at = 0; at < needs->count; at++) {
        *reader->allowance->work += 2;
        if (reader->admits(&needs->corners[at], reader->context))
            return true;
    }
    return false;
}

static bool may_fit_in(struct sieve_link *link, const struct sieve_reader *reader)
{
    return link && (!reader->admits || !keeps_needs(link) || admits_any(reader, needs_from(link, reader)));
}

static struct sieve_link *first_from(struct sieve_link *link, const struct sieve_reader *reader)
{
    while (may_fit_in(link->children[LEFT], reader))
        link = link->children[LEFT];
    return link;
}

static struct sieve_link *next_after(struct sieve_link *link, const struct sieve_reader *reader)
{
    return may_fit_in(link->children[RIGHT], reader) ? first_from(link->children[RIGHT], reader) : beyond(link, RIGHT);
}

/* Where there is room the first item is usually taken, so no skyline is worked out before that has been tried. */
static struct sieve_link *advance(struct sieve_cursor *cursor)
{
    struct sieve *sieve = cursor->sieve;
    const struct sieve_reader *reader = cursor->reader;
    if (!cursor->first) {
        bool is_hopeless = !sieve->root || (reader->admits && sieve->is_known && !admits_any(reader, sieve->needs));
        return is_hopeless ? NULL : (cursor->first = outermost(sieve->root, LEFT));
    }
    if (cursor->last != cursor->first || !reader->admits)
        return next_after(cursor->last, reader);
    if (!admits_any(reader, sieve_needs(sieve, reader)))
        return NULL;
    struct sieve_link *link = first_from(sieve->root, reader);
    return link == cursor->first ? next_after(link, reader) : link;
}

struct sieve_link *sieve_next(struct sieve_cursor *cursor)
{
    struct allowance *allowance = cursor->reader->allowance;
    *allowance->work += 5;
    cursor->last = allowance->is_spent ? NULL : advance(cursor);
    return allowance->is_spent ? NULL : cursor->last;
}
