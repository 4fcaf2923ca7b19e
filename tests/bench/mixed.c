/* Where a scheduler lives: a full cluster with a long queue of unlike jobs. Tasks end at random, one at a time, and
 * each end is scheduled before the next. The model's clock follows the real one, so preemption and reserving take the
 * share of the time that they would in a server. */
#include <stdio.h>

#include "bench/stage.h"
#include "service/model/lifecycle/heartbeat.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/lifecycle/tasks.h"
#include "service/model/model.h"

enum { CORES = 32, ZONES = 8, WARM_UP_US = 2000000, RUN_US = 5000000 };

enum variety {
    ONE_ARRAY,
    UNLIKE,    /* in cores, memory, time limit, user and queue */
    CONTESTED, /* and with preemption and user limits */
    EVERYTHING /* and with gangs, constraints and GPU fractions */
};

static const char *const VARIETY_NAMES[] = {"one array", "unlike jobs", "with preemption and user limits",
                                            "and gangs, constraints and GPU fractions"};
static const char *const ZONE_NAMES[ZONES] = {"a", "b", "c", "d", "e", "f", "g", "h"};

struct load {
    struct stage stage;
    enum variety variety;
    GRand *chance;
    GPtrArray *nodes, *queues;
    int64_t began_ms;
    double began_us, longest_round_us;
};

static int64_t draw(struct load *load, int64_t below)
{
    return g_rand_int_range(load->chance, 0, (gint32)below);
}

static void add_node(struct load *load, unsigned number)
{
    g_autofree char *name = g_strdup_printf("host%u", number), *rack = g_strdup_printf("rack%u", number / 20);
    struct label labels[] = {{"rack", (const char *[]){rack, NULL}},
                             {"zone", (const char *[]){ZONE_NAMES[number / 20 % ZONES], NULL}}};
    struct resources resources = stage_amounts(CORES, 256, 0);
    if (load->variety == EVERYTHING && number % 4 == 0)
        resources.amount[RESOURCE_GPU] = INT64_C(4) * GPU_WHOLE;
    struct heartbeat beat = {name, &resources, true, labels, G_N_ELEMENTS(labels), .sequence = -1};
    g_ptr_array_add(load->nodes, heartbeat_apply(load->stage.model, &beat, NEVER));
}

/* Between them, the queues are guaranteed about half of the cores. */
static void add_queue(struct load *load, unsigned number)
{
    struct queue_settings settings = queue_settings_default();
    settings.min = (struct bound_setting){RESOURCE_BIT(RESOURCE_CPU), .amounts = stage_amounts(50, 0, 0)};
    settings.inheritable.reserve_after_ms = 1000;
    if (load->variety >= CONTESTED) {
        settings.inheritable.preempt_after_ms = 1000;
        settings.inheritable.share_threshold = 0.8;
        settings.user_limit.present = true;
        settings.user_limit.min_percent = 25;
        settings.user_limit.factor = 4;
    }
    g_autofree char *path = g_strdup_printf("q%u", number);
    g_ptr_array_add(load->queues, stage_put_queue(&load->stage, path, &settings));
}

/* A tenth of the jobs ask for a GPU or part of one, a tenth for a zone, and a hundredth are gangs across racks. */
static void complicate(struct load *load, struct job_spec *spec, struct constraint *constraint, const char **zone)
{
    static const int64_t GPUS[] = {250, 500, 1000, 2000};
    if (draw(load, 10) == 0)
        spec->resources.amount[RESOURCE_GPU] = GPUS[draw(load, G_N_ELEMENTS(GPUS))];
    int64_t lot = draw(load, 100);
    if (lot == 0) {
        spec->settings.gang = true;
        spec->settings.count = 4;
        *constraint = (struct constraint){"rack", CONSTRAINT_LIMIT, .limit = 2};
    } else if (lot <= 10) {
        *zone = ZONE_NAMES[draw(load, ZONES)];
        *constraint = (struct constraint){"zone", CONSTRAINT_IN, zone};
    }
    spec->constraints = constraint;
    spec->constraint_count = lot <= 10;
}

