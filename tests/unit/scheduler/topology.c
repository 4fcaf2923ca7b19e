/* `same` and `near`. */
#include "unit/scenario.h"

#include "service/model/task/attempt.h"

SCENARIO_SUITE(topology);

#define EXPECT_RACKS(name, racks) SCENARIO_EXPECT(count_by_rack(name), racks)

/* "a=2 b=1": the job's live tasks by the first letter of their nodes. */
static char *count_by_rack(const char *name)
{
    unsigned tasks['z' + 1] = {0};
    if (scenario_job(name)->run)
        LIST_EACH(struct attempt, attempt, &scenario_job(name)->run->attempts, of_job)
            tasks[(int)attempt->node_name[0]]++;
    GString *text = g_string_new(NULL);
    for (int rack = 'a'; rack <= 'z'; rack++)
        if (tasks[rack] > 0)
            g_string_append_printf(text, "%s%c=%u", text->len ? " " : "", rack, tasks[rack]);
    return g_string_free(text, FALSE);
}

/* Nodes of one core, named for their rack. */
static void add_rack(int rack, int nodes, const char *labels)
{
    for (int number = 1; number <= nodes; number++) {
        g_autofree char *line = g_strdup_printf("node %c%d cpu=1 @rack=%c %s", rack, number, rack, labels);
        PLAY(line);
    }
}

/* "243" is the racks a, b and c, of those sizes. */
static void add_racks(const char *sizes)
{
    for (int at = 0; sizes[at]; at++)
        add_rack('a' + at, sizes[at] - '0', "");
}

static void expect_in_why(const char *name, const char *words)
{
    struct why why = scenario_why(name);
    cr_assert_not_null(strstr(why.message, words), "%s", why.message);
}

Test(topology, a_gang_with_same_takes_the_tightest_rack_or_waits_for_one)
{
    add_racks("243");
    PLAY("submit three gang count=3 @rack:same", "submit small @rack=b", "submit four gang count=4 @rack:same");
    EXPECT_RACKS("three", "c=3");
    EXPECT_WHY("four", "resources");
    expect_in_why("four", "on one value of rack (rack=b has the most room, for 3)");
    PLAY("end small");
    EXPECT_RACKS("four", "b=4");
}

Test(topology, a_gang_that_no_rack_could_hold_does_not_fit_and_nodes_without_the_label_are_no_rack)
{
    add_racks("22");
    PLAY("node x1 cpu=8", "submit gang gang count=3 @rack:same");
    EXPECT_WHY("gang", "no_fit");
    PLAY("node x1 cpu=8 @rack=b");
    EXPECT_RUNNING("gang=3");
}

Test(topology, nodes_with_several_values_need_only_share_one)
{
    PLAY("node a1 cpu=1 @net=x,y; node b1 cpu=1 @net=x; node c1 cpu=1 @net=y,z; node d1 cpu=1 @net=y");
    PLAY("submit gang gang count=3 @net:same");
    EXPECT_RACKS("gang", "a=1 c=1 d=1");
}

Test(topology, near_takes_the_fewest_racks_and_the_tightest_and_never_waits)
{
    add_racks("5431");
    PLAY("submit seven gang count=7 @rack:near");
    EXPECT_RACKS("seven", "b=4 c=3");
    PLAY("submit six gang count=6 @rack:near");
    EXPECT_RACKS("six", "a=5 d=1");
}

Test(topology, to_near_a_node_without_the_label_is_a_rack_of_its_own)
{
    PLAY("node x1 cpu=1; node y1 cpu=1; node z1 cpu=1");
    add_racks("3");
    PLAY("submit first gang count=2 @rack:near", "submit second gang count=4 @rack:near");
    EXPECT_RACKS("first", "a=2");
    EXPECT_RUNNING("first=2 second=4");
}

