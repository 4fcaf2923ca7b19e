/* An upload is a folder that travels with a job: a tar archive, named by the SHA-256 of its bytes in lower-case hex. It
 * goes to the server, and from there to a node, in parts, each small enough to delay no commit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { UPLOAD_MIB_MAX = 128, UPLOAD_BYTES_MAX = UPLOAD_MIB_MAX << 20, UPLOAD_PART_BYTES = 256 << 10 };
enum { UPLOAD_DIGEST_LENGTH = 64 };

static inline bool upload_is_digest(const char *text)
{
    return strlen(text) == UPLOAD_DIGEST_LENGTH && strspn(text, "0123456789abcdef") == UPLOAD_DIGEST_LENGTH;
}

static inline int64_t upload_part_count(int64_t size_bytes)
{
    return (size_bytes + UPLOAD_PART_BYTES - 1) / UPLOAD_PART_BYTES;
}

/* Only the last is not full. */
static inline int64_t upload_part_bytes(int64_t size_bytes, int64_t part)
{
    int64_t rest = size_bytes - part * UPLOAD_PART_BYTES;
    return rest < UPLOAD_PART_BYTES ? rest : UPLOAD_PART_BYTES;
}
