/* A request's way through the replica. It is the same on the leader and on a follower, so callers never ask which.
 *
 * A caller embeds a zeroed `struct replica_request` in its own, sets `type`, and submits it with replica_read(),
 * replica_write() or replica_show(). The request then belongs to the replica until `finish`, which comes exactly once,
 * within 8 s, and always from replica_step(). From `finish` on, the request may be freed or submitted again.
 *
 * Nothing that `run` rendered may leave the process before `finish` says so. */
#pragma once

#include "base/codec.h"
#include "base/error.h"
#include "base/list.h"

struct replica_request;

struct replica_request_type {
    /* Works on replica_model() and keeps the answer. May be called from inside the submitting call, and is called
     * again if the leader was fenced before it could commit: the earlier answer is then void. */
    void (*run)(struct replica_request *request);
    /* May be NULL. Follows `run` on the leader once the commit has been sent, for work that need not hold that up. */
    void (*sent)(struct replica_request *request);
    /* For a write on a follower, in place of `run`: appends what the leader's `execute` hook needs. These bytes are
     * stored in Redis, so they hold no secret, and a newer release may read them. */
    void (*encode)(struct replica_request *request, GString *out);
    /* What `execute` answered; the bytes last for the call. Memory shows the write already, and `finish` follows. */
    void (*accept)(struct replica_request *request, struct bytes answer);
    /* With NULL, the answer may be sent. Otherwise it is void, and `error` is a 503 that names the cause. */
    void (*finish)(struct replica_request *request, const struct error *error);
};

enum replica_access { REPLICA_READ, REPLICA_WRITE, REPLICA_SHOW };

struct replica_request {
    const struct replica_request_type *type;
    size_t size_bytes; /* of a write's body, so that large ones fill a commit sooner */
    bool may_recur;    /* of a write: its client may well send another as soon as it is answered */

    /* The replica's own. */
    enum replica_access access;
    struct list queue_link, age_link;
    int64_t deadline_ms;
    uint64_t number; /* on a follower: the sequence that a read waits for, or the number of a forwarded write */
};
