#include <criterion/criterion.h>

#include "integration/cli/shell.h"
#include "support/expect.h"

TestSuite(cli_import, .timeout = 120);

#define FAIR "'" BERTH_SOURCE_DIR "/tests/fixtures/yarn/fair-scheduler.xml'"
#define CAPACITY "'" BERTH_SOURCE_DIR "/tests/fixtures/yarn/capacity-scheduler.xml'"

static const char *paths(const struct test_server *server)
{
    return column(server_get(server, "/v1/queues"), "path");
}

Test(cli_import, a_file_is_shown_without_a_server_and_a_bad_one_is_named_with_its_line)
{
    struct shell *shown = shell_run("berth import " FAIR);
    cr_expect_eq(shown->status, 0);
    expect_match(shown->out, "^research +3 +memory=8Gi,cpu=4 +- +fair +- +- +ann,bob$");
    expect_match(shown->err, "fair-scheduler.xml:11: dropped: maxAMShare: ");
    cr_expect_str_eq(shell_ok("berth import - --json < " FAIR " | jq -c '.dropped[] | [.setting, .line]'"),
                     "[\"maxAMShare\",11]");
    struct shell *refused = shell_run("sed 's/>3</>three</' " FAIR " > bad.xml; berth import bad.xml --json");
    cr_expect_eq(refused->status, 1);
    cr_expect_str_empty(refused->out);
    expect_match(refused->err, "line 6 of bad.xml: weight: .*three");
}

Test(cli_import, what_no_server_would_take_is_refused_without_one)
{
    folder_write("typo.xml",
                 "<allocations><queue name='lab'><maxResources>mem=4096</maxResources></queue></allocations>");
    struct shell *refused = shell_run("berth import typo.xml --json");
    cr_expect_eq(refused->status, 1);
    cr_expect_str_empty(refused->out);
    expect_match(refused->err, "queue lab, max.mem of typo.xml: .*write \"memory\"");
}

Test(cli_import, a_loss_needs_consent_and_a_file_without_one_does_not)
{
    struct test_server *server = shell_server();
    struct shell *refused = shell_run("berth import --apply " FAIR);
    cr_expect_eq(refused->status, 1);
    expect_match(refused->err, "--allow-lossy");
    cr_expect_str_eq(paths(server), "default root");

    shell_ok("berth import --apply --allow-lossy " FAIR);
    expect_like(server_get(server, "/v1/queues/research.vision"),
                "{'max': {'cpu': '50%', 'memory': '25%'},"
                "'effective': {'submitters': ['ann', 'bob'], 'preemption': {'after': 120}}}");
    expect_like(server_get(server, "/v1/queues/default"), "{'closed': true}");
    shell_ok("berth import --apply " CAPACITY " && berth import --apply " CAPACITY);
    cr_expect_str_eq(paths(server), "default etl reports research research.vision root");
    expect_like(server_get(server, "/v1/queues/default"), "{'closed': false, 'min': '37.5%'}");
    shell_stop();
}

Test(cli_import, a_queue_that_the_server_refuses_is_named_and_none_is_set)
{
    struct test_server *server = shell_server();
    server_call(server, "PUT", "/v1/queues/reports", NULL);
    server_call(server, "PUT", "/v1/queues/reports.daily", NULL);
    struct shell *refused = shell_run("berth import --apply --allow-lossy " FAIR);
    cr_expect_eq(refused->status, 1);
    expect_match(refused->err, "queue reports, policy: ");
    cr_expect_str_eq(paths(server), "default reports reports.daily root");
    expect_like(server_get(server, "/v1/queues/root"), "{'submitters': null}");
    shell_stop();
}

Test(cli_import, a_job_that_names_no_memory_gets_a_gibibyte_in_the_files_queues_alone)
{
    struct test_server *server = shell_server();
    shell_ok("berth queue set other; echo '<allocations><queue name=\"lab\"/></allocations>' | berth import - --apply");
    cr_expect_str_eq(shell_ok("for queue in lab other; do berth job $(berth submit --queue $queue -- true) --json |"
                              "jq '.resources.memory // 0'; done"),
                     "1073741824\n0");
    expect_like(server_get(server, "/v1/queues/root"), "{'defaults': null}");
    shell_stop();
}

Test(cli_import, a_maximum_of_zero_is_shown_wherever_a_maximum_is)
{
    shell_server();
    folder_write("frozen.xml", "<allocations><queue name='frozen'><maxResources>0 mb, 0 vcores</maxResources></queue>"
                               "</allocations>");
    expect_match(shell_ok("berth import frozen.xml --apply"), "^frozen +memory=0,cpu=0 ");
    expect_match(shell_ok("berth queue frozen"), "^Max +cpu=0,memory=0$");
    expect_match(shell_ok("berth queues"), "frozen +1 +cpu .* 0\n +memory .* 0$");
    shell_stop();
}

Test(cli_import, the_simulator_takes_its_json)
{
    shell_ok("berth import --json " CAPACITY " > queues.json");
    shell_ok("echo '1 0 0 10 1 -1 -1 1 10 -1 1 7 1 1 1 1 -1 -1' > log.swf");
    expect_match(shell_ok("berth sim --swf log.swf --cpus 8 --queues queues.json --assign '*=etl'"), "^etl ");
}
