/* Which notices jobs make, and when each is tried. */
#include <criterion/criterion.h>

#include "service/model/job/notify.h"
#include "service/model/lifecycle/heartbeat.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/lifecycle/tasks.h"
#include "service/model/model.h"
#include "service/model/record/record.h"
#include "service/model/task/attempt.h"

static struct model *model, *follower;
static struct hook *hook;
static struct node *node;
static const struct retention KEEP_ALL = {NEVER, UINT64_MAX};

static void begin(void)
{
    model = model_create(1000);
    follower = model_create(1000);
    model_lead(model, 1);
    hook = hook_put(model, "chat", &(struct hook_settings){"http://unused"});
    node = heartbeat_apply(model, &(struct heartbeat){"n1", &(struct resources){{8000}}, .sequence = -1}, 60000);
}

static void end(void)
{
    model_destroy(model);
    model_destroy(follower);
}

TestSuite(notices, .init = begin, .fini = end, .timeout = 120);

static void follow(void *context G_GNUC_UNUSED, const struct record *record)
{
    struct error error;
    cr_assert(record_apply(follower, record, &error), "%s", error.message);
}

static void commit(void)
{
    changes_take(model, follow, NULL);
    cr_assert_eq(g_hash_table_size(follower->notices), g_hash_table_size(model->notices));
    cr_assert_eq(g_tree_nnodes(follower->hooks), g_tree_nnodes(model->hooks));
    cr_assert_eq(changes_count(follower), 0);
}

static struct job_spec spec_with(const char *on)
{
    static const char *entries[] = {"chat", NULL, "", NULL};
    entries[NOTIFY_ITEM_ON] = on;
    return (struct job_spec){queue_find(model, "default"),
                             "ann",
                             {{1000}},
                             .settings = job_settings_default(),
                             .details = {.name = "job", .notify = entries}};
}

static void end_attempt(struct attempt *attempt, int exit_code)
{
    attempt_end(model, attempt, &(struct task_status){REASON_EXITED, exit_code});
}

static void settle(const struct notice *notice, enum delivery_outcome outcome)
{
    g_autofree char *id = g_strdup(notice->id);
    notice_settle(model, id, &(struct delivery_result){outcome, .failure = "no"});
}

/* Delivers all that is due, and checks the states that it told of. */
static void expect_told(const char *states)
{
    commit();
    g_autoptr(GString) told = g_string_new(NULL);
    for (const struct notice *notice; (notice = notice_take(model, hook)); settle(notice, DELIVERY_DONE)) {
        struct notify_facts facts;
        cr_assert(notify_facts_decode(notice->facts, &facts));
        g_string_append_printf(told, "%s%s", told->len ? " " : "", JOB_STATE_NAMES[facts.state]);
    }
    cr_expect_str_eq(told->str, states, "told \"%s\", not \"%s\"", told->str, states);
    commit();
}

Test(notices, each_word_asks_for_its_own_events)
{
    static const char *const told[][4] = {[NOTIFY_END] = {"succeeded", "failed", "cancelled", "cancelled"},
                                          [NOTIFY_FAILURE] = {"", "failed", "", "cancelled"},
                                          [NOTIFY_SUCCESS] = {"succeeded", "", "", ""},
                                          [NOTIFY_START] = {"running", "running", "", ""}};
    for (int on = NOTIFY_END; on <= NOTIFY_START; on++) {
        struct job_spec spec = spec_with(NOTIFY_ON_NAMES[on]);
        for (int exit_code = 0; exit_code <= 1; exit_code++) {
            end_attempt(task_place(model, job_submit(model, &spec), node, 0), exit_code);
            expect_told(told[on][exit_code]);
        }
        struct job *cancelled = job_submit(model, &spec);
        job_cancel(model, cancelled);
        expect_told(told[on][2]);
        spec.after = &(struct dependency){.job = cancelled->id, .on = ON_SUCCESS};
        spec.after_count = 1;
        job_submit(model, &spec);
        expect_told(told[on][3]);
    }
}

Test(notices, a_job_of_many_tasks_tells_each_receiver_once_of_its_start_and_once_of_its_end)
{
    struct job_spec spec = spec_with("end");
    spec.settings.count = 2;
    spec.details.notify =
        (const char *[]){"chat", "start", "", "chat", "end", "", "chat", "failure", "", "gone", "end", "", NULL};
    struct job *job = job_submit(model, &spec);
    struct attempt *first = task_place(model, job, node, 0);
    expect_told("running");
    end_attempt(first, 1);
    struct attempt *second = task_place(model, job, node, 0);
    expect_told("");
    end_attempt(second, 0);
    expect_told("failed");
}

Test(notices, a_cancelled_service_ends_when_its_last_task_has_stopped)
{
    struct job_spec spec = spec_with("end");
    spec.settings.kind = JOB_SERVICE;
    spec.service = service_settings_default();
    struct job *job = job_submit(model, &spec);
    end_attempt(task_place(model, job, node, 0), 1);
    model_set_time(model, model->now_ms + 600000);
    struct attempt *attempt = task_place(model, job, node, 0);
    job_cancel(model, job);
    expect_told("");
    end_attempt(attempt, 0);
    expect_told("cancelled");
}

