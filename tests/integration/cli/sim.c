#include "integration/cli/shell.h"

TestSuite(cli_sim, .timeout = 120);

#define SWF_JOB(number, submit, run, cpus, limit, user) \
#number " " #submit " -1 " #run " " #cpus " -1 -1 " #cpus " " #limit " -1 1 " #user " 1 -1 -1 -1 -1 -1\n"

/* On 4 cores: job 2 reserves, job 3 would delay it, and job 4 fits in before it. */
static const char LOG[] = "; a comment\n" SWF_JOB(1, 0, 1000, 3, 1000, 7) SWF_JOB(2, 10, 100, 4, 200, 8)
    SWF_JOB(3, 100, 2000, 1, 2000, 9) SWF_JOB(4, 200, 900, 1, 300, 6);
static const char SCHEDULE[] = "job,submit,start,end,cpus\n1,0,0,1000,3\n2,10,1000,1100,4\n3,100,1100,3100,1\n"
                               "4,200,200,500,1";

static const char NODES[] = "sn,cpu_milli,memory_mib,gpu,model\nold,8000,1024,1,P100\nnew,8000,1024,1,V100\n";
static const char PODS[] = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,creation_time,deletion_time,"
                           "scheduled_time\n"
                           "a,1000,10,1,600,V100|A10,<b>,0,100,0\n"
                           "\"b,2\",1000,10,1,600,V100,BE,10,60,10\n"
                           "c,1000,10,1,1000,,BE,20,20,\n";

Test(cli_sim, a_log_is_replayed_with_reservations_backfill_and_time_limits)
{
    folder_write("log.swf", LOG);
    const char *shown = shell_ok("berth sim --swf log.swf --cpus 4 --schedule out.csv");
    cr_expect_str_eq(shell_ok("cat out.csv"), SCHEDULE);
    expect_match(shown, "^Cores allocated +45.97%$");
    expect_match(shown, "^Bounded slowdown +3.6$");
    expect_match(shown, "^9 +1 +0 +0.6 +16m40s +16m40s ");
}

Test(cli_sim, a_dash_prints_a_file_instead_of_the_summary)
{
    folder_write("log.swf", LOG);
    cr_expect_str_eq(shell_ok("berth sim --swf log.swf --cpus 4 --schedule -"), SCHEDULE);
    cr_expect_str_eq(shell_ok("berth sim --swf log.swf --cpus 4 --schedule - --report page >/dev/null; cat page"),
                     shell_ok("berth sim --swf log.swf --cpus 4 --report -"));
    expect_match(shell_run("berth sim --swf log.swf --cpus 4 --report - --json")->err, "only one of --schedule -");
}

Test(cli_sim, a_log_saved_on_windows_or_out_of_order_gives_the_same_schedule)
{
    folder_write("log.swf", LOG);
    cr_expect_str_eq(shell_ok("{ printf '\\xef\\xbb\\xbf'; tac log.swf | sed 's/ /\\t/; s/$/\\r\\n/'; } |"
                              "berth sim --swf - --cpus 4 --schedule out.csv > /dev/null; cat out.csv"),
                     SCHEDULE);
}

Test(cli_sim, rows_of_column_names_are_skipped_and_other_text_is_not)
{
    folder_write("log.swf", LOG);
    folder_write("names", "Job Number\tSubmit Time\tWait Time\tRun Time\tc d e f g h i j k l m n o p\n");
    cr_expect_str_eq(shell_ok("cat names log.swf names | berth sim --swf - --cpus 4 --schedule -"), SCHEDULE);
    folder_write("pods.csv", PODS);
    expect_match(shell_run("berth sim --swf pods.csv --cpus 4")->err, "line 2: a job has 18 fields");
    expect_match(shell_run("sed 's/^1 /one /' log.swf | berth sim --swf - --cpus 4")->err, "line 2: the job's number");
}

