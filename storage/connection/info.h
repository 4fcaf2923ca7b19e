/* What Redis says of itself in INFO. */
#pragma once

#include "storage/connection/connection.h"

struct store_memory {
    int64_t used_bytes;
    int64_t limit_bytes; /* 0 without `maxmemory` */
};

bool store_info_memory(struct store_connection *connection, struct store_memory *memory, struct error *error);

/* What follows "NAME:" on its line of an answer to INFO, or NULL. Free it. */
char *store_info_text(const redisReply *info, const char *name);
/* 0 if there is no such line. */
int64_t store_info_number(const redisReply *info, const char *name);
