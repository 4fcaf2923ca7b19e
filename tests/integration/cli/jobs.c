#include "integration/cli/shell.h"

#include <unistd.h>

static struct test_server *server;

static void start(void)
{
    server = shell_server();
}

TestSuite(cli_jobs, .timeout = 120, .init = start);

Test(cli_jobs, a_long_list_is_cut_with_a_note_unless_all_of_it_is_asked_for)
{
    cr_expect_str_eq(shell_run("berth jobs")->err, "No jobs.\n");
    cr_expect_str_eq(shell_ok("jq -n '[range(120) | {command: \"true\"}]' | berth submit - | wc -l"), "120");
    const struct shell *some = shell_run("berth jobs -q | wc -l");
    cr_expect_str_eq(some->out, "100\n");
    expect_match(some->err, "--all");
    cr_expect_str_eq(shell_ok("berth jobs --all --json | jq -c '[(.items | length), .next]'"), "[120,null]");
    shell_ok("berth cancel --all");
    cr_expect_str_eq(shell_ok("berth jobs --active -q"), "");
    shell_stop();
}

Test(cli_jobs, cancel_takes_the_filters_of_jobs_and_never_guesses)
{
    shell_ok("berth submit --user ada -l s=1 -- a; berth submit --user ada -- b; berth submit -l s=1 -- c");
    cr_expect_eq(shell_run("berth cancel")->status, 2);
    cr_expect_eq(shell_run("berth cancel --user ''")->status, 2);
    shell_ok("berth cancel --user ada --label s=1");
    cr_expect_str_eq(shell_ok("berth jobs --state cancelled --json | jq -r '.items[].name'"), "a");

    const struct shell *partly = shell_run("berth cancel missing $(berth jobs -q --name b)");
    cr_expect_eq(partly->status, 1);
    cr_expect_str_eq(partly->out, "");
    cr_expect_str_eq(shell_ok("berth jobs --active --json | jq -r '.items[].name'"), "c");
    shell_stop();
}

Test(cli_jobs, a_job_is_held_changed_and_released)
{
    const char *job = shell_ok("berth submit -n 4 -m 2G --max-parallel 2 -- echo 'a b'");
    shell_ok("berth hold %s; berth update %s --priority 5 --max-parallel none; berth cancel %s.3", job, job, job);
    const char *shown = shell_ok("berth job %s", job);
    expect_match(shown, "^State +held\nTasks +3 pending, 1 cancelled$");
    expect_match(shown, "^Priority +5\nCommand +echo 'a b'$");
    expect_match(shown, "^Resources +cpu=1,memory=2Gi$");
    cr_expect_null(strstr(shown, "Max parallel"));
    expect_match(shell_ok("berth release %s; berth why %s", job, job), "^Waits for +no_nodes$");
    cr_expect_eq(shell_run("berth wait --timeout 10ms %s", job)->status, 124);
    shell_stop();
}

Test(cli_jobs, a_refusal_names_the_flag_the_variable_or_the_files_field_that_caused_it)
{
    folder_write("jobs.json", jsonf("[{'command': 'x'}, {'command': 'x', 'queue': 'filed'}]"));
    const char *cases[][2] = {
        {"berth submit --cpu lots jobs.json", "--cpu"},
        {"BERTH_QUEUE=lost berth submit jobs.json", "BERTH_QUEUE"},
        {"BERTH_QUEUE=default berth submit jobs.json", "\\[1\\]\\.queue"},
        {"berth schedule set s --cron @daily --time-zone Mars/Olympus -- x", "--time-zone"},
        {"berth schedule set s --cron @daily --memory 4 -- x", "--memory"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++)
        expect_match(shell_run("%s", cases[index][0])->err, textf("^berth: %s: ", cases[index][1]));
    shell_stop();
}

Test(cli_jobs, a_dry_run_submits_nothing)
{
    server_call(server, "POST", "/v1/nodes/n1/heartbeat", "{'resources': {'cpu': 1}}");
    expect_match(shell_ok("berth submit --dry-run -n 2 -- true"), "^would place a task on n1\nwould wait: ");
    server_call(server, "POST", "/v1/nodes/n1/heartbeat", "{'resources': {'cpu': 20}}");
    cr_expect_str_eq(shell_ok("berth submit --dry-run -n 20000 --cpu 0.001 -- true"),
                     "would place 10000 tasks on n1\na dry run goes no further, and more tasks may fit");
    cr_expect_str_eq(shell_ok("berth jobs -q"), "");
    shell_stop();
}

Test(cli_jobs, a_jobs_name_cannot_reach_the_terminal_as_a_sequence)
{
    const char *job = server_submit(server, "{'command': 'x', 'name': '\\u001b]0;t\\u0007\\u009b2J'}");
    const char *shown =
        shell_ok("berth jobs; berth jobs --json; berth job %s; berth top; berth complete -- why ''", job);
    cr_expect(!strpbrk(shown, "\033\a") && !strstr(shown, "\xc2\x9b"), "%s", shown);
    shell_stop();
}

Test(cli_jobs, colour_and_cutting_are_only_for_a_terminal)
{
    const char *name = shell_ok("printf 'n%%.0s' {1..90}");
    shell_ok("berth submit --name %s -- true", name);
    expect_match(shell_ok("berth jobs"), textf("%s +admin +default +pending", name));
    cr_expect_not_null(strstr(shell_wait(shell_begin_on_terminal("berth jobs"))->out, "\033[33mpending"));
    const char *plain = shell_wait(shell_begin_on_terminal("NO_COLOR=1 berth jobs"))->out;
    cr_expect_null(strchr(plain, '\033'));
    expect_match(plain, "\\A[^\n]{1,80}\r\n.*nn… ");
    shell_stop();
}

Test(cli_jobs, events_go_on_after_the_server_restarts)
{
    struct shell *events = shell_begin("exec berth events --kind job");
    WAIT_UNTIL(server_submit(server, "{'command': 'x'}") && strstr(shell_printed(events), "pending (1 pending)"));
    cr_assert_eq(process_stop(server->process), 0);
    test_server_restart(server);
    WAIT_UNTIL(server_submit(server, "{'command': 'x', 'count': 7}") && strstr(shell_printed(events), "(7 pending)"));
    shell_stop();
}

Test(cli_jobs, top_redraws_until_q_and_gives_the_screen_back)
{
    struct shell *top = shell_begin_on_terminal("exec berth top --interval 100ms");
    WAIT_UNTIL(strstr(shell_printed(top), "q quits"));
    server_submit(server, "{'command': 'x', 'name': 'newcomer'}");
    WAIT_UNTIL(strstr(shell_printed(top), "newcomer"));
    cr_assert_eq(write(top->terminal, "q", 1), 1);
    cr_expect_eq(shell_wait(top)->status, 0);
    cr_expect(g_str_has_suffix(top->out, "\033[?1049l"));
    shell_stop();
}

Test(cli_jobs, bash_completes_commands_flags_choices_and_names)
{
    const char *job = server_submit(server, "{'command': 'x'}");
    const char *cases[][2] = {
        {"berth su", "submit"},
        {"berth token c", "create"},
        {"berth run --time", "--time-limit"},
        {"berth run --tier pro", "production"},
        {"berth jobs --queue=d", "default"},
        {"berth logs -f ", job},
        {"berth run -- ls --ti", ""},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++)
        cr_expect_str_eq(shell_ok("source <(berth completion bash); COMP_LINE='%s'; COMP_POINT=${#COMP_LINE};"
                                  "_berth berth; echo \"${COMPREPLY[*]}\"",
                                  cases[index][0]),
                         cases[index][1]);
    shell_stop();
}
