/* Measures an attempt's memory by reading /proc now and then: often at first, so that a short task is seen too. It
 * notes the processes' time on the way, as that of one which outlives its parent would else be lost. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct memory_sampler {
    int64_t peak_bytes, peak_estimate_bytes;
    int64_t period_ms, due_ms;
    int64_t cpu_ms, reaped_cpu_ms; /* of all its processes so far; of those that the keeper has reaped */
    GSList *other_roots;           /* the caller's: the pids of processes that count too, with their descendants */
};

struct memory_sampler memory_sampler_start(int64_t now_ms);
/* Measures the process and its descendants, and sets when the next sample is due. False if they are over the limit,
 * of which 0 means none. */
bool memory_sampler_sample(struct memory_sampler *sampler, pid_t root, int64_t limit_bytes);
/* Takes in the kernel's own figure for the largest single process, from wait4(). */
void memory_sampler_finish(struct memory_sampler *sampler, int64_t largest_process_bytes);
/* Takes in the time of a process that the keeper has reaped, with that of the descendants which it had reaped. */
void memory_sampler_count_reaped(struct memory_sampler *sampler, int64_t cpu_ms);
/* Out of turn: notes the time, and returns the memory that is held now. */
int64_t memory_sampler_read(struct memory_sampler *sampler, pid_t root);
