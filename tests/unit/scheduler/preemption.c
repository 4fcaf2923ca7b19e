#include "unit/scenario.h"

SCENARIO_SUITE(preemption);

#define PREEMPTION_ON "queue root preempt_after=0 reserve_after=never"

Test(preemption, the_wait_begins_anew_when_a_held_job_is_released)
{
    PLAY("queue root preempt_after=10s", "node n1 cpu=1", "submit low", "submit high priority=1", "wait 9s");
    PLAY("patch high held=1", "patch high held=0", "fail-over", "wait 9s");
    EXPECT_STOPPING("");
    PLAY("wait 1s");
    EXPECT_STOPPING("low=1");
}

Test(preemption, a_victim_gets_no_more_grace_than_the_evicting_leaf_allows)
{
    PLAY(PREEMPTION_ON, "queue web min.cpu=2 max_grace=1m", "node n1 cpu=2",
         "submit slow grace=1h; submit quick grace=5s");
    PLAY("submit web queue=web cpu=2");
    cr_assert_eq(scenario_task("slow", 0)->attempt->stop_grace_ms, 60000);
    cr_assert_eq(scenario_task("quick", 0)->attempt->stop_grace_ms, 5000);
}

Test(preemption, of_equal_victims_the_one_that_loses_least_work_goes)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=2", "submit old", "wait 1h", "submit young", "node n2 cpu=1", "wait 1m");
    PLAY("submit youngest", "wait 1m", "submit high priority=1 count=2");
    EXPECT_STOPPING("young=1 youngest=1");
}

Test(preemption, nothing_is_evicted_for_a_task_that_would_still_not_fit)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=4 gpu=1", "submit low count=3", "submit top gpu=1 priority=9");
    PLAY("submit high gpu=1 priority=1", "submit wide gang count=4 priority=1", "submit picky priority=1 @rack=r1");
    EXPECT_STOPPING("");
}

Test(preemption, a_whole_gpu_is_freed_on_the_device_with_the_fewest_sharers)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=9 gpu=2", "submit many gpu=0.25 count=4", "submit few gpu=0.5 count=2");
    PLAY("submit high gpu=1 priority=1");
    EXPECT_STOPPING("few=2");
}

Test(preemption, a_fraction_takes_its_own_device_when_one_being_emptied_for_another_job_is_equally_full)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=9 gpu=2", "submit pair gpu=0.5 count=2 priority=1", "submit one gpu=0.5");
    PLAY("submit stays gpu=0.5 priority=2", "submit half gpu=0.5 priority=2", "submit whole gpu=1 priority=2");
    EXPECT_STOPPING("pair=2 one=1");
    PLAY("end pair.0", "end one.0");
    EXPECT_RUNNING("pair=1 stays=1 half=1");
    EXPECT_RESERVED("whole:preemption:n1=1");
}

Test(preemption, a_victim_on_a_disabled_gpu_is_spared)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=9 gpu=2", "submit lowest gpu=1", "submit low gpu=1 priority=1",
         "disable n1 gpus=1");
    PLAY("submit high gpu=1 priority=2");
    EXPECT_STOPPING("low=1");
}

Test(preemption, priority_evicts_to_get_under_a_max_although_nodes_are_free)
{
    PLAY(PREEMPTION_ON, "queue default max.cpu=2", "node n1 cpu=2", "submit low count=2", "node n2 cpu=9 @fast=yes");
    PLAY("submit high priority=1 @fast=yes");
    EXPECT_STOPPING("low=1");
    PLAY("obey");
    EXPECT_RUNNING("low=1 high=1");
}

Test(preemption, a_queue_at_its_max_or_quota_evicts_nobody_else)
{
    PLAY(PREEMPTION_ON, "queue web min.cpu=2", "node n1 cpu=6", "submit batch count=6");
    PLAY("submit web queue=web production count=5", "quiet");
    EXPECT_RUNNING("batch=4 web=2");
    cr_assert_eq(scenario->leader.model->counters.evictions[GROUND_TIER], 2);
}

Test(preemption, a_gang_evicts_on_several_nodes_at_once_and_holds_them_all)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=2; node n2 cpu=2", "submit low cpu=2 count=2");
    PLAY("submit gang gang cpu=2 count=2 priority=1", "end low.0 exit=143", "submit small user=bob");
    EXPECT_RESERVED("gang:preemption:n1=1 gang:preemption:n2=1");
    PLAY("obey");
    EXPECT_RUNNING("gang=2");
}

Test(preemption, a_single_task_is_evicted_rather_than_a_gang)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=4", "submit single", "wait 1h", "submit gang gang count=3",
         "submit high priority=1");
    EXPECT_STOPPING("single=1");
}

