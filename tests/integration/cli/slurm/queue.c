/* squeue, sacct, sinfo, scontrol and scancel. The expected texts are what Slurm 22.05 prints. */
#include "integration/cli/shell.h"
#include "support/expect.h"

TestSuite(slurm_queue, .timeout = 120);

/* Slurm's own programs may be installed too. */
#define LINKED "export PATH=$HOME/bin:$PATH SLURM_CONF=/dev/null TZ=UTC; "

#define expect_printed(line, expected) \
    cr_expect_str_eq(shell_ok("%s", LINKED line), expected, "%s: %s", line, shell_ok("%s", LINKED line))
#define await_printed(line, expected) WAIT_UNTIL(g_str_equal(shell_ok("%s", LINKED line), expected))

static struct test_server *linked(struct test_server *server)
{
    shell_ok("berth slurm-links bin");
    return server;
}

static void expect_failure(const char *line, const char *pattern)
{
    const struct shell *shell = shell_run(LINKED "%s", line);
    cr_expect_eq(shell->status, 1, "%s", line);
    expect_match(shell->err, pattern);
}

Test(slurm_queue, squeue_shows_native_jobs_in_slurms_columns_and_a_name_stays_text)
{
    struct test_server *server = linked(shell_server());
    server_call(server, "POST", "/v1/jobs",
                "[{'command': 'true', 'name': 'a\\u001b[2J\\nb', 'held': true, 'time_limit': '26h'}, "
                "{'command': 'true', 'name': 'sweep', 'indices': '2-6:2,7', 'max_parallel': 2, 'user': 'ann', "
                "'resources': {'cpu': 1.5, 'memory': '2560Mi', 'gpu': 1}}, "
                "{'command': 'true', 'name': 'gang', 'gang': true, 'count': 3, 'after': [{'index': 1}]}]");
    expect_printed("squeue", "             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)\n"
                             "     2_[2,4,6-7%2]   default    sweep      ann PD       0:00      1 (ReqNodeNotAvail)\n"
                             "                 6   default     gang    admin PD       0:00      3 (Dependency)\n"
                             "                 1   default a\\x1b[2J    admin PD       0:00      1 (JobHeldUser)");
    expect_printed("squeue -h -S -i -o $'%j\\x1f%l|%C|%m|%b|%E'", "gang\x1fUNLIMITED|3|0|N/A|afterok:2(unfulfilled)\n"
                                                                  "sweep\x1fUNLIMITED|2|2.50G|gres:gpu:1|(null)\n"
                                                                  "a\\x1b[2J\\nb\x1f"
                                                                  "1-02:00:00|1|0|N/A|(null)");
    expect_printed("SQUEUE_FORMAT2=jobid:.3,arraytaskid:.4x,minmemory:6 squeue --noconvert -j 2_4,5",
                   "JOBARRAxMIN_ME\n  3   4x2560M \n  5   7x2560M ");
    expect_printed("squeue -h -r -u ann -o %i | xargs; squeue -h -u $(id -un) -n gang -o %i", "2_2 2_4 2_6 2_7\n6");
    expect_printed("squeue -o %all | awk -F'|' '{ print NF }' | uniq", "52");
    expect_failure("squeue -j 99", "Invalid job id specified");
    expect_failure("squeue -t bad", "Invalid job state specified: bad");
    test_server_stop(server);
}

Test(slurm_queue, squeue_goes_through_many_pages_of_jobs_and_of_tasks)
{
    struct test_server *server = linked(shell_server());
    g_autoptr(GString) jobs = g_string_new("[");
    for (int at = 0; at < 3000; at++)
        g_string_append(jobs, "{'command': 'true'},");
    server_call(server, "POST", "/v1/jobs", g_string_append(jobs, "{'command': 'true', 'count': 200000}]")->str);
    shell_ok(LINKED "scancel 3001_150000");
    expect_printed("squeue -h -o %i | sed -n '1p;3000,$p'", "1\n3000\n3001_[0-149999,150001-199999]");
    expect_printed("squeue -h -o %i -j $(seq -s, 1400 4400) | wc -l", "1602");
    test_server_stop(server);
}

