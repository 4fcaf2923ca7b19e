#include "unit/cli/yarn/reading.h"

TestSuite(yarn_fair, .timeout = 120);

#define FAIR(text) textf("<allocations>%s</allocations>", text)

static const char *with_tag(const char *tag, const char *text)
{
    return FAIR(textf("<queue name='a'>\n<%s>%s</%s></queue>", tag, text, tag));
}

Test(yarn_fair, queues_are_fair_between_jobs_and_a_missing_default_is_closed)
{
    reading_of(FAIR("<queue name=' a '><weight>2.5</weight><queue name='b'/></queue>"));
    expect_equal(queue_at("root"), "{'path': 'root', 'history': 0, 'policy': 'fair'}");
    expect_equal(queue_at("a"), "{'path': 'a', 'weight': 2.5, 'policy': 'fair'}");
    expect_equal(queue_at("a.b"), "{'path': 'a.b', 'policy': 'fair', 'share_between': 'jobs', "
                                  "'defaults': {'resources': {'memory': 1073741824}}}");
    expect_equal(queue_at("default"), "{'path': 'default', 'closed': true}");
    expect_notes("dropped", "");
    reading_of(FAIR("<queue name='root'><queue name='default'/></queue>"));
    expect_unset("default", "closed");
}

Test(yarn_fair, a_file_with_no_queues_sets_only_the_root_and_drops_the_limits_of_queues)
{
    static const char *const files[] = {"", "<queue name='root'/>"};
    for (size_t index = 0; index < G_N_ELEMENTS(files); index++) {
        const cJSON *result = reading_of(FAIR(textf("%s\n<queueMaxAppsDefault>5</queueMaxAppsDefault>", files[index])));
        expect_equal(json_get(result, "queues"), "[{'path': 'root', 'history': 0, 'policy': 'fair'}]");
        expect_notes("warnings", "1:allocations");
        expect_notes("dropped", "2:queueMaxAppsDefault");
    }
}

