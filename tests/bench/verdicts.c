/* Apache Aurora's scheduling benchmarks: one production task meets a cluster that is nearly or wholly full. */
#include <stdio.h>

#include "bench/stage.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/model.h"

enum { SAMPLES = 15 };

struct scene {
    const char *title;
    unsigned hosts, fillers;
    enum tier filler_tier;
    int64_t cores;
    struct constraint constraint;
    bool evicts;
};

static const struct scene SCENES[] = {
    {"32 cores", 1000, 900, TIER_PRODUCTION, 32},
    {"a missing label value", 1000, 900, TIER_PRODUCTION, 1, {"rack", CONSTRAINT_IN, (const char *[]){"none", NULL}}},
    {"a host limit of 0", 1000, 900, TIER_PRODUCTION, 1, {"host", CONSTRAINT_LIMIT}},
    {"the same, to the preemptor", 10000, 10000, TIER_PREEMPTIBLE, 1, {"host", CONSTRAINT_LIMIT}},
    {"a victim on every host", 10000, 10000, TIER_PREEMPTIBLE, 4, .evicts = true},
};

/* Each filler is a job of its own, and none is as old as another. */
static struct stage set_up(const struct scene *scene, unsigned workers, unsigned fillers_a_host)
{
    struct stage stage = stage_create(workers);
    struct queue_settings settings = queue_settings_default();
    settings.min = (struct bound_setting){RESOURCE_BIT(RESOURCE_CPU), .amounts = stage_amounts(1000000, 0, 0)};
    settings.inheritable.preempt_after_ms = 0;
    stage_put_queue(&stage, "default", &settings);
    stage_add_nodes(&stage, scene->hosts, stage_amounts(8, 16, 256));
    struct job_spec filler = stage_spec(&stage, stage_amounts(6, 8, 128), fillers_a_host);
    for (int kind = 0; kind < RESOURCE_GPU && fillers_a_host > 1; kind++)
        filler.resources.amount[kind] = stage_amounts(8, 16, 256).amount[kind] / fillers_a_host;
    filler.settings.tier = scene->filler_tier;
    for (unsigned count = 0; count < scene->fillers; count++) {
        job_submit(stage.model, &filler);
        stage_settle(&stage);
        model_set_time(stage.model, stage.model->now_ms + 1);
    }
    stage_tidy(&stage);
    return stage;
}

/* Each sample asks for another amount of memory, so its candidate cache is new. */
static struct job *submit(struct stage *stage, const struct scene *scene, int sample)
{
    struct job_spec spec = stage_spec(stage, stage_amounts(scene->cores, 1, 1), 1);
    spec.resources.amount[RESOURCE_MEMORY] += sample;
    spec.settings.tier = TIER_PRODUCTION;
    spec.constraints = &scene->constraint;
    spec.constraint_count = scene->constraint.label != NULL;
    return job_submit(stage->model, &spec);
}

/* Takes victims in their order until the task fits. Returns the work that they lose, or -1. */
static double price_plainly(const struct census *census, const struct plain_job *job, struct plain_node *host)
{
    double work = 0;
    bool fits = false;
    PLAIN_EACH(claim, host->claims, host->claim_count) {
        if (fits || claim->kind != CLAIM_RUNNING || !plain_has_ground(census, job, claim, false))
            continue;
        plain_mark(claim, CLAIM_STOPPING);
        work += (double)(census->now_ms - claim->attempt->assigned_at_ms);
        fits = plain_could_hold(census, job, STANCE_PREEMPTING, &(struct plain_place){host}, 1);
    }
    PLAIN_EACH(claim, host->claims, host->claim_count)
        if (claim->kind == CLAIM_STOPPING)
            plain_mark(claim, CLAIM_RUNNING);
    return fits ? work : -1;
}

