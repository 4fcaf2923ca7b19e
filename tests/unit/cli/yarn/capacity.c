#include "unit/cli/yarn/reading.h"

TestSuite(yarn_capacity, .timeout = 120);

/* Makes "root.queues=a;root.a.capacity=100" a file with one property to a line, from line 1. */
static const char *properties(const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, ";", -1);
    const char *xml = "";
    for (char **item = items; *item; item++) {
        g_auto(GStrv) parts = g_strsplit(*item, "=", 2);
        xml = textf("%s<property><name>yarn.scheduler.capacity.%s</name><value>%s</value></property>\n", xml, parts[0],
                    parts[1]);
    }
    return textf("<configuration>%s</configuration>", xml);
}

#define ONE_QUEUE "root.queues=a;root.a.capacity=100;"

Test(yarn_capacity, percentages_multiply_down_the_tree_and_are_also_weights)
{
    reading_of(properties("root.queues= a, b ,a;root.a.capacity=12.5;root.b.capacity=87.5;root.a.maximum-capacity=50;"
                          "root.a.queues=x,y;root.a.x.capacity=33.3;root.a.y.capacity=66.7;"
                          "root.a.x.maximum-capacity=25;root.a.y.maximum-capacity=-1;root.capacity=100"));
    expect_equal(queue_at("root"), "{'path': 'root', 'history': 0}");
    expect_equal(queue_at("a"), "{'path': 'a', 'weight': 12.5, 'min': '12.5%', 'max': '50%'}");
    expect_equal(queue_at("b"), "{'path': 'b', 'weight': 87.5, 'min': '87.5%', 'policy': 'fifo', "
                                "'share_between': 'jobs', 'user_limit': {'factor': 1}, "
                                "'defaults': {'resources': {'memory': 1073741824}}}");
    expect_queue("a.x", "{'weight': 33.3, 'min': '4.163%', 'max': '12.5%'}");
    expect_queue("a.y", "{'max': '50%'}");
    expect_notes("dropped", "");
    expect_notes("warnings", "");
}

Test(yarn_capacity, an_empty_list_of_queues_leaves_the_default_queue_alone)
{
    reading_of(properties("root.queues=,"));
    cr_expect_null(queue_at("default"));
    expect_notes("warnings", "1:configuration");
}

Test(yarn_capacity, absolute_amounts_stay_and_their_children_take_parts_of_them)
{
    reading_of(properties(
        "root.queues=a,b;root.a.capacity=[memory=1024,vcores=12];root.b.capacity=[memory=3Gi, yarn.io/gpu=2];"
        "root.a.maximum-capacity=[memory=2048,vcores=8];root.a.queues=x,y;root.a.x.capacity=25;"
        "root.a.y.capacity=75;root.a.x.maximum-capacity=50"));
    expect_queue("a", "{'weight': 1024, 'min': {'memory': 1073741824, 'cpu': 8}, 'max': {'cpu': 8}}");
    expect_queue("b", "{'weight': 3072, 'min': {'memory': 3221225472, 'gpu': 2}}");
    expect_queue("a.x", "{'min': {'memory': 268435456, 'cpu': 2}, 'max': {'memory': 1073741824, 'cpu': 4}}");
    expect_notes("warnings", "2:capacity");
}

Test(yarn_capacity, weights_share_what_percentages_leave)
{
    reading_of(properties("root.queues=a,b;root.a.capacity=1w;root.b.capacity=3.0w;root.b.queues=x,y,z;"
                          "root.b.x.capacity=20;root.b.y.capacity=1w;root.b.z.capacity=[memory=3w,vcores=10%]"));
    expect_queue("a", "{'weight': 1, 'min': '25%'}");
    expect_queue("b.x", "{'weight': 20, 'min': '15%'}");
    expect_queue("b.y", "{'weight': 20, 'min': '15%'}");
    expect_queue("b.z", "{'weight': 60, 'min': {'memory': '45%', 'cpu': '7.5%'}}");
}

