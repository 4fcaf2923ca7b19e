/* Where a task goes. */
#include "unit/scenario.h"

SCENARIO_SUITE(placement);

Test(placement, a_job_that_fitted_nowhere_starts_when_a_node_grows_or_gains_its_label)
{
    PLAY("node n1 cpu=1", "submit large cpu=2", "submit picky @rack=r1");
    EXPECT_WHY("large", "no_fit");
    PLAY("node n1 cpu=3");
    EXPECT_RUNNING("large=1");
    PLAY("node n1 cpu=3 @rack=r1");
    EXPECT_RUNNING("large=1 picky=1");
}

Test(placement, a_limit_binds_in_each_value_of_a_label_that_has_several)
{
    PLAY("node n1 cpu=9 @zone=a,b", "submit job count=9 @zone<1", "node n2 cpu=9 @zone=b,c; node n3 cpu=9");
    EXPECT_RUNNING("job=1");
    PLAY("node n4 cpu=9 @zone=c");
    EXPECT_ATTEMPTS("job", 1, "n4:live");
}

Test(placement, an_end_on_one_node_opens_the_rest_of_its_rack_to_a_job_with_a_limit)
{
    PLAY("node n1 cpu=1 @rack=r1", "submit job count=2 @rack<1", "node n2 cpu=1 @rack=r1", "cordon n1", "end job.0");
    EXPECT_ATTEMPTS("job", 1, "n2:live");
}

Test(placement, moving_a_busy_node_to_another_rack_opens_its_old_rack)
{
    PLAY("node n1 cpu=1 @rack=r1", "submit job count=2 @rack<1", "node n2 cpu=1 @rack=r1", "node n1 cpu=1 @rack=r2");
    EXPECT_ATTEMPTS("job", 1, "n2:live");
}

Test(placement, a_gang_keeps_its_limits_on_hosts_and_racks_at_once)
{
    PLAY("node n1 cpu=9 @rack=a; node n2 cpu=9 @rack=a; node n3 cpu=9 @rack=a; node n4 cpu=9 @rack=b");
    PLAY("submit gang gang count=4 @host<1 @rack<2");
    EXPECT_WHY("gang", "no_fit");
    PLAY("node n5 cpu=9 @rack=b");
    EXPECT_RUNNING("gang=4");
}

Test(placement, not_in_does_not_open_a_dedicated_node)
{
    PLAY("node n1 cpu=9 @dedicated=a,b", "submit sly @dedicated!=c", "submit owner @dedicated=b");
    EXPECT_RUNNING("owner=1");
    cr_assert_eq(scenario_why("sly").nodes.refused[REFUSAL_DEDICATED], 1);
}

Test(placement, fractions_fill_a_shared_gpu_while_whole_ones_are_in_demand)
{
    PLAY("submit earlier gpu=1 count=9 held=1");
    PLAY("node n1 cpu=9 gpu=2", "submit parts gpu=0.3 count=3", "submit whole gpu=1", "submit rest gpu=0.1 count=2");
    EXPECT_RUNNING("parts=3 whole=1 rest=1");
}

Test(placement, a_gang_of_fractions_counts_each_device_alone)
{
    PLAY("node n1 cpu=9 gpu=2", "submit three gang count=3 gpu=0.6", "submit four gang count=4 gpu=0.5");
    EXPECT_RUNNING("four=4");
    EXPECT_WHY("three", "no_fit");
}

Test(placement, a_task_on_a_gpu_that_is_gone_still_counts_against_the_node)
{
    PLAY("node n1 cpu=9 gpu=2", "submit old gpu=1 count=2", "node n1 cpu=9 gpu=1", "end old.0", "submit new gpu=1");
    EXPECT_RUNNING("old=1");
    PLAY("end old.1");
    EXPECT_RUNNING("new=1");
}

Test(placement, a_task_without_gpus_keeps_off_the_cores_that_gpu_tasks_will_need)
{
    PLAY("node a cpu=4 gpu=2; node b cpu=4", "submit later cpu=2 gpu=1 count=50 held=1", "submit cores cpu=4");
    EXPECT_ATTEMPTS("cores", 0, "b:live");
}

Test(placement, the_one_node_that_fits_is_found_among_hundreds)
{
    g_autoptr(GString) nodes = g_string_new("node odd cpu=2 fpga=1");
    for (int number = 0; number < 700; number++)
        g_string_append_printf(nodes, "; node n%d cpu=%d fpga=%d", number, 1 + number % 2, 1 - number % 2);
    PLAY(nodes->str, "submit job cpu=2 fpga=1 count=2");
    EXPECT_RUNNING("job=1");
    EXPECT_ATTEMPTS("job", 0, "odd:live");
}

Test(placement, a_dry_run_names_the_node_that_the_first_job_of_its_size_then_gets)
{
    PLAY("node tight cpu=3; node even cpu=4");
    struct job_spec spec = {queue_find(scenario->leader.model, "default"), "ann", .settings = job_settings_default()};
    spec.resources.amount[RESOURCE_CPU] = 2000;
    struct dry_run run = scheduler_dry_run(scenario->leader.scheduler, &spec, 1);
    cr_assert_eq(run.placements->len, 1);
    cr_assert_str_eq(g_array_index(run.placements, struct dry_placement, 0).node->name, "even");
    dry_run_release(&run);
    PLAY("submit pair cpu=2");
    EXPECT_ATTEMPTS("pair", 0, "even:live");
}

Test(placement, fractions_share_a_device_even_before_any_whole_gpu_was_asked_for)
{
    PLAY("node n1 cpu=8 gpu=2", "submit parts gpu=0.34 count=2", "submit whole gpu=1");
    EXPECT_RUNNING("parts=2 whole=1");
}

Test(placement, a_gangs_members_follow_the_names_of_their_nodes)
{
    PLAY("node n10 cpu=1", "node n2 cpu=2", "submit ranks count=3 gang");
    EXPECT_ATTEMPTS("ranks", 0, "n2:live");
    EXPECT_ATTEMPTS("ranks", 1, "n2:live");
    EXPECT_ATTEMPTS("ranks", 2, "n10:live");
}
