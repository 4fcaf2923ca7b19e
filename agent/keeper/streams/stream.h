/* A stream, as its kind sees it. A kind only supplies descriptors and a result. The copying, the flow control and the
 * coming back after a broken path are done for it. */
#pragma once

#include "agent/keeper/supervisor.h"
#include "base/stream/flow.h"

struct stream;

/* All of these run in the keeper's loop, and must not wait. Any but `open` may be NULL. */
struct stream_kind {
    const char *name;
    /* Reads the client's greeting, and sets `flow.fds`, or `result` at once. After a failure only `release` follows. */
    bool (*open)(struct stream *stream, const cJSON *greeting, struct error *error);
    /* Called in every turn until it has set `result`. */
    void (*watch)(struct stream *stream);
    /* The client has gone before there was a result. The stream, and its descriptors, then last until there is one. */
    void (*stop)(struct stream *stream);
    void (*signal)(struct stream *stream, int signal_number);
    /* Frees `state`. */
    void (*release)(struct stream *stream);
};

struct stream {
    struct record_table *records;
    struct supervisor *supervisor;
    cJSON *notice; /* the server's */
    const char *attempt;
    const struct stream_kind *kind;

    struct flow flow;
    /* How it has ended, an object. The client gets it after the last of the output. */
    cJSON *result;
    bool waits_for_client; /* a while, even when the server says that it has left */
    bool outlasts_outages; /* for STREAM_LONG_OUTAGE_MS */
    void *state;

    /* Private. */
    int terminal; /* the master, or -1 */
    struct list link;
    int path; /* -1 while it is broken */
    char *key;
    bool is_closed, has_sent_result, client_has_left;
    int64_t give_up_at_ms, end_due_ms;
    unsigned poll_index;
};

/* The attempt's record, or NULL if the keeper has none. */
const struct attempt_record *stream_record(const struct stream *stream);
/* The attempt while it is live, in any state; else NULL, with the error to give. */
struct execution *stream_execution(const struct stream *stream, struct error *error);
/* The same while it is RUNNING. */
struct execution *stream_running_execution(const struct stream *stream, struct error *error);

/* Each gives the stream its end of something new, and sets the other end, which belongs to the spec's account. That is
 * the caller's to close, even after a failure. */
bool stream_open_pipe(struct stream *stream, enum stream_channel channel, const struct task_spec *spec, int *other,
                      struct error *error);
/* For input and output. `size` is the greeting's `terminal`. */
bool stream_open_terminal(struct stream *stream, const cJSON *size, const struct task_spec *spec, int *other,
                          struct error *error);
/* Does nothing if the stream has no terminal, or `size` is NULL. */
void stream_resize(const struct stream *stream, const cJSON *size);

/* Sets the result to what the status says of a process. */
void stream_set_status(struct stream *stream, const struct task_status *status);