Test(preemption, a_job_with_a_limit_evicts_on_as_many_hosts_as_it_has_tasks)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=2; node n2 cpu=2", "submit low count=4", "submit high count=3 priority=1 @host<1");
    EXPECT_RESERVED("high:preemption:n1=1 high:preemption:n2=1");
    EXPECT_STOPPING("low=2");
}

Test(preemption, a_guarantee_is_taken_only_from_what_another_queue_has_borrowed)
{
    PLAY(PREEMPTION_ON, "queue a min.cpu=3", "queue b min.cpu=3", "node n1 cpu=4", "submit a queue=a count=4");
    PLAY("submit b queue=b count=3", "quiet");
    EXPECT_RUNNING("a=3 b=1");
}

Test(preemption, a_parents_guarantee_shields_its_children_from_outsiders_but_not_from_each_other)
{
    PLAY(PREEMPTION_ON, "queue lab min.cpu=4", "queue lab.a", "queue lab.b min.cpu=1", "queue web min.cpu=4");
    PLAY("node n1 cpu=4", "submit a queue=lab.a count=4", "submit web queue=web", "submit b queue=lab.b count=2",
         "quiet");
    EXPECT_RUNNING("a=3 b=1");
}

Test(preemption, a_fair_share_is_taken_from_the_child_that_exceeds_its_own)
{
    PLAY("queue root preempt_after=0 reserve_after=never threshold=1", "queue lab", "queue lab.greedy",
         "queue lab.modest", "node n1 cpu=8");
    PLAY("submit greedy queue=lab.greedy count=6 priority=9", "submit modest queue=lab.modest count=2");
    PLAY("submit late count=9", "quiet");
    EXPECT_RUNNING("greedy=2 modest=2 late=4");
}

Test(preemption, a_job_that_has_lost_a_task_to_another_queue_no_longer_evicts_by_priority)
{
    PLAY(PREEMPTION_ON, "queue web min.cpu=2", "node n1 cpu=2", "submit high cpu=2 priority=1",
         "node n2 cpu=2 @old=yes");
    PLAY("submit low cpu=2", "submit web queue=web cpu=2 @old!=yes", "obey", "restart");
    EXPECT_RUNNING("low=1 web=1");
    EXPECT_STOPPING("");
}

Test(preemption, a_hold_outlasts_a_restart_and_nobody_more_is_evicted)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=4", "submit low count=4", "submit high cpu=2 priority=1", "restart");
    EXPECT_STOPPING("low=2");
    EXPECT_WHY("high", "preempting");
    PLAY("obey");
    EXPECT_RUNNING("low=2 high=1");
}

Test(preemption, a_hold_does_not_run_out_while_a_victim_lingers)
{
    PLAY("queue root preempt_after=0 hold=1s", "node n1 cpu=2", "submit quick; submit slow",
         "submit high cpu=2 priority=1");
    PLAY("end quick exit=143", "wait 1h");
    EXPECT_RUNNING("slow=1");
    EXPECT_RESERVED("high:preemption:n1=1");
}

Test(preemption, a_job_that_finds_room_elsewhere_gives_up_its_hold)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=1", "submit low", "submit high priority=1", "node n2 cpu=1");
    EXPECT_ATTEMPTS("high", 0, "n2:live");
    EXPECT_RESERVED("");
}

Test(preemption, a_job_whose_reserved_node_is_cordoned_evicts_elsewhere)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=1", "submit lowest", "node n2 cpu=1", "submit low priority=1");
    PLAY("submit high priority=2", "cordon n1");
    EXPECT_RESERVED("high:preemption:n2=1");
}

Test(preemption, a_victim_without_requeue_fails)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=1", "submit low requeue=0 retries=3", "submit high priority=1", "obey");
    EXPECT_TASKS("low", "failed");
}

Test(preemption, a_gang_that_loses_a_part_of_its_hold_makes_it_up_without_evicting_twice)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=2", "submit low cpu=2", "node n2 cpu=1", "submit gang gang count=3 priority=1");
    PLAY("lose n2", "node n3 cpu=1");
    EXPECT_RESERVED("gang:preemption:n1=2 gang:preemption:n3=1");
    PLAY("obey");
    EXPECT_RUNNING("gang=3");
}

Test(preemption, room_gathered_for_another_user_does_not_stop_a_job_that_would_evict_on_a_full_node)
{
    PLAY("queue root preempt_after=0 reserve_after=0", "node n1 cpu=4", "submit low count=3");
    PLAY("submit large user=bob cpu=4", "submit high priority=1");
    EXPECT_RUNNING("low=3 high=1");
    EXPECT_STOPPING("");
}

