#include <criterion/criterion.h>

#include "support/expect.h"
#include "support/wait.h"

TestSuite(nodes, .timeout = 120);

Test(nodes, a_node_shows_what_it_reported_and_the_cluster_adds_it_up)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1",
                "{'resources': {'cpu': 2, 'memory': '2047K', 'tpu': 1}, 'address': 'n1.lab', 'version': '9',"
                "'labels': {'rack': 'r1', 'jvm': ['17'], 'host': 'other'}}");
    server_beat(server, "n2", "{'resources': {'memory': '1024T'}}");
    server_call(server, "POST", "/v1/nodes/n2/cordon", NULL);
    server_submit(server, "{'command': 'a', 'count': 3}");
    server_await_starts(server, "n1", 2);
    expect_like(server_get(server, "/v1/nodes/n1"),
                "{'state': 'ready', 'address': 'n1.lab', 'version': '9', 'tasks': 2, 'used': {'cpu': 2, 'tpu': 0},"
                "'resources': {'cpu': 2, 'memory': 1048576, 'gpu': 0, 'tpu': 1},"
                "'labels': {'rack': 'r1', 'jvm': ['17'], 'host': 'n1'}}");
    expect_like(server_get(server, "/v1/cluster"),
                "{'nodes': {'ready': 1, 'cordoned': 1, 'lost': 0}, 'capacity': {'cpu': 2, 'memory': 1125899907891200},"
                "'used': {'cpu': 2}, 'tasks': {'pending': 1, 'running': 2}, 'leader': true}");
    test_server_stop(server);
}

Test(nodes, pages_go_by_name_and_survive_the_deletion_of_their_last_node)
{
    struct test_server *server = test_server_start(NULL);
    for (const char *name = "dbca"; *name; name++)
        server_beat(server, textf("%c", *name), "{'resources': {'cpu': 1}}");
    server_call(server, "POST", "/v1/nodes/c/cordon", NULL);
    const cJSON *page = server_get(server, "/v1/nodes?limit=2");
    cr_assert_str_eq(column(page, "name"), "a b");
    expect_like(server_call(server, "DELETE", "/v1/nodes/b", NULL), "{'name': 'b'}");
    cr_assert_str_eq(column(server_get(server, textf("/v1/nodes?after=%s", text_at(page, "next"))), "name"), "c d");
    cr_assert_str_eq(column(server_get(server, "/v1/nodes?state=ready"), "name"), "a d");
    expect_error(server_ask(server, .method = "POST", .path = "/v1/nodes/b/uncordon"), 404, "");
    test_server_stop(server);
}

Test(nodes, a_patch_keeps_what_it_leaves_out_and_null_clears)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'gpu': 64}}");
    server_call(server, "PATCH", "/v1/nodes/n1", "{'note': 'fan'}");
    expect_invalid(server, "PATCH", "/v1/nodes/n1", "{'note': 'other', %s}",
                   (const struct bad_body[]){{"'disabled_gpus': [0, 64]", "disabled_gpus[1]"},
                                             {"'disabled_gpus': 1", "disabled_gpus"},
                                             {"'state': 'ready'", "state"},
                                             {NULL}});
    expect_like(server_call(server, "PATCH", "/v1/nodes/n1", "{'disabled_gpus': [63, 1, 1]}"),
                "{'disabled_gpus': [1, 63], 'note': 'fan'}");
    expect_like(server_call(server, "PATCH", "/v1/nodes/n1", "{'note': null}"),
                "{'disabled_gpus': [1, 63], 'note': null}");
    expect_like(server_call(server, "PATCH", "/v1/nodes/n1", "{'disabled_gpus': null}"), "{'disabled_gpus': []}");
    test_server_stop(server);
}

