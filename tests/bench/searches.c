/* The searches that the compiler vectorises. */
#include "bench/stage.h"
#include "service/model/lifecycle/jobs.h"

enum { SAMPLES = 21 };

static double time_new_requests(struct stage *stage, struct resources resources)
{
    double took[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
        resources.amount[RESOURCE_CPU]++;
        struct job_spec spec = stage_spec(stage, resources, 1);
        job_submit(stage->model, &spec);
        double began = stage_clock_us();
        stage_settle(stage);
        took[sample] = stage_clock_us() - began;
    }
    stage_destroy(stage);
    return stage_median(took, SAMPLES);
}

/* Every node has the cores and the memory, and none the disk. */
double bench_scan_us(void)
{
    struct stage stage = stage_create(0);
    stage_add_nodes(&stage, 50000, stage_amounts(8, 16, 256));
    stage_tidy(&stage);
    return time_new_requests(&stage, stage_amounts(1, 1, 512));
}

/* No two nodes are in the same condition, and the request histogram is full. */
double bench_scoring_us(void)
{
    struct stage stage = stage_create(0);
    for (int node = 0; node < 2000; node++) {
        struct resources resources = stage_amounts(64, 256 + node, 0);
        resources.amount[RESOURCE_GPU] = INT64_C(8) * GPU_WHOLE;
        stage_add_nodes(&stage, 1, resources);
    }
    struct job_spec spec = stage_spec(&stage, stage_amounts(1, 1, 0), 1);
    spec.settings.held = true;
    for (int size = 0; size < 200; size++) {
        spec.resources = stage_amounts(1 + size % 20, 4 + size, 0);
        spec.resources.amount[RESOURCE_GPU] = INT64_C(250) << size % 5;
        job_submit(stage.model, &spec);
    }
    stage_tidy(&stage);
    return time_new_requests(&stage, spec.resources);
}
