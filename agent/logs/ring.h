/* A file that keeps an endless stream, for one writer and readers in other processes. It keeps all of the stream until
 * that outgrows its cap or is cut. From then on it keeps the start and the newest part, with one gap between them.
 * Offsets count from the start of the stream, whatever has been left out since. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RING_APPEND_MAX = 64 * 1024 };

/* A reader's copy is as it last saw the file. */
struct ring {
    int fd;             /* -1 when closed */
    int version;        /* of the file's format */
    int64_t head_bytes; /* room for the start of the stream */
    int64_t tail_bytes; /* room for its newest part */
    int64_t end;
    int64_t cut_from, cut_to; /* what ring_cut() has taken; before that, both are `head_bytes` */
};

#define RING_CLOSED ((struct ring){.fd = -1})

/* The offsets that are no longer kept. While there are none, `from` equals `to`. */
struct ring_gap {
    int64_t from, to;
};

/* These three leave errno set when they fail, and then change nothing that a reader sees. */
bool ring_create(struct ring *ring, const char *path, int64_t cap_bytes);
bool ring_append(struct ring *ring, const void *data, size_t length);
/* Widens the gap until `keep_bytes` are left, and gives the disk back the rest. What comes later is kept as before. */
bool ring_cut(struct ring *ring, int64_t keep_bytes);

/* `access` is O_RDONLY, or O_RDWR to cut it. A file that is absent or not a ring opens as an empty one. */
struct ring ring_open(const char *path, int access);
struct ring_gap ring_gap(const struct ring *ring);
int64_t ring_kept_bytes(const struct ring *ring);
/* Reads bytes that lie before the end and outside the gap. False if they cannot be read, or if the gap has meanwhile
 * grown over any of them, as ring_gap() then shows. */
bool ring_read(struct ring *ring, int64_t offset, void *out, size_t length);

void ring_close(struct ring *ring);
