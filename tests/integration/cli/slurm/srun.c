/* srun and salloc, on two nodes of four cores and two GPUs. */
#include "integration/cli/shell.h"
#include "support/expect.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* Slurm's own programs may be installed too. */
#define LINKED "export PATH=$HOME/bin:$PATH SLURM_CONF=/dev/null; "
#define begin(...) shell_begin(textf(LINKED __VA_ARGS__))
#define run(...) shell_run(LINKED __VA_ARGS__)
#define ok(...) shell_ok(LINKED __VA_ARGS__)

static struct test_server *server;
static struct process *agents[2];

static void start(void)
{
    server = shell_server();
    shell_ok("berth slurm-links bin");
    for (int index = 0; index < 2; index++) {
        const char *name = textf("n%d", index + 1);
        agents[index] = process_start(name,
                                      WORDS(BERTH_PROGRAM, "agent", "--server", server->url, "--name", name,
                                            "--address", "127.0.0.1", "--data-dir", folder_path("%s", name), "--run-as",
                                            g_get_user_name(), "--resources", "cpu=4,memory=4Gi,gpu=2"),
                                      WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN));
        WAIT_UNTIL(server_ask(server, .path = textf("/v1/nodes/%s", name))->status == 200);
    }
}

static void stop(void)
{
    shell_ok("berth cancel --all");
    WAIT_UNTIL(json_get_integer(json_get(server_get(server, "/v1/cluster"), "tasks"), "running", -1) == 0);
    for (int index = 0; index < 2; index++)
        cr_expect_eq(process_stop(agents[index]), 0, "%s", process_log(agents[index]));
    shell_stop();
}

/* What a script printed on stdout. No line of it may fail. */
static const char *batch(const char *options, const char *script)
{
    folder_write("job.sh", textf("#!/bin/bash\nset -e\n%s\n", script));
    return ok("sbatch -Q --wait -o printed -e errors %s job.sh || { cat errors; false; }; cat printed", options);
}

static void await_lines(const char *name, int count)
{
    WAIT_UNTIL(g_str_equal(shell_run("wc -l < %s", name)->out, textf("%d\n", count)));
}

static const char *state_of(int job)
{
    return json_get_text(server_ask(server, .path = textf("/v1/jobs/%d", job))->json, "state", "");
}

TestSuite(srun, .timeout = 120, .init = start, .fini = stop);

Test(srun, ranks_are_laid_out_as_asked_and_are_told_their_places)
{
    cr_expect_str_eq(
        batch("-N2 -n4 -c2 --gpus-per-node=2",
              "where() { srun -l \"$@\" printenv SLURMD_NODENAME | sort | cut -c4- | xargs; }\n"
              "where; where -n3; where -m cyclic; where -n6 -m plane=2; where --ntasks-per-node=1; where -r1 -N1 -n1\n"
              "where -n1 -w n2; where -N1 -x n1; where -n9 -O -N1 | wc -w\n"
              "srun -n1 -w n2 bash -c 'echo $SLURM_STEP_ID $SLURM_NODEID $SLURM_NNODES $SLURM_JOB_NUM_NODES "
              "$SLURM_NTASKS "
              "$SLURM_STEP_NODELIST $SLURM_CPUS_ON_NODE $CUDA_VISIBLE_DEVICES $((SLURM_TASK_PID - $$))'\n"
              "srun -n3 -c1 --gpus-per-task=1 bash -c 'echo $SLURM_PROCID $SLURM_LOCALID $SLURM_GTIDS "
              "$SLURM_TASKS_PER_NODE $CUDA_VISIBLE_DEVICES $OMP_NUM_THREADS' | sort\n"
              "for bad in -N3 -n9 -wn3 --gres=gpu:3 --mpi=pmix; do srun $bad true || echo -n refused; done"),
        "n1 n1 n2 n2\nn1 n1 n2\nn1 n2 n1 n2\nn1 n1 n2 n2 n1 n2\nn1 n2\nn2\nn2\nn2 n2 n2 n2\n9\n"
        "9 0 1 2 1 n2 4 0,1 0\n0 0 0,1 2,1 0 1\n1 1 0,1 2,1 1 1\n2 0 2 2,1 0 1\nrefusedrefusedrefusedrefusedrefused");
}

Test(srun, ranks_inherit_the_callers_directory_limits_and_whole_environment)
{
    cr_expect_str_eq(
        batch("-N2",
              "mkdir sub; cd sub; umask 027; ulimit -Ss 4096; greet() { echo hello; }; export -f greet\n"
              "export A=$(seq -s, 20000) B=$(seq -s: 20000) RAW=$'\\xff' MASTER_ADDR=127.0.0.1\n"
              "echo 'greet; basename $PWD; umask; ulimit -s; echo ${#A} ${#B} $MASTER_ADDR; printf $RAW | od -An -tx1'"
              " > show; chmod +x show\n"
              "srun -n1 -w n2 bash show | xargs\n"
              "srun -n1 --export=RAW,C=new /bin/sh -c 'echo \"$A|${#RAW}|$C|$SLURM_JOB_ID\"'\n"
              "printf '0 echo first %%t\\n# a remark\\n* echo \"the rest\"\\n' > programs\n"
              "srun --multi-prog programs too | sort"),
        "hello sub 0027 4096 108893 108893 127.0.0.1 ff\n|1|new|1\nfirst 0 too\nthe rest too");
}

