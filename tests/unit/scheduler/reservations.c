/* Waiting reservations, and backfill. */
#include "unit/scenario.h"

#include "service/model/task/reservation.h"

SCENARIO_SUITE(reservations);

#define RESERVING_ON "queue root reserve_after=0"

Test(reservations, a_job_reserves_after_a_minute_unless_its_queue_says_never)
{
    PLAY("queue lab reserve_after=never", "node n1 cpu=2", "submit small", "submit shy queue=lab cpu=2");
    PLAY("submit large cpu=2", "wait 59s");
    EXPECT_RESERVED("");
    PLAY("wait 1s");
    EXPECT_RESERVED("large:waiting:n1=1");
}

Test(reservations, a_job_that_could_never_run_does_not_use_up_its_leafs_reservation)
{
    PLAY(RESERVING_ON, "node n1 cpu=2", "submit small", "submit huge cpu=3", "submit large cpu=2");
    EXPECT_RESERVED("large:waiting:n1=1");
}

Test(reservations, a_reservation_holds_an_amount_and_not_the_whole_node)
{
    PLAY(RESERVING_ON, "node n1 cpu=4 gpu=1", "submit old gpu=1", "submit next gpu=1", "submit cores count=9");
    EXPECT_RUNNING("old=1 cores=2");
}

Test(reservations, room_is_reserved_where_it_will_be_free_soonest)
{
    PLAY(RESERVING_ON, "node n1 cpu=4; node n2 cpu=4", "submit long @host=n1 time_limit=2h");
    PLAY("submit short cpu=4 time_limit=1h grace=1m", "submit large cpu=4");
    EXPECT_RESERVED("large:waiting:n2=1");
    cr_assert_eq(scenario_why("large").estimated_start_ms - scenario_now_ms(), INT64_C(61) * 60000);
}

Test(reservations, without_time_limits_room_is_reserved_where_least_must_be_freed)
{
    PLAY(RESERVING_ON, "node n1 cpu=4; node n2 cpu=4", "submit three cpu=3 @host=n1", "submit one @host=n2");
    PLAY("submit large cpu=4");
    EXPECT_RESERVED("large:waiting:n2=1");
}

Test(reservations, a_reservation_follows_the_order_and_outlasts_a_restart)
{
    PLAY(RESERVING_ON, "node n1 cpu=2", "submit small", "submit first cpu=2", "submit urgent cpu=2 priority=9");
    PLAY("restart", "end small");
    EXPECT_RUNNING("urgent=1");
    EXPECT_RESERVED("first:waiting:n1=1");
}

Test(reservations, a_gang_reserves_all_of_its_nodes_and_starts_over_when_one_is_lost)
{
    PLAY(RESERVING_ON, "node n1 cpu=2; node n2 cpu=2", "submit small count=2 @host<1",
         "submit gang gang cpu=2 count=2");
    EXPECT_RESERVED("gang:waiting:n1=1 gang:waiting:n2=1");
    PLAY("lose n2");
    EXPECT_RUNNING("small=1");
    cr_assert_eq(scenario_job("gang")->run->reserved[1], 0);
}

Test(reservations, a_reservation_ends_when_its_job_is_held_or_its_node_shrinks)
{
    PLAY(RESERVING_ON, "node n1 cpu=4", "submit small", "submit large cpu=4", "patch large held=1");
    EXPECT_RESERVED("");
    PLAY("patch large held=0", "submit next", "node n1 cpu=3");
    EXPECT_RUNNING("small=1 next=1");
}

Test(reservations, a_reservation_under_a_cap_keeps_the_users_small_tasks_back_and_nobody_elses)
{
    PLAY(RESERVING_ON, "queue default user.max.cpu=2", "node n1 cpu=9", "submit old", "submit large cpu=2");
    PLAY("submit small", "submit bobs user=bob");
    EXPECT_RUNNING("old=1 bobs=1");
    PLAY("end old");
    EXPECT_RUNNING("large=1 bobs=1");
}

Test(reservations, a_leaf_above_its_fair_share_reserves_nothing_while_a_poorer_one_waits)
{
    PLAY("queue default reserve_after=1m", "queue poor reserve_after=never", "node n1 cpu=4", "submit rich count=4");
    PLAY("submit more cpu=2", "submit poor queue=poor cpu=2", "wait 1h");
    EXPECT_RESERVED("");
    PLAY("cancel poor");
    EXPECT_RESERVED("more:waiting:n1=1");
}

Test(reservations, a_job_that_has_waited_two_days_gets_past_a_stream_of_higher_priorities)
{
    PLAY(RESERVING_ON, "node n1 cpu=2", "submit stream cpu=2 count=99 priority=1", "submit starved cpu=2");
    PLAY("end stream", "end stream", "end stream", "wait 48h");
    EXPECT_RUNNING("stream=1");
    for (int ends = 0; ends < 3 && job_live(scenario_job("starved")) == 0; ends++)
        PLAY("end stream");
    EXPECT_RUNNING("starved=1");
}

