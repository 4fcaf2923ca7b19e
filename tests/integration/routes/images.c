/* Images as the server sees them, with the test as the node. */
#include "support/expect.h"

#include <criterion/criterion.h>

TestSuite(image_routes, .timeout = 120);

#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define CAPABLE "{'resources': {'cpu': 4}, 'capabilities': ['images']}"

Test(image_routes, a_bad_image_or_mount_is_refused_by_its_field)
{
    struct test_server *server = test_server_start(NULL);
    expect_invalid(server, "POST", "/v1/jobs", "{%s}",
                   (const struct bad_body[]){
                       {"'name': 'nothing'", "command"},
                       {"'image': ''", "image"},
                       {"'image': 'docker://r.test/a'", "image"},
                       {"'command': 'true', 'mounts': ['/a']", "mounts"},
                       {"'image': 'r.test/a', 'mounts': ['/a', 'b']", "mounts[1]"},
                       {"'image': 'r.test/a', 'mounts': ['/a:/c', '/b:/c/:ro']", "mounts[1]"},
                       {NULL},
                   });
    test_server_stop(server);
}

Test(image_routes, a_service_may_change_its_image_but_not_lose_all_that_it_runs)
{
    struct test_server *server = test_server_start(NULL);
    const char *path = textf("/v1/jobs/%s", server_submit(server, "{'image': 'r.test/a:1', 'kind': 'service'}"));
    expect_like(server_call(server, "PATCH", path, "{'image': 'r.test/a:2'}"),
                "{'name': 'r.test/a:1', 'image': 'r.test/a:2', 'command': null, 'rollout': {'revision': 2}}");
    expect_invalid(server, "PATCH", path, "{%s}",
                   (const struct bad_body[]){{"'image': null", "command"}, {"'image': 'A'", "image"}, {NULL}});
    test_server_stop(server);
}

Test(image_routes, an_attempt_that_pulls_has_not_started_and_is_ordered_again_only_if_its_node_forgets_it)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", CAPABLE);
    const char *task = textf("/v1/tasks/%s.0", server_submit(server, "{'image': 'r.test/a', 'mounts': ['/a:ro']}"));
    const cJSON *starts = server_await_starts(server, "n1", 1);
    expect_like(starts, "[{'image': 'r.test/a', 'mounts': ['/a:ro'], 'command': []}]");
    const char *id = text_at(starts, "0.id"), *pulling = textf("{'running': ['%1$s'], 'pulling': ['%1$s']}", id);
    expect_like(server_beat(server, "n1", pulling), "{'start': []}");
    test_server_stop(server);
    test_server_restart(server);
    expect_like(server_get(server, task), "{'state': 'assigned', 'attempts': [{'pulling': true, 'started_at': null}]}");

    expect_like(server_beat(server, "n1", "{'running': []}"), textf("{'start': [{'id': '%s'}]}", id));
    server_beat(server, "n1",
                textf("{'running': ['%1$s'], 'digests': {'%1$s': '" DIGEST "'}, 'images': ['r.test/a:latest']}", id));
    test_server_stop(server);
    test_server_restart(server);
    expect_like(server_get(server, task),
                "{'state': 'running', 'attempts': [{'pulling': false, 'image_digest': '" DIGEST "'}]}");
    expect_like(server_get(server, "/v1/nodes/n1"), "{'images': ['r.test/a:latest']}");
    test_server_stop(server);
}
