/* Records as another release, or a damaged store, might hand them over. */
#include <string.h>

#include "service/model/model.h"
#include "unit/scenario.h"

SCENARIO_SUITE(records);

struct sample {
    enum record_kind kind;
    char *key;
    GString *value;
};

static void release_sample(gpointer pointer)
{
    struct sample *sample = pointer;
    g_free(sample->key);
    g_string_free(sample->value, TRUE);
}

static void collect(void *context, const struct record *record)
{
    struct sample sample = {record->kind, g_strndup(record->key.data, record->key.length),
                            g_string_new_len(record->value.data, (gssize)record->value.length)};
    g_array_append_val(context, sample);
}

static GArray *samples_of(struct model *model)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
    g_array_set_clear_func(samples, release_sample);
    record_each(model, collect, samples);
    return samples;
}

static GArray *samples_of_a_busy_cluster(void)
{
    PLAY("queue root preempt_after=0 reserve_after=0", "queue lab min.cpu=2 max=90% user.weight.bob=2 user.factor=2");
    PLAY("node n1 cpu=4 gpu=2 fpga=1 @rack=r1 @jvm=17,21", "submit low count=4 gpu=0.5 retries=1 @rack=r1 @host<9");
    PLAY("end low.0 exit=1", "wait 1s", "submit owner queue=lab cpu=2 script=x", "submit large cpu=4 time_limit=1h");
    return samples_of(scenario->leader.model);
}

static bool apply(struct model *model, const struct sample *sample, struct bytes value, struct error *error)
{
    return record_apply(model, &(struct record){sample->kind, {sample->key, strlen(sample->key)}, value}, error);
}

/* Loads the samples before `changed`, and then that one with another value. */
static bool load_with(const GArray *samples, guint changed, struct bytes value, struct error *error)
{
    struct model *model = model_create(scenario_now_ms());
    const struct sample *items = &g_array_index(samples, struct sample, 0);
    for (guint index = 0; index < changed; index++)
        cr_assert(apply(model, &items[index], bytes_of(items[index].value), error), "%s", error->message);
    bool loaded = apply(model, &items[changed], value, error);
    model_destroy(model);
    return loaded;
}

Test(records, fields_that_a_later_release_adds_are_skipped)
{
    g_autoptr(GArray) samples = samples_of_a_busy_cluster();
    struct model *model = model_create(scenario_now_ms());
    for (guint index = 0; index < samples->len; index++) {
        const struct sample *sample = &g_array_index(samples, struct sample, index);
        g_autoptr(GString) later = g_string_new_len(sample->value->str, (gssize)sample->value->len);
        codec_put_number(later, 900, -7);
        codec_put_text(later, 901, "added");
        struct error error;
        cr_assert(apply(model, sample, bytes_of(later), &error), "%s", error.message);
    }
    g_autoptr(GArray) loaded = samples_of(model);
    cr_assert_eq(loaded->len, samples->len);
    for (guint index = 0; index < samples->len; index++)
        cr_assert(g_string_equal(g_array_index(loaded, struct sample, index).value,
                                 g_array_index(samples, struct sample, index).value));
    model_destroy(model);
}

Test(records, a_record_of_a_later_version_is_refused_with_the_advice_to_upgrade)
{
    g_autoptr(GArray) samples = samples_of_a_busy_cluster();
    g_autoptr(GString) later = g_string_new(NULL);
    codec_put_number(later, 0, RECORD_VERSION_LATEST + 1);
    for (guint index = 0; index < samples->len; index++) {
        struct error error;
        cr_assert_not(load_with(samples, index, bytes_of(later), &error));
        cr_assert(strstr(error.message, "upgrade Berth"), "%s", error.message);
    }
}

Test(records, a_record_cut_inside_a_field_is_refused_as_damaged)
{
    g_autoptr(GArray) samples = samples_of_a_busy_cluster();
    for (guint index = 0; index < samples->len; index++) {
        struct bytes cut = bytes_of(g_array_index(samples, struct sample, index).value);
        cut.length--;
        struct error error;
        cr_assert_not(load_with(samples, index, cut, &error), "%s", g_array_index(samples, struct sample, index).key);
        cr_assert(strstr(error.message, "damaged"), "%s", error.message);
    }
}

