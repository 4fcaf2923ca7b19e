/* What a route's handler sees of a request, and what it leaves as the answer.
 *
 * A handler is a plain function of its call, run on the thread that owns the state. It knows nothing of connections,
 * commits or replicas: the server keeps its answer back until what it shows is durable, runs it on the leader if it
 * writes, and runs it again from the start if that leader is fenced. So a handler touches only the model and the call,
 * keeps no pointer into either, and changes nothing when it fails. */
#pragma once

#include "base/codec.h"
#include "base/error.h"
#include "service/model/core/id.h"

#include <cJSON.h>
#include <stdint.h>

enum { CALL_PARAMETERS_MAX = 2 };

struct caller {
    const char *user;
    const char *queue; /* the token's, or NULL */
    bool is_admin;
    bool is_reader; /* owns nothing, whatever its user is called */
};

/* Decoded, valid UTF-8, and free of NUL. */
struct query_item {
    const char *name, *value;
};

struct call {
    struct model *model;
    struct scheduler *scheduler;
    int64_t now_ms; /* on the wall clock */
    int64_t node_timeout_ms, user_quota_bytes;
    const char *cluster_id, *replica_id;
    bool is_leader;
    const struct error *no_room; /* NULL, or the failure of a write that would add jobs while the store is too full */

    struct caller caller;
    const char *parameters[CALL_PARAMETERS_MAX]; /* the pattern's {names}, in order; decoded like the query */
    const struct query_item *query;              /* only names that the route lists; ends with a NULL name */
    const char *idempotency_key;                 /* NULL, or 1 to 255 bytes */
    struct bytes raw_body;
    const cJSON *body;       /* never NULL, as no body reads as {}; any kind of value */
    struct bytes supplement; /* what the route's `serve` added, on the replica that the request reached */

    /* A handler that returns true leaves these. The server frees `answer`. */
    unsigned status; /* 200 unless changed */
    cJSON *answer;
    /* In place of `answer`, from a write: what makes it later, from the model as the write's commit leaves it. */
    struct later_answer {
        cJSON *(*make)(struct model *model, struct id subject);
        struct id subject;
    } later;

    /* A handler that returns false leaves these. `answer` is then NULL, or an object of more fields for the error. */
    struct error *error;

    /* Private to the server. */
    int64_t waited_ms; /* INT64_MAX once it must not wait */
    struct id wait_job;
    int64_t wait_ms;
};

/* The value of a query parameter, or NULL. Only one that the route lists as "name*" can be given twice. */
const char *call_query(const struct call *call, const char *name);
/* Whether the caller may change, and see the private parts of, what belongs to `user`. */
bool call_acts_for(const struct call *call, const char *user);

/* Asks that the request wait until the job has ended or gone, or until `wait_ms` after it arrived. The handler then
 * runs again. After true, return true without an answer; false means that the time is up, so answer now. For handlers
 * that only read. */
bool call_wait(struct call *call, struct id job, int64_t wait_ms);
