/* How the keeper stops a task, and holds it to its limits. */
#include "integration/agent/bench.h"
#include "integration/agent/shell.h"
#include "support/folder.h"
#include "support/server.h"
#include "support/wait.h"

#include <signal.h>
#include <unistd.h>

#define MIB (INT64_C(1) << 20)

static void start(void)
{
    bench_start(NULL);
}

TestSuite(agent_ending, .init = start, .timeout = 120);

static void stop(const char *attempt, const char *reason, int64_t grace_ms)
{
    bench_send((struct message){MESSAGE_STOP, attempt, .reason = reason, .grace_ms = grace_ms});
}

/* Shell for a daemon that has left its parent and its session. `wrapper` is a command to run it under, or "". */
static const char *daemon_writing_pid(const char *wrapper, const char *name)
{
    const char *path = folder_path("%s", name);
    return textf("(setsid %s sh -c 'echo $$ > %s; %s' &); until [ -s %s ]; do sleep 0.01; done", wrapper, path,
                 gate_wait(), path);
}

Test(agent_ending, a_daemon_has_gone_by_the_time_that_its_task_is_reported)
{
    bench_run(bench_spec("a", daemon_writing_pid("env -i", "daemon")));
    cr_assert_not(pid_is_alive(pid_written_to("daemon")));
    bench_stop();
}

Test(agent_ending, a_running_tasks_daemon_outlasts_the_end_of_another_task)
{
    bench_launch(bench_spec("long", textf("%s; %s", daemon_writing_pid("", "daemon"), gate_wait())));
    pid_t daemon = pid_written_to("daemon");
    bench_run(bench_spec("short", daemon_writing_pid("", "other")));
    cr_assert(pid_is_alive(daemon));

    stop("long", "cancelled", 600000);
    cr_assert_eq(bench_outcome("long")->reason, REASON_CANCELLED);
    cr_assert_not(pid_is_alive(daemon));
    bench_stop();
}

/* A script that notes each SIGTERM in NAME.signals, and then needs until the gate opens to write NAME.saved. */
static const char *trainer(const char *name)
{
    const char *path = folder_path("%s", name);
    return folder_write(name, textf("trap 'echo $$ >> %s.signals' TERM; echo $$ > %s.ready; %s; touch %s.saved", path,
                                    path, gate_wait(), path));
}

Test(agent_ending, every_process_has_the_signal_once_and_the_whole_grace_after_the_shell_has_died)
{
    const char *const names[] = {"plain", "grouped", "detached", "anonymous"};
    bench_launch(bench_spec("a", textf("echo $$ > $T/shell; sh %s & bash -c 'set -m; sh %s & wait' & (setsid sh %s &);"
                                       "(setsid env -i sh %s &); wait",
                                       trainer(names[0]), trainer(names[1]), trainer(names[2]), trainer(names[3]))));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        pid_written_to(textf("%s.ready", names[i]));
    stop("a", "preempted", 600000);
    stop("a", "cancelled", 500000);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        pid_written_to(textf("%s.signals", names[i]));
    WAIT_UNTIL(!pid_is_alive(pid_written_to("shell")));

    bench_run(bench_spec("other", "true"));
    cr_assert_not(bench_has_heard(MESSAGE_ENDED, "a"));
    gate_open();
    cr_assert_eq(bench_outcome("a")->reason, REASON_PREEMPTED);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        cr_assert(g_file_test(folder_path("%s.saved", names[i]), G_FILE_TEST_EXISTS), "%s", names[i]);
        cr_assert_str_eq(folder_read(folder_path("%s.signals", names[i])),
                         folder_read(folder_path("%s.ready", names[i])));
    }
    bench_stop();
}

Test(agent_ending, a_daemon_that_outlasts_the_grace_is_killed)
{
    bench_launch(bench_spec("a", textf("(setsid env -i sh %s &); %s", trainer("daemon"), gate_wait())));
    pid_t daemon = pid_written_to("daemon.ready");
    stop("a", "cancelled", 100);
    bench_outcome("a");
    cr_assert_not(pid_is_alive(daemon));
    bench_stop();
}

