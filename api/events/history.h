/* The latest changes to jobs, tasks and nodes, kept small so that noting them costs little when nobody listens.
 *
 * An event's id is the number of its commit and its place among that commit's records. Every replica sees the same
 * commits, so an id from one is good on any other. */
#pragma once

#include "service/model/model.h"
#include "storage/record.h"

enum { HISTORY_EVENTS = 1 << 16, HISTORY_ID_SIZE = 40 };

/* A place between two events. It counts this history's events, and means nothing to another. */
typedef uint64_t history_cursor;

struct history *history_create(void);
/* Accepts NULL. */
void history_destroy(struct history *history);

/* The model shows the state after commit `sequence`. Unless that is where the history had got to, it starts anew. */
void history_restart(struct history *history, struct model *model, uint64_t sequence);
/* Notes a commit, as the model shows it now. Its events stay hidden until it is published. */
void history_note(struct history *history, struct model *model, uint64_t sequence, const struct store_record *records,
                  size_t count);
void history_publish(struct history *history);

/* The place after the last published event, and an id that leads to it. */
history_cursor history_end(const struct history *history);
const char *history_end_id(const struct history *history, char out[HISTORY_ID_SIZE]);
/* The place after the event with that id. False if some of what followed it is no longer here. */
bool history_seek(const struct history *history, const char *id, history_cursor *cursor);
/* Whether all that follows the place is still here. */
bool history_contains(const struct history *history, history_cursor cursor);
/* Appends the event after a place that it holds, as a server-sent event. `model` adds a job's name, and may be NULL. */
void history_write(const struct history *history, history_cursor cursor, struct model *model, GString *out);
