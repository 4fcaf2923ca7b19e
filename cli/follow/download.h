/* One attempt's output on its way from the server, over as many calls as it takes, with each byte handed on once.
 *
 * It asks for frames (base/output_frame.h), and so a call that broke off is followed by one that starts at the last
 * frame's cursor. A node need not give cursors, and the output of one that does not is taken up as resume.h says. */
#pragma once

#include "base/client/client.h"
#include "base/output_frame.h"
#include "cli/follow/resume.h"

#define DOWNLOAD_WHY_MISSING "the node's disk was nearly full, or its agent has a --log-cap"

struct download_listener {
    bool (*on_text)(void *context, struct bytes text); /* false gives the download up */
    void (*on_missing)(void *context, int64_t byte_count);
    void *context;
};

struct download {
    struct download_listener listener;
    int64_t missing_bytes;
    bool has_begun; /* a frame has come */

    /* Private. */
    GString *unread; /* the start of a frame */
    char *path;
    char cursor[OUTPUT_CURSOR_SIZE]; /* or empty */
    struct resume resume;
    bool has_ended, cannot_resume, is_damaged;
};

void download_init(struct download *download, struct download_listener listener);
void download_clear(struct download *download);

/* The next call to make. `path` is that of the logs, with any query. The request lasts until the next is asked for. */
struct client_request download_request(struct download *download, const char *path);
/* After a call that succeeded. Fails unless that completed the download. */
bool download_check_end(const struct download *download, struct error *error);
/* After a failure of the call or of that check. */
bool download_is_worth_retrying(struct download *download, const struct error *error, int64_t now_ms);
