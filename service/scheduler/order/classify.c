#include "service/scheduler/order/classify.h"

#include <string.h>

#include "service/model/task/reservation.h"
#include "service/model/task/suspect.h"
#include "service/scheduler/order/blocked.h"
#include "service/scheduler/state.h"

static guint hash_key(gconstpointer pointer)
{
    uint64_t words[sizeof(struct lane_key) / sizeof(uint64_t)], hash = 0;
    memcpy(words, pointer, sizeof words);
    for (size_t index = 0; index < G_N_ELEMENTS(words); index++)
        hash = (hash ^ hash >> 32 ^ words[index]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

static gboolean keys_equal(gconstpointer one, gconstpointer other)
{
    return memcmp(one, other, sizeof(struct lane_key)) == 0;
}

bool lane_job_goes_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct job *first = CONTAINER_OF(one, struct job, seat.in_lane);
    const struct job *second = CONTAINER_OF(other, struct job, seat.in_lane);
    if (first->seat.priority != second->seat.priority)
        return first->seat.priority > second->seat.priority;
    if (first->seat.share != second->seat.share)
        return first->seat.share < second->seat.share;
    return first->id.counter < second->id.counter;
}

static bool reviewed_before(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct job, seat.by_review)->seat.review_at_ms <
           CONTAINER_OF(other, struct job, seat.by_review)->seat.review_at_ms;
}

void lanes_init(struct scheduler *scheduler)
{
    scheduler->lanes = g_hash_table_new(hash_key, keys_equal);
    list_init(&scheduler->all_lanes);
}

