/* Steps, through `berth step` and `berth steps`, in a gang of two members. */
#include "integration/cli/shell.h"
#include "support/expect.h"

#include <signal.h>

static struct test_server *server;
static const char *job;

static void start(void)
{
    server = shell_cluster();
    job = shell_ok("berth submit --gang --count 2 --cpu 2 -- sh -c '%s'", SHELL_GATE);
    WAIT_UNTIL(shell_run("berth exec %s.1 -- true", job)->status == 0);
}

static void await_lines(const char *name, int count)
{
    WAIT_UNTIL(g_str_equal(shell_run("wc -l < %s", name)->out, textf("%d\n", count)));
}

static const cJSON *step(int number)
{
    return server_ask(server, .path = textf("/v1/tasks/%s/steps/%d", job, number))->json;
}

static bool is_in_state(int number, const char *state)
{
    return g_str_equal(json_get_text(step(number), "state", ""), state);
}

TestSuite(step, .timeout = 120, .init = start, .fini = shell_stop);

Test(step, ranks_run_across_the_gang_and_the_step_is_recorded)
{
    cr_expect_str_eq(shell_ok("berth step %s -n 3 --label -- sh -c 'printf $WORLD_SIZE; echo \" $BERTH_TASK_INDEX "
                              "$BERTH_LOCAL_RANK $BERTH_STEP $OMP_NUM_THREADS\"' | sort",
                              job),
                     "0: 3 0 0 0 1\n1: 3 0 1 0 1\n2: 3 1 0 0 1");
    cr_expect_eq(shell_run("berth step %s --name two --keep-going -- sh -c 'exit $((3 + RANK))'", job)->status, 4);
    cr_expect_eq(shell_run("berth step %s -- no-such-program", job)->status, 127);
    cr_expect_eq(shell_run("berth step %s -- sh -c '[ $RANK = 1 ] && exit 5; sleep 100'", job)->status, 5);
    expect_match(shell_run("berth step %s -n 5 -- true", job)->err, "more than its job has");
    expect_match(shell_ok("berth steps %s", job),
                 "^ +0 +sh +succeeded +3 .* n1,n1\n +1 +two +failed +2 .* exit code 4 ");
    expect_match(shell_ok("berth job %s", job), "^ +3 +sh +failed ");
}

Test(step, input_and_output_pass_byte_for_byte_and_lines_stay_whole)
{
    shell_ok("head -c 3000000 /dev/urandom > in; berth step %s -n 1 -i -- cat < in | cmp - in", job);
    cr_expect_str_eq(shell_ok("berth step %s -n 4 -i -- cmp - in < in", job), "");
    cr_expect_str_eq(
        shell_ok("berth step %s -n 200 --cpu 0 -- sh -c 'printf a$RANK; seq -s , 2000 | tr -d \\\\n; echo z' "
                 "| sort -u | grep -c '^a[0-9]*1,2,[0-9,]*,2000z$'",
                 job),
        "200");
    cr_expect_str_eq(shell_ok("berth step %s -- yes | head -1 || echo $?", job), "y\n141");
}

Test(step, a_step_waits_for_room_which_a_killed_client_gives_up_with_its_ranks)
{
    struct shell *first = shell_begin(textf("exec berth step %s -n 4 -- sh -c 'echo $$ >> pids; exec sleep 100'", job));
    await_lines("pids", 4);
    struct shell *second = shell_begin(textf("berth step %s -n 1 -- echo ran", job));
    WAIT_UNTIL(is_in_state(1, "pending"));
    shell_ok("berth step %s --overlap -- true", job);
    process_kill(first->process);
    cr_expect_str_eq(shell_wait(second)->out, "ran\n");
    cr_expect_str_eq(json_get_text(step(0), "reason", ""), "cancelled");
    WAIT_UNTIL(shell_run("for pid in $(cat pids); do kill -0 $pid && exit 1; done; true")->status == 0);
}

Test(step, signals_and_output_get_through_after_a_restart_and_a_cancellation_kills)
{
    struct shell *client = shell_begin(
        textf("berth step %s -- sh -c 'trap \"echo heard; echo >> heard\" USR1; echo >> began; %s'", job, SHELL_GATE));
    await_lines("began", 2);
    process_kill(server->process);
    test_server_restart(server);
    shell_ok("berth steps %s --signal USR1", job);
    await_lines("heard", 2);
    shell_ok("berth step %s --overlap -- true; berth steps %s --cancel 0", job, job);
    cr_expect_eq(shell_wait(client)->status, 128 + SIGKILL);
    cr_expect(is_in_state(0, "cancelled"));
    cr_expect_str_eq(json_get_text(server_get(server, textf("/v1/jobs/%s", job)), "state", ""), "running");
}