Test(cli_sim, a_job_that_ran_in_parts_counts_once_with_or_without_a_summary_line)
{
    folder_write("log.swf", "1 0 0 100 4 -1 -1 4 -1 -1 1 7 1 -1 -1 -1 -1 -1\n"
                            "1 0 0 60 4 -1 -1 4 -1 -1 2 7 1 -1 -1 -1 -1 -1\n"
                            "1 -1 5 40 4 -1 -1 4 -1 -1 3 7 1 -1 -1 -1 -1 -1\n"
                            "2 200 0 10 2 -1 -1 2 -1 -1 2 7 1 -1 -1 -1 -1 -1\n"
                            "3 300 0 7 1 -1 -1 1 -1 -1 4 7 1 -1 -1 -1 -1 -1\n"
                            "2 -1 5 20 2 -1 -1 2 -1 -1 4 7 1 -1 -1 -1 -1 -1\n"
                            "3 300 0 9 1 -1 -1 1 -1 -1 0 7 1 -1 -1 -1 -1 -1\n");
    cr_expect_str_eq(shell_ok("berth sim --swf log.swf --cpus 4 --json --schedule out.csv | jq -c '[.jobs, .unusable]';"
                              "tail -n +2 out.csv"),
                     "[3,{}]\n1,0,0,100,4\n2,200,200,230,2\n3,300,300,309,1");
}

Test(cli_sim, unusable_jobs_and_those_that_never_fit_are_counted)
{
    folder_write("log.swf", SWF_JOB(1, 0, 10, 1, -1, 1) SWF_JOB(2, 0, 0, 1, 60, 1) SWF_JOB(3, 0, 10, -1, 60, 1)
                                SWF_JOB(4, 0, 10, 5, 60, 1));
    cr_expect_str_eq(shell_ok("berth sim --swf log.swf --cpus 4 --json | jq -c '[.jobs, .never_placed, .unusable]'"),
                     "[2,1,{\"never_ran\":1,\"no_size\":1}]");
}

Test(cli_sim, a_job_that_is_never_placed_has_a_cause_and_no_wait_of_zero)
{
    folder_write("log.swf", SWF_JOB(1, 0, 10, 1, -1, 7) SWF_JOB(2, 0, 10, 1, -1, 8) SWF_JOB(3, 0, 10, 1, -1, 7));
    struct shell *shown = shell_run("berth sim --swf log.swf --cpus 4 --assign 8=default:production --report out.html");
    expect_match(shown->err, "^Job 2 was never placed: .*production");
    expect_match(shown->out, "^8 +1 +1 +0.0 +- +- +- +0$");
    expect_match(folder_read(folder_path("out.html")), "<td>8<td>1<td>1<td>0<td>0<td>0<td>-<td>-<td>-$");
}

Test(cli_sim, a_malformed_line_is_named_by_its_number)
{
    folder_write("cut.swf", ";\r\n\r\n" SWF_JOB(1, 0, 10, 1, 60, 1) "2 0 -1\n");
    folder_write("word.swf", SWF_JOB(1, 0, soon, 1, 60, 1));
    folder_write("nodes.csv", "sn;cpu_milli;memory_mib;gpu\n");
    expect_match(shell_run("berth sim --swf cut.swf --cpus 4")->err, "cut.swf: line 4: a job has 18 fields");
    expect_match(shell_run("berth sim --swf word.swf --cpus 4")->err, "line 1: the run time is \"soon\"");
    expect_match(shell_run("gzip word.swf; berth sim --swf word.swf.gz --cpus 4")->err, "unpack it");
    expect_match(shell_run("berth sim --nodes nodes.csv --pods nodes.csv")->err, "line 1: .* no column sn.* commas");
    cr_expect_eq(shell_run("berth sim --swf cut.swf")->status, 2);
}

