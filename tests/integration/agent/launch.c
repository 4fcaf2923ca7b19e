/* How the keeper starts a task. */
#include "integration/agent/bench.h"
#include "support/folder.h"
#include "support/server.h"
#include "support/wait.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SOME_UID = 61234, SOME_GID = 61235, SOME_GROUP = 61236 };

static void start(void)
{
    bench_start(NULL);
}

TestSuite(agent_launch, .init = start, .timeout = 120);

static struct task_spec *spec_of_words(const char *attempt, const char *const *words)
{
    struct task_spec *spec = bench_spec(attempt, "");
    bench_set_command(spec->command, words);
    return spec;
}

static struct task_spec *spec_of_script(const char *attempt, const char *script)
{
    struct task_spec *spec = spec_of_words(attempt, WORDS(NULL));
    spec->script = g_strdup(script);
    return spec;
}

static void expect_own_failure(const struct task_status *outcome, int exit_code, const char *words)
{
    cr_assert_eq(outcome->reason, REASON_EXITED);
    cr_assert_eq(outcome->exit_code, exit_code);
    cr_assert(outcome->message && strstr(outcome->message, words), "%s", outcome->message);
}

Test(agent_launch, an_exit_gives_its_code_and_a_signal_its_number)
{
    const struct task_status *exited = bench_run(bench_spec("a", "echo out; exit 3"));
    cr_assert_eq(exited->reason, REASON_EXITED);
    cr_assert(exited->exit_code == 3 && exited->signal == 0 && !exited->message);
    cr_assert_str_eq(bench_logs("a"), "out\n");

    const struct task_status *signalled = bench_run(bench_spec("b", "kill -USR1 $$"));
    cr_assert_eq(signalled->reason, REASON_EXITED);
    cr_assert(signalled->exit_code == NO_EXIT_CODE && signalled->signal == SIGUSR1);
    bench_stop();
}

Test(agent_launch, a_task_inherits_no_descriptor_or_signal_mask)
{
    bench_run(spec_of_words("fds", WORDS("ls", "/proc/self/fd")));
    cr_assert_str_eq(bench_logs("fds"), "0\n1\n2\n3\n", "3 is ls's own");
    bench_run(spec_of_words("signals", WORDS("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status")));
    cr_assert(g_regex_match_simple("^SigBlk:\t0+\nSigIgn:\t.*[08]0000000\n$", bench_logs("signals"), 0, 0), "%s",
              bench_logs("signals"));
    bench_stop();
}

Test(agent_launch, a_job_without_umask_and_limits_gets_022_and_many_open_files)
{
    struct rlimit own;
    getrlimit(RLIMIT_NOFILE, &own);
    bench_run(bench_spec("limit", "umask; ulimit -n; cat"));
    cr_assert_str_eq(bench_logs("limit"), textf("0022\n%ju\n", (uintmax_t)MIN(own.rlim_max, 65536)));
    bench_stop();
}

Test(agent_launch, the_program_is_found_on_the_tasks_own_path)
{
    chmod(folder_write("greet", "#!/bin/sh\necho hello\n"), 0755);
    struct task_spec *spec = spec_of_words("a", WORDS("greet"));
    bench_set_command(spec->environment, WORDS(textf("PATH=/nowhere:%s", folder_root())));
    cr_assert_eq(bench_run(spec)->exit_code, 0);
    cr_assert_str_eq(bench_logs("a"), "hello\n");
    bench_stop();
}

Test(agent_launch, the_search_passes_a_file_that_cannot_be_run_and_names_it_if_there_is_no_other)
{
    folder_write("true", "");
    struct task_spec *spec = spec_of_words("a", WORDS("true"));
    bench_set_command(spec->environment, WORDS(textf("PATH=%s::/usr/bin:/bin", folder_root())));
    cr_assert_eq(bench_run(spec)->exit_code, 0);
    spec = spec_of_words("b", WORDS("true"));
    bench_set_command(spec->environment, WORDS(textf("PATH=%s:/nowhere", folder_root())));
    expect_own_failure(bench_run(spec), 126, "Permission denied");
    bench_stop();
}

