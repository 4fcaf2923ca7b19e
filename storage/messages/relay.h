/* Messages between replicas, over Redis's channels. They are never stored: whoever is not subscribed misses them. */
#pragma once

#include "storage/connection/connection.h"

/* Each lane has its own channels. That of streams carries bulk data, which is kept from Redis's own replicas
 * where commits wait for those. */
enum store_lane { STORE_LANE_PLAIN, STORE_LANE_STREAMS };

/* To the replica with the id `to`, or with NULL to all, the sender included. */
bool store_relay_send(struct store_connection *connection, enum store_lane lane, const char *to, struct bytes message,
                      struct error *error);

/* The connection is then good for store_relay_receive() alone, for as long as it says `subscribed`. */
bool store_relay_subscribe(struct store_connection *connection, enum store_lane lane, const char *replica,
                           struct error *error);
/* Appends the messages that have come, as GBytes, waiting up to `wait_ms` for one. */
bool store_relay_receive(struct store_connection *connection, int wait_ms, GPtrArray *messages, struct error *error);
