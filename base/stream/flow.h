/* One end of a stream: it moves bytes between descriptors and messages, so that none is lost or repeated and a slow
 * end slows the other. The client and the keeper each have one, and all that lies between them only passes messages on.
 *
 * Each end counts the messages of data. It keeps those that it sends until the other end has written them to their
 * descriptor and acknowledged that, and reads no more while it keeps STREAM_WINDOW. So a stream has a bounded amount on
 * its way, wherever that waits. And when the path breaks, the ends need only tell each other on a new one how many they
 * have received. Controls are not counted, and are lost with their path.
 *
 *     sending:     confirmed <= sent     <= made     <= confirmed + STREAM_WINDOW
 *     receiving:   acked     <= consumed <= received <= consumed  + STREAM_WINDOW */
#pragma once

#include "base/stream/message.h"

#include <poll.h>

struct flow {
    /* Owned, by channel; -1 for none, or once the channel has ended. One that is written should not block. What comes
     * for a channel without one is dropped. */
    int fds[STREAM_CHANNELS];
    bool is_socket;        /* the descriptors are of one connection, which is shut down at the end of what is written */
    bool has_received_end; /* of any channel */
    /* An errno, or 0. A channel that cannot be read is given no end, so that it never looks complete. */
    int read_failure, write_failure;

    /* Private. */
    bool is_node;
    GQueue controls; /* of GBytes, yet to be sent */
    GBytes *outgoing[STREAM_WINDOW], *incoming[STREAM_WINDOW];
    int64_t confirmed, sent, made, acked, consumed, received;
    size_t written; /* of the next message to be consumed */
};

void flow_init(struct flow *flow, bool is_node);
void flow_release(struct flow *flow);

/* Poll these, then hand them to flow_move(), which reads and writes what is ready. */
void flow_prepare_poll(const struct flow *flow, struct pollfd fds[STREAM_CHANNELS]);
void flow_move(struct flow *flow, const struct pollfd fds[STREAM_CHANNELS]);

/* Takes any message of the other end's. Sets `control` if it is one, for the caller to act on and delete; else to NULL.
 * Fails if the message breaks the protocol. */
bool flow_take(struct flow *flow, struct bytes message, cJSON **control, struct error *error);

/* Takes the control, and sends it ahead of any data. */
void flow_say(struct flow *flow, cJSON *control);
/* The next message to send, or NULL. It stays the next until flow_pop(). */
GBytes *flow_peek(const struct flow *flow);
void flow_pop(struct flow *flow);
/* For when the other end has gone for good: makes room to read on. */
void flow_drop_outgoing(struct flow *flow);

/* For a new path: drops the controls that were not sent, and adds this end's counts to its greeting. */
void flow_greet(struct flow *flow, cJSON *greeting);
/* Goes on from the counts in the other end's greeting. Fails if they are not of this stream. */
bool flow_resume(struct flow *flow, const cJSON *greeting, struct error *error);

/* Whether every channel that this end reads has ended, and all of it has been sent. */
bool flow_has_sent_all(const struct flow *flow);
/* Whether all that has come has been written. */
bool flow_has_written_all(const struct flow *flow);
