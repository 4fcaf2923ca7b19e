/* The private TMPDIR of each attempt. */
#include "integration/agent/bench.h"
#include "integration/agent/shell.h"
#include "support/folder.h"
#include "support/server.h"
#include "support/wait.h"

#include <sys/stat.h>
#include <unistd.h>

static void start(void)
{
    bench_start(NULL);
}

TestSuite(agent_tmpdir, .init = start, .timeout = 120);

static bool is_empty(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    return folder && !g_dir_read_name(folder);
}

Test(agent_tmpdir, it_is_new_empty_and_private_whatever_the_last_task_did_to_its_own)
{
    const char *const earlier[] = {"true", "touch $TMPDIR/.hidden", "chmod 777 $TMPDIR", "chmod 0 $TMPDIR"};
    for (size_t i = 0; i < G_N_ELEMENTS(earlier); i++) {
        const char *first = textf("earlier%zu", i), *next = textf("next%zu", i);
        cr_assert_eq(bench_run(bench_spec(first, textf("printf %%s $TMPDIR; %s", earlier[i])))->exit_code, 0);
        cr_assert(g_path_is_absolute(bench_logs(first)) && !g_file_test(bench_logs(first), G_FILE_TEST_EXISTS));
        bench_run(
            bench_spec(next, textf("[ $TMPDIR != %s ] && ls -A $TMPDIR && stat -c %%a $TMPDIR", bench_logs(first))));
        cr_assert_str_eq(bench_logs(next), "700\n");
    }
    WAIT_UNTIL(is_empty(folder_path("data/tmp/trash")));
    bench_stop();
}

Test(agent_tmpdir, what_is_left_in_it_is_removed_soon_and_no_link_is_followed)
{
    const char *shell = "mkdir $T/mine; echo kept > $T/mine/file; cd $TMPDIR; mkdir -p a/b; ln -s $T/mine a/b/link; "
                        "chmod 500 a/b a";
    cr_assert_eq(bench_run(bench_spec("a", shell))->exit_code, 0);
    cr_assert_eq(bench_run(bench_spec("b", "chmod 750 $T/mine; rmdir $TMPDIR; ln -s $T/mine $TMPDIR"))->exit_code, 0);
    WAIT_UNTIL(is_empty(folder_path("data/tmp/trash")));
    cr_assert_str_eq(folder_read(folder_path("mine/file")), "kept\n");
    struct stat status;
    cr_assert(stat(folder_path("mine"), &status) == 0 && status.st_mode == (S_IFDIR | 0750));
    bench_stop();
}

Test(agent_tmpdir, one_that_the_job_names_is_left_alone)
{
    struct task_spec *spec = bench_spec("a", "echo kept > $TMPDIR/file");
    task_spec_add_variable(spec, "TMPDIR", folder_root());
    bench_run(spec);
    cr_assert_str_eq(folder_read(folder_path("file")), "kept\n");
    bench_stop();
}

Test(agent_tmpdir, the_next_keeper_removes_those_of_one_that_was_killed)
{
    bench_launch(
        bench_spec("a", textf("touch $TMPDIR/file; printf %%s $TMPDIR > $T/path; echo $$ > $T/pid; %s", gate_wait())));
    pid_written_to("pid");
    process_kill(bench_keeper);
    bench_restart();
    cr_assert_not(g_file_test(folder_read(folder_path("path")), G_FILE_TEST_EXISTS));
    WAIT_UNTIL(is_empty(folder_path("data/tmp/trash")));
    bench_stop();
}

static struct task_spec *spec_under(uid_t uid, const char *attempt, const char *shell)
{
    struct task_spec *spec = bench_spec(attempt, shell);
    spec->changes_account = true;
    spec->uid = spec->gid = uid;
    return spec;
}

Test(agent_tmpdir, only_its_account_can_use_it_even_if_the_data_directory_is_out_of_reach)
{
    bench_stop();
    if (geteuid() != 0)
        cr_skip_test("only root can change accounts");
    cr_assert_eq(chmod(folder_root(), 0700), 0);
    bench_restart();
    bench_run(spec_under(61234, "a", "true"));
    bench_run(spec_under(61235, "b", "touch $TMPDIR/file && stat -c '%u %a' $TMPDIR; ls $TMPDIR/.. 2> /dev/null"));
    cr_assert_str_eq(bench_logs("b"), "61235 700\n");
    WAIT_UNTIL(is_empty(folder_path("data/tmp/trash")));
    g_autofree char *outside = g_file_read_link(folder_path("data/tmp"), NULL);
    bench_stop();
    cr_assert(outside && !g_file_test(outside, G_FILE_TEST_EXISTS));
}
