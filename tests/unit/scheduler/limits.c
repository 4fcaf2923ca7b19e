/* Maxima, quotas, caps and soft limits. */
#include "unit/scenario.h"

SCENARIO_SUITE(limits);

Test(limits, a_smaller_request_is_still_tried_in_a_queue_at_its_max)
{
    PLAY("queue default max.cpu=5", "node n1 cpu=9", "submit large cpu=2 count=3", "submit small count=3");
    EXPECT_RUNNING("large=2 small=1");
    EXPECT_WHY("large", "queue_max");
}

Test(limits, a_max_that_is_passed_stops_only_tasks_that_ask_for_that_resource)
{
    PLAY("node n1 cpu=9 gpu=4", "submit gpus gpu=1 count=2", "queue default max.gpu=1");
    PLAY("submit more gpu=0.1", "submit cores");
    EXPECT_RUNNING("gpus=2 cores=1");
}

Test(limits, an_end_in_one_child_frees_the_parents_max_for_its_sibling)
{
    PLAY("queue lab max.cpu=1", "queue lab.a", "queue lab.b", "node n1 cpu=9");
    PLAY("submit a queue=lab.a", "submit b queue=lab.b", "end a");
    EXPECT_RUNNING("b=1");
}

Test(limits, a_gang_starts_only_if_all_of_it_is_under_the_max)
{
    PLAY("queue default max.cpu=3", "node n1 cpu=9", "submit one", "submit gang gang count=3");
    EXPECT_WHY("gang", "queue_max");
    PLAY("end one");
    EXPECT_RUNNING("gang=3");
}

Test(limits, a_job_that_has_started_counts_as_running_through_a_backoff_and_a_hold)
{
    PLAY("queue default max_jobs=1", "node n1 cpu=9", "submit first retries=1", "submit second");
    PLAY("end first exit=1", "patch first held=1", "restart");
    EXPECT_WHY("second", "max_running_jobs");
    PLAY("cancel first");
    EXPECT_RUNNING("second=1");
}

Test(limits, a_production_quota_in_percent_grows_with_the_cluster)
{
    PLAY("queue web min=50%", "submit web queue=web production count=9", "node n1 cpu=4");
    EXPECT_RUNNING("web=2");
    EXPECT_WHY("web", "production_quota");
    PLAY("node n2 cpu=2");
    EXPECT_RUNNING("web=3");
}

Test(limits, production_waits_while_its_queue_has_lost_its_guarantee)
{
    PLAY("queue web min.cpu=1", "submit web queue=web production", "queue web", "node n1 cpu=4");
    EXPECT_WHY("web", "production_quota");
    PLAY("queue web min.cpu=1");
    EXPECT_RUNNING("web=1");
}

Test(limits, a_factor_of_the_cluster_allows_a_first_gang_and_nothing_beside_it)
{
    PLAY("queue default user.factor=0.25", "node n1 cpu=8", "submit gang gang count=3", "submit next");
    EXPECT_WHY("next", "user_limit");
    PLAY("end gang");
    EXPECT_RUNNING("next=1");
}

Test(limits, a_user_past_their_soft_limit_yields_in_a_fifo_queue_once_another_arrives)
{
    PLAY("queue default policy=fifo user.min_percent=50", "node n1 cpu=4", "submit anns count=99");
    PLAY("submit bobs user=bob count=99", "end anns");
    EXPECT_RUNNING("anns=2 bobs=2");
}

Test(limits, a_user_whose_jobs_are_all_held_does_not_shrink_the_soft_limits_of_others)
{
    PLAY("queue default policy=fifo user.min_percent=0", "submit anns count=9", "submit bobs user=bob count=9");
    PLAY("submit cys user=cy held=1", "node n1 cpu=6");
    EXPECT_RUNNING("anns=3 bobs=3");
}

Test(limits, a_user_whose_last_task_ends_after_a_restart_no_longer_shrinks_the_soft_limits_of_others)
{
    PLAY("queue default policy=fifo user.min_percent=0 reserve_after=never", "node n1 cpu=6");
    PLAY("submit bobs user=bob", "submit first count=5", "submit anns count=9", "submit cys user=cy count=9");
    PLAY("restart", "end first.0", "end bobs", "end first");
    EXPECT_RUNNING("anns=3 cys=3");
}

Test(limits, max_parallel_can_be_raised_and_lowered_and_stops_nothing)
{
    PLAY("node n1 cpu=9", "submit job count=9 max_parallel=2", "patch job max_parallel=4");
    EXPECT_RUNNING("job=4");
    PLAY("patch job max_parallel=1", "end job.0");
    EXPECT_RUNNING("job=3");
    EXPECT_WHY("job", "max_parallel");
}