void lanes_release(struct scheduler *scheduler)
{
    g_hash_table_unref(scheduler->lanes);
    heap_release(&scheduler->reviews);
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

static struct lane_key key_of(const struct model *model, struct job *job, const struct failures *failures,
                              int64_t *review_at_ms)
{
    const struct seating *seating = &job->account->queue->branch->seating;
    *review_at_ms = suspect_next_lapse_ms(model, job);
    has_come(model, failures->shuns_until_ms, 0, review_at_ms);
    bool alone = failures->nodes || suspect_any_is_bad(job) || (job->request->has_limit && job_live(job) > 0) ||
                 (job->run && !list_is_empty(&job->run->reservations));
    return (struct lane_key){
        .account = job->account,
        .request = job->request,
        .only = alone ? job : NULL,
        .time_limit_ms = job->settings.time_limit_ms,
        .kill_grace_ms = job->settings.kill_grace_ms,
        .step = job_step(job),
        .tier = job->settings.tier,
        .is_running = job->is_running,
        .displaced = job_is_displaced(job),
        .may_preempt = has_come(model, job->ready_since_ms, seating->preempt_after_ms, review_at_ms),
        .may_reserve = has_come(model, job->ready_since_ms, seating->reserve_after_ms, review_at_ms),
    };
}

static bool users_take_turns(const struct seating *seating)
{
    return seating->policy != POLICY_FIFO && seating->share_between == SHARE_BETWEEN_USERS;
}

static bool jobs_take_turns(const struct seating *seating)
{
    return seating->policy != POLICY_FIFO && seating->share_between == SHARE_BETWEEN_JOBS;
}

static void renew_key(struct scheduler *scheduler, struct lane *lane)
{
    const struct job *first = lane_first(lane);
    const struct account *account = lane->key.account;
    lane->rank.key.priority = first->seat.priority;
    lane->rank.key.oldest = first->id.counter;
    if (jobs_take_turns(&account->queue->branch->seating))
        share_key_measure(&lane->rank.key, account->queue->settings.policy, &lane->key.request->resources,
                          first->seat.share, lane->key.request->asked, &scheduler->capacity, account->weight);
    order_reposition(&lane->rank);
    sleep_reposition(scheduler, lane);
}

static struct lane *open_lane(struct scheduler *scheduler, const struct lane_key *key)
{
    struct branch *leaf = key->account->queue->branch;
    struct lane *lane = g_new0(struct lane, 1);
    lane->rank.is_lane = true;
    lane->rank.parent = users_take_turns(&leaf->seating) ? order_branch_of(key->account) : leaf;
    lane->key = *key;
    lane->shape = shape_acquire(key->request);
    g_hash_table_insert(scheduler->lanes, &lane->key, lane);
    list_append(&leaf->lanes, &lane->in_leaf);
    list_append(&scheduler->all_lanes, &lane->in_all);
    order_count_lane(key->account, key->request, 1);
    return lane;
}

static void close_lane(struct scheduler *scheduler, struct lane *lane)
{
    sleep_forget(scheduler, lane);
    for (enum pass pass = 0; pass < PASS_COUNT; pass++)
        order_sleep(&lane->rank, pass);
    order_count_lane(lane->key.account, lane->key.request, -1);
    g_hash_table_remove(scheduler->lanes, &lane->key);
    list_remove(&lane->in_leaf);
    list_remove(&lane->in_all);
    shape_release(scheduler->model, lane->own_shape);
    shape_release(scheduler->model, lane->user_shape);
    shape_release(scheduler->model, lane->shape);
    failures_release(&lane->failures);
    heap_release(&lane->jobs);
    g_free(lane);
}

static void leave(struct scheduler *scheduler, struct job *job, struct lane *lane)
{
    heap_remove(&lane->jobs, &job->seat.in_lane, lane_job_goes_before);
    if (lane->jobs.count == 0)
        close_lane(scheduler, lane);
    else
        renew_key(scheduler, lane);
}

static void unseat(struct scheduler *scheduler, struct job *job)
{
    if (!job->seat.lane)
        return;
    leave(scheduler, job, g_steal_pointer(&job->seat.lane));
    heap_remove(&scheduler->reviews, &job->seat.by_review, reviewed_before);
    order_count_job(job, false);
}

static void set_review(struct scheduler *scheduler, struct job *job, int64_t review_at_ms)
{
    if (review_at_ms == NEVER) {
        heap_remove(&scheduler->reviews, &job->seat.by_review, reviewed_before);
    } else if (review_at_ms != job->seat.review_at_ms || !heap_holds(&job->seat.by_review)) {
        job->seat.review_at_ms = review_at_ms;
        heap_place(&scheduler->reviews, &job->seat.by_review, reviewed_before);
    }
}

static void seat(struct scheduler *scheduler, struct job *job)
{
    int64_t review_at_ms;
    struct failures failures = failures_find(job);
    struct lane_key key = key_of(scheduler->model, job, &failures, &review_at_ms);
    set_review(scheduler, job, review_at_ms);

    struct lane *old = job->seat.lane, *lane = old;
    if (!old || !keys_equal(&old->key, &key))
        lane = g_hash_table_lookup(scheduler->lanes, &key);
    bool is_new = !lane;
    if (is_new)
        lane = open_lane(scheduler, &key); /* before the old one closes, so that their shape survives */
    if (!old)
        order_count_job(job, true);
    else if (old != lane)
        leave(scheduler, job, old);

    /* The jobs of a lane ask for the same, so their shares are in proportion to their live tasks. */
    bool by_share = jobs_take_turns(&job->account->queue->branch->seating);
    failures_release(&lane->failures);
    lane->failures = failures;
    job->seat.lane = lane;
    job->seat.priority = job->settings.priority;
    job->seat.share = by_share ? job_live(job) : 0;
    heap_place(&lane->jobs, &job->seat.in_lane, lane_job_goes_before);
    renew_key(scheduler, lane);
    if (is_new || key.only)
        sleep_wake(scheduler, lane);
}

void lanes_seat(struct scheduler *scheduler, struct job *job)
{
    if (job->ready > 0 && job->account->queue->branch)
        seat(scheduler, job);
    else
        unseat(scheduler, job);
    order_renew(scheduler, job->account);
}

static void unseat_all(struct scheduler *scheduler, const struct queue *leaf, GPtrArray *jobs)
{
    while (!list_is_empty(&leaf->branch->lanes)) {
        const struct lane *lane = CONTAINER_OF(leaf->branch->lanes.next, struct lane, in_leaf);
        struct job *last = CONTAINER_OF(lane->jobs.links[lane->jobs.count - 1], struct job, seat.in_lane);
        unseat(scheduler, last);
        if (jobs)
            g_ptr_array_add(jobs, last);
    }
}

void lanes_vacate(struct scheduler *scheduler, const struct queue *leaf)
{
    unseat_all(scheduler, leaf, NULL);
}

void lanes_follow_settings(struct scheduler *scheduler, struct queue *queue)
{
    struct seating *seating = &queue->branch->seating;
    struct seating wanted = {queue->settings.policy, queue->settings.share_between, queue->inherited.preempt_after_ms,
                             queue->inherited.reserve_after_ms};
    if (memcmp(seating, &wanted, sizeof wanted) != 0) {
        g_autoptr(GPtrArray) jobs = g_ptr_array_new();
        unseat_all(scheduler, queue, jobs);
        *seating = wanted;
        for (guint at = jobs->len; at-- > 0;)
            lanes_seat(scheduler, jobs->pdata[at]);
    }
    LIST_EACH(struct queue, child, &queue->children, sibling)
        if (child->branch)
            lanes_follow_settings(scheduler, child);
}

void lanes_renew_keys(struct scheduler *scheduler)
{
    LIST_EACH(struct lane, lane, &scheduler->all_lanes, in_all)
        if (jobs_take_turns(&lane->key.account->queue->branch->seating))
            renew_key(scheduler, lane);
}

int64_t lanes_next_review_ms(const struct scheduler *scheduler)
{
    const struct heap_link *first = heap_first(&scheduler->reviews);
    return first ? CONTAINER_OF(first, struct job, seat.by_review)->seat.review_at_ms : NEVER;
}

void lanes_review_next(struct scheduler *scheduler)
{
    lanes_seat(scheduler, CONTAINER_OF(heap_first(&scheduler->reviews), struct job, seat.by_review));
    scheduler->cycle_wanted = true;
}
