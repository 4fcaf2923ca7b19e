/* Plays a trace through the real model and scheduler, on a virtual clock. Nodes never fail, and a task that is told to
 * stop does so at once and later starts again from its beginning. */
#pragma once

#include "cli/sim/trace.h"
#include "service/model/model.h"

/* Users whose name matches the glob. The first rule that matches applies; a user with none submits to `default`. */
struct replay_rule {
    const char *users;
    struct queue *queue;
    bool production;
};

struct replay_config {
    const struct replay_rule *rules;
    size_t rule_count;
    /* Offers the jobs in their order. One that fits stays for good, and one that does not is dropped. */
    bool fills;
    void (*progress)(void *context, size_t submitted, size_t total); /* may be NULL */
    void *context;
};

struct replay_outcome {
    const char *queue;        /* the model's */
    int64_t start_ms, end_ms; /* of the attempt that finished; -1 for a job that never got that far */
    uint32_t evictions;
};

/* The state from `at_ms` until the next sample. When filling, the clock counts the thousandths of a GPU offered. */
struct replay_sample {
    int64_t at_ms, cpu_milli, gpu_milli, waiting;
};

struct replay {
    const struct trace *trace;
    bool fills;
    struct resources capacity;
    struct replay_outcome *outcomes; /* one for each job of the trace */
    GArray *samples;
    char *why_stuck; /* names the last job that was left waiting for good, and the cause; NULL if none was */
};

/* A model for replay_run(), to which the caller may first add queues. */
struct model *replay_model(void);
/* Sorts the trace's jobs by submission. Both the trace and the model must outlive the result. */
bool replay_run(struct replay *replay, struct model *model, struct trace *trace, const struct replay_config *config,
                struct error *error);
void replay_release(struct replay *replay);
