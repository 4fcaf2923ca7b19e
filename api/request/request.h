/* A request in flight, from its arrival to its answer.
 *
 *     arrives -> is admitted -> reads or writes -> is answered
 *                                 ^       |
 *                                 +- is held
 *
 * At any moment it is in one place: with the replica, among the holds, or with the step that is running. A step ends by
 * passing the flight on with one of the functions below, and does not touch it afterwards. */
#pragma once

#include "api/handler/uri.h"
#include "api/http/http.h"
#include "api/request/api.h"
#include "api/request/long_poll.h"
#include "service/replica/request.h"

struct flight;

typedef bool flight_handler(struct call *call);
typedef void flight_step(struct flight *flight);
typedef bool flight_question(struct flight *flight);

struct flight {
    struct api *api;
    struct exchange *exchange; /* NULL in a write that another replica forwarded */
    struct target target;
    const struct route *route;
    struct credentials credentials;
    struct call call;
    int64_t arrived_us;
    bool is_hurried; /* its client has gone, a newer request replaces it, or the server is stopping: hold it no more */

    /* What the last handler left. */
    unsigned status;
    GString *answer;

    /* For the route's own use. Freed with the flight. */
    void *state;
    GDestroyNotify free_state;

    /* Private. */
    struct replica_request passage;
    flight_handler *handle;
    flight_step *then;
    flight_question *is_due;
    struct hold hold;
    struct list watched; /* for the revocation of its token */
    int64_t held_since_us, held_us;
    bool has_caught_up;
};

struct flight *flight_create(struct api *api, struct exchange *exchange);
/* The flight that a handler's call belongs to. */
struct flight *flight_of(struct call *call);
/* Points the call at the model and at the caller as they are now. Fails if the token no longer works. */
bool flight_prepare(struct flight *flight, struct error *error);
/* Runs a handler here and now, and keeps what it leaves in `status` and `answer`. */
void flight_run(struct flight *flight, flight_handler *handle);

/* Runs `handle` on a state that has all that was acknowledged before the request arrived; `then` follows once what it
 * saw is durable. If the handler fails, or the store does, the failure is sent and `then` does not follow.
 * With no handler, it only catches up and checks the token. */
void flight_read(struct flight *flight, flight_handler *handle, flight_step *then);
/* The same for the route's own handler, on the leader. */
void flight_write(struct flight *flight, flight_step *then);

/* `then` follows when `is_due`, which is asked at once and after news under `key`; when the flight has been under way
 * for `wait_ms`, which may be NEVER; when it is hurried; or when its token stops working. */
void flight_hold(struct flight *flight, hold_key key, int64_t wait_ms, flight_question *is_due, flight_step *then);
struct flight *flight_of_hold(struct hold *hold);
/* Ends the hold of a held flight now. */
void flight_hurry(struct flight *flight);
/* INT64_MAX once it is hurried. */
int64_t flight_waited_ms(const struct flight *flight);

/* Each of these answers, and frees the flight. */
void flight_send(struct flight *flight);
void flight_send_answer(struct flight *flight, const struct exchange_answer *answer);
void flight_send_json(struct flight *flight, unsigned status, struct bytes json);
void flight_fail(struct flight *flight, const struct error *error);

/* Begins to answer with a stream. End that with exchange_stream_end(), then free the flight. Its watcher hears a hangup
 * when the token stops working. */
void flight_begin_stream(struct flight *flight, const char *content_type);
void flight_destroy(struct flight *flight);

/* Keeps a failure as the answer. `details` is NULL, or an object of more fields, which this takes over. */
void flight_keep_error(struct flight *flight, const struct error *error, cJSON *details);