Test(records, any_one_wrong_byte_gives_a_model_or_an_error_that_names_the_record)
{
    g_autoptr(GArray) samples = samples_of_a_busy_cluster();
    for (guint index = 0; index < samples->len; index++) {
        const struct sample *sample = &g_array_index(samples, struct sample, index);
        for (size_t at = 0; at < sample->value->len; at++) {
            g_autofree char *bytes = g_memdup2(sample->value->str, sample->value->len);
            bytes[at] = (char)(bytes[at] ^ 1 << at % 8);
            struct error error;
            if (!load_with(samples, index, (struct bytes){bytes, sample->value->len}, &error))
                cr_assert(strstr(error.message, sample->key), "%s", error.message);
        }
    }
}

Test(records, a_task_whose_job_is_missing_is_refused)
{
    g_autoptr(GArray) samples = samples_of_a_busy_cluster();
    const struct sample *task = &g_array_index(samples, struct sample, 0);
    while (task->kind != RECORD_TASK)
        task++;
    struct model *model = model_create(scenario_now_ms());
    struct error error;
    cr_assert_not(apply(model, task, bytes_of(task->value), &error));
    model_destroy(model);
}

Test(records, tasks_that_never_ran_have_no_record_even_once_cancelled)
{
    PLAY("node n1 cpu=2", "submit job count=1000", "cancel job", "obey");
    cr_assert_eq(g_tree_nnodes(scenario->store[RECORD_TASK]), 2);
    cr_assert_eq(job_counts(scenario_job("job")).cancelled, 1000);
}

Test(records, the_default_queue_stays_deleted_after_a_restart)
{
    PLAY("delete-queue default", "restart");
    cr_assert_null(queue_find(scenario->leader.model, "default"));
}

Test(records, a_queue_deleted_in_the_commit_that_ends_its_last_jobs_leaves_nothing_in_a_followers_totals)
{
    PLAY("queue root reserve_after=0", "queue default.lab", "node n1 cpu=2", "submit runs queue=default.lab");
    PLAY("submit waits queue=default.lab cpu=2");
    PLAY("cancel waits; end runs; delete-queue default.lab; delete-queue default", "fail-over");
    cr_assert_eq(queue_demand(scenario->leader.model->root, RESOURCE_CPU), 0);
    PLAY("queue default", "submit next cpu=2");
    EXPECT_RUNNING("next=1");
}

Test(records, what_is_deleted_and_made_again_in_one_commit_is_kept)
{
    PLAY("queue lab weight=2", "delete-queue lab; queue lab weight=3", "restart");
    cr_assert_eq(queue_find(scenario->leader.model, "lab")->settings.weight, 3);
}

/* A damaged record may delete a queue that has jobs, and the scheduler walks up from a queue as far as its depth. */
Test(records, a_deleted_queue_has_no_depth_to_walk_up)
{
    PLAY("submit job", "cancel job", "delete-queue default");
    const struct queue *queue = scenario_job("job")->account->queue;
    cr_assert_null(queue->parent);
    cr_assert_eq(queue->depth, 0);
}

static void apply_but_for_queues(void *model, const struct record *record)
{
    if (record->kind != RECORD_QUEUE)
        cr_expect_eq(record_apply(model, record, &(struct error){0}), record->kind != RECORD_RESERVATION);
}

Test(records, a_reservation_in_a_queue_that_is_not_there_is_refused)
{
    PLAY("queue lab reserve_after=0", "node n1 cpu=1", "submit first queue=lab", "submit second queue=lab");
    EXPECT_RESERVED("second:waiting:n1=1");
    struct model *model = model_create(scenario->leader.model->now_ms);
    record_each(scenario->leader.model, apply_but_for_queues, model);
    model_destroy(model);
}
