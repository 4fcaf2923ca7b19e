#include "support/folder.h"
#include "support/replicas.h"
#include "support/wait.h"

TestSuite(metrics, .timeout = 120);

static const char *scrape(const struct test_server *server)
{
    return server_ask(server, .path = "/metrics", .token = "")->body->str;
}

static void expect(const struct test_server *server, const char *sample, double value)
{
    double found = server_metric(server, jsonf("%s", sample));
    cr_assert_eq(found, value, "%s is %g, not %g", sample, found, value);
}

Test(metrics, they_pass_promtool_and_the_manual_lists_each)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/eng", "{'min': {'cpu': 1}, 'max': {'fpga': 2}}");
    server_submit(server, "{'command': 'true', 'queue': 'eng'}");
    server_run_attempt(server, "n1");
    server_ask(server, .path = "/\"}%0Aforged");
    const char *text = scrape(server);
    const char *check = textf("promtool check metrics <'%s'", folder_write("metrics", text));
    struct process *promtool = process_start("promtool", WORDS("sh", "-c", check), NULL);
    cr_assert_eq(process_wait(promtool), 0, "%s", process_log(promtool));

    const char *manual = textf("%s", folder_read(BERTH_SOURCE_DIR "/docs/monitoring.md"));
    while ((text = strstr(text, "# TYPE "))) {
        text += strlen("# TYPE ");
        const char *name = textf("`%.*s`", (int)strcspn(text, " "), text);
        cr_assert(strstr(manual, name), "%s is not in the manual", name);
    }
    test_server_stop(server);
}

Test(metrics, the_leader_alone_gives_the_clusters_gauges_in_the_units_of_the_api)
{
    struct replicas replicas = replicas_start();
    const struct test_server *leader = replicas.leader, *follower = replicas.follower;
    server_call(leader, "PUT", "/v1/queues/eng", "{'max': {'memory': '50%'}}");
    server_beat(follower, "n1", "{'resources': {'cpu': 2, 'memory': '8Gi'}}");
    server_submit(follower, "{'command': 'true', 'queue': 'eng', 'count': 3, 'resources': {'cpu': 0.75}}");
    WAIT_UNTIL(server_metric(leader, "berth_placements_total") == 2);

    expect(leader, "berth_leader", 1);
    expect(leader, "berth_nodes{state='ready'}", 1);
    expect(leader, "berth_tasks{state='pending'}", 1);
    expect(leader, "berth_cluster_capacity{resource='memory'}", 8.0 * (1 << 30));
    expect(leader, "berth_queue_used{queue='eng',resource='cpu'}", 1.5);
    expect(leader, "berth_queue_demand{queue='eng',resource='cpu'}", 2.25);
    expect(leader, "berth_queue_max{queue='eng',resource='memory'}", 4.0 * (1 << 30));
    expect(leader, "berth_queue_max{queue='eng',resource='cpu'}", -1);
    expect(leader, "berth_task_wait_seconds_count", 2);
    cr_assert_gt(server_metric(leader, "berth_round_duration_seconds_count"), 0);
    cr_assert_gt(server_metric(leader, "berth_commit_duration_seconds_count"), 0);

    server_get(follower, "/v1/cluster");
    expect(follower, "berth_leader", 0);
    expect(follower, "berth_task_wait_seconds_count", 0);
    expect(follower, "berth_placements_total", 0);
    expect(follower, "berth_http_requests_total{method='POST',route='/v1/jobs',code='201'}", 1);
    cr_assert_null(strstr(scrape(follower), "berth_queue_"));
    replicas_stop(&replicas);
}

Test(metrics, an_eviction_is_counted_by_its_ground_with_the_work_that_it_lost)
{
    struct test_server *server = test_server_start(NULL);
    server_call(server, "PUT", "/v1/queues/default", "{'preemption': {'after': 0}}");
    server_submit(server, "{'command': 'true'}");
    server_run_attempt(server, "n1");
    server_submit(server, "{'command': 'true', 'priority': 1}");
    WAIT_UNTIL(server_metric(server, "berth_evictions_total{ground=\"priority\"}") == 1);
    expect(server, "berth_evictions_total{ground='tier'}", 0);
    expect(server, "berth_reservations{kind='preemption'}", 1);
    cr_assert_gt(server_metric(server, "berth_evicted_work_seconds_total{resource=\"cpu\"}"), 0);
    test_server_stop(server);
}
