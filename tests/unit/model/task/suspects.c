/* Nodes on which a job's tasks end with 126 or 127. */
#include "unit/scenario.h"

SCENARIO_SUITE(suspects);

static uint32_t count_attempts(const char *name)
{
    uint32_t attempts = 0;
    for (uint32_t index = 0; index < scenario_job(name)->settings.count; index++)
        attempts += scenario_task(name, index)->attempt->number + 1;
    return attempts;
}

/* Task 0 runs on `good`, and `bad` has ended the next three with 127. */
static void bar_a_node(const char *submission)
{
    PLAY("node good cpu=1", submission, "node bad cpu=3", "unmount bad job=job");
}

Test(suspects, a_node_that_fails_tasks_before_any_other_has_finished_one_fails_none_for_good)
{
    PLAY("node good cpu=1", "submit job count=6", "node bad cpu=1");
    for (int strike = 0; strike < 3; strike++)
        PLAY("unmount bad job=job");
    EXPECT_TASKS("job", "assigned pending pending pending pending pending");
    for (int task = 0; task < 6; task++)
        PLAY("end job");
    cr_assert_eq(job_state(scenario_job("job")), JOB_SUCCEEDED);
    EXPECT_ATTEMPTS("job", 1, "bad:exited good:exited");
    EXPECT_ATTEMPTS("job", 4, "good:exited");
}

Test(suspects, a_bar_outlasts_a_restart_binds_only_its_job_and_is_explained)
{
    bar_a_node("submit job count=6");
    PLAY("restart", "fail-over", "submit other count=2");
    EXPECT_RUNNING("job=1 other=2");
    struct why why = scenario_why("job");
    cr_assert_eq(why.nodes.refused[REFUSAL_CANNOT_RUN], 1);
    cr_assert(strstr(why.message, "126 or 127"), "%s", why.message);
}

Test(suspects, a_barred_node_is_neither_reserved_nor_preempted_on)
{
    PLAY("queue root preempt_after=1m reserve_after=1m");
    bar_a_node("submit job count=6 priority=5");
    PLAY("submit low count=3", "wait 2m");
    EXPECT_STOPPING("");
    EXPECT_RESERVED("job:waiting:good=1");
}

Test(suspects, without_requeue_the_failures_stand_and_the_node_is_still_barred)
{
    bar_a_node("submit job count=6 requeue=0");
    EXPECT_TASKS("job", "assigned failed failed failed pending pending");
}

Test(suspects, a_bar_holds_for_a_while_when_another_job_has_taken_the_good_node)
{
    bar_a_node("submit job count=6");
    PLAY("submit other priority=1 @host=good", "end job.0", "wait 9m");
    EXPECT_RUNNING("other=1");
    PLAY("wait 1m");
    EXPECT_RUNNING("job=3 other=1");
}

Test(suspects, a_bar_ends_when_the_node_that_ran_the_job_goes)
{
    bar_a_node("submit job count=6");
    PLAY("submit other priority=1 @host=good", "end job.0", "cordon good");
    EXPECT_RUNNING("job=3 other=1");
    PLAY("unmount bad job=job", "unmount bad job=job");
    EXPECT_TASKS("job", "succeeded failed failed failed failed failed");
}

Test(suspects, a_barred_node_is_tried_again_after_ten_minutes_and_a_success_clears_it)
{
    bar_a_node("submit job count=9");
    PLAY("wait 10m");
    EXPECT_RUNNING("job=4");
    PLAY("unmount bad job=job");
    EXPECT_RUNNING("job=1");
    PLAY("wait 10m", "end job.1", "end job.2 exit=127");
    EXPECT_RUNNING("job=4");
}

Test(suspects, a_job_that_fitted_whole_on_a_bad_node_gets_a_go_on_another)
{
    PLAY("node bad cpu=4", "submit job count=4", "node good cpu=8", "unmount bad job=job", "end job");
    cr_assert_eq(job_state(scenario_job("job")), JOB_SUCCEEDED);
}

