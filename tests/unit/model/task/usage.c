#include "service/model/task/usage.h"

#include <inttypes.h>

#include "unit/scenario.h"

SCENARIO_SUITE(usage);

enum { BY_QUEUE = 1 << USAGE_QUEUE, BY_USER = 1 << USAGE_USER, BY_DAY = 1 << USAGE_DAY, HOUR_MS = 3600000 };

#define FIRST_DAY (WORLD_EPOCH_MS / USAGE_DAY_MS + 1)

/* "QUEUE/USER: cpu=2000" for each total, in the model's units times hours. Days count from FIRST_DAY. */
static char *answer(struct usage_question question)
{
    question.first_day += FIRST_DAY;
    question.end_day += FIRST_DAY;
    question.most = INT_MAX;
    g_autoptr(GTree) rows = usage_report(scenario->follower.model, question);
    GString *text = g_string_new(NULL);
    for (GTreeNode *row = g_tree_node_first(rows); row; row = g_tree_node_next(row)) {
        const struct usage *usage = g_tree_node_value(row);
        g_string_append_printf(text, "%s/%s: ", usage->queue, usage->user);
        for (guint index = 0; index < usage->amounts->len; index++) {
            const struct usage_amount *amount = &g_array_index(usage->amounts, struct usage_amount, index);
            g_string_append_printf(text, "%s=%" PRId64 " ", amount->resource, (int64_t)(amount->amount_ms / HOUR_MS));
        }
    }
    return g_strchomp(g_string_free(text, FALSE));
}

static char *report(int64_t first_day, int64_t end_day, unsigned fields)
{
    return answer((struct usage_question){first_day, end_day, fields});
}

static void begin_at_hour(int hour)
{
    world_set_time(scenario, FIRST_DAY * USAGE_DAY_MS + (int64_t)hour * HOUR_MS);
}

Test(usage, an_attempt_is_split_at_midnight_alike_while_it_runs_and_once_it_has_ended)
{
    begin_at_hour(22);
    PLAY("node n1 cpu=8", "submit a", "wait 27h");
    for (int pass = 0; pass < 2; pass++) {
        SCENARIO_EXPECT(report(0, 9, BY_DAY), "/: cpu=2000 /: cpu=24000 /: cpu=1000");
        SCENARIO_EXPECT(report(1, 2, 0), "/: cpu=24000");
        SCENARIO_EXPECT(report(3, 9, 0), "");
        PLAY(pass == 0 ? "end a" : "wait 0");
    }
}

Test(usage, totals_are_grouped_and_outlast_their_jobs_and_queues)
{
    begin_at_hour(0);
    PLAY("node n1 cpu=8 fpga=2", "queue lab", "submit a queue=lab fpga=2; submit b user=bob count=2; submit c",
         "wait 1h", "end a exit=1; end b.0", "retain time=0", "delete-queue lab", "restart", "wait 1h");
    SCENARIO_EXPECT(report(0, 1, BY_QUEUE | BY_USER),
                    "default/ann: cpu=2000 default/bob: cpu=3000 lab/ann: cpu=1000 fpga=2");
    SCENARIO_EXPECT(report(0, 1, BY_USER), "/ann: cpu=3000 fpga=2 /bob: cpu=3000");
    SCENARIO_EXPECT(report(0, 1, BY_QUEUE), "default/: cpu=5000 lab/: cpu=1000 fpga=2");
}

Test(usage, a_question_covers_only_its_days_queues_and_users)
{
    const char *const lab[] = {"lab", NULL}, *const people[] = {"zoe", "bob", "absent", NULL};
    begin_at_hour(0);
    PLAY("node n1 cpu=8", "queue lab", "submit a; submit b user=bob; submit c queue=lab", "wait 49h",
         "end b; submit d queue=lab user=zoe", "wait 48h");
    for (int pass = 0; pass < 2; pass++) {
        SCENARIO_EXPECT(report(2, 3, BY_USER), "/ann: cpu=48000 /bob: cpu=1000 /zoe: cpu=23000");
        SCENARIO_EXPECT(report(3, 4, BY_USER), "/ann: cpu=48000 /zoe: cpu=24000");
        SCENARIO_EXPECT(answer((struct usage_question){1, 3, BY_USER, .queues = lab}),
                        "/ann: cpu=48000 /zoe: cpu=23000");
        SCENARIO_EXPECT(answer((struct usage_question){1, 3, BY_DAY, .users = people}), "/: cpu=24000 /: cpu=24000");
        SCENARIO_EXPECT(answer((struct usage_question){0, 2, 0, .queues = lab, .users = people}), "");
        PLAY(pass == 0 ? "end a; end c; end d" : "wait 0");
    }
}

Test(usage, a_total_past_64_bits_is_stored_exactly)
{
    begin_at_hour(0);
    for (int round = 0; round < 120; round++) {
        g_autofree char *line = g_strdup_printf("node n%d cpu=1 memory=1073741824", round);
        PLAY(line);
    }
    PLAY("submit a count=120 memory=1073741824", "wait 24h", "end a", "restart");
    SCENARIO_EXPECT(report(0, 1, 0), "/: cpu=2880000 memory=3092376453120");
}

static char *keys_in_pages(unsigned fields, int most)
{
    GString *text = g_string_new(NULL);
    g_autofree char *after = NULL;
    for (int count = 1; count > 0;) {
        g_autoptr(GTree) rows =
            usage_report(scenario->follower.model, (struct usage_question){0, INT64_MAX, fields, after, most});
        count = g_tree_nnodes(rows);
        cr_assert_leq(count, most);
        for (GTreeNode *row = g_tree_node_first(rows); row; row = g_tree_node_next(row)) {
            const struct usage *usage = g_tree_node_value(row);
            g_free(after);
            after = g_strdup(g_tree_node_key(row));
            g_string_append_printf(text, "%s=%" PRId64 " ", after,
                                   (int64_t)g_array_index(usage->amounts, struct usage_amount, 0).amount_ms);
        }
    }
    return g_string_free(text, FALSE);
}

Test(usage, pages_of_any_size_hold_the_same_totals_however_they_are_grouped)
{
    PLAY("node n1 cpu=8", "queue lab; queue lab2", "submit a queue=lab user=zoe; submit b queue=lab2 user=ann count=2",
         "wait 30h", "submit c user=bob; submit d queue=lab user=ann; end b.0", "wait 30h", "end a; end c", "wait 1h");
    for (unsigned fields = 0; fields <= (BY_QUEUE | BY_USER | BY_DAY); fields++) {
        g_autofree char *whole = keys_in_pages(fields, INT_MAX);
        for (int most = 1; most <= 3; most++)
            SCENARIO_EXPECT(keys_in_pages(fields, most), whole);
    }
}
