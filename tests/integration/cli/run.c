#include "integration/cli/shell.h"

#include <signal.h>

static struct test_server *server;

static void start(void)
{
    server = shell_cluster();
}

TestSuite(cli_run, .timeout = 120, .init = start);

Test(cli_run, the_two_streams_come_apart_and_untouched_with_the_exit_code)
{
    const struct shell *run = shell_run("WHO=ada berth run -- sh -c 'printf \"$WHO\\033[1m\"; echo oops >&2; exit 7'");
    cr_expect_eq(run->status, 7);
    cr_expect_str_eq(run->out, "ada\033[1m");
    cr_expect_str_eq(run->err, "oops\nberth: the task failed on n1: exit code 7\n");
    shell_stop();
}

Test(cli_run, every_kind_of_failure_has_its_status)
{
    cr_expect_eq(shell_run("berth run -- sh -c 'kill -KILL $$'")->status, 128 + SIGKILL);
    cr_expect_eq(shell_run("berth run -n 3 -- sh -c 'exit $((BERTH_TASK_INDEX * 5))'")->status, 5);
    const struct shell *missing = shell_run("berth run -- no-such-program");
    cr_expect_eq(missing->status, 127);
    expect_match(missing->err, "no-such-program");
    const struct shell *refused = shell_run("berth run --memory 8 -- true");
    cr_expect_eq(refused->status, 125);
    expect_match(refused->err, "^berth: --memory: ");
    shell_stop();
}

Test(cli_run, a_gang_exits_with_the_code_of_the_member_that_failed)
{
    cr_expect_eq(shell_run("berth run --gang --count 2 -- sh -c 'exit $((BERTH_TASK_INDEX * 3))'")->status, 3);
    shell_stop();
}

Test(cli_run, the_lines_of_many_tasks_all_come_and_never_mix)
{
    shell_ok(
        "berth run -n 300 -c 0.1 --prefix -- sh -c 'printf a; sleep 0.01; printf \"b\\n$BERTH_TASK_INDEX\"' > got;"
        "for i in $(seq 0 299); do echo \"$i: ab\"; echo \"$i: $i\"; done > wanted; sort -s -n got | diff - wanted");
    shell_stop();
}

Test(cli_run, each_retry_is_shown_after_the_attempt_before_it)
{
    cr_expect_str_eq(shell_ok("berth run --retries 2 -- sh -c 'echo try $BERTH_ATTEMPT; [ $BERTH_ATTEMPT = 1 ]' 2>&1 |"
                              "grep -v waits:"),
                     "try 0\nberth: the task ended on n1: exit code 1; it will run again\ntry 1");
    shell_stop();
}

/* Task 0 ends at once with the code, and task 1 succeeds after `run` has shown that task's output. */
static const struct shell *run_with_early_end(const char *flags, int exit_code)
{
    struct shell *run = shell_begin(textf("berth run --count 2 %s -- sh -c "
                                          "'if [ $BERTH_TASK_INDEX = 0 ]; then exit %d; fi; "
                                          "until [ -e ended ]; do sleep 0.02; done; echo seen; " SHELL_GATE "'",
                                          flags, exit_code));
    WAIT_UNTIL(shell_run("berth tasks $(berth jobs --quiet) --json | grep -q exited")->status == 0);
    folder_write("ended", "");
    WAIT_UNTIL(strstr(shell_printed(run), "seen"));
    folder_write("go", "");
    return shell_wait(run);
}

Test(cli_run, no_further_attempt_is_promised_to_a_task_that_could_not_run_and_then_fails)
{
    const struct shell *run = run_with_early_end("", 127);
    cr_expect_eq(run->status, 127);
    expect_match(run->err, "task 0 failed on n1: exit code 127$");
    cr_expect_not(strstr(run->err, "again"), "%s", run->err);
    shell_stop();
}

Test(cli_run, no_further_attempt_is_promised_to_a_member_of_a_gang_that_succeeds_first)
{
    const struct shell *run = run_with_early_end("--gang", 0);
    cr_expect_eq(run->status, 0);
    cr_expect_not(strstr(run->err, "again"), "%s", run->err);
    shell_stop();
}