Test(topology, same_zone_with_near_rack_takes_the_zone_that_needs_the_fewest_racks)
{
    for (int rack = 'a'; rack <= 'd'; rack++)
        add_rack(rack, 1, "@zone=east");
    add_rack('e', 3, "@zone=west");
    add_rack('f', 3, "@zone=west");
    PLAY("submit gang gang count=4 @rack:near @zone:same");
    cr_assert_eq(scenario_node("a1")->attempt_count, 0);
    EXPECT_RUNNING("gang=4");
}

Test(topology, zones_count_before_their_racks_in_whatever_order_they_are_given)
{
    add_rack('a', 3, "@zone=east");
    add_rack('b', 3, "@zone=north");
    for (int rack = 'c'; rack <= 'e'; rack++)
        add_rack(rack, 2, "@zone=west");
    PLAY("submit gang gang count=6 @rack:near @zone:near");
    EXPECT_RACKS("gang", "c=2 d=2 e=2");
}

Test(topology, a_limit_counts_in_a_racks_room)
{
    PLAY("node a1 cpu=8 @rack=a @zone=east; node a2 cpu=8 @rack=a @zone=east");
    add_rack('b', 3, "@zone=east");
    add_rack('c', 1, "@zone=west");
    PLAY("submit inner gang count=3 @rack:same @host<1");
    EXPECT_RACKS("inner", "b=3");
    PLAY("end inner", "submit outer gang count=3 @rack:near @zone<2");
    EXPECT_RACKS("outer", "a=2 c=1");
}

Test(topology, a_retried_gang_is_free_to_choose_and_prefers_a_rack_where_it_has_not_failed)
{
    add_racks("23");
    PLAY("submit gang gang count=2 retries=1 @rack:same");
    EXPECT_RACKS("gang", "a=2");
    PLAY("end gang.0 exit=1", "obey", "wait 5s");
    EXPECT_RACKS("gang", "b=2");
}

Test(topology, an_array_stays_in_its_rack_through_retries_pauses_and_a_restart)
{
    add_racks("23");
    PLAY("submit array count=9 retries=1 @rack:same");
    EXPECT_RACKS("array", "b=3");
    expect_in_why("array", "on rack=b; of 5 nodes: 2 away from the job's other tasks");
    PLAY("end array.0 exit=1", "wait 5s", "patch array held=1", "end array", "submit other count=3 @rack=b");
    PLAY("restart", "patch array held=0");
    EXPECT_RUNNING("other=3");
    PLAY("end other");
    EXPECT_RACKS("array", "b=3");
}

Test(topology, an_array_moves_on_only_when_its_rack_is_gone_and_its_tasks_there_have_ended)
{
    add_racks("12");
    PLAY("submit array count=9 @rack:same", "cordon b1; cordon b2", "end array.0");
    EXPECT_RACKS("array", "b=1");
    PLAY("end array.1");
    EXPECT_RACKS("array", "a=1");
}

Test(topology, an_array_that_waits_for_its_rack_is_freed_when_that_goes)
{
    add_racks("1");
    PLAY("submit array count=2 @rack:same", "submit other priority=1", "end array.0", "node b1 cpu=1 @rack=b");
    EXPECT_RUNNING("other=1");
    PLAY("cordon a1");
    EXPECT_RACKS("array", "b=1");
}

Test(topology, after_a_relabelling_the_value_with_the_most_tasks_binds)
{
    add_racks("13");
    PLAY("submit array count=9 @rack:same", "node b1 cpu=1 @rack=a");
    EXPECT_RACKS("array", "b=3");
    PLAY("node b2 cpu=1 @rack=a");
    EXPECT_RACKS("array", "a=1 b=3");
}

Test(topology, a_service_scales_within_its_rack_and_leaves_one_that_is_drained)
{
    add_racks("24");
    PLAY("submit web service count=2 healthy_after=0 @rack:same", "scale web count=3");
    EXPECT_RACKS("web", "a=2");
    PLAY("drain a1; drain a2");
    for (int round = 0; round < 3; round++)
        PLAY("obey", "beat b1; beat b2; beat b3; beat b4", "wait 1s");
    EXPECT_RACKS("web", "b=3");
}

