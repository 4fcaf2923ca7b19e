/* Reading one record from the store, for the kind that no replica keeps in memory. It has a thread of its own. */
#pragma once

#include "base/error.h"
#include "service/model/core/record_type.h"

struct replica;

/* `value` lasts until this returns. It is empty if there is no such record, or if `error` is not NULL. */
typedef void lookup_done(void *context, struct bytes value, const struct error *error);

/* `done` is called once, from replica_step(), at the latest before replica_stopped() is true. */
void lookup_record(struct replica *replica, enum record_kind kind, const char *key, lookup_done *done, void *context);