Test(cli_run, it_says_why_it_waits_and_a_signal_cancels_the_job)
{
    struct shell *run = shell_begin("exec berth run --cpu 64 -- true");
    WAIT_UNTIL(strstr(folder_read(run->err_path), " waits: "));
    process_signal(run->process, SIGINT);
    cr_expect_eq(shell_wait(run)->status, 125);
    expect_match(shell_ok("berth jobs"), " cancelled ");
    shell_stop();
}

Test(cli_run, losing_its_reader_cancels_the_job)
{
    cr_expect_str_eq(shell_run("berth run -- sh -c 'while echo y; do sleep 0.05; done' | head -1")->out, "y\n");
    expect_match(shell_ok("berth jobs"), " cancelled ");
    shell_stop();
}

Test(cli_run, output_is_neither_lost_nor_repeated_when_the_server_restarts)
{
    struct shell *run = shell_begin("berth run -- sh -c 'echo before; " SHELL_GATE "; echo after'");
    WAIT_UNTIL(strstr(shell_printed(run), "before"));
    cr_assert_eq(process_stop(server->process), 0);
    WAIT_UNTIL(strstr(folder_read(run->err_path), "still following"));
    test_server_restart(server);
    folder_write("go", "");
    cr_expect_eq(shell_wait(run)->status, 0, "%s", run->err);
    cr_expect_str_eq(run->out, "before\nafter\n");
    shell_stop();
}

Test(cli_run, output_is_neither_lost_nor_repeated_when_the_agent_restarts)
{
    struct shell *run = shell_begin("berth run -- sh -c 'echo before; " SHELL_GATE "; echo after'");
    WAIT_UNTIL(strstr(shell_printed(run), "before"));
    shell_restart_agent();
    folder_write("go", "");
    cr_expect_eq(shell_wait(run)->status, 0, "%s", run->err);
    cr_expect_str_eq(run->out, "before\nafter\n");
    shell_stop();
}

Test(cli_run, a_follower_of_a_tail_goes_on_when_the_agent_restarts)
{
    const char *job = shell_ok("berth submit -- sh -c 'seq 5; " SHELL_GATE "; seq 6 9'");
    WAIT_UNTIL(strstr(shell_run("berth logs %s", job)->out, "5"));
    struct shell *tail = shell_begin(textf("berth logs --follow --tail 2 %s", job));
    WAIT_UNTIL(strstr(shell_printed(tail), "5"));
    shell_restart_agent();
    folder_write("go", "");
    cr_expect_eq(shell_wait(tail)->status, 0, "%s", tail->err);
    cr_expect_str_eq(tail->out, "4\n5\n6\n7\n8\n9\n");
    shell_stop();
}

/* Prints numbers up to 400,000 once the file "flood" exists, which is more than the node keeps, and then waits. */
#define FLOOD "echo before; until [ -e flood ]; do sleep 0.02; done; seq 400000; touch flooded; " SHELL_GATE

static void restart_server_around_flood(struct shell *reader)
{
    WAIT_UNTIL(strstr(shell_printed(reader), "before"));
    cr_assert_eq(process_stop(server->process), 0);
    folder_write("flood", "");
    WAIT_UNTIL(g_file_test(folder_path("flooded"), G_FILE_TEST_EXISTS));
    WAIT_UNTIL(shell_run("grep -qax 400000 agent/logs/*.stdout")->status == 0);
    test_server_restart(server);
}

/* What a cap of 1 MiB leaves out of the flood, and what it keeps. */
#define FLOOD_MISSING "1640326"
#define FLOOD_KEPT "(echo before; seq 400000) > all; (head -c 256K all; tail -c 768K all)"

