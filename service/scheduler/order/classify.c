#include "service/scheduler/order/classify.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "service/model/job/index.h"
#include "service/model/task/prediction.h"
#include "service/model/task/reservation.h"
#include "service/model/task/suspect.h"
#include "service/scheduler/cluster/topology.h"
#include "service/scheduler/order/backfill_order.h"
#include "service/scheduler/order/blocked.h"

enum { JOBS_RESETTLED_A_STEP = 256 };

static guint hash_key(gconstpointer pointer)
{
    return hash_words(pointer, sizeof(struct job_class_key));
}

static gboolean keys_equal(gconstpointer one, gconstpointer other)
{
    return memcmp(one, other, sizeof(struct job_class_key)) == 0;
}

static bool reviewed_before(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct job, scheduling.by_review)->scheduling.review_at_ms <
           CONTAINER_OF(other, struct job, scheduling.by_review)->scheduling.review_at_ms;
}

void classify_init(struct order *order)
{
    order->classes = g_hash_table_new(hash_key, keys_equal);
    list_init(&order->all_classes);
    list_init(&order->spread_classes);
}

void classify_release(struct order *order)
{
    g_hash_table_unref(order->classes);
    heap_release(&order->reviews);
}

/* Whether the time has come; if not, the job is reviewed then. */
static bool has_come(const struct model *model, int64_t since_ms, int64_t duration_ms, int64_t *review_at_ms)
{
    if (duration_ms == NEVER)
        return false;
    if (since_ms + duration_ms > model->now_ms)
        *review_at_ms = MIN(*review_at_ms, since_ms + duration_ms);
    return since_ms + duration_ms <= model->now_ms;
}

static enum sharing sharing_of(const struct class_settings *settings)
{
    if (settings->policy == POLICY_FIFO)
        return SHARING_NONE;
    return settings->share_between == SHARE_BETWEEN_USERS ? SHARING_USERS : SHARING_JOBS;
}

static struct job_class_key key_of(const struct model *model, struct job *job, const struct failures *failures,
                                   int64_t *review_at_ms)
{
    const struct class_settings *settings = &job->account->queue->order_group->settings;
    *review_at_ms = suspect_next_lapse_ms(model, job);
    has_come(model, failures->excluded_until_ms, 0, review_at_ms);
    bool alone = failures->nodes || suspect_any_is_bad(job) ||
                 (request_relates_tasks(job->request) && job_live(job) > 0) || topology_binds_by_success(job) ||
                 (job->run && !list_is_empty(&job->run->reservations));
    return (struct job_class_key){
        .account = job->account,
        .request = job->request,
        .only = alone ? job : NULL,
        .time_limit_ms = job->settings.time_limit_ms,
        .run_ms = prediction_relied_on_ms(job),
        .kill_grace_ms = job->settings.kill_grace_ms,
        .step = job_step(job),
        .tier = job->settings.tier,
        .sharing = sharing_of(settings),
        .is_running = job->is_running,
        .displaced = job_is_displaced(job),
        .may_preempt = has_come(model, job->ready_since_ms, settings->preempt_after_ms, review_at_ms),
        .may_reserve = has_come(model, job->ready_since_ms, settings->reserve_after_ms, review_at_ms),
    };
}

static void renew_key(struct order *order, struct job_class *job_class)
{
    const struct job *first = job_class_first(job_class);
    const struct account *account = job_class->key.account;
    job_class->entry.key.priority = first->scheduling.priority;
    job_class->entry.key.oldest = first->id.counter;
    if (job_class->key.sharing == SHARING_JOBS)
        share_key_measure(&job_class->entry.key, account->queue->settings.policy, &job_class->key.request->resources,
                          first->scheduling.share, job_class->key.request->asked, &order->capacity, account->weight);
    order_reposition(&job_class->entry);
    backfill_order_place(order, job_class);
}

static struct job_class *open_class(struct order *order, const struct job_class_key *key)
{
    struct order_group *leaf = key->account->queue->order_group;
    struct job_class *job_class = g_new0(struct job_class, 1);
    job_class->entry.is_class = true;
    job_class->entry.parent = key->sharing == SHARING_USERS ? order_group_of(key->account) : leaf;
    job_class->key = *key;
    job_class->tags = corner_tags_of_request(key->request);
    job_class->cache = candidates_acquire(key->request);
    g_hash_table_insert(order->classes, &job_class->key, job_class);
    list_append(&leaf->classes, &job_class->in_leaf);
    list_append(&order->all_classes, &job_class->in_all);
    if (key->only && request_relates_tasks(key->request))
        list_append(&order->spread_classes, &job_class->in_spread);
    order_count_class(key->account, key->request, 1);
    return job_class;
}

static void close_class(struct order *order, struct job_class *job_class)
{
    assert(job_class->jobs.count == 0);
    blocked_forget(job_class);
    backfill_order_remove(job_class);
    for (enum order_pass pass = 0; pass < PASS_COUNT; pass++)
        order_deactivate(&job_class->entry, pass);
    order_count_class(job_class->key.account, job_class->key.request, -1);
    g_hash_table_remove(order->classes, &job_class->key);
    list_remove(&job_class->in_leaf);
    list_remove(&job_class->in_all);
    list_remove(&job_class->in_spread);
    candidates_release(order->cluster->model, job_class->own_cache);
    candidates_release(order->cluster->model, job_class->user_cache);
    candidates_release(order->cluster->model, job_class->cache);
    failures_release(&job_class->failures);
    heap_release(&job_class->jobs);
    g_free(job_class);
}

