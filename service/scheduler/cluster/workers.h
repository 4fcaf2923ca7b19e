/* Threads that the scheduler may borrow. */
#pragma once

/* Lends threads to large read-only searches. `run` calls work(argument, part) once for each part below `parts`, on any
 * threads including the caller's, and returns when all have returned. */
struct search_workers {
    void (*run)(void *context, void (*work)(void *argument, unsigned part), void *argument, unsigned parts);
    void *context;
    unsigned count;
};