Test(yarn_capacity, user_limits_come_from_the_leaf_its_ancestors_and_the_file)
{
    reading_of(properties("root.queues=a,b;root.a.capacity=50;root.b.capacity=50;user.max-parallel-apps=3;"
                          "user-limit-factor=2;root.a.user-limit-factor=-1;root.a.minimum-user-limit-percent=25;"
                          "root.user-settings.ann.lee.weight=1.5;root.a.user-settings.ann.lee.weight=2;"
                          "max-parallel-apps=9;root.b.max-parallel-apps=4"));
    expect_equal(json_get(queue_at("a"), "user_limit"),
                 "{'min_percent': 25, 'weights': {'ann.lee': 2}, 'max_running_jobs': 3}");
    expect_queue("a", "{'max_running_jobs': 9}");
    expect_queue("b", "{'max_running_jobs': 4, 'user_limit': {'factor': 2, 'weights': {'ann.lee': 1.5}}}");
    expect_unset("root", "max_running_jobs");
    expect_notes("dropped", "4:max-parallel-apps");
}

Test(yarn_capacity, state_order_protection_access_and_lifetimes_carry_over)
{
    reading_of(properties("root.queues=a,b;root.a.capacity=50;root.b.capacity=50;root.acl_submit_applications= ;"
                          "root.a.acl_submit_applications=ann;root.b.acl_submit_applications=;root.a.state=STOPPED;"
                          "root.a.ordering-policy=fair;root.disable_preemption=true;root.a.disable_preemption=false;"
                          "root.maximum-application-lifetime=600;root.b.maximum-application-lifetime=0;"
                          "root.b.default-application-lifetime=60"));
    expect_queue("root", "{'submitters': [], 'preemption': {'protected': true}}");
    expect_queue("a", "{'submitters': ['ann'], 'closed': true, 'policy': 'fair', 'preemption': {'protected': false},"
                      "'max_time_limit': 600, 'defaults': {'time_limit': 600}}");
    expect_queue("b", "{'defaults': {'time_limit': 60}}");
    expect_unset("b", "max_time_limit");
    expect_unset("b", "submitters");
    expect_notes("dropped", "");
}

Test(yarn_capacity, all_that_says_something_and_is_not_carried_over_is_listed)
{
    reading_of(properties(ONE_QUEUE "queue-mappings=;queue-mappings-override.enable=false;root.gone.capacity=5;"
                                    "root.user-limit-factor=2;root.ordering-policy=fair;root.a.state=STOPPED;"
                                    "root.a.state=RUNNING;root.a.accessible-node-labels.gpu.capacity=100"));
    expect_unset("a", "closed");
    expect_notes("dropped", "4:enable 5:capacity 6:user-limit-factor 7:ordering-policy 8:state 10:capacity");
}

Test(yarn_capacity, a_property_may_be_attributes_and_a_final_one_stands)
{
    reading_of("<configuration><property name='yarn.scheduler.capacity.root.queues' value='a' final='true'/>\n"
               "<property name='yarn.scheduler.capacity.root.queues' value='b'/>\n<xi:include href='more.xml'/>"
               "</configuration>");
    expect_queue("a", "{'weight': 0, 'min': '0%'}");
    cr_expect_null(queue_at("b"));
    expect_notes("dropped", "2:queues 3:xi:include");
}

Test(yarn_capacity, a_bad_value_is_refused_with_its_line)
{
    static const char *const bad[] = {"capacity=half",      "capacity=101",           "capacity=-5",
                                      "capacity=[memory=]", "maximum-capacity=2w",    "state=PAUSED",
                                      "queues=x y",         "user-limit-factor=${f}", "minimum-user-limit-percent=101"};
    for (size_t index = 0; index < G_N_ELEMENTS(bad); index++)
        expect_refusal(properties(textf(ONE_QUEUE "root.a.%s", bad[index])), 3, "root.a.");
    expect_refusal(properties("root.a.capacity=60;root.queues=a,b;root.b.capacity=60"), 2, "120");
    reading_of(properties("root.queues=a;root.a.capacity=60"));
    expect_notes("warnings", "1:queues");
}
