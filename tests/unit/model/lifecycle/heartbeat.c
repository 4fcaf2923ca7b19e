#include "service/model/lifecycle/heartbeat.h"
#include "unit/scenario.h"

SCENARIO_SUITE(heartbeat);

#define IDS(...) ((const char *[]){__VA_ARGS__, NULL})
#define NO_IDS ((const char *[]){NULL})
#define EXPECT_ORDERS(beat, orders) SCENARIO_EXPECT(answer(beat), orders)

static char first[ID_TEXT_SIZE];

static void assign_one_task(void)
{
    PLAY("node n1 cpu=2", "submit job");
    id_format(scenario_task("job", 0)->attempt->id, first);
}

static guint length_of(const GPtrArray *orders)
{
    return orders ? orders->len : 0;
}

/* The code of the refusal, or the number of orders of each kind. */
static char *answer(struct heartbeat beat)
{
    struct model *model = scenario->leader.model;
    struct error error;
    beat.name = beat.name ? beat.name : "n1";
    beat.sequence = beat.sequence ? beat.sequence : -1;
    if (!heartbeat_check(model, &beat, &error))
        return g_strdup(error.code);
    struct node *node = heartbeat_apply(model, &beat, WORLD_NODE_TIMEOUT_MS);
    PLAY("wait 0");
    struct orders orders = heartbeat_orders(model, node, &beat);
    char *text = g_strdup_printf("start=%u stop=%u strays=%u%s", length_of(orders.start), length_of(orders.stop),
                                 length_of(orders.strays), orders.urgent ? " urgent" : "");
    orders_release(&orders);
    return text;
}

Test(heartbeat, an_unknown_node_must_send_its_resources)
{
    EXPECT_ORDERS((struct heartbeat){0}, "unknown_node");
    EXPECT_ORDERS((struct heartbeat){.resources = &(struct resources){{1000}}}, "start=0 stop=0 strays=0");
}

Test(heartbeat, a_start_is_repeated_until_the_node_lists_it)
{
    assign_one_task();
    EXPECT_ORDERS((struct heartbeat){.running = NO_IDS}, "start=1 stop=0 strays=0 urgent");
    EXPECT_ORDERS((struct heartbeat){0}, "start=1 stop=0 strays=0 urgent");
    EXPECT_ORDERS((struct heartbeat){.running = IDS(first)}, "start=0 stop=0 strays=0");
    EXPECT_TASKS("job", "running");
}

Test(heartbeat, a_stop_is_repeated_but_is_urgent_only_until_the_node_has_seen_it)
{
    assign_one_task();
    PLAY("beat n1", "cancel job");
    EXPECT_ORDERS((struct heartbeat){.running = IDS(first)}, "start=0 stop=1 strays=0 urgent");
    EXPECT_ORDERS(((struct heartbeat){.running = IDS(first), .stopping = IDS(first)}), "start=0 stop=1 strays=0");
    EXPECT_RUNNING("job=1");
}

Test(heartbeat, a_node_that_lists_a_stray_gets_no_start_until_it_is_gone)
{
    assign_one_task();
    EXPECT_ORDERS((struct heartbeat){.running = IDS("old")}, "start=0 stop=0 strays=1 urgent");
    EXPECT_ORDERS(((struct heartbeat){.running = IDS("old"), .stopping = IDS("old")}), "start=0 stop=0 strays=1");
    EXPECT_ORDERS((struct heartbeat){.running = NO_IDS}, "start=1 stop=0 strays=0 urgent");
}

Test(heartbeat, another_node_can_neither_run_nor_finish_an_attempt)
{
    assign_one_task();
    PLAY("node n2 cpu=1");
    struct finish_report done = {first, {REASON_EXITED}};
    EXPECT_ORDERS(((struct heartbeat){"n2", .running = IDS(first), .finished = &done, .finished_count = 1}),
                  "start=0 stop=0 strays=1 urgent");
    EXPECT_TASKS("job", "assigned");
}

Test(heartbeat, a_late_or_contrary_report_changes_nothing)
{
    assign_one_task();
    struct finish_report reports[] = {{first, {REASON_EXITED, 0}}, {first, {REASON_EXITED, 1}}};
    EXPECT_ORDERS(((struct heartbeat){.finished = reports, .finished_count = 2}), "start=0 stop=0 strays=0");
    EXPECT_ORDERS(((struct heartbeat){.finished = reports + 1, .finished_count = 1}), "start=0 stop=0 strays=0");
    EXPECT_TASKS("job", "succeeded");
}