static void leave(struct order *order, struct job *job, struct job_class *job_class)
{
    heap_remove(&job_class->jobs, &job->scheduling.in_class, job_class_goes_before);
    if (job_class->jobs.count == 0)
        close_class(order, job_class);
    else
        renew_key(order, job_class);
}

static void remove_job(struct order *order, struct job *job)
{
    if (!job->scheduling.job_class)
        return;
    leave(order, job, g_steal_pointer(&job->scheduling.job_class));
    heap_remove(&order->reviews, &job->scheduling.by_review, reviewed_before);
    order_count_job(job, false);
}

static void set_review(struct order *order, struct job *job, int64_t review_at_ms)
{
    if (review_at_ms == NEVER) {
        heap_remove(&order->reviews, &job->scheduling.by_review, reviewed_before);
    } else if (review_at_ms != job->scheduling.review_at_ms || !heap_holds(&job->scheduling.by_review)) {
        job->scheduling.review_at_ms = review_at_ms;
        heap_place(&order->reviews, &job->scheduling.by_review, reviewed_before);
    }
}

static void add_job(struct order *order, struct job *job)
{
    int64_t review_at_ms;
    struct failures failures = failures_find(job);
    struct job_class_key key = key_of(order->cluster->model, job, &failures, &review_at_ms);
    set_review(order, job, review_at_ms);

    struct job_class *old = job->scheduling.job_class, *job_class = old;
    if (!old || !keys_equal(&old->key, &key))
        job_class = g_hash_table_lookup(order->classes, &key);
    bool is_new = !job_class;
    if (is_new)
        job_class = open_class(order, &key); /* before the old one closes, so that their cache survives */
    if (!old)
        order_count_job(job, true);
    else if (old != job_class)
        leave(order, job, old);

    /* The jobs of a class ask for the same, so their shares are in proportion to their live tasks. */
    uint32_t share = key.sharing == SHARING_JOBS ? job_live(job) : 0;
    failures_release(&job_class->failures);
    job_class->failures = failures;
    if (job_class != old || job->scheduling.priority != job->settings.priority || job->scheduling.share != share) {
        job->scheduling.job_class = job_class;
        job->scheduling.priority = job->settings.priority;
        job->scheduling.share = share;
        heap_place(&job_class->jobs, &job->scheduling.in_class, job_class_goes_before);
        renew_key(order, job_class);
    }
    if (is_new || key.only)
        blocked_wake(order, job_class);
}

void classify_job(struct order *order, struct job *job)
{
    if (job->ready > 0 && job->account->queue->order_group)
        add_job(order, job);
    else
        remove_job(order, job);
    order_renew(order, job->account);
}

void classify_remove_leaf(struct order *order, const struct queue *leaf)
{
    while (!list_is_empty(&leaf->order_group->classes)) {
        const struct job_class *job_class = CONTAINER_OF(leaf->order_group->classes.next, struct job_class, in_leaf);
        struct job *last =
            CONTAINER_OF(job_class->jobs.links[job_class->jobs.count - 1], struct job, scheduling.in_class);
        remove_job(order, last);
    }
}

void classify_follow_settings(struct order *order, struct queue *queue)
{
    struct class_settings *settings = &queue->order_group->settings;
    struct class_settings wanted = {queue->settings.policy, queue->settings.share_between,
                                    queue->inherited.preempt_after_ms, queue->inherited.reserve_after_ms};
    if (memcmp(settings, &wanted, sizeof wanted) != 0 && !list_is_empty(&queue->order_group->classes)) {
        queue->order_group->settings_version = ++order->settings_version;
        order->unsettled_below = UINT64_MAX;
    }
    *settings = wanted;
    LIST_EACH(struct queue, child, &queue->children, sibling)
        if (child->order_group)
            classify_follow_settings(order, child);
}

void classify_renew_keys(struct order *order)
{
    for (GTreeNode *entry = g_tree_node_first(order->cluster->model->queues); entry; entry = g_tree_node_next(entry)) {
        const struct order_group *leaf = ((struct queue *)g_tree_node_value(entry))->order_group;
        if (sharing_of(&leaf->settings) == SHARING_JOBS)
            LIST_EACH(struct job_class, job_class, &leaf->classes, in_leaf)
                renew_key(order, job_class);
    }
}

int64_t classify_next_review_ms(const struct order *order)
{
    if (order->unsettled_below > 0)
        return 0;
    const struct heap_link *first = heap_first(&order->reviews);
    return first ? CONTAINER_OF(first, struct job, scheduling.by_review)->scheduling.review_at_ms : NEVER;
}

static void review(struct order *order, struct job *job)
{
    classify_job(order, job);
    order->cluster->work += 100;
}

/* The job index gives a cursor that no change upsets. */
static void resettle_some(struct order *order)
{
    struct job_walk walk = job_walk_before(order->cluster->model, order->unsettled_below);
    for (int count = 0; count < JOBS_RESETTLED_A_STEP; count++) {
        struct job *job = job_walk_next(&walk);
        if (!job) {
            order->unsettled_below = 0;
            order->settled_version = order->settings_version;
            return;
        }
        if (job->scheduling.job_class && job->account->queue->order_group->settings_version > order->settled_version)
            review(order, job);
        order->unsettled_below = job->id.counter + 1; /* another job may have the same counter */
        order->cluster->work += 3;
    }
}

void classify_review_next(struct order *order)
{
    if (order->unsettled_below > 0)
        resettle_some(order);
    else
        review(order, CONTAINER_OF(heap_first(&order->reviews), struct job, scheduling.by_review));
}
