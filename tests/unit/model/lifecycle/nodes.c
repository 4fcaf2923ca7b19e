#include "unit/scenario.h"

SCENARIO_SUITE(nodes);

Test(nodes, a_draining_node_takes_no_task_and_is_drained_when_its_last_one_ends)
{
    PLAY("node n1 cpu=2", "submit old", "drain n1", "submit new", "wait 1d");
    EXPECT_TASKS("old", "assigned");
    cr_assert_eq(node_state(scenario_node("n1")), NODE_DRAINING);
    PLAY("end old");
    cr_assert_eq(node_state(scenario_node("n1")), NODE_DRAINED);
    EXPECT_WHY("new", "no_nodes");
}

Test(nodes, a_drain_stops_tasks_at_its_deadline_even_after_a_restart)
{
    PLAY("node n1 cpu=1", "submit job", "node n2 cpu=1", "drain n1 deadline=10m", "restart", "wait 9m59s");
    EXPECT_STOPPING("");
    PLAY("wait 1s", "obey");
    EXPECT_ATTEMPTS("job", 0, "n1:drained n2:live");
}

Test(nodes, a_second_drain_keeps_the_deadline_unless_it_names_another)
{
    PLAY("node n1 cpu=1", "submit job", "drain n1 in=1m deadline=9m", "drain n1", "drain n1", "wait 10m");
    EXPECT_STOPPING("job=1");
    PLAY("obey", "uncordon n1", "drain n1 deadline=1m", "drain n1 deadline=1h", "wait 59m");
    EXPECT_STOPPING("");
}

Test(nodes, uncordon_calls_off_a_drain_and_its_deadline)
{
    PLAY("node n1 cpu=2", "submit old", "drain n1 deadline=1m", "submit new", "uncordon n1", "wait 1h");
    EXPECT_RUNNING("old=1 new=1");
    EXPECT_STOPPING("");
}

Test(nodes, a_cordon_outlasts_loss_and_return)
{
    PLAY("node n1 cpu=1", "cordon n1", "lose n1", "submit job", "node n1 cpu=1");
    cr_assert_eq(node_state(scenario_node("n1")), NODE_CORDONED);
    EXPECT_RUNNING("");
}

Test(nodes, a_silent_node_keeps_its_tasks_and_gets_no_more_until_it_is_heard)
{
    PLAY("node n1 cpu=2", "submit old", "silence n1", "submit new");
    EXPECT_RUNNING("old=1");
    PLAY("beat n1");
    EXPECT_RUNNING("old=1 new=1");
}

Test(nodes, a_node_that_holds_tasks_cannot_be_deleted)
{
    PLAY("node n1 cpu=1", "submit job");
    EXPECT_REFUSED("delete-node n1", "node 'n1' holds 1 task; drain it first");
    PLAY("end job", "delete-node n1", "restart");
    EXPECT_ATTEMPTS("job", 0, "n1:exited");
    cr_assert_eq(scenario->leader.model->capacity.amount[RESOURCE_CPU], 0);
}

Test(nodes, a_lost_node_leaves_the_total_that_percentages_are_of)
{
    PLAY("queue default max=50%", "node n1 cpu=4; node n2 cpu=4", "lose n2", "submit job count=9");
    EXPECT_RUNNING("job=2");
    PLAY("cordon n2", "beat n2");
    EXPECT_RUNNING("job=4");
}

Test(nodes, a_disabled_gpu_leaves_the_total_that_percentages_are_of)
{
    PLAY("queue default max.gpu=50%", "node n1 cpu=8 gpu=4", "disable n1 gpus=35", "restart");
    cr_assert_eq(scenario->leader.model->capacity.amount[RESOURCE_GPU], (int64_t)2 * GPU_WHOLE);
    PLAY("submit job count=4 gpu=1");
    EXPECT_RUNNING("job=1");
    PLAY("disable n1 gpus=0");
    EXPECT_RUNNING("job=2");
}

Test(nodes, a_node_for_some_users_takes_only_theirs_until_it_says_otherwise)
{
    PLAY("node n1 cpu=8 users=ann,admin", "restart", "submit bobs user=bob", "submit anns", "submit gang gang count=2");
    EXPECT_RUNNING("anns=1 gang=2");
    EXPECT_WHY("bobs", "no_fit");
    cr_assert_eq(scenario_why("bobs").nodes.refused[REFUSAL_USER], 1);
    PLAY("beat n1");
    EXPECT_RUNNING("anns=1 gang=2");
    PLAY("node n1 cpu=8");
    EXPECT_RUNNING("bobs=1 anns=1 gang=2");
}

Test(nodes, other_users_neither_reserve_nor_preempt_on_a_node_for_some_users)
{
    PLAY("queue root preempt_after=0 reserve_after=0", "queue web min.cpu=1", "node n1 cpu=1 users=ann", "submit anns");
    PLAY("submit bobs user=bob queue=web production", "wait 1m");
    EXPECT_STOPPING("");
    EXPECT_RESERVED("");
}