static void add_notices(int count)
{
    while (count-- > 0)
        notify_test(model, hook, "ann", NULL);
}

/* Has every try of that many seconds end so, and returns how many there were. */
static int tries_within(int seconds, enum delivery_outcome outcome)
{
    int tries = 0;
    for (; seconds > 0; seconds--) {
        for (const struct notice *notice; (notice = notice_take(model, hook)); tries++)
            settle(notice, outcome);
        model_set_time(model, model->now_ms + 1000);
        model_advance(model, &KEEP_ALL, SIZE_MAX);
    }
    return tries;
}

Test(notices, an_outage_costs_a_few_tries_whatever_the_backlog_and_then_all_are_sent)
{
    add_notices(1000);
    cr_expect_eq(tries_within(32, DELIVERY_AWAY), 6);
    cr_expect_eq(tries_within(300, DELIVERY_FAILED), 10);
    cr_expect_eq(tries_within(30, DELIVERY_DONE), 1000);
}

Test(notices, only_a_few_are_under_way_and_one_that_is_refused_holds_up_no_other)
{
    add_notices(1);
    cr_expect_eq(tries_within(100, DELIVERY_REFUSED), 7);
    add_notices(NOTICE_TAKEN_MAX + 1);
    const struct notice *taken[NOTICE_TAKEN_MAX];
    for (int index = 0; index < NOTICE_TAKEN_MAX; index++)
        cr_assert((taken[index] = notice_take(model, hook)));
    cr_expect_null(notice_take(model, hook));
    for (int index = 0; index < NOTICE_TAKEN_MAX; index++)
        settle(taken[index], DELIVERY_UNTRIED);
    cr_expect_eq(tries_within(1, DELIVERY_DONE), NOTICE_TAKEN_MAX + 1);
    cr_expect_eq(tries_within(3600, DELIVERY_REFUSED), NOTICE_REFUSALS_MAX - 7);
    cr_expect(hook->by_age.count == 0 && hook->history.dropped == 1);
}

/* Delivers that many, and checks whose they were, by initials. */
static void expect_turns(struct model *sender, const char *initials)
{
    for (const char *initial = initials; *initial; initial++) {
        const struct notice *notice = notice_take(sender, hook_find(sender, "chat"));
        struct notify_facts facts;
        cr_assert(notice && notify_facts_decode(notice->facts, &facts));
        cr_expect_eq(facts.user[0], *initial, "at %td of %s", initial - initials, initials);
        g_autofree char *id = g_strdup(notice->id);
        notice_settle(sender, id, &(struct delivery_result){DELIVERY_DONE});
    }
}

Test(notices, users_take_turns_at_a_hook_also_under_the_next_leader)
{
    add_notices(100);
    expect_turns(model, "aaaaa");
    model_set_time(model, model->now_ms + 1);
    for (int count = 0; count < 3; count++)
        notify_test(model, hook, "bob", NULL);
    expect_turns(model, "aab");
    commit();
    model_lead(follower, 2);
    expect_turns(follower, "ababaa");
}

Test(notices, a_notice_is_dropped_after_a_day)
{
    add_notices(1);
    cr_expect_eq(model_next_due_ms(model, &KEEP_ALL), model->now_ms + NOTICE_LIFETIME_MS);
    tries_within(NOTICE_LIFETIME_MS / 1000 - 1, DELIVERY_DEFERRED);
    cr_expect_eq(hook->by_age.count, 1);
    tries_within(1, DELIVERY_DEFERRED);
    commit();
    cr_expect(hook->by_age.count == 0 && hook_find(follower, "chat")->history.dropped == 1);
}

Test(notices, a_backlog_is_bounded_and_goes_with_its_hook_in_small_commits)
{
    enum { COMMIT_RECORDS = 2000 };
    add_notices(NOTICE_BACKLOG_MAX);
    model_set_time(model, model->now_ms + 1);
    add_notices(2);
    cr_expect(hook->by_age.count == NOTICE_BACKLOG_MAX && hook->history.dropped == 2);
    for (int count = 0; count <= NOTICE_USERS_ROOM; count++)
        notify_test(model, hook, "bob", NULL);
    cr_expect(hook->by_age.count == NOTICE_BACKLOG_MAX + NOTICE_USERS_ROOM && hook->history.dropped == 3);
    hook_delete(model, hook);
    cr_expect(!hook_find(model, "chat") && !notice_take(model, hook));
    for (commit(); model_next_due_ms(model, &KEEP_ALL) <= model->now_ms; commit()) {
        model_advance(model, &KEEP_ALL, COMMIT_RECORDS);
        cr_assert_leq(changes_count(model), COMMIT_RECORDS);
    }
    cr_expect(g_hash_table_size(model->notices) == 0 && g_tree_nnodes(model->hooks) == 0);
}
