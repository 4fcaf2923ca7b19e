#include "service/model/model.h"
#include "unit/scenario.h"

SCENARIO_SUITE(purge);

static int stored(enum record_kind kind)
{
    return g_tree_nnodes(scenario->store[kind]);
}

Test(purge, an_ended_job_is_forgotten_with_all_its_records_when_its_time_is_up)
{
    PLAY("retain time=1h", "node n1 cpu=9", "submit done count=9", "submit waits cpu=10", "end done", "wait 59m");
    cr_assert_not_null(world_job(scenario, "done"));
    PLAY("wait 1m");
    cr_assert_null(world_job(scenario, "done"));
    cr_assert_eq(stored(RECORD_JOB), 1);
    cr_assert_eq(stored(RECORD_TASK), 0);
}

Test(purge, the_jobs_that_ended_first_go_when_there_are_too_many_tasks)
{
    PLAY("retain tasks=4", "node n1 cpu=9", "submit a count=2; submit b count=2; submit c count=2");
    PLAY("end b", "wait 1s", "end a", "wait 1s", "end c");
    cr_assert_null(world_job(scenario, "b"));
    cr_assert(world_job(scenario, "a") && world_job(scenario, "c"));
}

Test(purge, the_job_that_ended_last_stays_readable_for_a_while_however_large)
{
    PLAY("retain tasks=2", "node n1 cpu=9", "submit job count=9", "end job");
    cr_assert_eq(job_state(scenario_job("job")), JOB_SUCCEEDED);
    PLAY("wait 1m");
    cr_assert_null(world_job(scenario, "job"));
}

Test(purge, a_new_leader_finishes_a_job_that_was_half_purged_and_runs_none_of_it)
{
    PLAY("node n1 cpu=9", "submit job count=9", "end job");
    model_advance(scenario->leader.model, &(struct retention){0, 0}, 3);
    world_commit(scenario);
    cr_assert_eq(stored(RECORD_TASK), 6);
    PLAY("restart");
    EXPECT_RUNNING("");
    cr_assert_eq(stored(RECORD_JOB) + stored(RECORD_TASK), 0);
}

Test(purge, a_deleted_queue_lends_its_path_to_ended_jobs_until_they_are_purged)
{
    PLAY("queue lab", "submit job queue=lab", "cancel job", "delete-queue lab", "restart");
    cr_assert_str_eq(scenario_job("job")->account->queue->path, "lab");
    cr_assert_null(queue_find(scenario->leader.model, "lab"));
    PLAY("queue lab", "node n1 cpu=1", "submit next queue=lab", "retain time=0");
    EXPECT_RUNNING("next=1");
}

Test(purge, an_id_is_not_used_again_after_its_job_is_purged_and_the_leader_changes)
{
    PLAY("submit old");
    struct id old = scenario_job("old")->id;
    PLAY("cancel old", "retain time=0", "restart", "submit new");
    cr_assert_not(id_equal(old, scenario_job("new")->id));
}
