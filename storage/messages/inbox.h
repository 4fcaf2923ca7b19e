/* Writes on their way from a follower to the leader. Each leadership has an inbox of its own, so a write that an old
 * leader never took cannot reach a new one, and may be sent again. */
#pragma once

#include "storage/connection/connection.h"

/* `letters` is an array of GBytes. After a failure they may have arrived, unless the connection says `refused`. */
bool store_inbox_post(struct store_connection *connection, uint64_t leadership, const GPtrArray *letters,
                      struct error *error);
/* Moves the oldest letters to `letters`, waiting up to `wait_ms` for one. After a failure some may be lost. */
bool store_inbox_take(struct store_connection *connection, uint64_t leadership, int wait_ms, GPtrArray *letters,
                      struct error *error);
