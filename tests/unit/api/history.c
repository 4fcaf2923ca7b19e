#include <criterion/criterion.h>

#include "api/events/history.h"
#include "service/model/record/record.h"

static struct model *model;
static struct history *history;

static void set_up(void)
{
    model = model_create(1000);
    history = history_create();
    history_restart(history, model, 10);
}

static void tear_down(void)
{
    history_destroy(history);
    model_destroy(model);
}

TestSuite(history, .timeout = 120, .init = set_up, .fini = tear_down);

/* A commit that deletes so many nodes, each of which is an event. */
static void note(uint64_t sequence, size_t count)
{
    g_autofree struct store_record *records = g_new(struct store_record, count);
    for (size_t i = 0; i < count; i++)
        records[i] = (struct store_record){record_kind_name(RECORD_NODE), {"n1", 2}};
    history_note(history, model, sequence, records, count);
}

/* How many events follow the id, or -1 if that is not known. */
static int64_t events_after(const char *id)
{
    history_cursor cursor;
    return history_seek(history, id, &cursor) ? (int64_t)(history_end(history) - cursor) : -1;
}

Test(history, an_id_leads_to_the_events_after_it)
{
    note(11, 3);
    note(12, 0);
    note(13, 1);
    history_publish(history);
    cr_assert_eq(events_after("10"), 4);
    cr_assert_eq(events_after("11-0"), 3);
    cr_assert_eq(events_after("11"), 1);
    cr_assert_eq(events_after("13-0"), 0);
}

Test(history, an_id_from_before_the_load_from_the_future_or_from_nowhere_leads_nowhere)
{
    const char *ids[] = {"9", "10-4", "11", "", "x", "10-", "-1", "10-1-1", "99999999999999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        cr_assert_eq(events_after(ids[i]), -1, "%s", ids[i]);
}

Test(history, a_commit_that_is_fenced_is_never_shown)
{
    note(11, 2);
    cr_assert_eq(events_after("10"), 0);
    history_restart(history, model, 10);
    note(11, 1);
    history_publish(history);
    cr_assert_eq(events_after("10"), 1);
}

Test(history, a_load_that_skips_commits_leaves_every_reader_behind)
{
    history_cursor cursor = history_end(history);
    history_restart(history, model, 10);
    cr_assert(history_contains(history, cursor));
    history_restart(history, model, 12);
    cr_assert_not(history_contains(history, cursor));
    cr_assert_eq(events_after("12"), 0);
}

Test(history, only_the_newest_events_are_kept)
{
    history_cursor cursor = history_end(history);
    note(11, HISTORY_EVENTS + 2);
    history_publish(history);
    cr_assert_not(history_contains(history, cursor));
    cr_assert_eq(events_after("11-0"), -1);
    cr_assert_eq(events_after("11-1"), HISTORY_EVENTS);
}
