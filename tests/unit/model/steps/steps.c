#include "service/model/job/index.h"
#include "service/model/model.h"
#include "service/model/steps/transitions.h"
#include "unit/scenario.h"

SCENARIO_SUITE(steps);

static struct error refusal;

static struct step *try_step(const char *job, uint32_t index, struct step_spec spec)
{
    struct step_request *request = &spec.request;
    spec.name = "step";
    request->least_members = MAX(request->least_members, 1);
    request->most_members = request->most_members ? request->most_members : GANG_COUNT_MAX;
    request->most_per_member = request->most_per_member ? request->most_per_member : STEP_PROCESSES_MAX;
    return step_create(scenario->leader.model, scenario_job(job), index, &spec, &refusal);
}

#define TRY(job, index, ...) try_step(job, index, (struct step_spec){.request = {__VA_ARGS__}})
#define STEP(job, ...) cr_assert(TRY(job, 0, __VA_ARGS__), "%s", refusal.message)

static void finish(const char *job, uint32_t number, int exit_code)
{
    step_finish(scenario->leader.model, step_find(scenario_job(job), 0, number),
                &(struct task_status){REASON_EXITED, exit_code});
}

/* "running:0=2,1=1 pending", with the processes of each member. They are the follower's, so they went by records. */
static char *describe(const char *name)
{
    PLAY("wait 0");
    GString *text = g_string_new(NULL);
    const struct job *job = job_find(scenario->follower.model, scenario_job(name)->id);
    for (struct step *step = step_from(job, 0, 0); step; step = step_from(job, step->owner->index, step->number + 1)) {
        g_string_append_printf(text, "%s%s", text->len ? " " : "",
                               step->state == STEP_CANCELLED ? END_REASON_NAMES[step->outcome.reason]
                                                             : STEP_STATE_NAMES[step->state]);
        for (guint at = 0; step->state == STEP_RUNNING && at < step->members->len; at++) {
            const struct step_member *member = &g_array_index(step->members, struct step_member, at);
            g_string_append_printf(text, "%c%u=%u", at ? ',' : ':', member->index, member->processes);
        }
    }
    return g_string_free(text, FALSE);
}

#define EXPECT_STEPS(job, steps) SCENARIO_EXPECT(describe(job), steps)

Test(steps, processes_are_spread_as_evenly_as_the_room_allows_and_the_rest_wait_their_turn)
{
    PLAY("node n1 cpu=12", "submit job gang count=3 cpu=4");
    STEP("job", .processes = 3, .per_process = {1});
    STEP("job", .processes = 6, .least_members = 3, .per_process = {1});
    STEP("job", .processes = 2, .per_process = {2});
    STEP("job", .processes = 1, .per_process = {1});
    STEP("job", .processes = 12, .per_process = {1}, .overlaps = true);
    EXPECT_STEPS("job", "running:0=3 running:0=1,1=3,2=2 pending running:1=1 running:0=4,1=4,2=4");
    PLAY("restart");
    finish("job", 0, 3);
    EXPECT_STEPS("job", "failed running:0=1,1=3,2=2 running:0=1,2=1 running:1=1 running:0=4,1=4,2=4");
}

Test(steps, one_that_could_never_fit_is_refused_and_so_is_any_in_a_job_that_does_not_run)
{
    PLAY("node n1 cpu=4 gpu=2", "submit job gang count=2 cpu=2 gpu=1", "submit waits");
    cr_expect_null(TRY("job", 0, .processes = 5, .per_process = {1}));
    cr_expect_null(TRY("job", 0, .processes = 3, .least_members = 3));
    cr_expect_null(TRY("job", 0, .processes = 3, .most_members = 1, .per_process = {1}));
    cr_expect_null(TRY("job", 0, .processes = 1, .per_member = {[STEP_GPUS] = 2}));
    cr_expect_str_eq(refusal.code, "step_too_large");
    cr_expect_null(TRY("waits", 0, .processes = 1));
    PLAY("cancel job");
    cr_expect_null(TRY("job", 0, .processes = 1));
    cr_expect_str_eq(refusal.code, "not_running");
}