/* A lease makes the kernel hold up whoever else opens the file, as a file server that hangs would. */
Test(agent_launch, programs_that_hang_as_they_load_hold_up_no_other_task_and_can_be_stopped)
{
    enum { MORE_THAN_THE_THREADS = 20 };
    const char *program = folder_write("program", "#!/bin/sh\nexit 5\n");
    chmod(program, 0755);
    signal(SIGIO, SIG_IGN);
    int lease_fd = open(program, O_RDONLY | O_CLOEXEC);
    cr_assert_eq(fcntl(lease_fd, F_SETLEASE, F_WRLCK), 0);
    for (int i = 0; i < MORE_THAN_THE_THREADS; i++) {
        struct task_spec *spec = spec_of_words(textf("hung%d", i), WORDS(program));
        spec->memory_bytes = 4 << 20;
        bench_launch(spec);
    }
    struct task_spec *service = bench_spec("service", "exec sleep 100");
    bench_set_command(service->health_command, WORDS(program));
    service->health_interval_ms = service->health_failures = 1;
    cr_assert_eq(bench_run(service)->reason, REASON_UNHEALTHY);

    bench_send((struct message){MESSAGE_STOP, "hung0", .reason = "cancelled", .grace_ms = 600000});
    cr_assert_eq(bench_outcome("hung0")->reason, REASON_CANCELLED);
    cr_assert_not(bench_has_heard(MESSAGE_ENDED, "hung1"));
    close(lease_fd);
    for (int i = 1; i < MORE_THAN_THE_THREADS; i++)
        cr_assert_eq(bench_outcome(textf("hung%d", i))->exit_code, 5);
    bench_stop();
}

Test(agent_launch, the_oom_killer_would_take_a_task_before_its_keeper)
{
    bench_run(bench_spec("a", "cat /proc/self/oom_score_adj /proc/$PPID/oom_score_adj"));
    cr_assert_str_eq(bench_logs("a"), textf("1000\n%s", folder_read("/proc/self/oom_score_adj")));
    bench_stop();
}

Test(agent_launch, what_the_job_got_wrong_is_its_own_failure_and_is_named)
{
    expect_own_failure(bench_run(spec_of_words("missing", WORDS("no-such-program"))), 127, "no-such-program");
    expect_own_failure(bench_run(spec_of_words("plain", WORDS(folder_write("plain", "")))), 126, "Permission denied");

    struct task_spec *spec = bench_spec("cwd", "true");
    spec->cwd = g_strdup(folder_path("absent"));
    expect_own_failure(bench_run(spec), 126, "cwd");
    spec = bench_spec("output", "true");
    spec->output = g_strdup(folder_path("plain/out"));
    expect_own_failure(bench_run(spec), 126, "output");
    bench_stop();
}

Test(agent_launch, an_output_that_is_a_fifo_with_no_reader_fails_and_does_not_wait)
{
    cr_assert_eq(mkfifo(folder_path("fifo"), 0600), 0);
    struct task_spec *spec = bench_spec("a", "true");
    spec->output = g_strdup(folder_path("fifo"));
    expect_own_failure(bench_run(spec), 126, "output");
    bench_stop();
}

Test(agent_launch, output_is_appended_to_a_file_relative_to_the_cwd)
{
    const char *path = folder_write("out.txt", "before\n");
    struct task_spec *spec = bench_spec("a", "echo out; echo err >&2");
    spec->cwd = g_strdup(folder_root());
    spec->output = g_strdup("out.txt");
    bench_run(spec);
    cr_assert_str_eq(folder_read(path), "before\nout\nerr\n");
    bench_stop();
}

Test(agent_launch, a_script_runs_under_the_interpreter_and_argument_of_its_first_line)
{
    cr_assert_eq(bench_run(spec_of_script("a", "#! /bin/sh -e \necho one\nfalse\necho two\n"))->exit_code, 1);
    cr_assert_str_eq(bench_logs("a"), "one\n");
    cr_assert_not(g_file_test(folder_path("data/scripts/a"), G_FILE_TEST_EXISTS));
    bench_stop();
}