Test(cli_sim, a_line_with_more_fields_than_the_first_is_refused_and_not_misread)
{
    folder_write("log.swf", LOG);
    cr_expect_str_eq(shell_ok("sed 's/$/ extra/' log.swf | berth sim --swf - --cpus 4 --schedule out.csv > /dev/null;"
                              "cat out.csv"),
                     SCHEDULE);
    expect_match(shell_run("sed '4s/2000/2 000/' log.swf | berth sim --swf - --cpus 4")->err,
                 "line 4: this job has 19 fields, and the first has 18");
}

Test(cli_sim, a_trace_with_nothing_to_replay_says_why)
{
    folder_write("log.swf", SWF_JOB(1, 0, 0, 1, 60, 1) SWF_JOB(2, -1, 10, 1, 60, 1));
    folder_write("nodes.csv", NODES);
    folder_write("pods.csv", "name,cpu_milli,memory_mib,num_gpu,gpu_milli\nonly,1000,10,1,400\n");
    expect_match(shell_run("berth sim --swf log.swf --cpus 4")->err,
                 "log.swf: every job is left out: never_ran=1 no_submit_time=1$");
    expect_match(shell_run("berth sim --swf /dev/null --cpus 4")->err, "it has no job$");
    expect_match(shell_run("berth sim --nodes nodes.csv --pods pods.csv")->err, "no column creation_time; only --fill");
}

Test(cli_sim, the_fair_policy_shares_the_cores_of_a_log_that_has_no_memory)
{
    folder_write("log.swf", SWF_JOB(1, 0, 10, 1, -1, 7) SWF_JOB(2, 0, 10, 1, -1, 7) SWF_JOB(3, 0, 10, 1, -1, 8));
    folder_write("queues.json", jsonf("[{'path': 'default', 'policy': 'fair', 'share_between': 'users'}]"));
    cr_expect_str_eq(shell_ok("berth sim --swf log.swf --cpus 2 --queues queues.json --schedule out.csv > /dev/null;"
                              "tail -n +2 out.csv"),
                     "1,0,0,10,1\n2,0,10,20,1\n3,0,0,10,1");
}

Test(cli_sim, a_slip_in_the_queues_or_in_a_pattern_is_named)
{
    folder_write("log.swf", LOG);
    folder_write("typo.json", jsonf("[{'path': 'lab', 'wieght': 2}]"));
    folder_write("twice.json", jsonf("[{'path': 'lab', 'weight': 2}, {'path': 'root.lab'}]"));
    expect_match(shell_run("berth sim --swf log.swf --cpus 4 --queues typo.json")->err,
                 "^berth: queue lab, wieght of typo.json: unknown field");
    expect_match(shell_run("berth sim --swf log.swf --cpus 4 --queues twice.json")->err, "lab of .*listed twice");
    expect_match(shell_run("berth sim --swf log.swf --cpus 4 --assign '[78]=default'")->err, "no user .* matches");
    cr_expect_str_empty(shell_run("berth sim --swf log.swf --cpus 4 --assign '?=default'")->err);
}

Test(cli_sim, the_report_owns_up_to_jobs_never_placed_and_plots_short_times_in_short_units)
{
    folder_write("log.swf", SWF_JOB(1, 0, 600, 1, -1, 1) SWF_JOB(2, 0, 10, 5, -1, 1));
    shell_ok("berth sim --swf log.swf --cpus 4 --report out.html");
    const char *page = folder_read(folder_path("out.html"));
    expect_match(page, "never placed 1 of the jobs");
    expect_match(page, "aria-label='Cores allocated.*>10</text><text [^>]*>minutes<");
    expect_match(page, "aria-label='Jobs that waited.*>1</text><text [^>]*>seconds<");
}