Test(steps, no_gpu_is_given_twice_and_an_exclusive_step_has_its_members_alone)
{
    PLAY("node n1 cpu=4 gpu=4", "submit other gpu=1", "submit job cpu=3 gpu=3");
    const struct step *one = TRY("job", 0, .processes = 2, .per_process = {1, 0, 1});
    const struct step *two = TRY("job", 0, .processes = 1, .per_process = {1, 0, 1});
    cr_expect_eq(g_array_index(one->members, struct step_member, 0).gpus ^
                     g_array_index(two->members, struct step_member, 0).gpus,
                 scenario_task("job", 0)->attempt->gpus);
    STEP("job", .processes = 1, .exclusive = true);
    finish("job", 0, 0);
    EXPECT_STEPS("job", "succeeded running:0=1 pending");
    finish("job", 1, 0);
    STEP("job", .processes = 1, .per_process = {1});
    EXPECT_STEPS("job", "succeeded succeeded running:0=1 pending");
}

Test(steps, each_task_of_a_sweep_has_its_own_which_end_with_its_attempt_and_are_numbered_on)
{
    PLAY("node n1 cpu=2", "submit job count=2");
    STEP("job", .processes = 1, .per_process = {1});
    STEP("job", .processes = 1, .per_process = {1});
    cr_expect_eq(TRY("job", 1, .processes = 1, .per_process = {1})->number, 0);
    PLAY("requeue job.0", "obey", "wait 20s");
    const struct step *again = TRY("job", 0, .processes = 1, .per_process = {1});
    cr_expect(again->number == 2 && again->attempt == 1);
    EXPECT_STEPS("job", "requeued requeued running:0=1 running:1=1");
}

Test(steps, a_silent_client_loses_its_step_but_not_to_a_failover_and_may_come_back)
{
    PLAY("node n1 cpu=1", "submit job");
    STEP("job", .processes = 1, .per_process = {1});
    STEP("job", .processes = 1, .per_process = {1});
    PLAY("wait 40s", "fail-over", "wait 40s");
    step_renew(scenario->leader.model, step_find(scenario_job("job"), 0, 1));
    EXPECT_STEPS("job", "running:0=1 pending");
    PLAY("wait 6s");
    EXPECT_STEPS("job", "lost running:0=1");
    step_renew(scenario->leader.model, step_find(scenario_job("job"), 0, 0));
    EXPECT_STEPS("job", "running:0=1 running:0=1");
}

Test(steps, a_repeated_request_makes_one_step)
{
    PLAY("node n1 cpu=1", "submit job");
    try_step("job", 0, (struct step_spec){.key = 7, .request.processes = 1});
    PLAY("wait 0", "fail-over");
    try_step("job", 0, (struct step_spec){.key = 7, .request.processes = 1});
    EXPECT_STEPS("job", "running:0=1");
}

Test(steps, they_count_in_the_quota_are_bounded_and_go_with_their_job)
{
    PLAY("retain time=1h", "node n1 cpu=1", "submit job");
    const struct quota *quota = scenario_job("job")->account->quota;
    int64_t before = quota->active_bytes;
    for (uint32_t number = 0; number < STEPS_KEPT + 2; number++) {
        STEP("job", .processes = 1);
        finish("job", number, 0);
    }
    cr_expect_eq(quota->active_bytes - before, STEPS_KEPT * step_bytes("step", 1));
    cr_expect_eq(step_from(scenario_job("job"), 0, 0)->number, 2);
    cr_expect(try_step("job", 0, (struct step_spec){.request.processes = 1, .no_room = &refusal}));
    cr_expect_eq(quota->active_bytes - before, STEPS_KEPT * step_bytes("step", 1));
    PLAY("end job");
    cr_expect_eq(g_tree_nnodes(scenario->store[RECORD_STEP]), STEPS_KEPT);
    model_advance(scenario->leader.model, &(struct retention){0, 0}, 100);
    world_commit(scenario);
    PLAY("restart", "wait 1h");
    cr_expect_eq(g_tree_nnodes(scenario->store[RECORD_STEP]) + g_tree_nnodes(scenario->store[RECORD_JOB]), 0);
}
