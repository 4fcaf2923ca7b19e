#include <criterion/criterion.h>
#include <string.h>

#include "support/expect.h"
#include "support/wait.h"

TestSuite(orders, .timeout = 120);

/* The order for a new job's first attempt, on a new node that has room for it. */
static const cJSON *order_for(const struct test_server *server, const char *node, const char *fields)
{
    server_beat(server, node, "{'resources': {'cpu': 16, 'gpu': 2}}");
    server_submit(server, textf("{%s, 'constraints': [{'label': 'host', 'in': ['%s']}]}", fields, node));
    return json_at(server_await_starts(server, node, 1), "0");
}

Test(orders, a_command_is_given_as_words_or_as_a_script)
{
    struct test_server *server = test_server_start(NULL);
    expect_like(order_for(server, "n1", "'command': ['a b', '$c']"), "{'command': ['a b', '$c'], 'script': null}");
    expect_like(order_for(server, "n2", "'command': 'a | b'"),
                "{'command': ['/bin/sh', '-c', 'a | b'], 'script': null}");
    expect_like(order_for(server, "n3", "'command': '#!/bin/cat\\nx'"), "{'command': [], 'script': '#!/bin/cat\\nx'}");
    const cJSON *order =
        order_for(server, "n4", "'command': 'a', 'output': '%j-%a-%02r.%%j%8x', 'kill_signal': 2, 'cwd': '/w'");
    expect_like(order, textf("{'output': '%s-0-00.%%ja', 'kill_signal': 'INT', 'cwd': '/w', 'attempt': 0}",
                             text_at(order, "job")));
    test_server_stop(server);
}

Test(orders, a_jobs_own_variables_override_the_threads_but_not_the_devices)
{
    struct test_server *server = test_server_start(NULL);
    const cJSON *order = order_for(server, "n1",
                                   "'command': 'a', 'resources': {'cpu': 7.5, 'gpu': 2},"
                                   "'env': {'CUDA_VISIBLE_DEVICES': '7', 'MASTER_PORT': '1', 'omp_num_threads': '9'}");
    expect_equal(json_get(order, "env"),
                 textf("{'BERTH_JOB_ID': '%s', 'BERTH_TASK_INDEX': '0', 'BERTH_TASK_COUNT': '1', 'BERTH_ATTEMPT': '0',"
                       "'BERTH_JOB_NUMBER': '1', 'BERTH_TASK_NUMBER': '1',"
                       "'BERTH_NODE': 'n1', 'CUDA_VISIBLE_DEVICES': '0,1', 'CUDA_DEVICE_ORDER': 'PCI_BUS_ID',"
                       "'OMP_NUM_THREADS': '3', 'MASTER_PORT': '1', 'omp_num_threads': '9', 'PYTHONUNBUFFERED': '1',"
                       "'BERTH_GIVEN': 'CUDA_VISIBLE_DEVICES=0,1 CUDA_DEVICE_ORDER=PCI_BUS_ID OMP_NUM_THREADS=3 "
                       "PYTHONUNBUFFERED=1'}",
                       text_at(order, "job")));
    expect_like(order_for(server, "n2", "'command': 'a', 'resources': {'cpu': 0.1}"),
                "{'env': {'OMP_NUM_THREADS': '1', 'CUDA_VISIBLE_DEVICES': ''}}");
    expect_like(order_for(server, "n3", "'command': 'a', 'env': {'OMP_NUM_THREADS': '5'}"),
                "{'env': {'OMP_NUM_THREADS': '5'}}");
    test_server_stop(server);
}

