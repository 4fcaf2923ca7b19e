/* An agent that runs tasks under their users' accounts, which come from a directory server that has an outage. */
#include "integration/cli/shell.h"
#include "support/expect.h"
#include "support/folder.h"
#include "support/server.h"
#include "support/wait.h"

#include <unistd.h>

static struct test_server *server;
static struct process *agent;

static struct process *start_agent(const char *name)
{
    struct process *started =
        process_start(name,
                      WORDS(BERTH_PROGRAM, "agent", "--server", server->url, "--name", name, "--address", "10.0.0.1",
                            "--data-dir", folder_path("%s", name), "--resources", "cpu=16"),
                      WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN, "LD_PRELOAD=" BERTH_NAME_SERVICE,
                            "ASAN_OPTIONS=abort_on_error=1:verify_asan_link_order=0",
                            textf("OUTAGE_FILE=%s", folder_write("outage", ""))));
    WAIT_UNTIL(server_ask(server, .path = textf("/v1/nodes/%s", name))->status == 200);
    return started;
}

static void start(void)
{
    if (geteuid() != 0)
        cr_skip_test("only root gives each user their own account");
    server = test_server_start(NULL);
    agent = start_agent("n1");
}

static void stop(void)
{
    cr_assert_eq(process_stop(agent), 0, "%s", process_log(agent));
    test_server_stop(server);
}

TestSuite(agent_accounts, .init = start, .timeout = 120);

static const char *submit_as(const char *user)
{
    return server_submit(server, textf("{'command': ['id', '-G'], 'user': '%s'}", user));
}

static const cJSON *task_of(const char *job)
{
    return server_get(server, textf("/v1/tasks/%s.0", job));
}

static const char *final_state(const char *job)
{
    return text_at(server_get(server, textf("/v1/jobs/%s?wait=60s", job)), "state");
}

static const char *output_of(const char *job)
{
    cr_assert_str_eq(final_state(job), "succeeded");
    return server_ask(server, .path = textf("/v1/jobs/%s/logs", job))->body->str;
}

static void expect_launch_to_fail_until_outage_ends(const char *user)
{
    const char *job = submit_as(user);
    WAIT_UNTIL(cJSON_IsString(json_at(task_of(job), "attempts.0.reason")));
    cr_assert_str_eq(text_at(task_of(job), "attempts.0.reason"), "launch_failed");
    unlink(folder_path("outage"));
    cr_assert_str_eq(output_of(job), "61234 61236\n");
    stop();
}

Test(agent_accounts, a_lookup_that_errs_fails_the_launch_and_not_the_task)
{
    expect_launch_to_fail_until_outage_ends("remote-name-errs");
}

Test(agent_accounts, a_name_service_whose_daemon_is_down_does_not_mean_that_the_user_is_unknown)
{
    expect_launch_to_fail_until_outage_ends("remote-daemon-is-down");
}

Test(agent_accounts, a_task_does_not_start_with_only_some_of_its_groups)
{
    expect_launch_to_fail_until_outage_ends("remote-groups-err");
}

Test(agent_accounts, lookups_that_hang_hold_up_neither_other_users_nor_a_stop)
{
    const char *jobs[] = {submit_as("remote-name-hangs"), submit_as("remote-groups-hang")};
    const char *cancelled = submit_as("remote-name-hangs");
    WAIT_UNTIL(cJSON_IsString(json_at(task_of(cancelled), "attempts.0.started_at")));
    cr_assert_str_eq(output_of(submit_as("remote")), "61234 61236\n");
    server_call(server, "DELETE", textf("/v1/jobs/%s", cancelled), NULL);
    cr_assert_str_eq(final_state(cancelled), "cancelled");

    unlink(folder_path("outage"));
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        cr_assert_str_eq(output_of(jobs[i]), "61234 61236\n");
    cr_assert_not(cJSON_IsNumber(json_at(task_of(cancelled), "attempts.0.exit_code")));
    stop();
}

