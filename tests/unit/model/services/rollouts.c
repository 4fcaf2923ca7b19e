/* Updates, rollbacks and drains of services. */
#include "service/model/job/index.h"
#include "service/model/model.h"
#include "unit/scenario.h"

SCENARIO_SUITE(rollouts);

/* By index: the command of the task's live attempt, with "-" before it if that is stopping; or "none". */
static char *commands(void)
{
    const struct job *job = scenario_job("web");
    GString *words = g_string_new(NULL);
    for (uint32_t index = 0; index < job->settings.count; index++) {
        const struct attempt *attempt = scenario_task("web", index)->attempt;
        g_autoptr(job_details_t) details = attempt_details(attempt);
        g_string_append_printf(words, "%s%s ", attempt->node && attempt->stop_reason ? "-" : "",
                               attempt->node ? details->command.text : "none");
    }
    return g_strchomp(g_string_free(words, FALSE));
}

#define EXPECT_COMMANDS(expected) SCENARIO_EXPECT(commands(), expected)

static const struct service *web(void)
{
    return job_service(scenario_job("web"));
}

/* It runs the command v1 on n1, and a replacement proves itself in 10 s. */
static void start_web(const char *words)
{
    g_autofree char *submit = g_strdup_printf("submit web service healthy_after=10s %s; revise web command=v1", words);
    PLAY("node n1 cpu=8", submit, "beat n1", "wait 1m");
}

Test(rollouts, the_next_batch_waits_until_the_last_has_run_long_enough)
{
    start_web("count=3 batch=2");
    PLAY("revise web command=v2");
    EXPECT_COMMANDS("-v1 -v1 v1");
    PLAY("obey", "wait 1m", "beat n1", "restart", "wait 9999ms");
    EXPECT_COMMANDS("v2 v2 v1");
    PLAY("wait 1ms");
    EXPECT_COMMANDS("v2 v2 -v1");
    PLAY("obey", "beat n1");
    cr_assert_neq(web()->stable_revision, web()->revision);
    PLAY("wait 10s");
    cr_assert(web()->stable_revision == web()->revision && web()->earlier->len == 0);
    EXPECT_ATTEMPTS("web", 2, "n1:replaced n1:live");
    cr_assert_eq(scenario->leader.model->rollouts.count, 0);
}

Test(rollouts, a_failure_restores_the_old_revision_without_backoff_and_undoes_what_was_replaced)
{
    start_web("count=3");
    PLAY("revise web command=v2", "obey", "beat n1", "wait 10s", "obey", "beat n1", "end web.1 reason=unhealthy");
    EXPECT_COMMANDS("v2 v1 v1");
    cr_assert_str_eq(web()->rollback_cause, "revision 3 failed in task 1 on n1: unhealthy");
    PLAY("restart", "beat n1", "wait 10s", "obey");
    EXPECT_COMMANDS("v1 v1 v1");
    EXPECT_ATTEMPTS("web", 2, "n1:live");
}

Test(rollouts, a_rollback_stops_all_unproven_attempts_at_once)
{
    start_web("count=1");
    PLAY("revise web command=v2; scale web count=4", "beat n1", "end web.3");
    EXPECT_COMMANDS("-v1 -v2 -v2 v1");
}

Test(rollouts, what_is_not_the_new_revisions_fault_rolls_nothing_back)
{
    start_web("count=2");
    PLAY("revise web command=v2", "obey", "beat n1", "vanish web.0", "end web.0 reason=time_limit", "wait 1s",
         "end web.1 exit=1");
    EXPECT_COMMANDS("v2 v2");
    cr_assert_null(web()->rollback_cause);
}

Test(rollouts, a_failure_after_the_update_is_only_restarted)
{
    start_web("count=1");
    PLAY("revise web command=v2", "obey", "beat n1", "wait 10s", "end web exit=1", "wait 1s");
    EXPECT_COMMANDS("v2");
}

Test(rollouts, a_second_change_takes_over_the_batch_and_falls_back_to_the_stable_revision)
{
    start_web("count=2");
    PLAY("revise web command=v2", "obey", "beat n1", "revise web command=v3");
    EXPECT_COMMANDS("-v2 v1");
    PLAY("obey", "end web.0 exit=1");
    EXPECT_COMMANDS("v1 v1");
}

