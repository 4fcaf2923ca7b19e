/* What the keeper does while the preparation of a task hangs. */
#include "integration/agent/bench.h"
#include "integration/agent/shell.h"
#include "support/folder.h"
#include "support/server.h"
#include "support/wait.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static void start(void)
{
    signal(SIGIO, SIG_IGN);
    bench_start(NULL);
}

TestSuite(agent_prepare, .init = start, .timeout = 120);

static bool exists(const char *name)
{
    return g_file_test(folder_path("%s", name), G_FILE_TEST_EXISTS);
}

/* Starts a task whose script cannot be saved until the returned descriptor is closed. A lease makes the kernel hold up
 * whoever else opens the file, as a disk that hangs would. */
static int start_hanging(const char *attempt, int64_t time_limit_ms)
{
    int lease_fd = open(folder_write(textf("data/scripts/%s", attempt), ""), O_RDONLY | O_CLOEXEC);
    cr_assert_eq(fcntl(lease_fd, F_SETLEASE, F_WRLCK), 0);
    struct task_spec *spec = bench_spec(attempt, "");
    bench_set_command(spec->command, WORDS(NULL));
    spec->script = g_strdup("touch $T/ran; exit 5");
    spec->time_limit_ms = time_limit_ms;
    bench_launch(spec);
    WAIT_UNTIL(fcntl(lease_fd, F_GETLEASE) != F_WRLCK);
    return lease_fd;
}

Test(agent_prepare, other_tasks_start_print_stop_and_end_meanwhile)
{
    enum { MORE_THAN_A_BATCH = 20 };
    int lease_fds[MORE_THAN_A_BATCH];
    for (int i = 0; i < MORE_THAN_A_BATCH; i++)
        lease_fds[i] = start_hanging(textf("hung%d", i), 0);

    bench_launch(bench_spec("other", textf("echo hello; %s", gate_wait())));
    WAIT_UNTIL(g_str_equal(bench_logs("other"), "hello\n"));
    bench_send((struct message){MESSAGE_STOP, "other", .reason = "cancelled"});
    cr_assert_eq(bench_outcome("other")->reason, REASON_CANCELLED);
    cr_assert_not(exists("ran"));

    for (int i = 0; i < MORE_THAN_A_BATCH; i++) {
        close(lease_fds[i]);
        cr_assert_eq(bench_outcome(textf("hung%d", i))->exit_code, 5);
    }
    bench_stop();
}

Test(agent_prepare, a_stop_ends_the_attempt_at_once_and_what_was_prepared_is_undone_later)
{
    int lease_fd = start_hanging("a", 0);
    bench_send((struct message){MESSAGE_STOP, "a", .reason = "cancelled", .grace_ms = 600000});
    const struct task_status *status = bench_outcome("a");
    cr_assert(status->reason == REASON_CANCELLED && status->exit_code == NO_EXIT_CODE);
    cr_assert(exists("data/work/a"));

    close(lease_fd);
    WAIT_UNTIL(!exists("data/scripts/a") && !exists("data/work/a"));
    bench_stop();
    cr_assert_not(exists("ran"));
}

Test(agent_prepare, a_shutdown_does_not_wait_for_it_and_the_attempt_is_lost)
{
    int lease_fd = start_hanging("a", 0);
    bench_stop();
    cr_assert(process_printed(bench_keeper, "does not wait"), "%s", process_log(bench_keeper));
    close(lease_fd);
    bench_restart();
    const struct task_status *status = bench_outcome("a");
    cr_assert_eq(status->reason, REASON_LOST);
    cr_assert_str_eq(status->message, "the node was shut down");
    bench_stop();
    cr_assert_not(exists("ran"));
}

Test(agent_prepare, it_does_not_count_against_the_time_limit)
{
    enum { LIMIT_MS = 2000 };
    int lease_fd = start_hanging("a", LIMIT_MS);
    /* Its end shows that as much time has passed. */
    struct task_spec *clock = bench_spec("clock", gate_wait());
    clock->time_limit_ms = LIMIT_MS;
    cr_assert_eq(bench_run(clock)->reason, REASON_TIME_LIMIT);
    close(lease_fd);
    cr_assert_eq(bench_outcome("a")->exit_code, 5);
    bench_stop();
}

Test(agent_prepare, an_attempt_runs_although_a_keeper_died_after_preparing_it_and_before_recording_it)
{
    cr_assert_eq(mkdir(folder_path("data/work/a"), 0700), 0);
    cr_assert_eq(bench_run(bench_spec("a", "exit 5"))->exit_code, 5);
    bench_stop();
}
