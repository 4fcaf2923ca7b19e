/* The measure of the changes that wait for a commit. */
#include <criterion/criterion.h>

#include "service/model/job/job.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/model.h"
#include "service/model/record/record.h"
#include "service/model/user/schedule.h"

TestSuite(changes, .timeout = 120);

enum { SCRIPT_BYTES = 100000, NOW_MS = 1000000 };

static void add_size(void *total, const struct record *record)
{
    *(size_t *)total += record->value.length;
}

static size_t take_bytes(struct model *model)
{
    size_t total = 0;
    changes_take(model, add_size, &total);
    return total;
}

Test(changes, a_large_record_counts_by_its_size_once_however_often_it_changes)
{
    struct model *model = model_create(NOW_MS);
    g_autofree char *jobs = g_strnfill(SCRIPT_BYTES, 'x');
    struct schedule_settings settings = {"* * * * *", "UTC", jobs, .user = "ann"};
    for (int round = 0; round < 2; round++) {
        schedule_put(model, "nightly", &settings, NEVER);
        cr_expect_eq(changes_count(model), 1 + SCRIPT_BYTES / RECORD_UNIT_BYTES);
    }
    take_bytes(model);
    cr_expect_eq(changes_count(model), 0);
    model_destroy(model);
}

Test(changes, a_large_script_counts_for_every_job_and_is_written_for_the_first)
{
    struct model *model = model_create(NOW_MS);
    g_autofree char *script = g_strnfill(SCRIPT_BYTES, 'x');
    struct job_spec spec = {queue_find(model, "default"),
                            "ann",
                            {{1000}},
                            .settings = job_settings_default(),
                            .details.command.text = script};
    for (int round = 0; round < 2; round++) {
        job_submit(model, &spec);
        cr_expect_gt(changes_count(model), SCRIPT_BYTES / RECORD_UNIT_BYTES);
        cr_expect_eq(take_bytes(model) / SCRIPT_BYTES, round == 0);
    }
    model_destroy(model);
}

Test(changes, dependants_with_large_records_are_released_in_commits_that_are_bounded_in_bytes)
{
    enum { DEPENDANTS = 100, COMMIT = 200 };
    struct model *model = model_create(NOW_MS);
    g_autofree char *value = g_strnfill(SCRIPT_BYTES, 'x');
    struct constraint large = {"label", CONSTRAINT_IN, (const char *[]){value, NULL}};
    struct dependency after = {.on = ON_END};
    struct job_spec spec = {queue_find(model, "default"),
                            "ann",
                            {{1000}},
                            .settings = job_settings_default(),
                            .after = &after,
                            .constraints = &large,
                            .constraint_count = 1};
    struct job *first = job_submit(model, &spec);
    after.job = first->id;
    spec.after_count = 1;
    for (int i = 0; i < DEPENDANTS; i++)
        job_submit(model, &spec);
    take_bytes(model);

    job_cancel(model, first);
    const struct retention retention = {NEVER, UINT64_MAX};
    size_t total = 0;
    while (model_next_due_ms(model, &retention) != NEVER) {
        model_advance(model, &retention, COMMIT);
        size_t bytes = take_bytes(model);
        cr_assert_leq(bytes, COMMIT * RECORD_UNIT_BYTES + SCRIPT_BYTES);
        total += bytes;
    }
    cr_expect_gt(total, (size_t)DEPENDANTS * SCRIPT_BYTES);
    model_destroy(model);
}