/* No two are alike: an account's jobs differ in memory, as `number` walks through the amounts. */
static void add_unlike_job(struct load *load, unsigned number)
{
    static const int64_t CPUS[] = {1, 2, 4, 8, CORES}, HOURS[] = {1, 4, 12, 24};
    unsigned users = 10 * load->queues->len, user = number % users;
    char name[32];
    snprintf(name, sizeof name, "user%u", user);
    struct job_spec spec =
        stage_spec(&load->stage, stage_amounts(CPUS[draw(load, G_N_ELEMENTS(CPUS))], 0, 0), draw(load, 2) ? 4 : 20);
    spec.resources.amount[RESOURCE_MEMORY] = 1000 + ((int64_t)user * 31 + (int64_t)(number / users) * 7919) % 15000;
    spec.settings.time_limit_ms = HOURS[draw(load, G_N_ELEMENTS(HOURS))] * 3600000;
    spec.queue = load->queues->pdata[user % load->queues->len];
    spec.user = name;
    struct constraint constraint;
    const char *zone[2] = {NULL};
    if (load->variety == EVERYTHING)
        complicate(load, &spec, &constraint, zone);
    job_submit(load->stage.model, &spec);
}

/* Runs the rounds that are due now. */
static void schedule(struct load *load)
{
    struct model *model = load->stage.model;
    double now_us = stage_clock_us();
    model_set_time(model, load->began_ms + (int64_t)((now_us - load->began_us) / 1000));
    while (scheduler_next_due_ms(load->stage.scheduler) <= model->now_ms) {
        scheduler_round(load->stage.scheduler, SIZE_MAX);
        double ended_us = stage_clock_us();
        load->longest_round_us = MAX(load->longest_round_us, ended_us - now_us);
        now_us = ended_us;
    }
    stage_discard_changes(&load->stage);
}

/* On a node at random: a task that was told to stop, or else the oldest. */
static bool end_a_task(struct load *load)
{
    struct node *node = load->nodes->pdata[draw(load, load->nodes->len)];
    struct attempt *chosen = NULL;
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        if (!chosen || attempt->stop_reason != REASON_NONE)
            chosen = attempt;
    if (chosen && chosen->stop_reason != REASON_NONE)
        attempt_end(load->stage.model, chosen, &(struct task_status){chosen->stop_reason, NO_EXIT_CODE});
    else if (chosen)
        attempt_end(load->stage.model, chosen, &(struct task_status){REASON_EXITED});
    return chosen != NULL;
}

/* Returns the microseconds for each end. It stops while most of the work still waits. */
static double churn(struct load *load, double for_us)
{
    int64_t ends = 0, most = load->stage.model->root->pending_tasks / 5;
    double began_us = stage_clock_us();
    while (ends < most && stage_clock_us() - began_us < for_us) {
        ends += end_a_task(load);
        schedule(load);
    }
    return (stage_clock_us() - began_us) / (double)ends;
}

static void measure(enum variety variety, unsigned nodes, unsigned jobs)
{
    struct load load = {stage_create(0), variety, g_rand_new_with_seed(1), g_ptr_array_new(), g_ptr_array_new()};
    struct model *model = load.stage.model;
    for (unsigned number = 0; number < nodes; number++)
        add_node(&load, number);
    if (variety == ONE_ARRAY) {
        struct job_spec spec = stage_spec(&load.stage, stage_amounts(4, 8, 0), JOB_COUNT_MAX);
        job_submit(model, &spec);
    } else {
        for (unsigned number = 0; number < nodes * 3 / 10; number++)
            add_queue(&load, number);
        for (unsigned number = 0; number < jobs; number++)
            add_unlike_job(&load, number);
    }

    load.began_ms = model->now_ms;
    load.began_us = stage_clock_us();
    /* The cluster fills, and then all the jobs pass the wait after which they may reserve and preempt. */
    schedule(&load);
    for (double filled_us = stage_clock_us(); stage_clock_us() - filled_us < WARM_UP_US;)
        schedule(&load);
    double end_us = churn(&load, RUN_US);
    double used = (double)model->root->all.of[HOLDING_USED].amount[RESOURCE_CPU] / (1000.0 * CORES * nodes);
    printf("| %s | %u | %u | %.1f | %.1f | %.1f%% |\n", VARIETY_NAMES[variety], nodes, jobs, end_us,
           load.longest_round_us / 1000, 100 * used);

    stage_destroy(&load.stage);
    g_ptr_array_unref(load.nodes);
    g_ptr_array_unref(load.queues);
    g_rand_free(load.chance);
}

static void measure_all(unsigned nodes, unsigned jobs)
{
    puts("| Work | Nodes | Jobs | µs for each end | Longest round, ms | Cores in use |\n|---|---|---|---|---|---|");
    for (enum variety variety = ONE_ARRAY; variety <= EVERYTHING; variety++)
        measure(variety, nodes, variety == ONE_ARRAY ? 1 : jobs);
}

void bench_mixed(void)
{
    measure_all(1000, 15000);
}

void bench_mixed_large(void)
{
    measure_all(10000, 1000000);
}