Test(cli_run, output_that_was_cut_during_an_outage_is_counted_and_fails_the_run)
{
    struct shell *run = shell_begin("berth run -- sh -c '" FLOOD "' | tee got; exit $PIPESTATUS");
    restart_server_around_flood(run);
    folder_write("go", "");
    cr_expect_eq(shell_wait(run)->status, 125, "%s", run->err);
    expect_match(run->err, "^berth: " FLOOD_MISSING " bytes of the stdout of task 0 are missing");
    shell_ok(FLOOD_KEPT " | cmp - got");

    const struct shell *logs = shell_run("berth logs $(berth jobs -q) | cmp - got");
    cr_expect_eq(logs->status, 0, "%s", logs->out);
    expect_match(logs->err, "^berth: " FLOOD_MISSING " bytes of the output are missing");
    cr_expect_str_eq(shell_ok("berth logs --json $(berth jobs -q) | jq .missing_bytes"), FLOOD_MISSING);
    cr_expect_str_eq(shell_run("berth logs --tail 3 $(berth jobs -q)")->err, "");
    shell_stop();
}

Test(cli_run, output_that_the_disk_refused_fails_the_run)
{
    const struct shell *run = shell_run("berth run -- sh -c 'cd agent/logs; echo >&2; until [ -e *.stderr ]; do "
                                        "sleep 0.02; done; ln -s /dev/full $(basename *.stderr err)out; echo lost'");
    cr_expect_eq(run->status, 125);
    expect_match(run->err, "^berth: 5 bytes of the stdout of task 0 are missing");
    shell_stop();
}

Test(cli_run, output_that_cannot_be_written_fails_run_and_logs)
{
    const struct shell *run = shell_run("berth run -- echo hello > /dev/full");
    cr_expect_eq(run->status, 125);
    expect_match(run->err, "cannot write the output: No space left");
    const struct shell *logs = shell_run("berth logs $(berth jobs -q) > /dev/full");
    cr_expect_neq(logs->status, 0);
    expect_match(logs->err, "cannot write the output: No space left");
    shell_stop();
}

Test(cli_run, logs_follow_one_attempt_through_a_restart_of_the_server)
{
    const char *job = shell_ok("%s", "berth submit --retries 1 -- sh -c "
                                     "'echo try $BERTH_ATTEMPT; " SHELL_GATE "; echo after >&2; exit 1'");
    struct shell *logs = shell_begin(textf("exec berth logs --follow %s", job));
    WAIT_UNTIL(strstr(shell_printed(logs), "try 0"));
    cr_assert_eq(process_stop(server->process), 0);
    WAIT_UNTIL(strstr(folder_read(logs->err_path), "trying again"));
    process_signal(logs->process, SIGSTOP);
    folder_write("go", "");
    test_server_restart(server);
    cr_expect_eq(shell_run("berth wait %s", job)->status, 1);
    process_signal(logs->process, SIGCONT);
    cr_expect_eq(shell_wait(logs)->status, 0, "%s", logs->err);
    cr_expect_str_eq(logs->out, "try 0\nafter\n");
    shell_stop();
}

Test(cli_run, logs_with_a_tail_go_on_through_a_restart_and_past_a_cut)
{
    const char *job = shell_ok("%s", "berth submit -- sh -c '" FLOOD "'");
    struct shell *tail = shell_begin(textf("berth logs --follow --tail 5 %s | tee got; exit $PIPESTATUS", job));
    restart_server_around_flood(tail);
    folder_write("go", "");
    cr_expect_eq(shell_wait(tail)->status, 0, "%s", tail->err);
    expect_match(tail->err, " bytes of the output are missing");
    shell_ok(FLOOD_KEPT " | cmp - got");
    shell_stop();
}

Test(cli_run, a_task_that_is_drained_is_followed_to_its_next_attempt)
{
    struct shell *run =
        shell_begin("berth run -- sh -c 'echo try $BERTH_ATTEMPT; [ $BERTH_ATTEMPT = 1 ] || " SHELL_GATE "'");
    WAIT_UNTIL(strstr(shell_printed(run), "try 0"));
    shell_ok("berth drain n1 --deadline 0 --wait; berth uncordon n1");
    cr_expect_eq(shell_wait(run)->status, 0, "%s", run->err);
    cr_expect_str_eq(run->out, "try 0\ntry 1\n");
    expect_match(run->err, "ended on n1: drained, signal TERM; it will run again$");
    shell_stop();
}

