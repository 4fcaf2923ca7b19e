/* The inbox: a Redis list through which followers forward writes to the leader. Each leadership has an inbox of its
 * own, so a write that an old leader never took cannot reach a new one, and may safely be sent again. */
#pragma once

#include "storage/connection/connection.h"

/* `writes` is an array of GBytes. After a failure they may have arrived, unless the connection says `refused`. */
bool store_inbox_post(struct store_connection *connection, uint64_t leadership, const GPtrArray *writes,
                      struct error *error);
/* Moves the oldest writes to `writes`, waiting up to `wait_ms` for one. After a failure some may be lost. */
bool store_inbox_take(struct store_connection *connection, uint64_t leadership, int wait_ms, GPtrArray *writes,
                      struct error *error);
