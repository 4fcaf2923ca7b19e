#include "service/model/queue/queue.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "service/model/core/changes.h"
#include "service/model/core/kinds.h"

static const char *without_root(const char *path)
{
    return g_str_has_prefix(path, "root.") ? path + strlen("root.") : path;
}

static char *parent_path(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot ? g_strndup(path, (size_t)(dot - path)) : g_strdup("root");
}

struct queue *queue_find(const struct model *model, const char *path)
{
    struct queue *queue = g_hash_table_lookup(model->queues_by_path, without_root(path));
    return queue && !queue->deleted ? queue : NULL;
}

/* Works out `inherited` for the subtree. */
static void inherit(struct queue *queue)
{
    static char *everyone[] = {"*", NULL};
    queue->inherited = queue->settings.inheritable;
    fields_inherit(&QUEUE_FIELDS, QUEUE_INHERITABLE, &queue->inherited,
                   queue->parent ? &queue->parent->inherited : NULL);
    if (!queue->inherited.submitters)
        queue->inherited.submitters = everyone;
    LIST_EACH(struct queue, child, &queue->children, sibling)
        inherit(child);
}

struct queue *queue_intern(struct model *model, const char *path)
{
    struct queue *queue = g_hash_table_lookup(model->queues_by_path, path);
    if (queue)
        return queue;
    queue = g_new0(struct queue, 1);
    queue->path = g_strdup(path);
    queue->deleted = true;
    queue->settings = queue_settings_default();
    queue->accounts_by_user = g_hash_table_new(text_hash, g_str_equal);
    list_init(&queue->children);
    list_init(&queue->accounts);
    inherit(queue);
    g_hash_table_insert(model->queues_by_path, queue->path, queue);
    return queue;
}

void queue_free(gpointer pointer)
{
    struct queue *queue = pointer;
    queue_settings_release(&queue->settings);
    g_hash_table_unref(queue->accounts_by_user);
    g_clear_pointer(&queue->waiting_unoffered, g_tree_unref);
    g_free(queue->path);
    g_free(queue);
}

static void join_tree(struct model *model, struct queue *queue)
{
    if (queue != model->root) {
        g_autofree char *path = parent_path(queue->path);
        queue->parent = queue_intern(model, path);
        if (queue->parent->deleted)
            queue_configure(model, queue->parent, queue_settings_default());
        queue->depth = queue->parent->depth + 1;
        list_append(&queue->parent->children, &queue->sibling);
    }
    queue->deleted = false;
    g_tree_insert(model->queues, queue->path, queue);
}

void queue_configure(struct model *model, struct queue *queue, struct queue_settings settings)
{
    if (queue->deleted)
        join_tree(model, queue);
    queue_settings_release(&queue->settings);
    queue->settings = settings;
    int64_t history_ms = queue->inherited.history_ms;
    inherit(queue);
    model->half_lives_changed |= queue->inherited.history_ms != history_ms;
    LIST_EACH(struct account, account, &queue->accounts, link)
        account->weight = queue_settings_user_weight(&queue->settings, account->user);
    model->bounds_stale = true;
    kinds_request_review(model);
    ANNOUNCE(model, queue_changed, queue);
}

bool queue_is_built_in(const struct queue *queue)
{
    return strcmp(queue->path, "root") == 0 || strcmp(queue->path, "default") == 0;
}

void queue_free_if_unused(struct model *model, struct queue *queue)
{
    if (queue->deleted && list_is_empty(&queue->accounts) && !queue_is_built_in(queue))
        g_hash_table_remove(model->queues_by_path, queue->path);
}

/* A follower may hear of a deletion before it hears, in the same commit, that the queue's last jobs have ended. */
static void withdraw_totals(const struct queue *queue)
{
    for (struct queue *above = queue->parent; above; above = above->parent) {
        for (int holding = 0; holding < HOLDING_COUNT; holding++) {
            resources_add(&above->all.of[holding], &queue->all.of[holding], -1);
            resources_add(&above->production.of[holding], &queue->production.of[holding], -1);
        }
        for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
            above->waiting[kind] -= queue->waiting[kind];
        above->unfinished_jobs -= queue->unfinished_jobs;
        above->running_jobs -= queue->running_jobs;
        above->pending_tasks -= queue->pending_tasks;
        above->live_tasks -= queue->live_tasks;
    }
}

void queue_leave_tree(struct model *model, struct queue *queue)
{
    assert(queue->parent && list_is_empty(&queue->children));
    withdraw_totals(queue);
    g_tree_remove(model->queues, queue->path);
    list_remove(&queue->sibling);
    queue->deleted = true;
    queue->parent = NULL;
    queue->depth = 0;
    queue_settings_release(&queue->settings);
    queue->settings = queue_settings_default();
    inherit(queue);
    model->bounds_stale = true;
    kinds_request_review(model);
    queue_free_if_unused(model, queue);
}

