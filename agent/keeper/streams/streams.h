/* The node's end of the streams between clients and tasks. It is in the keeper so that a stream, like its task,
 * outlasts the agent and the server: only its path breaks, and the client comes back on another.
 *
 * A path is a connection from the agent, on which a packet is a message (base/stream/message.h). The first is the
 * server's notice, which names the attempt and the kind; the server has checked who asks. The second is the client's
 * greeting, which starts a stream or, by its key, takes one up again.
 *
 *     streams    the paths, and each stream's life
 *     kinds      the table of what a stream can be for; exec, attach and forward are its rows
 *     stream     what a kind sees of a stream, and the pipes and terminals that it may give it */
#pragma once

#include "agent/keeper/supervisor.h"

#include <poll.h>

struct streams;

/* Listens in the working directory. Borrows both. */
struct streams *streams_new(struct record_table *records, struct supervisor *supervisor, struct error *error);
/* For when no attempt is live. Accepts NULL. */
void streams_free(struct streams *streams);

/* Appends struct pollfd to the array. Poll them, then hand the first to streams_move(). */
void streams_prepare_poll(struct streams *streams, GArray *fds);
void streams_move(struct streams *streams, const struct pollfd *fds);
/* Ends the streams whose work is done or whose client has gone, and sends what there is to send. Returns when it is
 * next to be called, by the monotonic clock, or INT64_MAX. */
int64_t streams_advance(struct streams *streams, int64_t now_ms);
