/* Whether a Redis is fit to hold the store: of a kind that Berth can use, and set to keep what it acknowledges.
 *
 * It must not evict keys that have no expiry. And a write must be on its disk when it is acknowledged, unless the store
 * waits for Redis replicas instead, or allows loss. A setting that Redis tells neither in INFO nor through CONFIG,
 * which managed services withhold, is taken on trust. */
#pragma once

#include "storage/connection/connection.h"

/* Fails with ERROR_INVALID on a Redis that can never serve, and with a 503 that names the setting on one that could be
 * reconfigured. Call it before each operation that must not go to such a Redis. It asks on every new connection, so
 * after any restart or failover, and otherwise twice a second at most. */
bool store_check_fitness(struct store_connection *connection, struct error *error);
