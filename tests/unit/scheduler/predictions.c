/* Learned run times. Each job here has a name of its own, so jobs are alike by their limits and sizes. */
#include "unit/scenario.h"

#include "service/model/task/prediction.h"
#include "service/model/user/habit.h"
#include "service/scheduler/cluster/endings.h"
#include "service/scheduler/reservation/repredict.h"

SCENARIO_SUITE(predictions);

#define RESERVING_ON "queue root reserve_after=0"
/* Bob's one-core jobs with a limit of a day take a minute. */
#define TEACH_BOB "submit taught user=bob time_limit=1d", "wait 1m", "end taught"
/* Leaves room that is reserved until two hours from now. */
#define MAKE_GAP "submit old time_limit=2h grace=0", "submit large user=cy cpu=4"

static const int64_t MINUTE_MS = 60000;

static int64_t minutes_expected(const char *name)
{
    int64_t run_ms = prediction_run_ms(scenario_job(name));
    return run_ms == NEVER ? -1 : (run_ms + MINUTE_MS / 2) / MINUTE_MS;
}

static int64_t minutes_to_start(const char *name)
{
    return (scenario_why(name).estimated_start_ms - scenario_now_ms()) / MINUTE_MS;
}

Test(predictions, a_job_goes_by_the_tasks_most_like_it_and_never_past_its_limit)
{
    PLAY("node n1 cpu=9", "submit small time_limit=1d; submit wide cpu=2 time_limit=1d; submit other time_limit=9h");
    PLAY("wait 10m", "end small", "wait 30m", "end wide", "wait 2h", "end other");
    PLAY("submit a time_limit=1d; submit b cpu=2 time_limit=1d; submit c cpu=3 time_limit=1d");
    PLAY("submit d time_limit=5m; submit bobs user=bob time_limit=1d; submit web service");
    cr_assert_eq(minutes_expected("a"), 10);
    cr_assert_eq(minutes_expected("b"), 40);
    cr_assert_eq(minutes_expected("c"), 20);
    cr_assert_eq(minutes_expected("d"), 5);
    cr_assert_eq(minutes_expected("bobs"), -1);
    cr_assert_eq(minutes_expected("web"), -1);
}

Test(predictions, a_task_that_fails_or_is_stopped_teaches_nothing)
{
    PLAY("node n1 cpu=2", "submit failing; submit cancelled", "wait 1m", "end failing exit=1", "cancel cancelled",
         "obey");
    PLAY("submit next");
    cr_assert_eq(minutes_expected("next"), -1);
}

Test(predictions, a_job_that_habitually_ends_early_is_let_into_a_gap_even_after_a_restart)
{
    PLAY(RESERVING_ON, "node n1 cpu=4", TEACH_BOB, MAKE_GAP, "restart");
    PLAY("submit stranger time_limit=1d", "submit unlike user=bob", "submit brief user=bob time_limit=1d");
    EXPECT_RUNNING("old=1 brief=1");
}

Test(predictions, a_waiting_job_is_let_into_a_gap_once_its_like_has_ended)
{
    PLAY(RESERVING_ON, "node n1 cpu=4", "submit taught user=bob time_limit=1d", MAKE_GAP, "wait 1m");
    PLAY("submit brief user=bob time_limit=1d");
    EXPECT_WHY("brief", "resources");
    PLAY("end taught");
    EXPECT_RUNNING("old=1 brief=1");
}

Test(predictions, the_shortest_prediction_backfills_first)
{
    PLAY(RESERVING_ON, "node n1 cpu=4", TEACH_BOB, "submit fill cpu=2 time_limit=2h; submit last time_limit=2h",
         MAKE_GAP);
    PLAY("submit timed time_limit=10m; submit brief user=bob time_limit=1d", "end last exit=1");
    EXPECT_RUNNING("fill=1 old=1 brief=1");
}

Test(predictions, an_array_without_a_limit_learns_its_end_and_gives_others_a_start)
{
    PLAY(RESERVING_ON, "node n1 cpu=2", "submit sweep count=7");
    cr_assert_eq(prediction_job_end_ms(scenario_job("sweep"), scenario_now_ms()), NEVER);
    PLAY("wait 10m", "end sweep", "wait 2m", "submit large user=bob cpu=2");
    cr_assert_eq(prediction_job_end_ms(scenario_job("sweep"), scenario_now_ms()) - scenario_now_ms(), 28 * MINUTE_MS);
    cr_assert_eq(minutes_to_start("large"), 8);
}

Test(predictions, an_answer_predicts_an_array_once_and_past_its_bound_goes_by_the_schedulers_notes)
{
    PLAY("node n1 cpu=3", "submit taught", "wait 10m", "end taught", "submit sweep count=2; submit unlike");
    struct fresh_predictions fresh = {.made = FRESH_PREDICTIONS_MAX - 1};
    const struct foresight foresight = {ENDING_PREDICTED_AFRESH, scenario_now_ms(), NEVER, &fresh};
    cr_assert_neq(ending_of(scenario_task("sweep", 0)->attempt, &foresight), NEVER);
    cr_assert_neq(ending_of(scenario_task("sweep", 1)->attempt, &foresight), NEVER);
    cr_assert_eq(ending_of(scenario_task("unlike", 0)->attempt, &foresight), NEVER);
}

Test(predictions, a_task_that_outlives_its_prediction_gets_one_twice_as_long_and_runs_on)
{
    PLAY(RESERVING_ON, "node n1 cpu=2", "submit taught time_limit=1h grace=0", "wait 10m", "end taught");
    PLAY("submit slow time_limit=1h grace=0", "submit large user=cy cpu=2", "submit filler user=bob time_limit=15m");
    cr_assert_eq(minutes_to_start("large"), 10);
    PLAY("wait 11m");
    cr_assert_eq(minutes_to_start("large"), 9);
    EXPECT_RUNNING("slow=1");
    PLAY("wait 10m");
    EXPECT_RUNNING("slow=1 filler=1");
    PLAY("wait 20m");
    cr_assert_eq(minutes_to_start("large"), 19);
    EXPECT_STOPPING("");
}

