/* Filling an empty store from a snapshot. */
#pragma once

#include "storage/snapshot/snapshot.h"

/* All or nothing, so a restore that is cut short leaves the store empty. Refuses a store that is not. */
bool store_restore(struct store_connection *connection, const struct store_snapshot *snapshot, struct error *error);