Test(orders, inherited_threads_stay_within_the_cores_and_an_inherited_tmpdir_is_dropped)
{
    struct test_server *server = test_server_start(NULL);
    const char *const cases[][2] = {{"64", "2"}, {"2", "2"}, {"1", "1"}, {"2,2", "2"}, {"", "2"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const cJSON *order = order_for(server, textf("n%zu", i),
                                       textf("'command': 'a', 'resources': {'cpu': 2.5}, 'inherited_env': "
                                             "{'OMP_NUM_THREADS': '%s', 'TMPDIR': '/t', 'PYTHONUNBUFFERED': ''}",
                                             cases[i][0]));
        expect_like(order, textf("{'env': {'OMP_NUM_THREADS': '%s', 'PYTHONUNBUFFERED': ''}}", cases[i][1]));
        cr_expect_null(json_get(json_get(order, "env"), "TMPDIR"));
    }
    test_server_stop(server);
}

Test(orders, the_members_of_a_gang_agree_on_where_to_meet)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 1, 'gpu': 2}, 'address': 'fd00::1'}");
    server_beat(server, "n2", "{'resources': {'cpu': 1, 'gpu': 2}}");
    server_submit(server, "{'command': 'a', 'count': 2, 'gang': true, 'resources': {'gpu': 2}, 'env': {'MASTER_ADDR': "
                          "'x', 'LOCAL_RANK': '7'},"
                          "'inherited_env': {'RANK': '9'}}");
    const cJSON *orders[] = {json_at(server_await_starts(server, "n1", 1), "0"),
                             json_at(server_await_starts(server, "n2", 1), "0")};
    bool n1_leads = json_get_integer(orders[0], "index", -1) == 0;
    const char *master = n1_leads ? "fd00::1" : "n2", *port = text_at(orders[0], "env.MASTER_PORT");
    cr_assert_geq(g_ascii_strtoll(port, NULL, 10), 1024);
    for (size_t node = 0; node < G_N_ELEMENTS(orders); node++)
        expect_like(
            json_get(orders[node], "env"),
            textf("{'BERTH_GANG_HOSTS': '%s', 'MASTER_ADDR': '%s', 'PET_MASTER_ADDR': '%s', 'MASTER_PORT': '%s',"
                  "'PET_MASTER_PORT': '%s', 'PET_NNODES': '2', 'PET_NPROC_PER_NODE': '2', 'PET_NODE_RANK': '%s',"
                  "'RANK': '%s', 'WORLD_SIZE': '2', 'LOCAL_RANK': '7'}",
                  n1_leads ? "fd00::1,n2" : "n2,fd00::1", master, master, port, port,
                  text_at(orders[node], "env.BERTH_TASK_INDEX"), text_at(orders[node], "env.BERTH_TASK_INDEX")));
    test_server_stop(server);
}

/* The answer that starts a gang of `count`, all on one node whose address has 199 characters. */
static const cJSON *gang_answer(const struct test_server *server, int count, const char **job)
{
    const char *node = textf("n%d", count);
    server_beat(server, node, textf("{'resources': {'cpu': %d}, 'address': '%0199d'}", count, 0));
    *job = server_submit(server, textf("{'command': 'a', 'count': %d, 'gang': true,"
                                       "'constraints': [{'label': 'host', 'in': ['%s']}]}",
                                       count, node));
    WAIT_UNTIL(json_is_like(server_get(server, textf("/v1/nodes/%s", node)), textf("{'tasks': %d}", count)));
    return server_beat(server, node, NULL);
}

Test(orders, an_answer_lists_a_gangs_addresses_once_and_repeats_them_in_orders_only_while_that_is_cheap)
{
    struct test_server *server = test_server_start(NULL);
    const int counts[] = {8, 300};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        const char *job;
        const cJSON *answer = gang_answer(server, counts[i], &job), *env = json_at(answer, "start.0.env");
        cr_assert_eq(cJSON_GetArraySize(json_get(answer, "start")), counts[i]);
        cr_assert_eq(cJSON_GetArraySize(json_get(json_get(answer, "gangs"), job)), counts[i]);
        cr_assert_eq(strlen(json_get_text(env, "BERTH_GANG_HOSTS", "")), i == 0 ? 8 * 200 - 1 : 0);
    }
    test_server_stop(server);
}

Test(orders, starts_that_would_make_an_answer_huge_come_over_several_heartbeats)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 5}}");
    server_submit(server, textf("{'command': 'a', 'count': 5, 'env': {'A': '%*s'}}", 6 << 20, ""));
    WAIT_UNTIL(json_is_like(server_get(server, "/v1/nodes/n1"), "{'tasks': 5}"));
    const cJSON *first = server_beat(server, "n1", NULL);
    expect_like(first, "{'start': [{}, {}, {}]}");
    expect_like(server_beat(server, "n1",
                            textf("{'running': ['%s', '%s', '%s']}", text_at(first, "start.0.id"),
                                  text_at(first, "start.1.id"), text_at(first, "start.2.id"))),
                "{'start': [{}, {}]}");
    test_server_stop(server);
}

