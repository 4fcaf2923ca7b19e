/* Past use: how it grows and fades, and what it does to the order. */
#include <math.h>

#include "service/model/queue/past_use.h"
#include "unit/scenario.h"

SCENARIO_SUITE(past_use);

/* Of the user in the queue, or with NULL of the queue. */
static double past_cores(const char *path, const char *user)
{
    const struct queue *queue = queue_find(scenario->leader.model, path);
    const struct account *account = user ? g_hash_table_lookup(queue->accounts_by_user, user) : NULL;
    return user && !account ? 0 : past_use_of(queue, account)[RESOURCE_CPU] / 1000;
}

#define EXPECT_CORES(path, user, cores) \
    cr_assert(fabs(past_cores(path, user) - (cores)) < 0.01, "found %g", past_cores(path, user))

static int stored_records(void)
{
    return g_tree_nnodes(scenario->store[RECORD_PAST_USE]);
}

Test(past_use, it_grows_while_a_task_runs_and_then_halves_in_each_half_life)
{
    PLAY("node n1 cpu=8", "submit a cpu=8", "wait 7d");
    EXPECT_CORES("default", "ann", 4);
    PLAY("wait 3d", "wait 4d");
    EXPECT_CORES("default", "ann", 6);
    PLAY("end a", "wait 7d");
    EXPECT_CORES("default", "ann", 3);
    EXPECT_CORES("default", NULL, 3);
}

Test(past_use, each_level_fades_with_the_history_of_the_queue_above)
{
    PLAY("queue root history=2h", "queue lab history=0", "queue lab.a history=1h", "node n1 cpu=8");
    PLAY("submit a queue=lab.a cpu=8", "wait 2h");
    EXPECT_CORES("lab", NULL, 4);
    EXPECT_CORES("lab.a", NULL, 0);
    EXPECT_CORES("lab.a", "ann", 6);
}

Test(past_use, tasks_that_end_between_two_steps_count_in_full_through_a_restart)
{
    PLAY("node n1 cpu=2000", "submit long cpu=1000 user=bob", "submit short cpu=1000 count=30 max_parallel=1");
    for (int task = 0; task < 22; task++)
        PLAY("wait 1m", "end short", task % 2 ? "restart" : "fail-over");
    PLAY("end short; cancel short; end long", "wait 10m");
    EXPECT_CORES("default", "ann", 1.51);
    EXPECT_CORES("default", "bob", 1.51);
}

Test(past_use, a_placement_stores_nothing_and_history_0_never_does)
{
    PLAY("node n1 cpu=8", "submit a count=2");
    cr_assert_eq(stored_records(), 0);
    PLAY("queue root history=0", "wait 1d", "end a.0", "wait 1d");
    cr_assert_eq(stored_records(), 0);
}

Test(past_use, turning_it_off_forgets_and_turning_it_on_counts_running_tasks_from_their_start)
{
    PLAY("node n1 cpu=8", "submit old cpu=4; submit a cpu=4", "wait 7d", "end old", "queue root history=0", "wait 1s");
    cr_assert_eq(stored_records(), 0);
    PLAY("queue root", "wait 1s");
    EXPECT_CORES("default", "ann", 2);
}

Test(past_use, a_new_half_life_keeps_the_amount_and_changes_how_it_fades)
{
    PLAY("node n1 cpu=8", "submit a cpu=8", "wait 7d", "end a", "queue root history=1h");
    EXPECT_CORES("default", "ann", 4);
    PLAY("wait 1h");
    EXPECT_CORES("default", "ann", 2);
}

Test(past_use, it_outlasts_a_users_jobs_and_is_forgotten_in_the_end)
{
    PLAY("retain time=0", "node n1 cpu=8", "submit a cpu=8", "wait 7d", "end a", "restart");
    cr_assert_null(world_job(scenario, "a"));
    EXPECT_CORES("default", "ann", 4);
    PLAY("wait 200d");
    cr_assert_eq(stored_records(), 0);
    cr_assert(list_is_empty(&queue_find(scenario->leader.model, "default")->accounts));
}

Test(past_use, a_queue_that_is_made_again_starts_afresh_and_its_parent_remembers)
{
    PLAY("queue lab", "queue lab.a", "node n1 cpu=8", "submit a queue=lab.a cpu=8", "wait 7d", "end a");
    PLAY("delete-queue lab.a; queue lab.a");
    EXPECT_CORES("lab.a", NULL, 0);
    EXPECT_CORES("lab.a", "ann", 0);
    EXPECT_CORES("lab", NULL, 4);
}

Test(past_use, a_resource_that_takes_the_place_of_another_inherits_none)
{
    PLAY("node n1 cpu=8 fpga=1", "submit a fpga=1", "wait 7d", "end a", "node n1 cpu=8");
    cr_assert_eq(past_use_of(queue_find(scenario->leader.model, "default"), NULL)[RESOURCE_FIRST_CUSTOM], 0);
    EXPECT_CORES("default", NULL, 0.5);
}

Test(past_use, whoever_has_had_the_cluster_gets_less_of_it_by_weight)
{
    PLAY("queue a weight=2", "queue b", "node n1 cpu=8", "submit old queue=a cpu=8", "wait 325m");
    PLAY("submit a queue=a count=99; submit b queue=b count=99", "end old");
    EXPECT_RUNNING("a=3 b=5");
}

Test(past_use, users_are_ordered_by_it_unless_the_history_is_0)
{
    PLAY("queue root reserve_after=never", "node n1 cpu=1", "submit old count=2", "wait 1d");
    PLAY("submit anns", "submit bobs user=bob count=2", "end old.0");
    EXPECT_RUNNING("bobs=1");
    PLAY("queue default history=0; end bobs.0");
    EXPECT_RUNNING("old=1");
}

Test(past_use, it_is_no_part_of_the_order_of_jobs)
{
    PLAY("queue default between=jobs reserve_after=never", "node n1 cpu=1", "submit old", "wait 1d");
    PLAY("submit anns", "submit bobs user=bob", "end old");
    EXPECT_RUNNING("anns=1");
}

Test(past_use, a_guarantee_is_met_whatever_the_queue_has_had)
{
    PLAY("queue a min.cpu=3", "queue b", "node n1 cpu=4", "submit old queue=a cpu=4", "wait 70d");
    PLAY("submit a queue=a count=9; submit b queue=b count=9", "end old");
    EXPECT_RUNNING("a=3 b=1");
}

Test(past_use, it_is_no_ground_for_preemption)
{
    PLAY("queue root preempt_after=0 threshold=1", "queue a", "queue b", "node n1 cpu=4");
    PLAY("submit a queue=a count=4", "wait 70d", "submit b queue=b count=9", "quiet");
    EXPECT_RUNNING("a=2 b=2");
}
