/* Drains that begin at a later time. Jobs have 30 s of grace unless they say otherwise. */
#include "unit/scenario.h"

SCENARIO_SUITE(planned_drains);

Test(planned_drains, a_node_takes_only_what_will_have_ended_until_the_drain_is_called_off)
{
    PLAY("node n1 cpu=4", "drain n1 in=1h", "restart", "submit endless", "submit long time_limit=3571s");
    PLAY("submit short time_limit=3570s");
    EXPECT_RUNNING("short=1");
    cr_assert_eq(scenario_why("long").nodes.refused[REFUSAL_PLANNED_DRAIN], 1);
    PLAY("uncordon n1");
    EXPECT_RUNNING("endless=1 long=1 short=1");
    PLAY("wait 2h");
    cr_assert_eq(node_state(scenario_node("n1")), NODE_READY);
}

Test(planned_drains, each_task_finds_a_node_that_lasts_long_enough)
{
    PLAY("node soon cpu=9", "node later cpu=1", "node stays cpu=1", "drain soon in=1h; drain later in=3h");
    PLAY("submit endless count=2", "submit long time_limit=2h count=2", "submit short time_limit=10m");
    EXPECT_RUNNING("endless=1 long=1 short=1");
    EXPECT_ATTEMPTS("endless", 0, "stays:live");
    EXPECT_ATTEMPTS("long", 0, "later:live");
}

Test(planned_drains, it_begins_at_its_time_and_its_deadline_counts_from_then)
{
    PLAY("node n1 cpu=4", "submit old", "drain n1 in=1h deadline=10m", "wait 59m");
    cr_assert_eq(node_state(scenario_node("n1")), NODE_READY);
    PLAY("wait 2m", "fail-over", "wait 8m");
    cr_assert_eq(node_state(scenario_node("n1")), NODE_DRAINING);
    EXPECT_STOPPING("");
    PLAY("wait 1m");
    EXPECT_STOPPING("old=1");
}

Test(planned_drains, a_plan_replaces_a_plan_and_puts_no_drained_node_back_to_work)
{
    PLAY("node n1 cpu=1", "node n2 cpu=1", "drain n1 in=1m; drain n2", "submit a time_limit=1h count=2");
    PLAY("drain n1 in=1d; drain n2 in=1d");
    EXPECT_RUNNING("a=1");
    cr_assert_eq(node_state(scenario_node("n2")), NODE_DRAINED);
}

Test(planned_drains, no_job_reserves_room_that_comes_free_too_late)
{
    PLAY("node n1 cpu=1", "submit first time_limit=50m", "node n2 cpu=1", "submit second time_limit=5h");
    PLAY("drain n1 in=1h", "submit waits time_limit=30m", "wait 1m");
    EXPECT_RESERVED("waits:waiting:n2=1");
}

Test(planned_drains, a_reservation_ends_when_its_task_could_no_longer_end_in_time)
{
    PLAY("node n1 cpu=1", "submit endless", "drain n1 in=1h", "submit waits time_limit=30m grace=0", "wait 1m",
         "wait 29m");
    EXPECT_RESERVED("waits:waiting:n1=1");
    PLAY("wait 1ms");
    EXPECT_RESERVED("");
}

Test(planned_drains, nothing_is_evicted_for_a_task_that_its_victims_grace_could_make_too_late)
{
    PLAY("queue root preempt_after=0 max_grace=5m", "node n1 cpu=1", "submit low", "drain n1 in=1h");
    PLAY("submit long priority=2 time_limit=56m");
    EXPECT_STOPPING("");
    PLAY("submit short priority=1 time_limit=54m", "obey");
    EXPECT_RUNNING("short=1");
}