Test(cli_sim, a_guarantee_of_the_users_own_queues_evicts)
{
    folder_write("log.swf", SWF_JOB(1, 0, 1000, 4, -1, 11) SWF_JOB(2, 100, 50, 2, -1, 20));
    folder_write("queues.json", jsonf("[{'path': 'lab.ml', 'min': {'cpu': 2}}, "
                                      "{'path': 'lab', 'preemption': {'after': '30s'}}]"));
    cr_expect_str_eq(shell_ok("berth sim --swf log.swf --cpus 4 --queues queues.json --assign '2*=lab.ml' --json "
                              "--schedule out.csv | jq -c '[.queues[] | [.name, .evictions]]'; tail -2 out.csv"),
                     "[[\"default\",1],[\"lab.ml\",0]]\n1,0,180,1180,4\n2,100,130,180,2");
    expect_match(shell_run("berth sim --swf log.swf --cpus 4 --queues queues.json --assign '*=lab'")->err, "a leaf");
    expect_match(shell_run("berth sim --swf log.swf --cpus 4 --assign '*=lab'")->err, "no queue \"lab\"");
}

Test(cli_sim, pods_keep_to_their_gpu_models_and_their_text_stays_text_in_the_report)
{
    folder_write("nodes.csv", NODES);
    folder_write("pods.csv", PODS);
    shell_ok("berth sim --nodes nodes.csv --pods pods.csv --schedule out.csv --report out.html");
    cr_expect_str_eq(shell_ok("tail -n +2 out.csv"), "a,0,0,100,1\n\"b,2\",10,100,150,1");
    const char *page = folder_read(folder_path("out.html"));
    expect_match(page, "<td>&lt;b&gt;<td>1<");
    expect_match(page, "aria-label='GPUs allocated.*<polyline class='line0' points='[0-9, ]+'");
}

Test(cli_sim, filling_keeps_what_fits_and_drops_the_rest)
{
    folder_write("nodes.csv", NODES);
    folder_write("pods.csv", "name,cpu_milli,memory_mib,num_gpu,gpu_milli\nonly,1000,10,1,400\n");
    cr_expect_str_eq(shell_ok("berth sim --nodes nodes.csv --pods pods.csv --fill 130 --report out.html --json |"
                              "jq -c '[.jobs, .never_placed, .gpu_percent]'"),
                     "[6,2,80]");
}

/* User 1 has had the cluster for days, and submits before user 2. */
static const char RIVALS[] =
    SWF_JOB(1, 0, 300000, 4, 300000, 1) SWF_JOB(2, 299990, 600, 4, 600, 1) SWF_JOB(3, 299995, 60, 4, 60, 2);
#define COMPARE "berth sim --swf log.swf --cpus 4 --compare '<old>.json'"

Test(cli_sim, two_policies_are_shown_side_by_side)
{
    folder_write("log.swf", RIVALS);
    folder_write("<old>.json", "[{\"path\": \"root\", \"history\": 0}, {\"path\": \"lab\"}]");
    const char *shown = shell_ok(COMPARE);
    expect_match(shown, "^POLICY +the defaults +<old>.json$");
    expect_match(shown, "^Longest wait +1m10s +10m5s$");
    expect_match(shown, "^2 +the defaults +1 .* 5s .*\n2 +<old>.json +1 .* 10m5s ");
    cr_expect_str_eq(shell_ok(COMPARE " --json | jq -c '.policies | map([.policy, .longest_wait])'"),
                     "[[\"the defaults\",70],[\"<old>.json\",605]]");

    const char *page = shell_ok(COMPARE " --compare-assign 2=lab --report -");
    expect_match(page, "<tr><td>lab<td>&lt;old&gt;.json<td>1<td>");
    expect_match(page, "class='line1'>— &lt;old&gt;.json<");
    cr_expect_null(strstr(page, "<old>"));
}

Test(cli_sim, a_comparison_names_the_policy_that_lacks_a_queue_and_has_no_schedule)
{
    folder_write("log.swf", RIVALS);
    folder_write("<old>.json", "[]");
    folder_write("lab.json", "[{\"path\": \"lab\"}]");
    expect_match(shell_run(COMPARE " --queues lab.json --assign 2=lab")->err, "no queue \"lab\" in <old>.json");
    expect_match(shell_run(COMPARE " --schedule out.csv")->err, "a schedule is of one policy");
}
