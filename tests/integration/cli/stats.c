/* What tasks use, and what jobs have cost. */
#include "integration/cli/shell.h"
#include "support/expect.h"

TestSuite(stats, .timeout = 120);

/* Takes a second of a processor, by the kernel's count. */
#define WORK "(ulimit -t 1; while :; do :; done) 2> /dev/null"

static double cpu_seconds_of(const cJSON *holder)
{
    return (double)json_get_thousandths(holder, "cpu_seconds", -1000) / 1000;
}

Test(stats, a_tasks_use_counts_its_children_and_what_runs_beside_it_and_is_kept)
{
    const struct test_server *server = shell_cluster();
    const char *job =
        shell_ok("berth submit --held --cpu 4 --memory 2Gi -- sh -c '%s; touch worked; %s; true'", WORK, SHELL_GATE);
    const char *path = textf("/v1/tasks/%s.0/stats", job);
    cr_expect_str_eq(reply_error(server_ask(server, .path = path), "code"), "not_started");
    shell_ok("berth release %s", job);
    WAIT_UNTIL(g_file_test(folder_path("worked"), G_FILE_TEST_EXISTS));
    shell_ok("berth exec %s -- sh -c '%s; true'", job, WORK);
    const cJSON *stats = server_get(server, path);
    cr_expect_geq(cpu_seconds_of(stats), 1.8);
    cr_expect_gt(json_get_integer(stats, "memory", 0), 0);
    cr_expect_eq(server_ask(server, .path = path, .token = server_token(server, "bob", "user"))->status, 403);
    expect_match(shell_ok("berth stats %s", job), textf("^%s.0 +n1 +[0-9.]+/4 +\\d+s +[0-9.]+.i/2Gi ", job));

    shell_ok("touch go; berth wait %s", job);
    double kept = cpu_seconds_of(json_at(server_get(server, textf("/v1/tasks/%s.0", job)), "attempts.0"));
    cr_expect(kept >= cpu_seconds_of(stats) && kept < 30, "%g", kept);
    cr_expect_eq(cpu_seconds_of(server_get(server, path)), kept);
    expect_match(shell_ok("berth job %s", job), "^Next time:? +--cpu [12] --memory 64Mi --time-limit \\dm$");
    shell_stop();
}

Test(stats, the_advice_for_an_array_follows_its_neediest_task_on_any_page)
{
    const struct test_server *server = shell_server();
    const char *job =
        server_submit(server, "{'command': 'a', 'count': 12000, 'resources': {'cpu': 1, 'memory': '1Gi'}}");
    server_beat(server, "n1", "{'resources': {'cpu': 12000, 'memory': '30Ti'}}");
    const char *path = textf("/v1/jobs/%s", job);
    while (!json_get(server_get(server, path), "finished_at")) {
        g_autoptr(GString) ends = g_string_new(NULL);
        JSON_EACH(order, json_get(server_beat(server, "n1", "{'wait': 1}"), "start"))
            g_string_append_printf(ends, "%s{'id': '%s', 'exit_code': 0, 'peak_memory': %d}", ends->len ? "," : "",
                                   text_at(order, "id"), json_get_integer(order, "index", 0) == 11999 ? 400 << 20 : 1);
        server_beat(server, "n1", textf("{'finished': [%s]}", ends->str));
    }
    cr_expect(json_get(server_get(server, textf("%s/cost", path)), "next"));
    const char *shown = shell_ok("berth job %s", job);
    expect_match(shown, "^Cost:? +[0-9.]+ core-hours$");
    expect_match(shown, "^Used:? +39% of its memory");
    expect_match(shown, "^Next time:? +--memory 512Mi ");
    shell_stop();
}
