#include <string.h>

#include "service/model/lifecycle/jobs.h"
#include "service/model/model.h"
#include "unit/scenario.h"

SCENARIO_SUITE(dependencies);

static bool failed_for_dependency(const char *name)
{
    const struct job *job = scenario_job(name);
    return job_state(job) == JOB_CANCELLED && job_dependencies(job)->verdict == DEPENDENCY_FAILED;
}

Test(dependencies, a_job_waits_for_the_last_of_those_that_it_is_after_and_adds_no_demand)
{
    PLAY("node n1 cpu=8", "submit a count=2; submit b; submit last after=a,b", "end b", "end a.0");
    EXPECT_WHY("last", "dependency");
    cr_assert(strstr(scenario_why("last").message, "1 of its 2"));
    cr_assert(queue_demand(scenario->leader.model->root, RESOURCE_CPU) == 1000);
    PLAY("wait 1h", "end a.1");
    EXPECT_RUNNING("last=1");
    cr_assert_eq(scenario_job("last")->ready_since_ms, scenario_now_ms());
}

Test(dependencies, a_cancelled_job_meets_only_end_and_not_before_its_tasks_have_stopped)
{
    PLAY("node n1 cpu=8", "submit a", "submit s after=a; submit f after=a:failure; submit e after=a:end", "cancel a",
         "restart");
    EXPECT_RUNNING("a=1");
    PLAY("obey");
    EXPECT_RUNNING("e=1");
    cr_assert(failed_for_dependency("s") && failed_for_dependency("f"));
}

Test(dependencies, one_dependency_that_fails_is_enough)
{
    PLAY("node n1 cpu=8", "submit a; submit b; submit last after=a,b; submit tidy after=last:end", "end b exit=1");
    cr_assert(failed_for_dependency("last"));
    EXPECT_RUNNING("a=1 tidy=1");
}

Test(dependencies, a_job_that_has_ended_counts_at_submission)
{
    PLAY("node n1 cpu=8", "submit a", "end a exit=1", "submit met after=a:failure; submit unmet after=a");
    EXPECT_RUNNING("met=1");
    cr_assert(failed_for_dependency("unmet"));
}

Test(dependencies, a_job_that_its_user_cancelled_first_keeps_that_as_its_reason)
{
    PLAY("node n1 cpu=8", "submit a; submit b after=a", "cancel b", "restart", "end a exit=1");
    cr_assert_not(failed_for_dependency("b"));
}

Test(dependencies, purging_an_awaited_job_changes_no_verdict)
{
    PLAY("node n1 cpu=8", "retain time=0", "submit a; submit b; submit c; submit good after=a,b", "end a", "restart");
    cr_assert_null(world_job(scenario, "a"));
    EXPECT_WHY("good", "dependency");
    PLAY("submit bad1 after=c; submit bad2 after=c; submit bad3 after=c; submit bad4 after=c", "end b; end c exit=1");
    EXPECT_RUNNING("good=1");
    cr_assert_eq(scenario->leader.model->root->unfinished_jobs, 1);
}

Test(dependencies, a_new_leader_finishes_a_cascade_that_the_old_one_had_not_begun)
{
    PLAY("submit a; submit b after=a; submit c after=b", "cancel a; restart");
    cr_assert(failed_for_dependency("b") && failed_for_dependency("c"));
}

static void discard(void *context G_GNUC_UNUSED, const struct record *record G_GNUC_UNUSED)
{
}

Test(dependencies, a_long_chain_is_cancelled_in_commits_of_the_size_asked_for)
{
    enum { LINKS = 100000, COMMIT = 1000 };
    struct model *model = model_create(WORLD_EPOCH_MS);
    struct dependency after = {0};
    struct job_spec spec = {
        queue_find(model, "default"), "ann", {{1000}}, .settings = job_settings_default(), .after = &after};
    struct job *first = job_submit(model, &spec);
    after.job = first->id;
    spec.after_count = 1;
    for (int link = 0; link < LINKS; link++)
        after.job = job_submit(model, &spec)->id;
    changes_take(model, discard, NULL);

    job_cancel(model, first);
    const struct retention retention = {NEVER, UINT64_MAX};
    while (model_next_due_ms(model, &retention) != NEVER) {
        model_advance(model, &retention, COMMIT);
        cr_assert_leq(changes_count(model), COMMIT);
        changes_take(model, discard, NULL);
    }
    cr_assert_eq(model->root->unfinished_jobs, 0);
    model_destroy(model);
}
