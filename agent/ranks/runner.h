/* The runner of a step's ranks on one member: a process that the keeper starts beside the task, and so with its
 * account, limits and image. It has no more rights than the ranks. Its client speaks to it as protocol/ranks.h says.
 *
 *      lines.h         output in whole lines           environment.h   a rank's variables
 *      rank.h          starting one rank               runner.h        the loop
 *
 * The keeper sends it SIGTERM when the task is to stop, and SIGUSR1 for the task's warning. */
#pragma once

#include <stdint.h>

/* What only the keeper knows. */
struct runner_settings {
    int stop_signal, warn_signal;
    uint64_t gpus; /* the member's devices, in the order of its CUDA_VISIBLE_DEVICES */
};

/* Returns an exit status once all the ranks have ended and their output has been passed on. */
int runner_run(const struct runner_settings *settings);
