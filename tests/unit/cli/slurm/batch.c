/* From a script's directives, variables and a command line to a job, with no server to ask. */
#include "cli/slurm/batch/batch.h"

#include "cli/slurm/batch/directives.h"
#include "support/expect.h"
#include "support/folder.h"

#include <criterion/criterion.h>
#include <unistd.h>

static void start_clean(void)
{
    cr_assert_eq(chdir(folder_root()), 0);
    clearenv();
    g_setenv("PATH", "/bin", TRUE);
}

TestSuite(slurm_batch, .timeout = 120, .init = start_clean);

static cJSON *make(const char *line, const char *script, struct error *error)
{
    static const struct slurm_syntax syntax = BATCH_SYNTAX;
    g_autoptr(options_t) options = options_new(&syntax);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    bool is_read = options_read(options, words, FROM_COMMAND_LINE, error) && options_read_variables(options, error) &&
                   directives_read(options, script, error);
    return is_read ? batch_job(options, script, "job.sh", "job.sh", NULL, error) : NULL;
}

static void expect_job_of(const char *line, const char *script, const char *pattern)
{
    struct error error;
    g_autoptr(cJSON) job = make(line, script, &error);
    cr_assert_not_null(job, "%s %s: %s: %s", line, script, error.field, error.message);
    expect_like(job, pattern);
}

static void expect_job(const char *directive, const char *pattern)
{
    expect_job_of("", textf("#!/bin/sh\n#SBATCH %s\n", directive), pattern);
}

static void expect_refusal(const char *directive, const char *part)
{
    struct error error;
    cr_assert_null(make("", textf("#!/bin/sh\n#SBATCH %s\n", directive), &error), "%s", directive);
    const char *said = textf("%s: %s", error.field, error.message);
    cr_expect_not_null(strstr(said, part), "%s: %s", directive, said);
}

Test(slurm_batch, no_two_options_of_a_command_share_a_name_or_a_letter)
{
    for (const struct slurm_option *one = JOB_OPTIONS; one->name; one++)
        for (const struct slurm_option *other = one + 1; other->name; other++)
            if (!one->only || !other->only || one->only & other->only)
                cr_expect(!g_str_equal(one->name, other->name) && (!one->letter || one->letter != other->letter), "%s",
                          one->name);
}

Test(slurm_batch, directives_end_at_the_first_command_and_expand_nothing)
{
    expect_job_of("",
                  "#!/bin/sh\n\n# text\n##SBATCH -N2\n # SBATCH -N2\n  #SBATCH -N2\n#SBATCH\n#SBATCH-c2\n"
                  "#SBATCH\t-J \"a 'b' #1\" --out=$HOME.log # -N2 isn't read\ntrue\n#SBATCH -c3\n",
                  "{'resources': {'cpu': 2}, 'name': 'a \\u0027b\\u0027 #1', 'output': '$HOME.log'}");
}

Test(slurm_batch, the_dashes_quotes_and_spaces_of_a_word_processor_are_read_as_plain_ones)
{
    expect_job("\u2013cpus-per-task=3\u00a0\u2013J \u201ca \u2013 b\u201d -\u2013time=5 \u2014hold",
               "{'resources': {'cpu': 3}, 'name': 'a \u2013 b', 'time_limit': 300, 'held': true}");
}

Test(slurm_batch, the_command_line_overrides_variables_which_override_directives)
{
    const char *script = "#!/bin/sh\n#SBATCH -J directive -t 1 -p first --mem=1G --no-requeue\n";
    g_setenv("SBATCH_JOB_NAME", "variable", TRUE);
    g_setenv("SBATCH_TIMELIMIT", "2", TRUE);
    expect_job_of("-t3 --mem-per-cpu 5 -c2 --requeue", script,
                  "{'name': 'variable', 'time_limit': 180, 'queue': 'first', 'resources': {'memory': 10485760}}");
    expect_job_of("", script, "{'time_limit': 120, 'requeue': false}");
    g_setenv("SBATCH_RESERVATION", "course", TRUE);
    expect_refusal("-H", "SBATCH_RESERVATION: Berth does not support");
}

Test(slurm_batch, each_node_gets_what_the_fullest_needs)
{
    expect_job("-N2 -n3 -c2 --mem-per-cpu=1", "{'count': 2, 'mpi': true, 'resources': {'cpu': 4, 'memory': 4194304},"
                                              "'constraints': [{'label': 'host', 'limit': 1}]}");
    expect_job("-n 5 --tasks-per-node=2", "{'count': 3, 'resources': {'cpu': 2}, 'labels': {'slurm.ntasks': '5'}}");
    expect_job("-N 3-9 --ntasks-per-node=4 --gpus-per-task=1",
               "{'count': 3, 'resources': {'cpu': 4, 'gpu': 4}, 'labels': {'slurm.ntasks': '12'}}");
    expect_job("-G 4 --gres=gpu:2 --cpus-per-gpu=3 --mem-per-gpu=1",
               "{'count': 2, 'resources': {'cpu': 6, 'gpu': 2, 'memory': 2097152}}");
    expect_job("-G2 --ntasks-per-gpu=2", "{'resources': {'cpu': 4, 'gpu': 2}, 'labels': {'slurm.ntasks': '4'}}");
    expect_job("-N1 -n8 -c2 -O --tmp=1 --gres=fpga:2k", "{'resources': {'cpu': 2, 'disk': 1048576, 'fpga': 2048}}");
    expect_job("-w n[1-3]", "{'count': 3}");
    expect_job("-N4 -n2", "{'count': 2}");
    expect_job("--mem=0", "{'whole': ['memory']}");
    expect_job("--exclusive --mem=1G", "{'whole': ['cpu', 'gpu']}");
    expect_job("--exclusive", "{'whole': ['cpu', 'gpu', 'memory']}");
}

