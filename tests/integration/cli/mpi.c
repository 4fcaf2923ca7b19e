/* MPI jobs on two agents, with both of Debian's MPIs, and the token of their task 0. The client and the agents use
 * different replicas. */
#include "integration/cli/shell.h"
#include "support/expect.h"
#include "support/redis.h"

static struct test_server *near, *far;
static struct process *agents[2];
static const char *setup;

static void start(void)
{
    const char *const *flags = WORDS("--redis", redis_start(NULL)->url);
    far = test_server_start(flags);
    near = test_server_start(flags);
    /* All stays on loopback. */
    setup = textf("export BERTH_SERVER=%s BERTH_TOKEN=" TEST_ADMIN_TOKEN " SLURM_CONF=/dev/null UCX_NET_DEVICES=lo "
                  "OMPI_MCA_btl=self,vader,tcp OMPI_MCA_pml=ob1 OMPI_MCA_btl_tcp_if_include=lo "
                  "OMPI_MCA_oob_tcp_if_include=lo OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1; ",
                  near->url);
    for (int index = 0; index < 2; index++) {
        const char *name = textf("n%d", index + 1);
        agents[index] =
            process_start(name,
                          WORDS(BERTH_PROGRAM, "agent", "--server", textf("%s,%s", far->url, near->url), "--name", name,
                                "--address", "127.0.0.1", "--data-dir", folder_path("%s", name), "--run-as",
                                g_get_user_name(), "--resources", "cpu=2"),
                          WORDS("BERTH_TOKEN=" TEST_ADMIN_TOKEN));
        WAIT_UNTIL(server_ask(near, .path = textf("/v1/nodes/%s", name))->status == 200);
    }
}

#define run(...) shell_run("%s%s", setup, textf(__VA_ARGS__))
#define ok(...) shell_ok("%s%s", setup, textf(__VA_ARGS__))
#define GANG "--mpi --count 2 --cpu 2"

static void stop(void)
{
    ok("berth cancel --all");
    WAIT_UNTIL(json_get_integer(json_get(server_get(near, "/v1/cluster"), "tasks"), "running", -1) == 0);
    for (int index = 0; index < 2; index++)
        cr_expect_eq(process_stop(agents[index]), 0, "%s", process_log(agents[index]));
    cr_expect_str_eq(ok("find n1 n2 -path '*/hosts/*'; sed -n /Sanitizer/p n?/keeper.log"), "");
    test_server_stop(near);
    if (process_is_running(far->process))
        test_server_stop(far);
}

static const char *await_file(const char *name)
{
    WAIT_UNTIL(g_file_test(folder_path("%s", name), G_FILE_TEST_EXISTS));
    return ok("cat %s", name);
}

TestSuite(mpi, .timeout = 120, .init = start);

