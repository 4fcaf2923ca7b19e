/* A request in request, from its arrival to its answer.
 *
 *     arrives -> is admitted -> reads or writes -> is answered
 *                                 ^       |
 *                                 +- is held
 *
 * At any moment it is in one place: with the replica, among the holds, or with the step that is running. A step ends by
 * passing the request on with one of the functions below, and does not touch it afterwards. */
#pragma once

#include "api/handler/uri.h"
#include "api/http/http.h"
#include "api/request/api.h"
#include "api/request/long_poll.h"
#include "service/replica/request.h"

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
    int64_t arrived_us;
    bool must_not_wait; /* its client has gone, a newer request replaces it, or the server is stopping: hold it no more
                         */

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
    struct list watched; /* for the revocation of its token */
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

/* Runs `handle` on a state that has all that was acknowledged before the request arrived; `then` follows once what it
 * saw is durable. If the handler fails, or the store does, the failure is sent and `then` does not follow.
 * With no handler, it only catches up and checks the token. */
void api_request_read(struct api_request *request, api_request_handler *handle, api_request_step *then);
/* The same for the route's own handler, on the leader. */
void api_request_write(struct api_request *request, api_request_step *then);

/* `then` follows when `is_due`, which is asked at once and after news under `key`; when the request has been under way
 * for `wait_ms`, which may be NEVER; when it is hurried; or when its token stops working. */
void api_request_wait(struct api_request *request, long_poll_key key, int64_t wait_ms, api_request_condition *is_due,
                      api_request_step *then);
struct api_request *api_request_of_long_poll(struct long_poll *long_poll);
/* Ends the hold of a held request now. */
void api_request_stop_waiting(struct api_request *request);
/* INT64_MAX once it is hurried. */
int64_t api_request_waited_ms(const struct api_request *request);

/* Each of these answers, and frees the request. */
void api_request_send(struct api_request *request);
void api_request_send_answer(struct api_request *request, const struct exchange_answer *answer);
void api_request_send_json(struct api_request *request, unsigned status, struct bytes json);
void api_request_fail(struct api_request *request, const struct error *error);

/* Begins to answer with a stream. End that with exchange_stream_end(), then free the request. Its watcher hears a
 * hangup when the token stops working. */
void api_request_begin_stream(struct api_request *request, const char *content_type);
void api_request_destroy(struct api_request *request);

/* Keeps a failure as the answer. `details` is NULL, or an object of more fields, which this takes over. */
void api_request_keep_error(struct api_request *request, const struct error *error, cJSON *details);
