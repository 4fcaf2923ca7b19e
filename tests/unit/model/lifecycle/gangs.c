#include "unit/scenario.h"

SCENARIO_SUITE(gangs);

Test(gangs, a_failed_member_stops_the_rest_and_the_gang_is_judged_when_all_have_ended)
{
    PLAY("node n1 cpu=3", "submit gang gang count=3", "end gang.1 exit=1");
    EXPECT_TASKS("gang", "stopping pending stopping");
    PLAY("obey");
    EXPECT_TASKS("gang", "failed failed failed");
    EXPECT_ATTEMPTS("gang", 0, "n1:gang_broken");
}

Test(gangs, a_broken_gang_uses_one_retry_however_many_members_failed)
{
    PLAY("node n1 cpu=2", "submit gang gang count=2 retries=1", "end gang exit=1 reason=exited");
    EXPECT_WHY("gang", "backoff");
    PLAY("wait 1s");
    EXPECT_RUNNING("gang=2");
    PLAY("end gang.1 exit=1", "obey");
    EXPECT_TASKS("gang", "failed failed");
}

Test(gangs, members_succeed_together_when_the_last_has_exited_with_zero)
{
    PLAY("node n1 cpu=2", "submit gang gang count=2", "end gang.0", "restart");
    EXPECT_TASKS("gang", "pending assigned");
    cr_assert(strstr(scenario_why("gang").message, "succeed together"));
    PLAY("end gang.1");
    EXPECT_TASKS("gang", "succeeded succeeded");
}

Test(gangs, a_member_that_has_exited_with_zero_is_retried_and_fails_with_the_rest)
{
    PLAY("node n1 cpu=2", "submit gang gang count=2 retries=1", "end gang.0", "end gang.1 exit=1", "wait 1s");
    EXPECT_RUNNING("gang=2");
    PLAY("end gang.0", "end gang.1 exit=1");
    EXPECT_TASKS("gang", "failed failed");
}

Test(gangs, a_gang_that_the_cluster_breaks_waits_again_although_a_member_had_exited_with_zero)
{
    const char *troubles[] = {"lose n1; beat n1", "end gang.1 reason=lost", "end gang.1 reason=launch_failed",
                              "drain n1 deadline=0; obey; uncordon n1"};
    PLAY("queue root preempt_after=0", "node n1 cpu=2", "submit gang gang count=2");
    for (size_t index = 0; index < G_N_ELEMENTS(troubles); index++) {
        PLAY("end gang.0", troubles[index], "wait 1m");
        EXPECT_TASKS("gang", "assigned assigned");
    }
    PLAY("end gang.0", "submit urgent cpu=2 priority=1", "obey", "end urgent", "end gang");
    EXPECT_TASKS("gang", "succeeded succeeded");
}

Test(gangs, a_member_that_fails_before_the_loss_of_its_peer_is_known_uses_no_retry)
{
    PLAY("node n1 cpu=1; node n2 cpu=1", "submit gang gang count=2", "end gang.0 exit=1", "lose n2", "beat n2");
    EXPECT_TASKS("gang", "assigned assigned");
    PLAY("end gang.0 exit=1", "end gang.1 exit=0 reason=lost");
    EXPECT_TASKS("gang", "assigned assigned");
    PLAY("end gang.0 exit=1", "end gang.1 reason=launch_failed", "wait 1m");
    EXPECT_TASKS("gang", "assigned assigned");
}

Test(gangs, cancelling_a_member_that_has_exited_with_zero_stops_the_rest)
{
    PLAY("node n1 cpu=2", "submit gang gang count=2", "end gang.0", "cancel gang.0", "obey");
    EXPECT_TASKS("gang", "cancelled failed");
}

Test(gangs, losing_one_member_stops_all_and_uses_no_retry_whatever_their_exit_codes)
{
    PLAY("node n1 cpu=1; node n2 cpu=2", "submit gang gang count=3", "lose n1");
    EXPECT_STOPPING("gang=2");
    PLAY("end gang exit=1 reason=exited", "beat n1");
    EXPECT_TASKS("gang", "assigned assigned assigned");
}

Test(gangs, a_drained_gang_waits_again_although_its_members_exit_with_zero)
{
    PLAY("node n1 cpu=1; node n2 cpu=1", "submit gang gang count=2", "drain n1 deadline=0");
    PLAY("end gang exit=0 reason=exited");
    EXPECT_TASKS("gang", "pending pending");
}

Test(gangs, an_interrupted_gang_fails_if_requeue_is_off)
{
    PLAY("node n1 cpu=4", "submit once gang count=2 requeue=0", "end once.0", "lose n1");
    EXPECT_TASKS("once", "failed failed");
}

Test(gangs, a_failed_launch_of_one_member_costs_no_retry_and_moves_the_gang)
{
    PLAY("node n1 cpu=2", "submit gang gang count=2", "node n2 cpu=2", "end gang.1 reason=launch_failed", "obey");
    EXPECT_ATTEMPTS("gang", 0, "n1:gang_broken n2:live");
    EXPECT_ATTEMPTS("gang", 1, "n1:launch_failed n2:live");
}

Test(gangs, cancelling_one_member_ends_the_gang_whether_it_runs_or_waits)
{
    PLAY("node n1 cpu=2", "submit runs gang count=2 retries=3", "submit waits gang count=3");
    PLAY("cancel runs.0; cancel waits.1", "obey");
    EXPECT_TASKS("runs", "cancelled failed");
    EXPECT_TASKS("waits", "failed cancelled failed");
}

Test(gangs, two_gangs_that_meet_on_one_node_have_different_ports)
{
    PLAY("node n1 cpu=4", "submit one gang count=2", "submit other gang count=2");
    cr_assert_neq(scenario_task("one", 0)->attempt->gang_port, 0);
    cr_assert_neq(scenario_task("one", 0)->attempt->gang_port, scenario_task("other", 0)->attempt->gang_port);
}

Test(gangs, a_new_leader_finishes_judging_a_gang_that_was_breaking)
{
    PLAY("node n1 cpu=2", "submit gang gang count=2 retries=1", "end gang.0 exit=1", "restart", "obey");
    EXPECT_WHY("gang", "backoff");
    PLAY("wait 1s", "end gang.1 exit=1", "fail-over", "obey");
    EXPECT_TASKS("gang", "failed failed");
}
