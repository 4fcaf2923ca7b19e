/* GET /v1/events: the history of changes, as server-sent events, to any number of listeners.
 *
 * A listener is only a place in the history, and is given more when it has taken what it had. One that falls so far
 * behind that the history has moved on gets the event `reset`, and goes on from the present. */
#pragma once

#include "api/request/api.h"
#include "storage/record.h"

struct events *events_create(struct api *api);
/* Ends every stream. */
void events_stop(struct events *events);
/* After events_stop(), or before any request. Accepts NULL. */
void events_destroy(struct events *events);

/* For the replica's hooks `loaded`, `changed` and `committed`. */
void events_restart(struct events *events, uint64_t sequence);
void events_note_commit(struct events *events, uint64_t sequence, const struct store_record *records, size_t count);
void events_publish(struct events *events);
