#include "service/model/task/usage.h"

#include <inttypes.h>
#include <string.h>

#include "service/model/core/changes.h"
#include "service/model/core/texts.h"

enum { TAG_QUEUE = 1, TAG_USER, TAG_DAY, TAG_AMOUNT };
enum { TAG_RESOURCE = 1, TAG_LOW, TAG_HIGH };
enum { DAY_PAST_ALL = 9999999 };
enum { LOW_BITS = 62, HIGH_MAX = 1 << 30 };

const char *const USAGE_FIELD_NAMES[] = {"queue", "user", "day", NULL};

/* A comma sorts before all that a name may hold. */
static char *key_of(const char *queue, const char *user, int64_t day)
{
    return g_strdup_printf("%s,%s,%07" PRId64, queue, user, day);
}

static void usage_free(gpointer pointer)
{
    struct usage *usage = pointer;
    g_free(usage->queue);
    g_free(usage->user);
    g_array_unref(usage->amounts);
    g_free(usage);
}

GTree *usage_totals_create(void)
{
    return texts_tree_create(g_free, usage_free);
}

static struct usage *intern(GTree *totals, const char *queue, const char *user, int64_t day)
{
    g_autofree char *key = key_of(queue, user, day);
    struct usage *usage = g_tree_lookup(totals, key);
    if (usage)
        return usage;
    usage = g_new(struct usage, 1);
    *usage =
        (struct usage){g_strdup(queue), g_strdup(user), day, g_array_new(FALSE, FALSE, sizeof(struct usage_amount))};
    g_tree_insert(totals, g_steal_pointer(&key), usage);
    return usage;
}

static void add(struct usage *usage, const char *resource, wide_amount amount_ms)
{
    guint at = 0;
    int order = 1;
    while (at < usage->amounts->len &&
           (order = strcmp(g_array_index(usage->amounts, struct usage_amount, at).resource, resource)) < 0)
        at++;
    if (order != 0) {
        struct usage_amount fresh = {0};
        g_strlcpy(fresh.resource, resource, sizeof fresh.resource);
        g_array_insert_val(usage->amounts, at, fresh);
    }
    g_array_index(usage->amounts, struct usage_amount, at).amount_ms += amount_ms;
}

static void add_attempt(struct usage *usage, const struct model *model, const struct attempt *attempt, int64_t held_ms)
{
    BITS_EACH(kind, attempt->request->asked)
        add(usage, model->kinds.name[kind], (wide_amount)attempt->request->resources.amount[kind] * held_ms);
}

static int64_t end_of_day_ms(int64_t at_ms)
{
    return (at_ms / USAGE_DAY_MS + 1) * USAGE_DAY_MS;
}

void usage_charge(struct model *model, const struct attempt *attempt)
{
    struct account *account = attempt->task->job->account;
    for (int64_t from_ms = attempt->assigned_at_ms, to_ms; from_ms < attempt->finished_at_ms; from_ms = to_ms) {
        to_ms = MIN(end_of_day_ms(from_ms), attempt->finished_at_ms);
        if (!account->usage || account->usage->day != from_ms / USAGE_DAY_MS)
            account->usage = intern(model->usage, account->queue->path, account->user, from_ms / USAGE_DAY_MS);
        add_attempt(account->usage, model, attempt, to_ms - from_ms);
        changes_note(model, RECORD_USAGE, account->usage, &account->usage->stored);
    }
}

struct usage_query {
    struct usage_question question;
    const struct model *model;
    GTree *rows;
    const char *last; /* the key of the last row, once there are as many as are wanted */
};

static bool tells_apart(const struct usage_query *report, enum usage_field field)
{
    return report->question.fields & 1U << field;
}

static const char *last_key(GTree *rows)
{
    GTreeNode *last = g_tree_node_first(rows);
    for (GTreeNode *next; (next = g_tree_node_next(last));)
        last = next;
    return g_tree_node_key(last);
}

