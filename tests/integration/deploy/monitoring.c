#include "support/expect.h"
#include "support/folder.h"
#include "support/port.h"
#include "support/wait.h"

#define DEPLOY BERTH_SOURCE_DIR "/deploy"

TestSuite(monitoring, .timeout = 120);

static void expect_promtool_passes(const char *verb, const char *noun, const char *path)
{
    struct process *promtool = process_start("promtool", WORDS("promtool", verb, noun, path), NULL);
    cr_assert_eq(process_wait(promtool), 0, "%s", process_log(promtool));
}

/* Its HTTP API is asked as a Berth's is. */
static struct test_server start_prometheus(const struct test_server *scraped)
{
    struct test_server prometheus = {.port = port_reserve()};
    g_snprintf(prometheus.url, sizeof prometheus.url, "http://127.0.0.1:%d", prometheus.port);
    const char *config = textf("global: {scrape_interval: 1s, evaluation_interval: 1s}\n"
                               "rule_files: ['%s']\n"
                               "scrape_configs: [{job_name: lab, static_configs: [{targets: ['127.0.0.1:%d']}]}]\n",
                               DEPLOY "/prometheus/alerts.yml", scraped->port);
    prometheus.process = process_start("prometheus",
                                       WORDS("prometheus", "--config.file", folder_write("prometheus.yml", config),
                                             "--storage.tsdb.path", folder_path("series"), "--web.listen-address",
                                             textf("127.0.0.1:%d", prometheus.port)),
                                       NULL);
    WAIT_UNTIL(server_ask(&prometheus, .path = "/-/ready", .token = "")->status == 200);
    return prometheus;
}

/* Rates and quantiles need work between two scrapes, so each try gives Berth some. NaN does not count as data. */
static void expect_data(const struct test_server *prometheus, const struct test_server *server, const char *query)
{
    static const char *const VARIABLES[][2] = {
        {"$job", "lab"}, {"$queue", ".*"}, {"$resource", "cpu"}, {"$__rate_interval", "1m"}};
    g_autoptr(GString) filled = g_string_new(textf("(%s) > -Inf", query));
    for (size_t i = 0; i < G_N_ELEMENTS(VARIABLES); i++)
        g_string_replace(filled, VARIABLES[i][0], VARIABLES[i][1], 0);
    g_autofree char *escaped = g_uri_escape_string(filled->str, NULL, FALSE);

    for (int64_t deadline_ms = clock_monotonic_ms() + WAIT_TIMEOUT_MS;; g_usleep(10UL * WAIT_PAUSE_US)) {
        struct reply *reply = server_ask(prometheus, .path = textf("/api/v1/query?query=%s", escaped), .token = "");
        cr_assert_eq(reply->status, 200, "%s: %s", query, reply->body->str);
        if (json_at(reply->json, "data.result.0"))
            return;
        cr_assert_lt(clock_monotonic_ms(), deadline_ms, "no data for %s", query);
        server_submit(server, "{'command': 'true', 'resources': {'cpu': 0.01, 'memory': '1Mi'}}");
    }
}

Test(monitoring, each_alert_fires_when_it_should_and_not_before)
{
    expect_promtool_passes("check", "config", DEPLOY "/prometheus/prometheus.yml");
    expect_promtool_passes("test", "rules", BERTH_SOURCE_DIR "/tests/integration/deploy/alerts.yml");
}

Test(monitoring, prometheus_has_data_for_every_query_of_the_grafana_dashboard_and_sees_a_starved_queue)
{
    struct test_server *server = test_server_start(NULL);
    server_beat(server, "n1", "{'resources': {'cpu': 64, 'memory': '64Gi'}}");
    server_call(server, "PUT", "/v1/queues/eng", "{'min': {'cpu': 8}}");
    server_submit(server, "{'command': 'true', 'queue': 'eng', 'resources': {'cpu': 1, 'fpga': 1}}");
    struct test_server prometheus = start_prometheus(server);

    g_autoptr(cJSON) dashboard = cJSON_Parse(folder_read(DEPLOY "/grafana/berth.json"));
    cr_assert(json_at(dashboard, "panels.0"));
    JSON_EACH(panel, json_get(dashboard, "panels")) {
        cr_assert(json_at(panel, "targets.0"), "%s has no query", text_at(panel, "title"));
        JSON_EACH(target, json_get(panel, "targets"))
            expect_data(&prometheus, server, text_at(target, "expr"));
    }
    g_autoptr(GRegex) label_values = g_regex_new("^label_values\\((.*), (\\w+)\\)$", 0, 0, NULL);
    JSON_EACH(variable, json_at(dashboard, "templating.list")) {
        if (!g_str_equal(text_at(variable, "type"), "query"))
            continue;
        /* `unless` drops the one group that lacks the label. */
        g_autofree char *with_label = g_regex_replace(label_values, text_at(variable, "query"), -1, 0,
                                                      "count by (\\2) (\\1) unless on (\\2) vector(0)", 0, NULL);
        expect_data(&prometheus, server, with_label);
    }
    expect_data(&prometheus, server, "ALERTS{alertname='BerthQueueStarved', queue='eng', resource='cpu'}");
    test_server_stop(server);
}