Test(heartbeat, a_stopped_attempt_ends_for_the_reason_of_the_stop_unless_it_ended_by_itself)
{
    PLAY("node n1 cpu=2", "submit job count=2", "drain n1 deadline=0", "end job.0 exit=0", "end job.1 reason=exited");
    EXPECT_TASKS("job", "pending succeeded");
    EXPECT_ATTEMPTS("job", 0, "n1:drained");
}

Test(heartbeat, a_listed_attempt_that_vanishes_is_lost_or_ends_for_its_stop)
{
    PLAY("node n1 cpu=2", "submit job count=2", "beat n1", "cordon n1", "cancel job.1", "vanish job.0", "vanish job.1");
    EXPECT_ATTEMPTS("job", 0, "n1:lost");
    EXPECT_ATTEMPTS("job", 1, "n1:cancelled");
}

Test(heartbeat, an_attempt_that_is_never_listed_is_stopped_as_lost_after_a_node_timeout)
{
    PLAY("node n1 cpu=1", "submit job", "vanish job.0", "wait 119s", "vanish job.0");
    EXPECT_TASKS("job", "assigned");
    PLAY("wait 1s", "vanish job.0");
    EXPECT_TASKS("job", "stopping");
    PLAY("obey");
    EXPECT_ATTEMPTS("job", 0, "n1:lost n1:live");
}

Test(heartbeat, a_stale_seq_and_a_namesake_are_refused_until_the_node_is_lost)
{
    PLAY("node n1 cpu=1");
    EXPECT_ORDERS(((struct heartbeat){.session = "a", .sequence = 7}), "start=0 stop=0 strays=0");
    EXPECT_ORDERS(((struct heartbeat){.session = "a", .sequence = 7}), "stale_heartbeat");
    EXPECT_ORDERS(((struct heartbeat){.session = "b", .sequence = 8}), "name_in_use");
    PLAY("lose n1");
    EXPECT_ORDERS(((struct heartbeat){.session = "b", .sequence = 1}), "start=0 stop=0 strays=0");
    EXPECT_ORDERS(((struct heartbeat){.session = "b", .sequence = 2}), "start=0 stop=0 strays=0");
}

Test(heartbeat, the_seq_of_a_heartbeat_that_changed_something_outlasts_a_restart)
{
    assign_one_task();
    EXPECT_ORDERS(((struct heartbeat){.sequence = 41, .running = IDS(first)}), "start=0 stop=0 strays=0");
    PLAY("restart");
    EXPECT_ORDERS(((struct heartbeat){.sequence = 40, .running = NO_IDS}), "stale_heartbeat");
}

Test(heartbeat, a_follower_confirms_only_a_report_that_changes_nothing)
{
    assign_one_task();
    struct model *follower = scenario->follower.model;
    struct heartbeat listing = {"n1", .sequence = -1, .running = IDS(first)};
    cr_assert_null(heartbeat_confirm(follower, &listing));
    PLAY("beat n1");
    cr_assert_not_null(heartbeat_confirm(follower, &listing));
    cr_assert_null(heartbeat_confirm(follower, &(struct heartbeat){"n1", .running = NO_IDS}));
    cr_assert_null(heartbeat_confirm(follower, &(struct heartbeat){"n1", &(struct resources){{3000}}}));
    cr_assert_eq(changes_count(follower), 0);
}

Test(heartbeat, a_report_that_is_stale_or_earns_an_order_is_not_confirmed)
{
    assign_one_task();
    struct model *model = scenario->leader.model;
    struct heartbeat silent = {"n1", .sequence = -1};
    cr_assert_null(heartbeat_confirm(model, &silent), "a task is to start");
    PLAY("beat n1");
    cr_assert_not_null(heartbeat_confirm(model, &silent));
    cr_assert_null(heartbeat_confirm(model, &(struct heartbeat){"n1", .sequence = -1, .running = IDS(first, "stray")}));

    struct heartbeat numbered = {"n1", .sequence = 7, .running = IDS(first)};
    cr_assert_not_null(heartbeat_confirm(model, &numbered));
    cr_assert_null(heartbeat_confirm(model, &numbered));

    PLAY("cancel job");
    cr_assert_null(heartbeat_confirm(model, &silent), "a task is to stop");
}