/* NULL if the row is not wanted. It lasts until the next call. */
static struct usage *row_of(struct usage_query *report, const char *queue, const char *user, int64_t day)
{
    queue = tells_apart(report, USAGE_QUEUE) ? queue : "";
    user = tells_apart(report, USAGE_USER) ? user : "";
    day = tells_apart(report, USAGE_DAY) ? day : 0;
    g_autofree char *key = key_of(queue, user, day);
    if (g_strcmp0(key, report->question.after) <= 0 || (report->last && strcmp(key, report->last) > 0))
        return NULL;
    struct usage *row = g_tree_lookup(report->rows, key);
    if (row)
        return row;
    row = intern(report->rows, queue, user, day);
    if (report->last) {
        GTreeNode *before = g_tree_node_previous(g_tree_lookup_node(report->rows, report->last));
        g_tree_remove(report->rows, g_steal_pointer(&report->last));
        report->last = g_tree_node_key(before);
    } else if (g_tree_nnodes(report->rows) == report->question.most) {
        report->last = last_key(report->rows);
    }
    return row;
}

static bool share_a_row(const struct usage_query *report, const struct usage *one, const struct usage *other)
{
    return (!tells_apart(report, USAGE_DAY) || one->day == other->day) &&
           (!tells_apart(report, USAGE_USER) || strcmp(one->user, other->user) == 0) &&
           (!tells_apart(report, USAGE_QUEUE) || strcmp(one->queue, other->queue) == 0);
}

static bool counts(const struct usage_question *question, const char *queue, const char *user)
{
    return (!question->queues || g_strv_contains(question->queues, queue)) &&
           (!question->users || g_strv_contains(question->users, user));
}

/* The first total from `entry` on that the question covers, or NULL. Totals are kept for good, so it leaps over the
 * days outside the span: a queue's user costs two searches, however long their history. */
static GTreeNode *next_covered(const struct usage_query *report, GTreeNode *entry)
{
    const struct usage_question *question = &report->question;
    while (entry) {
        const struct usage *usage = g_tree_node_value(entry);
        bool is_past = usage->day >= question->end_day || !counts(question, usage->queue, usage->user);
        if (!is_past && usage->day >= question->first_day)
            break;
        g_autofree char *key = key_of(usage->queue, usage->user, is_past ? DAY_PAST_ALL : question->first_day - 1);
        entry = g_tree_upper_bound(report->model->usage, key);
    }
    return entry;
}

/* Where the rows come in the order of the totals, only those that the wanted rows need are read. */
static void report_stored(struct usage_query *report)
{
    const struct usage_question *question = &report->question;
    bool is_in_order = (question->fields & (question->fields + 1)) == 0;
    GTreeNode *entry = g_tree_lower_bound(report->model->usage, is_in_order && question->after ? question->after : "");
    const struct usage *previous = NULL;
    struct usage *row = NULL;
    for (; (entry = next_covered(report, entry)); entry = g_tree_node_next(entry)) {
        const struct usage *usage = g_tree_node_value(entry);
        if (!previous || !share_a_row(report, previous, usage))
            row = row_of(report, usage->queue, usage->user, usage->day);
        previous = usage;
        if (!row && is_in_order && report->last)
            return;
        for (guint index = 0; row && index < usage->amounts->len; index++) {
            const struct usage_amount *amount = &g_array_index(usage->amounts, struct usage_amount, index);
            add(row, amount->resource, amount->amount_ms);
        }
    }
}

