/* sbatch, and `berth submit` of its scripts, on a real node. */
#include "integration/cli/shell.h"
#include "support/expect.h"

TestSuite(sbatch, .timeout = 120);

/* Slurm's own programs may be installed too. */
#define LINKED "export PATH=$HOME/bin:$PATH SLURM_CONF=/dev/null; "

static struct test_server *start(void)
{
    struct test_server *server = shell_cluster();
    shell_ok("berth slurm-links bin");
    return server;
}

/* What the job printed. */
static const char *batch(const char *words)
{
    return shell_ok(LINKED "sbatch -Q --wait -o printed %s; cat printed", words);
}

Test(sbatch, a_script_runs_as_it_was_saved_with_its_arguments_and_its_exit_code_is_sbatchs)
{
    start();
    folder_write("job.sh", "\xef\xbb\xbf#!/bin/bash -u\r\n#SBATCH -e logs/%x.err\r\n"
                           "echo $LINENO $- \"$@\"; head -2 $0; cat; echo oops >&2; exit 7\r\n");
    folder_write("in", "input\n");
    const struct shell *shell = shell_run(LINKED "sbatch -W -i in job.sh 'a b' --time=1");
    cr_expect_eq(shell->status, 7, "%s", shell->err);
    cr_expect_str_eq(shell->out, "Submitted batch job 1\n");
    cr_expect_str_eq(folder_read(folder_path("slurm-1.out")),
                     "3 huB a b --time=1\n#!/bin/bash -u\n#SBATCH -e logs/%x.err\ninput\n");
    cr_expect_str_eq(folder_read(folder_path("logs/job.sh.err")), "oops\n");
    cr_expect_eq(shell_run(LINKED "printf '#!/no/such\\n' | sbatch -W")->status, 127);
    shell_stop();
}

Test(sbatch, an_element_knows_its_array_and_a_job_that_it_submits_does_not)
{
    start();
    folder_write("parent.sh", "#!/bin/bash\n#SBATCH -a 2-8:3 -n2 -c2 --mem-per-cpu=500 -A physics -o out-%a\n"
                              "echo $SLURM_JOB_ID $SLURM_ARRAY_{JOB_ID,TASK_{ID,MIN,MAX,STEP,COUNT}} $SLURM_NTASKS "
                              "$SLURM_CPUS_ON_NODE $SLURM_MEM_PER_CPU $SLURM_JOB_{ACCOUNT,PARTITION,NODELIST,NAME}\n"
                              "[ $SLURM_ARRAY_TASK_ID != 8 ] || { sbatch -Q -W -o child --wrap env;"
                              "berth run -- env > native; }\n");
    shell_ok(LINKED "sbatch -W parent.sh");
    cr_expect_str_eq(folder_read(folder_path("out-5")), "2 1 5 2 8 3 3 2 4 500 physics default n1 parent.sh\n");
    cr_expect_str_eq(
        shell_ok("grep -E '^(SLURM_(ARRAY|NTASKS|CPUS_PER|MEM|JOB_ACC|JOB_ID)|OMP_)' child | sort | xargs"),
        "OMP_NUM_THREADS=1 SLURM_JOB_ID=4");
    cr_expect_str_eq(shell_ok("grep ^SLURM native"), "SLURM_CONF=/dev/null");
    shell_stop();
}

Test(sbatch, a_child_goes_to_the_users_default_queue_and_not_to_a_partition_that_its_parent_named)
{
    start();
    shell_ok("berth queue set lab; berth queue set gpu");
    folder_write("parent.sh", "#!/bin/sh\nsrun sbatch -QW -o child --wrap 'echo $SLURM_JOB_PARTITION'\n");
    cr_expect_str_eq(shell_ok(LINKED "BERTH_QUEUE=lab sbatch -QW parent.sh; cat child"), "lab");
    cr_expect_str_eq(shell_ok(LINKED "sbatch -QW -p gpu parent.sh; cat child"), "default");
    shell_stop();
}

