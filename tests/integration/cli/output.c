/* What an agent with no --log-cap keeps, and what `run` makes of a node that loses some. */
#include "integration/cli/shell.h"

#include <unistd.h>

static struct test_server *server;
static struct process *agent;

TestSuite(cli_output, .timeout = 120);

/* `launcher` is shell that ends by running its arguments. */
static void start_agent(const char *launcher)
{
    agent = process_start("agent",
                          WORDS("sh", "-c", launcher, "sh", BERTH_PROGRAM, "agent", "--server", server->url, "--name",
                                "n1", "--data-dir", folder_path("agent"), "--resources", "cpu=8,memory=4Gi"),
                          WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN, geteuid() == 0 ? "BERTH_RUN_AS=root" : NULL));
    WAIT_UNTIL(server_ask(server, .path = "/v1/nodes/n1")->status == 200);
}

static void stop(void)
{
    cr_expect_eq(process_stop(agent), 0, "%s", process_log(agent));
    test_server_stop(server);
}

Test(cli_output, a_reader_that_starts_after_the_end_and_a_restart_gets_every_byte)
{
    server = shell_server();
    start_agent("exec \"$@\"");
    struct shell *run = shell_begin("set -o pipefail; berth run -- seq 10000000 | "
                                    "(" SHELL_GATE "; cmp - <(seq 10000000))");
    WAIT_UNTIL(strstr(shell_ok("berth jobs"), " succeeded "));
    cr_assert_eq(process_stop(server->process), 0);
    test_server_restart(server);
    folder_write("go", "");
    cr_expect_eq(shell_wait(run)->status, 0, "%s%s", run->out, run->err);
    stop();
}

Test(cli_output, a_nearly_full_disk_cuts_the_largest_log_while_it_is_written)
{
    const char *mount = textf("mount -t tmpfs -o size=32m tmpfs %s", folder_path("agent"));
    if (shell_run("mkdir agent && unshare -m %s", mount)->status != 0)
        cr_skip_test("this account cannot mount a small disk");
    server = shell_server();
    start_agent(textf("exec unshare -m sh -c '%s && exec \"$@\"' sh \"$@\"", mount));
    const char *small = shell_ok("berth submit -- seq 200000"), *large = shell_ok("berth submit -- seq 10000000");
    shell_ok("berth wait %s %s", small, large);

    shell_ok("berth logs %s | cmp - <(seq 200000)", small);
    const struct shell *logs = shell_run("berth logs %s > got", large);
    cr_expect_str_eq(shell_ok("sed -n '1p;$p' got"), "1\n10000000");
    const char *missing = shell_ok("echo $(($(seq 10000000 | wc -c) - $(wc -c < got)))");
    expect_match(logs->err, textf("\\Aberth: %s bytes of the output are missing.*\n\\z", missing));
    cr_expect_str_eq(shell_ok("berth run -- echo room"), "room");
    stop();
}

Test(cli_output, a_run_whose_node_goes_away_with_output_fails_though_its_job_succeeds)
{
    server = test_server_start(WORDS("--node-timeout", "3s"));
    struct shell *run =
        shell_begin(textf("BERTH_SERVER=%s BERTH_TOKEN=" TEST_ADMIN_TOKEN " berth run -- echo again", server->url));
    server_run_attempt(server, "gone");
    start_agent("exec \"$@\"");
    cr_expect_eq(shell_wait(run)->status, 125);
    cr_expect_str_eq(run->out, "again\n");
    expect_match(run->err, "cannot show all the output of task 0: .*gone");
    cr_expect(json_first(json_get(server_get(server, "/v1/jobs?state=succeeded"), "items")));
    stop();
}
