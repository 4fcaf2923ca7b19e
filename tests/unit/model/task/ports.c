#include "service/model/lifecycle/heartbeat.h"
#include "unit/scenario.h"

SCENARIO_SUITE(ports);

/* How many different ports the live attempts on the node have. */
static guint count_ports(const struct node *node)
{
    g_autoptr(GHashTable) ports = g_hash_table_new(NULL, NULL);
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node) {
        if (attempt->gang_port)
            g_hash_table_add(ports, GUINT_TO_POINTER(attempt->gang_port));
        for (unsigned index = 0; index < attempt->port_count; index++)
            g_hash_table_add(ports, GUINT_TO_POINTER(attempt->ports[index]));
    }
    return g_hash_table_size(ports);
}

Test(ports, named_ports_and_meeting_ports_all_differ_across_leaders)
{
    PLAY("node n1 cpu=64", "submit a count=8 ports=32", "restart", "submit b gang count=2 ports=3", "fail-over",
         "submit c service count=8 ports=31; submit d gang count=2");
    cr_assert_eq(count_ports(scenario_node("n1")), 8 * 32 + 2 * 3 + 1 + 8 * 31 + 1);
}

Test(ports, an_attempt_on_a_node_that_has_none_left_fails_to_launch)
{
    enum { ALL_PORTS = 65536 - 20000, FITTING = ALL_PORTS / JOB_PORTS_MAX };
    scenario->options.checked = false;
    g_autofree char *submit = g_strdup_printf("submit a count=%d cpu=0.001 ports=%d", FITTING + 1, JOB_PORTS_MAX);
    PLAY("node n1 cpu=64", submit);
    cr_assert_eq(count_ports(scenario_node("n1")), ALL_PORTS);
    struct orders orders = heartbeat_orders(scenario->leader.model, scenario_node("n1"), &(struct heartbeat){0});
    cr_assert_eq(orders.start->len, FITTING);
    orders_release(&orders);
    g_autofree char *omit = g_strdup_printf("vanish a.%d", FITTING);
    PLAY(omit);
    EXPECT_ATTEMPTS("a", FITTING, "n1:launch_failed");
}
