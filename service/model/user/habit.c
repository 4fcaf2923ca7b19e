#include "service/model/user/habit.h"

#include <string.h>

#include "service/model/core/changes.h"
#include "service/model/core/texts.h"

enum {
    TAG_NAME = 1,
    TAG_SIZE,
    TAG_LIMIT,
    TAG_ARRAY,
    TAG_MEAN,
    TAG_RUN,
    TAG_COUNT,
    TAG_NUMBER,
    TAG_LEARNED_AT,
    TAG_OVERRUN,
    TAG_OVERRUN_UNTIL,
};

static void habits_free(gpointer pointer)
{
    struct habits *habits = pointer;
    g_ptr_array_unref(habits->latest_first);
    g_free(habits);
}

GTree *habits_tree_create(void)
{
    return texts_tree_create(NULL, habits_free);
}

static struct habit *habit_at(const struct habits *habits, guint at)
{
    return habits->latest_first->pdata[at];
}

static bool learned_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct habits *first = CONTAINER_OF(one, struct habits, by_age);
    const struct habits *second = CONTAINER_OF(other, struct habits, by_age);
    int64_t first_ms = habit_at(first, 0)->learned_at_ms, second_ms = habit_at(second, 0)->learned_at_ms;
    return first_ms != second_ms ? first_ms < second_ms : strcmp(first->quota->user, second->quota->user) < 0;
}

static struct habits *intern(struct model *model, const char *user)
{
    struct habits *habits = g_tree_lookup(model->habits, user);
    if (habits)
        return habits;
    habits = g_new0(struct habits, 1);
    habits->latest_first = g_ptr_array_new_with_free_func(g_free);
    habits->quota = quota_acquire(model, user);
    habits->quota->habits = habits;
    g_tree_insert(model->habits, habits->quota->user, habits);
    return habits;
}

static void insert(struct model *model, struct habit *habit)
{
    struct habits *habits = habit->habits;
    guint at = 0;
    while (at < habits->latest_first->len && habit_at(habits, at)->number > habit->number)
        at++;
    g_ptr_array_insert(habits->latest_first, (gint)at, habit);
    heap_place(&model->habits_by_age, &habits->by_age, learned_before);
}

/* The user goes with their last habit. */
static void discard(struct model *model, struct habits *habits, guint at)
{
    struct quota *quota = habits->quota;
    heap_remove(&model->habits_by_age, &habits->by_age, learned_before);
    g_ptr_array_remove_index(habits->latest_first, at);
    ANNOUNCE(model, habits_changed, quota);
    if (habits->latest_first->len > 0) {
        heap_place(&model->habits_by_age, &habits->by_age, learned_before);
        return;
    }
    quota->habits = NULL;
    g_tree_remove(model->habits, quota->user);
    quota_release(model, quota);
}

static void forget_oldest_user(struct model *model)
{
    struct habits *habits = CONTAINER_OF(heap_first(&model->habits_by_age), struct habits, by_age);
    for (guint at = habits->latest_first->len; at-- > 0;) {
        changes_note_deletion(model, RECORD_HABIT, habit_at(habits, at), &habit_at(habits, at)->stored);
        discard(model, habits, at);
    }
}

/* Takes the habit out of its user's, or else one that can become it. */
static struct habit *take(struct habits *habits, const struct habit_key *key)
{
    bool is_taken[HABITS_OF_USER_MAX] = {0};
    for (guint at = 0; at < habits->latest_first->len; at++) {
        if (memcmp(&habit_at(habits, at)->key, key, sizeof *key) == 0)
            return g_ptr_array_steal_index(habits->latest_first, at);
        is_taken[habit_at(habits, at)->slot] = true;
    }
    if (habits->latest_first->len == HABITS_OF_USER_MAX) {
        struct habit *oldest = g_ptr_array_steal_index(habits->latest_first, HABITS_OF_USER_MAX - 1);
        oldest->count = 0;
        return oldest;
    }
    struct habit *habit = g_new0(struct habit, 1);
    habit->habits = habits;
    while (is_taken[habit->slot])
        habit->slot++;
    return habit;
}

struct habit *habit_renew(struct model *model, struct quota *quota, const struct habit_key *key)
{
    if (!quota->habits && model->habits_by_age.count >= HABIT_USERS_MAX)
        forget_oldest_user(model);
    struct habit latest = quota->habits ? *habit_at(quota->habits, 0) : (struct habit){0};
    struct habit *habit = take(quota->habits ? quota->habits : intern(model, quota->user), key);
    habit->key = *key;
    habit->number = latest.number + 1;
    habit->learned_at_ms = model->now_ms;
    habit->overrun = latest.overrun;
    insert(model, habit);
    changes_note(model, RECORD_HABIT, habit, &habit->stored);
    return habit;
}

