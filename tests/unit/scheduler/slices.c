/* No backlog makes a round long. These worlds are too large for the plain scheduler, and are judged by counted work. */
#include "unit/scenario.h"

#include "service/model/job/index.h"
#include "service/scheduler/state.h"

enum { ROUND_WORK_MAX = 4 * WORK_PER_MS };

static void begin(void)
{
    scenario = world_create((struct world_options){0});
    scenario->commit_size = 1000;
}

TestSuite(slices, .init = begin, .fini = scenario_end, .timeout = 120);

/* One line, with a command for each number from `first` to `last`. Each "#" stands for the number. */
static void play_each(const char *command, int first, int last)
{
    g_auto(GStrv) pieces = g_strsplit(command, "#", -1);
    g_autoptr(GString) line = g_string_new(NULL);
    for (int number = first, step = first < last ? 1 : -1; number != last + step; number += step) {
        g_autofree char *digits = g_strdup_printf("%d", number), *one = g_strjoinv(digits, pieces);
        g_string_append_printf(line, "%s%s", line->len ? "; " : "", one);
    }
    PLAY(line->str);
}

static uint64_t work_done(void)
{
    return scenario->leader.scheduler->cluster.work;
}

/* Plays the line, and waits out the cycle's rests. Returns the work that all of it took. */
static uint64_t play_to_rest(const char *line)
{
    uint64_t before = work_done();
    scenario->counts.most_work = 0;
    PLAY(line);
    while (world_is_pausing(scenario))
        PLAY("wait 100ms");
    cr_assert_lt(scenario->counts.most_work, ROUND_WORK_MAX);
    return work_done() - before;
}

static void fill_nodes(int count)
{
    play_each("node n# cpu=8 memory=1000000", 1, count);
    g_autofree char *line = g_strdup_printf("submit theirs user=ann count=%d; submit own user=bob", 8 * count - 1);
    PLAY(line);
}

Test(slices, a_leaf_above_its_share_yields_once_for_all_of_its_jobs)
{
    PLAY("queue busy reserve_after=1s", "queue quiet reserve_after=never", "node n1 cpu=4 memory=1000000");
    PLAY("submit fill queue=busy count=4");
    play_each("submit j# queue=busy memory=#", 1, 5000);
    PLAY("submit late queue=quiet cpu=3");
    cr_assert_lt(play_to_rest("wait 1s"), 2500000);
    EXPECT_RESERVED("");
    play_to_rest("cancel late");
    EXPECT_RESERVED("j1:waiting:n1=1");
}

Test(slices, jobs_that_differ_only_in_size_share_a_search_for_victims_largest_first_too)
{
    PLAY("queue default preempt_after=1s reserve_after=never");
    fill_nodes(300);
    play_each("submit j# user=bob priority=1 cpu=2 memory=#", 2000, 1);
    cr_assert_lt(play_to_rest("wait 1s"), 1000000);
    EXPECT_STOPPING("");
}

Test(slices, a_shortfall_does_not_answer_for_a_smaller_job_or_another_user_or_other_nodes)
{
    PLAY("queue default preempt_after=1s reserve_after=never");
    fill_nodes(100);
    PLAY("submit large user=bob priority=1 cpu=2; submit elsewhere user=bob priority=1 @host!=n100");
    PLAY("submit small user=bob priority=1; submit ann user=ann priority=1 cpu=2");
    play_to_rest("wait 1s");
    EXPECT_STOPPING("theirs=2 own=1");
}

Test(slices, searches_that_share_nothing_are_spread_over_rounds_and_the_last_job_is_served)
{
    PLAY("queue default preempt_after=1s reserve_after=never");
    fill_nodes(300);
    play_each("submit j# user=bob priority=1 cpu=2 @host!=other#", 1, 1000);
    PLAY("submit last user=bob priority=1");
    cr_assert_gt(play_to_rest("wait 1s"), UINT64_C(5) * ROUND_WORK_MAX);
    EXPECT_STOPPING("own=1");
}

