/* Jobs that are not to start before a time. */
#include "service/model/lifecycle/jobs.h"
#include "service/model/model.h"
#include "unit/scenario.h"

SCENARIO_SUITE(start_at);

Test(start_at, a_job_waits_for_its_time_through_a_restart_and_holds_up_nobody)
{
    PLAY("node n1 cpu=2", "submit late start_in=1h", "submit now", "restart", "wait 3599999ms");
    EXPECT_RUNNING("now=1");
    EXPECT_WHY("late", "start_at");
    cr_assert_eq(scenario_why("late").estimated_start_ms, scenario_now_ms() + 1);
    PLAY("wait 1ms");
    EXPECT_RUNNING("late=1 now=1");
}

Test(start_at, the_waits_before_reserving_and_evicting_count_from_it)
{
    PLAY("queue root reserve_after=1m preempt_after=2m", "node n1 cpu=1", "submit low");
    PLAY("submit late priority=1 start_in=1h", "wait 1h", "wait 59s", "restart");
    EXPECT_RESERVED("");
    PLAY("wait 1s");
    EXPECT_RESERVED("late:waiting:n1=1");
    EXPECT_STOPPING("");
    PLAY("wait 1m");
    EXPECT_STOPPING("low=1");
}

Test(start_at, a_later_time_ends_a_reservation_and_no_time_releases_the_job)
{
    PLAY("node n1 cpu=1", "submit first", "submit second", "wait 1m");
    EXPECT_RESERVED("second:waiting:n1=1");
    PLAY("patch second start_in=1h", "end first");
    EXPECT_RESERVED("");
    EXPECT_RUNNING("");
    PLAY("patch second start_in=never");
    EXPECT_RUNNING("second=1");
}

Test(start_at, a_rerun_keeps_only_a_time_that_is_still_to_come)
{
    PLAY("node n1 cpu=2", "submit late start_in=1h", "cancel late", "rerun early of=late");
    EXPECT_WHY("early", "start_at");
    PLAY("wait 1h", "rerun again of=late");
    EXPECT_RUNNING("early=1 again=1");
    cr_assert_eq(job_start_at_ms(scenario_job("again")), 0);
}

Test(start_at, very_many_jobs_with_one_time_become_ready_in_batches_and_in_their_order)
{
    enum { JOBS = 2500 };
    struct model *model = model_create(1000);
    struct job_spec spec = {.queue = queue_find(model, "default"),
                            .user = "ann",
                            .resources = {{1000}},
                            .settings = job_settings_default(),
                            .start_at_ms = 2000};
    const struct job *first = job_submit(model, &spec), *last = NULL;
    for (int count = 1; count < JOBS; count++)
        last = job_submit(model, &spec);
    model_set_time(model, 2000);
    cr_assert(first->ready == 1 && last->ready == 0);
    for (int request = 0; request < JOBS; request++)
        model_set_time_in_batch(model, 2000 + request);
    cr_assert_eq(last->ready, 0);
    const struct retention retention = {NEVER, UINT64_MAX};
    while (model_next_due_ms(model, &retention) <= model->now_ms)
        model_advance(model, &retention, SIZE_MAX);
    cr_assert_eq(last->account->ready_tasks, JOBS);
    model_destroy(model);
}