Test(agent_launch, a_fresh_directory_is_kept_only_if_the_task_left_something_in_it)
{
    bench_run(bench_spec("tidy", "true"));
    bench_run(bench_spec("messy", "echo kept > result"));
    cr_assert_not(g_file_test(folder_path("data/work/tidy"), G_FILE_TEST_EXISTS));
    cr_assert_str_eq(folder_read(folder_path("data/work/messy/result")), "kept\n");
    bench_stop();
}

Test(agent_launch, a_directory_is_empty_and_private_whatever_the_last_task_did_to_its_own)
{
    const char *const earlier[] = {"true", "touch .hidden", "chmod 777 .", "rmdir $PWD"};
    for (size_t i = 0; i < G_N_ELEMENTS(earlier); i++) {
        cr_assert_eq(bench_run(bench_spec(textf("earlier%zu", i), earlier[i]))->exit_code, 0);
        const char *attempt = textf("next%zu", i);
        bench_run(bench_spec(attempt, "ls -A; stat -c %a .; basename $(pwd -P)"));
        cr_assert_str_eq(bench_logs(attempt), textf("700\n%s\n", attempt));
    }
    bench_stop();
}

Test(agent_launch, a_data_directory_that_takes_no_more_is_the_nodes_fault)
{
    cr_assert_eq(rmdir(folder_path("data/work")), 0);
    const struct task_status *outcome = bench_run(bench_spec("a", "true"));
    cr_assert_eq(outcome->reason, REASON_LAUNCH_FAILED);
    cr_assert(strstr(outcome->message, "disk"), "%s", outcome->message);
    bench_stop();
}

Test(agent_launch, a_log_that_cannot_be_written_does_not_stall_the_task)
{
    cr_assert_eq(symlink("/dev/full", folder_path("data/logs/a.stdout")), 0);
    const struct task_status *outcome = bench_run(bench_spec("a", "head -c 1000000 /dev/zero"));
    cr_assert(outcome->exit_code == 0);
    cr_assert(strstr(outcome->message, "No space left"), "%s", outcome->message);
    bench_stop();
}

Test(agent_launch, a_refusal_is_the_nodes_failure_unless_the_user_lacks_an_account)
{
    struct task_spec *spec = bench_spec("a", "true");
    spec->refusal = g_strdup("no such signal");
    const struct task_status *outcome = bench_run(spec);
    cr_assert(outcome->reason == REASON_LAUNCH_FAILED && outcome->exit_code == NO_EXIT_CODE);

    spec = bench_spec("b", "true");
    spec->refusal = g_strdup("no such account");
    spec->is_jobs_fault = true;
    expect_own_failure(bench_run(spec), 126, "no such account");
    bench_stop();
}

static struct task_spec *as_another_account(struct task_spec *spec)
{
    spec->changes_account = true;
    spec->uid = SOME_UID;
    spec->gid = SOME_GID;
    g_array_append_vals(spec->groups, &(gid_t){SOME_GROUP}, 1);
    return spec;
}

Test(agent_launch, a_task_has_only_its_accounts_rights_or_does_not_start)
{
    const struct task_status *outcome =
        bench_run(as_another_account(spec_of_script("a", "#!/bin/sh\nid -u; id -G > /dev/stdout; touch mine")));
    if (geteuid() != 0) {
        cr_assert_eq(outcome->reason, REASON_LAUNCH_FAILED);
        bench_stop();
        return;
    }
    cr_assert_eq(outcome->exit_code, 0, "%s", bench_logs("a"));
    cr_assert_str_eq(bench_logs("a"), "61234\n61235 61236\n");

    cr_assert_eq(chmod(folder_root(), 0711), 0);
    bench_run(as_another_account(bench_spec("b", "cd $T/data; for f in logs/a.stdout journal keeper.sock . work; do "
                                                 "[ -r $f -o -w $f ] && echo $f; done; echo checked")));
    cr_assert_str_eq(bench_logs("b"), "checked\n");

    struct task_spec *spec = as_another_account(bench_spec("c", "true"));
    spec->output = g_strdup(folder_path("roots"));
    expect_own_failure(bench_run(spec), 126, "Permission denied");
    spec = as_another_account(bench_spec("d", "true"));
    spec->cwd = g_strdup(folder_path("data/logs"));
    expect_own_failure(bench_run(spec), 126, "Permission denied");
    bench_stop();
}
