/* The client's end of a stream to a task's node. One call takes it from its start to its end: it copies between the
 * caller's descriptors and the node, and connects again whenever the path breaks. It takes its client over meanwhile,
 * so streams that run side by side each need a thread and a client_copy(). The caller ignores SIGPIPE. */
#pragma once

#include "base/client/client.h"
#include "base/stream/message.h"

#include <stdatomic.h>

/* Codes of the errors that are this end's own. */
#define CLIENT_STREAM_UNREAD "unread" /* nobody reads its output any more */

struct client_stream {
    const char *task; /* its id, or its job's for task 0 */
    const char *kind;
    const cJSON *parameters; /* an object, or NULL */
    /* Borrowed, by channel, and -1 for none. An input that is none never ends. */
    int fds[STREAM_CHANNELS];
    bool is_socket;        /* they are one connection, which does not block */
    bool has_terminal;     /* the task gets one, of the size of the first of them that is one */
    bool waits_for_start;  /* of a task that is pending, and through any outage until then */
    bool outlasts_outages; /* as its kind does: for STREAM_LONG_OUTAGE_MS */

    /* Optional. Told NULL whenever the stream opens, and the cause once it has been broken for some seconds. */
    void (*on_change)(void *context, const struct error *outage);
    void *context;

    /* Set these, from a signal handler or another thread, and then call client_interrupt(). That call alone has the
     * terminal measured again. */
    atomic_int signal; /* to be passed on */
    atomic_bool must_close;
};

/* Returns how the node says that it has ended, for the caller to delete. After `must_close` it fails with the code
 * CLIENT_INTERRUPTED. */
cJSON *client_stream_run(struct client *client, struct client_stream *stream, struct error *error);
