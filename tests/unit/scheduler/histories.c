/* A few seconds of what `make soak` runs for as long as one likes. */
#include <criterion/criterion.h>
#include <signal.h>

#include "oracle/history/history.h"

TestSuite(histories, .timeout = 120);

static void run_seeds(uint32_t first, uint32_t last)
{
    history_name_seed_on(SIGABRT);
    struct world_counts counts = {0};
    for (uint32_t seed = first; seed <= last; seed++) {
        g_autofree char *report = history_run(seed, &counts);
        cr_assert_null(report, "%s", report);
    }
    cr_assert_gt(counts.placements, 0, "the histories should give the scheduler work");
}

Test(histories, the_tuned_scheduler_agrees_with_the_plain_one_on_small_clusters)
{
    run_seeds(1, 30);
}

Test(histories, the_tuned_scheduler_agrees_with_the_plain_one_on_hundreds_of_nodes)
{
    run_seeds(200, 200);
}

/* The request histogram is read again only when it has grown by a part, so it matters at which moment that is. */
Test(histories, a_question_between_two_submissions_does_not_move_a_later_placement)
{
    g_autofree char *report =
        history_replay("node a cpu=4; node b cpu=3\n"
                       "submit fours cpu=4 count=1000 held=1\n"
                       "submit threes cpu=3 count=1590 held=1; submit more cpu=3 count=20 held=1\n"
                       "submit small\n");
    cr_assert_null(report, "%s", report);
}
