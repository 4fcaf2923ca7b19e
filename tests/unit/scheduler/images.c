/* Where a task in an image goes. */
#include "unit/scenario.h"

SCENARIO_SUITE(image_locality);

#define HAS_IT " images=docker.io/library/python:3.12"
#define LACKS_IT " images=docker.io/library/python:3.11"

Test(image_locality, of_equal_nodes_the_one_with_the_image_is_chosen_however_the_job_spells_it)
{
    PLAY("node n1 cpu=4" LACKS_IT, "node n2 cpu=4" HAS_IT, "node n3 cpu=4" LACKS_IT, "submit job image=python:3.12");
    EXPECT_ATTEMPTS("job", 0, "n2:live");
}

Test(image_locality, a_tighter_fit_counts_for_more_than_the_image)
{
    PLAY("node n1 cpu=8" HAS_IT, "node n2 cpu=2" LACKS_IT, "submit job cpu=2 image=python:3.12");
    EXPECT_ATTEMPTS("job", 0, "n2:live");
}

Test(image_locality, a_node_that_has_dropped_the_image_is_preferred_no_longer)
{
    PLAY("node n1 cpu=4" LACKS_IT, "node n2 cpu=4" HAS_IT, "node n3 cpu=4" HAS_IT, "node n2 cpu=4" LACKS_IT);
    PLAY("submit job image=python:3.12");
    EXPECT_ATTEMPTS("job", 0, "n3:live");
}

Test(image_locality, the_image_does_not_draw_a_task_past_its_constraints)
{
    PLAY("node n1 cpu=4 @rack=a" LACKS_IT, "node n2 cpu=4 @rack=b" HAS_IT, "submit job image=python:3.12 @rack=a");
    EXPECT_ATTEMPTS("job", 0, "n1:live");
}

Test(image_locality, a_gang_fills_the_nodes_with_the_image_first)
{
    PLAY("node n1 cpu=1" LACKS_IT, "node n2 cpu=1" HAS_IT, "node n3 cpu=1" HAS_IT);
    PLAY("submit job gang count=2 image=python:3.12");
    EXPECT_ATTEMPTS("job", 0, "n2:live");
    EXPECT_ATTEMPTS("job", 1, "n3:live");
}

Test(image_locality, a_node_that_cannot_run_images_gets_none_and_why_counts_it)
{
    PLAY("node n1 cpu=4", "submit job image=python:3.12");
    cr_assert_eq(scenario_why("job").nodes.refused[REFUSAL_IMAGES], 1);
    PLAY("node n1 cpu=4" LACKS_IT);
    EXPECT_RUNNING("job=1");
}
