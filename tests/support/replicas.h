/* Two replicas on one Redis, for what must work whichever of them a request reaches. */
#pragma once

#include "support/redis.h"
#include "support/server.h"

struct replicas {
    struct redis *redis;
    struct test_server *leader, *follower;
};

struct replicas replicas_start(void);
void replicas_stop(const struct replicas *replicas);
