#include "bench/stage.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "oracle/world/workers.h"
#include "service/model/lifecycle/heartbeat.h"
#include "service/model/lifecycle/tasks.h"
#include "service/model/model.h"
#include "service/model/record/record.h"

struct stage stage_create(unsigned workers)
{
    struct stage stage = {model_create(1000)};
    if (workers > 0)
        stage.threads = threaded_workers_create(workers);
    stage.scheduler = scheduler_create(stage.model, workers > 0 ? &stage.threads : NULL);
    return stage;
}

void stage_destroy(struct stage *stage)
{
    scheduler_destroy(stage->scheduler);
    model_destroy(stage->model);
    if (stage->threads.run)
        threaded_workers_release(&stage->threads);
}

void stage_add_nodes(struct stage *stage, unsigned count, struct resources resources)
{
    for (unsigned added = 0; added < count; added++) {
        int number = g_tree_nnodes(stage->model->nodes);
        char name[32], rack[32];
        snprintf(name, sizeof name, "host%d", number);
        snprintf(rack, sizeof rack, "rack%d", number / 2);
        struct label label = {"rack", (const char *[]){rack, NULL}};
        heartbeat_apply(stage->model, &(struct heartbeat){name, &resources, true, &label, 1, .sequence = -1}, NEVER);
    }
}

struct queue *stage_put_queue(struct stage *stage, const char *path, const struct queue_settings *settings)
{
    struct error error;
    struct queue *queue = queue_put(stage->model, path, settings, &error);
    if (!queue)
        g_error("%s", error.message);
    return queue;
}

struct job_spec stage_spec(const struct stage *stage, struct resources resources, uint32_t count)
{
    struct job_spec spec = {.queue = queue_find(stage->model, "default"),
                            .user = "ada",
                            .resources = resources,
                            .settings = job_settings_default()};
    fields_init(&JOB_FIELDS, JOB_DETAILS, &spec.details);
    spec.settings.count = count;
    return spec;
}

struct resources stage_amounts(int64_t cores, int64_t memory_gib, int64_t disk_gib)
{
    return (struct resources){{cores * 1000, memory_gib * 1024, disk_gib * 1024}};
}

void stage_settle(struct stage *stage)
{
    while (scheduler_next_due_ms(stage->scheduler) <= stage->model->now_ms)
        scheduler_round(stage->scheduler, SIZE_MAX);
}

static void discard(void *context G_GNUC_UNUSED, const struct record *record G_GNUC_UNUSED)
{
}

void stage_discard_changes(struct stage *stage)
{
    changes_take(stage->model, discard, NULL);
}

void stage_tidy(struct stage *stage)
{
    struct model *model = stage->model;
    for (GTreeNode *entry = g_tree_node_first(model->nodes);
         entry && model->root->all.of[HOLDING_STOPPING].amount[RESOURCE_CPU] > 0; entry = g_tree_node_next(entry))
        LIST_EACH(struct attempt, attempt, &((struct node *)g_tree_node_value(entry))->attempts, on_node)
            if (attempt->stop_reason != REASON_NONE)
                attempt_end(model, attempt, &(struct task_status){attempt->stop_reason, NO_EXIT_CODE});
    for (int pause = 0; pause < 2; pause++) {
        stage_settle(stage);
        model_set_time(model, model->now_ms + 500);
    }
    stage_discard_changes(stage);
}

double stage_clock_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *one, const void *other)
{
    double first = *(const double *)one, second = *(const double *)other;
    return (first > second) - (first < second);
}

double stage_median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare);
    return samples[count / 2];
}