Test(srun, a_second_component_is_refused_and_not_taken_for_arguments)
{
    expect_match(run("srun -n1 echo a : -n1 echo b")->err, "heterogeneous");
    expect_match(run("salloc -n1 : -n1 true")->err, "heterogeneous");
    cr_expect_str_eq(ok("berth jobs -q"), "");
}

Test(srun, a_quoted_export_reaches_the_ranks_whole)
{
    cr_expect_str_eq(batch("--export='ALL,LIST=\"a,b\"'", "srun printenv LIST"), "a,b");
}

Test(srun, what_the_script_was_given_does_not_reach_a_job_that_a_rank_on_another_node_submits)
{
    batch("-N2 --ntasks-per-node=2", "srun -n1 -w n2 sbatch -QW -c2 -o child --wrap env");
    cr_expect_str_eq(ok("grep -E '^(OMP|HYDRA|SLURM_(STEP|NTASKS))' child"), "OMP_NUM_THREADS=2");
}

Test(srun, streams_go_to_files_by_pattern_in_the_jobs_mode_and_input_to_all_or_one)
{
    folder_write("kept", "old\n");
    cr_expect_str_eq(
        batch("-J j -a 7 -n2 --open-mode=append",
              "srun -o logs/%A_%a-%J-%2t-%n-%x -e 'e-\\%t' sh -c 'echo out; echo err >&2'\n"
              "grep . logs/* e-*\n"
              "srun -o kept echo new; cat kept; srun -n1 --open-mode=truncate -o kept echo only; cat kept\n"
              "srun -l -o by-%N printf half; sort by-n?; srun -o 1 printenv SLURM_PROCID\n"
              "echo all | srun cat; echo one | srun -l -i 1 cat; srun -i kept cat\n"
              "srun -n1 -u sh -c '[ -t 1 ] && printf \"a\\\\nb\"' | od -An -tx1"),
        "logs/1_7-1.0-00-0-j:out\nlogs/1_7-1.0-01-0-j:out\ne-%t:err\ne-%t:err\nold\nnew\nnew\nonly\n"
        "0: half\n1: half\n1\nall\nall\n1: one\nonly\nonly\n 61 0a 62");
}

Test(srun, a_step_waits_for_cpus_unless_it_overlaps_and_may_come_from_outside)
{
    folder_write("rank", "echo >> began\n" SHELL_GATE "\n");
    ok("sbatch -n2 --wrap 'for i in 1 2 3; do srun --exact -n1 sh rank & done; wait'");
    await_lines("began", 2);
    WAIT_UNTIL(json_at(server_get(server, "/v1/jobs/1/steps?state=pending"), "items.0"));
    expect_match(run("srun --jobid=1 -I true")->err, "leave no room");
    cr_expect_str_eq(ok("SLURM_NTASKS=9 srun --jobid=1 --overlap printenv SLURM_JOB_ID SLURM_NTASKS"), "1\n1");
    ok("touch go; berth wait 1");
    await_lines("began", 3);
    expect_match(run("srun --jobid=1 true")->err, "job 1 is not running");
    expect_match(run("srun --jobid=99 true")->err, "Invalid job id specified");
}

Test(srun, a_cancellation_gives_each_rank_one_sigterm_and_the_time_to_save)
{
    folder_write("rank", "trap 'echo >> asked' TERM; echo >> began\n" SHELL_GATE "; echo saved\n");
    ok("sbatch -N2 -o printed -e errors --wrap 'srun bash rank; true'");
    await_lines("began", 2);
    ok("berth cancel 1");
    await_lines("asked", 2);
    run("berth stats 1; touch go; berth wait 1");
    cr_expect_str_eq(ok("cat printed; wc -l < asked"), "saved\nsaved\n2");
    cr_expect_str_eq(text_at(server_get(server, "/v1/tasks/1/steps/0"), "state"), "cancelled");
}

Test(srun, a_rank_can_requeue_its_job_whose_steps_are_then_numbered_on)
{
    folder_write("rank", "trap : TERM; echo $SLURM_STEP_ID >> said\n"
                         "[ $SLURM_RESTART_COUNT ] || { scontrol requeue $SLURM_JOB_ID; echo $? >> said; }\n");
    /* A process that is forked just as the stop arrives would miss its signal, and last until the grace is over. */
    ok("sbatch --wait --wrap '[ $SLURM_RESTART_COUNT ] || sleep 100 & srun sh rank; wait'");
    cr_expect_str_eq(ok("xargs < said"), "0 0 1");
}

