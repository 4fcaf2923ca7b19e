/* The keeper's use of cgroup v2, against a plain directory in which the test plays the kernel. */
#include "integration/agent/bench.h"
#include "integration/agent/shell.h"
#include "support/folder.h"
#include "support/server.h"
#include "support/wait.h"

#include <signal.h>
#include <sys/stat.h>

TestSuite(agent_cgroup, .timeout = 120);

static const char *make_subtree(const char *controllers)
{
    cr_assert_eq(mkdir(folder_path("tree"), 0755), 0);
    folder_write("tree/cgroup.controllers", controllers);
    folder_write("tree/cgroup.procs", "4242\n");
    return folder_path("tree");
}

static const char *control(const char *name)
{
    return folder_read(folder_path("tree/%s", name));
}

static pid_t start_limited_task(void)
{
    bench_start(WORDS("--cgroup", make_subtree("cpuset cpu io memory pids\n")));
    struct task_spec *spec = bench_spec("a", textf("echo $$ > $T/ready; %s", gate_wait()));
    spec->cpu_millicores = 2500;
    spec->memory_bytes = 1 << 20;
    bench_launch(spec);
    return pid_written_to("ready");
}

Test(agent_cgroup, a_task_joins_a_group_with_its_limits_and_reports_the_groups_peak)
{
    start_limited_task();
    cr_assert_str_eq(control("keeper/cgroup.procs"), "4242");
    cr_assert_str_eq(control("cgroup.subtree_control"), "+memory +cpu");
    cr_assert_str_eq(control("task-a/cpu.weight"), "250");
    cr_assert_str_eq(control("task-a/memory.max"), "1048576");
    cr_assert_str_eq(control("task-a/memory.swap.max"), "0");
    cr_assert_str_eq(control("task-a/memory.oom.group"), "1");
    cr_assert_str_eq(control("task-a/cgroup.procs"), "0");

    folder_write("tree/task-a/memory.peak", "524288\n");
    gate_open();
    const struct task_status *outcome = bench_outcome("a");
    cr_assert_eq(outcome->reason, REASON_EXITED);
    cr_assert_eq(outcome->peak_memory_bytes, 524288);
    cr_assert_str_eq(control("task-a/cgroup.kill"), "1");
    bench_stop();
}

Test(agent_cgroup, a_kill_at_the_groups_own_limit_is_out_of_memory)
{
    pid_t task = start_limited_task();
    folder_write("tree/task-a/memory.events", "low 0\nhigh 0\nmax 12\noom 1\noom_kill 2\noom_group_kill 1\n");
    kill(task, SIGKILL);
    cr_assert_eq(bench_outcome("a")->reason, REASON_OUT_OF_MEMORY);
    bench_stop();
}

Test(agent_cgroup, a_kill_for_the_whole_nodes_lack_of_memory_is_not_the_tasks_fault)
{
    pid_t task = start_limited_task();
    folder_write("tree/task-a/memory.events", "low 0\nhigh 0\nmax 12\noom 0\noom_kill 1\noom_group_kill 1\n");
    kill(task, SIGKILL);
    const struct task_status *outcome = bench_outcome("a");
    cr_assert_eq(outcome->reason, REASON_LOST);
    cr_assert(strstr(outcome->message, "the node ran out of memory"), "%s", outcome->message);
    bench_stop();
}

Test(agent_cgroup, a_task_that_reserved_no_memory_and_is_killed_for_it_is_told_to_reserve_some)
{
    bench_start(WORDS("--cgroup", make_subtree("cpu memory\n")));
    const struct task_status *outcome =
        bench_run(bench_spec("a", "printf 'oom 0\\noom_kill 1\\n' > $T/tree/task-a/memory.events; kill -KILL $$"));
    cr_assert_eq(outcome->reason, REASON_OUT_OF_MEMORY);
    cr_assert(strstr(outcome->message, "reserve some"), "%s", outcome->message);
    bench_stop();
}

Test(agent_cgroup, a_subtree_without_the_controllers_is_refused_untouched)
{
    const char *subtree = make_subtree("cpuset pids\n");
    struct process *keeper = process_start(
        "keeper", WORDS(BERTH_PROGRAM, "keeper", "--data-dir", folder_path("data"), "--cgroup", subtree), NULL);
    cr_assert_neq(process_wait(keeper), 0);
    cr_assert(process_printed(keeper, "memory and cpu controllers"), "%s", process_log(keeper));
    cr_assert_not(g_file_test(folder_path("tree/keeper"), G_FILE_TEST_EXISTS));
}