Test(slices, a_long_cycle_takes_a_fifth_of_the_time_and_ends_although_jobs_come_and_go)
{
    PLAY("queue default preempt_after=1s reserve_after=never");
    fill_nodes(300);
    play_each("submit j# user=bob priority=1 cpu=2 @host!=other#", 1, 3000);
    PLAY("submit last user=bob priority=1", "wait 999ms");
    uint64_t before = work_done();
    for (int tick = 1; tick <= 100; tick++) {
        g_autofree char *line = g_strdup_printf("cancel j%d; submit k%d cpu=9; wait 20ms", 30 * tick, tick);
        PLAY(line);
    }
    cr_assert_lt(work_done() - before, UINT64_C(530) * WORK_PER_MS); /* of 2 s */
    EXPECT_STOPPING("own=1");
}

Test(slices, a_gang_under_a_full_max_compares_few_nodes_and_takes_the_cheapest_of_many_victims)
{
    PLAY("queue default preempt_after=1s reserve_after=never max.cpu=16000");
    play_each("node n# cpu=16", 1, 1000);
    PLAY("submit dear count=14000", "submit cheap priority=-1 count=2000",
         "submit gang gang priority=1 cpu=8 count=250");
    uint64_t before = work_done();
    PLAY("wait 1s", "wait 1s");
    cr_assert_lt(work_done() - before, UINT64_C(150) * WORK_PER_MS);
    EXPECT_STOPPING("cheap=2000");
}

Test(slices, a_gang_that_must_evict_thousands_under_a_max_looks_for_them_once)
{
    PLAY("queue default preempt_after=1s reserve_after=never max.cpu=32000");
    play_each("node n# cpu=32", 1, 1000);
    PLAY("submit small count=32000", "submit gang gang priority=1 cpu=32 count=256");
    uint64_t before = work_done();
    PLAY("wait 1s", "wait 1s");
    cr_assert_lt(work_done() - before, UINT64_C(180) * WORK_PER_MS);
    EXPECT_STOPPING("small=8192");
}

Test(slices, a_gang_that_fits_is_planned_once)
{
    play_each("node n# cpu=8 gpu=8", 1, 2000);
    PLAY("submit gang gang count=2000 gpu=8; rounds 0");
    uint64_t before = work_done();
    EXPECT_WHY("gang", "scheduling");
    uint64_t one_plan = work_done() - before;
    before = work_done();
    PLAY("wait 1ms");
    EXPECT_RUNNING("gang=2000");
    cr_assert_lt(work_done() - before, one_plan * 3 / 2);
}

Test(slices, an_array_in_many_racks_surveys_them_far_less_often_than_it_places)
{
    play_each("node a# cpu=4 @rack=r#; node b# cpu=4 @rack=r#", 1, 500);
    uint64_t before = work_done();
    PLAY("submit array count=4000 @rack:near");
    EXPECT_RUNNING("array=4000");
    cr_assert_lt(work_done() - before, UINT64_C(100) * WORK_PER_MS);
}

Test(slices, a_gang_that_evicts_compares_only_so_many_racks_and_the_cheapest_among_them)
{
    PLAY("queue default preempt_after=0 reserve_after=never");
    play_each("node a# cpu=1 @rack=r#; node b# cpu=1 @rack=r#", 1, 2000);
    PLAY("submit cheap count=2 priority=-1 @rack=r2000", "submit dear count=3998");
    uint64_t before = work_done();
    PLAY("submit gang gang count=2 priority=1 @rack:same");
    EXPECT_STOPPING("cheap=2");
    cr_assert_lt(work_done() - before, UINT64_C(50) * WORK_PER_MS);
}

Test(slices, a_limit_that_needs_more_victims_than_are_first_kept_gets_them)
{
    PLAY("queue default preempt_after=1s reserve_after=never max.cpu=10000");
    play_each("node n# cpu=1000", 1, 10);
    PLAY("submit small count=10000", "submit gang gang priority=1 cpu=1000 count=3", "wait 1s", "wait 1s");
    EXPECT_STOPPING("small=3000");
}

Test(slices, the_overdue_job_is_found_deep_in_a_large_class)
{
    PLAY("queue default reserve_after=49h", "node n1 cpu=1", "submit fill", "submit starved priority=-1", "wait 1s");
    play_each("submit j#", 1, 5000);
    PLAY("queue default reserve_after=never");
    for (int hour = 0; hour < 49; hour++)
        PLAY("wait 1h");
    play_to_rest("queue default reserve_after=1s");
    EXPECT_RESERVED("starved:waiting:n1=1");
}