/* The node on which the plain scheduler would evict, or NULL. */
static const struct node *decide_plainly(struct model *model, const struct job *waiting)
{
    struct census *census = census_take(model);
    const struct plain_job *job = census_job(census, waiting);
    const struct node *best = NULL;
    double least = 0;
    if (!plain_next(census).job && !plain_limit_reached(census, job, STANCE_PREEMPTING)) {
        PLAIN_EACH(host, census->nodes, census->node_count) {
            double work = price_plainly(census, job, host);
            if (work >= 0 && (!best || work < least)) {
                best = host->node;
                least = work;
            }
        }
    }
    census_free(census);
    return best;
}

static double time_verdict(struct stage *stage, const struct scene *scene, int sample, struct job **job)
{
    double began = stage_clock_us();
    *job = submit(stage, scene, sample);
    stage_settle(stage);
    double took = stage_clock_us() - began;
    if (job_live(*job) > 0 || (reservation_tasks(*job, RESERVATION_PREEMPTION) > 0) != scene->evicts)
        g_error("%s: the wrong verdict", scene->title);
    model_set_time(stage->model, stage->model->now_ms + 100); /* past the scheduler's rest between cycles */
    stage_settle(stage);
    model_set_time(stage->model, stage->model->now_ms + 100);
    return took;
}

static double time_plain_verdict(struct stage *stage, const struct scene *scene, int sample)
{
    struct job *job = submit(stage, scene, sample);
    double began = stage_clock_us();
    bool evicts = decide_plainly(stage->model, job) != NULL;
    double took = stage_clock_us() - began;
    if (evicts != scene->evicts)
        g_error("%s: the wrong plain verdict", scene->title);
    job_cancel(stage->model, job);
    stage_tidy(stage);
    return took;
}

static void run_scene(const struct scene *scene)
{
    struct stage stage = set_up(scene, 0, 1);
    double plain[SAMPLES], first[SAMPLES], repeated[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++)
        plain[sample] = time_plain_verdict(&stage, scene, sample);
    for (int sample = 0; sample < SAMPLES; sample++) {
        struct job *jobs[2];
        first[sample] = time_verdict(&stage, scene, SAMPLES + sample, &jobs[0]);
        repeated[sample] = time_verdict(&stage, scene, SAMPLES + sample, &jobs[1]);
        job_cancel(stage.model, jobs[0]);
        job_cancel(stage.model, jobs[1]);
        stage_tidy(&stage);
    }
    double plain_us = stage_median(plain, SAMPLES), first_us = stage_median(first, SAMPLES);
    printf("| %s | %u | %.0f | %.1f | %.1f | %.0f |\n", scene->title, scene->hosts, plain_us, first_us,
           stage_median(repeated, SAMPLES), plain_us / first_us);
    stage_destroy(&stage);
}

void bench_verdicts(void)
{
    puts("| The task asks for | Hosts | Plain, µs | First, µs | Repeated, µs | Plain ÷ first "
         "|\n|---|---|---|---|---|---|");
    for (size_t at = 0; at < G_N_ELEMENTS(SCENES); at++)
        run_scene(&SCENES[at]);
}

/* Four victims are needed on each host, so no bound rules a host out and all must be priced. */
void bench_workers(void)
{
    const struct scene scene = {"four victims on every host", 10000, 10000, TIER_PREEMPTIBLE, 4, .evicts = true};
    struct stage stages[] = {set_up(&scene, 0, 8), set_up(&scene, g_get_num_processors(), 8)};
    double took[2][SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
        for (int at = 0; at < 2; at++) {
            struct job *job;
            took[at][sample] = time_verdict(&stages[at], &scene, sample, &job);
            job_cancel(stages[at].model, job);
            stage_tidy(&stages[at]);
        }
    }
    double alone = stage_median(took[0], SAMPLES), shared = stage_median(took[1], SAMPLES);
    printf("Pricing 80,000 victims on 10,000 hosts: %.0f µs with 1 worker, %.0f µs with %u: %.2f times\n", alone,
           shared, g_get_num_processors(), alone / shared);
    stage_destroy(&stages[0]);
    stage_destroy(&stages[1]);
}
