/* What the end of a task costs follows what it frees, not how much waits. Each test counts the work of the same ends
 * behind a backlog and behind one sixteen times as long, in worlds that are too large for the plain scheduler. */
#include <inttypes.h>

#include "unit/scenario.h"

#include "service/scheduler/state.h"

enum { SHORT_BACKLOG = 250, LONG_BACKLOG = 16 * SHORT_BACKLOG, ENDS = 20, WARM_UP_ENDS = 4 };

TestSuite(churn, .timeout = 120);

struct backlog {
    const char *setting; /* a line that leaves the job `fill` running, with at least 24 tasks */
    const char *jobs[3]; /* each is submitted over and over; "#" stands for a number that differs */
    const char *last;    /* a line that submits `last`, which is to have the room that comes free */
};

static void submit_many(const char *words, int count, int *number)
{
    g_auto(GStrv) pieces = g_strsplit(words, "#", -1);
    g_autoptr(GString) line = g_string_new(NULL);
    for (int end = *number + count; *number < end; ++*number) {
        g_autofree char *digits = g_strdup_printf("%d", 1 + *number * 7919 % 100003), *one = g_strjoinv(digits, pieces);
        g_string_append_printf(line, "%ssubmit j%d %s", line->len ? "; " : "", *number, one);
    }
    PLAY(line->str);
}

static void begin(const struct backlog *backlog, int size)
{
    scenario = world_create((struct world_options){0});
    scenario->commit_size = 1000;
    PLAY(backlog->setting);
    scenario->leader.scheduler->cycle.rests_until_ms = NEVER; /* its work is not what is counted here */
    for (int kind = 0, number = 0; backlog->jobs[kind]; kind++)
        submit_many(backlog->jobs[kind], size, &number);
    PLAY(backlog->last);
}

static uint64_t work_of_an_end(const struct backlog *backlog, int size)
{
    begin(backlog, size);
    const uint64_t *work = &scenario->leader.scheduler->cluster.work;
    uint64_t before = 0;
    for (int end = 0; end < WARM_UP_ENDS + ENDS; end++) {
        before = end == WARM_UP_ENDS ? *work : before;
        g_autofree char *line = g_strdup_printf("end fill.%d exit=1", end); /* so that no prediction closes the gap */
        PLAY(line);
    }
    uint64_t each = (*work - before) / ENDS;
    cr_assert_eq(job_live(scenario_job("last")), WARM_UP_ENDS + ENDS);
    scenario_end();
    return each;
}

static void expect_the_same_cost(struct backlog backlog)
{
    uint64_t few = work_of_an_end(&backlog, SHORT_BACKLOG), many = work_of_an_end(&backlog, LONG_BACKLOG);
    cr_assert_lt(many, 3 * few, "an end costs %" PRIu64 ", and %" PRIu64 " behind the longer backlog", few, many);
}

#define FULL_NODE "queue default reserve_after=never\nnode n1 cpu=32 memory=9000000 @rack=r1\nsubmit fill count=32"
#define HALF_A_NODE "\nnode n1 cpu=64 memory=9000000\nsubmit fill count=32"

Test(churn, one_users_larger_jobs_are_passed_over)
{
    expect_the_same_cost((struct backlog){FULL_NODE, {"cpu=2 memory=#"}, "submit last count=99"});
}

Test(churn, so_are_those_of_many_users)
{
    expect_the_same_cost((struct backlog){FULL_NODE, {"cpu=2 user=u#"}, "submit last count=99"});
}

Test(churn, jobs_that_fit_wait_behind_the_first_of_them_at_no_cost)
{
    expect_the_same_cost((struct backlog){
        FULL_NODE, {"cpu=2 memory=# priority=2", "cpu=1 memory=#"}, "submit last count=99 priority=1"});
}

Test(churn, jobs_that_lack_different_things_do_not_seem_to_lack_nothing)
{
    expect_the_same_cost((struct backlog){FULL_NODE, {"cpu=2 memory=#", "gpu=0.5 memory=#"}, "submit last count=99"});
}

Test(churn, gangs_and_jobs_for_other_nodes_are_passed_over)
{
    expect_the_same_cost(
        (struct backlog){FULL_NODE, {"gang count=4 memory=#", "@rack=r2 memory=#"}, "submit last count=99"});
}

Test(churn, jobs_that_a_full_queue_does_not_allow_are_passed_over)
{
    expect_the_same_cost((struct backlog){
        "queue default reserve_after=never max.cpu=32" HALF_A_NODE, {"cpu=2 memory=#"}, "submit last count=99"});
}

Test(churn, jobs_that_a_users_cap_does_not_allow_are_passed_over)
{
    expect_the_same_cost((struct backlog){
        "queue default reserve_after=never user.max.cpu=32" HALF_A_NODE, {"cpu=2 memory=#"}, "submit last count=99"});
}

Test(churn, jobs_that_a_guarantee_does_not_cover_are_passed_over)
{
    expect_the_same_cost((struct backlog){"queue lab min.gpu=1 weight=0 reserve_after=never\n" FULL_NODE,
                                          {"queue=lab memory=#"},
                                          "submit last count=99"});
}

Test(churn, to_ask_whether_another_user_is_due_does_not_try_every_job)
{
    expect_the_same_cost((struct backlog){"queue default reserve_after=never user.min_percent=1\n"
                                          "node n1 cpu=32 memory=9000000\nsubmit fill count=32",
                                          {"cpu=2 memory=# user=bob"},
                                          "submit last count=99"});
}

#define RESERVED_NODE                                                                                     \
    "queue default reserve_after=1s\nnode n1 cpu=32 memory=9000000\nsubmit fill count=32 time_limit=1h\n" \
    "submit whole cpu=32\nwait 1s"

Test(churn, backfill_passes_over_jobs_that_are_too_large_or_too_long)
{
    expect_the_same_cost((struct backlog){RESERVED_NODE,
                                          {"cpu=2 memory=# time_limit=1m", "memory=# time_limit=1h"},
                                          "submit last count=99 time_limit=10m"});
}

Test(churn, a_search_that_refuses_a_long_backlog_goes_in_slices_and_ends_with_the_job_that_fits)
{
    scenario = world_create((struct world_options){0});
    PLAY("queue default reserve_after=never", "node n1 cpu=1 memory=9000000");
    scenario->commit_size = 100000;
    g_autoptr(GString) line = g_string_new(NULL);
    for (int number = 1; number <= 20000; number++)
        g_string_append_printf(line, "submit j%d cpu=2 memory=%d; ", number, number);
    PLAY(g_string_append(line, "submit last")->str);
    EXPECT_RUNNING("last=1");
    cr_assert_lt(scenario->counts.most_work, UINT64_C(4) * WORK_PER_MS);
    cr_assert_gt(scenario->leader.scheduler->cluster.work, UINT64_C(8) * WORK_PER_MS);
    scenario_end();
}