Test(slurm_batch, features_hosts_and_types_of_gpu_become_constraints)
{
    expect_job("-C '(a|b)&!c,rack=r1' -x n[1-2] --gres=gpu:a100",
               "{'resources': {'gpu': 1}, 'constraints': [{'label': 'host', 'not_in': ['n1', 'n2']},"
               "{'label': 'feature', 'in': ['a', 'b']}, {'label': 'feature', 'not_in': ['c']},"
               "{'label': 'rack', 'in': ['r1']}, {'label': 'gpu_model', 'in': ['a100']}]}");
    expect_job("-N1 -C [a|b]", "{'constraints': [{'label': 'feature', 'in': ['a', 'b']}]}");
}

Test(slurm_batch, dependencies_of_every_type_are_kept)
{
    expect_job("-a 1-9:2%3 --depend=afterok:1:2_3,after:4+2,aftercorr:5,6_*,singleton,afternotok:7",
               "{'indices': '1-9:2', 'max_parallel': 3, 'singleton': true, 'after': [{'job': '1', 'on': 'success'},"
               "{'job': '2.3'}, {'on': 'start', 'delay': 120}, {'each': true}, {'job': '6', 'on': 'end'},"
               "{'on': 'no_success'}]}");
    expect_job("-d afterok:1?afterany:2", "{'after_any': true, 'after': [{'job': '1'}, {'job': '2'}]}");
}

Test(slurm_batch, a_warning_goes_to_the_steps_and_comes_halfway_if_it_would_come_before_the_start)
{
    expect_job("-t 1 --signal=USR2@90", "{'warn': {'signal': 12, 'before': 30, 'steps': true}}");
    expect_job("--signal=B:SIGTERM", "{'warn': {'signal': 15, 'before': 60}}");
}

Test(slurm_batch, patterns_in_the_names_of_files_become_berths)
{
    expect_job("-H", "{'output': 'slurm-%t.out', 'output_mode': 'truncate'}");
    expect_job("-a 1 -e %x-%8J-%3a-%u-%N --open-mode=append",
               "{'output': 'slurm-%n_%a.out', 'error_output': '%x-%8t-%3a-%u-%N', 'output_mode': 'append'}");
    expect_job("-o %s-%2t-%a-100%%-%z% -i 'a\\\\%j' -e none",
               "{'output': 'batch-00-4294967294-100%%-%%z%%', 'input': 'a%%j', 'error_output': '/dev/null'}");
}

Test(slurm_batch, types_of_mail_add_up)
{
    expect_job("--mail-type=begin --mail-type=FAIL,TIME_LIMIT_80 --mail-user=a@b.example",
               "{'notify': [{'hook': 'mail', 'on': 'start', 'to': 'a@b.example'}, {'on': 'failure'}]}");
}

Test(slurm_batch, only_the_variables_that_are_exported_travel_and_none_of_a_parent_job)
{
    g_setenv("ONE", "1", TRUE);
    g_setenv("SLURM_ARRAY_TASK_ID", "7", TRUE);
    g_setenv("SLURM_TIME_FORMAT", "%s", TRUE);
    struct error error;
    g_autoptr(cJSON) all = make("", "#!/bin/sh\n", &error), some = make("--export=ONE,A='b,c',D=it's,NO", "#!", &error);
    expect_equal(json_get(all, "inherited_env"), "{'PATH': '/bin', 'ONE': '1', 'SLURM_TIME_FORMAT': '%s'}");
    expect_equal(json_get(some, "inherited_env"), "{'SLURM_TIME_FORMAT': '%s'}");
    expect_like(json_get(some, "env"), "{'ONE': '1', 'A': 'b,c', 'D': 'it\\u0027s'}");
}

Test(slurm_batch, what_cannot_be_obeyed_is_refused_by_name)
{
    const char *const refusals[][2] = {
        {"--reservation=x", "line 2 of the script: --reservation: Berth does not support"},
        {"-L matlab", "--licenses"},
        {"--nodse=2", "did you mean --nodes?"},
        {"--mail=x", "ambiguous"},
        {"-J a b", "\"b\" is no option"},
        {"-J 'a", "quote"},
        {"hetjob", "hetjob"},
        {"--time", "--time: this option needs a value"},
        {"--hold=yes", "--hold: this option takes no value"},
        {"-m arbitrary", "--distribution"},
        {"-N2 -a 1-3", "--array"},
        {"-a 3-x", "--array"},
        {"--mem=1G --mem-per-cpu=1G", "--mem-per-cpu"},
        {"--mem-per-gpu=1G", "--mem-per-gpu"},
        {"-N1 -n4 --ntasks-per-node=2", "--ntasks-per-node"},
        {"-N3 -w n1", "--nodelist"},
        {"-N2 -G1", "--gpus"},
        {"-N0", "--nodes"},
        {"--gres=gpu:a:1,gpu:b:1", "--gres"},
        {"-C a*2", "--constraint"},
        {"-C a&b|c", "--constraint"},
        {"-N2 -C [a|b]", "--constraint"},
        {"-N2 --no-kill", "--no-kill"},
        {"-d afterok:", "did its submission fail?"},
        {"-d whenever:1", "--dependency"},
        {"-d afterok:1?afterok:2,afterok:3", "--dependency"},
        {"--signal=X:USR1", "--signal"},
        {"--mail-type=sometimes", "--mail-type"},
        {"--propagate=NPROC", "--propagate"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(refusals); index++)
        expect_refusal(refusals[index][0], refusals[index][1]);
}
