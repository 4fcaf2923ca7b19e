/* What the keeper remembers when its agent, or it itself, goes away. */
#include "agent/heartbeat/identity.h"
#include "agent/keeper/data/record_table.h"
#include "integration/agent/bench.h"
#include "integration/agent/shell.h"
#include "support/folder.h"
#include "support/server.h"
#include "support/wait.h"

#include <signal.h>

static const struct message hello = {.version = CHANNEL_VERSION};

TestSuite(agent_restart, .timeout = 120);

Test(agent_restart, a_repeated_start_gets_the_outcome_and_runs_nothing)
{
    const char *shell = "echo ran >> $T/runs; exit 7";
    bench_start(NULL);
    bench_launch(bench_spec("a", shell));
    cr_assert_eq(bench_run(bench_spec("a", shell))->exit_code, 7);
    bench_send((struct message){MESSAGE_ACKNOWLEDGE, "a"});
    cr_assert_eq(bench_run(bench_spec("a", shell))->exit_code, 7);
    process_kill(bench_keeper);
    bench_restart();
    cr_assert_eq(bench_run(bench_spec("a", shell))->exit_code, 7);
    cr_assert_str_eq(folder_read(folder_path("runs")), "ran\n");
    bench_stop();
}

Test(agent_restart, an_attempt_that_was_stopped_before_its_start_never_runs)
{
    bench_start(NULL);
    bench_send((struct message){MESSAGE_STOP, "a", .reason = "cancelled"});
    cr_assert_eq(bench_outcome("a")->reason, REASON_CANCELLED);
    cr_assert_eq(bench_run(bench_spec("a", "touch $T/ran"))->reason, REASON_CANCELLED);
    cr_assert_not(g_file_test(folder_path("ran"), G_FILE_TEST_EXISTS));
    bench_stop();
}

Test(agent_restart, a_new_agent_hears_of_what_is_live_and_what_is_unacknowledged)
{
    bench_start(NULL);
    bench_run(bench_spec("acknowledged", "true"));
    bench_send((struct message){MESSAGE_ACKNOWLEDGE, "acknowledged"});
    bench_launch(bench_spec("live", gate_wait()));
    bench_run(bench_spec("ended", "true"));
    bench_connect(hello);
    cr_assert(bench_has_heard(MESSAGE_HOLDS, "live") && bench_has_heard(MESSAGE_ENDED, "ended"));
    cr_assert_not(bench_has_heard(MESSAGE_ENDED, "acknowledged"));
    bench_stop();
}

Test(agent_restart, the_tasks_of_a_killed_keeper_are_killed_and_lost)
{
    bench_start(NULL);
    const char *daemon = "(setsid sh -c 'echo $$ > $T/daemon; %s' &); echo $$ > $T/leader; exec sleep 100";
    bench_launch(bench_spec("marked", textf(daemon, gate_wait())));
    struct task_spec *unmarked = bench_spec("unmarked", textf("echo $$ > $T/unmarked; %s", gate_wait()));
    g_ptr_array_set_size(unmarked->environment, 2);
    bench_launch(unmarked);
    pid_t pids[] = {pid_written_to("daemon"), pid_written_to("unmarked")}, leader = pid_written_to("leader");
    bench_run(bench_spec("later", "true"));
    process_kill(bench_keeper);
    kill(leader, SIGKILL);

    bench_restart();
    cr_assert_eq(bench_outcome("marked")->reason, REASON_LOST);
    cr_assert_eq(bench_outcome("unmarked")->reason, REASON_LOST);
    WAIT_UNTIL(!pid_is_alive(pids[0]) && !pid_is_alive(pids[1]));
    bench_stop();
}

Test(agent_restart, sigterm_gives_the_tasks_their_signal_and_keeps_their_outcomes)
{
    bench_start(NULL);
    bench_launch(bench_spec("a", textf("trap 'echo saved; exit' TERM; echo $$ > $T/ready; %s", gate_wait())));
    pid_written_to("ready");
    bench_stop();
    bench_restart();
    cr_assert_eq(bench_outcome("a")->reason, REASON_LOST);
    cr_assert(strstr(bench_logs("a"), "saved\n"));
    bench_stop();
}

Test(agent_restart, an_agents_own_keeper_exits_once_the_agent_and_the_last_task_have_gone)
{
    bench_start(WORDS("--exit-when-idle"));
    bench_launch(bench_spec("a", textf("echo $$ > $T/ready; %s; exit 5", gate_wait())));
    pid_written_to("ready");
    bench_disconnect();
    gate_open();
    cr_assert_eq(process_wait(bench_keeper), 0);
    bench_restart();
    cr_assert_eq(bench_outcome("a")->exit_code, 5);
    bench_stop();
}

Test(agent_restart, in_development_the_tasks_stop_when_the_agent_goes)
{
    bench_start(NULL);
    bench_connect((struct message){.version = CHANNEL_VERSION, .stops_with_agent = true});
    bench_launch(bench_spec("a", textf("echo $$ > $T/ready; %s", gate_wait())));
    pid_t task = pid_written_to("ready");
    bench_disconnect();
    WAIT_UNTIL(!pid_is_alive(task));
    bench_stop();
}

Test(agent_restart, an_agent_of_another_version_is_told_ours_and_not_obeyed)
{
    bench_start(NULL);
    cr_assert_eq(bench_connect((struct message){.version = CHANNEL_VERSION + 1}), CHANNEL_VERSION);
    bench_launch(bench_spec("a", "exit 1"));
    bench_connect(hello);
    bench_send((struct message){.kind = 99, .attempt = "a"});
    cr_assert_eq(bench_run(bench_spec("a", "exit 2"))->exit_code, 2);
    bench_stop();
}

Test(agent_restart, a_second_keeper_is_refused_the_directory)
{
    bench_start(NULL);
    struct process *second =
        process_start("second", WORDS(BERTH_PROGRAM, "keeper", "--data-dir", folder_path("data")), NULL);
    cr_assert_neq(process_wait(second), 0);
    cr_assert(process_printed(second, "in use"), "%s", process_log(second));
    bench_connect(hello);
    bench_stop();
}

/* The fixture is never made again: it is what the first release wrote, with a task live at a power cut. */
Test(agent_restart, a_data_directory_of_format_1_opens)
{
    const char *fixture = BERTH_SOURCE_DIR "/tests/fixtures/format-1/agent", *copy = folder_path("data");
    cr_assert_eq(process_wait(process_start("cp", WORDS("cp", "-r", "--no-preserve=mode", fixture, copy), NULL)), 0);
    struct identity identity;
    struct error error;
    cr_assert(identity_load(&identity, copy, &error), "%s", error.message);
    cr_assert(g_str_equal(identity.session, "session-1") && g_str_equal(identity.cluster, "cluster-1"));
    identity_clear(&identity);

    struct record_table *records = record_table_open(folder_path("data/journal"), &error);
    cr_assert(records, "%s", error.message);
    const struct attempt_record *record = record_table_find(records, "acknowledged");
    cr_assert(record->is_acknowledged && record->has_files && record->status.exit_code == 3);
    record_table_close(records);
    cr_assert_str_eq(bench_logs("acknowledged"), "one\ntwo\nthree\n");

    bench_start(NULL);
    const struct task_status *outcome = bench_outcome("unacknowledged");
    cr_assert(outcome->reason == REASON_TIME_LIMIT && outcome->signal == SIGTERM);
    cr_assert_eq(bench_outcome("live")->reason, REASON_LOST);
    cr_assert_str_eq(bench_logs("live"), "started\n");
    bench_stop();
}
