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

Test(shelter, the_min_of_a_parent_gives_it_too)
{
    PLAY("queue root preempt_after=0", "queue eng min.cpu=2", "queue eng.ml", "queue web min.cpu=2", "node n1 cpu=2");
    PLAY("submit ml queue=eng.ml cpu=2", "submit up queue=web cpu=2 production", "obey", "patch ml held=1");
    PLAY("end up", "submit filler cpu=2", "patch ml held=0", "obey");
    EXPECT_RUNNING("ml=1");
    cr_expect_eq(scenario_task("ml", 0)->attempt->shelter_depth, 1);
}

Test(shelter, production_uses_it_up)
{
    PLAY("queue eng", "queue eng.a min.cpu=2", "queue eng.b min.cpu=3");
    play_rivals();
    PLAY("node n2 cpu=2", "submit serve queue=eng.a cpu=2 production", "quiet");
    EXPECT_RUNNING("b-owed=1 b-extra=1 serve=1");
}

Test(shelter, a_task_that_came_back_to_free_room_has_none)
{
    PLAY("queue root preempt_after=0", "queue eng", "queue eng.a min.cpu=4", "queue eng.b", "queue ops min.cpu=4");
    PLAY("node n1 cpu=8", "submit extra queue=eng.b cpu=4", "submit owed queue=ops cpu=4");
    PLAY("submit one queue=eng.a cpu=4 production; submit two queue=ops cpu=4 production", "obey");
    PLAY("patch owed held=1", "end one", "end two", "submit covered queue=eng.a cpu=4", "patch owed held=0");
    EXPECT_STOPPING("extra=1");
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

Test(shelter, every_member_of_a_gang_has_it)
{
    PLAY("queue root preempt_after=0", "queue a", "queue b min.cpu=4", "node n1 cpu=4");
    PLAY("submit wide queue=a gang count=4", "submit owed queue=b cpu=4", "obey", "queue b", "queue a min.cpu=4",
         "obey");
    EXPECT_RUNNING("wide=4");
    for (uint32_t member = 0; member < 4; member++)
        cr_expect_eq(scenario_task("wide", member)->attempt->shelter_depth, 1);
}
