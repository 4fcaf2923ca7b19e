#include "integration/cli/shell.h"
#include "support/expect.h"
#include "support/port.h"
#include "support/wait.h"
#include "support/zone.h"

TestSuite(cli_admin, .timeout = 120);

Test(cli_admin, a_queue_is_created_changed_in_part_and_deleted)
{
    shell_server();
    shell_ok("berth queue set eng --min 50%%; berth queue set eng.ml --max cpu=8,memory=1G --preempt-after 5m;"
             "berth queue set eng.ml --max cpu=none,gpu=2 --weight 3 --submitters ''");
    const char *shown = shell_ok("berth queue eng.ml");
    expect_match(shown, "^Max +memory=1Gi,gpu=2\nWeight +3$");
    expect_match(shown, "^Preempts after +5m$");
    expect_match(shown, "^Submitters +admins only$");
    expect_match(shell_ok("berth queues"), "^└─ eng .*\n   └─ ml +3 +memory .* 1Gi\n +gpu .* 2$");
    expect_match(shell_run("berth queue set eng --weight -1")->err, "^berth: --weight: ");
    cr_expect_str_eq(shell_ok("berth queue delete eng.ml eng; berth queues -q | xargs"), "default root");
    shell_stop();
}

Test(cli_admin, a_node_is_cordoned_noted_drained_and_deleted)
{
    struct test_server *server = shell_server();
    server_call(server, "POST", "/v1/nodes/n1/heartbeat", "{'resources': {'cpu': 4, 'memory': '8G', 'gpu': 2}}");
    shell_ok("berth cordon n1; berth node set n1 --disabled-gpus 1 --note 'bad fan'");
    expect_match(shell_ok("berth nodes"), "^n1 +cordoned +0 +0/4 +0/8Gi +0/1 \\(1 disabled\\) +\\w+ +bad fan$");
    expect_match(shell_ok("berth node n1"), "^Disabled GPUs +1$");
    expect_match(shell_ok("berth uncordon n1; berth status"), "^Nodes +1 ready$");
    expect_match(shell_ok("berth drain n1 --deadline 2h; berth node n1"), "^Drain deadline .*\\(in \\dh");
    expect_match(shell_ok("berth drain n1 --deadline 0 --wait 2>&1"), "^n1 is drained\\.$");
    cr_expect_str_eq(shell_ok("berth node delete n1; berth nodes -q; berth reservations"), "");
    shell_stop();
}

Test(cli_admin, a_lost_node_shows_its_cordon)
{
    struct test_server *server = test_server_start(WORDS("--node-timeout", "100ms"));
    server_beat(server, "n1", "{'resources': {'cpu': 4, 'fpga': 2}}");
    server_call(server, "POST", "/v1/nodes/n1/cordon", NULL);
    WAIT_UNTIL(json_is_like(server_get(server, "/v1/cluster"), "{'lost_capacity': {'cpu': 4, 'fpga': 2}}"));
    expect_match(shell_ok("berth nodes --server %s --token %s", server->url, TEST_ADMIN_TOKEN),
                 "^n1 +lost \\(cordoned\\) ");
    test_server_stop(server);
}

Test(cli_admin, a_resting_node_and_one_for_some_users_are_shown_as_such)
{
    struct test_server *server = shell_server();
    server_beat(server, "n1", "{'resources': {'cpu': 3}, 'only_users': ['ann', 'admin']}");
    server_submit(server, "{'command': 'x', 'count': 3}");
    JSON_EACH(start, server_await_starts(server, "n1", 3))
        server_beat(server, "n1",
                    textf("{'finished': [{'id': '%s', 'reason': 'launch_failed'}]}", text_at(start, "id")));
    const char *shown = shell_ok("berth nodes; berth node n1; berth status");
    expect_match(shown, "^n1 +resting .* ann, ?admin$");
    expect_match(shown, "^State +resting$");
    expect_match(shown, "^Resting +1$");
    shell_stop();
}

Test(cli_admin, a_drain_is_waited_for_through_a_restart_of_the_server)
{
    struct test_server *server = shell_server();
    server_call(server, "POST", "/v1/nodes/n1/heartbeat", "{'resources': {'cpu': 4, 'memory': '8G'}}");
    server_submit(server, "{'command': 'x'}");
    WAIT_UNTIL(strstr(shell_ok("berth jobs"), "running"));
    struct shell *drain = shell_begin("exec berth drain n1 --wait");
    WAIT_UNTIL(strstr(folder_read(drain->err_path), "n1 holds 1 task."));
    cr_assert_eq(process_stop(server->process), 0);
    WAIT_UNTIL(strstr(folder_read(drain->err_path), "still waiting"));
    test_server_restart(server);
    shell_ok("berth uncordon n1");
    cr_expect_eq(shell_wait(drain)->status, 1);
    expect_match(drain->err, "n1 is ready: its drain was called off");
    shell_stop();
}

