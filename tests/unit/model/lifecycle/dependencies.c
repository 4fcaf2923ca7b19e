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

Test(dependencies, with_any_the_first_that_is_met_is_enough_and_only_all_can_fail_it)
{
    PLAY("node n1 cpu=8", "retain time=0", "submit a; submit b; submit c",
         "submit good any after=a,b,c; submit bad any after=a,c", "end a exit=1", "restart");
    cr_assert(strstr(scenario_why("good").message, "any of its 2"), "%s", scenario_why("good").message);
    PLAY("retain time=1h", "end b");
    EXPECT_RUNNING("c=1 good=1");
    PLAY("end c exit=1");
    cr_assert(failed_for_dependency("bad"));
}

Test(dependencies, one_task_decides_while_the_rest_of_its_job_goes_on)
{
    PLAY("node n1 cpu=3", "submit a indices=5,7,9,11,13 max_parallel=2",
         "submit five after=a.5; submit seven after=a.7; submit last after=a.13:end", "restart", "end a.5");
    EXPECT_RUNNING("a=2 five=1");
    PLAY("end a.7 exit=1", "end five", "cancel a");
    cr_assert(failed_for_dependency("seven"));
    EXPECT_WHY("last", "dependency");
    PLAY("obey");
    EXPECT_RUNNING("last=1");
}

Test(dependencies, a_task_that_is_dropped_for_its_match_has_ended)
{
    PLAY("node n1 cpu=8", "submit a count=2; submit b count=2 after=a:each; submit c after=b.1:end", "end a.1 exit=1");
    EXPECT_RUNNING("a=1 c=1");
}

Test(dependencies, a_start_is_that_of_every_task_or_an_end_without_one)
{
    PLAY("node n1 cpu=8", "submit a count=2 max_parallel=1; submit never held=1",
         "submit all after=a:start; submit first after=a.0:start; submit gone after=never:start");
    EXPECT_RUNNING("a=1 first=1");
    PLAY("restart", "end a.0", "cancel never");
    EXPECT_RUNNING("a=1 all=1 first=1 gone=1");
}

Test(dependencies, a_delay_outlasts_the_awaited_job_and_the_leader_and_gives_way_to_a_quicker_one)
{
    PLAY("node n1 cpu=8", "retain time=0", "submit a held=1; submit b",
         "submit late after=a:start+60; submit either any after=a:start+60,b", "wait 1h", "patch a held=0", "wait 30s",
         "end a", "restart", "restart", "wait 29s");
    cr_assert_null(world_job(scenario, "a"));
    cr_assert(strstr(scenario_why("late").message, "another 1s"), "%s", scenario_why("late").message);
    PLAY("end b");
    EXPECT_RUNNING("either=1");
    PLAY("wait 1s");
    EXPECT_RUNNING("late=1 either=1");
}

Test(dependencies, singletons_wait_for_all_of_their_users_earlier_namesakes)
{
    PLAY("node n1 cpu=8", "submit plain named=x; submit also named=x", "submit one named=x singleton",
         "submit two named=x singleton; submit three named=x singleton",
         "submit bobs named=x singleton user=bob; submit other named=y singleton", "end also", "restart", "cancel two");
    EXPECT_RUNNING("plain=1 bobs=1 other=1");
    EXPECT_WHY("one", "dependency");
    PLAY("end plain exit=1");
    EXPECT_RUNNING("one=1 bobs=1 other=1");
    PLAY("rerun again of=two", "restart", "restart", "end one");
    EXPECT_RUNNING("three=1 bobs=1 other=1");
    PLAY("end three");
    EXPECT_RUNNING("bobs=1 other=1 again=1");
}

Test(dependencies, a_held_task_is_passed_over_and_has_not_started)
{
    PLAY("submit a count=3; submit b after=a:start", "patch a.1 held=1", "restart", "node n1 cpu=8");
    EXPECT_TASKS("a", "assigned pending assigned");
    EXPECT_WHY("a", "held");
    PLAY("patch a.1 held=0", "wait 1s");
    EXPECT_RUNNING("a=3 b=1");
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

Test(dependencies, the_end_of_a_singleton_writes_only_the_next_however_many_wait)
{
    struct model *model = model_create(WORLD_EPOCH_MS);
    struct job_spec spec = {
        queue_find(model, "default"), "ann", {{1000}}, .settings = job_settings_default(), .details.name = "x"};
    spec.settings.singleton = true;
    struct job *first = job_submit(model, &spec), *second = job_submit(model, &spec);
    for (int count = 0; count < 5000; count++)
        job_submit(model, &spec);
    changes_take(model, discard, NULL);
    job_cancel(model, first);
    model_advance(model, &(struct retention){NEVER, UINT64_MAX}, SIZE_MAX);
    cr_expect_eq(changes_count(model), 2);
    cr_expect(second->ready == 1 && second->account->ready_tasks == 1);
    model_destroy(model);
}