Test(preemption, the_one_victim_that_is_enough_is_found_although_any_other_would_have_shielded_it)
{
    PLAY(PREEMPTION_ON, "queue a min.cpu=4.5", "queue b min.cpu=3", "node n1 cpu=4.75");
    PLAY("submit tiny queue=a cpu=0.25; submit medium queue=a cpu=1.5; submit gang queue=a gang count=3 priority=1");
    PLAY("submit owner queue=b cpu=3");
    EXPECT_STOPPING("gang=3");
}

Test(preemption, a_gang_is_judged_once_and_gains_no_ground_from_its_first_members_victims)
{
    PLAY(PREEMPTION_ON, "queue lab min.cpu=2", "node n1 cpu=1", "submit low queue=lab", "node n2 cpu=2");
    PLAY("submit other cpu=2 priority=5", "submit gang queue=lab gang count=2 priority=1");
    EXPECT_STOPPING("");
}

Test(preemption, preemption_overrides_a_waiting_reservation)
{
    PLAY("queue root preempt_after=0 reserve_after=0", "queue web min.cpu=1", "node n1 cpu=4", "submit small count=4");
    PLAY("submit large cpu=4", "end small.0", "submit web queue=web production");
    EXPECT_RUNNING("small=3 web=1");
    EXPECT_STOPPING("");
    EXPECT_RESERVED("large:waiting:n1=1");
}

Test(preemption, a_victim_gang_that_frees_room_for_every_member_spares_the_victims_on_other_nodes)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=2; node n2 cpu=2", "submit wide gang cpu=2 count=2");
    PLAY("node n3 cpu=2", "submit small count=2", "wait 1m", "submit high gang cpu=2 count=2 priority=1 @host<1");
    EXPECT_STOPPING("wide=2");
    EXPECT_RESERVED("high:preemption:n1=1 high:preemption:n2=1");
}

Test(preemption, a_large_victim_that_a_later_member_needs_spares_a_small_one_elsewhere)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=1", "submit small", "node n2 cpu=2", "submit large cpu=2 priority=1");
    PLAY("submit high gang count=2 priority=2");
    EXPECT_STOPPING("large=1");
    EXPECT_RESERVED("high:preemption:n2=2");
}

Test(preemption, a_victim_is_not_spared_by_room_that_the_job_may_not_use)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=1", "submit small", "node n2 cpu=2", "submit large cpu=2 priority=1");
    PLAY("submit high gang count=2 priority=2 @host<1");
    EXPECT_STOPPING("small=1 large=1");
}

Test(preemption, a_gang_evicts_one_large_task_rather_than_a_small_one_for_each_member)
{
    PLAY(PREEMPTION_ON, "node n1 cpu=6", "submit large cpu=3", "submit small count=3", "wait 1m");
    PLAY("submit high gang count=3 priority=1");
    EXPECT_STOPPING("large=1");
    EXPECT_RESERVED("high:preemption:n1=3");
}

Test(preemption, a_gang_does_not_use_up_its_ground_on_a_victim_that_is_too_small)
{
    PLAY(PREEMPTION_ON, "queue borrower min.cpu=4", "queue owner min.cpu=4", "node n1 cpu=5");
    PLAY("submit small queue=borrower", "submit large queue=borrower cpu=4 priority=1");
    PLAY("submit gang gang count=4 queue=owner");
    EXPECT_STOPPING("large=1");
}

Test(preemption, a_first_task_above_the_cap_is_not_undone_by_its_victims_coming_back)
{
    PLAY("queue default preempt_after=0 user.factor=0.25", "node n1 cpu=16 gpu=2", "submit low count=2",
         "submit high gpu=1 priority=1", "obey");
    EXPECT_ATTEMPTS("high", 0, "n1:live");
    EXPECT_ATTEMPTS("low", 0, "n1:preempted n1:live");
}

Test(preemption, a_fraction_with_a_gpu_to_itself_goes_rather_than_two_younger_ones_that_share)
{
    PLAY("queue default preempt_after=0 reserve_after=never", "node n1 cpu=8 gpu=2", "submit first gpu=1");
    PLAY("submit old count=2 gpu=0.5", "wait 1h", "end first", "submit young count=2 gpu=0.5");
    PLAY("end old.1", "submit urgent gpu=1 priority=1");
    EXPECT_STOPPING("old=1");
}

Test(preemption, the_one_victim_that_is_enough_goes_though_a_cheaper_one_would_take_away_the_ground)
{
    PLAY("queue root preempt_after=0 reserve_after=never", "queue default min.cpu=3 min.memory=8192");
    PLAY("queue c min.cpu=4 min.memory=8192", "node n1 cpu=7 memory=4096");
    PLAY("submit enough cpu=0.5 memory=512", "wait 1h", "submit dear cpu=2 memory=2048 priority=3");
    PLAY("submit young count=2 cpu=0.5 memory=0", "wait 1m", "submit wide queue=c cpu=4 memory=2048");
    EXPECT_STOPPING("enough=1");
}
