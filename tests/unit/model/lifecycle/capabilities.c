#include <criterion/criterion.h>

#include "service/model/lifecycle/heartbeat.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/model.h"
#include "service/model/record/record.h"
#include "service/scheduler/scheduler.h"

static struct model *model;
static struct scheduler *scheduler;

static void begin(void)
{
    model = model_create(1000);
    model_lead(model, 1);
    scheduler = scheduler_create(model, NULL);
}

static void end(void)
{
    scheduler_destroy(scheduler);
    model_destroy(model);
}

TestSuite(capabilities, .init = begin, .fini = end, .timeout = 120);

static const struct resources ONE_CORE = {{[RESOURCE_CPU] = 1000}};
static const char *FRAMES[] = {"log_frames", NULL}, *BOTH[] = {"gang_hostfile", "log_frames", NULL},
                  *NOTHING[] = {NULL};

static struct node *beat(struct heartbeat heartbeat)
{
    heartbeat.sequence = -1;
    return heartbeat_apply(model, &heartbeat, 60000);
}

static struct job *submit_needing_frames(void)
{
    struct constraint need = {LABEL_CAPABILITY, CONSTRAINT_IN, FRAMES};
    return job_submit(
        model, &(struct job_spec){
                   queue_find(model, "default"), "ann", ONE_CORE, &need, 1, job_settings_default(), {.name = "new"}});
}

Test(capabilities, a_row_needs_its_capability_only_where_its_field_is_given)
{
    struct sample {
        int32_t mask;
        const char *image;
    };
    static struct field_index indexes[FIELD_PARTS_MAX];
    const struct field_table table = {
        (const struct field[]){
            {"mask", FIELD_INTEGER, FIELD_AT(0, 1, struct sample, mask), .initial = 022, .needs = CAPABILITY_BIT(0)},
            {"image", FIELD_TEXT, FIELD_AT(0, 2, struct sample, image), .needs = CAPABILITY_BIT(1)},
            {NULL},
        },
        indexes};
    cr_assert_eq(fields_needs(&table, 0, &(struct sample){022, NULL}), 0);
    cr_assert_eq(fields_needs(&table, 0, &(struct sample){0, NULL}), CAPABILITY_BIT(0));
    cr_assert_eq(fields_needs(&table, 0, &(struct sample){022, "debian"}), CAPABILITY_BIT(1));
}

Test(capabilities, a_job_waits_for_a_node_that_has_what_it_needs_and_says_so)
{
    beat((struct heartbeat){"old", &ONE_CORE});
    struct job *job = submit_needing_frames();
    scheduler_round(scheduler, SIZE_MAX);
    struct why why = scheduler_why(scheduler, job);
    cr_assert_eq(why.reason, WHY_NO_FIT);
    cr_assert(strstr(why.message, "1 with an agent or keeper too old"), "%s", why.message);

    struct node *node = beat((struct heartbeat){"old", &ONE_CORE, .capabilities = BOTH});
    scheduler_round(scheduler, SIZE_MAX);
    cr_assert_eq(node->attempt_count, 1);
}

Test(capabilities, they_outlast_a_change_of_labels_but_not_a_description_without_them)
{
    struct label rack = {.name = "rack", .values = (const char *[]){"r1", NULL}};
    struct node *node = beat((struct heartbeat){"n1", &ONE_CORE, .capabilities = FRAMES});
    beat((struct heartbeat){"n1", .has_labels = true, .labels = &rack, .label_count = 1});
    cr_assert_not_null(labels_find(node->labels, LABEL_CAPABILITY));
    beat((struct heartbeat){"n1", &ONE_CORE});
    cr_assert(!labels_find(node->labels, LABEL_CAPABILITY) && labels_find(node->labels, "rack"));
}

Test(capabilities, an_agent_that_was_downgraded_after_the_placement_gets_no_order)
{
    struct node *node = beat((struct heartbeat){"n1", &ONE_CORE, .capabilities = FRAMES});
    struct job *job = submit_needing_frames();
    scheduler_round(scheduler, SIZE_MAX);
    struct heartbeat older = {"n1", &ONE_CORE};
    beat(older);
    cr_assert_null(heartbeat_orders(model, node, &older).start);
    beat((struct heartbeat){"n1", .running = NOTHING});
    cr_assert(node->attempt_count == 0 && job->ready == 1);
}