Test(cli_admin, a_schedule_shows_that_its_last_run_failed_and_why)
{
    g_setenv("TZDIR", folder_root(), true);
    struct test_server *server = shell_server();
    zone_write_soon(folder_root());
    server_call(server, "PUT", "/v1/schedules/report",
                "{'cron': '@hourly', 'time_zone': 'Soon', 'job': {'command': 'a'}}");
    server_call(server, "PATCH", "/v1/queues/default", "{'closed': true}");
    WAIT_UNTIL(strstr(shell_ok("berth schedules"), " failed"));
    expect_match(shell_ok("berth schedule report"), "^Last run +failed at .* ago\\): .*closed");
    shell_stop();
}

Test(cli_admin, a_token_works_from_a_file_until_it_is_revoked)
{
    shell_server();
    shell_ok("berth token create ada | sed 's/$/\\r/' > ada.token");
    cr_expect_str_eq(shell_ok("berth submit --token-file ada.token --json -- true | jq -r .user"), "ada");
    expect_match(shell_ok("berth token list"), " ada +user ");
    shell_ok("berth token revoke $(berth token -q)");
    const struct shell *revoked = shell_run("berth jobs --token-file ada.token");
    cr_expect_eq(revoked->status, 1);
    expect_match(revoked->err, "does not accept this token");
    expect_match(shell_run("BERTH_TOKEN= berth jobs")->err, "needs a token: .*BERTH_TOKEN");
    shell_stop();
}

Test(cli_admin, without_a_server_the_error_says_how_to_get_one)
{
    const struct shell *jobs = shell_run("berth jobs --server 127.0.0.1:%d", port_reserve());
    cr_expect_eq(jobs->status, 3);
    cr_expect_str_eq(jobs->out, "");
    expect_match(jobs->err, "berth dev");
}

Test(cli_admin, a_backup_is_restored_into_an_empty_data_directory_only)
{
    struct test_server *server = shell_server();
    const char *job = shell_ok("berth submit --name kept -- true");
    cr_expect_str_eq(shell_ok("berth backup saved; stat -c %%a saved"), "600");
    test_server_stop(server);
    cr_expect_eq(shell_run("berth restore --data-dir %s saved", server->data_dir)->status, 1);
    cr_expect_eq(shell_run("head -c -1 saved | berth restore --data-dir fresh -")->status, 1);
    shell_ok("rm -r %s; berth restore --data-dir %s saved", server->data_dir, server->data_dir);
    test_server_restart(server);
    expect_match(shell_ok("berth job %s", job), "^Name +kept$");
    shell_stop();
}

Test(cli_admin, a_backup_to_a_link_replaces_the_file_that_it_leads_to)
{
    shell_server();
    shell_ok("mkdir disk; echo old > disk/saved; ln -s disk/saved latest; berth backup latest");
    cr_expect_str_eq(shell_ok("readlink latest; berth restore --data-dir fresh disk/saved"), "disk/saved");
    shell_stop();
}

Test(cli_admin, the_commands_that_dev_prints_work_and_hold_no_secret)
{
    int port = port_reserve();
    struct shell *dev = shell_begin(textf("exec berth dev --listen 127.0.0.1:%d --name here", port));
    WAIT_UNTIL(strstr(shell_printed(dev), "Ctrl-C"));
    cr_expect_null(strstr(shell_printed(dev), shell_ok("cat .local/state/berth/server/admin-token")));
    const char *job = shell_ok("sed -n '/curl/{N;p;q}' %s | sh | jq -r .id", dev->out_path);
    shell_ok("berth wait --server 127.0.0.1:%d %s", port, job);
    cr_expect_str_eq(shell_ok("grep -B1 /ID/ %s | sed s/ID/%s/ | sh", dev->out_path, job), "hello from here");
    cr_expect_str_eq(shell_ok("grep ' run --' %s | sh", dev->out_path), "hello");
    cr_expect_eq(process_stop(dev->process), 0, "%s", folder_read(dev->err_path));
}

Test(cli_admin, the_manual_page_and_the_help_cover_every_command)
{
    shell_ok(
        "berth man > page; berth --help | sed -n '/^Examples/q; s/^  \\([a-z]\\+\\( [a-z]\\+\\)\\?\\)  .*/\\1/p' > all;"
        "[ $(wc -l < all) -gt 40 ]; while read -r name; do grep -q \"^.SS ..berth $name\" page; done < all");
    expect_match(shell_ok("berth help queue set"), "^Usage: berth queue set \\[flags\\] QUEUE$");
    expect_match(shell_ok("berth --version"), "^berth \\d+\\.\\d+\\.\\d+$");
}
