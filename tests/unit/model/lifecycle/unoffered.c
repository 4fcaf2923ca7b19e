/* Places among the kinds of resource that only jobs hold, as in a store of an earlier release. */
#include <criterion/criterion.h>

#include "service/model/core/kinds.h"
#include "service/model/job/job.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/model.h"
#include "service/model/record/record.h"

TestSuite(unoffered, .timeout = 120);

static void ignore(void *context G_GNUC_UNUSED, const struct record *record G_GNUC_UNUSED)
{
}

Test(unoffered, a_new_leader_frees_the_places_over_several_commits_and_the_jobs_keep_their_amounts)
{
    struct model *model = model_create(1000000);
    struct job *jobs[RESOURCE_KINDS_MAX];
    for (int kind = RESOURCE_FIRST_CUSTOM; kind < RESOURCE_KINDS_MAX; kind++) {
        g_snprintf(model->kinds.name[kind], sizeof model->kinds.name[kind], "fgpa%d", kind);
        struct job_spec spec = {queue_find(model, "default"),
                                "ann",
                                {{1000}},
                                .settings = job_settings_default(),
                                .details.command.text = "true"};
        spec.resources.amount[kind] = kind;
        jobs[kind] = job_submit(model, &spec);
    }
    model->unoffered_walk_before = 0;

    model_lead(model, 1);
    const struct retention retention = {NEVER, UINT64_MAX};
    while (model_next_due_ms(model, &retention) != NEVER) {
        changes_take(model, ignore, NULL);
        model_advance(model, &retention, 5);
    }
    for (int kind = RESOURCE_FIRST_CUSTOM; kind < RESOURCE_KINDS_MAX; kind++) {
        g_autofree char *name = g_strdup_printf("fgpa%d", kind);
        cr_assert_str_empty(model->kinds.name[kind]);
        cr_assert_eq(jobs[kind]->request->unoffered_count, 1);
        cr_assert_str_eq(request_unoffered(jobs[kind]->request, 0)->label, name);
        cr_assert_eq(request_unoffered(jobs[kind]->request, 0)->limit, kind);
    }
    model_destroy(model);
}