Test(slurm_queue, sacct_has_a_row_for_each_element_and_its_script_with_how_it_ended)
{
    linked(shell_cluster());
    shell_run(LINKED "sbatch -W -J twelve-chars -a 1-2 --mem=1G --wrap '[ $SLURM_ARRAY_TASK_ID = 1 ] || exit 3'");
    shell_ok(LINKED "sbatch -H -a 1-5%%2 --wrap true; scancel '3_[1-2]'");
    expect_printed("sacct -j 1", "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode \n"
                                 "------------ ---------- ---------- ---------- ---------- ---------- -------- \n"
                                 "1_1          twelve-ch+    default                     1  COMPLETED      0:0 \n"
                                 "1_1.batch         batch                                1  COMPLETED      0:0 \n"
                                 "1_2          twelve-ch+    default                     1     FAILED      3:0 \n"
                                 "1_2.batch         batch                                1     FAILED      3:0 ");
    expect_printed("sacct -np --delimiter=';' --units=M -j 2 -j 1_1.batch -o jobidraw,reqmem,reqtres,nodel",
                   "1.batch;;;n1;\n2;1024M;billing=1,cpu=1,mem=1024M,node=1;n1;\n2.batch;;;n1;");
    expect_match(shell_ok(LINKED "sacct -nP -j 3 -o jobid,state,start"),
                 "\\|CANCELLED by \\d+\\|Unknown\n3_\\[3-5%2\\]\\|PENDING\\|Unknown\\z");
    expect_printed("sacct -nXP -s F -S now-1hour -o jobid; sacct -nX -s F; sacct -nX -S 2001-01-01 -E 2002-01-01",
                   "1_2");
    expect_printed("sacct -P -o all | awk -F'|' '{ print NF }' | uniq", "109");
    expect_failure("sacct -o jobid,bad", "Invalid field requested: \"bad\"");
    shell_stop();
}

Test(slurm_queue, scancel_signals_the_script_and_takes_only_the_elements_that_pass_its_filters)
{
    linked(shell_cluster());
    folder_write("job.sh", "#!/bin/bash\ntrap 'touch heard' USR2\ntouch ready\n" SHELL_GATE "\n");
    shell_ok(LINKED "sbatch -a 1-4%%1 job.sh; sbatch -H -J other job.sh");
    WAIT_UNTIL(g_file_test(folder_path("ready"), G_FILE_TEST_EXISTS));
    shell_ok(LINKED "scancel 1 -b -s 12");
    WAIT_UNTIL(g_file_test(folder_path("heard"), G_FILE_TEST_EXISTS));
    expect_failure("scancel -s USR1 5", "job id 5: Job is pending");
    expect_failure("scancel", "No job identification provided");
    expect_failure("scancel ''", "No job identification provided");
    expect_printed("scancel 99 3; scancel -u '' ; scancel -n other 1; squeue -h -o %i | xargs", "1_[2,4%1] 5 1_1");
    expect_printed("scancel -t PD -n job.sh; squeue -h -o %i | xargs", "5 1_1");
    shell_ok(LINKED "scancel --me");
    await_printed("squeue -h", "");
    shell_stop();
}

