/* An intrusive binary heap whose items can be moved or removed in logarithmic time. A zeroed heap is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Embedded in an item, once for each heap that it can be in. Zeroed, it is in none. */
struct heap_link {
    uint32_t position; /* from 1 */
};

struct heap {
    struct heap_link **links;
    uint32_t count, capacity;
};

/* Whether `one` comes out before `other`. Every call on a heap must pass the same order. */
typedef bool heap_order(const struct heap_link *one, const struct heap_link *other);

/* Adds the item, or moves it to where its changed key puts it. */
void heap_place(struct heap *heap, struct heap_link *link, heap_order *before);
/* Does nothing to an item that is in no heap. */
void heap_remove(struct heap *heap, struct heap_link *link, heap_order *before);
/* Frees the heap's own memory without touching its items. */
void heap_release(struct heap *heap);

static inline struct heap_link *heap_first(const struct heap *heap)
{
    return heap->count ? heap->links[0] : (struct heap_link *)0;
}

static inline bool heap_holds(const struct heap_link *link)
{
    return link->position != 0;
}
