#include "service/scheduler/reservation/light_users.h"

#include <math.h>

#include "service/scheduler/limits/guarantee.h"

/* Only the first so many in the order are compared. */
enum { USERS_MAX = 64 };

static struct order_entry *next_entry(struct sieve_cursor *cursor)
{
    const struct sieve_link *link = sieve_next(cursor);
    return link ? CONTAINER_OF(link, struct order_entry, links[PASS_RESERVE].link) : NULL;
}

static double share_of(const struct order_group *user)
{
    return user->queue->settings.policy == POLICY_FAIR ? user->entry.key.memory_share : user->entry.key.shares[0];
}

/* The dominant share of its next task or gang, times the expected run. */
static double work_of(const struct order *order, const struct job_class *job_class)
{
    const struct job_class_key *key = &job_class->key;
    int64_t run_ms = MIN(key->run_ms, key->time_limit_ms);
    double share = 0;
    BITS_EACH(kind, key->request->asked & order->kinds_present)
        share = MAX(share, (double)key->request->resources.amount[kind] / (double)order->capacity.amount[kind]);
    return run_ms == NEVER ? INFINITY : share * key->step * (double)run_ms;
}

static bool may_be_passed(const struct job_class *first)
{
    const struct queue *leaf = first->key.account->queue, *top = leaf;
    while (top->parent && top->parent->parent)
        top = top->parent;
    return first->key.sharing == SHARING_USERS && leaf->inherited.history_ms > 0 &&
           !guarantee_covers_next(job_class_first(first), top);
}

struct job_class *light_users_choose(struct order *order, struct job_class *first, order_probe *probe, void *context)
{
    if (!may_be_passed(first))
        return first;
    struct sieve_reader every = {.allowance = &(struct allowance){&order->cluster->work, UINT64_MAX}};
    struct sieve_cursor cursor = {&first->key.account->queue->order_group->active[PASS_RESERVE], &every};
    struct order_group *users[USERS_MAX];
    int count = 0;
    double total = 0;
    for (struct order_entry *entry; count < USERS_MAX && (entry = next_entry(&cursor)) && !entry->key.weightless;) {
        users[count] = (struct order_group *)entry;
        total += share_of(users[count++]);
    }

    struct job_class *best = first;
    /* The last is never light, even if rounding lifts the mean of equal shares. */
    for (int at = 0; at < count && share_of(users[at]) < MIN(total / count, share_of(users[count - 1])); at++) {
        struct sieve_cursor classes = {&users[at]->active[PASS_RESERVE], &every};
        struct job_class *next = (struct job_class *)next_entry(&classes);
        if (work_of(order, next) < work_of(order, best) && probe(order, next, context) == PROBE_YES)
            best = next;
    }
    order->cluster->work += 10 * (uint64_t)count;
    return best;
}