Test(agent_accounts, an_outage_on_three_nodes_does_not_fail_the_task)
{
    struct process *others[] = {start_agent("n2"), start_agent("n3")};
    const char *job = submit_as("remote-name-errs");
    WAIT_UNTIL(cJSON_IsString(json_at(task_of(job), "attempts.2.reason")));
    unlink(folder_path("outage"));
    cr_assert_str_eq(output_of(job), "61234 61236\n");
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        cr_assert_eq(process_stop(others[i]), 0, "%s", process_log(others[i]));
    stop();
}

Test(agent_accounts, the_output_of_a_task_can_be_read_and_followed_while_its_account_is_looked_up)
{
    const char *job = submit_as("remote-name-hangs");
    WAIT_UNTIL(cJSON_IsString(json_at(task_of(job), "attempts.0.started_at")));
    struct process *follower =
        process_start("follower", WORDS(BERTH_PROGRAM, "logs", "--follow", "--server", server->url, job),
                      WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN));
    const char *path = textf("/v1/jobs/%s/logs?frames=true", job);
    cr_assert_str_eq(server_ask(server, .path = path)->body->str, "end 0 -\n");
    /* Another task's whole life gives the follower time to reach the node. */
    output_of(submit_as("remote"));
    unlink(folder_path("outage"));
    cr_assert_eq(process_wait(follower), 0, "%s", process_log(follower));
    cr_assert(strstr(process_log(follower), "61234 61236\n"), "%s", process_log(follower));
    stop();
}

Test(agent_accounts, a_gang_reads_its_host_file_though_its_account_cannot_reach_the_data_directory)
{
    const char *job = server_submit(server, "{'command': 'cat $BERTH_GANG_HOSTFILE; echo $BERTH_GANG_HOSTS', "
                                            "'gang': true, 'count': 2, 'user': 'remote'}");
    cr_assert_str_eq(output_of(job), "10.0.0.1\n10.0.0.1\n10.0.0.1,10.0.0.1\n");
    stop();
}

Test(agent_accounts, exec_has_the_tasks_account_and_a_shell_says_when_its_user_has_none)
{
    const char *job = server_submit(server, "{'command': ['sleep', '100'], 'user': 'remote'}");
    const char *berth = textf("BERTH_TOKEN=" TEST_ADMIN_TOKEN " BERTH_SERVER=%s berth", server->url);
    WAIT_UNTIL(g_str_equal(text_at(task_of(job), "state"), "running"));
    cr_expect_str_eq(
        shell_ok("echo in | %s exec -i %s -- sh -c '[ $(id -u) != 0 ] && cat /dev/stdin > /dev/stdout'", berth, job),
        "in");
    shell_ok("%s cancel %s; rm outage", berth, job);
    cr_expect_str_eq(final_state(job), "cancelled");
    const struct shell *refused = shell_run("%s shell --user no-such-user", berth);
    cr_expect_neq(refused->status, 0);
    expect_match(refused->err, "no-such-user");
    stop();
}

Test(agent_accounts, a_forwarded_connection_belongs_to_the_tasks_account_on_its_node)
{
    const char *job = server_submit(server, "{'command': ['sleep', '100'], 'user': 'remote'}");
    const char *berth = textf("BERTH_TOKEN=" TEST_ADMIN_TOKEN " BERTH_SERVER=%s berth", server->url);
    struct shell *forward = shell_begin(textf("%s forward %s 0:%d > address", berth, job, server->port));
    WAIT_UNTIL(*shell_run("cat address")->out);
    const char *address = shell_ok("tr : / < address");
    shell_ok("exec 3<> /dev/tcp/%s; printf 'GET /healthz HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n' >&3; read <&3;"
             "awk '$3 ~ /:%04X$/ && $8 != 0' /proc/net/tcp | grep .",
             address, server->port);
    shell_ok("%s cancel %s", berth, job);
    cr_expect_eq(shell_wait(forward)->status, 0, "%s", forward->err);
    cr_expect_str_eq(final_state(job), "cancelled");
    stop();
}
