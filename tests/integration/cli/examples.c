#include "integration/cli/shell.h"

TestSuite(examples, .timeout = 120);

Test(examples, the_sweep_tries_every_setting_once)
{
    shell_cluster();
    shell_ok("berth wait $(berth submit --count 6 --cpu 0.5 --output 'sweep-%%a.txt' $EXAMPLES/sweep.sh)");
    cr_expect_str_eq(shell_ok("sort -u sweep-*.txt | wc -l; cat sweep-4.txt"), "6\nrate=0.01 seed=1");
    shell_stop();
}

Test(examples, the_pipeline_sums_its_shards_and_tidies_up)
{
    shell_cluster();
    shell_ok("berth wait $(berth submit --cwd . $EXAMPLES/pipeline.json)");
    cr_expect_str_eq(shell_ok("cat sum.txt; find . -name 'shard-*'"), "500500");
    shell_stop();
}

Test(examples, the_gang_meets_at_one_address)
{
    shell_cluster();
    const char *job = shell_ok("berth submit --gang --count 2 $EXAMPLES/gang.sh");
    expect_match(shell_ok("berth wait %s; berth logs --all %s", job, job),
                 "^rank 0 of 2, .* at (127.0.0.1:\\d+)\nrank 1 of 2, .* at \\1$");
    shell_stop();
}

/* Whether so many of the service's tasks answer with that limit. */
static bool serves(const char *job, int count, int limit_mib)
{
    const struct shell *asked =
        shell_run("for port in $(berth tasks %s | sed -n 's/.*redis=127.0.0.1:\\([0-9]*\\).*/\\1/p');"
                  "do redis-cli -p $port config get maxmemory; done | grep -c '^%d$'",
                  job, limit_mib << 20);
    return g_str_equal(asked->out, textf("%d\n", count));
}

Test(examples, the_service_answers_on_its_ports_and_is_scaled_and_updated)
{
    shell_cluster();
    const char *job = shell_ok("berth submit --health-interval 200ms --health-failures 100 $EXAMPLES/service.json");
    WAIT_UNTIL(serves(job, 2, 64));
    shell_ok("berth scale %s 3", job);
    WAIT_UNTIL(serves(job, 3, 64));
    shell_ok("berth update %s --env LIMIT=32 --cpu 0.5", job);
    WAIT_UNTIL(serves(job, 3, 32));
    expect_match(shell_ok("berth job %s", job), "^Resources +cpu=0.5,memory=256Mi$");
    shell_stop();
}

Test(examples, the_schedule_is_set_for_weekdays_and_holds_a_job_that_works)
{
    shell_cluster();
    shell_ok("berth schedule set disk-report --cron '30 6 * * 1-5' --time-zone Europe/Paris $EXAMPLES/schedule.sh");
    expect_match(shell_ok("TZ=Europe/Paris berth schedules"),
                 "^disk-report +30 6 \\* \\* 1-5 +Europe/Paris .* 06:30:00 ");
    cr_expect_str_eq(shell_ok("TZ=Europe/Paris berth schedule disk-report | grep -c ' 06:30:00 '"), "5");
    shell_ok("berth wait $(berth schedule disk-report --json | jq .job | berth submit -)");
    expect_match(folder_read(folder_path("disk-report.txt")), "^[-\\d]{10} \\d+ KiB$");
    cr_expect_str_eq(shell_ok("berth schedule delete disk-report; berth schedules -q"), "");
    shell_stop();
}

Test(examples, the_agent_in_shell_runs_and_stops_tasks)
{
    shell_server();
    struct shell *agent =
        shell_begin("BERTH_TOKEN=$(berth token create toy --role node) TMPDIR=$HOME exec $EXAMPLES/agent.sh toy");
    /* This agent keeps no logs, so the output is missing whatever the task's own code. */
    cr_expect_eq(shell_run("berth run -- sh -c 'echo \"$1 on $BERTH_NODE\" > said; exit 3' - \"it's \\\\\"")->status,
                 125);
    cr_expect_str_eq(shell_ok("berth tasks $(berth jobs -q) --json | jq '.items[0].exit_code'"), "3");
    cr_expect_str_eq(folder_read(folder_path("said")), "it's \\ on toy\n");
    folder_write("job.sh", "#!/bin/sh\ntouch started\n" SHELL_GATE "\n");
    const char *job = shell_ok("berth submit job.sh");
    WAIT_UNTIL(g_file_test(folder_path("started"), G_FILE_TEST_EXISTS));
    expect_match(shell_run("berth cancel %s; berth wait %s", job, job)->err, "was cancelled$");
    process_stop(agent->process);
    shell_stop();
}
