#include <criterion/criterion.h>

#include "service/scheduler/order/sieve.h"

TestSuite(sieve, .timeout = 120);

struct item {
    struct sieve_link link;
    int key;
    struct corner need;
};

static bool before(const struct sieve_link *one, const struct sieve_link *other)
{
    int first = ((const struct item *)one)->key, second = ((const struct item *)other)->key;
    return first != second ? first < second : one < other;
}

static void add_needs(struct sieve_link *link, struct skyline *needs, void *unused G_GNUC_UNUSED)
{
    skyline_add_need(needs, &((struct item *)link)->need);
}

static bool admits(const struct corner *need, void *offers)
{
    return skyline_serves(offers, need);
}

static struct corner any_corner(GRand *chance, int most)
{
    struct corner corner = {.tags = UINT64_C(1) << g_rand_int_range(chance, 2, 5)};
    for (int axis = 0; axis < 3; axis++)
        corner.at[axis] = (float)g_rand_int_range(chance, 1, most);
    return corner;
}

/* Begins again until a search ends within its allowance, which is too small for more than one skyline. */
static const struct item *first_that_fits(struct sieve *sieve, struct skyline *offers)
{
    for (uint64_t work = 0;;) {
        struct allowance allowance = {&work, work + 1};
        struct sieve_reader reader = {add_needs, admits, offers, &allowance};
        struct sieve_cursor cursor = {sieve, &reader};
        const struct item *item;
        while ((item = (const struct item *)sieve_next(&cursor)) && !admits(&item->need, offers))
            continue;
        if (!allowance.is_spent)
            return item;
    }
}

Test(sieve, the_first_item_that_fits_is_found_after_any_changes_however_often_the_search_is_cut_short)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    static struct item items[400];
    struct sieve sieve = {0};
    for (int step = 0; step < 5000; step++) {
        struct item *item = &items[g_rand_int_range(chance, 0, G_N_ELEMENTS(items))];
        int change = g_rand_int_range(chance, 0, 4);
        item->need = any_corner(chance, 100);
        if (change == 0) {
            sieve_remove(&sieve, &item->link);
        } else if (change == 1) {
            sieve_touch(&sieve, &item->link);
        } else {
            item->key = g_rand_int_range(chance, 0, 1000);
            sieve_place(&sieve, &item->link, before);
        }
        struct skyline offers = {1, {any_corner(chance, 50)}};
        const struct item *expected = NULL;
        for (item = items; item < items + G_N_ELEMENTS(items); item++)
            if (sieve_holds(&item->link) && admits(&item->need, &offers) &&
                (!expected || before(&item->link, &expected->link)))
                expected = item;
        cr_assert_eq(first_that_fits(&sieve, &offers), expected, "step %d", step);
    }
    for (size_t index = 0; index < G_N_ELEMENTS(items); index++)
        sieve_remove(&sieve, &items[index].link);
    sieve_release(&sieve);
}

Test(sieve, a_skyline_of_offers_serves_whatever_one_of_them_would)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 100; round++) {
        struct corner corners[4 * SKYLINE_CORNERS];
        struct skyline offers = {0};
        for (size_t count = 0; count < G_N_ELEMENTS(corners); count++) {
            corners[count] = any_corner(chance, 100);
            skyline_add_offer(&offers, &corners[count]);
        }
        for (size_t index = 0; index < G_N_ELEMENTS(corners); index++)
            cr_assert(skyline_serves(&offers, &corners[index]));
    }
}
