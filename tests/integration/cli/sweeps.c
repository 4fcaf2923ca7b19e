/* Sweeps and long trainings, from the command line to real processes. */
#include "integration/cli/shell.h"

TestSuite(cli_sweeps, .timeout = 120);

Test(cli_sweeps, the_client_and_the_tasks_go_by_the_indices_that_were_named)
{
    shell_cluster();
    cr_expect_str_eq(
        shell_ok("berth run --indices 2000000000,5-9:4 --prefix -- sh -c 'echo $BERTH_TASK_INDEX/$BERTH_TASK_COUNT' |"
                 "tr -cs '0-9/\\n' ' ' | sed 's/^ //' | sort -n"),
        "5 5/3\n9 9/3\n2000000000 2000000000/3");
    const char *job = shell_ok("berth jobs -q");
    expect_match(shell_ok("berth job %s", job), "^Indices +2000000000,5-9:4$");
    cr_expect_str_eq(shell_ok("berth logs %s %s.9", job, job), "5/3\n9/3");
    cr_expect_eq(shell_run("berth job %s.0", job)->status, 1);
    shell_ok("berth wait $(berth submit --indices 7 -o 'out-%%a' -- echo seven)");
    cr_expect_str_eq(shell_ok("cat out-7"), "seven");
    shell_stop();
}

Test(cli_sweeps, run_shows_a_task_that_follows_its_match_while_hundreds_before_it_never_start)
{
    shell_cluster();
    const char *partial = shell_ok("berth submit --indices 600,700 -- sh -c '[ $BERTH_TASK_INDEX = 600 ]'");
    const struct shell *run =
        shell_run("berth run --count 601 --after %s:each -- sh -c 'echo $BERTH_TASK_INDEX'", partial);
    cr_expect_str_eq(run->out, "600\n");
    expect_match(run->err, "failed: dependency failed$");
    expect_match(shell_ok("berth submit --dry-run --indices 700 --after %s:each -- true", partial),
                 "^would be cancelled");
    shell_stop();
}

Test(cli_sweeps, a_task_asks_to_run_again_and_is_requeued_by_its_user_without_a_retry)
{
    shell_cluster();
    const char *job = shell_ok("berth submit --requeue-on time_limit,99 -- sh -c "
                               "'echo $BERTH_ATTEMPT >> ran; case $BERTH_ATTEMPT in 0) exit 99;; 1) sleep 100;; esac'");
    WAIT_UNTIL(g_str_equal(shell_run("cat ran")->out, "0\n1\n"));
    shell_ok("berth requeue %s; berth wait %s", job, job);
    const char *shown = shell_ok("berth job %s", job);
    expect_match(shown, "^Requeue on +time_limit,99$");
    expect_match(shown, "^1 .* requeued, signal TERM$");
    expect_match(shell_run("berth requeue %s", job)->err, "not running");
    shell_stop();
}

Test(cli_sweeps, a_failure_keeps_the_end_of_its_output_wherever_that_went)
{
    shell_cluster();
    static const char *const outputs[] = {"", "-o log", "-o log --cwd none"};
    for (size_t at = 0; at < G_N_ELEMENTS(outputs); at++) {
        const char *job =
            shell_ok("berth submit %s -- sh -c 'seq 9999; printf \"\\377\\0\\033[2Jbad\\n\"; exit 1'", outputs[at]);
        cr_expect_eq(shell_run("berth wait %s", job)->status, 1);
        const char *tail = shell_ok("berth job %s.0 --json | jq -j '.attempts[0].output_tail'", job);
        cr_expect_eq(strlen(tail) + 1, 4096);
        cr_expect(g_str_has_suffix(tail, "\n9999\n\ufffd\ufffd\033[2Jbad"));
        expect_match(shell_ok("berth job %s", job), "^  9999\n  .*\\\\x1b\\[2Jbad$");
    }
    const char *piped = shell_ok("berth submit -o swapped -- sh -c 'echo x; rm swapped; mkfifo swapped; exit 1'");
    const char *good = shell_ok("berth submit -- echo fine");
    shell_run("berth wait %s %s", piped, good);
    cr_expect_str_eq(
        shell_ok("for job in %s %s; do berth job $job.0 --json | jq '.attempts[0].output_tail'; done", piped, good),
        "null\nnull");
    shell_stop();
}

Test(cli_sweeps, a_sweep_shows_how_its_first_failure_ended_even_if_that_task_is_not_listed)
{
    shell_cluster();
    const char *job =
        shell_ok("berth submit --count 14 -- sh -c 'echo at $BERTH_TASK_INDEX; [ $BERTH_TASK_INDEX -lt 12 ]'");
    cr_expect_eq(shell_run("berth wait %s", job)->status, 1);
    cr_expect(
        g_str_has_suffix(shell_ok("berth job %s", job), "\nThe output of task 12, attempt 0, ended with:\n  at 12"));
    shell_stop();
}

static bool has_heard(const char *lines)
{
    return g_str_equal(shell_run("cat heard")->out, lines);
}

/* Its child would die of either signal, and end the task. */
#define LISTENER                                                                                              \
    "sh -c 'trap \"echo USR1 >> heard\" USR1; trap \"echo HUP $BERTH_TASK_INDEX >> heard\" HUP; sleep 100 & " \
    "echo up >> heard; while kill -0 $!; do wait; done'"

Test(cli_sweeps, a_signal_reaches_the_first_process_of_the_tasks_that_are_named)
{
    shell_cluster();
    const char *job = shell_ok("berth submit --indices 3,5 -l a=b -- %s", LISTENER);
    WAIT_UNTIL(has_heard("up\nup\n"));
    shell_ok("berth signal %s.5 HUP", job);
    WAIT_UNTIL(has_heard("up\nup\nHUP 5\n"));
    shell_ok("berth signal -l a=b sigusr1");
    WAIT_UNTIL(has_heard("up\nup\nHUP 5\nUSR1\nUSR1\n"));
    expect_match(shell_ok("berth job %s", job), "^Tasks +2 running$");
    cr_expect_eq(shell_run("berth signal %s", job)->status, 2);
    cr_expect_eq(shell_run("berth signal HUP")->status, 2);
    shell_stop();
}

Test(cli_sweeps, a_warning_follows_the_time_limit_and_comes_again_only_if_that_grows)
{
    shell_cluster();
    const char *job = shell_ok("berth submit --time-limit 2h --warn USR1@1h -- %s", LISTENER);
    WAIT_UNTIL(has_heard("up\n"));
    expect_match(shell_ok("berth job %s", job), "^Warning +USR1, 1h before the time limit$");
    shell_ok("berth update %s --time-limit 30m", job);
    WAIT_UNTIL(has_heard("up\nUSR1\n"));
    shell_ok("berth update %s --time-limit 40m; berth signal %s HUP", job, job);
    WAIT_UNTIL(has_heard("up\nUSR1\nHUP 0\n"));
    shell_ok("berth update %s --time-limit 2h; berth signal %s HUP", job, job);
    WAIT_UNTIL(has_heard("up\nUSR1\nHUP 0\nHUP 0\n"));
    shell_ok("berth update %s --time-limit 1h1s", job);
    WAIT_UNTIL(has_heard("up\nUSR1\nHUP 0\nHUP 0\nUSR1\n"));
    shell_stop();
}