Test(agent_ending, what_is_in_the_pipes_when_the_first_process_exits_arrives)
{
    /* Each reader starts to work only once the shell has gone. */
    const char *const readers[] = {"sh", "setsid sh", "setsid env -i sh"};
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        const char *attempt = textf("a%zu", i), *copy = folder_path("copy%zu", i);
        const char *reader = folder_write("reader", textf("while [ -e /proc/$1 ]; do sleep 0.01; done; tee %s", copy));
        struct task_spec *spec = bench_spec(attempt, "");
        bench_set_command(spec->command,
                          WORDS("bash", "-c", textf("exec > >(%s %s $$); echo last; exit 3", readers[i], reader)));
        const struct task_status *outcome = bench_run(spec);
        cr_assert(outcome->reason == REASON_EXITED && outcome->exit_code == 3);
        cr_assert_str_eq(bench_logs(attempt), "last\n");
        cr_assert_str_eq(folder_read(copy), "last\n");
    }
    bench_stop();
}

Test(agent_ending, a_task_that_leaves_nothing_does_not_wait_for_another_that_drains)
{
    bench_launch(bench_spec("untidy", textf("echo $$ > $T/shell; %s", daemon_writing_pid("", "daemon"))));
    WAIT_UNTIL(!pid_is_alive(pid_written_to("shell")));
    bench_run(bench_spec("tidy", "true"));
    cr_assert(pid_is_alive(pid_written_to("daemon")));
    cr_assert_eq(bench_outcome("untidy")->reason, REASON_EXITED);
    bench_stop();
}

Test(agent_ending, a_later_stop_shortens_the_grace_and_keeps_the_first_reason)
{
    bench_launch(bench_spec("a", textf("trap '' TERM; echo $$ > $T/ready; %s", gate_wait())));
    pid_written_to("ready");
    stop("a", "drained", 600000);
    stop("a", "cancelled", 0);
    const struct task_status *outcome = bench_outcome("a");
    cr_assert_eq(outcome->reason, REASON_DRAINED);
    cr_assert_eq(outcome->signal, SIGKILL);
    bench_stop();
}

Test(agent_ending, the_jobs_own_signal_reaches_even_a_task_that_is_suspended)
{
    struct task_spec *spec = bench_spec("a", textf("trap 'exit 9' USR1; echo $$ > $T/ready; %s", gate_wait()));
    spec->kill_signal = SIGUSR1;
    bench_launch(spec);
    kill(pid_written_to("ready"), SIGSTOP);
    stop("a", "cancelled", 600000);
    cr_assert_eq(bench_outcome("a")->exit_code, 9);
    bench_stop();
}

Test(agent_ending, a_task_past_its_time_limit_is_told_what_the_limit_was)
{
    struct task_spec *spec = bench_spec("a", gate_wait());
    spec->time_limit_ms = spec->kill_grace_ms = 100;
    const struct task_status *outcome = bench_run(spec);
    cr_assert_eq(outcome->reason, REASON_TIME_LIMIT);
    cr_assert(strstr(outcome->message, "100ms"), "%s", outcome->message);
    bench_stop();
}

/* dd fills its buffer, and then holds it while the pipe is full. */
static const char *holding_mib(int mib)
{
    return textf("dd if=/dev/zero bs=%dM count=1 2>/dev/null | { head -c 1 >/dev/null; echo $$ > $T/full; %s; }", mib,
                 gate_wait());
}

Test(agent_ending, processes_that_together_pass_the_memory_limit_are_killed)
{
    struct task_spec *spec = bench_spec("a", textf("%s & %s & %s", holding_mib(24), holding_mib(24), holding_mib(24)));
    spec->memory_bytes = 64 * MIB;
    const struct task_status *outcome = bench_run(spec);
    cr_assert_eq(outcome->reason, REASON_OUT_OF_MEMORY);
    cr_assert_gt(outcome->peak_memory_bytes, 64 * MIB);
    cr_assert(strstr(outcome->message, "64Mi"), "%s", outcome->message);
    bench_stop();
}

