/* Many large records that change at once, on a Redis that takes no word above 16 MiB. */
#include "integration/replica/common.h"
#include "service/replica/backup.h"

TestSuite(large, .timeout = 120);

enum { COUNT = 80, TEXT_BYTES = 280000 };

static struct redis *start_narrow_redis(void)
{
    return redis_start(WORDS("--proto-max-bulk-len", "16mb", "--client-query-buffer-limit", "16mb"));
}

static int64_t pending_tasks(const struct test_server *server)
{
    return json_get_integer(json_get(server_ask(server, .path = "/v1/cluster")->json, "tasks"), "pending", -1);
}

Test(large, large_dependants_are_restored_and_then_cancelled_in_commits_that_redis_takes)
{
    struct test_server *origin = test_server_start(NULL);
    const char *first = server_submit(origin, "{'command': ['true']}");
    /* A script goes into a record of its own. A constraint stays in the job's, and is written again with it. */
    for (int i = 0; i < COUNT; i++)
        server_submit(origin, textf("{'command': '#!/bin/sh\\n# %0*d', 'after': [{'job': '%s'}], "
                                    "'constraints': [{'label': 'a', 'in': ['%0*d']}]}",
                                    TEXT_BYTES, i, first, TEXT_BYTES, 0));
    struct bytes backup = bytes_of(server_ask(origin, .path = "/v1/backup")->body);
    test_server_stop(origin);

    struct redis *redis = start_narrow_redis();
    struct error error;
    cr_assert(backup_restore(&(struct store_config){redis->url}, backup, &(struct backup_summary){0}, &error), "%s",
              error.message);
    cr_expect_str_eq(redis_call(redis, "TTL {berth}:records:jobs"), "-1");
    struct test_server *leader = test_server_start(WORDS("--redis", redis->url));
    struct test_server *follower = test_server_start(WORDS("--redis", redis->url));
    cr_assert_eq(pending_tasks(follower), 1 + COUNT);
    server_ask(follower, "DELETE", textf("/v1/jobs/%s", first));
    WAIT_UNTIL(pending_tasks(follower) == 0);
    submit_patiently(follower, "after");
    test_server_stop(follower);
    test_server_stop(leader);
}