Test(predictions, only_time_limits_get_a_task_past_an_overdue_job)
{
    PLAY(RESERVING_ON, "node n1 cpu=4", TEACH_BOB, "submit old time_limit=50h", "submit large user=cy cpu=4",
         "wait 48h");
    PLAY("submit brief user=bob time_limit=1d", "submit timed time_limit=1h");
    EXPECT_RUNNING("old=1 timed=1");
}

Test(predictions, an_overdue_job_moves_to_where_time_limits_promise_room)
{
    PLAY(RESERVING_ON, "node n1 cpu=2 @side=a; node n2 cpu=2 @side=b", "submit endless count=2 @side=a");
    PLAY("submit timed user=bob time_limit=60h @side=b", "wait 1m", "end endless.0", "submit large user=cy cpu=2");
    EXPECT_RESERVED("large:waiting:n1=1");
    PLAY("wait 48h");
    EXPECT_RESERVED("large:waiting:n2=1");
}

Test(predictions, a_user_who_breaks_a_prediction_cannot_teach_a_short_one_again_for_a_while)
{
    PLAY(RESERVING_ON, "node n1 cpu=4", TEACH_BOB, MAKE_GAP, "submit liar user=bob time_limit=1d", "wait 5h");
    PLAY("end liar exit=1; cancel large; end old exit=1", "submit again user=bob time_limit=2d", "wait 1m",
         "end again");
    PLAY("submit old2 time_limit=2h", "submit large2 user=cy cpu=4", "fail-over",
         "submit liar2 user=bob time_limit=2d");
    cr_assert_eq(minutes_expected("liar2"), 1);
    EXPECT_RUNNING("old2=1");

    PLAY("cancel liar2; cancel large2; end old2 exit=1", "wait 20h", "submit honest user=bob time_limit=2d", "wait 1m");
    PLAY("end honest", "submit brief user=bob time_limit=2d");
    cr_assert_lt(prediction_relied_on_ms(scenario_job("brief")), 2 * MINUTE_MS);
}

static void play_each(const char *format, int count)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (int number = 1; number <= count; number++) {
        g_autofree char *text = g_strdup_printf("%d", number);
        g_string_append_printf(line, "%s%s", line->len ? "; " : "", format);
        g_string_replace(line, "#", text, 0);
    }
    PLAY(line->str);
}

static int count_predicted_classes(void)
{
    int count = 0;
    LIST_EACH(struct job_class, job_class, &scenario_job("sweep")->account->queue->order_group->classes, in_leaf)
        count += job_class->key.run_ms != NEVER;
    return count;
}

Test(predictions, the_end_of_a_task_sorts_only_a_few_of_its_users_jobs_anew)
{
    PLAY("queue root reserve_after=never", "node n1 cpu=2", "submit sweep count=2 time_limit=1d");
    play_each("submit j# cpu=3 memory=# time_limit=1d", 100);
    PLAY("wait 1m", "end sweep.0");
    cr_assert_eq(count_predicted_classes(), REPREDICTED_PER_END);
    PLAY("end sweep.1");
    cr_assert_eq(count_predicted_classes(), 100);
}

Test(predictions, a_user_keeps_only_their_latest_habits)
{
    PLAY("node n1 cpu=200", "submit first time_limit=1d", "wait 1h", "end first", "submit probe time_limit=1d held=1");
    play_each("submit j# time_limit=2d", HABITS_OF_USER_MAX);
    PLAY("wait 1m");
    cr_assert_eq(minutes_expected("probe"), 60);
    play_each("end j#", HABITS_OF_USER_MAX);
    PLAY("restart");
    cr_assert_eq(minutes_expected("probe"), 1);
    cr_assert_eq(scenario_job("probe")->account->quota->habits->latest_first->len, HABITS_OF_USER_MAX);
}

Test(predictions, past_the_most_users_the_one_idle_longest_is_forgotten)
{
    PLAY("node n1 cpu=1", TEACH_BOB, "submit probe user=bob time_limit=1d held=1", "wait 1m");
    struct model *model = scenario->leader.model;
    for (int number = 0; number < HABIT_USERS_MAX; number++) {
        cr_assert_eq(minutes_expected("probe"), 1);
        g_autofree char *user = g_strdup_printf("u%d", number);
        struct quota *quota = quota_acquire(model, user);
        struct habit *habit = habit_renew(model, quota, &(struct habit_key){0});
        habit->count = habit->mean_ms = habit->run_ms = 1;
        quota_release(model, quota);
    }
    PLAY("fail-over");
    cr_assert_eq(minutes_expected("probe"), -1);
}

Test(predictions, a_dry_run_goes_by_the_jobs_name_as_the_job_then_does)
{
    PLAY("queue root reserve_after=0", "node n1 cpu=6", "submit first named=quick", "wait 1m", "end first");
    PLAY("submit slow", "wait 20h", "end slow", "submit long time_limit=2h", "submit wide cpu=6");
    struct job_spec spec = {queue_find(scenario->leader.model, "default"), "ann", .settings = job_settings_default(),
                            .details.name = "quick"};
    spec.resources.amount[RESOURCE_CPU] = 1000;
    struct dry_run run = scheduler_dry_run(scenario->leader.scheduler, &spec, 1);
    cr_expect_eq(run.placements->len, 1);
    dry_run_release(&run);
    PLAY("submit second named=quick");
    EXPECT_RUNNING("long=1 second=1");
}
