/* A workload and a cluster, read from public trace formats. */
#pragma once

#include "base/codec.h"
#include "base/error.h"

struct trace_job {
    const char *name, *user;
    int64_t submit_ms, run_ms;
    int64_t limit_ms; /* INT64_MAX: none */
    int64_t cpu_milli, memory_mib, gpu_milli;
    const char *models; /* of GPU, separated by |; NULL for any */
};

struct trace_node {
    const char *name, *model;
    int64_t cpu_milli, memory_mib, gpus;
};

enum trace_flaw { FLAW_NEVER_RAN, FLAW_NO_SIZE, FLAW_NO_SUBMIT_TIME, FLAW_COUNT };
extern const char *const TRACE_FLAW_NAMES[];

struct trace {
    GArray *jobs, *nodes;
    uint64_t unusable[FLAW_COUNT]; /* jobs that are well-formed but were left out */
    GStringChunk *texts;
};

struct trace trace_create(void);
void trace_release(struct trace *trace);
const char *trace_keep(struct trace *trace, const char *text);

/* The readers add to the trace. A failure names the line. */

/* The Standard Workload Format. A job runs for its logged time, or until its limit. */
bool trace_read_swf(struct trace *trace, struct bytes text, struct error *error);
/* Alibaba's openb lists. A pod's user is its `qos`. Without `timed`, pods that never ran are kept, and have no times.
 */
bool trace_read_openb_nodes(struct trace *trace, struct bytes text, struct error *error);
bool trace_read_openb_pods(struct trace *trace, struct bytes text, bool timed, struct error *error);

/* Fails if there is no job, and says why those that were read are unusable. */
bool trace_check_jobs(const struct trace *trace, struct error *error);

/* Shuffles the jobs, and adds random copies or drops the last, until they ask for that much of the nodes' GPUs. */
bool trace_inflate(struct trace *trace, int64_t percent, uint32_t seed, struct error *error);

/* For the readers: calls `take` with each line that is not blank, without its ending or a byte-order mark. */
typedef bool trace_line_taker(void *context, char *line, struct error *error);
bool trace_each_line(struct bytes text, trace_line_taker *take, void *context, struct error *error);
/* A finite number of at most `most`; the error names `what`. */
bool trace_number(const char *text, const char *what, double most, double *number, struct error *error);

/* The latest time that a trace may hold: some three centuries. */
#define TRACE_SECONDS_MAX 1e10
