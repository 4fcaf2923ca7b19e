#include "service/model/job/index.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/model.h"
#include "unit/scenario.h"

SCENARIO_SUITE(numbers);

Test(numbers, a_sweep_takes_one_for_each_task_and_a_gang_or_a_service_one_in_all)
{
    PLAY("submit a indices=5,7,9; submit g count=4 gang; submit s count=2 service; submit b", "cancel a",
         "rerun r of=a");
    const char *names[] = {"a", "a", "a", "g", "s", "b", "r", "r", "r"};
    for (uint64_t number = 1; number <= G_N_ELEMENTS(names); number++)
        cr_expect_eq(job_find_by_number(scenario->follower.model, number)->id.counter,
                     scenario_job(names[number - 1])->id.counter);
    cr_expect_eq(job_task_number(scenario_job("r"), 7), 8);
    cr_expect_eq(job_task_number(scenario_job("g"), 3), 4);
}

Test(numbers, none_is_found_or_given_again_once_its_job_is_purged)
{
    PLAY("retain time=0", "submit a; submit b count=3; submit c", "cancel b");
    cr_expect_null(job_find_by_number(scenario->leader.model, 3));
    PLAY("cancel a; cancel c", "restart", "restart", "submit d");
    cr_expect_eq(scenario_job("d")->number, 6);
}

static void follow(void *model, const struct record *record)
{
    struct error error;
    cr_assert(record_apply(model, record, &error), "%s", error.message);
}

static struct model *load(struct model *from)
{
    struct model *model = model_create(WORLD_EPOCH_MS);
    record_each(from, follow, model);
    record_finish_load(model);
    return model;
}

/* As the first release has them. Job N has N tasks, and the first has ended. */
static struct model *make_unnumbered_jobs(uint32_t count)
{
    struct model *old = model_create(WORLD_EPOCH_MS);
    struct job_spec spec = {queue_find(old, "default"), "ann", {{1000}}, .settings = job_settings_default()};
    for (spec.settings.count = 1; spec.settings.count <= count; spec.settings.count++) {
        struct job *job = job_submit(old, &spec);
        job->number = old->last_number = 0;
        if (spec.settings.count == 1)
            job_cancel(old, job);
    }
    struct model *model = load(old);
    model_destroy(old);
    return model;
}

Test(numbers, a_leader_that_takes_over_halfway_gives_old_jobs_the_same_as_the_first)
{
    enum { JOBS = 10 };
    const struct retention at_once = {0, UINT64_MAX};
    struct model *first = make_unnumbered_jobs(JOBS), *follower = load(first);
    cr_expect_null(job_find_by_number(follower, 1));
    model_lead(first, 1);
    model_advance(first, &at_once, 4);
    changes_take(first, follow, follower);
    cr_expect_null(job_find_by_number(follower, 2));
    cr_expect_eq(job_find_by_number(follower, 55)->id.counter, JOBS);

    struct model *second = load(follower);
    model_lead(second, 2);
    model_advance(second, &at_once, SIZE_MAX);
    changes_take(second, follow, follower);
    cr_expect_null(job_find_by_number(follower, 1));
    for (uint64_t number = 2; number <= 55; number++)
        cr_assert(id_equal(job_find_by_number(follower, number)->id, job_find_by_number(first, number)->id));
    cr_expect_eq(follower->last_number, 55);
    model_destroy(first);
    model_destroy(second);
    model_destroy(follower);
}