/* "USER:SLOT". A user's name has no colon. */
static void write_key(GString *out, const void *object)
{
    const struct habit *habit = object;
    g_string_append_printf(out, "%s:%u", habit->habits->quota->user, habit->slot);
}

/* Returns the user, or NULL. */
static char *read_key(const char *key, uint32_t *slot)
{
    const char *colon = strchr(key, ':');
    guint64 number;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, HABITS_OF_USER_MAX - 1, &number, NULL))
        return NULL;
    *slot = (uint32_t)number;
    return g_strndup(key, (gsize)(colon - key));
}

static void encode(GString *out, const void *object)
{
    const struct habit *habit = object;
    codec_put_number(out, TAG_NAME, habit->key.name);
    codec_put_number(out, TAG_SIZE, habit->key.size);
    codec_put_unless(out, TAG_LIMIT, habit->key.limit_ms, NEVER);
    codec_put_unless(out, TAG_ARRAY, (int64_t)habit->key.array, 0);
    codec_put_number(out, TAG_MEAN, habit->mean_ms);
    codec_put_number(out, TAG_RUN, habit->run_ms);
    codec_put_number(out, TAG_COUNT, habit->count);
    codec_put_number(out, TAG_NUMBER, habit->number);
    codec_put_number(out, TAG_LEARNED_AT, habit->learned_at_ms);
    codec_put_unless(out, TAG_OVERRUN, habit->overrun.run_ms, 0);
    codec_put_unless(out, TAG_OVERRUN_UNTIL, habit->overrun.counts_until_ms, 0);
}

static void decode_field(struct codec_reader *field, struct habit *habit)
{
    if (field->tag == TAG_NAME)
        habit->key.name = (uint32_t)codec_number(field, 0, UINT32_MAX);
    else if (field->tag == TAG_SIZE)
        habit->key.size = (uint32_t)codec_number(field, 0, UINT32_MAX);
    else if (field->tag == TAG_LIMIT)
        habit->key.limit_ms = record_duration(field);
    else if (field->tag == TAG_ARRAY)
        habit->key.array = (uint64_t)field->number;
    else if (field->tag == TAG_MEAN)
        habit->mean_ms = record_time(field);
    else if (field->tag == TAG_RUN)
        habit->run_ms = record_time(field);
    else if (field->tag == TAG_COUNT)
        habit->count = codec_number(field, 1, INT64_MAX / 2);
    else if (field->tag == TAG_NUMBER)
        habit->number = codec_number(field, 1, INT64_MAX / 2);
    else if (field->tag == TAG_LEARNED_AT)
        habit->learned_at_ms = record_time(field);
    else if (field->tag == TAG_OVERRUN)
        habit->overrun.run_ms = record_time(field);
    else if (field->tag == TAG_OVERRUN_UNTIL)
        habit->overrun.counts_until_ms = record_deadline(field);
}

/* Where the slot's habit is among the user's, or their count. */
static guint find_slot(const struct habits *habits, uint32_t slot)
{
    guint at = 0;
    while (at < habits->latest_first->len && habit_at(habits, at)->slot != slot)
        at++;
    return at;
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct habit read = {.key.limit_ms = NEVER};
    g_autofree char *user = read_key(key, &read.slot);
    struct codec_reader field = codec_read(value);
    while (codec_next(&field))
        decode_field(&field, &read);
    if (!user || field.damaged || read.mean_ms == 0 || read.run_ms == 0 || read.count == 0 || read.number == 0)
        return false;
    read.habits = intern(model, user);
    guint at = find_slot(read.habits, read.slot);
    if (at < read.habits->latest_first->len)
        g_ptr_array_remove_index(read.habits->latest_first, at);
    insert(model, g_memdup2(&read, sizeof read));
    ANNOUNCE(model, habits_changed, read.habits->quota);
    return true;
}

static void erase(struct model *model, const char *key)
{
    uint32_t slot;
    g_autofree char *user = read_key(key, &slot);
    struct habits *habits = user ? g_tree_lookup(model->habits, user) : NULL;
    if (habits && find_slot(habits, slot) < habits->latest_first->len)
        discard(model, habits, find_slot(habits, slot));
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    for (GTreeNode *entry = g_tree_node_first(model->habits); entry; entry = g_tree_node_next(entry)) {
        const struct habits *habits = g_tree_node_value(entry);
        for (guint at = 0; at < habits->latest_first->len; at++)
            visit(context, habit_at(habits, at));
    }
}

static bool is_small(const void *object G_GNUC_UNUSED)
{
    return true;
}

const struct record_type HABIT_RECORD = {"habits", write_key, encode, apply, erase, each, is_small};