Test(reservations, a_task_backfills_if_it_ends_exactly_at_the_start_and_not_a_moment_later)
{
    PLAY(RESERVING_ON, "node n1 cpu=4", "submit old time_limit=10m grace=0", "submit large cpu=4");
    PLAY("submit exact time_limit=9m grace=1m", "wait 1ms", "submit late time_limit=9m grace=1m");
    EXPECT_RUNNING("old=1 exact=1");
}

Test(reservations, the_start_moves_up_when_a_task_ends_early)
{
    PLAY(RESERVING_ON, "node n1 cpu=3", "submit long time_limit=9h; submit short time_limit=1h", "submit large cpu=3");
    PLAY("end long", "submit medium time_limit=2h");
    EXPECT_RUNNING("short=1");
}

Test(reservations, backfill_opens_when_the_last_task_without_a_time_limit_ends)
{
    PLAY(RESERVING_ON, "node n1 cpu=3", "submit endless; submit timed time_limit=1h", "submit large cpu=3");
    PLAY("submit quick time_limit=1m");
    EXPECT_WHY("quick", "resources");
    PLAY("end endless");
    EXPECT_RUNNING("timed=1 quick=1");
}

Test(reservations, a_shortened_time_limit_lets_a_waiting_job_backfill)
{
    PLAY(RESERVING_ON, "node n1 cpu=2", "submit old time_limit=1h", "submit large cpu=2", "submit next time_limit=2h");
    PLAY("patch next time_limit=10m");
    EXPECT_RUNNING("old=1 next=1");
}

Test(reservations, a_short_task_backfills_under_a_max_as_it_does_on_a_node)
{
    PLAY(RESERVING_ON, "queue default max.cpu=3", "node n1 cpu=9", "submit old time_limit=1h", "submit large cpu=3");
    PLAY("submit long time_limit=2h", "submit short time_limit=1m");
    EXPECT_RUNNING("old=1 short=1");
}

Test(reservations, a_gang_backfills_like_a_single_task)
{
    PLAY(RESERVING_ON, "node n1 cpu=3", "submit old time_limit=1h", "submit large cpu=3");
    PLAY("submit gang gang count=2 time_limit=1m");
    EXPECT_RUNNING("old=1 gang=2");
}

Test(reservations, a_job_whose_own_tasks_fill_its_queues_max_idles_no_node)
{
    PLAY(RESERVING_ON, "queue lab max.gpu=8", "node n1 cpu=8 gpu=8; node n2 cpu=8 gpu=8");
    PLAY("submit sweep queue=lab gpu=8 count=9", "wait 49h", "submit other gpu=1");
    EXPECT_RUNNING("sweep=1 other=1");
    EXPECT_RESERVED("");
}

Test(reservations, a_job_that_fills_its_cap_keeps_its_place_and_leaves_the_reservation_to_other_users)
{
    PLAY(RESERVING_ON, "queue default policy=fifo user.max.cpu=2", "node n1 cpu=3");
    PLAY("submit sweep count=9", "submit behind", "end sweep.0");
    EXPECT_RUNNING("sweep=2");
    PLAY("submit bobs user=bob cpu=2");
    EXPECT_RESERVED("bobs:waiting:n1=1");
}

Test(reservations, a_fraction_backfills_on_the_gpu_that_the_reservation_will_not_need)
{
    PLAY(RESERVING_ON, "node n1 cpu=9 gpu=2", "submit short gpu=0.6 time_limit=1h",
         "submit long gpu=0.6 time_limit=9h");
    PLAY("submit whole gpu=1", "submit part gpu=0.3 time_limit=5h");
    EXPECT_RUNNING("short=1 long=1 part=1");
    cr_assert_eq(scenario_task("part", 0)->attempt->gpus, scenario_task("long", 0)->attempt->gpus);
}

Test(reservations, jobs_that_share_a_leaf_take_turns_at_backfill)
{
    PLAY("queue default between=jobs reserve_after=0", "node n1 cpu=6", "submit long cpu=2 time_limit=1h",
         "submit large cpu=6", "submit one count=4 time_limit=1m; submit two count=4 time_limit=1m");
    EXPECT_RUNNING("long=1 one=2 two=2");
}

Test(reservations, a_dry_run_that_evicts_does_not_move_a_reservations_start)
{
    PLAY("queue a min.cpu=1 reserve_after=0", "node n1", "submit j1 count=7 time_limit=10m", "submit j2 queue=a cpu=3",
         "queue root preempt_after=0", "submit j3 queue=a production time_limit=10s", "node n2 cpu=4", "node n2 cpu=6",
         "uncordon n1; submit j15 queue=a count=3 priority=1 production");
    EXPECT_WHY("j1", "resources");
}

Test(reservations, a_first_task_above_the_cap_is_not_starved_by_its_users_other_tasks)
{
    PLAY(RESERVING_ON, "queue lab user.factor=0.25", "node n1 cpu=4 gpu=1; node n2 cpu=8",
         "submit holder gpu=1 time_limit=1h", "submit first queue=lab gpu=1");
    PLAY("submit long queue=lab time_limit=1d", "submit short queue=lab time_limit=1m");
    EXPECT_RUNNING("holder=1 short=1");
    EXPECT_WHY("long", "user_limit");
    PLAY("end short.0", "end holder.0");
    EXPECT_ATTEMPTS("first", 0, "n1:live");
}

