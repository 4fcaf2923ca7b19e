#include "cli/follow/resume.h"

#include <string.h>

enum { NODE_PATIENCE_MS = 120000 };

/* FNV-1a, which gives one result however the bytes are split. */
static uint64_t digest(uint64_t so_far, struct bytes data)
{
    for (size_t index = 0; index < data.length; index++)
        so_far = (so_far ^ (unsigned char)data.data[index]) * UINT64_C(0x100000001b3);
    return so_far;
}

/* How many of `length` bytes, which follow those read so far, lie within the opening. */
static size_t in_opening(const struct resume *resume, size_t length)
{
    return resume->read_bytes < sizeof resume->opening ? MIN(length, sizeof resume->opening - resume->read_bytes) : 0;
}

static void compare(struct resume *resume, struct bytes repeated)
{
    size_t compared = in_opening(resume, repeated.length);
    resume->has_diverged |= compared > 0 && memcmp(resume->opening + resume->read_bytes, repeated.data, compared) != 0;
    resume->read_bytes += repeated.length;
    resume->read_digest = digest(resume->read_digest, repeated);
    resume->has_diverged |= resume->read_bytes == resume->shown_bytes && resume->read_digest != resume->shown_digest;
}

static void remember(struct resume *resume, struct bytes fresh)
{
    size_t kept = in_opening(resume, fresh.length);
    if (kept > 0)
        memcpy(resume->opening + resume->read_bytes, fresh.data, kept);
    resume->shown_bytes = resume->read_bytes += fresh.length;
    resume->shown_digest = resume->read_digest = digest(resume->read_digest, fresh);
}

void resume_restart(struct resume *resume)
{
    resume->read_bytes = 0;
    resume->read_digest = 0;
    resume->has_diverged = false;
}

bool resume_skip(struct resume *resume, struct bytes *data)
{
    size_t repeated = MIN(data->length, resume->shown_bytes - resume->read_bytes);
    resume->node_silent_since_ms = 0;
    compare(resume, (struct bytes){data->data, repeated});
    *data = (struct bytes){data->data + repeated, data->length - repeated};
    if (data->length > 0 && !resume->has_diverged)
        remember(resume, *data);
    return !resume->has_diverged;
}

bool resume_has_caught_up(const struct resume *resume)
{
    return !resume->has_diverged && resume->read_bytes == resume->shown_bytes;
}

bool resume_is_worth_retrying(struct resume *resume, const struct error *error, int64_t now_ms)
{
    if (!g_str_equal(error->code, "node_unreachable")) {
        resume->node_silent_since_ms = 0;
        return error->kind == ERROR_UNAVAILABLE;
    }
    if (!resume->node_silent_since_ms)
        resume->node_silent_since_ms = now_ms;
    return now_ms - resume->node_silent_since_ms < NODE_PATIENCE_MS;
}
