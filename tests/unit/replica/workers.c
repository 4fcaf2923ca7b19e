#include <criterion/criterion.h>
#include <stdatomic.h>

#include "service/replica/core/workers.h"

enum { PARTS = 37 };

struct search {
    struct search_workers workers;
    atomic_int calls[PARTS];
    GThread *round_thread;
};

static void count_part(void *search, unsigned part)
{
    ((struct search *)search)->calls[part]++;
}

static void run_round(void *argument, unsigned part G_GNUC_UNUSED)
{
    struct search *search = argument;
    search->round_thread = g_thread_self();
    search->workers.run(search->workers.context, count_part, search, PARTS);
}

Test(workers, a_round_runs_on_a_worker_and_each_part_of_its_search_runs_once, .timeout = 120)
{
    for (unsigned workers = 1; workers <= 4; workers++) {
        struct worker_pool *pool = workers_create(workers, &(struct error){0});
        struct search search = {workers_for_search(pool)};
        for (int round = 1; round <= 100; round++) {
            workers_run(pool, run_round, &search);
            cr_assert_neq(search.round_thread, g_thread_self());
            run_round(&search, 0);
            for (unsigned part = 0; part < PARTS; part++)
                if (search.calls[part] != 2 * round)
                    cr_assert_fail("part %u ran %d times in %d searches", part, search.calls[part], 2 * round);
        }
        workers_destroy(pool);
    }
}