Test(step, a_stop_of_the_job_gives_what_the_ranks_started_its_grace_though_the_task_ends_at_once)
{
    folder_write("saves", "trap 'echo >> asked' TERM; echo >> began\n" SHELL_GATE "; echo saved\n");
    struct shell *client = shell_begin(textf("berth step %s -- sh -c 'sh saves; true'", job));
    await_lines("began", 2);
    shell_ok("berth cancel %s", job);
    await_lines("asked", 2);
    shell_ok("berth stats %s.1; touch go", job);
    cr_expect_str_eq(shell_wait(client)->out, "saved\nsaved\n");
    cr_expect(is_in_state(0, "cancelled"));
    await_lines("asked", 2);
}

Test(step, the_warning_can_go_to_the_steps_and_not_to_the_task)
{
    job = server_submit(server, textf("{'command': 'sleep 100', 'cwd': '%s', 'time_limit': '1d', "
                                      "'warn': {'signal': 'USR2', 'before': '1h', 'steps': true}}",
                                      folder_path(".")));
    WAIT_UNTIL(shell_run("berth exec %s -- true", job)->status == 0);
    struct shell *client = shell_begin(textf("berth step %s -- sh -c 'echo >> began; exec sleep 100'", job));
    await_lines("began", 1);
    shell_ok("berth update %s --time-limit 1h", job);
    cr_expect_eq(shell_wait(client)->status, 128 + SIGUSR2);
    shell_ok("berth exec %s -- true", job);
}

Test(step, only_the_jobs_user_starts_or_changes_one_and_a_bad_request_names_its_field)
{
    const char *path = textf("/v1/tasks/%s.1/steps", job), *token = server_token(server, "eve", "user");
    expect_invalid(server, "POST", path, "{'name': 'x', %s}",
                   (const struct bad_body[]){{"'processes': 0", "processes"},
                                             {"'on': [2]", "on"},
                                             {"'on': [1], 'not_on': [1]", "not_on"},
                                             {"'cpu': -1", "cpu"},
                                             {0}});
    cr_expect_eq(server_ask(server, "POST", path, "{\"name\": \"x\"}", .token = token)->status, 403);
    cr_expect_eq(json_get_integer(server_call(server, "POST", path, "{'name': 'x', 'not_on': [0]}"), "processes", 0),
                 1);
    cr_expect_eq(server_ask(server, "DELETE", textf("%s/all", path), .token = token)->status, 403);
    cr_expect_eq(server_ask(server, "POST", textf("%s/0/end", path), "{}")->status, 422);
    struct reply *held =
        server_begin_held(server, (struct question){.path = textf("%s/0?wait=1m", path), .token = token});
    server_call(server, "POST", textf("%s/0/end", path), "{'exit_code': 0}");
    cr_expect_str_eq(json_get_text(reply_wait(held)->json, "state", ""), "succeeded");
}

TestSuite(stream_shares, .timeout = 120);

/* With 120 open files a node carries 12 streams. */
Test(stream_shares, one_users_jobs_get_half_of_a_nodes_streams_and_anothers_still_get_in)
{
    server = shell_server();
    struct process *agent = process_start("agent",
                                          WORDS("/usr/bin/prlimit", "--nofile=120", BERTH_PROGRAM, "agent", "--server",
                                                server->url, "--name", "n1", "--data-dir", folder_path("agent"),
                                                "--run-as", g_get_user_name(), "--resources", "cpu=2"),
                                          WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN));
    const char *greedy = shell_ok("berth submit --user ann --cwd \"$PWD\" -- sleep 100");
    const char *modest = shell_ok("berth submit --user bob -- sleep 100");
    WAIT_UNTIL(shell_run("berth stats %s && berth stats %s", greedy, modest)->status == 0);
    struct shell *clients = shell_begin(
        textf("for i in $(seq 7); do berth exec %s -- sh -c 'echo >> began; sleep 100' & done; wait", greedy));
    WAIT_UNTIL(strstr(process_log(agent), "6 of them are for ann"));
    await_lines("began", 6);
    shell_ok("berth exec %s -- true; berth cancel %s %s", modest, modest, greedy);
    shell_wait(clients);
    cr_expect_eq(process_stop(agent), 0, "%s", process_log(agent));
    shell_stop();
}
