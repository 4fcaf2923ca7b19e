#include "unit/scenario.h"

SCENARIO_SUITE(shelter);

/* Each `owed` job needs the room of both jobs of the other queue, and leaves room for its own queue to borrow. */
static void play_rivals(void)
{
    PLAY("queue root preempt_after=0 reserve_after=never", "node n1 cpu=8 memory=4096 disk=100");
    PLAY("submit a-owed queue=eng.a cpu=2 memory=4096 disk=100", "submit a-extra queue=eng.a cpu=6");
    PLAY("submit b-owed queue=eng.b cpu=3 memory=4096", "submit b-extra queue=eng.b cpu=5 disk=100", "quiet");
    EXPECT_RUNNING("a-owed=1 a-extra=1");
    EXPECT_STOPPING("");
}

Test(shelter, two_queues_that_borrow_do_not_take_their_guarantees_from_each_other_for_ever)
{
    PLAY("queue eng", "queue eng.a min.cpu=2", "queue eng.b min.cpu=3");
    play_rivals();
    cr_expect_eq(scenario_task("a-owed", 0)->attempt->number, 1);
    cr_expect_eq(scenario_task("a-extra", 0)->attempt->shelter_depth, 0);
}

Test(shelter, that_of_a_parent_does_not_crowd_out_that_of_its_child)
{
    PLAY("queue eng min.cpu=8", "queue eng.a min.cpu=2", "queue eng.b min.cpu=3");
    play_rivals();
    cr_expect_eq(scenario_task("a-owed", 0)->attempt->shelter_depth, 2);
    cr_expect_eq(scenario_task("a-extra", 0)->attempt->shelter_depth, 1);
}

Test(shelter, it_outlasts_a_restart_and_ends_when_the_min_no_longer_reaches)
{
    PLAY("queue eng", "queue eng.a min.cpu=2", "queue eng.b min.cpu=3");
    play_rivals();
    PLAY("restart", "fail-over");
    EXPECT_STOPPING("");
    PLAY("queue eng.a min.cpu=1", "quiet");
    EXPECT_RUNNING("b-owed=1 b-extra=1");
}

Test(shelter, it_does_not_stop_a_job_that_has_lost_nothing)
{
    PLAY("queue eng", "queue eng.a min.cpu=2", "queue eng.b min.cpu=3");
    play_rivals();
    PLAY("submit new queue=eng.b memory=4096");
    EXPECT_STOPPING("a-owed=1");
}

Test(shelter, a_gang_has_it_whole_or_not_at_all)
{
    PLAY("queue root preempt_after=0", "queue a min.cpu=3", "queue b min.cpu=4", "node n1 cpu=4");
    PLAY("submit wide queue=a gang count=4", "submit owed queue=b cpu=4", "obey", "end owed");
    EXPECT_RUNNING("wide=4");
    cr_expect_eq(scenario_task("wide", 0)->attempt->shelter_depth, 0);
    PLAY("submit again queue=b cpu=4", "obey", "queue a min.cpu=4", "end again");
    cr_expect_eq(scenario_task("wide", 0)->attempt->shelter_depth, 1);
    cr_expect_eq(scenario_task("wide", 3)->attempt->shelter_depth, 1);
}
