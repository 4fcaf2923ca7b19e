/* What Redis says of itself. All of it comes from INFO, as managed services deny CONFIG. */
#pragma once

#include "storage/connection.h"

struct store_memory {
    int64_t used_bytes;
    int64_t limit_bytes; /* 0 without `maxmemory` */
};

bool store_info_memory(struct store_connection *connection, struct store_memory *memory, struct error *error);

/* Fails with ERROR_INVALID on a Redis that can never serve. With `warn`, logs the settings that can lose data. */
bool store_info_vet(struct store_connection *connection, bool warn, struct error *error);
