/* The benchmarks of YARN's Capacity Scheduler and Fair Scheduler. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/stage.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/lifecycle/nodes.h"
#include "service/scheduler/order/share.h"

enum { SAMPLES = 9, PLAIN_SAMPLES = 3 };

static double time_plain_decision(struct model *model, bool places)
{
    double took[PLAIN_SAMPLES];
    size_t sample = 0;
    /* One sample is enough where it takes over a second. */
    for (; sample < PLAIN_SAMPLES && (sample == 0 || took[0] < 1e6); sample++) {
        double began = stage_clock_us();
        struct census *census = census_take(model);
        if ((plain_next(census).job != NULL) != places)
            g_error("the plain scheduler decides otherwise");
        census_free(census);
        took[sample] = stage_clock_us() - began;
    }
    return stage_median(took, sample);
}

/* A heartbeat that changes nothing never reaches the scheduler, so each update here changes the node. */
static void update_nodes_beside(unsigned blocked_jobs)
{
    enum { UPDATES = 5000 };
    struct stage stage = stage_create(0);
    struct queue_settings settings = queue_settings_default();
    settings.user_limit.present = true;
    settings.user_limit.max = (struct bound_setting){RESOURCE_BIT(RESOURCE_CPU), .amounts = stage_amounts(8, 0, 0)};
    settings.inheritable.reserve_after_ms = NEVER;
    stage_put_queue(&stage, "default", &settings);
    stage_add_nodes(&stage, 100, stage_amounts(8, 16, 256));
    for (unsigned job = 0; job < 8 + blocked_jobs; job++) {
        struct job_spec spec = stage_spec(&stage, stage_amounts(1, 1 + job % 4, 0), 1);
        job_submit(stage.model, &spec);
    }
    stage_tidy(&stage);

    struct node *node = node_find(stage.model, "host99");
    double took[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
        double began = stage_clock_us();
        for (int update = 0; update < UPDATES; update++) {
            node_update(stage.model, node, &(struct node){.disabled_gpus = (uint64_t)update % 2});
            stage_settle(&stage);
        }
        took[sample] = (stage_clock_us() - began) / UPDATES;
    }
    printf("| %u | %.1f | %.0f |\n", blocked_jobs, 1e6 / time_plain_decision(stage.model, false),
           1e6 / stage_median(took, SAMPLES));
    stage_destroy(&stage);
}

void bench_blocked_jobs(void)
{
    puts("| Blocked jobs | Plain, node updates a second | Tuned |\n|---|---|---|");
    for (unsigned jobs = 100; jobs <= 10000; jobs *= 10)
        update_nodes_beside(jobs);
}

static void compare_on(unsigned kinds)
{
    enum { KEYS = 256, ROUNDS = 200 };
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    static struct resources used[KEYS];
    static struct share_key keys[KEYS], fresh[2];
    struct resources total = {0};
    for (unsigned kind = 0; kind < kinds; kind++) {
        total.amount[kind] = 1000000;
        for (int key = 0; key < KEYS; key++)
            used[key].amount[kind] = g_rand_int_range(chance, 1, 1000000);
    }
    resource_set present = resources_present(&total);
    for (int key = 0; key < KEYS; key++)
        share_key_measure(&keys[key], POLICY_DRF, &used[key], 1, present, &total, 1);

    double took[2];
    unsigned firsts[2] = {0};
    for (int cached = 0; cached < 2; cached++) {
        double began = stage_clock_us();
        for (int pair = 0; pair < KEYS * ROUNDS; pair++) {
            int one = pair % KEYS, other = (one + 1 + pair / KEYS) % KEYS;
            for (int side = 0; side < 2 && !cached; side++)
                share_key_measure(&fresh[side], POLICY_DRF, &used[side ? other : one], 1, present, &total, 1);
            firsts[cached] += cached ? share_key_before(&keys[one], &keys[other]) : share_key_before(fresh, fresh + 1);
        }
        took[cached] = (stage_clock_us() - began) * 1000 / (KEYS * ROUNDS);
    }
    if (firsts[0] != firsts[1])
        g_error("cached keys compare otherwise");
    printf("| %u | %.1f | %.1f |\n", kinds, took[0], took[1]);
}

void bench_comparisons(void)
{
    puts("| Resources | A DRF comparison from usage, ns | From cached keys, ns |\n|---|---|---|");
    for (unsigned kinds = 2; kinds <= RESOURCE_KINDS_MAX; kinds *= 2)
        compare_on(kinds);
}

static struct stage queues_with_work(unsigned queues, unsigned tasks)
{
    struct stage stage = stage_create(0);
    stage_add_nodes(&stage, 4, stage_amounts(tasks, tasks, 0));
    for (unsigned number = 0; number < queues; number++) {
        g_autofree char *path = g_strdup_printf("q%u", number);
        struct queue_settings settings = queue_settings_default();
        settings.weight = 1 + number % 3;
        struct job_spec spec = stage_spec(&stage, stage_amounts(1 + number % 4, 1, 0), tasks / queues);
        spec.queue = stage_put_queue(&stage, path, &settings);
        job_submit(stage.model, &spec);
    }
    return stage;
}

static double place_among(unsigned queues, unsigned tasks)
{
    struct stage stage = queues_with_work(queues, tasks);
    double began = stage_clock_us();
    stage_settle(&stage);
    double took = (stage_clock_us() - began) / (double)stage.model->root->live_tasks;
    stage_destroy(&stage);
    return took;
}

void bench_queues(void)
{
    enum { TASKS = 100000 };
    puts("| Queues | Plain, µs a placement | Tuned |\n|---|---|---|");
    for (unsigned queues = 10; queues <= 10000; queues *= 10) {
        double took[PLAIN_SAMPLES];
        for (int sample = 0; sample < PLAIN_SAMPLES; sample++)
            took[sample] = place_among(queues, TASKS);
        struct stage stage = queues_with_work(queues, TASKS);
        printf("| %u | %.0f | %.2f |\n", queues, time_plain_decision(stage.model, true),
               stage_median(took, PLAIN_SAMPLES));
        stage_destroy(&stage);
    }
}

double bench_placement_us(void)
{
    double least = G_MAXDOUBLE;
    for (int sample = 0; sample < 40; sample++) {
        double took = place_among(100, 2000);
        least = MIN(least, took);
    }
    return least;
}
