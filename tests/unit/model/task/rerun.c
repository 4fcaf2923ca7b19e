#include "unit/scenario.h"

SCENARIO_SUITE(rerun);

Test(rerun, only_the_indices_that_did_not_succeed_run_again)
{
    PLAY("node n1 cpu=5", "submit a count=5", "end a.0; end a.1 exit=1; end a.2; cancel a.3; end a.4", "obey",
         "node n1 cpu=1", "rerun b of=a");
    EXPECT_TASKS("b", "succeeded assigned succeeded pending succeeded");
    PLAY("restart", "cancel b.2", "end b.1");
    EXPECT_TASKS("b", "succeeded succeeded succeeded assigned succeeded");
    PLAY("end b.3 exit=1", "rerun c of=b");
    EXPECT_TASKS("c", "succeeded succeeded succeeded assigned succeeded");
    PLAY("end c");
    cr_assert_eq(job_state(scenario_job("c")), JOB_SUCCEEDED);
}

Test(rerun, that_of_a_job_that_succeeded_has_ended_as_it_is_submitted)
{
    PLAY("node n1 cpu=2", "submit a count=2", "end a", "wait 1h", "rerun b of=a");
    cr_assert_eq(job_state(scenario_job("b")), JOB_SUCCEEDED);
    cr_assert_eq(scenario_job("b")->finished_at_ms, scenario_now_ms());
}

Test(rerun, cancelling_it_leaves_the_inherited_successes)
{
    PLAY("node n1 cpu=2", "submit a count=2", "end a.0 exit=1; end a.1", "cordon n1", "rerun b of=a", "cancel b");
    EXPECT_TASKS("b", "cancelled succeeded");
}

Test(rerun, a_gang_runs_again_whole)
{
    PLAY("node n1 cpu=2", "submit a gang count=2", "end a.0", "end a.1 exit=1", "rerun b of=a");
    EXPECT_TASKS("b", "assigned assigned");
}

Test(rerun, it_is_not_held_and_waits_only_for_jobs_that_have_not_ended)
{
    PLAY("node n1 cpu=4", "submit bad; submit slow; submit a held=1 after=bad,slow", "end bad exit=1", "rerun b of=a");
    EXPECT_WHY("b", "dependency");
    PLAY("end slow");
    EXPECT_RUNNING("b=1");
}

Test(rerun, successes_take_no_records_and_outlast_the_original)
{
    PLAY("node n1 cpu=300", "submit a count=300", "end a.123 exit=1; end a", "rerun b of=a", "retain time=0",
         "restart");
    cr_assert_eq(g_tree_nnodes(scenario->store[RECORD_TASK]), 1);
    cr_assert_eq(job_counts(scenario_job("b")).succeeded, 299);
    EXPECT_ATTEMPTS("b", 123, "n1:live");
}

Test(rerun, why_counts_no_inherited_success_as_a_task_that_could_start)
{
    PLAY("node n1 cpu=2", "submit a count=2 retries=1", "end a.0", "cancel a", "obey", "rerun b of=a", "end b exit=1");
    EXPECT_WHY("b", "backoff");
}

Test(rerun, that_of_a_service_takes_as_much_of_the_quota_after_scaling_and_a_restart)
{
    PLAY("submit a service count=800", "cancel a", "rerun b of=a", "scale b count=1");
    int64_t before = scenario_job("b")->stored_bytes;
    PLAY("restart");
    cr_assert_eq(scenario_job("b")->stored_bytes, before);
}