Test(nodes, a_report_of_gpus_lasts_until_the_resources_are_sent_again)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1",
                "{'resources': {'gpu': 2}, 'gpu_models': ['T4', 'L4'], 'unusable_gpus': [1], 'gpu_problems': ['hot']}");
    server_beat(server, "n1", "{}");
    expect_like(server_get(server, "/v1/nodes/n1"),
                "{'resources': {'gpu': 2}, 'capacity': {'gpu': 1}, "
                "'gpu_models': ['T4', 'L4'], 'unusable_gpus': [1], 'gpu_problems': ['hot']}");
    expect_invalid(server, "POST", "/v1/nodes/n1/heartbeat", "{'resources': {'gpu': 2}, %s}",
                   (const struct bad_body[]){
                       {"'unusable_gpus': [64]", "unusable_gpus[0]"}, {"'gpu_models': [1]", "gpu_models[0]"}, {NULL}});
    server_beat(server, "n1", "{'resources': {'gpu': 2}}");
    expect_like(server_get(server, "/v1/nodes/n1"), "{'capacity': {'gpu': 2}, 'gpu_models': [], 'gpu_problems': []}");
    test_server_stop(server);
}

Test(nodes, a_drain_waits_for_its_deadline_and_a_busy_node_cannot_be_deleted)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 1}}");
    server_submit(server, "{'command': 'a', 'requeue': false}");
    const char *running = textf("{'running': ['%s']}", text_at(server_await_starts(server, "n1", 1), "0.id"));
    server_beat(server, "n1", running);
    expect_invalid(server, "POST", "/v1/nodes/n1/cordon", "%s",
                   (const struct bad_body[]){{"{'deadline': 0}", "deadline"}, {NULL}});
    expect_invalid(server, "POST", "/v1/nodes/n1/drain", "%s",
                   (const struct bad_body[]){{"{'deadline': -1}", "deadline"}, {NULL}});
    expect_like(server_call(server, "POST", "/v1/nodes/n1/drain", NULL),
                "{'state': 'draining', 'drain_deadline_at': null}");
    expect_like(server_beat(server, "n1", running), "{'stop': []}");
    expect_error(server_ask(server, .method = "DELETE", .path = "/v1/nodes/n1"), 409, "");

    server_call(server, "POST", "/v1/nodes/n1/drain", "{'deadline': '10ms'}");
    WAIT_UNTIL(json_is_like(server_beat(server, "n1", running), "{'stop': [{'reason': 'drained'}]}"));
    server_beat(server, "n1", "{'running': []}");
    expect_like(server_get(server, "/v1/nodes/n1"), "{'state': 'drained'}");
    expect_like(server_call(server, "POST", "/v1/nodes/n1/uncordon", NULL), "{'state': 'ready'}");
    test_server_stop(server);
}

Test(nodes, reservations_are_listed_by_node_a_page_at_a_time)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/default", "{'reserve_after': 0}");
    server_beat(server, "n1", "{'resources': {'cpu': 2}}");
    server_beat(server, "n2", "{'resources': {'cpu': 2}}");
    server_submit(server, "{'command': 'a', 'count': 4}");
    server_await_starts(server, "n1", 2);
    server_await_starts(server, "n2", 2);
    const char *gang = server_submit(server, "{'command': 'a', 'count': 4, 'gang': true}");
    const cJSON *page;
    WAIT_UNTIL(json_get(page = server_get(server, "/v1/reservations?limit=1"), "next"));
    expect_like(page, textf("{'items': [{'node': 'n1', 'job': '%s', 'kind': 'waiting', 'tasks': 2,"
                            "'resources': {'cpu': 2}, 'expires_at': null}]}",
                            gang));
    expect_like(server_get(server, textf("/v1/reservations?after=%s", text_at(page, "next"))),
                "{'items': [{'node': 'n2'}], 'next': null}");
    test_server_stop(server);
}

Test(nodes, capabilities_are_shown_apart_from_the_labels_and_outlast_a_restart)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 1}, 'capabilities': ['log_frames', 'of_a_later_release']}");
    test_server_stop(server);
    test_server_restart(server);
    const cJSON *node = server_get(server, "/v1/nodes/n1");
    expect_equal(json_get(node, "capabilities"), "['log_frames']");
    expect_equal(json_get(node, "labels"), "{'host': 'n1'}");
    expect_like(server_get(server, "/v1/nodes?search=frames"), "{'items': []}");
    test_server_stop(server);
}
