#include "base/heap.h"

#include <glib.h>

static void put(struct heap *heap, uint32_t index, struct heap_link *link)
{
    heap->links[index] = link;
    link->position = index + 1;
}

static void sink(struct heap *heap, uint32_t index, struct heap_link *link, heap_order *before)
{
    for (uint32_t child; (child = 2 * index + 1) < heap->count; index = child) {
        if (child + 1 < heap->count && before(heap->links[child + 1], heap->links[child]))
            child++;
        if (!before(heap->links[child], link))
            break;
        put(heap, index, heap->links[child]);
    }
    put(heap, index, link);
}

static void settle(struct heap *heap, uint32_t start, struct heap_link *link, heap_order *before)
{
    uint32_t index = start;
    for (; index > 0 && before(link, heap->links[(index - 1) / 2]); index = (index - 1) / 2)
        put(heap, index, heap->links[(index - 1) / 2]);
    if (index == start)
        sink(heap, index, link, before);
    else
        put(heap, index, link);
}

void heap_place(struct heap *heap, struct heap_link *link, heap_order *before)
{
    if (heap_holds(link)) {
        settle(heap, link->position - 1, link, before);
        return;
    }
    if (heap->count == heap->capacity) {
        heap->capacity = MAX(2, 2 * heap->capacity);
        heap->links = g_renew(struct heap_link *, heap->links, heap->capacity);
    }
    settle(heap, heap->count++, link, before);
}

void heap_remove(struct heap *heap, struct heap_link *link, heap_order *before)
{
    if (!heap_holds(link))
        return;
    struct heap_link *last = heap->links[--heap->count];
    if (last != link)
        settle(heap, link->position - 1, last, before);
    link->position = 0;
}

void heap_release(struct heap *heap)
{
    g_free(heap->links);
    *heap = (struct heap){0};
}
