#include "support/replicas.h"

#include "support/wait.h"

struct replicas replicas_start(void)
{
    struct replicas replicas = {redis_start(NULL)};
    replicas.leader = test_server_start(WORDS("--redis", replicas.redis->url));
    WAIT_UNTIL(json_get_bool(server_get(replicas.leader, "/v1/cluster"), "leader"));
    replicas.follower = test_server_start(WORDS("--redis", replicas.redis->url));
    return replicas;
}

void replicas_stop(const struct replicas *replicas)
{
    test_server_stop(replicas->follower);
    test_server_stop(replicas->leader);
}
