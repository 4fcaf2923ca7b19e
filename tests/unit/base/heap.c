#include <criterion/criterion.h>
#include <glib.h>

#include "base/heap.h"

struct item {
    struct heap_link link;
    int key;
};

static bool before(const struct heap_link *one, const struct heap_link *other)
{
    return ((const struct item *)one)->key < ((const struct item *)other)->key;
}

Test(heap, the_least_item_is_first_after_any_moves_and_removals, .timeout = 120)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    struct item items[50] = {0};
    struct heap heap = {0};
    for (int step = 0; step < 5000; step++) {
        struct item *item = &items[g_rand_int_range(chance, 0, G_N_ELEMENTS(items))];
        if (g_rand_int_range(chance, 0, 3) == 0) {
            heap_remove(&heap, &item->link, before);
        } else {
            item->key = g_rand_int_range(chance, 0, 100);
            heap_place(&heap, &item->link, before);
        }
        for (size_t index = 0; index < G_N_ELEMENTS(items); index++)
            if (heap_holds(&items[index].link) && before(&items[index].link, heap_first(&heap)))
                cr_assert_fail("step %d", step);
    }
    heap_release(&heap);
}
