#include "api/request/node_notices.h"

#include "base/clock.h"
#include "base/json/write.h"
#include "base/text.h"

struct node_notices {
    struct timers *timers;
    struct long_polls *long_polls;
    GHashTable *by_node; /* its name to an array of struct node_notice */
};

struct node_notice {
    struct node_notices *notices;
    char *node;
    const char *list;
    cJSON *json;
    struct timer expiry;
};

struct node_notices *node_notices_create(struct timers *timers, struct long_polls *long_polls)
{
    struct node_notices *notices = g_new(struct node_notices, 1);
    *notices = (struct node_notices){
        timers, long_polls, g_hash_table_new_full(text_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref)};
    return notices;
}

void node_notices_destroy(struct node_notices *notices)
{
    if (notices)
        g_hash_table_destroy(notices->by_node);
    g_free(notices);
}

static void free_notice(void *pointer)
{
    struct node_notice *notice = pointer;
    timers_cancel(notice->notices->timers, &notice->expiry);
    cJSON_Delete(notice->json);
    g_free(notice->node);
    g_free(notice);
}

static void expire(struct timer *timer)
{
    struct node_notice *notice = CONTAINER_OF(timer, struct node_notice, expiry);
    GPtrArray *waiting = g_hash_table_lookup(notice->notices->by_node, notice->node);
    if (waiting->len == 1)
        g_hash_table_remove(notice->notices->by_node, notice->node);
    else
        g_ptr_array_remove(waiting, notice);
}

void node_notices_add(struct node_notices *notices, const char *node, const char *list, cJSON *notice,
                      int64_t lifetime_ms)
{
    GPtrArray *waiting = g_hash_table_lookup(notices->by_node, node);
    if (!waiting) {
        waiting = g_ptr_array_new_with_free_func(free_notice);
        g_hash_table_insert(notices->by_node, g_strdup(node), waiting);
    }
    struct node_notice *added = g_new(struct node_notice, 1);
    *added = (struct node_notice){notices, g_strdup(node), list, notice, {.fire = expire}};
    g_ptr_array_add(waiting, added);
    timers_set(notices->timers, &added->expiry, clock_monotonic_ms() + lifetime_ms);

    long_polls_notify(notices->long_polls, long_poll_key_of_node(node));
    long_polls_check(notices->long_polls);
}

bool node_notices_wait_for(const struct node_notices *notices, const char *node)
{
    return g_hash_table_size(notices->by_node) > 0 && g_hash_table_contains(notices->by_node, node);
}

void node_notices_take(struct node_notices *notices, const char *node, cJSON *answer)
{
    GPtrArray *waiting = g_hash_table_lookup(notices->by_node, node);
    for (unsigned i = 0; waiting && i < waiting->len; i++) {
        struct node_notice *notice = waiting->pdata[i];
        cJSON *list = cJSON_GetObjectItemCaseSensitive(answer, notice->list);
        json_append(list ? list : json_put(answer, notice->list, json_array()), g_steal_pointer(&notice->json));
    }
    g_hash_table_remove(notices->by_node, node);
}
