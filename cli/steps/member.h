/* The stream to the runner on one member. One thread carries it. Another reads its frames: it writes the ranks' output,
 * which may block, and hands the rest to the driver's thread. */
#pragma once

#include "base/client/stream.h"
#include "cli/steps/driver.h"
#include "protocol/ranks.h"

/* What the members of a step share. */
struct member_outlet {
    const struct driver *driver;
    int output, errors;
    GMutex lock;              /* over writing to those */
    atomic_int write_failure; /* an errno; output is dropped from then on */
    GAsyncQueue *news;        /* of struct member_news, to free */
};

struct member_news {
    struct member *member;
    enum rank_frame_kind kind; /* RANK_TAKEN, RANK_EXIT, or 0 once the stream is over and its output written */
    uint32_t number;           /* of the frame */
    struct task_status status; /* to clear; of a stream that is over, why any rank that is left has ended */
};

struct member {
    char *task, *node;
    GString *outgoing; /* frames for the runner */
    int to_runner;     /* to poll while there are any */
    atomic_bool is_connected;

    /* The caller's. */
    bool takes_input, is_over;
    size_t held_input; /* bytes that are not yet taken */

    /* Private. */
    struct member_outlet *outlet;
    struct client *client;
    struct client_stream stream;
    int from_runner;
    struct task_status end;
    GThread *reader;
};

/* `place` is an item of a step's `members`. */
void member_init(struct member *member, struct member_outlet *outlet, const char *job, const cJSON *place);
/* Its last news follows even if this fails, and then says why. */
void member_start(struct member *member);
/* Writes what it can of `outgoing`. */
void member_flush(struct member *member);
/* Ends the stream, at which the node kills the ranks. */
void member_break_off(struct member *member);
/* After its last news. */
void member_release(struct member *member);
