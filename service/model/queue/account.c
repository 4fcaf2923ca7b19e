#include <string.h>

#include "service/model/transitions.h"

double account_weight(const struct queue *queue, const char *user)
{
    const struct user_limit *limit = &queue->settings.user_limit;
    for (size_t index = 0; index < limit->weights.count; index++)
        if (strcmp(limit->weights.items[index].user, user) == 0)
            return limit->weights.items[index].weight;
    return 1;
}

struct account *account_acquire(struct model *model, struct queue *queue, const char *user)
{
    struct account *account = g_hash_table_lookup(queue->accounts_by_user, user);
    if (!account) {
        account = g_new0(struct account, 1);
        account->queue = queue;
        account->user = g_strdup(user);
        account->weight = account_weight(queue, user);
        account->quota = quota_acquire(model, user);
        list_init(&account->busy_jobs);
        list_append(&queue->accounts, &account->link);
        g_hash_table_insert(queue->accounts_by_user, account->user, account);
    }
    account->references++;
    return account;
}

void account_release(struct model *model, struct account *account)
{
    if (--account->references > 0)
        return;
    ANNOUNCE(model, account_removed, account);
    g_hash_table_remove(account->queue->accounts_by_user, account->user);
    list_remove(&account->link);
    queue_forget_if_unused(model, account->queue);
    quota_release(model, account->quota);
    g_free(account->user);
    g_free(account);
}
