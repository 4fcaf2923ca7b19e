/*     header | head: the first head_bytes | circle of tail_bytes + RING_APPEND_MAX
 *
 * Under a cap that is never reached the circle never wraps, and the file is simply the stream after a header.
 *
 * An append writes its bytes and then the new end, so the one in progress touches only the spare part of the circle.
 * A cut writes the new gap and then punches a hole there. A reader therefore knows that what it has read was whole if
 * it is still outside the gap afterwards.
 *
 * A file of version 1 has no head and cannot be cut: its header stops after `end`. */
#include "agent/logs/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#define MAGIC "berthlg"

enum { VERSION = 2, HEAD_BYTES_MAX = 16 << 20 };

/* The numbers are little-endian. */
struct header {
    char magic[sizeof MAGIC - 1];
    char version; /* a digit */
    int64_t tail_bytes, end;
    int64_t head_bytes, cut_from, cut_to;
};

static size_t header_size(int version)
{
    return version == 1 ? offsetof(struct header, head_bytes) : sizeof(struct header);
}

/* The start shows how a task was set up, which takes little. The newest part shows how it went. */
static int64_t head_share(int64_t keep_bytes)
{
    return MIN(keep_bytes / 4, HEAD_BYTES_MAX);
}

static int64_t circle_bytes(const struct ring *ring)
{
    return ring->tail_bytes + RING_APPEND_MAX;
}

/* Where a range of the stream begins in the file, and how much of it lies there in one piece. */
static off_t locate(const struct ring *ring, int64_t offset, int64_t *length)
{
    bool is_in_head = offset < ring->head_bytes;
    int64_t place = is_in_head ? offset : ring->head_bytes + (offset - ring->head_bytes) % circle_bytes(ring);
    *length = MIN(*length, ring->head_bytes + (is_in_head ? 0 : circle_bytes(ring)) - place);
    return (off_t)header_size(ring->version) + place;
}

