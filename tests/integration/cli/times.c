/* Start times, planned drains and past use, as a user sees them. */
#include "integration/cli/shell.h"
#include "support/expect.h"

TestSuite(cli_times, .timeout = 120);

Test(cli_times, a_job_is_held_until_its_time_which_can_be_moved_or_removed)
{
    struct test_server *server = shell_server();
    server_beat(server, "n1", "{'resources': {'cpu': 4, 'memory': '8G'}}");
    const char *job = shell_ok("berth submit --start-at +2h -- true");
    expect_match(shell_ok("berth why %s", job), "^Waits for +start_at$");
    expect_match(shell_ok("berth job %s", job), "^Not before .*\\(in \\dh");
    cr_expect_str_eq(shell_ok("TZ=XYZ-2 berth update %s --start-at '2100-01-31 9:00' --json | jq -r .start_at", job),
                     "2100-01-31T07:00:00.000Z");
    cr_expect_str_eq(shell_ok("berth update %s --priority 1 --json | jq -r .start_at", job),
                     "2100-01-31T07:00:00.000Z");
    cr_expect_str_eq(shell_ok("berth update %s --start-at none --json | jq .start_at", job), "null");
    server_await_starts(server, "n1", 1);
    shell_stop();
}

Test(cli_times, a_time_of_day_is_the_next_one_and_other_text_is_refused)
{
    shell_server();
    const char *job = shell_ok("TZ=UTC berth submit --start-at $(date -u -d '2 hours ago' +%%H:%%M) -- true");
    expect_match(shell_ok("berth job %s", job), "^Not before .*\\(in 2[12]h");
    expect_match(shell_run("berth submit --start-at noon -- true")->err, "\"noon\" is not a time");
    expect_match(shell_run("berth submit --start-at 25:00 -- true")->err, "\"25:00\" is not a time");
    expect_match(shell_run("berth submit --start-at +5 -- true")->err, "or \"\\+2h\"");
    expect_match(shell_run("berth submit --start-at 2999-01-01 -- true")->err, "at most 100 years ahead");
    shell_stop();
}

Test(cli_times, a_drain_is_planned_for_the_nodes_that_match_and_is_called_off)
{
    struct test_server *server = shell_server();
    server_beat(server, "gpu-1", "{'resources': {'cpu': 1}}");
    server_beat(server, "gpu-2", "{'resources': {'cpu': 1}}");
    server_beat(server, "other", "{'resources': {'cpu': 0.5}}");
    shell_ok("berth drain 'gpu-*' --at +90m");
    expect_match(shell_ok("berth nodes"), "^gpu-2 +ready .* 1h\\d+m$");
    expect_match(shell_ok("berth node gpu-1"), "^Drains at .*\\(in 1h");
    const char *job = server_submit(server, "{'command': 'x', 'time_limit': '2h'}");
    expect_match(shell_ok("berth why %s", job), "^Nodes .*2 planned drain");
    expect_match(shell_run("berth drain other 'cpu-*' --at +1h")->err, "no node matches \"cpu-\\*\"");
    cr_expect_str_eq(shell_ok("berth node other --json | jq .drain_at"), "null");
    shell_ok("berth uncordon 'gpu-?'");
    WAIT_UNTIL(strstr(shell_ok("berth jobs"), "running"));
    expect_match(shell_ok("berth drain other --at +300ms --wait 2>&1"), "^other is drained\\.$");
    shell_stop();
}

Test(cli_times, a_drain_says_when_it_begins_and_none_is_not_taken_for_now)
{
    server_beat(shell_server(), "n1", "{'resources': {'cpu': 1}}");
    expect_match(shell_ok("berth drain n1 --at +90m 2>&1"), "^Planned a drain of n1 for .*\\(in 1h");
    expect_match(shell_run("berth drain n1 --at none --deadline 0")->err, "`berth uncordon` calls");
    cr_expect_str_eq(shell_ok("berth node n1 --json | jq -r .state"), "ready");
    cr_expect_str_eq(shell_ok("berth drain n1 --at 2020-01-01 2>&1"), "Draining n1.");
    cr_expect_str_eq(shell_ok("berth drain n1 --at +1h 2>&1"), "Draining n1.");
    shell_stop();
}

Test(cli_times, a_job_shows_its_expected_run_in_round_units_and_its_expected_end)
{
    struct test_server *server = shell_server();
    server_beat(server, "n1", "{'resources': {'cpu': 1}}");
    const char *job = server_submit(server, "{'command': 'x', 'count': 3}");
    const cJSON *start = json_first(server_await_starts(server, "n1", 1));
    cr_expect_null(strstr(shell_ok("berth job %s", job), "Expected"));
    server_beat(server, "n1",
                textf("{'finished': [{'id': '%s', 'reason': 'exited', 'exit_code': 0}]}", text_at(start, "id")));
    WAIT_UNTIL(strstr(shell_ok("berth job %s", job), "Expected end"));
    expect_match(shell_ok("berth job %s", job), "^Expected run +\\d+s$");
    shell_stop();
}

Test(cli_times, past_use_is_shown_for_queues_and_users_and_outlasts_a_restart)
{
    struct test_server *server = shell_server();
    shell_ok("berth queue set root --history 1m; berth queue set lab");
    server_beat(server, "n1", "{'resources': {'cpu': 100}}");
    server_submit(server, "{'command': 'x', 'queue': 'lab', 'user': 'ann', 'resources': {'cpu': 100}}");
    server_submit(server, "{'command': 'x', 'queue': 'lab', 'user': 'bob'}");
    const char *job = server_submit(server, "{'command': 'x', 'queue': 'lab', 'user': 'ann'}");
    WAIT_UNTIL(strstr(shell_ok("berth queues"), "PAST USE"));
    cr_assert_eq(process_stop(server->process), 0);
    test_server_restart(server);
    expect_match(shell_ok("berth queues --users"), "^lab +ann +1 +cpu=100 +cpu=[0-9.]+\nlab +bob +1\\b");
    expect_match(shell_ok("berth why %s", job), "^User's past use +cpu=[0-9.]+\nQueue's past use +cpu=");
    expect_match(shell_ok("berth queue lab"), "^History +1m$");
    const cJSON *page = server_get(server, "/v1/queues/lab/users?limit=1");
    page = server_get(server, textf("/v1/queues/lab/users?after=%s", text_at(page, "next")));
    expect_like(page, "{'items': [{'user': 'bob'}], 'next': null}");
    cr_expect_gt(server_metric(server, "berth_queue_past_use{queue=\"lab\",resource=\"cpu\"}"), 1);
    shell_stop();
}