Test(cli_run, a_terminal_gets_a_progress_bar_that_is_wiped_at_the_end)
{
    struct shell *run =
        shell_begin_on_terminal("berth run -n 3 -- sh -c '[ $BERTH_TASK_INDEX = 0 ] || " SHELL_GATE "'");
    WAIT_UNTIL(strstr(shell_printed(run), "1/3 done, 2 running"));
    folder_write("go", "");
    cr_expect_eq(shell_wait(run)->status, 0);
    cr_expect(g_str_has_suffix(run->out, "\r\033[K"));
    shell_stop();
}

Test(cli_run, logs_are_read_by_task_stream_and_tail_and_cannot_drive_a_terminal)
{
    const char *job =
        shell_ok("berth submit -n 2 -- sh -c 'echo a; echo \"b$BERTH_TASK_INDEX\"; printf \"\\033[2J\" >&2'");
    shell_ok("berth wait %s", job);
    cr_expect_str_eq(shell_ok("berth logs --stream stdout %s.1", job), "a\nb1");
    cr_expect_str_eq(shell_ok("berth logs --all --stream stdout --tail 1 %s", job), "b0\nb1");
    cr_expect_str_eq(shell_ok("berth logs --json --stream stdout %s | jq -j .text", job), "a\nb0");
    const char *shown = shell_wait(shell_begin_on_terminal(textf("berth logs %s", job)))->out;
    cr_expect(strstr(shown, "\\x1b[2J") && !strstr(shown, "\033[2J"), "%s", shown);
    shell_stop();
}

Test(cli_run, the_logs_of_several_jobs_are_headed_and_one_that_has_none_says_why)
{
    const char *broken = shell_ok("berth submit -- no-such-program"), *sound = shell_ok("berth submit -- echo hello");
    cr_expect_eq(shell_run("berth wait %s %s", broken, sound)->status, 1);
    const struct shell *logs = shell_run("berth logs missing %s %s 2>&1", broken, sound);
    cr_expect_eq(logs->status, 1);
    expect_match(logs->out, textf("no job \"missing\".*\n==> %s <==\nberth: cannot run \"no-such-program\".*\n"
                                  "==> %s <==\nhello$",
                                  broken, sound));
    shell_stop();
}

Test(cli_run, a_service_shows_that_its_update_was_rolled_back_and_why)
{
    const char *job = shell_ok("%s", "berth submit --kind service -- sh -c '" SHELL_GATE "'");
    WAIT_UNTIL(strstr(shell_ok("berth tasks %s", job), "running"));
    expect_match(shell_ok("berth job %s", job), "^Rollout +complete, revision 1$");
    shell_ok("berth update %s -- false", job);
    WAIT_UNTIL(strstr(shell_ok("berth job %s", job), "rolled back"));
    expect_match(shell_ok("berth job %s", job), "^Rollout +rolled back, revision 1 \\(revision 2 failed .*code 1\\)$");
    shell_stop();
}

Test(cli_run, a_rerun_repeats_only_what_failed)
{
    const char *job = shell_ok("berth submit -n 3 -- sh -c 'echo $BERTH_TASK_INDEX >> ran; "
                               "[ $BERTH_TASK_INDEX != 1 ] || [ -e mended ]'");
    const struct shell *wait = shell_run("berth wait %s", job);
    cr_expect_eq(wait->status, 1);
    expect_match(wait->err, "failed: 2 succeeded, 1 failed$");
    expect_match(shell_ok("berth tasks %s --state failed", job), "\\.1 +failed +n1 .* exit code 1$");
    expect_match(shell_ok("berth job %s.1", job), "^0 +n1 .* exit code 1$");
    cr_expect_str_eq(shell_ok("touch mended; berth wait $(berth rerun %s); sort ran | xargs", job), "0 1 1 2");
    expect_match(shell_ok("berth usage --from 1d"), "^default +admin +0\\.\\d\\d ");
    expect_match(shell_ok("berth usage --group-by day"), "^\\d{4}-\\d\\d-\\d\\d +0\\.\\d\\d ");
    expect_match(shell_ok("berth job $(berth jobs -q --limit 1)"), textf("^Rerun of +%s$", job));
    shell_stop();
}
