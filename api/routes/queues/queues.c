/* The routes of queues. */
#include <string.h>

#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/handler/route.h"
#include "api/routes/queues/view.h"
#include "base/json/read.h"
#include "base/json/write.h"
#include "base/text.h"
#include "service/model/lifecycle/queues.h"

static bool list_queues(struct call *call)
{
    struct page page;
    if (!page_read(call, &page))
        return false;
    GTreeNode *entry = page_first_name(&page, call->model->queues);
    for (; entry && !page_is_full(&page); entry = g_tree_node_next(entry))
        page_add(&page, queue_view_json(call, g_tree_node_value(entry)), g_tree_node_key(entry));
    return page_finish(&page);
}

static bool get_queue(struct call *call)
{
    const struct queue *queue = lookup_queue(call);
    if (queue)
        call->answer = queue_view_json(call, queue);
    return queue != NULL;
}

/* Those after the user `after`, which may be NULL. False once the page is full. */
static bool add_users(struct page *page, const struct queue *queue, const char *after)
{
    g_autoptr(GPtrArray) accounts = queue_accounts_by_name(queue);
    for (guint at = 0; at < accounts->len; at++) {
        const struct account *account = accounts->pdata[at];
        bool is_active = account->live_tasks > 0 || account->ready_tasks > 0 || account->past.has_record;
        if (!is_active || g_strcmp0(account->user, after) <= 0)
            continue;
        if (page_is_full(page))
            return false;
        g_autofree char *cursor = g_strconcat(queue->path, ",", account->user, NULL);
        page_add(page, queue_view_user(page->call->model, account), cursor);
    }
    return true;
}

static bool list_users(struct call *call)
{
    struct page page;
    const struct queue *top = lookup_queue(call);
    if (!top || !page_read(call, &page))
        return false;
    const char *comma = page.after ? strchr(page.after, ',') : NULL;
    g_autofree char *first = comma ? g_strndup(page.after, (size_t)(comma - page.after)) : g_strdup("");
    for (GTreeNode *entry = g_tree_lower_bound(call->model->queues, first); entry; entry = g_tree_node_next(entry)) {
        const struct queue *queue = g_tree_node_value(entry);
        const char *after = comma && g_str_equal(queue->path, first) ? comma + 1 : NULL;
        if (queue_is_within(queue, top) && !add_users(&page, queue, after))
            break;
    }
    return page_finish(&page);
}

static bool set_queue(struct call *call, const cJSON *object)
{
    struct kinds_draft kinds = kinds_draft(call->model);
    __attribute__((cleanup(queue_settings_release))) struct queue_settings settings;
    const char *path = call->parameters[0];
    if (!queue_view_read(object, &kinds, &settings, call->error) ||
        !queue_check(call->model, path, &settings, &kinds.kinds, call->error))
        return false;
    kinds_adopt(call->model, &kinds);
    call->status = queue_find(call->model, path) ? 200 : 201;
    call->answer = queue_view_json(call, queue_put(call->model, path, &settings, call->error));
    return true;
}

static bool put_queue(struct call *call)
{
    return set_queue(call, call->body);
}

static void release_draft(gpointer pointer)
{
    struct queue_draft *draft = pointer;
    queue_settings_release(&draft->settings);
}

static bool add_draft(GArray *drafts, const cJSON *item, struct kinds_draft *kinds, struct error *error)
{
    struct queue_draft draft = {json_get_text(item, "path", NULL)};
    bool valid = queue_view_read(item, kinds, &draft.settings, error);
    g_array_append_val(drafts, draft);
    return valid && (draft.path || error_invalid(error, "path", "each queue needs a path, such as \"eng.ml\""));
}

static bool post_queues(struct call *call)
{
    if (!cJSON_IsArray(call->body) || cJSON_GetArraySize(call->body) > QUEUE_DRAFTS_MAX)
        return json_refuse(call->body, call->error, "an array of at most %d queues", QUEUE_DRAFTS_MAX);
    struct kinds_draft kinds = kinds_draft(call->model);
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct queue_draft));
    g_array_set_clear_func(list, release_draft);
    JSON_EACH(item, call->body)
        if (!add_draft(list, item, &kinds, call->error))
            return json_blame(call->body, item, call->error);
    const struct queue_draft *drafts = (void *)list->data;
    if (!queue_check_all(call->model, drafts, list->len, &kinds.kinds, call->error))
        return false;

    kinds_adopt(call->model, &kinds);
    for (guint index = 0; index < list->len; index++)
        queue_put(call->model, drafts[index].path, &drafts[index].settings, call->error);
    call->answer = json_object();
    cJSON *items = json_put(call->answer, "items", json_array());
    for (guint index = 0; index < list->len; index++)
        json_append(items, json_compact(queue_view_json(call, queue_find(call->model, drafts[index].path))));
    return true;
}

/* RFC 7386, except that a null stays: it reads as absent, but its key is still checked. */
static void merge(cJSON *target, const cJSON *patch)
{
    g_autoptr(GHashTable) members = g_hash_table_new(text_hash, g_str_equal);
    for (cJSON *member = target->child; member; member = member->next)
        g_hash_table_insert(members, member->string, member);
    JSON_EACH(change, patch) {
        cJSON *member = g_hash_table_lookup(members, change->string);
        g_hash_table_remove(members, change->string);
        if (cJSON_IsObject(member) && cJSON_IsObject(change)) {
            merge(member, change);
        } else {
            cJSON_Delete(cJSON_DetachItemViaPointer(target, member));
            json_append(target, cJSON_Duplicate(change, true));
        }
    }
}

static bool patch_queue(struct call *call)
{
    const struct queue *queue = lookup_queue(call);
    if (!queue)
        return false;
    if (!cJSON_IsObject(call->body))
        return json_refuse(call->body, call->error, "an object");
    g_autoptr(cJSON) view = queue_view_settings(call->model, queue);
    g_autoptr(GString) text = g_string_new(NULL);
    json_print(text, view);
    g_autoptr(cJSON) settings = json_parse_unbounded(text->str, text->len, call->error);
    if (!settings)
        return false;
    merge(settings, call->body);
    return set_queue(call, settings);
}

static bool delete_queue(struct call *call)
{
    struct queue *queue = lookup_queue(call);
    if (!queue || !query_refuse_body(call))
        return false;
    g_autoptr(cJSON) last_view = queue_view_json(call, queue);
    if (!queue_delete(call->model, queue, call->error))
        return false;
    call->answer = g_steal_pointer(&last_view);
    return true;
}

const struct route queue_routes[] = {
    {"GET", "/v1/queues", ROUTE_READERS, list_queues, "limit after", .is_costly = true},
    {"POST", "/v1/queues", ROUTE_ADMINS, post_queues},
    {"GET", "/v1/queues/{path}", ROUTE_READERS, get_queue},
    {"GET", "/v1/queues/{path}/users", ROUTE_READERS, list_users, "limit after", .is_costly = true},
    {"PUT", "/v1/queues/{path}", ROUTE_ADMINS, put_queue},
    {"PATCH", "/v1/queues/{path}", ROUTE_ADMINS, patch_queue},
    {"DELETE", "/v1/queues/{path}", ROUTE_ADMINS, delete_queue},
    {NULL},
};
