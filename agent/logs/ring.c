/* After the header lies a circle of cap + RING_APPEND_MAX bytes. An append writes its bytes and then the new end, so
 * the one in progress touches only the spare part of the circle. A reader therefore knows that what it has read was
 * whole if it is still within `cap` of the end afterwards. */
#include "agent/logs/ring.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#define MAGIC "berthlg1"

/* The numbers are little-endian. */
struct header {
    char magic[8];
    int64_t cap_bytes, end;
};

/* Where a range of the stream begins in the file, and how much of it lies before the circle wraps. */
static off_t locate(const struct ring *ring, int64_t offset, size_t *length)
{
    int64_t size = ring->cap_bytes + RING_APPEND_MAX;
    *length = (size_t)MIN((int64_t)*length, size - offset % size);
    return (off_t)sizeof(struct header) + offset % size;
}

static bool write_range(const struct ring *ring, int64_t offset, const char *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        size_t part = length - done;
        off_t place = locate(ring, offset + (int64_t)done, &part);
        ssize_t written = pwrite(ring->fd, data + done, part, place);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool ring_create(struct ring *ring, const char *path, int64_t cap_bytes)
{
    *ring = (struct ring){.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), .cap_bytes = cap_bytes};
    return ring->fd >= 0;
}

bool ring_append(struct ring *ring, const void *data, size_t length)
{
    g_assert(length <= RING_APPEND_MAX);
    int64_t end = ring->end + (int64_t)length;
    struct header header = {MAGIC, GINT64_TO_LE(ring->cap_bytes), GINT64_TO_LE(end)};
    if (!write_range(ring, ring->end, data, length) || pwrite(ring->fd, &header, sizeof header, 0) < 0)
        return false;
    ring->end = end;
    return true;
}

static bool read_header(const struct ring *ring, struct header *header)
{
    return pread(ring->fd, header, sizeof *header, 0) == sizeof *header &&
           memcmp(header->magic, MAGIC, sizeof header->magic) == 0;
}

/* A read may see half of a write, so the header counts only when it reads the same twice. */
static bool refresh(struct ring *ring)
{
    struct header header, again;
    do {
        if (!read_header(ring, &header) || !read_header(ring, &again))
            return false;
    } while (header.end != again.end);
    int64_t cap_bytes = GINT64_FROM_LE(header.cap_bytes), end = GINT64_FROM_LE(header.end);
    if (cap_bytes <= 0 || cap_bytes > INT64_MAX / 2 || end < 0 || end > INT64_MAX / 2)
        return false;
    ring->cap_bytes = cap_bytes;
    ring->end = end;
    return true;
}

struct ring ring_open(const char *path)
{
    struct ring ring = {.fd = open(path, O_RDONLY | O_CLOEXEC)};
    if (ring.fd >= 0 && !refresh(&ring))
        ring_close(&ring);
    return ring;
}

int64_t ring_start(const struct ring *ring)
{
    return MAX(ring->end - ring->cap_bytes, 0);
}

bool ring_read(struct ring *ring, int64_t offset, void *out, size_t length)
{
    for (size_t done = 0; done < length;) {
        size_t part = length - done;
        off_t place = locate(ring, offset + (int64_t)done, &part);
        ssize_t got = pread(ring->fd, (char *)out + done, part, place);
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return refresh(ring) && offset >= ring_start(ring);
}

void ring_close(struct ring *ring)
{
    if (ring->fd >= 0)
        close(ring->fd);
    ring->fd = -1;
}