Test(topology, an_array_with_near_fills_few_racks_and_joins_its_own_tasks)
{
    add_racks("2531");
    PLAY("submit array count=7 @rack:near");
    EXPECT_RACKS("array", "a=2 b=5");
    PLAY("cancel array", "obey", "submit web service count=4 @rack:near", "scale web count=5");
    EXPECT_RACKS("web", "b=5");
}

Test(topology, a_gang_reserves_the_rack_that_is_free_soonest_and_others_backfill_it)
{
    add_racks("22");
    PLAY("queue root reserve_after=0", "submit soon @host=a1 time_limit=1m", "submit late @host=a2 time_limit=9h");
    PLAY("submit middle @host=b1 time_limit=1h", "submit gang gang count=2 @rack:same");
    EXPECT_RESERVED("gang:waiting:b1=1 gang:waiting:b2=1");
    PLAY("submit long time_limit=2h", "submit short time_limit=5m");
    EXPECT_RUNNING("soon=1 late=1 middle=1 short=1");
    PLAY("end short", "end middle");
    EXPECT_RACKS("gang", "b=2");
}

Test(topology, a_reservation_ends_when_its_nodes_no_longer_share_a_rack)
{
    add_racks("2");
    PLAY("queue root reserve_after=0", "submit small", "submit gang gang count=2 @rack:same");
    EXPECT_RESERVED("gang:waiting:a1=1 gang:waiting:a2=1");
    PLAY("node a2 cpu=1 @rack=b");
    EXPECT_RESERVED("");
}

Test(topology, a_gang_evicts_in_the_rack_where_all_of_it_costs_least)
{
    add_racks("133");
    PLAY("queue root preempt_after=0", "submit cheapest priority=-2 @rack=a", "submit cheap priority=-1 @rack=b");
    PLAY("submit dear priority=1 count=2 @rack=b", "submit middling count=3 @rack=c");
    PLAY("submit gang gang count=3 priority=5 @rack:same");
    EXPECT_STOPPING("middling=3");
    PLAY("obey");
    EXPECT_RACKS("gang", "c=3");
}

Test(topology, an_array_evicts_where_it_can_run_and_takes_no_room_elsewhere_meanwhile)
{
    add_racks("13");
    PLAY("queue root preempt_after=0", "submit cheap priority=-1 @rack=a", "submit dear count=3");
    PLAY("submit array count=3 priority=5 @rack:same", "end cheap");
    EXPECT_STOPPING("dear=3");
    EXPECT_RACKS("array", "");
    PLAY("obey");
    EXPECT_RACKS("array", "b=3");
}

Test(topology, near_evicts_in_one_rack_unless_that_takes_more_victims)
{
    add_racks("112");
    PLAY("queue root preempt_after=0", "submit old count=2 @rack=c", "wait 1m", "submit young count=2");
    PLAY("submit gang gang count=2 priority=5 @rack:near");
    EXPECT_STOPPING("old=2");
    PLAY("cancel gang; cancel old; end young.0", "obey", "submit again count=2 @rack=c");
    PLAY("submit next gang count=2 priority=5 @rack:near");
    cr_assert_eq(scenario->leader.model->counters.evictions[GROUND_PRIORITY], 3);
}

Test(topology, to_near_a_node_with_two_values_is_one_place_so_lost_work_decides)
{
    PLAY("node one cpu=2 @net=a", "node two cpu=2 @net=b,c", "queue root preempt_after=0");
    PLAY("submit old cpu=2 @net=a", "wait 1m", "submit young cpu=2", "submit gang gang count=2 priority=5 @net:near");
    EXPECT_STOPPING("young=1");
}
