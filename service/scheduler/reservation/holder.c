#include "service/scheduler/reservation/holder.h"

#include "service/scheduler/order/tree.h"

int64_t holder_overdue_at_ms(const struct job *job)
{
    return MAX(job->ready_since_ms, job->run ? job->run->placed_at_ms : 0) + HOLDER_OVERDUE_AFTER_MS;
}

bool holder_is_overdue(const struct cluster *cluster, const struct job *job)
{
    return holder_overdue_at_ms(job) <= cluster->model->now_ms;
}

struct foresight holder_foresight(const struct cluster *cluster, const struct job *job)
{
    if (holder_is_overdue(cluster, job))
        return (struct foresight){ENDING_BY_LIMIT, cluster->model->now_ms, NEVER};
    return (struct foresight){ENDING_PREDICTED, cluster->model->now_ms, holder_overdue_at_ms(job)};
}

static struct reservation_holder *reviewed(const struct heap_link *link)
{
    return CONTAINER_OF(link, struct reservation_holder, by_review);
}

static bool reviewed_before(const struct heap_link *one, const struct heap_link *other)
{
    return reviewed(one)->foresight.holds_until_ms < reviewed(other)->foresight.holds_until_ms;
}

struct reservation_holder *holder_of(const struct cluster *cluster, const struct job *job)
{
    return reservation_tasks(job, RESERVATION_WAITING) ? g_hash_table_lookup(cluster->holders, job) : NULL;
}

static void insert_by_age(struct cluster *cluster, struct reservation_holder *holder)
{
    struct list *older = cluster->all_holders.previous;
    while (older != &cluster->all_holders &&
           CONTAINER_OF(older, struct reservation_holder, link)->number > holder->number)
        older = older->previous;
    list_append(older->next, &holder->link);
}

const GPtrArray *holders_within(const struct queue *queue)
{
    return queue->order_group->holders_within;
}

static void join_queues(struct reservation_holder *holder)
{
    for (const struct order_group *group = holder->job->account->queue->order_group; group;
         group = group->entry.parent) {
        GPtrArray *holders = group->holders_within;
        guint at = holders->len;
        while (at > 0 && ((const struct reservation_holder *)holders->pdata[at - 1])->number > holder->number)
            at--;
        g_ptr_array_insert(holders, (gint)at, holder);
    }
}

static void unlist(struct cluster *cluster, struct reservation_holder *holder)
{
    for (const struct order_group *group = holder->job->account->queue->order_group; group; group = group->entry.parent)
        g_ptr_array_remove(group->holders_within, holder);
    list_remove(&holder->link);
    list_remove(&holder->in_stale);
    list_remove(&holder->in_moved);
    heap_remove(&cluster->holder_reviews, &holder->by_review, reviewed_before);
}

void holders_update(struct cluster *cluster, struct job *job)
{
    uint64_t number = UINT64_MAX;
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
        if (reservation->kind == RESERVATION_WAITING)
            number = MIN(number, reservation->number);

    struct reservation_holder *holder = g_hash_table_lookup(cluster->holders, job);
    if (holder)
        unlist(cluster, holder);
    if (number == UINT64_MAX) {
        g_hash_table_remove(cluster->holders, job);
        return;
    }
    if (!holder) {
        holder = g_new0(struct reservation_holder, 1);
        holder->job = job;
        g_hash_table_insert(cluster->holders, job, holder);
    }
    holder->number = number;
    holder->start_ms = -1; /* so that whatever is worked out next counts as a move */
    insert_by_age(cluster, holder);
    join_queues(holder);
    list_append(&cluster->stale_holders, &holder->in_stale);
}

void holder_rest_from_rivals(const struct cluster *cluster, struct reservation_holder *holder)
{
    enum { JOBS_PER_MS = 32, NODES_PER_MS = 128, NODES_MAX = 1024 };
    int64_t nodes = (int64_t)g_hash_table_size(cluster->holders) * MIN(cluster->nodes.node_count, NODES_MAX);
    holder->next_rivals_at_ms =
        cluster->model->now_ms + holder->job->account->queue->unfinished_jobs / JOBS_PER_MS + nodes / NODES_PER_MS;
}

