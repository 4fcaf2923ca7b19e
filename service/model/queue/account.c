#include "service/model/queue/account.h"

#include <assert.h>

#include "service/model/user/quota.h"

struct account *account_acquire(struct model *model, struct queue *queue, const char *user)
{
    struct account *account = g_hash_table_lookup(queue->accounts_by_user, user);
    if (!account) {
        account = g_new0(struct account, 1);
        account->queue = queue;
        account->user = g_strdup(user);
        account->weight = queue_settings_user_weight(&queue->settings, user);
        account->quota = quota_acquire(model, user);
        list_append(&account->quota->accounts, &account->of_user);
        list_init(&account->busy_jobs);
        list_append(&queue->accounts, &account->link);
        g_hash_table_insert(queue->accounts_by_user, account->user, account);
    }
    account->references++;
    return account;
}

void account_release(struct model *model, struct account *account)
{
    assert(account->references > 0);
    if (--account->references > 0)
        return;
    ANNOUNCE(model, account_removed, account);
    g_hash_table_remove(account->queue->accounts_by_user, account->user);
    list_remove(&account->link);
    list_remove(&account->of_user);
    queue_free_if_unused(model, account->queue);
    quota_release(model, account->quota);
    g_free(account->user);
    g_free(account);
}