static void report_live(struct usage_query *report, const struct account *account)
{
    int64_t end_ms = MIN(report->model->now_ms, report->question.end_day * USAGE_DAY_MS), row_day = -1;
    bool by_day = tells_apart(report, USAGE_DAY);
    struct usage *row = NULL;
    LIST_EACH(struct job_run, run, &account->busy_jobs, busy) {
        LIST_EACH(struct attempt, attempt, &run->attempts, of_job) {
            int64_t from_ms = MAX(attempt->assigned_at_ms, report->question.first_day * USAGE_DAY_MS);
            for (int64_t to_ms; from_ms < end_ms; from_ms = to_ms) {
                to_ms = by_day ? MIN(end_of_day_ms(from_ms), end_ms) : end_ms;
                int64_t day = by_day ? from_ms / USAGE_DAY_MS : 0;
                if (day != row_day)
                    row = row_of(report, account->queue->path, account->user, day);
                row_day = day;
                if (row)
                    add_attempt(row, report->model, attempt, to_ms - from_ms);
            }
        }
    }
}

GTree *usage_report(const struct model *model, struct usage_question question)
{
    question.end_day = MIN(question.end_day, TIME_MAX_MS / USAGE_DAY_MS + 1);
    struct usage_query report = {question, model, usage_totals_create()};
    report_stored(&report);
    for (GTreeNode *entry = g_tree_node_first(model->queues); entry; entry = g_tree_node_next(entry))
        LIST_EACH(struct account, account, &((struct queue *)g_tree_node_value(entry))->accounts, link)
            if (counts(&question, account->queue->path, account->user))
                report_live(&report, account);
    return report.rows;
}

static void write_key(GString *out, const void *object)
{
    const struct usage *usage = object;
    g_autofree char *key = key_of(usage->queue, usage->user, usage->day);
    g_string_append(out, key);
}

static void encode(GString *out, const void *object)
{
    const struct usage *usage = object;
    codec_put_text(out, TAG_QUEUE, usage->queue);
    codec_put_text(out, TAG_USER, usage->user);
    codec_put_number(out, TAG_DAY, usage->day);
    for (guint index = 0; index < usage->amounts->len; index++) {
        const struct usage_amount *amount = &g_array_index(usage->amounts, struct usage_amount, index);
        size_t begun = codec_begin(out, TAG_AMOUNT);
        codec_put_text(out, TAG_RESOURCE, amount->resource);
        codec_put_number(out, TAG_LOW, (int64_t)(amount->amount_ms & ((INT64_C(1) << LOW_BITS) - 1)));
        codec_put_unless(out, TAG_HIGH, (int64_t)(amount->amount_ms >> LOW_BITS), 0);
        codec_end(out, begun);
    }
}

static void take_amount(struct codec_reader *outer, struct usage *usage)
{
    const char *resource = "";
    int64_t low = 0, high = 0;
    struct codec_reader field = codec_read(outer->bytes);
    while (codec_next(&field)) {
        if (field.tag == TAG_RESOURCE)
            resource = codec_text(&field);
        else if (field.tag == TAG_LOW)
            low = codec_number(&field, 0, INT64_MAX);
        else if (field.tag == TAG_HIGH)
            high = codec_number(&field, 0, HIGH_MAX);
    }
    outer->damaged |= field.damaged;
    add(usage, resource, ((wide_amount)high << LOW_BITS) + low);
}

static bool apply(struct model *model, const char *key G_GNUC_UNUSED, struct bytes value)
{
    const char *queue = NULL, *user = NULL;
    int64_t day = 0;
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_QUEUE)
            queue = codec_text(&field);
        else if (field.tag == TAG_USER)
            user = codec_text(&field);
        else if (field.tag == TAG_DAY)
            day = codec_number(&field, 0, TIME_MAX_MS / USAGE_DAY_MS);
    }
    if (field.damaged || !queue || !user)
        return false;
    struct usage *usage = intern(model->usage, queue, user, day);
    g_array_set_size(usage->amounts, 0);
    for (field = codec_read(value); codec_next(&field);)
        if (field.tag == TAG_AMOUNT)
            take_amount(&field, usage);
    return !field.damaged;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    record_visit_tree(model->usage, visit, context);
}

const struct record_type USAGE_RECORD = {"usage", write_key, encode, apply, NULL, each};