Test(slurm_queue, scontrol_changes_a_job_and_an_element_requeues_only_itself)
{
    linked(shell_cluster());
    shell_ok(LINKED "sbatch -H -t 10 -o 'logs/%%x-%%3j' --wrap true");
    expect_printed("scontrol update jobid=1 timelimit+=5 nice=7; squeue -h -o '%l %y'", "15:00 7");
    expect_match(shell_ok(LINKED "scontrol -o show job 1"),
                 "\\AJobId=1 JobName=wrap .* StdOut=/.*/logs/wrap-001 Power=\\z");
    expect_failure("scontrol update jobid=1 partition=x", "not supported: partition=x");
    expect_failure("scontrol requeue 1", "Job is pending execution for job 1");
    expect_failure("scontrol suspend 1", "\"suspend\"");
    expect_failure("scontrol show job 99", "Invalid job id specified");
    shell_ok(LINKED "scontrol release 1");
    await_printed("squeue -h", "");
    expect_failure("scontrol hold 1", "Job has already finished for job 1");

    folder_write("job.sh", "#!/bin/bash\n[ $SLURM_ARRAY_TASK_ID$SLURM_RESTART_COUNT != 0 ] || "
                           "scontrol requeue $SLURM_JOB_ID\n" SHELL_GATE "\n");
    shell_ok(LINKED "sbatch -a 0-1 job.sh");
    await_printed("sacct -nXPD -j 2 -o jobid,state | xargs", "2_0|REQUEUED 2_0|RUNNING 2_1|RUNNING");
    expect_match(shell_ok(LINKED "scontrol show job 2_0"), "^JobId=2 ArrayJobId=2 ArrayTaskId=0 (.*\n)+.* Restarts=1 ");
    shell_stop();
}

Test(slurm_queue, this_cluster_may_be_named_and_nothing_is_changed_in_the_name_of_another)
{
    struct test_server *server = linked(shell_server());
    expect_printed("sbatch -M berth --parsable -H --wrap true; squeue -M berth -o %i -j",
                   "1\nCLUSTER: berth\nJOBID\n1");
    expect_failure("sbatch -M other --wrap true", "--clusters: ");
    expect_failure("scancel -M other 1", "--clusters: ");
    expect_failure("scontrol -M other release 1", "--clusters: ");
    expect_printed("squeue -h -o %r; scancel 1 --clusters=all; squeue -h", "JobHeldUser");
    test_server_stop(server);
}

Test(slurm_queue, a_tool_that_asks_for_a_users_accounts_gets_an_empty_list_and_none_can_be_added)
{
    shell_ok("berth slurm-links bin");
    expect_printed("sacctmgr -n -s list user ann format=account%256 && sshare -U --format Account --noheader && "
                   "sacctmgr -nP show users withassoc format=account,qos where user=ann",
                   "");
    expect_failure("sacctmgr add account physics", "only a list");
}

Test(slurm_queue, sinfo_groups_nodes_by_what_is_shown_and_scontrol_drains_them)
{
    struct test_server *server = linked(shell_server());
    server_call(server, "POST", "/v1/queues", "[{'path': 'lab', 'max_time_limit': '2h'}, {'path': 'lab.vision'}]");
    server_beat(server, "n9",
                "{'resources': {'cpu': 8, 'memory': '4Gi', 'gpu': 2}, 'labels': {'feature': ['a', 'b']}}");
    server_beat(server, "n10", "{'resources': {'cpu': 4, 'memory': '4Gi'}}");
    server_beat(server, "own", "{'resources': {'cpu': 4}, 'labels': {'dedicated': 'lab'}}");
    shell_ok(LINKED "scontrol update nodename=own state=drain reason='bad disk'");
    expect_printed("sinfo", "PARTITION  AVAIL  TIMELIMIT  NODES  STATE NODELIST\n"
                            "default*      up   infinite      2   idle n[9-10]\n"
                            "lab.vision    up    2:00:00      1  drain own\n"
                            "lab.vision    up    2:00:00      2   idle n[9-10]");
    expect_printed("sinfo -h -o '%c %F %C'; sinfo -he -p default -o '%c %f'", "4+ 0/2/1/3 0/12/4/16\n8 a,b\n4 (null)");
    expect_printed("sinfo -h -n n9 -O nodehost:4,gres:7,gresused:5; sinfo -hR -o '%E %N'",
                   "n9  gpu:2  gpu:0\nbad disk own");
    expect_match(shell_ok(LINKED "scontrol show part default -o"),
                 "\\APartitionName=default .* Default=YES .* Nodes=n\\[9-10\\] .*TRES=cpu=12,mem=8G,node=2,");
    expect_match(shell_ok(LINKED "scontrol update node=own state=resume; scontrol show node own"),
                 "State=IDLE .*\n   Partitions=lab.vision$");
    test_server_stop(server);
}
