/* A task runs as it would in the shell that submitted it. */
#include "integration/cli/shell.h"

#include <criterion/criterion.h>

static void start(void)
{
    shell_cluster();
}

TestSuite(cli_habits, .timeout = 120, .init = start);

Test(cli_habits, a_script_gets_the_words_after_the_dashes_untouched)
{
    folder_write("job.sh", "#!/bin/sh\nprintf '[%s]' \"$@\"\n");
    const char *job = shell_ok("berth submit --arg x,y job.sh -- a 'b c' '' '$HOME' --count");
    cr_expect_str_eq(shell_ok("berth wait %s >&2; berth logs %s", job, job), "[x,y][a][b c][][$HOME][--count]");
    expect_match(shell_ok("berth job %s", job), "^Arguments:? +x,y a 'b c' ''");
    expect_match(shell_run("berth submit job.sh a")->err, "job.sh -- a");
    shell_stop();
}

Test(cli_habits, a_shell_command_has_its_arguments_from_one_on)
{
    folder_write("job.json", jsonf("{'command': 'echo $0 $# $2', 'args': ['a']}"));
    const char *job = shell_ok("berth submit job.json -- b");
    cr_expect_str_eq(shell_ok("berth wait %s >&2; berth logs %s", job, job), "/bin/sh 2 b");
    shell_stop();
}

Test(cli_habits, a_services_new_command_drops_the_arguments_of_the_old)
{
    const char *job = shell_ok("berth submit --kind service --held --arg old -- echo");
    expect_match(shell_ok("berth update %s --json --arg new", job), "\"args\": ?\\[\\s*\"new\"\\s*\\]");
    expect_match(shell_ok("berth update %s --json -- true", job), "\"args\": ?\\[\\]");
    shell_stop();
}

Test(cli_habits, the_umask_and_soft_limits_travel_unless_flags_give_others)
{
    const char *limited = "umask 027; ulimit -Sn 333 -Ss 4000 -Sl 16 -Sc 0";
    const char *show = "bash -c 'echo $(umask; ulimit -n; ulimit -s; ulimit -l; ulimit -c)'";
    cr_expect_str_eq(shell_ok("%s; berth run -- %s", limited, show), "0027 333 4000 16 0");
    cr_expect_str_eq(shell_ok("%s; berth run --umask 0 --ulimit-open-files 2000000000 --ulimit-stack 6Mi "
                              "--ulimit-locked-memory unlimited -- %s",
                              limited, show),
                     shell_ok("echo 0000 $(ulimit -Hn) 6144 $(ulimit -Hl) 0"));
    expect_match(shell_ok("%s; berth job $(berth submit -- true)", limited),
                 "^Umask:? +027\\nUlimits:? +open_files=333 locked_memory=16Ki stack=3.9Mi core=0$");
    expect_match(shell_run("berth run --umask 999 -- true")->err, "--umask: \"999\" is not a umask");
    expect_match(shell_run("berth run --ulimit-stack 8192 -- true")->err, "8192 needs a unit");
    shell_stop();
}

Test(cli_habits, what_describes_the_submitting_machine_stays_behind)
{
    const char *show = "printenv HOSTNAME OLDPWD XDG_RUNTIME_DIR PWD KEPT || true";
    const char *stale = "export HOSTNAME=login OLDPWD=/usr KEPT=1; mkdir -p there";
    cr_expect_str_eq(shell_ok("%s; XDG_RUNTIME_DIR=$PWD/gone berth run --cwd there -- %s", stale, show),
                     folder_path("there\n1"));
    cr_expect_str_eq(shell_ok("%s; XDG_RUNTIME_DIR=$PWD berth run --cwd none -- %s", stale, show),
                     textf("%s\n1", folder_root()));
    cr_expect_str_eq(shell_ok("berth run --clean-env -e HOSTNAME=h -e XDG_RUNTIME_DIR=/gone -e PWD=/p -- %s", show),
                     "h\n/gone\n/p");
    shell_stop();
}

Test(cli_habits, a_task_passes_on_what_it_has_set_itself_and_nothing_that_berth_gave_it)
{
    folder_write("parent.sh", "#!/bin/sh\nexport MASTER_PORT=7\nberth run --cpu 4 -- "
                              "printenv MASTER_ADDR PET_NNODES MASTER_PORT OMP_NUM_THREADS || true\n");
    const char *job = shell_ok("berth submit --gang -e BERTH_SERVER -e BERTH_TOKEN parent.sh");
    cr_expect_str_eq(shell_ok("berth wait %s >&2; berth logs --stream stdout %s", job, job), "7\n4");
    shell_stop();
}

Test(cli_habits, the_output_goes_to_a_new_folder_that_no_name_can_lead_out_of)
{
    shell_ok("umask 077; for name in .. ../up ''; do "
             "berth wait $(berth submit --name \"$name\" --output 'logs/%%x/%%N-%%u-%%3a.out' -- echo hello); done");
    cr_expect_str_eq(shell_ok("export LC_ALL=C; stat -c '%%a %%n' logs $(find . -name '*-000.out' | sort)"),
                     "700 logs\n600 ./logs/.._up/n1-admin-000.out\n600 ./logs/_../n1-admin-000.out\n"
                     "600 ./logs/_/n1-admin-000.out");
    const char *const unknown[] = {"%q", "a%", "%99a", "%3%", "%é"};
    for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++)
        expect_match(shell_run("berth submit --output '%s' -- true", unknown[i])->err, "--output: .* is not a pattern");
    shell_stop();
}
