#include "service/model/notice/notice.h"

#include <string.h>

#include "service/model/core/changes.h"

enum { TAG_HOOK = 1, TAG_AT, TAG_FACTS, TAG_USER, TAG_TURN };

enum { BACKOFF_FIRST_MS = 1000, PAUSE_MOST_MS = 30000, BACKOFF_MOST_MS = 600000 };

/* What one user has waiting for one hook. */
struct notice_line {
    uint32_t count;
    int64_t last_turn;
    char user[];
};

static bool made_before(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct notice, by_age)->at_ms < CONTAINER_OF(other, struct notice, by_age)->at_ms;
}

static bool due_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct notice *first = CONTAINER_OF(one, struct notice, by_due);
    const struct notice *second = CONTAINER_OF(other, struct notice, by_due);
    if (first->due_at_ms != second->due_at_ms)
        return first->due_at_ms < second->due_at_ms;
    return first->turn != second->turn ? first->turn < second->turn : first->at_ms < second->at_ms;
}

static struct notice *first_due(const struct hook *hook)
{
    const struct heap_link *first = heap_first(&hook->by_due);
    return first ? CONTAINER_OF(first, struct notice, by_due) : NULL;
}

static struct notice_line *ensure_line(struct hook *hook, const char *user)
{
    struct notice_line *line = g_hash_table_lookup(hook->lines, user);
    if (line)
        return line;
    size_t user_size = strlen(user) + 1;
    line = g_malloc0(sizeof *line + user_size);
    memcpy(line->user, user, user_size);
    g_hash_table_insert(hook->lines, line->user, line);
    return line;
}

/* After the user's last, but not before the turn that the hook has reached. Just after a load, only its first notice
 * tells that. */
static int64_t next_turn(const struct hook *hook, const struct notice_line *line)
{
    int64_t reached = MAX(hook->turn, first_due(hook) ? first_due(hook)->turn : 0);
    return MAX(line->last_turn, reached) + 1;
}

/* A copy of `draft`, with its facts. */
static struct notice *keep(struct model *model, const char *id, const struct notice *draft)
{
    struct hook *hook = draft->hook;
    size_t id_size = strlen(id) + 1;
    struct notice *notice = g_malloc(sizeof *notice + id_size + draft->facts.length);
    *notice = *draft;
    memcpy(notice->id, id, id_size);
    notice->facts.data = notice->id + id_size;
    if (draft->facts.length > 0)
        memcpy(notice->id + id_size, draft->facts.data, draft->facts.length);
    notice->line->count++;
    notice->line->last_turn = MAX(notice->line->last_turn, notice->turn);
    g_hash_table_insert(model->notices, notice->id, notice);
    heap_place(&hook->by_age, &notice->by_age, made_before);
    heap_place(&hook->by_due, &notice->by_due, due_before);
    return notice;
}

static void erase(struct model *model, const char *key)
{
    struct notice *notice = g_hash_table_lookup(model->notices, key);
    if (!notice)
        return;
    struct hook *hook = notice->hook;
    heap_remove(&hook->by_age, &notice->by_age, made_before);
    heap_remove(&hook->by_due, &notice->by_due, due_before);
    hook->turn = MAX(hook->turn, notice->turn);
    if (--notice->line->count == 0)
        g_hash_table_remove(hook->lines, notice->line->user);
    g_hash_table_remove(model->notices, key);
    hook_collect(model, hook);
}

static void delete_notice(struct model *model, struct notice *notice)
{
    changes_note_deletion(model, RECORD_NOTICE, notice, &notice->stored);
    erase(model, notice->id);
}

static void drop(struct model *model, struct notice *notice)
{
    if (!hook_is_deleted(notice->hook)) {
        notice->hook->history.dropped++;
        hook_changed(model, notice->hook);
    }
    delete_notice(model, notice);
}

static void note_failure(struct model *model, struct hook *hook, const char *failure)
{
    hook->history.failed_at_ms = model->now_ms;
    g_free(hook->history.failure);
    hook->history.failure = g_strdup(failure);
    hook_changed(model, hook);
}

void notice_add(struct model *model, struct hook *hook, const char *id, const char *user, struct bytes facts)
{
    if (g_hash_table_contains(model->notices, id))
        return;
    struct notice_line *line = ensure_line(hook, user);
    if (hook->by_age.count >= NOTICE_BACKLOG_MAX && line->count >= NOTICE_USERS_ROOM) {
        hook->history.dropped++;
        note_failure(model, hook, "its backlog is full, so new notices are dropped");
        return;
    }
    struct notice *notice = keep(model, id, &(struct notice){hook, model->now_ms, facts, line, next_turn(hook, line)});
    changes_note(model, RECORD_NOTICE, notice, &notice->stored);
}

static struct notice *oldest(const struct hook *hook)
{
    const struct heap_link *first = heap_first(&hook->by_age);
    return first ? CONTAINER_OF(first, struct notice, by_age) : NULL;
}

int64_t notice_oldest_ms(const struct hook *hook)
{
    return oldest(hook) ? oldest(hook)->at_ms : 0;
}

bool notice_is_due(const struct model *model, const struct hook *hook)
{
    const struct notice *first = first_due(hook);
    uint32_t taken = hook->by_age.count - hook->by_due.count;
    return first && !hook_is_deleted(hook) && taken < (hook->failures > 0 ? 1 : NOTICE_TAKEN_MAX) &&
           MAX(first->due_at_ms, hook->paused_until_ms) <= model->now_ms;
}

