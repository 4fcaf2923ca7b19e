/* The image's entry point, run on this machine: `nobody` stands in for the tasks' account, and a script for tini. It
 * has the capabilities that the compose file and the manifests leave it. */
#include "integration/cli/shell.h"

#include <unistd.h>

#define ENTRYPOINT "'" BERTH_SOURCE_DIR "/deploy/image/entrypoint'"
#define CAPABILITIES "-all,+chown,+dac_override,+fowner,+kill,+setgid,+setuid"

/* Like tini, it stays as the parent, with the arguments and the environment that it was given. */
static const char TINI[] = "#!/bin/bash\n"
                           "shift 2; \"$@\" & echo $$ $! > pids\n"
                           "trap 'kill $!; wait $!; exit' TERM; wait $!\n";

static void prepare(void)
{
    if (geteuid() != 0)
        cr_skip_test("only root can run a task under another account");
    folder_write("tini", TINI);
    shell_ok("mkdir bin; install tini bin");
}

TestSuite(image, .init = prepare, .timeout = 120);

static const char *agent_line(const char *flags)
{
    return textf("PATH=$PWD/bin:$PATH BERTH_RUN_AS=nobody exec setpriv --bounding-set " CAPABILITIES " " ENTRYPOINT
                 " agent --name n1 --data-dir data %s",
                 flags);
}

Test(image, any_users_task_runs_and_finds_the_token_in_no_process_of_the_container)
{
    struct test_server *server = shell_server();
    const char *token = server_token(server, "n1", "node");
    struct shell *container = shell_begin(agent_line(textf("--label 'note=a $b \"c\"' --token %s", token)));
    WAIT_UNTIL(server_ask(server, .path = "/v1/nodes/n1")->status == 200);
    cr_expect_str_eq(json_get_text(json_get(server_get(server, "/v1/nodes/n1"), "labels"), "note", ""), "a $b \"c\"");

    const char *seen =
        shell_ok("berth run --token %s --cwd none -- sh -c 'id -un; for pid in $PPID '\"$(cat pids)\"'; do "
                 "cat /proc/$pid/cmdline /proc/$pid/environ /proc/$pid/mem; done 2>&1 | tr \"\\0\" \" \"'",
                 server_token(server, "ada", "user"));
    expect_match(seen, "\\Anobody$");
    expect_match(seen, "bin/tini (?s:.*)environ: Permission denied");
    expect_match(seen, "berth agent --name n1");
    cr_expect_null(strstr(seen, token), "%s", seen);
    process_stop(container->process);
    test_server_stop(server);
}

Test(image, a_token_file_that_a_task_could_read_is_refused)
{
    struct test_server *server = shell_server();
    shell_ok("berth token create n1 --role node > token; chmod 644 token");
    expect_match(shell_run("%s", agent_line("--token-file token"))->err, "nobody, who can read the token in token");
    cr_expect_eq(shell_run("%s", agent_line("--token-file=token"))->status, 1);
    cr_expect_eq(shell_run("BERTH_TOKEN_FILE=token %s", agent_line(""))->status, 1);

    shell_ok("mkdir -m 750 secrets; mv token secrets");
    struct shell *container = shell_begin(agent_line("--token-file secrets/token"));
    WAIT_UNTIL(server_ask(server, .path = "/v1/nodes/n1")->status == 200);
    process_stop(container->process);
    test_server_stop(server);
}

Test(image, memory_that_a_tasks_workers_share_counts_once_without_the_right_to_trace_them)
{
    struct test_server *server = shell_server();
    struct shell *container = shell_begin(agent_line("--resources cpu=1,memory=1Gi"));
    folder_write("workers", "#!/bin/sh\n"
                            "held=$(head -c 16000000 /dev/zero | tr '\\0' x)\n"
                            "for n in $(seq 10); do (sleep 1000; :) & done; wait\n");
    const char *job = shell_ok("berth submit --cwd none --memory 128Mi --time-limit 2s ./workers");
    shell_run("berth wait %s", job);
    const cJSON *attempt = json_first(json_get(server_get(server, textf("/v1/tasks/%s.0", job)), "attempts"));
    cr_expect_str_eq(json_get_text(attempt, "reason", ""), "time_limit");
    process_stop(container->process);
    test_server_stop(server);
}