Test(agent_ending, memory_that_workers_share_with_their_parent_counts_once)
{
    const char *worker = textf("(%s) &", gate_wait());
    struct task_spec *spec = bench_spec("sharing", textf("held=$(head -c 16000000 /dev/zero | tr '\\0' x); "
                                                         "for n in $(seq 10); do %s done; echo $$ > $T/ready; wait",
                                                         worker));
    spec->memory_bytes = 128 * MIB;
    bench_launch(spec);
    pid_written_to("ready");
    /* Its end shows that the time for several samples has passed. */
    spec = bench_spec("clock", gate_wait());
    spec->time_limit_ms = 1200;
    spec->kill_grace_ms = 0;
    bench_run(spec);
    gate_open();
    cr_assert_eq(bench_outcome("sharing")->reason, REASON_EXITED);
    bench_stop();
}

Test(agent_ending, a_peak_between_samples_is_still_reported)
{
    const struct task_status *outcome = bench_run(bench_spec("a", "dd if=/dev/zero of=/dev/null bs=200M count=1"));
    cr_assert(outcome->peak_memory_bytes >= 200 * MIB && outcome->peak_memory_bytes < 250 * MIB);
    bench_stop();
}

Test(agent_ending, an_update_that_is_repeated_sends_each_signal_once_and_its_limit_counts_from_the_start)
{
    bench_launch(
        bench_spec("a", textf("for s in USR1 USR2; do trap \"echo $s\" $s; done; echo $$ > $T/pid; %s", gate_wait())));
    pid_written_to("pid");
    struct task_update update = {0};
    task_signals_add(&update.signals, 5, SIGUSR1);
    bench_send((struct message){MESSAGE_UPDATE, "a", .update = &update});
    WAIT_UNTIL(g_str_equal(bench_logs("a"), "USR1\n"));
    task_signals_add(&update.signals, 6, SIGUSR2);
    bench_connect((struct message){.version = CHANNEL_VERSION});
    bench_send((struct message){MESSAGE_UPDATE, "a", .update = &update});
    WAIT_UNTIL(strstr(bench_logs("a"), "USR2"));
    cr_assert_str_eq(bench_logs("a"), "USR1\nUSR2\n");

    update.time_limit_ms = 1;
    bench_send((struct message){MESSAGE_UPDATE, "a", .update = &update});
    const struct task_status *outcome = bench_outcome("a");
    cr_assert(outcome->reason == REASON_TIME_LIMIT && strstr(outcome->message, "of 1ms"), "%s", outcome->message);
    bench_stop();
}

static struct task_spec *service(const char *check, int failures)
{
    struct task_spec *spec = bench_spec("a", textf("touch here; %s", gate_wait()));
    bench_set_command(spec->health_command, WORDS("sh", "-c", check));
    spec->health_interval_ms = 20;
    spec->health_failures = failures;
    return spec;
}

Test(agent_ending, only_failed_health_checks_in_a_row_stop_a_service)
{
    /* It passes the 3rd and the 6th time. */
    const struct task_status *outcome =
        bench_run(service("echo >> $T/checks; n=$(wc -l < $T/checks); [ $n = 3 -o $n = 6 ] || exit 4", 3));
    cr_assert_eq(outcome->reason, REASON_UNHEALTHY);
    cr_assert_eq(strlen(folder_read(folder_path("checks"))), 9);
    cr_assert(strstr(outcome->message, "exited with 4"), "%s", outcome->message);
    bench_stop();
}

Test(agent_ending, failed_health_checks_count_once_one_has_passed_or_the_start_period_has)
{
    struct task_spec *spec = service("echo >> $T/checks; [ $(wc -l < $T/checks) = 4 ]", 2);
    spec->health_start_period_ms = 600000;
    cr_assert_eq(bench_run(spec)->reason, REASON_UNHEALTHY);
    cr_assert_eq(strlen(folder_read(folder_path("checks"))), 6);

    spec = service("false", 1);
    spec->attempt[0] = 'b';
    spec->health_start_period_ms = 100;
    cr_assert_eq(bench_run(spec)->reason, REASON_UNHEALTHY);
    bench_stop();
}

Test(agent_ending, a_health_check_that_hangs_fails_and_is_killed)
{
    cr_assert_eq(bench_run(service(textf("echo $$ > $T/check; %s", gate_wait()), 1))->reason, REASON_UNHEALTHY);
    cr_assert_not(pid_is_alive(pid_written_to("check")));
    bench_stop();
}
