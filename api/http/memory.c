#include "api/http/memory.h"

#include "base/clock.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A pass takes a few microseconds for each buffer, and requests are served between passes. */
enum { TRIMS_AT_ONCE = 128 };

static const int QUIET_MS[MEMORY_USES] = {[MEMORY_LONG_POLL] = 20, [MEMORY_BUSY] = 1000};

#define MARKER "berth"

void memory_trimmer_init(struct memory_trimmer *trimmer)
{
    for (int use = 0; use < MEMORY_USES; use++)
        list_init(&trimmer->queues[use]);
}

/* The library copies the first Cookie header to the far end of the buffer and indexes each cookie in it, which would
 * more than double the room that a proxy's cookies need. Berth reads none, so it puts a tiny header first. The copy of
 * that one also shows where the buffer ends. */
void memory_begin_request(struct MHD_Connection *handle)
{
    MHD_set_connection_value(handle, MHD_HEADER_KIND, MHD_HTTP_HEADER_COOKIE, MARKER "=1");
}

void memory_locate(struct connection_memory *memory, struct MHD_Connection *handle, const char *method)
{
    const char *marker = MHD_lookup_connection_value(handle, MHD_COOKIE_KIND, MARKER);
    if (marker && (uintptr_t)marker - (uintptr_t)method < MEMORY_PER_CONNECTION) {
        memory->start = method;
        memory->end = marker;
    }
}

bool memory_fits_answer(struct MHD_Connection *handle)
{
    enum { INDEX_ENTRY_BYTES = 64, ANSWER_HEAD_BYTES = 1024 };
    int entries =
        MHD_get_connection_values(handle, MHD_HEADER_KIND | MHD_COOKIE_KIND | MHD_GET_ARGUMENT_KIND, NULL, NULL);
    size_t head_bytes = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    return head_bytes + (size_t)entries * INDEX_ENTRY_BYTES + ANSWER_HEAD_BYTES <= MEMORY_PER_CONNECTION;
}

void memory_note_use(struct memory_trimmer *trimmer, struct connection_memory *memory, enum memory_use use)
{
    if (!memory->start)
        return;
    memory->trim_at_ms = trimmer->now_ms + QUIET_MS[use];
    list_append(&trimmer->queues[use], &memory->link);
}

void memory_forget(struct connection_memory *memory)
{
    list_remove(&memory->link);
}

static bool is_blank(const char *page, size_t size)
{
    return page[0] == 0 && memcmp(page, page + 1, size - 1) == 0;
}

/* What is in use lies at the two ends, so the blank pages are one run, which is sought from the far end. */
static void trim(const struct connection_memory *memory)
{
    size_t page = (size_t)getpagesize();
    const char *end = memory->end - (uintptr_t)memory->end % page;
    while (end - memory->start >= (ptrdiff_t)page && !is_blank(end - page, page))
        end -= page;
    const char *start = end;
    while (start - memory->start >= (ptrdiff_t)page && is_blank(start - page, page))
        start -= page;
    if (start < end)
        madvise((void *)start, (size_t)(end - start), MADV_DONTNEED);
}

void memory_trim(struct memory_trimmer *trimmer)
{
    trimmer->now_ms = clock_monotonic_ms();
    for (int use = 0; use < MEMORY_USES; use++) {
        int left = TRIMS_AT_ONCE;
        LIST_EACH(struct connection_memory, memory, &trimmer->queues[use], link) {
            if (memory->trim_at_ms > trimmer->now_ms || left-- == 0)
                break;
            memory_forget(memory);
            trim(memory);
        }
    }
}

int memory_timeout_ms(const struct memory_trimmer *trimmer, int most_ms)
{
    int64_t now_ms = clock_monotonic_ms(), timeout_ms = most_ms;
    for (int use = 0; use < MEMORY_USES; use++) {
        const struct list *queue = &trimmer->queues[use];
        if (!list_is_empty(queue))
            timeout_ms =
                MIN(timeout_ms, CONTAINER_OF(queue->next, struct connection_memory, link)->trim_at_ms - now_ms);
    }
    return (int)MAX(timeout_ms, 0);
}