Test(srun, alone_it_is_a_job_that_ends_as_its_ranks_do_or_with_srun)
{
    const struct shell *shell = run("echo in | srun -N2 bash -c 'cat; exit $((SLURM_PROCID + 2))'");
    cr_expect_eq(shell->status, 3);
    cr_expect_str_eq(shell->out, "in\nin\n");
    cr_expect_eq(json_get_integer(server_get(server, "/v1/tasks/1.0"), "exit_code", 0), 3);
    expect_match(run("srun -D /no/such true")->err, "/no/such");

    struct shell *running = begin("exec srun -N2 -c4 sh -c 'echo >> began; sleep 100'");
    await_lines("began", 2);
    struct shell *waiting = begin("exec srun true");
    WAIT_UNTIL(g_str_equal(state_of(4), "pending"));
    expect_match(run("srun -I true")->err, "Requested nodes are busy");
    process_kill(waiting->process);
    WAIT_UNTIL(g_str_equal(state_of(4), "cancelled"));
    process_kill(running->process);
    WAIT_UNTIL(g_str_equal(state_of(3), "cancelled"));
    expect_match(run("srun -Q -c99 true")->err, "configuration is not available");
}

static void type(struct shell *shell, const char *keys, const char *expected)
{
    cr_assert_eq(write(shell->terminal, keys, strlen(keys)), (ssize_t)strlen(keys));
    WAIT_UNTIL(strstr(shell_printed(shell), expected));
}

Test(srun, with_a_terminal_a_shell_has_a_size_and_ctrl_c_and_leaves_the_callers_as_it_was)
{
    struct termios modes;
    struct shell *shell = shell_begin_on_terminal(LINKED "exec srun -n2 --pty bash --norc");
    WAIT_UNTIL(tcgetattr(shell->terminal, &modes) == 0 && !(modes.c_lflag & ICANON));
    type(shell, "echo rank$SLURM_PROCID $(stty size)\r", "rank0 24 80");
    ioctl(shell->terminal, TIOCSWINSZ, &(struct winsize){40, 120});
    process_signal(shell->process, SIGWINCH);
    type(shell, "until [ \"$(stty size)\" = '40 120' ]; do sleep 0.02; done; echo wide$((1))\r", "wide1");
    type(shell, "sh -c 'echo going$((2)); exec sleep 100'\r", "going2");
    type(shell, "\x03", "^C");
    type(shell, "exit 5\r", "");
    cr_expect_eq(shell_wait(shell)->status, 5, "%s", shell->out);
    cr_expect(tcgetattr(shell->terminal, &modes) == 0 && (modes.c_lflag & ICANON));
    expect_match(ok("echo 'echo piped$((4))' | srun --pty bash --norc"), "piped4");
}

Test(srun, salloc_holds_nodes_for_a_command_here_and_gives_them_back_however_it_ends)
{
    const struct shell *shell = run("salloc -N2 sh -c 'echo \"$SLURM_JOB_NODELIST [$SLURMD_NODENAME]\"; srun printenv "
                                    "SLURMD_NODENAME | sort; exit 6'");
    cr_expect_eq(shell->status, 6);
    cr_expect_str_eq(shell->out, "n[1-2] []\nn1\nn2\n");
    expect_match(shell->err, "^salloc: Granted job allocation 1$");
    struct shell *revoked = begin("salloc -K sh -c 'echo >> began; exec sleep 100'");
    await_lines("began", 1);
    ok("berth cancel 2");
    cr_expect_eq(shell_wait(revoked)->status, 128 + SIGTERM);
    ok("salloc --no-shell");
    cr_expect_str_eq(ok("srun --jobid=3 printenv SLURM_JOB_NAME"), "no-shell");
}

Test(srun, both_mpiruns_start_their_ranks_through_it)
{
    const char *script =
        "export OMPI_MCA_btl=self,tcp OMPI_MCA_pml=ob1 OMPI_MCA_btl_tcp_if_include=lo UCX_NET_DEVICES=lo "
        "OMPI_MCA_oob_tcp_if_include=lo OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1\n"
        "mpicc.openmpi -o sum $1; mpirun.openmpi ./sum\n"
        "mpicc.mpich -o sum $1; mpirun.mpich -iface lo ./sum";
    cr_expect_str_eq(
        batch("-N2 --ntasks-per-node=2", textf("set -- '%s/tests/fixtures/mpi/sum.c'\n%s", BERTH_SOURCE_DIR, script)),
        "10 n1 n1 n2 n2\n10 n1 n1 n2 n2");
    cr_expect_eq(json_get_integer(server_get(server, "/v1/jobs/1"), "steps", 0), 2);
}