void holders_note_job(struct cluster *cluster, const struct job *job)
{
    struct reservation_holder *holder = holder_of(cluster, job);
    if (holder)
        list_append(&cluster->stale_holders, &holder->in_stale);
}

void holders_note_node(struct cluster *cluster, const struct node *node)
{
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node) {
        struct reservation_holder *holder = holder_of(cluster, reservation->job);
        if (holder)
            list_append(&cluster->stale_holders, &holder->in_stale);
    }
}

void holders_note_usage(struct cluster *cluster, const struct account *account)
{
    const struct queue *widest = account->queue;
    for (const struct queue *queue = widest->parent; queue; queue = queue->parent)
        widest = queue->max.named ? queue : widest;
    const GPtrArray *holders = widest->order_group ? holders_within(widest) : NULL;
    for (guint at = 0; holders && at < holders->len; at++)
        list_append(&cluster->stale_holders, &((struct reservation_holder *)holders->pdata[at])->in_stale);
}

static void follow_bounds(struct cluster *cluster)
{
    if (cluster->starts_version == cluster->model->bounds_version)
        return;
    LIST_EACH(struct reservation_holder, holder, &cluster->all_holders, link)
        list_append(&cluster->stale_holders, &holder->in_stale);
    cluster->starts_version = cluster->model->bounds_version;
}

static int64_t next_review_ms(const struct cluster *cluster)
{
    const struct heap_link *first = heap_first(&cluster->holder_reviews);
    return first ? reviewed(first)->foresight.holds_until_ms : NEVER;
}

static void follow_time(struct cluster *cluster)
{
    while (next_review_ms(cluster) <= cluster->model->now_ms) {
        struct reservation_holder *holder = reviewed(heap_first(&cluster->holder_reviews));
        heap_remove(&cluster->holder_reviews, &holder->by_review, reviewed_before);
        list_append(&cluster->stale_holders, &holder->in_stale);
    }
}

int64_t holders_next_due_ms(const struct cluster *cluster)
{
    bool has_news = !list_is_empty(&cluster->stale_holders) || !list_is_empty(&cluster->moved_holders);
    return has_news ? 0 : next_review_ms(cluster);
}

struct claims holder_claims_on(const struct node *node, uint64_t number)
{
    struct claims claims = {0};
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
        if (reservation->kind == RESERVATION_PREEMPTION || reservation->number <= number)
            claims_add(&claims, reservation->job->request, reservation->tasks);
    return claims;
}

struct resources holder_reserved_under(const struct limit *limit, uint64_t number)
{
    struct resources reserved = limit->holdings->of[HOLDING_PREEMPTION];
    const GPtrArray *holders = holders_within(limit->queue);
    for (guint at = 0; at < holders->len; at++) {
        const struct reservation_holder *holder = holders->pdata[at];
        if (holder->number <= number && limit_counts(limit, holder->job))
            resources_add(&reserved, &holder->job->request->resources,
                          reservation_tasks(holder->job, RESERVATION_WAITING));
    }
    return reserved;
}

struct ending_list {
    GArray *endings;
    struct foresight *foresight;
};

static void note_ending(void *context, struct attempt *attempt)
{
    const struct ending_list *list = context;
    endings_add(list->endings, attempt, list->foresight);
}

int64_t holder_node_free_at_ms(struct cluster *cluster, const struct node *node, const struct claims *claims,
                               resource_set kinds, struct foresight *foresight)
{
    struct node_room room = room_now(node);
    if (room_holds(&room, claims, kinds))
        return 0;
    const GArray *endings = node_table_endings(&cluster->nodes, node, foresight)->endings;
    for (guint at = 0; at < endings->len; at++) {
        const struct ending *ending = &g_array_index(endings, struct ending, at);
        room_give(&room, ending->request, ending->gpus, 1);
        if (room_holds(&room, claims, kinds))
            return ending->at_ms;
    }
    return NEVER;
}

