/* The redis-server that a Berth server keeps for itself, in DATA_DIR/redis, on a Unix socket, syncing every write.
 *
 * It is started again whenever it ends, and dies with this process, however that ends. */
#pragma once

#include "base/error.h"

struct private_redis;

/* Makes and locks the data directory, and returns once Redis accepts connections. It may still be loading. */
struct private_redis *private_redis_start(const char *data_dir, struct error *error);
/* Good in this process only. */
const char *private_redis_url(const struct private_redis *redis);
/* False, with the 503 to give, while a full disk may be why Redis fails. Any thread may ask. */
bool private_redis_has_room(const struct private_redis *redis, struct error *error);
/* Accepts NULL. */
void private_redis_stop(struct private_redis *redis);
