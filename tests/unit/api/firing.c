#include "api/routes/schedules/firing.h"

#include <criterion/criterion.h>
#include <string.h>

#include "service/model/job/index.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/model.h"
#include "service/model/notice/hook.h"

#define MINUTE_MS INT64_C(60000)
#define HOUR_MS (60 * MINUTE_MS)
#define MIDNIGHT_MS INT64_C(1735689600000)

enum { QUOTA_BYTES = 4096 };

static struct model *model;

static void begin(void)
{
    model = model_create(MIDNIGHT_MS);
    model_lead(model, 1);
}

static void end(void)
{
    model_destroy(model);
}

TestSuite(firing, .init = begin, .fini = end, .timeout = 120);

static struct schedule *hourly(enum overlap overlap, const char *jobs)
{
    struct schedule_settings settings = {"0 * * * *", "UTC", jobs ? jobs : "{\"command\": \"a\"}", overlap, "ann"};
    return schedule_put(model, "report", &settings, MIDNIGHT_MS + HOUR_MS);
}

static struct job *fire(struct schedule *schedule)
{
    model_set_time(model, schedule->due_at_ms);
    firing_run((struct admission){model, .user_quota_bytes = QUOTA_BYTES}, schedule);
    return job_find(model, schedule->jobs.first);
}

Test(firing, jobs_are_submitted_as_the_creator_with_their_dependencies)
{
    struct schedule *schedule =
        hourly(OVERLAP_SKIP, "[{\"command\": \"a\"}, {\"command\": \"b\", \"after\": [{\"index\": 0}]}]");
    const struct job *first = fire(schedule), *second = job_find(model, (struct id){1, first->id.counter + 1});
    cr_assert_str_eq(first->account->user, "ann");
    cr_assert(job_awaits(second) && id_equal(job_dependencies(second)->edges[0].dependency.job, first->id));
    cr_assert_eq(schedule->due_at_ms, MIDNIGHT_MS + 2 * HOUR_MS);
}

Test(firing, each_run_tells_its_hook_and_goes_on_without_one_that_was_deleted)
{
    struct hook *hook = hook_put(model, "chat", &(struct hook_settings){"http://unused"});
    struct schedule *schedule = hourly(OVERLAP_ALLOW, "{\"command\": \"a\", \"notify\": [{\"hook\": \"chat\"}]}");
    job_cancel(model, fire(schedule));
    job_cancel(model, fire(schedule));
    cr_assert_eq(hook->by_age.count, 2);
    hook_delete(model, hook);
    cr_assert(fire(schedule)->is_unfinished && schedule->outcome == FIRING_SUBMITTED);
}

Test(firing, missed_runs_make_one)
{
    struct schedule *schedule = hourly(OVERLAP_ALLOW, NULL);
    model_set_time(model, MIDNIGHT_MS + 9 * HOUR_MS + MINUTE_MS);
    fire(schedule);
    cr_assert_eq(model->root->unfinished_jobs, 1);
    cr_assert_eq(schedule->due_at_ms, MIDNIGHT_MS + 10 * HOUR_MS);
}

Test(firing, runs_are_skipped_until_the_last_jobs_have_ended)
{
    struct schedule *schedule = hourly(OVERLAP_SKIP, NULL);
    struct job *first = fire(schedule);
    for (int run = 0; run < 2; run++) {
        cr_assert_eq(fire(schedule), first);
        cr_assert_eq(schedule->outcome, FIRING_SKIPPED);
    }
    job_cancel(model, first);
    cr_assert_neq(fire(schedule), first);
    cr_assert_eq(schedule->outcome, FIRING_SUBMITTED);
}

Test(firing, replacing_cancels_the_last_jobs_and_allowing_leaves_them)
{
    struct job *first = fire(hourly(OVERLAP_ALLOW, NULL)), *second = fire(hourly(OVERLAP_ALLOW, NULL));
    const struct job *third = fire(hourly(OVERLAP_REPLACE, NULL));
    cr_assert(first->is_unfinished && third->is_unfinished);
    cr_assert_eq(job_state(second), JOB_CANCELLED);
}

Test(firing, a_run_that_is_refused_replaces_nothing_and_says_why_until_one_succeeds)
{
    struct error error;
    struct schedule *schedule = hourly(OVERLAP_REPLACE, NULL);
    const struct job *first = fire(schedule);
    struct queue_settings settings = queue_settings_default();
    settings.closed = true;
    cr_assert(queue_put(model, "default", &settings, &error));
    cr_assert(fire(schedule) == first && first->is_unfinished);
    cr_assert(schedule->outcome == FIRING_FAILED &&
              g_str_has_prefix(schedule->error, "job.queue: queue default is closed"));

    settings.closed = false;
    cr_assert(queue_put(model, "default", &settings, &error));
    cr_assert_neq(fire(schedule), first);
    cr_assert_null(schedule->error);
}

Test(firing, a_full_store_gets_no_jobs)
{
    struct error full;
    error_set(&full, ERROR_UNAVAILABLE, "it is full");
    struct schedule *schedule = hourly(OVERLAP_SKIP, NULL);
    model_set_time(model, schedule->due_at_ms);
    firing_run((struct admission){model, .user_quota_bytes = QUOTA_BYTES, .no_room = &full}, schedule);
    cr_assert_str_eq(schedule->error, "it is full");
    cr_assert(model->root->unfinished_jobs == 0 && schedule->due_at_ms > model->now_ms);
}

Test(firing, a_leader_that_lacks_the_zone_says_so_and_looks_again)
{
    struct schedule_settings settings = {"0 0 * * *", "Europe/Atlantis", "{\"command\": \"a\"}", .user = "ann"};
    struct schedule *schedule = schedule_put(model, "report", &settings, MIDNIGHT_MS);
    cr_assert_null(fire(schedule));
    cr_assert(strstr(schedule->error, "Atlantis"));
    cr_assert_eq(schedule->due_at_ms, MIDNIGHT_MS + MINUTE_MS);
}

Test(firing, runs_that_pile_up_stop_at_their_users_quota)
{
    struct schedule *schedule = hourly(OVERLAP_ALLOW, NULL);
    for (int run = 0; run < 30; run++)
        fire(schedule);
    cr_assert(strstr(schedule->error, "quota"));
    cr_assert(model->root->unfinished_jobs > 10 && model->root->unfinished_jobs < 25);
}
