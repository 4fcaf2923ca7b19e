/* A cluster for a benchmark to work on, and the clock that times it. */
#pragma once

#include "oracle/plain/plain.h"

struct stage {
    struct model *model;
    struct scheduler *scheduler;
    struct search_workers threads;
};

/* With 0 workers every search runs on the caller's thread. */
struct stage stage_create(unsigned workers);
void stage_destroy(struct stage *stage);

/* Two to a rack. */
void stage_add_nodes(struct stage *stage, unsigned count, struct resources resources);
struct queue *stage_put_queue(struct stage *stage, const char *path, const struct queue_settings *settings);
struct job_spec stage_spec(const struct stage *stage, struct resources resources, uint32_t count);
struct resources stage_amounts(int64_t cores, int64_t memory_gib, int64_t disk_gib);

/* Runs rounds until the scheduler has nothing to do at this instant. */
void stage_settle(struct stage *stage);
/* Drops the records that a server would commit. */
void stage_discard_changes(struct stage *stage);
/* Ends what was told to stop, lets a second pass, settles, and discards the changes. */
void stage_tidy(struct stage *stage);

double stage_clock_us(void);
/* Sorts the samples. */
double stage_median(double *samples, size_t count);

/* The benchmarks. Each prints a table. */
void bench_mixed(void);
void bench_mixed_large(void);
void bench_verdicts(void);
void bench_blocked_jobs(void);
void bench_comparisons(void);
void bench_queues(void);
void bench_workers(void);
/* These time one loop in this build, in microseconds, so that another build can be compared with it. */
double bench_placement_us(void);
double bench_scan_us(void);
double bench_scoring_us(void);
