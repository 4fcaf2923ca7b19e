/* The conversation between an agent and its keeper, over a Unix socket in the data directory.
 *
 *     agent                       keeper
 *     HELLO                  ->
 *                            <-   HOLDS for each live attempt, ENDED for each that is not acknowledged, HELLO
 *     START, STOP            ->   either is safe to repeat, and gets ENDED again for an attempt that has ended
 *                            <-   ENDED
 *     UPDATE                 ->   safe to repeat; a later HOLDS has the attempt's last
 *     ACKNOWLEDGE            ->   the server has the outcome
 *     WATCH                  ->
 *                            <-   OUTPUT at once and, if that said `is_watching`, again at the next output or the end
 *     GPU_USE                ->   every few seconds, on a node with GPUs
 *     UPGRADE                ->   a keeper without tasks hangs up, and runs that program in its own place
 *
 * A keeper may be older than its agent. Each skips the kinds and fields that it does not know, so additions need no
 * new version. One that a task depends on gets a capability (protocol/capability.h). CHANNEL_VERSION rises only when an
 * older keeper would do the wrong thing with any task. */
#pragma once

#include "agent/channel/gpu_use.h"
#include "agent/logs/files.h"
#include "base/error.h"
#include "protocol/capability.h"
#include "protocol/task_spec.h"
#include "protocol/task_status.h"
#include "protocol/task_update.h"

#include <poll.h>

#define CHANNEL_SOCKET_NAME "keeper.sock"
/* Each stream has a connection of its own, to this (agent/keeper/streams/streams.h). */
#define STREAM_SOCKET_NAME "streams.sock"

enum { CHANNEL_VERSION = 1 };

enum message_kind {
    MESSAGE_HELLO = 1,
    MESSAGE_HOLDS = 2,
    MESSAGE_START = 3,
    MESSAGE_STOP = 4,
    MESSAGE_ENDED = 5,
    MESSAGE_ACKNOWLEDGE = 6,
    MESSAGE_WATCH = 7,
    MESSAGE_OUTPUT = 8,
    MESSAGE_UPGRADE = 9,
    MESSAGE_UPDATE = 10,
    MESSAGE_GPU_USE = 11,
};

/* Owns nothing. What channel_next() gives lives until the next channel_fill(). */
struct message {
    enum message_kind kind;
    const char *attempt; /* never NULL when received */

    int64_t version;       /* HELLO */
    bool stops_with_agent; /* HELLO: the tasks are to stop when this connection ends */
    bool has_cgroup;       /* HELLO: the keeper limits tasks with one */
    bool can_deny_devices; /* HELLO: it honours a spec's `denied_devices` */
    const char *program;   /* the keeper's HELLO: its program_id(); UPGRADE: an absolute path */
    const char *reason;    /* STOP; in OUTPUT, why there is none to read */
    int64_t grace_ms;      /* STOP */
    bool is_live;          /* OUTPUT: there may be more */
    bool is_watching;      /* OUTPUT */
    /* The keeper's HELLO. They travel by name, and the receiver keeps those that it has too. */
    capability_set capabilities;
    /* OUTPUT: what the disk has refused of each stream. */
    int64_t dropped_bytes[LOG_STREAM_COUNT];

    /* START, ENDED, UPDATE, HOLDS and GPU_USE are sent from these, and received as `body`. */
    const struct task_spec *spec;
    const struct task_status *outcome;
    const struct task_update *update;
    const struct gpu_use *gpu_use;
    struct bytes body;
};

/* Buffers both ways, and never blocks. */
struct channel {
    int fd;
    GString *in, *out;
    size_t taken; /* of `in` */
    size_t sent;  /* of `out` */
};

/* Each returns a socket of that type which does not block, or -1. It listens in the working directory. */
int channel_listen(const char *name, int type, struct error *error);
int channel_connect(const char *data_dir, const char *name, int type);

/* Takes `fd`, a stream socket. */
struct channel *channel_new(int fd);
void channel_free(struct channel *channel);

void channel_send(struct channel *channel, const struct message *message);
/* Sends as much as the socket takes. */
void channel_flush(struct channel *channel);
/* What to wait for before flushing or filling again. */
struct pollfd channel_pollfd(const struct channel *channel);
/* False once the other end has gone, and all that it sent has been read. */
bool channel_fill(struct channel *channel);
/* False when no whole message is left. */
bool channel_next(struct channel *channel, struct message *message);
