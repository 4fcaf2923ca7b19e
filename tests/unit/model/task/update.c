/* New time limits and signals, from the model to a node's orders. */
#include "service/model/task/update.h"
#include "service/model/lifecycle/heartbeat.h"
#include "unit/scenario.h"

#include <signal.h>

SCENARIO_SUITE(updates);

static const int64_t MINUTE_MS = 60000;

static struct attempt *attempt_of(const char *job)
{
    return scenario_task(job, 0)->attempt;
}

/* Whether a heartbeat of the job's node with this receipt, if any, earns an update. No replica may then confirm it. */
static bool is_updated(const char *job, struct update_receipt *receipt)
{
    char id[ID_TEXT_SIZE];
    struct attempt *attempt = attempt_of(job);
    if (receipt)
        receipt->id = id_format(attempt->id, id);
    struct heartbeat beat = {attempt->node->name, .sequence = -1, .updated = receipt, .updated_count = receipt != NULL};
    struct orders orders = heartbeat_orders(scenario->leader.model, attempt->node, &beat);
    bool has_update = orders.update != NULL;
    cr_assert_eq(orders.urgent, has_update);
    cr_assert_eq(heartbeat_confirm(scenario->follower.model, &beat) == NULL, has_update);
    orders_release(&orders);
    if (receipt)
        receipt->id = NULL;
    return has_update;
}

Test(updates, a_new_limit_is_ordered_until_the_node_says_that_it_has_it)
{
    PLAY("node n1 cpu=1", "submit a time_limit=1m", "beat n1");
    cr_assert_not(is_updated("a", NULL));
    PLAY("patch a time_limit=never");
    cr_assert(is_updated("a", NULL));
    PLAY("restart");
    cr_assert(is_updated("a", NULL) && is_updated("a", &(struct update_receipt){.time_limit_ms = MINUTE_MS}));
    cr_assert_not(is_updated("a", &(struct update_receipt){.time_limit_ms = NEVER}));

    PLAY("patch a time_limit=1m", "restart");
    cr_assert(is_updated("a", &(struct update_receipt){.time_limit_ms = NEVER}));
    cr_assert_not(is_updated("a", NULL));
}

Test(updates, a_node_that_is_too_old_keeps_the_old_limit)
{
    PLAY("node n1 cpu=1 old", "submit a time_limit=1m", "beat n1", "patch a time_limit=1h");
    cr_assert_not(is_updated("a", NULL));
    cr_assert_eq(attempt_time_limit_ms(attempt_of("a")), MINUTE_MS);
}

Test(updates, the_latest_signals_outlive_the_leader_and_go_with_the_attempt)
{
    PLAY("node n1 cpu=1", "submit a", "beat n1");
    for (int count = 0; count <= TASK_SIGNALS_KEPT; count++)
        attempt_signal(scenario->leader.model, attempt_of("a"), count < TASK_SIGNALS_KEPT ? SIGUSR1 : SIGHUP);
    PLAY("wait 1s", "fail-over");
    struct task_signals signals = attempt_update(attempt_of("a")).signals;
    int64_t last = task_signals_last_number(&signals);
    cr_assert(signals.count == TASK_SIGNALS_KEPT && signals.items[TASK_SIGNALS_KEPT - 1].signal == SIGHUP);
    cr_assert(is_updated("a", NULL) && is_updated("a", &(struct update_receipt){NULL, NEVER, last - 1}));
    cr_assert_not(is_updated("a", &(struct update_receipt){NULL, NEVER, last}));
    PLAY("end a");
    cr_assert_null(attempt_of("a")->signals);
}

Test(updates, a_reservations_start_and_what_may_go_before_it_follow_the_limit)
{
    PLAY("queue root reserve_after=0", "node n1 cpu=2", "submit a time_limit=10m grace=0", "submit large cpu=2");
    PLAY("submit small time_limit=30m grace=0", "patch a time_limit=5m");
    cr_assert_eq(scenario_why("large").estimated_start_ms - scenario_now_ms(), 5 * MINUTE_MS);
    EXPECT_RUNNING("a=1");
    PLAY("patch a time_limit=1h");
    cr_assert_eq(scenario_why("large").estimated_start_ms - scenario_now_ms(), 60 * MINUTE_MS);
    EXPECT_RUNNING("a=1 small=1");
}
