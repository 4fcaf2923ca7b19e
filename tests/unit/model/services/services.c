/* Restarts, names and scaling. */
#include "unit/scenario.h"

SCENARIO_SUITE(services);

static int64_t backoff_ms(void)
{
    return scenario_task("web", 0)->retry_at_ms - scenario_now_ms();
}

Test(services, a_task_that_ends_early_backs_off_longer_each_time_whatever_its_exit_code)
{
    PLAY("node n1 cpu=1", "submit web service");
    for (int end = 0; end < 4; end++) {
        PLAY("beat n1", end % 2 ? "end web exit=1" : "end web");
        cr_assert(backoff_ms() >= 500 << end && backoff_ms() <= 1000 << end);
        EXPECT_WHY("web", "backoff");
        PLAY("wait 8s");
        EXPECT_RUNNING("web=1");
    }
}

Test(services, a_task_that_ran_for_five_minutes_restarts_at_once_and_its_backoff_starts_afresh)
{
    PLAY("node n1 cpu=1", "submit web service", "end web", "wait 1s", "end web", "wait 2s", "beat n1", "wait 5m",
         "end web reason=unhealthy");
    EXPECT_RUNNING("web=1");
    PLAY("end web");
    cr_assert(backoff_ms() > 0 && backoff_ms() <= 1000);
}

Test(services, a_gang_restarts_whole_when_any_member_ends)
{
    PLAY("node n1 cpu=2", "submit web service gang count=2", "end web.1");
    EXPECT_TASKS("web", "stopping pending");
    PLAY("obey", "wait 1s", "end web.0 exit=1", "obey", "wait 2s");
    EXPECT_TASKS("web", "assigned assigned");
}

Test(services, a_cancelled_task_is_not_restarted)
{
    PLAY("node n1 cpu=2", "submit web service count=2", "cancel web.0", "obey", "wait 1m");
    EXPECT_TASKS("web", "cancelled assigned");
    PLAY("cancel web", "end web.1 reason=exited", "wait 1m");
    EXPECT_TASKS("web", "cancelled cancelled");
}

Test(services, a_name_is_held_until_the_last_attempt_has_ended)
{
    PLAY("node n1 cpu=2", "submit web service; submit batch", "cancel web", "restart");
    cr_assert_eq(service_find(scenario->leader.model, "ann", "web"), scenario_job("web"));
    cr_assert_null(service_find(scenario->leader.model, "bob", "web"));
    cr_assert_null(service_find(scenario->leader.model, "ann", "batch"));
    PLAY("obey");
    cr_assert_null(service_find(scenario->follower.model, "ann", "web"));
}

Test(services, surplus_tasks_leave_the_counts_at_once_and_hold_their_room_until_they_end)
{
    PLAY("node n1 cpu=4", "submit web service count=5", "end web.3 exit=1; scale web count=1; submit next cpu=4");
    cr_assert_eq(job_counts(scenario_job("web")).running, 1);
    EXPECT_STOPPING("web=2");
    PLAY("restart", "obey", "wait 1m");
    EXPECT_RUNNING("web=1");
    EXPECT_ATTEMPTS("web", 2, "n1:cancelled");
    cr_assert_eq(task_state(scenario_job("web"), 2), TASK_CANCELLED);
}

Test(services, an_index_that_returns_while_it_is_stopping_starts_again_once_it_has_ended)
{
    PLAY("node n1 cpu=8", "submit web service count=2", "scale web count=1", "scale web count=3");
    EXPECT_TASKS("web", "assigned stopping assigned");
    PLAY("obey");
    EXPECT_ATTEMPTS("web", 1, "n1:cancelled n1:live");
}

Test(services, a_cancelled_service_ends_and_is_purged_with_its_surplus)
{
    PLAY("node n1 cpu=8", "submit web service count=4", "scale web count=1", "cancel web", "end web.0");
    cr_assert_eq(job_state(scenario_job("web")), JOB_RUNNING);
    PLAY("obey", "retain time=0");
    cr_assert_eq(g_tree_nnodes(scenario->store[RECORD_TASK]), 0);
}