Test(sbatch, afternotok_follows_a_cancellation_but_not_a_success)
{
    start();
    shell_ok(LINKED "sbatch -H --wrap true; sbatch -W --wrap true; berth cancel 1");
    cr_expect_str_eq(batch("-d afternotok:1 --wrap 'echo ran'"), "ran");
    cr_expect_eq(shell_run(LINKED "sbatch -W -d afternotok:2 --wrap true")->status, 1);
    shell_stop();
}

Test(sbatch, exported_functions_reach_the_script)
{
    start();
    folder_write("job.sh", "#!/bin/bash\nmodule load x\n");
    cr_expect_str_eq(shell_ok(LINKED "module() { echo $1ed; }; export -f module; sbatch -QW -o out job.sh; cat out"),
                     "loaded");
    shell_stop();
}

Test(sbatch, a_job_that_exports_nothing_gets_the_variables_of_a_login)
{
    start();
    expect_match(shell_ok(LINKED "ONE=1 TWO=2 sbatch -QW --export=TWO,HOME,NEW=x -o printed --wrap env;"
                                 "grep -E '^(ONE|TWO|NEW|SLURM_EXPORT_ENV)=' printed | sort | xargs"),
                 "^NEW=x SLURM_EXPORT_ENV=TWO,HOME,NEW=x TWO=2$");
    folder_write(".profile", "echo welcome; export MODULES=here TWO=login\n");
    cr_expect_str_eq(batch("--export=HOME,TWO=2 --wrap 'echo $MODULES $TWO'"), "here 2");
    cr_expect_str_eq(batch("--wrap 'echo [$MODULES]'"), "[]");
    shell_stop();
}

static void add_node(const struct test_server *server, const char *name, const char *labels)
{
    server_beat(server, name, textf("{'resources': {'cpu': 8, 'memory': '4Gi', 'gpu': 2}, 'labels': %s}", labels));
}

static const cJSON *held(const struct test_server *server, const char *words)
{
    return server_get(server, textf("/v1/jobs/%s", shell_ok(LINKED "sbatch --parsable -H %s --wrap true", words)));
}

Test(sbatch, tasks_take_the_fewest_nodes_that_can_hold_them_and_unknown_names_are_refused)
{
    const struct test_server *server = shell_server();
    shell_ok("berth slurm-links bin");
    add_node(server, "n1", "{'feature': ['fast', 'ib'], 'gpu_model': 'NVIDIA A100-SXM4-80GB'}");
    add_node(server, "n2", "{}");
    expect_like(held(server, "-n 8 -C ib --gpus=a100:1"), "{'count': 1, 'resources': {'cpu': 8}}");
    expect_like(held(server, "-n 11"), "{'count': 2, 'resources': {'cpu': 6}}");
    expect_like(held(server, "-n 2 --mem-per-cpu=3G"), "{'count': 2}");
    expect_like(held(server, "-G 4"), "{'count': 2, 'resources': {'gpu': 2}}");
    expect_like(held(server, "-n 32"), "{'count': 4}");
    const char *const refusals[][2] = {{"-C slow", "constraint"}, {"-w n1,n3", "nodelist"}, {"--gres=gpu:t4:1", "gres"},
                                       {"--gres=fpga", "gres"},   {"-p none", "partition"}, {"-d 99", "dependency"}};
    for (size_t index = 0; index < G_N_ELEMENTS(refusals); index++) {
        const struct shell *shell = shell_run(LINKED "sbatch %s --wrap true", refusals[index][0]);
        cr_expect(shell->status == 1 && !*shell->out);
        expect_match(shell->err, textf("^sbatch: error: --%s: ", refusals[index][1]));
    }
    cr_expect_str_eq(shell_ok("berth jobs -q | wc -l"), "5");
    shell_stop();
}

