/* A bar on stderr for bytes on their way, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Set the first two, and zero the rest. */
struct progress {
    const char *title;
    int64_t total_bytes;

    int64_t done_bytes, began_ms, drawn_ms;
    bool is_drawn;
};

void progress_add(struct progress *progress, size_t bytes);
/* Leaves the full bar on its line; or, after a failure, nothing. */
void progress_end(struct progress *progress, bool is_whole);