Test(suspects, a_job_that_runs_nowhere_fails_after_few_more_attempts_than_tasks)
{
    PLAY("node n1 cpu=2; node n2 cpu=2; node n3 cpu=2", "submit job count=40");
    for (int round = 0; round < 20 && scenario_job("job")->is_unfinished; round++)
        PLAY("end job exit=127");
    cr_assert_eq(job_counts(scenario_job("job")).failed, 40);
    cr_assert_leq(count_attempts("job"), 50);
}

Test(suspects, a_lone_task_and_a_job_on_a_lone_node_fail_without_another_go)
{
    PLAY("node n1 cpu=4", "submit sweep count=4", "end sweep exit=126");
    EXPECT_TASKS("sweep", "failed failed failed failed");
    PLAY("node n2 cpu=1", "submit one", "end one exit=127");
    EXPECT_TASKS("one", "failed");
}

Test(suspects, one_broken_task_fails_as_soon_as_its_node_has_run_another)
{
    PLAY("node n1 cpu=1", "submit job count=3", "end job.0 exit=127", "restart", "end job.1");
    EXPECT_TASKS("job", "failed succeeded assigned");
    cr_assert_eq(scenario_task("job", 0)->attempt->number, 0);
}

Test(suspects, an_undecided_task_is_explained_and_fails_when_the_rest_are_cancelled)
{
    PLAY("node n1 cpu=2", "submit job count=2", "end job.0 exit=127");
    cr_assert(strstr(scenario_why("job").message, "126 or 127"));
    PLAY("submit held count=2 max_parallel=1", "patch held held=1", "end held.0 exit=127", "cancel held.1");
    EXPECT_TASKS("held", "failed cancelled");
}

Test(suspects, the_retries_of_one_task_do_not_make_a_node_bad)
{
    PLAY("node good cpu=1", "submit job count=2 retries=3", "node n2 cpu=1");
    for (int failure = 0; failure < 3; failure++)
        PLAY("end job.1 exit=127", "wait 5s");
    EXPECT_RUNNING("job=2");
}

static char *random_event(GRand *chance, int *jobs)
{
    static const char *const node_verbs[] = {"cordon", "uncordon", "uncordon", "lose", "beat", "beat"};
    static const char *const settings[] = {"", "retries=1", "requeue=0", "max_parallel=3", "priority=1", "cpu=2"};
    static const char *const pauses[] = {"wait 1s", "wait 4m", "obey", "obey", "restart", "fail-over"};
    int node = g_rand_int_range(chance, 1, 5), job = *jobs - g_rand_int_range(chance, 0, 3);
    int choice = g_rand_int_range(chance, 0, 6), kind = g_rand_int_range(chance, 0, 20);
    if (job < 1 || kind == 0)
        return g_strdup_printf("submit j%d count=12 %s", ++*jobs, settings[choice]);
    if (kind < 3)
        return g_strdup_printf("%s n%d", node_verbs[choice], node);
    if (kind < 7)
        return g_strdup(pauses[choice]);
    if (kind < 13)
        return g_strdup_printf("unmount n%d job=j%d", MIN(node, 3), job);
    return g_strdup_printf("end j%d.%d", job, g_rand_int_range(chance, 0, 12));
}

/* The general histories seldom strike one node three times. Events that are refused are skipped. */
Test(suspects, the_plain_scheduler_agrees_on_histories_full_of_bad_nodes)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    PLAY("queue root preempt_after=1m", "node n1 cpu=4; node n2 cpu=3; node n3 cpu=2; node n4 cpu=2");
    int jobs = 0, bars = 0;
    for (int line = 0; line < 1500; line++) {
        g_autofree char *event = random_event(chance, &jobs);
        cr_assert(world_play(scenario, event), "%s, after:\n%s", scenario->failure, scenario->log->str);
        g_autofree char *newest = g_strdup_printf("j%d", jobs), *stale = g_strdup_printf("cancel j%d; obey", jobs - 3);
        bars += world_job(scenario, newest) && scenario_why(newest).nodes.refused[REFUSAL_CANNOT_RUN] > 0;
        if (g_str_has_prefix(event, "submit"))
            world_play(scenario, stale);
    }
    cr_assert_gt(bars, 50, "the history should bar nodes");
}