const struct notice *notice_take(struct model *model, struct hook *hook)
{
    if (!notice_is_due(model, hook))
        return NULL;
    struct notice *notice = first_due(hook);
    heap_remove(&hook->by_due, &notice->by_due, due_before);
    return notice;
}

/* Counts one more failure. */
static int64_t next_backoff_ms(uint32_t *failures, int64_t most_ms)
{
    enum { DOUBLINGS_MAX = 20 };
    int64_t backoff_ms = (int64_t)BACKOFF_FIRST_MS << MIN(*failures, DOUBLINGS_MAX);
    ++*failures;
    return MIN(backoff_ms, most_ms);
}

/* Deliveries that were under way together fail together, and count as one. */
static void pause_hook(const struct model *model, struct hook *hook, int64_t retry_after_ms)
{
    if (hook->paused_until_ms <= model->now_ms)
        hook->paused_until_ms = model->now_ms + next_backoff_ms(&hook->failures, PAUSE_MOST_MS);
    hook->paused_until_ms = MAX(hook->paused_until_ms, model->now_ms + MIN(retry_after_ms, BACKOFF_MOST_MS));
}

static void settle_failure(struct model *model, struct notice *notice, const struct delivery_result *result)
{
    enum delivery_outcome outcome = result->outcome;
    note_failure(model, notice->hook, result->failure);
    if (outcome == DELIVERY_AWAY || outcome == DELIVERY_FAILED)
        pause_hook(model, notice->hook, result->retry_after_ms);
    if (outcome != DELIVERY_AWAY)
        notice->due_at_ms = model->now_ms + next_backoff_ms(&notice->failures, BACKOFF_MOST_MS);
    if (outcome == DELIVERY_BARRED || (outcome == DELIVERY_REFUSED && notice->failures >= NOTICE_REFUSALS_MAX))
        drop(model, notice);
    else
        heap_place(&notice->hook->by_due, &notice->by_due, due_before);
}

void notice_settle(struct model *model, const char *id, const struct delivery_result *result)
{
    struct notice *notice = g_hash_table_lookup(model->notices, id);
    if (!notice)
        return;
    struct hook *hook = notice->hook;
    if (result->outcome == DELIVERY_UNTRIED || hook_is_deleted(hook)) {
        heap_place(&hook->by_due, &notice->by_due, due_before);
    } else if (result->outcome == DELIVERY_DONE) {
        hook->failures = 0;
        hook->history.delivered++;
        hook->history.delivered_at_ms = model->now_ms;
        hook_changed(model, hook);
        delete_notice(model, notice);
    } else {
        settle_failure(model, notice, result);
    }
}

static int64_t expiry_ms(const struct model *model, const struct notice *notice)
{
    return hook_is_deleted(notice->hook) ? model->now_ms : notice->at_ms + NOTICE_LIFETIME_MS;
}

static struct notice *first_to_expire(const struct model *model)
{
    struct notice *first = NULL;
    GTreeNode *entry = g_hash_table_size(model->notices) > 0 ? g_tree_node_first(model->hooks) : NULL;
    for (; entry; entry = g_tree_node_next(entry)) {
        struct notice *notice = oldest(g_tree_node_value(entry));
        if (notice && (!first || expiry_ms(model, notice) < expiry_ms(model, first)))
            first = notice;
    }
    return first;
}

int64_t notice_next_expiry_ms(const struct model *model)
{
    const struct notice *first = first_to_expire(model);
    return first ? expiry_ms(model, first) : NEVER;
}

void notice_expire(struct model *model, size_t most_changes)
{
    for (struct notice *first; (first = first_to_expire(model)) && expiry_ms(model, first) <= model->now_ms &&
                               changes_count(model) < most_changes;)
        drop(model, first);
}

static void write_key(GString *out, const void *object)
{
    g_string_append(out, ((const struct notice *)object)->id);
}

static void encode(GString *out, const void *object)
{
    const struct notice *notice = object;
    codec_put_text(out, TAG_HOOK, notice->hook->name);
    codec_put_number(out, TAG_AT, notice->at_ms);
    codec_put_bytes(out, TAG_FACTS, notice->facts.data, notice->facts.length);
    codec_put_text(out, TAG_USER, notice->line->user);
    codec_put_number(out, TAG_TURN, notice->turn);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    const char *hook = NULL, *user = "";
    struct notice draft = {0};
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_HOOK)
            hook = codec_text(&field);
        else if (field.tag == TAG_AT)
            draft.at_ms = record_time(&field);
        else if (field.tag == TAG_FACTS)
            draft.facts = field.bytes;
        else if (field.tag == TAG_USER)
            user = codec_text(&field);
        else if (field.tag == TAG_TURN)
            draft.turn = codec_number(&field, 0, INT64_MAX / 2);
    }
    if (field.damaged || !hook)
        return false;
    erase(model, key);
    draft.hook = hook_intern(model, hook);
    draft.line = ensure_line(draft.hook, user);
    keep(model, key, &draft);
    return true;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    GHashTableIter iterator;
    gpointer notice;
    for (g_hash_table_iter_init(&iterator, model->notices); g_hash_table_iter_next(&iterator, NULL, &notice);)
        visit(context, notice);
}

static bool is_small(const void *object)
{
    return ((const struct notice *)object)->facts.length < RECORD_UNIT_BYTES / 2;
}

const struct record_type NOTICE_RECORD = {"notices", write_key, encode, apply, erase, each, is_small};
