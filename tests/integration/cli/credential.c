/* What a task can do with `credential`, and the files that its job names. */
#include "integration/cli/shell.h"
#include "support/expect.h"

#include <sys/xattr.h>

TestSuite(credential, .timeout = 120);
TestSuite(task_files, .timeout = 120);

Test(credential, it_acts_on_its_users_jobs_alone_is_never_an_admins_and_dies_with_its_attempt)
{
    struct test_server *server = shell_cluster();
    shell_ok("berth submit --held --user bob -- true");
    shell_ok("berth submit --credential -- sh -c '$BERTH_PROGRAM submit --held -- env > child; "
             "printenv BERTH_TOKEN > new; mv new token; %s'",
             SHELL_GATE);
    WAIT_UNTIL(g_file_test(folder_path("token"), G_FILE_TEST_EXISTS));
    const char *token = shell_ok("cat token"), *job = "{\"command\": \"true\"}";
    const struct {
        int status;
        const char *method, *path, *body;
    } calls[] = {
        {200, "GET", "/v1/jobs"},
        {200, "GET", "/v1/nodes"},
        {200, "GET", "/v1/jobs/2/logs"},
        {200, "PATCH", "/v1/jobs/3", jsonf("{'priority': -1}")},
        {403, "DELETE", "/v1/jobs/1"},
        {403, "GET", "/v1/jobs/1/logs"},
        {403, "POST", "/v1/jobs", jsonf("{'command': 'a', 'user': 'bob'}")},
        {422, "POST", "/v1/jobs", jsonf("{'command': 'a', 'env': {'BERTH_TOKEN': '%s'}}", token)},
        {403, "POST", "/v1/tokens", jsonf("{'user': 'admin'}")},
        {403, "PUT", "/v1/schedules/later", jsonf("{'cron': '@daily', 'job': %s}", job)},
        {403, "POST", "/v1/nodes/n1/cordon"},
        {403, "GET", "/v1/backup"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        cr_expect_eq(server_ask(server, calls[i].method, calls[i].path, calls[i].body, .token = token)->status,
                     calls[i].status, "%s %s", calls[i].method, calls[i].path);
    cr_expect_str_eq(shell_ok("berth backup copy 2> /dev/null; grep -rlaF -D skip --exclude=.out* -f token ."),
                     "./token");
    struct reply *held = server_begin_held(server, (struct question){.path = "/v1/jobs/1?wait=100s", .token = token});
    shell_ok("touch go; berth wait 2");
    cr_expect_eq(reply_wait(held)->status, 401);
    cr_expect_str_eq(shell_ok("berth release 3; berth wait 3; berth logs 3 | sed -nE '/BERTH_(TOKEN|PROGRAM)/p'"), "");
    shell_stop();
}

Test(task_files, the_streams_go_where_they_are_told_and_opening_one_again_empties_nothing)
{
    shell_cluster();
    folder_write("in-1", "given\n");
    folder_write("cut", "old\n");
    const char *both = "sh -c 'echo out; echo err >/dev/stderr; echo more >/dev/stdout; printf end'";
    shell_ok("berth submit --input in-%%n --output new/out --error-output new/er/err -- sh -c 'cat; echo err >&2'; "
             "berth submit -o cut --error-output ./cut --output-mode truncate -- %s; "
             "berth submit --error-output only -- %s; berth wait 1 2 3",
             both, both);
    cr_expect_str_eq(shell_ok("cat new/out new/er/err"), "given\nerr");
    cr_expect_str_eq(shell_ok("cat cut"), "out\nerr\nmore\nend");
    cr_expect_str_eq(shell_ok("cat only; berth logs 3"), "err\nout\nmore\nend");
    shell_run("berth submit --input missing -o cut --output-mode truncate -- true; berth wait 4");
    expect_match(shell_ok("berth job 4"), "126.*cannot open the input");
    cr_expect_str_eq(shell_ok("head -1 cut"), "out");
    shell_stop();
}

Test(task_files, tasks_that_share_a_file_keep_their_lines_whole_and_empty_it_once)
{
    shell_cluster();
    folder_write("all", "old\n");
    shell_ok("berth submit -n 4 --max-parallel 3 -o all --output-mode truncate -- "
             "sh -c 'printf \"half \"; touch began-$BERTH_TASK_INDEX; %s; echo $BERTH_TASK_INDEX'",
             SHELL_GATE);
    WAIT_UNTIL(shell_run("ls began-0 began-1 began-2")->status == 0);
    cr_expect_str_eq(shell_ok("touch go; berth wait 1; grep -v old all | sort | xargs"), "half 0 half 1 half 2 half 3");
    bool has_attributes = setxattr(folder_path("go"), "user.test", "", 0, 0) == 0;
    cr_expect_eq(shell_run("grep old all")->status, has_attributes);
    shell_stop();
}

Test(task_files, the_start_of_a_line_shows_while_its_task_runs)
{
    shell_cluster();
    shell_ok("berth submit -o out -- sh -c 'printf working; %s'", SHELL_GATE);
    WAIT_UNTIL(shell_run("grep working out")->status == 0);
    shell_stop();
}

Test(task_files, a_task_whose_output_could_not_be_written_fails)
{
    shell_cluster();
    /* A regular file, which takes only numbers. */
    cr_expect_eq(shell_run("berth submit -o /proc/self/oom_score_adj -- echo text; berth wait 1")->status, 1);
    expect_match(shell_ok("berth job 1"), "could not be written to its file");
    shell_stop();
}

Test(credential, the_client_takes_a_tasks_number_and_ranges_for_just_those_tasks)
{
    shell_server();
    shell_ok("berth submit -n 6 -- true; berth cancel 2 1.3-4; berth hold 1.5");
    cr_expect_str_eq(shell_ok("berth tasks 1 | awk 'NR > 1 {print $2}' | xargs"),
                     "pending cancelled pending cancelled cancelled held");
    expect_match(shell_ok("berth job 2"), "Cancelled by:? +admin");
    shell_ok("berth submit --after 1.0:start+90s --after 3:end --after-any --singleton -- true");
    expect_match(shell_ok("berth job 7"), "\\.0:start\\+1m30s, .*\\.2:end");
    shell_stop();
}