Test(reservations, younger_preemptions_under_the_same_max_do_not_end_an_older_reservation)
{
    PLAY(RESERVING_ON, "queue default max.cpu=4 preempt_after=0", "node n1 cpu=4; node n2 cpu=4");
    PLAY("submit low count=9", "submit large user=bob cpu=4");
    PLAY("submit first priority=1");
    EXPECT_STOPPING("low=1");
    cr_assert_eq(reservation_tasks(scenario_job("large"), RESERVATION_WAITING), 1);
    PLAY("obey", "end first", "submit second priority=1 cpu=2");
    EXPECT_STOPPING("low=1");
    cr_assert_eq(reservation_tasks(scenario_job("large"), RESERVATION_WAITING), 1);
    PLAY("obey", "end second", "end low");
    EXPECT_RUNNING("large=1");
}

Test(reservations, a_job_reserves_under_a_max_while_a_preemption_holds_room_there)
{
    PLAY(RESERVING_ON, "queue default max.cpu=4 preempt_after=0", "node n1 cpu=4; node n2 cpu=4");
    PLAY("submit low count=4 @host=n1", "submit urgent priority=1 @host=n1", "submit large user=bob cpu=4");
    EXPECT_RESERVED("urgent:preemption:n1=1 large:waiting:n2=1");
}

Test(reservations, jobs_that_evict_elsewhere_stop_taking_a_holders_room_under_a_max_once_it_is_overdue)
{
    PLAY("queue lab min.cpu=2 max.cpu=4 preempt_after=0 reserve_after=0", "queue default reserve_after=never");
    PLAY("node n1 cpu=4; node n2 cpu=4", "submit first queue=lab @host=n1", "submit others count=99");
    PLAY("submit large queue=lab cpu=4", "submit second queue=lab @host=n2", "obey");
    EXPECT_RUNNING("first=1 others=6 second=1");
    PLAY("wait 48h", "end second", "submit third queue=lab @host=n2");
    EXPECT_STOPPING("");
    EXPECT_WHY("third", "queue_max");
    PLAY("end first", "end others");
    cr_assert_eq(job_live(scenario_job("large")), 1);
}

Test(reservations, an_overdue_first_task_above_its_factor_keeps_its_user_from_preempting_for_other_resources)
{
    PLAY("queue root preempt_after=1m", "queue default min.cpu=20% min.memory=2048 user.factor=1.5", "queue other");
    PLAY("node n1 cpu=8", "submit running count=3", "submit large memory=4096", "submit web queue=other service");
    PLAY("wait 48h", "submit small", "node n2 cpu=2 memory=4096", "drain n1 deadline=0 in=2h", "wait 2h", "obey");
    cr_assert_eq(job_live(scenario_job("large")), 1);
}

Test(reservations, a_job_that_comes_before_the_holder_takes_its_place_until_the_holder_is_overdue)
{
    PLAY(RESERVING_ON, "node n1 cpu=2", "submit old", "submit large cpu=2", "submit later cpu=2");
    EXPECT_RESERVED("large:waiting:n1=1");
    PLAY("submit bobs user=bob cpu=2");
    EXPECT_RESERVED("bobs:waiting:n1=1");
    PLAY("cancel bobs", "wait 48h", "submit cys user=cy cpu=2");
    EXPECT_RESERVED("large:waiting:n1=1");
}

Test(reservations, a_large_job_takes_the_reservation_as_soon_as_it_is_overdue)
{
    PLAY(RESERVING_ON, "node n1 cpu=2", "submit old", "submit large cpu=2", "wait 47h", "submit bobs user=bob cpu=2");
    EXPECT_RESERVED("bobs:waiting:n1=1");
    PLAY("wait 1h");
    EXPECT_RESERVED("large:waiting:n1=1");
}

Test(reservations, a_backlog_of_overdue_jobs_leaves_most_turns_to_the_order)
{
    PLAY(RESERVING_ON, "node n1 cpu=1", "submit first time_limit=9d");
    for (int job = 0; job < 4; job++) {
        g_autofree char *line = g_strdup_printf("submit old%d time_limit=1d", job);
        PLAY(line);
    }
    PLAY("wait 5d", "end first", "wait 12h", "submit urgent priority=1 count=9 time_limit=1d", "wait 12h", "end old0");
    EXPECT_RUNNING("old1=1");
    PLAY("wait 12h", "end old1", "wait 12h", "end old2");
    EXPECT_RUNNING("urgent=1");
}

Test(reservations, among_light_users_the_least_work_reserves_first_but_only_while_past_use_counts)
{
    PLAY(RESERVING_ON, "node n1 cpu=4", "submit old count=3", "submit heavys cpu=2 time_limit=1m");
    PLAY("submit long user=bob cpu=2 time_limit=9h", "submit short user=cy cpu=4 time_limit=1h");
    EXPECT_RESERVED("short:waiting:n1=1");
    PLAY("queue root reserve_after=0 history=0");
    EXPECT_RESERVED("long:waiting:n1=1");
}
