/* Retries, launch failures and losses of single tasks. */
#include "unit/scenario.h"

SCENARIO_SUITE(failure);

static void wait_until(int64_t time_ms)
{
    world_set_time(scenario, time_ms);
    PLAY("wait 0");
}

Test(failure, a_task_without_retries_fails_with_its_first_attempt)
{
    PLAY("node n1 cpu=2", "submit job count=2", "end job.0 exit=3", "end job.1");
    EXPECT_TASKS("job", "failed succeeded");
    cr_assert_eq(job_state(scenario_job("job")), JOB_FAILED);
    cr_assert_eq(scenario_task("job", 0)->attempt->outcome.exit_code, 3);
}

Test(failure, backoff_doubles_from_a_second_to_five_minutes_less_a_jitter_of_up_to_half)
{
    PLAY("node n1 cpu=1", "submit job retries=11");
    for (int failure = 0; failure < 11; failure++) {
        PLAY("end job exit=1");
        int64_t full_ms = MIN(1000 << failure, 300000), retry_at_ms = scenario_task("job", 0)->retry_at_ms;
        cr_assert(retry_at_ms - scenario_now_ms() <= full_ms && retry_at_ms - scenario_now_ms() >= full_ms / 2);
        wait_until(retry_at_ms - 1);
        EXPECT_WHY("job", "backoff");
        wait_until(retry_at_ms);
        EXPECT_RUNNING("job=1");
    }
    PLAY("end job exit=1");
    EXPECT_TASKS("job", "failed");
}

Test(failure, a_task_in_backoff_lets_the_next_index_go_first_and_then_takes_its_turn)
{
    PLAY("node n1 cpu=1", "submit job count=3 retries=1", "end job.0 exit=1");
    EXPECT_TASKS("job", "pending assigned pending");
    PLAY("wait 1s", "end job.1");
    EXPECT_TASKS("job", "assigned succeeded pending");
}

Test(failure, a_backoff_outlasts_a_restart)
{
    PLAY("node n1 cpu=1", "submit job retries=1", "end job exit=1", "restart");
    EXPECT_WHY("job", "backoff");
    PLAY("wait 1s", "end job exit=1");
    EXPECT_TASKS("job", "failed");
}

Test(failure, passing_the_time_limit_or_the_memory_uses_a_retry)
{
    PLAY("node n1 cpu=1", "submit job retries=1", "end job reason=time_limit", "wait 1s",
         "end job reason=out_of_memory");
    EXPECT_TASKS("job", "failed");
    EXPECT_ATTEMPTS("job", 0, "n1:time_limit n1:out_of_memory");
}

Test(failure, a_failed_launch_uses_no_retry_and_the_task_goes_elsewhere_at_once)
{
    PLAY("node n1 cpu=1", "submit job", "node n2 cpu=1", "end job reason=launch_failed");
    EXPECT_ATTEMPTS("job", 0, "n1:launch_failed n2:live");
}

Test(failure, a_task_returns_to_the_node_of_a_failed_launch_only_after_a_while)
{
    PLAY("node n1 cpu=1", "submit job", "end job reason=launch_failed");
    EXPECT_RUNNING("");
    PLAY("wait 2s");
    EXPECT_ATTEMPTS("job", 0, "n1:launch_failed n1:live");
}

Test(failure, a_failed_launch_on_a_third_node_is_the_tasks_own_failure)
{
    PLAY("node n1 cpu=1; node n2 cpu=1; node n3 cpu=1; node n4 cpu=1", "submit job");
    PLAY("end job reason=launch_failed", "end job reason=launch_failed");
    EXPECT_TASKS("job", "assigned");
    PLAY("end job reason=launch_failed");
    EXPECT_TASKS("job", "failed");
}

static void meet_outage_until_backoff(const char *submission)
{
    PLAY("node n1 cpu=2; node n2 cpu=2; node n3 cpu=2; node n4 cpu=2; node n5 cpu=2", submission);
    for (int launches = 0; launches < 3; launches++)
        PLAY("end job reason=launch_failed outage", "restart");
    EXPECT_RUNNING("");
    EXPECT_WHY("job", "backoff");
    PLAY("wait 1s");
}

Test(failure, an_outage_of_every_node_backs_the_task_off_and_never_fails_it)
{
    meet_outage_until_backoff("submit job requeue=0");
    for (int launches = 0; launches < 10; launches++)
        PLAY("end job reason=launch_failed outage", "wait 10m");
    PLAY("end job");
    EXPECT_TASKS("job", "succeeded");
}

Test(failure, an_outage_backs_a_gang_off_whole)
{
    meet_outage_until_backoff("submit job gang count=2");
    PLAY("end job");
    EXPECT_TASKS("job", "succeeded succeeded");
}