Test(yarn_fair, resources_are_read_in_every_form)
{
    static const char *const forms[][2] = {
        {"1024 mb, 2 vcores", "{'memory': 1073741824, 'cpu': 2}"},
        {"2vcores,1.0MB", "{'memory': 1048576, 'cpu': 2}"},
        {"\n 1 mb\n 2 vcores\n", "{'memory': 1048576, 'cpu': 2}"},
        {"12.5%", "'12.5%'"},
        {"30.0% cpu, 55% memory", "{'cpu': '30%', 'memory': '55%'}"},
        {"vcores = 3, memory-mb=2Gi, yarn.io/gpu=50%, seats=7",
         "{'cpu': 3, 'memory': 2147483648, 'gpu': '50%', 'seats': 7}"},
        {"0 mb, 0 vcores", "{'memory': 0, 'cpu': 0}"},
        {"1 mb, 0 vcores", "{'memory': 1048576}"},
        {"2147483647 mb, 2147483647 vcores", "{'memory': 1125899906842624, 'cpu': 1000000}"},
        {"2", "{'memory': 2097152}"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(forms); index++) {
        reading_of(with_tag("maxResources", forms[index][0]));
        expect_equal(json_get(queue_at("a"), "max"), forms[index][1]);
    }
}

Test(yarn_fair, a_bad_value_is_refused_with_its_line_and_tag)
{
    static const char *const bad[][2] = {
        {"minResources", "lots"},
        {"maxResources", "101%"},
        {"maxResources", "1 mb, 2 mb"},
        {"maxResources", "-1 mb"},
        {"maxResources", "1 gb"},
        {"weight", "-1"},
        {"weight", "NaN"},
        {"weight", "1e999"},
        {"weight", "1,5"},
        {"maxRunningApps", "1.5"},
        {"schedulingPolicy", "quick"},
        {"allowPreemptionFrom", "no"},
        {"minSharePreemptionTimeout", "5m"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(bad); index++)
        expect_refusal(with_tag(bad[index][0], bad[index][1]), 2, bad[index][0]);
    expect_refusal(FAIR("\n<queueMaxAppsDefault>many</queueMaxAppsDefault>"), 2, "whole number");
    expect_refusal(FAIR("\n<queue name='a.b'/>"), 2, "rename");
    expect_refusal(FAIR("<queue name='a'><weight>x</weight></queue>\n<queue/>"), 1, "weight");
    expect_refusal(FAIR("\n<queue/>"), 2, "rename");
    expect_refusal(FAIR("<queue name='root'>\n<queue name='root'/></queue>"), 2, "named root");
}

Test(yarn_fair, a_minimum_above_its_maximum_is_lowered_with_a_warning)
{
    reading_of(FAIR("<queue name='a'>\n<minResources>9 mb, 1 vcores</minResources>"
                    "<maxResources>1 mb, 8 vcores</maxResources></queue><queue name='b'>\n"
                    "<minResources>50%</minResources><maxResources>20% cpu, 60% memory</maxResources></queue>"));
    expect_queue("a", "{'min': {'memory': 1048576, 'cpu': 1}}");
    expect_queue("b", "{'min': {'memory': '50%', 'cpu': '20%'}}");
    expect_notes("warnings", "2:minResources 3:minResources");
    expect_notes("dropped", "");
}

Test(yarn_fair, older_tags_and_defaults_that_come_last_apply)
{
    reading_of(
        FAIR("<pool name='a'><maxRunningJobs>3</maxRunningJobs><schedulingMode>FAIR</schedulingMode></pool>"
             "<pool name='b'/><poolMaxJobsDefault>7</poolMaxJobsDefault>\n<userMaxJobsDefault>2</userMaxJobsDefault>"
             "<defaultPoolSchedulingMode>fifo</defaultPoolSchedulingMode>"
             "<queueMaxResourcesDefault>40%</queueMaxResourcesDefault>"
             "<fairSharePreemptionTimeout>600</fairSharePreemptionTimeout>"));
    expect_equal(
        queue_at("root"),
        "{'path': 'root', 'history': 0, 'policy': 'fair', 'preemption': {'after': 600, 'share_threshold': 0.5}}");
    expect_queue("a", "{'max_running_jobs': 3, 'policy': 'fair', 'user_limit': {'max_running_jobs': 2}}");
    expect_queue("b", "{'max_running_jobs': 7, 'policy': 'fifo', 'max': '40%'}");
    expect_notes("dropped", "2:userMaxJobsDefault");
}

Test(yarn_fair, two_timeouts_become_one_and_protection_covers_a_subtree)
{
    reading_of(FAIR("<defaultMinSharePreemptionTimeout>60</defaultMinSharePreemptionTimeout><queue name='a'>\n"
                    "<fairSharePreemptionTimeout>90</fairSharePreemptionTimeout>"
                    "<fairSharePreemptionThreshold>0.8</fairSharePreemptionThreshold>"
                    "<allowPreemptionFrom>false</allowPreemptionFrom>"
                    "<queue name='b'><allowPreemptionFrom>true</allowPreemptionFrom></queue></queue><queue name='c'>"
                    "<minSharePreemptionTimeout>9223372036854775</minSharePreemptionTimeout></queue>"));
    expect_queue("root", "{'preemption': {'after': 60, 'share_threshold': 0}}");
    expect_queue("a", "{'preemption': {'after': 60, 'share_threshold': 0.8, 'protected': true}}");
    expect_unset("a.b", "preemption");
    expect_queue("c", "{'preemption': {'after': 'never'}}");
    expect_notes("dropped", "2:fairSharePreemptionTimeout");
}

Test(yarn_fair, a_grant_on_any_ancestor_counts)
{
    reading_of(FAIR("<queue name='root'><aclSubmitApps> </aclSubmitApps>"
                    "<queue name='a'>\n<aclSubmitApps>ann,bob staff</aclSubmitApps>"
                    "<queue name='b'><aclSubmitApps>\n  bob,cy\n</aclSubmitApps></queue><queue name='c'/></queue>"
                    "<queue name='d'>\n<aclSubmitApps> staff</aclSubmitApps></queue>"
                    "<queue name='e'><aclSubmitApps>*</aclSubmitApps></queue></queue>"));
    expect_queue("root", "{'submitters': []}");
    expect_queue("a", "{'submitters': ['ann', 'bob']}");
    expect_queue("a.b", "{'submitters': ['ann', 'bob', 'cy']}");
    expect_unset("a.c", "submitters");
    expect_queue("d", "{'submitters': []}");
    expect_queue("e", "{'submitters': ['*']}");
    expect_notes("dropped", "2:aclSubmitApps 5:aclSubmitApps");
    reading_of(with_tag("aclSubmitApps", "ann"));
    expect_queue("a", "{'submitters': ['*']}");
    expect_notes("warnings", "2:aclSubmitApps");
}

Test(yarn_fair, all_that_is_not_carried_over_is_listed_in_order)
{
    reading_of(FAIR("<weight>4</weight>\n<queue name='a' colour='red'>\n<weight>1</weight>\n<reservation/>\n"
                    "<userMaxAppsDefault>1</userMaxAppsDefault>\n<schedulingPolicy>fifo</schedulingPolicy>\n"
                    "<queue name='b' type='parent'/></queue>\n<queue name='a'><weight>2</weight></queue>\n"
                    "<user name='ann'><maxRunningApps>1</maxRunningApps></user>\n<user name='bob'/>\n"
                    "<queuePlacementPolicy>\n<rule name='default'/></queuePlacementPolicy>"));
    expect_queue("a", "{'weight': 2, 'policy': 'fair'}");
    expect_queue("a.b", "{'share_between': 'users'}");
    expect_notes("dropped", "1:weight 2:colour 3:weight 4:reservation 5:userMaxAppsDefault 6:schedulingPolicy 7:type "
                            "9:user 10:user 11:queuePlacementPolicy");
}