static bool write_range(const struct ring *ring, int64_t offset, const char *data, int64_t length)
{
    for (int64_t done = 0; done < length;) {
        int64_t part = length - done;
        off_t place = locate(ring, offset + done, &part);
        ssize_t written = pwrite(ring->fd, data + done, (size_t)part, place);
        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

/* Writes the header of `changed`, which then replaces `ring`. */
static bool commit(struct ring *ring, const struct ring *changed)
{
    struct header header = {.magic = MAGIC,
                            .version = '0' + VERSION,
                            .tail_bytes = GINT64_TO_LE(changed->tail_bytes),
                            .end = GINT64_TO_LE(changed->end),
                            .head_bytes = GINT64_TO_LE(changed->head_bytes),
                            .cut_from = GINT64_TO_LE(changed->cut_from),
                            .cut_to = GINT64_TO_LE(changed->cut_to)};
    if (pwrite(ring->fd, &header, sizeof header, 0) < 0)
        return false;
    *ring = *changed;
    return true;
}

bool ring_create(struct ring *ring, const char *path, int64_t cap_bytes)
{
    int64_t head_bytes = head_share(cap_bytes);
    *ring = (struct ring){.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                          .version = VERSION,
                          .head_bytes = head_bytes,
                          .tail_bytes = cap_bytes - head_bytes,
                          .cut_from = head_bytes,
                          .cut_to = head_bytes};
    return ring->fd >= 0;
}

bool ring_append(struct ring *ring, const void *data, size_t length)
{
    g_assert(length <= RING_APPEND_MAX);
    struct ring longer = *ring;
    longer.end += (int64_t)length;
    return write_range(ring, ring->end, data, (int64_t)length) && commit(ring, &longer);
}

static bool punch_hole(const struct ring *ring, off_t place, int64_t length)
{
    return fallocate(ring->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, place, length) == 0;
}

static void punch_range(const struct ring *ring, int64_t from, int64_t to)
{
    for (int64_t part; (part = to - from) > 0; from += part) {
        off_t place = locate(ring, from, &part);
        punch_hole(ring, place, part);
    }
}

/* Some file systems make no holes. Trying one past the end finds that out before any output is given up. */
static bool can_punch_holes(const struct ring *ring)
{
    return punch_hole(ring, lseek(ring->fd, 0, SEEK_END), 1);
}

bool ring_cut(struct ring *ring, int64_t keep_bytes)
{
    if (ring_kept_bytes(ring) <= keep_bytes)
        return true;
    errno = ENOTSUP;
    if (ring->version != VERSION || !can_punch_holes(ring))
        return false;
    struct ring cut = *ring;
    cut.cut_from = MIN(ring->cut_from, head_share(keep_bytes));
    cut.cut_to = ring->end - (keep_bytes - cut.cut_from);
    if (ring_gap(ring).from < ring_gap(ring).to)
        cut.cut_to = MAX(cut.cut_to, ring_gap(ring).to);
    if (!commit(ring, &cut))
        return false;
    punch_range(ring, ring->cut_from, MIN(ring->cut_to, ring->head_bytes));
    punch_range(ring, MAX(ring->head_bytes, ring->end - circle_bytes(ring)), ring->cut_to);
    return true;
}

static bool read_header(const struct ring *ring, struct header *header)
{
    *header = (struct header){0};
    ssize_t length = pread(ring->fd, header, sizeof *header, 0);
    int version = header->version - '0';
    if (version == 1)
        header->head_bytes = header->cut_from = header->cut_to = 0;
    return version >= 1 && version <= VERSION && length >= (ssize_t)header_size(version) &&
           memcmp(header->magic, MAGIC, sizeof header->magic) == 0;
}

static bool is_sound(const struct ring *ring)
{
    const int64_t numbers[] = {ring->head_bytes, ring->tail_bytes, ring->end, ring->cut_from, ring->cut_to};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (numbers[i] < 0 || numbers[i] > INT64_MAX / 4)
            return false;
    return ring->tail_bytes > 0 && ring->cut_from <= ring->cut_to;
}

/* A read may see half of a write, so the header counts only when it reads the same twice. */
static bool refresh(struct ring *ring)
{
    struct header header, again;
    do {
        if (!read_header(ring, &header) || !read_header(ring, &again))
            return false;
    } while (memcmp(&header, &again, sizeof header) != 0);
    struct ring seen = {.fd = ring->fd,
                        .version = header.version - '0',
                        .head_bytes = GINT64_FROM_LE(header.head_bytes),
                        .tail_bytes = GINT64_FROM_LE(header.tail_bytes),
                        .end = GINT64_FROM_LE(header.end),
                        .cut_from = GINT64_FROM_LE(header.cut_from),
                        .cut_to = GINT64_FROM_LE(header.cut_to)};
    if (!is_sound(&seen))
        return false;
    *ring = seen;
    return true;
}

struct ring ring_open(const char *path, int access)
{
    struct ring ring = {.fd = open(path, access | O_CLOEXEC)};
    if (ring.fd >= 0 && !refresh(&ring))
        ring_close(&ring);
    return ring;
}

struct ring_gap ring_gap(const struct ring *ring)
{
    return (struct ring_gap){ring->cut_from, MAX(ring->cut_to, ring->end - ring->tail_bytes)};
}

int64_t ring_kept_bytes(const struct ring *ring)
{
    struct ring_gap gap = ring_gap(ring);
    return ring->end - (gap.to - gap.from);
}

bool ring_read(struct ring *ring, int64_t offset, void *out, size_t length)
{
    for (size_t done = 0; done < length;) {
        int64_t part = (int64_t)(length - done);
        off_t place = locate(ring, offset + (int64_t)done, &part);
        ssize_t got = pread(ring->fd, (char *)out + done, (size_t)part, place);
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    if (!refresh(ring))
        return false;
    struct ring_gap gap = ring_gap(ring);
    return MAX(offset, gap.from) >= MIN(offset + (int64_t)length, gap.to);
}

void ring_close(struct ring *ring)
{
    if (ring->fd >= 0)
        close(ring->fd);
    ring->fd = -1;
}