Test(slices, a_backlog_follows_new_settings_over_several_rounds_and_nothing_is_placed_by_the_old)
{
    PLAY("queue default reserve_after=never", "node n1 cpu=2 memory=1000000", "submit fill user=ann count=2");
    PLAY("submit first user=ann");
    play_each("submit j# user=bob memory=#", 1, 6000);
    cr_assert_gt(play_to_rest("queue default policy=fifo; end fill.0"), ROUND_WORK_MAX);
    EXPECT_RUNNING("fill=1 first=1");
}

Test(slices, a_gang_that_lacks_room_is_refused_without_a_plan)
{
    play_each("node n# cpu=8 gpu=8", 1, 600);
    PLAY("queue default reserve_after=never", "submit small gpu=8", "submit large gang count=600 gpu=8");
    uint64_t before = work_done();
    EXPECT_WHY("large", "resources");
    cr_assert_lt(work_done() - before, 30000);
}

Test(slices, a_gang_keeps_its_limit_among_many_candidates)
{
    play_each("node a# cpu=8 gpu=8 @rack=a; node b# cpu=8 gpu=8 @rack=b", 1, 300);
    PLAY("submit three gang count=3 gpu=1 @rack<1", "submit two gang count=2 gpu=1 @rack<1");
    EXPECT_RUNNING("two=2");
    cr_assert_neq(scenario_task("two", 0)->attempt->node_name[0], scenario_task("two", 1)->attempt->node_name[0]);
}

Test(slices, a_dry_run_stops_when_its_work_is_spent_and_jobs_that_are_alike_spend_little)
{
    enum { JOBS = 3000 };
    play_each("node n# cpu=64 memory=1000000 gpu=8", 1, 600);
    g_autofree struct job_spec *specs = g_new(struct job_spec, JOBS);
    for (int unlike = 0; unlike < 2; unlike++) {
        for (int job = 0; job < JOBS; job++)
            specs[job] = (struct job_spec){.queue = queue_find(scenario->leader.model, "default"),
                                           .user = "ann",
                                           .resources = {{1000, 1 + job * unlike, 0, GPU_WHOLE}},
                                           .settings = job_settings_default()};
        struct dry_run run = scheduler_dry_run(scenario->leader.scheduler, specs, JOBS);
        cr_assert_eq(run.truncated, unlike);
        cr_assert_eq(run.placements->len < JOBS, unlike);
        cr_assert_gt(run.placements->len, 100);
        cr_assert_eq(run.why.reason, WHY_NOTHING_WAITS);
        dry_run_release(&run);
    }
}

Test(slices, room_is_filled_while_a_backlog_that_came_of_age_at_once_is_still_being_reviewed)
{
    PLAY("node n1 cpu=1", "submit fill");
    play_each("submit j#", 1, 10000);
    PLAY("wait 1m; end fill; rounds 1");
    EXPECT_RUNNING("j1=1");
    cr_assert_gt(scenario->leader.scheduler->order.reviews.count, 0);
}

static uint64_t work_of_why_on_follower(const char *name)
{
    const struct world_replica *follower = &scenario->follower;
    uint64_t before = follower->scheduler->cluster.work;
    scheduler_why(follower->scheduler, job_find(follower->model, scenario_job(name)->id));
    return follower->scheduler->cluster.work - before;
}

Test(slices, an_answer_on_a_follower_renews_only_a_part_of_the_predictions_that_have_piled_up)
{
    PLAY("node n1 cpu=100", "queue root reserve_after=never", "submit asked cpu=101");
    play_each("submit first# user=u# time_limit=1d", 1, 100);
    for (int cpu = 101; cpu <= 140; cpu++) {
        g_autofree char *line = g_strdup_printf("submit j#of%d user=u# cpu=%d time_limit=1d", cpu, cpu);
        play_each(line, 1, 100);
    }
    PLAY("wait 1m");
    work_of_why_on_follower("asked");
    play_each("end first#", 1, 100);
    uint64_t work = work_of_why_on_follower("asked");
    cr_assert(work > WORK_PER_MS && work < ROUND_WORK_MAX);
}
