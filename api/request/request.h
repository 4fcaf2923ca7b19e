/* A request in progress, from its arrival to its answer.
 *
 * One thread serves every request, so none may block, yet most have to wait: a read for this replica to catch up
 * with the store, a write for the leader and then for its commit, a long poll for a job or a node to change. A
 * request is therefore a struct that is passed from one short step to the next, and each function below that waits
 * takes the step to run afterwards, as `then`.
 *
 *     arrives -> is checked -> reads or writes -> is answered
 *                                ^       |
 *                                +- waits, as a long poll
 *
 * dispatch.c checks a request and takes most routes through these steps, so that they need only a handler
 * (api/handler/call.h). A route that streams, or answers from memory, has a `serve` function and calls these itself.
 *
 * At any moment a request has one owner: the replica, the long polls, or the step that is running. A step ends by
 * passing the request on or answering it, and does not touch it afterwards. */
#pragma once

#include "api/handler/uri.h"
#include "api/http/http.h"
#include "api/request/api.h"
#include "api/request/long_poll.h"
#include "service/replica/request.h"

#define JSON_TYPE "application/json"

struct api_request;

typedef bool api_request_handler(struct call *call);
typedef void api_request_step(struct api_request *request);
typedef bool api_request_condition(struct api_request *request);

struct api_request {
    struct api *api;
    struct exchange *exchange; /* NULL in a write that another replica forwarded */
    struct uri uri;
    const struct route *route;
    struct credentials credentials;
    struct call call;
    char *idempotency_key; /* a copy for the call, as the headers may go before the write has run */
    int64_t arrived_us;
    bool must_not_wait; /* its client has gone, or a newer request replaces it */

    /* What the last handler left. */
    unsigned status;
    GString *answer;

    /* For the route's own use. Freed with the request. */
    void *state;
    GDestroyNotify free_state;

    /* Private. */
    struct replica_request replica_request;
    api_request_handler *handle;
    api_request_step *then;
    api_request_condition *is_due;
    struct long_poll long_poll;
    struct revocation_watch watch;
    int64_t held_since_us, held_us;
    bool has_caught_up;
};

struct api_request *api_request_create(struct api *api, struct exchange *exchange);
/* The request that a handler's call belongs to. */
struct api_request *api_request_of(struct call *call);
/* Points the call at the model and at the caller as they are now. Fails if the token no longer works. */
bool api_request_prepare(struct api_request *request, struct error *error);
/* Runs a handler here and now, and keeps what it leaves in `status` and `answer`. */
void api_request_run(struct api_request *request, api_request_handler *handle);
/* Makes the answer, if the handler has put that off. */
void api_request_complete_answer(struct api_request *request);

/* Runs `handle` on a state that has all that was acknowledged before the request arrived; `then` follows once what it
 * saw is durable. If the handler fails, or the store does, the failure is sent and `then` does not follow.
 * With no handler, it only catches up and checks the token. */
void api_request_read(struct api_request *request, api_request_handler *handle, api_request_step *then);
/* The same for the route's own handler, on the leader. */
void api_request_write(struct api_request *request, api_request_step *then);

/* Makes it a long poll. `then` follows when `is_due`, which is asked at once and after each change under `key`; at
 * `wait_ms` after the request arrived, which may be NEVER; when its client leaves or its token stops working; or when
 * the server stops. */
void api_request_wait(struct api_request *request, long_poll_key key, int64_t wait_ms, api_request_condition *is_due,
                      api_request_step *then);
struct api_request *api_request_of_long_poll(struct long_poll *long_poll);
/* Ends its long poll now, and keeps it from beginning another. */
void api_request_stop_waiting(struct api_request *request);

/* Each of these answers, and frees the request. */
void api_request_send(struct api_request *request);
void api_request_send_answer(struct api_request *request, const struct exchange_answer *answer);
void api_request_send_json(struct api_request *request, unsigned status, struct bytes json);
/* The answer's status must be 200. */
void api_request_send_stock(struct api_request *request, struct stock_answer *answer);
void api_request_fail(struct api_request *request, const struct error *error);

/* Begins to answer with a stream. End that with exchange_stream_end(), then free the request. Its watcher hears a
 * hangup when the token stops working. */
void api_request_begin_stream(struct api_request *request, const char *content_type);
/* The same for exchange_upgrade(), which is ended with exchange_close(). */
int api_request_upgrade(struct api_request *request, const struct exchange_header *headers);
void api_request_destroy(struct api_request *request);

/* Keeps a failure as the answer. `details` is NULL, or an object of more fields, which this takes over. */
void api_request_keep_error(struct api_request *request, const struct error *error, cJSON *details);
