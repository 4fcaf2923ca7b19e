/* Takes up a read of logs that broke off, from a node that gives no cursors.
 *
 * The next read starts from the oldest byte that the node keeps, and what has been shown is skipped. That is right only
 * while the node has dropped nothing, so what is skipped is compared with what was shown. */
#pragma once

#include "base/codec.h"
#include "base/error.h"

/* Zeroed, it is at the start of the first read. */
struct resume {
    uint64_t shown_bytes, read_bytes;
    uint64_t shown_digest, read_digest;
    char opening[1024]; /* of what was shown: it tells at once what the digests tell only at the end */
    bool has_diverged;
    int64_t node_silent_since_ms;
};

/* Before each further read. */
void resume_restart(struct resume *resume);
/* Leaves in `data` what is new, which then counts as shown. False if this read is not the output that was shown. */
bool resume_skip(struct resume *resume, struct bytes *data);
/* Whether this read has repeated all that was shown. */
bool resume_has_caught_up(const struct resume *resume);
/* After a read that failed. An outage of the server may last any time; a silent node is waited for only so long. */
bool resume_is_worth_retrying(struct resume *resume, const struct error *error, int64_t now_ms);
