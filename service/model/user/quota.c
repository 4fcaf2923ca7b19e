#include "service/model/user/quota.h"

#include <assert.h>
#include <string.h>

int64_t quota_text_bytes(const char *text)
{
    enum { FRAME_BYTES = 3 }; /* a tag, a length and a NUL */
    return text ? (int64_t)strlen(text) + FRAME_BYTES : 0;
}

struct quota *quota_acquire(struct model *model, const char *user)
{
    struct quota *quota = g_hash_table_lookup(model->quotas, user);
    if (!quota) {
        quota = g_new0(struct quota, 1);
        quota->user = g_strdup(user);
        list_init(&quota->accounts);
        g_hash_table_insert(model->quotas, quota->user, quota);
    }
    quota->references++;
    return quota;
}

void quota_release(struct model *model, struct quota *quota)
{
    assert(quota->references > 0);
    if (--quota->references == 0)
        g_hash_table_remove(model->quotas, quota->user);
}

void quota_free(gpointer pointer)
{
    struct quota *quota = pointer;
    list_remove(&quota->over_limit);
    heap_release(&quota->ended_jobs);
    heap_release(&quota->idempotency_records);
    g_clear_pointer(&quota->uploads, g_hash_table_unref);
    g_clear_pointer(&quota->jobs_by_name, g_tree_unref);
    g_free(quota->user);
    g_free(quota);
}

static bool is_over_limit(const struct quota *quota)
{
    return quota->ended_jobs.count > 0 && quota->active_bytes + quota->ended_bytes > quota->limit_bytes;
}

int64_t quota_active_bytes(const struct model *model, const char *user)
{
    const struct quota *quota = g_hash_table_lookup(model->quotas, user);
    return quota ? quota->active_bytes : 0;
}

void quota_enforce(struct model *model, const char *user, int64_t limit_bytes)
{
    struct quota *quota = g_hash_table_lookup(model->quotas, user);
    if (!quota)
        return;
    quota->limit_bytes = limit_bytes;
    list_remove(&quota->over_limit);
    if (is_over_limit(quota))
        list_append(&model->over_quota, &quota->over_limit);
}

void quota_enforce_again(struct model *model, const struct quota *quota)
{
    if (quota->limit_bytes > 0)
        quota_enforce(model, quota->user, quota->limit_bytes);
}

void quota_recheck(struct quota *quota)
{
    assert(quota->active_bytes >= 0 && quota->ended_bytes >= 0);
    if (!is_over_limit(quota))
        list_remove(&quota->over_limit);
}

const struct quota *quota_first_over_limit(const struct model *model)
{
    return list_is_empty(&model->over_quota) ? NULL : CONTAINER_OF(model->over_quota.next, struct quota, over_limit);
}