Test(rollouts, a_change_that_fits_nowhere_takes_down_one_batch_and_can_be_undone)
{
    start_web("count=3");
    PLAY("revise web cpu=7", "obey", "wait 1h");
    EXPECT_COMMANDS("none v1 v1");
    PLAY("revise web cpu=1", "beat n1", "wait 1m");
    EXPECT_COMMANDS("v1 v1 v1");
    EXPECT_ATTEMPTS("web", 1, "n1:live");
}

Test(rollouts, tasks_that_never_had_room_do_not_hold_up_an_update)
{
    start_web("count=3 cpu=4");
    PLAY("revise web command=v2", "obey", "beat n1", "wait 10s", "obey", "beat n1", "wait 10s");
    cr_assert_eq(web()->stable_revision, web()->revision);
}

Test(rollouts, each_attempt_holds_the_resources_that_it_was_placed_with)
{
    start_web("count=2");
    PLAY("revise web cpu=3", "obey", "restart");
    cr_assert_eq(scenario_node("n1")->used.amount[RESOURCE_CPU], 4000);
}

Test(rollouts, a_change_of_resources_ends_a_reservation_for_the_old_ones)
{
    PLAY("node n1 cpu=4", "submit busy cpu=3", "submit web service cpu=4", "wait 1m");
    EXPECT_RESERVED("web:waiting:n1=1");
    PLAY("revise web cpu=2");
    cr_assert_eq(scenario->follower.model->root->all.of[HOLDING_WAITING].amount[RESOURCE_CPU], 2000);
}

Test(rollouts, a_fix_does_not_wait_out_the_backoff_of_what_it_fixes)
{
    start_web("count=1");
    PLAY("end web exit=1", "revise web command=v2");
    EXPECT_COMMANDS("v2");
}

Test(rollouts, a_held_service_is_updated_once_it_is_released)
{
    start_web("count=1");
    PLAY("patch web held=1", "revise web command=v2", "wait 1h");
    EXPECT_COMMANDS("v1");
    PLAY("patch web held=0");
    EXPECT_COMMANDS("-v1");
}

Test(rollouts, a_gang_is_replaced_as_one)
{
    start_web("count=2 gang");
    PLAY("revise web command=v2", "obey");
    EXPECT_ATTEMPTS("web", 1, "n1:replaced n1:live");
    PLAY("end web.1 exit=1", "obey");
    EXPECT_COMMANDS("v1 v1");
}

Test(rollouts, a_drain_moves_a_batch_at_a_time_and_leaves_batch_tasks)
{
    start_web("count=3 batch=2");
    PLAY("submit job", "drain n1", "obey", "wait 1h");
    EXPECT_COMMANDS("none none v1");
    PLAY("node n2 cpu=8", "beat n2", "restart", "wait 10s", "obey");
    EXPECT_ATTEMPTS("web", 2, "n1:drained n2:live");
    EXPECT_ATTEMPTS("job", 0, "n1:live");
}

Test(rollouts, a_drain_and_an_update_share_one_batch)
{
    start_web("count=3");
    PLAY("node n2 cpu=8", "revise web command=v2", "drain n1");
    EXPECT_STOPPING("web=1");
}

Test(rollouts, ending_a_drain_leaves_the_rest_where_they_are_and_a_deadline_does_not)
{
    start_web("count=3");
    PLAY("drain n1", "obey", "uncordon n1", "beat n1", "wait 1m");
    EXPECT_COMMANDS("v1 v1 v1");
    PLAY("drain n1 deadline=1m", "wait 1m");
    EXPECT_STOPPING("web=3");
}

Test(rollouts, a_revision_counts_alike_on_every_replica_when_its_resource_is_no_longer_offered)
{
    PLAY("node n1 cpu=4 fpga=1", "submit web fpga=1 service", "revise web cpu=0.5", "obey", "node n1 cpu=4");
    cr_expect_eq(job_find(scenario->follower.model, scenario_job("web")->id)->stored_bytes,
                 scenario_job("web")->stored_bytes);
}
