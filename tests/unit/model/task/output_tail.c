#include <string.h>

#include "base/text.h"
#include "service/model/lifecycle/tasks.h"
#include "service/model/task/output_tail.h"
#include "unit/scenario.h"

SCENARIO_SUITE(output_tail);

Test(output_tail, any_bytes_become_valid_text_that_ends_as_they_do)
{
    SCENARIO_EXPECT(text_tail("abcdef", 6, 4), "cdef");
    SCENARIO_EXPECT(text_tail("a\u20acb", 5, 3), "b");
    SCENARIO_EXPECT(text_tail("\xff\0z", 3, 7), "\ufffd\ufffdz");
    SCENARIO_EXPECT(text_tail("\xff\0z", 3, 6), "\ufffdz");
}

Test(output_tail, only_a_tasks_newest_failures_keep_theirs_and_they_count_in_the_quota)
{
    PLAY("node n1 cpu=1", "submit a retries=20 requeue_on=99", "end a exit=99 tail=saved");
    cr_assert_eq(scenario_job("a")->run->tail_bytes, 0);
    for (int count = 0; count <= OUTPUT_TAIL_ATTEMPTS; count++)
        PLAY("end a exit=1 tail=oops", "wait 5m");
    int64_t stored_bytes = scenario_job("a")->stored_bytes;
    PLAY("end a exit=1 tail=worse", "restart");
    cr_assert_eq(scenario_job("a")->run->tail_bytes, 4 * OUTPUT_TAIL_ATTEMPTS + 1);
    cr_assert_eq(scenario_job("a")->stored_bytes, stored_bytes + 1);
    cr_assert_str_eq(scenario_task("a", 0)->attempt->outcome.output_tail, "worse");
}

Test(output_tail, a_job_keeps_no_more_than_its_share_however_many_tasks_fail)
{
    PLAY("node n1 cpu=1100", "submit a count=1100");
    struct job *job = scenario_job("a");
    g_autofree char *tail = g_strnfill(2 * (gsize)OUTPUT_TAIL_BYTES, 'x');
    LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
        attempt_end(scenario->leader.model, attempt, &(struct task_status){REASON_EXITED, 1, .output_tail = tail});
    cr_assert_eq(job->run->tail_bytes, OUTPUT_TAIL_JOB_BYTES_MAX);
    cr_assert_eq(strlen(scenario_task("a", 0)->attempt->outcome.output_tail), OUTPUT_TAIL_BYTES);
    cr_assert_null(scenario_task("a", 1099)->attempt->outcome.output_tail);
}