static int64_t limit_free_at_ms(struct cluster *cluster, const struct limit *limit,
                                const struct reservation_holder *holder, struct foresight *foresight)
{
    const struct job *job = holder->job;
    struct resources usage = holder_reserved_under(limit, holder->number - 1);
    resources_add(&usage, &limit->holdings->of[HOLDING_USED], 1);
    if (limit_exceeded(limit, &usage, job->request, job_step(job)) < 0)
        return 0;
    g_autoptr(GArray) endings = g_array_new(FALSE, FALSE, sizeof(struct ending));
    limit_each_attempt(cluster, limit, note_ending, &(struct ending_list){endings, foresight});
    endings_sort(endings);
    for (guint at = 0; at < endings->len; at++) {
        const struct ending *ending = &g_array_index(endings, struct ending, at);
        resources_add(&usage, &ending->request->resources, -1);
        if (limit_exceeded(limit, &usage, job->request, job_step(job)) < 0)
            return ending->at_ms;
    }
    return NEVER;
}

static int64_t nodes_free_at_ms(struct cluster *cluster, const struct reservation_holder *holder,
                                struct foresight *foresight)
{
    const struct job *job = holder->job;
    int64_t start_ms = 0;
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job) {
        if (reservation->kind != RESERVATION_WAITING || start_ms == NEVER)
            continue;
        struct claims claims = holder_claims_on(reservation->node, reservation->number);
        int64_t free_at_ms =
            holder_node_free_at_ms(cluster, reservation->node, &claims, job->request->asked, foresight);
        start_ms = MAX(start_ms, free_at_ms);
        cluster->work += 20 + 4 * (uint64_t)reservation->node->attempt_count;
    }
    return start_ms;
}

int64_t holder_nodes_free_at_ms(struct cluster *cluster, const struct reservation_holder *holder)
{
    struct foresight foresight = holder_foresight(cluster, holder->job);
    return nodes_free_at_ms(cluster, holder, &foresight);
}

static int64_t find_start_ms(struct cluster *cluster, const struct reservation_holder *holder,
                             struct foresight *foresight)
{
    int64_t start_ms = nodes_free_at_ms(cluster, holder, foresight);
    struct limits limits;
    limits_of(cluster, holder->job, &limits);
    for (int at = 0; at < limits.count && start_ms != NEVER; at++) {
        int64_t free_at_ms = limit_free_at_ms(cluster, &limits.items[at], holder, foresight);
        start_ms = MAX(start_ms, free_at_ms);
    }
    return start_ms;
}

int64_t holder_estimate_start_ms(struct cluster *cluster, const struct reservation_holder *holder)
{
    struct fresh_predictions fresh = {0};
    struct foresight foresight = {ENDING_PREDICTED_AFRESH, cluster->model->now_ms, NEVER, &fresh};
    int64_t start_ms = find_start_ms(cluster, holder, &foresight);
    return MAX(start_ms, foresight.now_ms);
}

int64_t holder_start_ms(struct cluster *cluster, struct reservation_holder *holder)
{
    follow_bounds(cluster);
    follow_time(cluster);
    if (!list_is_linked(&holder->in_stale))
        return holder->start_ms;
    enum ending_basis before = holder->foresight.basis;
    holder->foresight = holder_foresight(cluster, holder->job);
    int64_t start_ms = find_start_ms(cluster, holder, &holder->foresight);
    heap_place(&cluster->holder_reviews, &holder->by_review, reviewed_before);
    list_remove(&holder->in_stale);
    if (start_ms != holder->start_ms || holder->foresight.basis != before)
        list_append(&cluster->moved_holders, &holder->in_moved);
    return holder->start_ms = start_ms;
}

void holders_fix_starts(struct cluster *cluster)
{
    follow_bounds(cluster);
    follow_time(cluster);
    LIST_EACH(struct reservation_holder, holder, &cluster->stale_holders, in_stale)
        holder_start_ms(cluster, holder);
}

const struct job *holders_take_moved(struct cluster *cluster)
{
    if (list_is_empty(&cluster->moved_holders))
        return NULL;
    struct reservation_holder *holder = CONTAINER_OF(cluster->moved_holders.next, struct reservation_holder, in_moved);
    list_remove(&holder->in_moved);
    return holder->job;
}

void holder_release_reservations(struct model *model, const struct job *job, bool also_preemption)
{
    if (also_preemption || reservation_tasks(job, RESERVATION_WAITING) > 0)
        LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
            if (also_preemption || reservation->kind == RESERVATION_WAITING)
                reservation_release(model, reservation, reservation->tasks);
}
