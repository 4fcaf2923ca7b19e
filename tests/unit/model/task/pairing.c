#include <string.h>

#include "service/model/lifecycle/jobs.h"
#include "service/model/lifecycle/tasks.h"
#include "service/model/model.h"
#include "unit/scenario.h"

SCENARIO_SUITE(pairing);

Test(pairing, a_task_follows_the_one_of_its_index_and_adds_no_demand_until_then)
{
    PLAY("node n1 cpu=8", "submit a count=3; submit b count=3 after=a:each", "end a.2", "end a.0 exit=1", "restart");
    EXPECT_TASKS("b", "cancelled pending assigned");
    EXPECT_WHY("b", "dependency");
    cr_assert(strstr(scenario_why("b").message, "the matching tasks of job"));
    cr_assert(queue_demand(scenario->leader.model->root, RESOURCE_CPU) == 2000);
    cr_assert_eq(job_count_task_objects(scenario_job("b")), 1);
    PLAY("end a.1", "end b");
    cr_assert_eq(job_state(scenario_job("b")), JOB_FAILED);
}

Test(pairing, a_failure_that_is_retried_decides_nothing)
{
    PLAY("node n1 cpu=8", "submit a retries=1; submit b after=a:each", "end a exit=1", "wait 1s");
    EXPECT_TASKS("b", "pending");
    PLAY("end a");
    EXPECT_RUNNING("b=1");
}

Test(pairing, a_drop_runs_down_a_chain_and_meets_only_end)
{
    PLAY("node n1 cpu=8", "submit a count=2; submit b count=2 after=a:each; submit c count=2 after=b:each",
         "submit mend count=2 after=a:failure:each; submit tidy count=2 after=c:end:each", "end a.1 exit=1", "restart");
    EXPECT_TASKS("c", "pending cancelled");
    EXPECT_RUNNING("a=1 mend=1 tidy=1");
    PLAY("wait 1m", "end a.0 exit=1", "wait 1m", "restart");
    cr_assert_eq(job_state(scenario_job("c")), JOB_CANCELLED);
    cr_assert_eq(scenario_job("c")->finished_at_ms, scenario_now_ms() - 60000);
}

Test(pairing, a_task_needs_all_of_its_matches_and_the_whole_jobs)
{
    PLAY("node n1 cpu=8", "submit a count=2; submit b count=2; submit w; submit c count=2 after=a:each,b:each,w",
         "end a.0; end b.0; end b.1");
    EXPECT_TASKS("c", "pending pending");
    PLAY("end w");
    EXPECT_TASKS("c", "assigned pending");
}

Test(pairing, a_task_without_a_match_waits_for_the_whole_job)
{
    PLAY("node n1 cpu=8", "submit a indices=1-2; submit b indices=2-3 after=a:each", "end a.2");
    EXPECT_TASKS("b", "assigned pending");
    PLAY("end a.1 exit=1");
    EXPECT_TASKS("b", "assigned cancelled");
}

Test(pairing, what_is_decided_outlives_the_awaited_job)
{
    PLAY("node n1 cpu=8", "retain time=0", "submit a count=3; submit b count=3 held=1 after=a:each",
         "end a.0; end a.1 exit=1", "cancel a", "obey", "restart");
    cr_assert_null(world_job(scenario, "a"));
    PLAY("patch b held=0");
    EXPECT_TASKS("b", "assigned cancelled cancelled");
}

Test(pairing, a_success_that_is_committed_with_the_cancellation_of_its_job_counts)
{
    PLAY("node n1 cpu=2", "submit a count=4; submit b count=4 held=1 after=a:each", "end a.1; cancel a", "fail-over",
         "obey", "restart");
    EXPECT_TASKS("b", "cancelled pending cancelled cancelled");
}

Test(pairing, tasks_that_a_rerun_skips_have_succeeded)
{
    PLAY("node n1 cpu=8", "submit a count=2", "end a.0; end a.1 exit=1", "rerun again of=a",
         "submit b count=2 after=again:each", "restart");
    EXPECT_TASKS("b", "assigned pending");
    PLAY("end b.0", "cancel b", "rerun c of=b");
    EXPECT_TASKS("c", "succeeded pending");
    PLAY("end again.1");
    EXPECT_RUNNING("c=1");
}

static void count_record(void *count, const struct record *record G_GNUC_UNUSED)
{
    ++*(int *)count;
}

Test(pairing, a_chain_of_a_million_tasks_each_is_cancelled_in_a_record_for_each_job)
{
    struct model *model = model_create(WORLD_EPOCH_MS);
    struct dependency after = {.each = true};
    struct job_spec spec = {
        queue_find(model, "default"), "ann", {{1000}}, .settings = job_settings_default(), .after = &after};
    spec.settings.count = JOB_COUNT_MAX;
    struct job *first = job_submit(model, &spec), *last = first;
    for (spec.after_count = 1; last->id.counter < 3; last = job_submit(model, &spec))
        after.job = last->id;
    int records = 0;
    changes_take(model, count_record, &(int){0});

    task_cancel(model, first, JOB_COUNT_MAX - 1);
    cr_assert_eq(job_counts(last).cancelled, 1);
    job_cancel(model, first);
    const struct retention retention = {NEVER, UINT64_MAX};
    while (model_next_due_ms(model, &retention) != NEVER)
        model_advance(model, &retention, SIZE_MAX);
    changes_take(model, count_record, &records);
    cr_assert_eq(records, 4);
    cr_assert_eq(job_state(last), JOB_CANCELLED);
    model_destroy(model);
}