bool queue_path_is_valid(const char *path, struct error *error)
{
    if (g_str_has_prefix(path, "root."))
        return error_invalid(error, "path", "a child of root cannot be named 'root'; choose another name");
    g_auto(GStrv) names = g_strsplit(path, ".", QUEUE_DEPTH_MAX + 1);
    guint depth = g_strv_length(names);
    if (depth > QUEUE_DEPTH_MAX)
        return error_invalid(error, "path", "queues nest at most %d deep; use a shorter path", QUEUE_DEPTH_MAX);
    bool valid = depth > 0;
    for (guint index = 0; index < depth; index++)
        valid &= text_is_name(names[index], QUEUE_NAME_MARKS);
    return valid || error_invalid(error, "path",
                                  "'%s' is not a queue's path: join names with dots, each of 1 to %d letters, digits "
                                  "and _ @ -",
                                  path, TEXT_NAME_MAX);
}

/* `drafted` is NULL, or the settings that the parent is about to get. */
static bool may_take_child(const struct model *model, const char *path, const struct queue_settings *drafted,
                           struct error *error)
{
    g_autofree char *above = parent_path(path);
    const struct queue *parent = queue_find(model, above);
    if (!parent && !drafted)
        return error_invalid(error, "path", "the parent queue '%s' does not exist; create it first", above);
    if (parent && queue_is_leaf(parent) && parent->unfinished_jobs > 0)
        return error_set(error, ERROR_CONFLICT,
                         "queue '%s' holds unfinished jobs, so it cannot have children; let them end, or cancel them",
                         above);
    const char *setting = queue_settings_leaf_only(drafted ? drafted : &parent->settings);
    return !setting ||
           error_set(error, ERROR_CONFLICT,
                     "the %s of queue '%s' is for a queue without children; unset it there first", setting, above);
}

bool queue_check(const struct model *model, const char *path, const struct queue_settings *settings,
                 const struct resource_kinds *kinds, struct error *error)
{
    const struct queue *queue = queue_find(model, path);
    path = without_root(path);
    return (queue || (queue_path_is_valid(path, error) && may_take_child(model, path, NULL, error))) &&
           queue_settings_check(settings, kinds, !queue || queue_is_leaf(queue), error);
}

/* `earlier` has the settings of the drafts before this one by path, and `parents` the paths above them. */
static bool check_draft(const struct model *model, const struct queue_draft *draft, GHashTable *earlier,
                        GHashTable *parents, const struct resource_kinds *kinds, struct error *error)
{
    const struct queue *queue = queue_find(model, draft->path);
    const char *path = without_root(draft->path);
    if (!g_hash_table_insert(earlier, (char *)path, (gpointer)&draft->settings))
        return error_invalid(error, "path", "queue '%s' is listed twice; keep one", path);
    char *above = parent_path(path);
    g_hash_table_add(parents, above);
    bool is_leaf = (!queue || queue_is_leaf(queue)) && !g_hash_table_contains(parents, path);
    return (queue || (queue_path_is_valid(path, error) &&
                      may_take_child(model, path, g_hash_table_lookup(earlier, above), error))) &&
           queue_settings_check(&draft->settings, kinds, is_leaf, error);
}

bool queue_check_all(const struct model *model, const struct queue_draft *drafts, size_t count,
                     const struct resource_kinds *kinds, struct error *error)
{
    g_autoptr(GHashTable) earlier = g_hash_table_new(text_hash, g_str_equal);
    g_autoptr(GHashTable) parents = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    for (size_t index = 0; index < count; index++)
        if (!check_draft(model, &drafts[index], earlier, parents, kinds, error))
            return error_within(error, "[%zu]", index);
    return true;
}

struct queue *queue_put(struct model *model, const char *path, const struct queue_settings *settings,
                        struct error *error)
{
    if (!queue_check(model, path, settings, &model->kinds, error))
        return NULL;
    struct queue *queue = queue_intern(model, without_root(path));
    queue_configure(model, queue, queue_settings_copy(settings));
    changes_note(model, RECORD_QUEUE, queue, &queue->stored);
    return queue;
}

bool queue_is_leaf(const struct queue *queue)
{
    return queue->parent && list_is_empty(&queue->children);
}

bool queue_is_within(const struct queue *queue, const struct queue *ancestor)
{
    while (queue && queue->depth > ancestor->depth)
        queue = queue->parent;
    return queue == ancestor;
}

const struct queue *queue_closed_by(const struct queue *queue)
{
    while (queue && !queue->settings.closed)
        queue = queue->parent;
    return queue;
}

static gint compare_users(gconstpointer one, gconstpointer other)
{
    return strcmp((*(struct account *const *)one)->user, (*(struct account *const *)other)->user);
}

GPtrArray *queue_accounts_by_name(const struct queue *queue)
{
    GPtrArray *accounts = g_ptr_array_new();
    LIST_EACH(struct account, account, &queue->accounts, link)
        g_ptr_array_add(accounts, account);
    g_ptr_array_sort(accounts, compare_users);
    return accounts;
}

wide_amount queue_demand(const struct queue *queue, unsigned kind)
{
    return queue->all.of[HOLDING_USED].amount[kind] + queue->waiting[kind];
}
