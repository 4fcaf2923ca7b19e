/* Keeps a quiet connection cheap, although each has room for a large head.
 *
 * The library gives every connection one buffer of a fixed size, and clears it between requests, which makes all of it
 * resident. A heartbeat uses a little at each end. So once a connection has been quiet for a moment, the pages between
 * are given back to the kernel. Only pages that hold nothing but zeros go, and such a page reads as zeros afterwards
 * too, so the library cannot tell. A busy connection keeps its pages, and pays nothing. */
#pragma once

#include "api/http/http.h"
#include "base/list.h"

#include <microhttpd.h>

/* The rest holds the library's index of the headers, a part of the body, and the answer's head. */
enum { MEMORY_PER_CONNECTION = HTTP_HEAD_MAX + (7 << 10) };

/* Embedded in a connection, and zeroed at first. */
struct connection_memory {
    const char *start, *end; /* both within the library's buffer */
    int64_t trim_at_ms;
    struct list link;
};

/* The buffers that are still to be trimmed, oldest first. A long poll is likely to stay quiet, so its buffer goes
 * soon. Any other is given longer, lest an overloaded server spend its time on pages that it needs again. */
enum memory_use { MEMORY_LONG_POLL, MEMORY_BUSY, MEMORY_USES };

struct memory_trimmer {
    struct list queues[MEMORY_USES];
    int64_t now_ms; /* as of the latest memory_trim(), which spares each request a look at the clock */
};

void memory_trimmer_init(struct memory_trimmer *trimmer);

/* Call it on a request's first line, before the library reads the headers. */
void memory_begin_request(struct MHD_Connection *handle);
/* Call it once the head is whole. `method` is the library's own pointer. */
void memory_locate(struct connection_memory *memory, struct MHD_Connection *handle, const char *method);
/* Whether the head, which is whole, has left room for that of an answer. */
bool memory_fits_answer(struct MHD_Connection *handle);
/* The buffer has been written to, and is to be trimmed unless that happens again. */
void memory_note_use(struct memory_trimmer *trimmer, struct connection_memory *memory, enum memory_use use);
/* Call it when the connection closes. */
void memory_forget(struct connection_memory *memory);

/* Trims the buffers that have been quiet for long enough. Call it before each run of the library. */
void memory_trim(struct memory_trimmer *trimmer);
/* How long until there is one to trim, and at most `most_ms`. */
int memory_timeout_ms(const struct memory_trimmer *trimmer, int most_ms);