Test(sbatch, a_job_that_no_node_could_hold_is_refused_by_its_option_unless_it_is_held)
{
    const struct test_server *server = shell_server();
    shell_ok("berth slurm-links bin");
    shell_ok(LINKED "sbatch -c 99 --wrap true");
    for (int index = 0; index < 6; index++)
        add_node(server, textf("n%d", index), "{}");
    server_beat(server, "wide", "{'resources': {'cpu': 16, 'memory': '2Gi'}}");
    const char *const refusals[][2] = {{"-c 17", "cpus-per-task"},
                                       {"-N1 -n17", "ntasks"},
                                       {"--mem=5G", "mem"},
                                       {"-c 16 --mem-per-cpu=200", "mem-per-cpu"},
                                       {"--gres=gpu:3", "gres"}};
    for (size_t index = 0; index < G_N_ELEMENTS(refusals); index++)
        expect_match(shell_run(LINKED "sbatch %s --wrap true", refusals[index][0])->err,
                     textf("^sbatch: error: --%s: Requested node configuration is not", refusals[index][1]));
    cr_expect_str_eq(
        shell_ok(LINKED "for words in -c16 '-H -c17' '-N9 -c8'; do sbatch --parsable $words --wrap true; done"),
        "2\n3\n4");
    shell_stop();
}

Test(sbatch, a_test_submits_nothing_and_mail_that_cannot_be_sent_stops_no_job)
{
    const struct test_server *server = start();
    expect_match(shell_run(LINKED "sbatch --test-only -c2 --wrap true")->err, "using 2 processors on nodes n1 in");
    cr_expect_eq(shell_run(LINKED "sbatch --test-only -c9 --wrap true")->status, 1);
    cr_expect_str_eq(shell_ok("berth jobs -q"), "");
    folder_write("job.sh", "#!/bin/sh\n#SBATCH -H --mail-type=END --mail-user=ada@example.org\n");
    expect_match(shell_run(LINKED "sbatch job.sh && berth submit job.sh")->err, "no mail will be sent.*\n.*no mail");
    shell_ok("berth cancel --all; berth hook set mail --url smtp://127.0.0.1:1 --domains example.org");
    expect_like(held(server, "--mail-type=BEGIN --mail-user=ada@example.org"),
                "{'number': 3, 'notify': [{'hook': 'mail', 'on': 'start', 'to': 'ada@example.org'}]}");
    shell_stop();
}

Test(sbatch, berth_submit_obeys_directives_and_its_flags_win)
{
    const struct test_server *server = start();
    folder_write("job.sh", "#!/bin/sh\n#SBATCH --array=4-5 -c 2 --mem-per-cpu=400 -J directive -t 5\n"
                           "echo $SLURM_ARRAY_TASK_ID $SLURM_CPUS_PER_TASK $SLURM_JOB_NAME $SLURM_MEM_PER_NODE $1\n");
    shell_ok("berth wait $(berth submit job.sh -- word)");
    cr_expect_str_eq(shell_ok("cat slurm-1_*"), "4 2 directive word\n5 2 directive word");
    shell_ok("berth wait $(berth submit --count 2 --cpu 3 --name flag job.sh)");
    cr_expect_str_eq(shell_ok("cat slurm-3_*"), "0 3 flag\n1 3 flag");
    expect_like(server_get(server, "/v1/jobs/3"), "{'time_limit': 300, 'resources': {'memory': 1258291200}}");
    shell_ok("berth wait $(berth submit --indices 9 --memory 1G --output own job.sh)");
    cr_expect_str_eq(shell_ok("cat own"), "9 2 directive 1024");
    folder_write("job.sh", "#!/bin/sh\n#SBATCH --test-only\n");
    expect_match(shell_run("berth submit job.sh")->err, "--test-only");
    shell_stop();
}

Test(sbatch, links_replace_links_and_nothing_else)
{
    shell_ok("berth slurm-links a/b && berth slurm-links a/b; mkdir real; echo program > real/sbatch");
    expect_match(shell_ok("a/b/sbatch --version; a/b/sbatch --help"), "^slurm 22\\.05\\.\\d+\nUsage: sbatch ");
    cr_expect_eq(shell_run("berth slurm-links real")->status, 1);
    cr_expect_str_eq(shell_ok("cat real/*"), "program");
}