Test(orders, a_stop_has_its_reason_and_grace_and_a_stray_is_stopped_as_lost)
{
    struct test_server *server = test_server_start(NULL);
    const cJSON *order = order_for(server, "n1", "'command': 'a', 'kill_grace': 2.5");
    const char *attempt = text_at(order, "id");
    server_beat(server, "n1", textf("{'running': ['%s']}", attempt));
    server_call(server, "DELETE", textf("/v1/jobs/%s", text_at(order, "job")), NULL);
    expect_like(server_beat(server, "n1", textf("{'running': ['%s', 'stray']}", attempt)),
                textf("{'start': [], 'stop': [{'id': '%s', 'reason': 'cancelled', 'kill_grace': 2.5},"
                      "{'id': 'stray', 'reason': 'lost'}]}",
                      attempt));
    test_server_stop(server);
}

Test(orders, a_report_of_a_later_release_is_understood_and_a_long_message_is_cut)
{
    struct test_server *server = test_server_start(NULL);
    const cJSON *order = order_for(server, "n1", "'command': 'a'");
    server_beat(server, "n1",
                textf("{'weather': {}, 'finished': [{'id': '%s', 'exit_code': 3, 'reason': 'melted',"
                      "'joules': 7, 'message': '%5000s'}]}",
                      text_at(order, "id"), "x"));
    const cJSON *task = server_get(server, textf("/v1/tasks/%s", text_at(order, "task")));
    expect_like(task, "{'state': 'failed', 'exit_code': 3, 'reason': 'exited'}");
    cr_assert_eq(strlen(text_at(task, "attempts.0.message")), 1024);
    test_server_stop(server);
}

Test(orders, a_bad_report_names_its_field_and_registers_no_node)
{
    struct test_server *server = test_server_start(NULL);
    expect_invalid(
        server, "POST", "/v1/nodes/n1/heartbeat", "{'resources': {'cpu': 1}, %s}",
        (const struct bad_body[]){{"'labels': {'a': 1}", "labels.a"},
                                  {"'labels': {'a': ['b', 1]}", "labels.a[1]"},
                                  {"'labels': {'a b': 'c'}", "labels.a b"},
                                  {"'address': 'a,b'", "address"},
                                  {"'seq': -1", "seq"},
                                  {"'running': 'x'", "running"},
                                  {"'wait': 'long'", "wait"},
                                  {"'finished': [{'message': 'm'}]", "finished[0].id"},
                                  {"'finished': [{'id': 'x', 'exit_code': 4294967296}]", "finished[0].exit_code"},
                                  {NULL}});
    expect_invalid(server, "POST", "/v1/nodes/n1/heartbeat", "{'resources': {%s}}",
                   (const struct bad_body[]){{"'gpu': 0.5", "resources.gpu"},
                                             {"'gpu': 65", "resources.gpu"},
                                             {"'memory': 16", "resources.memory"},
                                             {"'cpus': 1", "resources.cpus"},
                                             {NULL}});
    expect_invalid(server, "POST", "/v1/nodes/a%20b/heartbeat", "%s",
                   (const struct bad_body[]){{"{'resources': {}}", "name"}, {NULL}});
    struct reply *foreign = server_ask(server, .method = "POST", .path = "/v1/nodes/n1/heartbeat",
                                       .body = jsonf("{'resources': {'cpu': 1}, 'cluster': 'other'}"));
    cr_assert_str_eq(reply_error(foreign, "code"), "wrong_cluster");
    cr_assert_str_eq(column(server_get(server, "/v1/nodes"), "name"), "");
    test_server_stop(server);
}

Test(orders, capabilities_of_a_later_release_are_skipped_but_must_be_names)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 1}, 'capabilities': ['log_frames', 'time_travel', 'log_frames']}");
    cr_assert_eq(
        server_ask(server, .method = "POST", .path = "/v1/nodes/n1/heartbeat", .body = jsonf("{'capabilities': [1]}"))
            ->status,
        422);
    test_server_stop(server);
}
