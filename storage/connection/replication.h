/* Waiting for Redis's own replicas, so that its failover loses nothing that Berth has acknowledged or shown. */
#pragma once

#include "storage/connection/connection.h"

/* Returns once enough Redis replicas have all that this connection has written or read. Enough is the store's `wait`.
 * Where that is 0 and Sentinel names the primary, it is one, unless none has been heard from for a few seconds. */
bool store_await_replicas(struct store_connection *connection, struct error *error);