static void expect_sum(const char *flavour)
{
    ok("mpicc.%s -o sum '%s/tests/fixtures/mpi/sum.c'", flavour, BERTH_SOURCE_DIR);
    expect_match(ok("berth run " GANG " -- mpirun.%s ./sum", flavour), "\\A10 (n1 n1 n2 n2|n2 n2 n1 n1)\\z");
    /* Each member has a fresh directory of its own, and its ranks start there. */
    cr_expect_str_eq(
        ok("berth run " GANG " --cwd none -- mpirun.%s sh -c 'pwd -P | grep -c \"/$BERTH_NODE/\"'", flavour),
        "1\n1\n1\n1");
    /* A script's directory has one path for all members, which goes with the job. */
    const char *shown = ok("mkdir -p up/sub; mv sum up/sub; berth run " GANG
                           " --upload up -- sh -c 'cd sub; mpirun.%s -np 4 ./sum; echo $PWD'",
                           flavour);
    expect_match(shown, "\\A10 .*\\n/tmp/berth-[^/]+/sub\\z");
    g_autofree char *link = g_path_get_dirname(strchr(shown, '/'));
    cr_expect_not(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
    /* What the script sets reaches every rank, and what Berth sets stays each member's own. */
    cr_expect_str_eq(
        ok("berth run " GANG
           " --env A=job -- sh -c 'export B=script; mpirun.%s sh -c \"echo \\$A \\$B \\$BERTH_TASK_INDEX\"' | sort -u",
           flavour),
        "job script 0\njob script 1");
    cr_expect_neq(run("berth run " GANG " -- mpirun.%s sh -c 'exit $BERTH_TASK_INDEX'", flavour)->status, 0);
    stop();
}

Test(mpi, a_program_sums_across_two_nodes_under_open_mpi)
{
    expect_sum("openmpi");
}

Test(mpi, a_program_sums_across_two_nodes_under_mpich)
{
    expect_sum("mpich");
}

Test(mpi, the_command_runs_once_and_the_other_member_holds_its_room_through_signals)
{
    const char *job = ok("berth submit " GANG " -- sh -c 'trap \"touch signalled\" USR1; echo $OMP_NUM_THREADS >> new; "
                         "cp new ran; %s; true'",
                         SHELL_GATE);
    await_file("ran");
    WAIT_UNTIL(run("berth exec %s.1 -- true", job)->status == 0);
    ok("berth signal %s USR1", job);
    await_file("signalled");
    cr_expect_str_eq(ok("berth exec %s.1 -- printenv BERTH_TASK_INDEX", job), "1");
    ok("touch go; berth wait %s", job);
    cr_expect_str_eq(ok("cat new"), "1");
    expect_invalid(near, "POST", "/v1/jobs", "{'command': 'true', 'mpi': true, %s}",
                   (const struct bad_body[]){{"'kind': 'service'", "mpi"}, {"'gang': false", "mpi"}, {0}});
    stop();
}

Test(mpi, what_runs_in_a_member_has_the_jobs_grace_when_it_is_cancelled)
{
    const char *job =
        ok("berth submit " GANG " -- '%s' rsh 0.0.0.1 'trap \"touch asked\" TERM; touch began; %s; touch saved'",
           BERTH_PROGRAM, SHELL_GATE);
    await_file("began");
    ok("berth cancel %s", job);
    await_file("asked");
    /* Its node has the order by the time that it answers a later request. */
    ok("berth stats %s.1; touch go", job);
    await_file("saved");
    stop();
}

static int status_with(const struct test_server *server, const char *token, const char *method, const char *path)
{
    return server_ask(server, .method = method, .path = path, .token = token)->status;
}

Test(mpi, a_tasks_token_reaches_only_its_job_outlasts_a_replica_and_dies_with_its_attempt)
{
    const char *other = ok("berth submit --held -- true");
    const char *job =
        ok("berth submit " GANG " -- sh -c 'printenv BERTH_TOKEN > $TMPDIR/new; mv $TMPDIR/new token; %s'", SHELL_GATE);
    const char *token = await_file("token"), *own = textf("/v1/jobs/%s", job);
    cr_expect_eq(status_with(near, token, "GET", own), 200);
    cr_expect_eq(status_with(far, token, "GET", own), 200);
    cr_expect_eq(status_with(near, token, "DELETE", own), 403);
    cr_expect_eq(status_with(near, token, "POST", "/v1/jobs"), 403);
    const char *const *closed = WORDS("/v1/jobs", "/v1/nodes", textf("%s0", own), textf("/v1/jobs/%s", other),
                                      textf("/v1/tasks/%s.0/streams/exec", other));
    for (; *closed; closed++)
        cr_expect_eq(status_with(near, token, "GET", *closed), 403, "%s", *closed);
    cr_expect_null(json_at(server_get(near, "/v1/tokens"), "items.0"));
    cr_expect_str_eq(ok("berth backup copy 2> /dev/null; grep -rlaF -D skip --exclude=.out* -f token ."), "./token");

    const char *child =
        ok("berth exec %s -- '%s' submit --held --token " TEST_ADMIN_TOKEN " --cpu 0.1 -- env", job, BERTH_PROGRAM);
    process_kill(far->process);
    WAIT_UNTIL(run("BERTH_TOKEN=%s berth exec %s.1 -- true", token, job)->status == 0);
    ok("touch go; berth wait %s", job);
    cr_expect_eq(status_with(near, token, "GET", own), 401);
    cr_expect_str_eq(
        ok("berth release %s > /dev/null; berth wait %s; berth logs %s | sed -nE '/BERTH_TOKEN|HYDRA|_plm/p'", child,
           child, child),
        "");
    stop();
}
