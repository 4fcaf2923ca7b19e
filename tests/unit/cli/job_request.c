#include "cli/commands/jobs/job_request.h"

#include "base/json/write.h"
#include "support/folder.h"
#include "support/server.h"
#include "unit/cli/line.h"

#include <criterion/criterion.h>
#include <unistd.h>

static void start_clean(void)
{
    cr_assert_eq(chdir(folder_root()), 0);
    static char *nothing[] = {NULL};
    environ = nothing;
}

TestSuite(job_request, .timeout = 120, .init = start_clean);

/* What `berth submit` would send, as JSON and without the test's own umask and limits, or else its refusal. */
static const char *sent(const char *words)
{
    struct error error;
    g_autoptr(cJSON) request = job_request_of_operands(line_parse(textf("submit %s", words)), 0, &error);
    if (!request)
        return textf("%s%s%s", error.field, error.field[0] ? ": " : "", error.message);
    cJSON_DeleteItemFromObject(request, "umask");
    cJSON_DeleteItemFromObject(request, "ulimits");
    g_autoptr(GString) text = g_string_new(NULL);
    json_print(text, request);
    return textf("%s", text->str);
}

Test(job_request, flags_become_fields)
{
    const char *cases[][2] = {
        {"--cpu 500m -m 4G --resources fpga=2,disk=1Ti",
         "'resources':{'cpu':'500m','memory':'4G','fpga':2,'disk':'1Ti'}"},
        {"-n 3 --priority -1 --gang --requeue=false", "'count':3,'priority':-1,'gang':true,'requeue':false"},
        {"--constraint a=x,y --constraint b!=z --constraint 'host<=1'",
         "'constraints':[{'label':'a','in':['x','y']},{'label':'b','not_in':['z']},{'label':'host','limit':1}]"},
        {"--same zone --constraint 'host<=1' --near rack",
         "'constraints':[{'label':'zone','same':true},{'label':'host','limit':1},{'label':'rack','near':true}]"},
        {"--after j1,j2:end --after j3", "'after':[{'job':'j1'},{'job':'j2','on':'end'},{'job':'j3'}]"},
        {"--after 'j1\nj2, j3'", "'after':[{'job':'j1'},{'job':'j2'},{'job':'j3'}]"},
        {"-l a=b=c -l d= --port http --port admin", "'labels':{'a':'b=c','d':''},'ports':['http','admin']"},
        {"--health-command true --health-failures 2", "'health':{'command':'true','failures':2}"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++)
        cr_expect_str_eq(sent(textf("--clean-env --cwd none %s -- x", cases[index][0])),
                         jsonf("{'command':['x'],%s}", cases[index][1]));
}

Test(job_request, a_value_of_the_wrong_form_names_its_flag)
{
    cr_expect_str_eq(sent("--time-limit 90 -- x"), "--time-limit: 90 needs a unit, such as 90s, 90m or 90h");
    cr_expect_str_eq(sent("--count many -- x"), "--count: \"many\" is not a number");
    cr_expect_str_eq(sent("--label lonely -- x"), "--label: \"lonely\" is not of the form NAME=VALUE");
    cr_expect_str_eq(sent("--resources '' -- x"), "--resources: \"\" is not of the form NAME=VALUE");
    cr_expect_str_eq(sent("--after '' -- x"), "--after: the job's id is empty: did its submission fail?");
    cr_expect_str_eq(sent("--env MISSING -- x"), "--env: MISSING is not set here: give it as MISSING=VALUE");
    cr_expect(g_str_has_prefix(sent("--constraint 'host<1' -- x"), "--constraint: \"host<1\" is none of"));
}

Test(job_request, a_command_takes_the_callers_directory_and_variables_except_berths_own)
{
    g_setenv("KEPT", "1", true);
    g_setenv("REPLACED", "old", true);
    g_setenv("BERTH_TOKEN", "secret", true);
    g_setenv("HOSTNAME", "login", true);
    g_setenv("RANK", "1", true);
    g_setenv("BERTH_GIVEN", "UNKEPT=1 RANK=1 KEPT=12", true);
    g_autofree char *here = getcwd(NULL, 0);
    cr_expect_str_eq(sent("-e REPLACED=new -- x"),
                     jsonf("{'command':['x'],'inherited_env':{'KEPT':'1','REPLACED':'old'},'cwd':'%s',"
                           "'env':{'REPLACED':'new'}}",
                           here));
    cr_expect_str_eq(sent("--clean-env -e KEPT --cwd sub/../out -- x"),
                     jsonf("{'command':['x'],'env':{'KEPT':'1'},'cwd':'%s/out'}", here));
}

Test(job_request, a_value_that_is_not_utf_8_is_refused_by_its_name_alone)
{
    g_setenv("VENUE", "caf\xe9", true);
    cr_expect_str_eq(sent("--clean-env -e VENUE -- x"), "--env: the value of VENUE is not UTF-8");
    cr_expect_str_eq(sent("--clean-env -e VENUE=caf\xe9 -- x"), "--env: the value of VENUE is not UTF-8");
}

Test(job_request, flags_win_over_a_file_and_the_file_over_the_queue_of_the_environment)
{
    g_setenv("BERTH_QUEUE", "mine", true);
    folder_write("jobs.json", jsonf("[{'queue':'own','resources':{'cpu':1,'gpu':1}},{'count':5}]"));
    cr_expect_str_eq(sent("jobs.json --cpu 2"), jsonf("[{'queue':'own','resources':{'gpu':1,'cpu':'2'}},"
                                                      "{'count':5,'resources':{'cpu':'2'},'queue':'mine'}]"));
}

Test(job_request, a_file_saved_on_windows_gives_the_same_job)
{
    const char *scripts[] = {"#!/bin/sh\necho a\n", "\xef\xbb\xbf#!/bin/sh\r\necho a\r\n", "\r\n#!/bin/sh\recho a\r"};
    for (size_t index = 0; index < G_N_ELEMENTS(scripts); index++) {
        folder_write("job.sh", scripts[index]);
        cr_expect_str_eq(sent("--clean-env --cwd none job.sh"),
                         jsonf("{'command':'#!/bin/sh\\necho a\\n','name':'job.sh'}"));
    }
    folder_write("job.json", "\xef\xbb\xbf\r\n{\"command\": \"x\"}\r\n");
    cr_expect_str_eq(sent("job.json"), jsonf("{'command':'x'}"));
}

Test(job_request, a_file_that_cannot_be_a_job_is_refused_with_the_cause)
{
    const char *cases[][2] = {
        {"", "job is empty"},
        {"echo hello\n", "job is neither a script nor a job: a script starts with a line such as #!/bin/sh"},
        {"#!/bin/sh\necho caf\xe9\n", "line 2 of job is not UTF-8"},
        {"{\n\"count\": 1,\n}", "line 3"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        folder_write("job", cases[index][0]);
        cr_expect_not_null(strstr(sent("job"), cases[index][1]), "%s", sent("job"));
    }
    cr_assert(g_file_set_contents("job", "\xff\xfe{\0}\0", 6, NULL));
    cr_expect_not_null(strstr(sent("job"), "UTF-16"));
    cr_expect_str_eq(sent("missing.sh"), "cannot read missing.sh: No such file or directory");
    cr_expect_not_null(strstr(sent("/dev/zero"), "larger than 8 MiB"));
    cr_expect_not_null(strstr(sent("python train.py"), "-- python train.py"));
}

Test(job_request, with_an_image_no_variable_goes_unasked_and_the_command_may_be_left_out)
{
    g_setenv("KEPT", "1", true);
    g_autofree char *here = getcwd(NULL, 0);
    cr_expect_str_eq(sent("--cwd none --image a --mount /a,b:ro --mount sub/.:/data -- x"),
                     jsonf("{'command':['x'],'image':'a','mounts':['/a,b:ro','%s/sub:/data']}", here));
    cr_expect_str_eq(sent("--cwd none --image a"), jsonf("{'image':'a'}"));
    cr_expect_str_eq(sent("--cwd none --image none -- x"),
                     jsonf("{'command':['x'],'inherited_env':{'KEPT':'1'},'image':null}"));
    cr_expect_str_eq(sent(""), "berth submit needs a FILE or -- COMMAND...");
    struct error error;
    struct invocation *run = line_parse("run --");
    cr_expect_not(job_request_of_command(run, run->operands, &error));
    cr_expect_str_eq(error.message, "berth run needs -- COMMAND..., or an --image that has its own");
}
