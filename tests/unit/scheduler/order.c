/* Who goes next. Most tests submit every job before the only node comes, so that all the demand is seen at once. */
#include "unit/scenario.h"

SCENARIO_SUITE(order);

static int64_t fair_cores(const char *path)
{
    struct world_replica *leader = &scenario->leader;
    return (scheduler_fair_share(leader->scheduler, queue_find(leader->model, path)).amount[RESOURCE_CPU] + 500) / 1000;
}

Test(order, dominant_shares_are_evened_out_by_weight)
{
    PLAY("queue cores weight=2", "queue bytes");
    PLAY("submit a queue=cores count=99 cpu=2 memory=1", "submit b queue=bytes count=99 cpu=0.001 memory=2000");
    PLAY("queue root max.memory=5000", "node n1 cpu=11 memory=10000");
    EXPECT_RUNNING("a=5 b=2");
}

Test(order, equal_shares_go_to_the_child_with_the_oldest_waiting_job)
{
    PLAY("queue a", "queue b", "submit huge queue=b cpu=99", "submit first queue=a", "submit second queue=b");
    PLAY("node n1 cpu=1");
    EXPECT_RUNNING("second=1");
}

Test(order, queues_of_weight_zero_share_what_is_left_evenly)
{
    PLAY("queue x weight=0", "queue y weight=0", "submit x queue=x count=9; submit y queue=y count=9");
    PLAY("submit main count=3", "node n1 cpu=7");
    EXPECT_RUNNING("x=2 y=2 main=3");
}

Test(order, guarantees_that_exceed_the_cluster_are_filled_in_proportion)
{
    PLAY("queue a min.cpu=8", "queue b min.cpu=4", "submit other count=9");
    PLAY("submit a queue=a count=9; submit b queue=b count=9", "node n1 cpu=6");
    EXPECT_RUNNING("a=4 b=2");
}

Test(order, only_the_covered_tasks_of_a_queue_go_first)
{
    PLAY("queue ml min.gpu=1", "submit other count=9", "submit cores queue=ml count=9 priority=9");
    PLAY("submit gpus queue=ml gpu=1 count=9", "node n1 cpu=3 gpu=1");
    EXPECT_RUNNING("other=2 gpus=1");
}

Test(order, a_parents_guarantee_serves_children_that_have_none)
{
    PLAY("queue lab min.cpu=4", "queue lab.a", "queue lab.b", "queue heavy weight=50", "submit h queue=heavy count=9");
    PLAY("submit a queue=lab.a count=9; submit b queue=lab.b count=9", "node n1 cpu=5");
    EXPECT_RUNNING("h=1 a=2 b=2");
}

Test(order, a_gang_is_covered_only_at_its_whole_size)
{
    PLAY("queue lab min.cpu=2", "submit first count=2", "submit gang queue=lab gang count=3", "node n1 cpu=3");
    EXPECT_RUNNING("first=2");
}

Test(order, jobs_that_share_a_queue_go_by_priority_and_then_by_their_own_share)
{
    PLAY("queue default between=jobs", "submit low count=9", "submit small count=9 priority=1");
    PLAY("submit large cpu=2 count=9 priority=1", "node n1 cpu=8");
    EXPECT_RUNNING("small=4 large=2");
}

Test(order, a_raised_priority_and_a_changed_policy_take_effect_with_the_next_free_core)
{
    PLAY("node n1 cpu=2", "submit first count=9", "submit second count=9", "submit bobs user=bob count=9");
    PLAY("queue default policy=fifo", "patch second priority=1", "end first.0");
    EXPECT_RUNNING("first=1 second=1");
    PLAY("queue default", "end first.1");
    EXPECT_RUNNING("second=1 bobs=1");
}

Test(order, a_cluster_that_grows_in_one_resource_changes_whose_share_is_dominant)
{
    PLAY("node n1 cpu=3 memory=1000", "submit bytes memory=900; submit cores user=bob cpu=2");
    PLAY("submit anns; submit bobs user=bob", "node n2 cpu=1 memory=9000");
    EXPECT_RUNNING("bytes=1 cores=1 anns=1");
}

Test(order, fair_shares_follow_weights_within_min_max_and_demand)
{
    PLAY("queue a min.cpu=6", "queue b weight=3 max.cpu=5", "queue c", "queue c.x weight=2", "queue c.y", "queue d");
    PLAY("submit a queue=a count=99; submit b queue=b count=99; submit d queue=d");
    PLAY("submit x queue=c.x count=99; submit y queue=c.y count=99", "submit idle count=99 held=1", "node n1 cpu=15");
    int64_t found[] = {fair_cores("a"),   fair_cores("b"), fair_cores("c.x"),
                       fair_cores("c.y"), fair_cores("d"), fair_cores("default")};
    cr_assert_arr_eq(found, ((int64_t[]){6, 5, 2, 1, 1, 0}), sizeof found);
}

/* The unchecked world asks no question between the two lines, so nothing else brings the scheduler up to date. */
Test(order, a_node_that_goes_and_returns_between_two_rounds_leaves_the_shares_right)
{
    scenario->options.checked = false;
    PLAY("queue a", "queue b", "node n1 cpu=5", "submit a queue=a cpu=2; submit b queue=b cpu=3", "node n2 cpu=20");
    PLAY("cordon n2", "submit richer queue=b cpu=20");
    PLAY("lose n2; submit poorer queue=a cpu=20; rounds 0", "beat n2; uncordon n2");
    EXPECT_RUNNING("a=1 b=1 poorer=1");
}

Test(order, the_fair_policy_breaks_ties_in_memory_by_dominant_share)
{
    PLAY("queue root policy=fair", "queue light policy=fair", "queue heavy weight=3 policy=fair between=jobs");
    PLAY("submit a queue=light count=99; submit b queue=light user=bob count=99");
    PLAY("submit c queue=heavy count=99; submit d queue=heavy count=99", "node n1 cpu=40 memory=1000");
    EXPECT_RUNNING("a=5 b=5 c=15 d=15");
}

Test(order, the_fair_policy_compares_memory_before_any_other_share)
{
    PLAY("queue root policy=fair", "queue a", "queue b");
    PLAY("submit a queue=a count=99 cpu=3 memory=1; submit b queue=b count=99 memory=1", "node n1 cpu=12 memory=1000");
    EXPECT_RUNNING("a=3 b=3");
}
