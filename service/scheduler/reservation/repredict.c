#include "service/scheduler/reservation/repredict.h"

#include "service/model/task/prediction.h"
#include "service/scheduler/order/blocked.h"
#include "service/scheduler/order/classify.h"
#include "service/scheduler/reservation/holder.h"

/* To move the ends of so many attempts costs as much as to look at one job. */
enum { ATTEMPTS_PER_LOOK = 16 };

/* Returns the cost, in looks. */
static int64_t renew_running(struct order *order, struct job *job)
{
    struct cluster *cluster = order->cluster;
    int64_t run_ms = prediction_relied_on_ms(job);
    cluster->work += 20;
    if (run_ms == job->run->prediction.run_ms)
        return 1;
    job->run->prediction.run_ms = run_ms;
    LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job) {
        bool is_reserved = !list_is_empty(&attempt->node->reservations);
        node_table_refresh(&cluster->nodes, attempt->node, is_reserved ? NODE_GAINED : NODE_TIGHTENED);
        holders_note_node(cluster, attempt->node);
        cluster->work += 10;
    }
    holders_note_usage(cluster, job->account);
    blocked_wake_above(order, job->account);
    cluster->outlook_version++;
    return 1 + job_live(job) / ATTEMPTS_PER_LOOK;
}

void repredict_follow_job(struct order *order, struct job *job)
{
    if (job_live(job) == 0 || !job->account->queue->order_group)
        return;
    struct run_prediction *noted = &job->run->prediction;
    uint32_t fingerprint = prediction_fingerprint(job);
    if (!list_is_linked(&noted->link)) {
        struct reprediction *user = &order_group_of(job->account)->reprediction;
        list_append(&user->running_jobs, &noted->link);
        user->running_count++;
        noted->run_ms = prediction_relied_on_ms(job);
    } else if (fingerprint != noted->fingerprint) {
        renew_running(order, job);
    }
    noted->fingerprint = fingerprint;
}

static void pay(struct order *order, struct reprediction *user)
{
    if (user->waiting.left == 0 && user->running.left == 0)
        return;
    user->waiting.paid = REPREDICTED_PER_END;
    user->running.paid = MIN(user->running.paid + REPREDICTED_PER_END, REPREDICTED_PER_END);
    if (!list_is_linked(&user->link))
        list_append(&order->repredictions, &user->link);
}

void repredict_note_end(struct order *order, const struct attempt *attempt)
{
    struct job *job = attempt->task->job;
    /* A follower hears of a queue's deletion before the ends in the same commit. */
    if (!job->account->queue->order_group)
        return;
    struct reprediction *user = &order_group_of(job->account)->reprediction;
    if (job_live(job) == 0 && list_is_linked(&job->run->prediction.link)) {
        list_remove(&job->run->prediction.link);
        user->running_count--;
    }
    pay(order, user);
}

void repredict_note_habits(struct order *order, const struct quota *quota)
{
    LIST_EACH(struct account, account, &quota->accounts, of_user) {
        if (!account->order_group)
            continue;
        struct reprediction *user = &account->order_group->reprediction;
        user->waiting.left = user->running.left = UINT32_MAX;
        pay(order, user);
    }
}

static void renew_some_running(struct order *order, struct reprediction *user)
{
    struct reprediction_pass *pass = &user->running;
    for (pass->left = MIN(pass->left, user->running_count); pass->left > 0 && pass->paid > 0; pass->left--) {
        struct job_run *run = CONTAINER_OF(user->running_jobs.next, struct job_run, prediction.link);
        list_append(&user->running_jobs, &run->prediction.link);
        pass->paid -= renew_running(order, run->job);
    }
}

/* The array of the heap begins with about the oldest. A job that the heap moves past the cursor waits for another
 * pass. */
static void renew_some_waiting(struct order *order, struct reprediction *user, const struct heap *jobs)
{
    struct reprediction_pass *pass = &user->waiting;
    for (pass->left = MIN(pass->left, jobs->count); pass->left > 0 && pass->paid > 0; pass->left--, pass->paid--) {
        user->next_waiting %= jobs->count;
        struct job *job = CONTAINER_OF(jobs->links[user->next_waiting++], struct job, scheduling.by_age);
        bool is_stale = prediction_relied_on_ms(job) != job->scheduling.job_class->key.run_ms;
        if (is_stale)
            classify_job(order, job);
        order->cluster->work += is_stale ? 200 : 20;
    }
    if (pass->left == 0)
        user->next_waiting = 0;
}

bool repredict_next(struct order *order)
{
    /* While nothing waits, nothing reads the notes. */
    if (list_is_empty(&order->repredictions) || list_is_empty(&order->all_classes))
        return false;
    struct order_group *group = CONTAINER_OF(order->repredictions.next, struct order_group, reprediction.link);
    list_remove(&group->reprediction.link);
    renew_some_running(order, &group->reprediction);
    renew_some_waiting(order, &group->reprediction, &group->by_age);
    return true;
}
