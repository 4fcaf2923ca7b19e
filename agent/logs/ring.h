/* A file that keeps the newest `cap` bytes of an endless stream, for one writer and readers in other processes.
 * Offsets count from the start of the stream, whatever has been dropped since. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RING_APPEND_MAX = 64 * 1024 };

struct ring {
    int fd; /* -1 when closed */
    int64_t cap_bytes;
    int64_t end; /* as last seen, for a reader */
};

#define RING_CLOSED ((struct ring){.fd = -1})

/* These two leave errno set when they fail. A failed append adds nothing. */
bool ring_create(struct ring *ring, const char *path, int64_t cap_bytes);
bool ring_append(struct ring *ring, const void *data, size_t length);

/* A file that is absent or not a ring opens as an empty one. */
struct ring ring_open(const char *path);
/* The offset of the oldest byte that is kept. */
int64_t ring_start(const struct ring *ring);
/* Reads bytes that lie between the start and the end. False if they cannot be read, or if the writer has dropped any
 * of them meanwhile, in which case the start has moved past `offset`. */
bool ring_read(struct ring *ring, int64_t offset, void *out, size_t length);

void ring_close(struct ring *ring);
