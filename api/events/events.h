/* GET /v1/events: every change to a job, a task or a node, as server-sent events, to any number of listeners.
 *
 * Nothing in the model announces events. They are derived from the records of each commit, which every replica sees,
 * so any replica can serve them and a client can resume on another. event.c says what one event holds. history.c
 * keeps the latest in a ring, hidden until their commit is durable. This file streams them.
 *
 * A listener has no queue of its own. It is only a place in the history, and is given more when its connection has
 * taken what it had, so a slow one costs no memory. One that falls so far behind that the ring has moved on gets the
 * event `reset`, and goes on from the present. */
#pragma once

#include "api/request/request.h"
#include "storage/record.h"

struct events *events_create(struct api *api);
/* Ends every stream. */
void events_stop(struct events *events);
/* After events_stop(), or before any request. Accepts NULL. */
void events_destroy(struct events *events);

/* The route's `serve`. */
void events_serve(struct api_request *request);

/* For the replica's hooks `loaded`, `changed` and `committed`. */
void events_restart(struct events *events, uint64_t sequence);
void events_note_commit(struct events *events, uint64_t sequence, const struct store_record *records, size_t count);
void events_publish(struct events *events);
