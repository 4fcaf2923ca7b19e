#include "unit/scenario.h"

SCENARIO_SUITE(requeue);

Test(requeue, the_outcomes_that_a_job_names_use_no_retry_and_others_do)
{
    PLAY("node n1 cpu=1", "submit a requeue=0 requeue_on=99,time_limit", "end a exit=99", "restart",
         "end a reason=time_limit");
    EXPECT_ATTEMPTS("a", 0, "n1:exited n1:time_limit n1:live");
    cr_assert_eq(scenario_task("a", 0)->failures, 0);
    PLAY("end a exit=9");
    EXPECT_TASKS("a", "failed");
}

Test(requeue, an_exit_code_counts_at_the_time_limit_but_does_not_undo_a_cancellation)
{
    PLAY("node n1 cpu=1", "submit a requeue_on=99", "end a reason=time_limit exit=99", "cancel a.0", "end a exit=99");
    EXPECT_ATTEMPTS("a", 0, "n1:time_limit n1:cancelled");
    EXPECT_TASKS("a", "cancelled");
}

Test(requeue, a_task_that_keeps_asking_at_once_backs_off_until_it_runs_for_longer)
{
    PLAY("node n1 cpu=1", "submit a requeue_on=99");
    for (int count = 0; count < 11; count++)
        PLAY("end a exit=99");
    EXPECT_WHY("a", "backoff");
    PLAY("wait 1s", "wait 1m", "end a exit=99");
    EXPECT_RUNNING("a=1");
}

Test(requeue, an_order_holds_even_if_the_task_ends_by_itself_first)
{
    PLAY("node n1 cpu=2", "submit a count=2 requeue=0", "requeue a.0; requeue a.1", "restart",
         "end a.0 exit=0 reason=exited", "obey");
    EXPECT_ATTEMPTS("a", 0, "n1:exited n1:live");
    EXPECT_ATTEMPTS("a", 1, "n1:requeued n1:live");
}

Test(requeue, a_gang_starts_again_whole_and_the_exits_of_its_other_members_do_not_count)
{
    PLAY("node n1 cpu=3", "submit g count=3 gang requeue_on=99", "end g.1 exit=1 reason=exited",
         "end g.0 exit=99 reason=exited", "obey");
    EXPECT_RUNNING("g=3");
    PLAY("requeue g.2", "obey");
    EXPECT_ATTEMPTS("g", 2, "n1:gang_broken n1:requeued n1:live");
    PLAY("end g.1 exit=1 reason=exited", "end g.0 exit=99", "obey");
    EXPECT_TASKS("g", "failed failed failed");
}

Test(requeue, a_gang_may_end_with_its_first_task_however_the_rest_then_end)
{
    PLAY("node n1 cpu=4", "submit g count=4 gang ends_with_first", "end g.3");
    EXPECT_STOPPING("");
    PLAY("end g.0", "restart");
    EXPECT_STOPPING("g=2");
    PLAY("end g.1 exit=1 reason=exited", "obey");
    EXPECT_TASKS("g", "succeeded succeeded succeeded succeeded");
    EXPECT_ATTEMPTS("g", 2, "n1:gang_ended");

    PLAY("submit h count=2 gang ends_with_first", "end h.1 exit=1", "obey");
    EXPECT_TASKS("h", "failed failed");
}