Test(failure, the_nodes_of_an_outage_do_not_count_towards_the_three_of_other_failed_launches)
{
    meet_outage_until_backoff("submit job");
    PLAY("end job reason=launch_failed", "end job reason=launch_failed", "wait 10m");
    EXPECT_TASKS("job", "assigned");
}

Test(failure, a_node_that_fails_every_launch_rests_for_a_growing_time)
{
    PLAY("node n1 cpu=3", "submit job count=3", "end job reason=launch_failed");
    int64_t first_ms = scenario_node("n1")->rested_until_ms - scenario_now_ms();
    cr_assert_gt(first_ms, 0);
    PLAY("submit other");
    EXPECT_RUNNING("");
    wait_until(scenario_node("n1")->rested_until_ms);
    PLAY("end job reason=launch_failed");
    cr_assert_eq(scenario_node("n1")->rested_until_ms - scenario_now_ms(), 2 * first_ms);
}

Test(failure, an_outage_rests_a_node_briefly_however_long_it_lasts)
{
    PLAY("node n1 cpu=3", "submit job count=3");
    for (int rests = 0; rests < 4; rests++) {
        PLAY("end job reason=launch_failed outage");
        cr_assert_eq(scenario_node("n1")->rested_until_ms - scenario_now_ms(), 5000);
        PLAY("wait 10m");
    }
}

Test(failure, a_launch_that_works_forgives_the_node)
{
    PLAY("node n1 cpu=5", "submit job count=5", "end job.0 reason=launch_failed", "end job.1 reason=launch_failed");
    PLAY("end job.2", "end job.3 reason=launch_failed", "end job.4 reason=launch_failed");
    cr_assert_not(node_is_resting(scenario_node("n1")));
}

Test(failure, a_lost_task_waits_again_at_once_unless_requeue_is_off)
{
    PLAY("node n1 cpu=2", "submit again", "submit once requeue=0 retries=5", "node n2 cpu=2", "lose n1");
    EXPECT_ATTEMPTS("again", 0, "n1:lost n2:live");
    EXPECT_TASKS("once", "failed");
}

Test(failure, a_loss_on_a_fifth_node_is_the_tasks_own_failure)
{
    PLAY("submit job", "node n1 cpu=1", "lose n1", "node n2 cpu=1", "lose n2", "node n3 cpu=1", "lose n3");
    PLAY("node n4 cpu=1", "lose n4");
    EXPECT_TASKS("job", "pending");
    PLAY("node n5 cpu=1", "lose n5");
    EXPECT_TASKS("job", "failed");
}

Test(failure, one_node_that_is_lost_again_and_again_is_not_blamed_on_the_task)
{
    PLAY("node n1 cpu=1", "submit job");
    for (int loss = 0; loss < TASK_ATTEMPTS_KEPT + 5; loss++)
        PLAY("lose n1", "beat n1");
    EXPECT_TASKS("job", "assigned");
    cr_assert_eq(scenario_task("job", 0)->attempt->number, TASK_ATTEMPTS_KEPT + 5);
}

Test(failure, a_cancelled_task_is_not_retried_and_one_that_had_just_succeeded_stays_so)
{
    PLAY("node n1 cpu=2", "submit job count=3 retries=5", "cancel job");
    EXPECT_TASKS("job", "stopping stopping cancelled");
    PLAY("end job.0 exit=143", "end job.1 exit=0 reason=exited");
    EXPECT_TASKS("job", "cancelled succeeded cancelled");
    cr_assert_eq(job_state(scenario_job("job")), JOB_CANCELLED);
}

Test(failure, a_retry_prefers_a_node_where_it_has_not_failed_and_then_any_but_the_last)
{
    PLAY("node small cpu=1; node large cpu=8", "submit job retries=3");
    for (int failure = 0; failure < 3; failure++)
        PLAY("end job exit=1", "restart", "wait 5s");
    EXPECT_ATTEMPTS("job", 0, "small:exited large:exited small:exited large:live");
}

Test(failure, a_retry_does_not_wait_for_another_node)
{
    PLAY("node n1 cpu=1", "submit other", "node n2 cpu=1", "submit job retries=1", "end job exit=1", "wait 1s");
    EXPECT_ATTEMPTS("job", 0, "n2:exited n2:live");
}

Test(failure, a_retry_that_moves_still_leaves_gpu_nodes_for_last)
{
    PLAY("node n1 cpu=1; node gpus cpu=2 gpu=1; node n2 cpu=4", "submit job retries=1", "end job exit=1", "wait 1s");
    EXPECT_ATTEMPTS("job", 0, "n1:exited n2:live");
}
