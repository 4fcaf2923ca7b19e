#include "service/scheduler/order/order.h"

#include "service/scheduler/limits/guarantee.h"
#include "service/scheduler/order/classify.h"
#include "service/scheduler/state.h"

static struct rank *rank_of(const struct heap_link *link)
{
    const struct rank_link *in_pass = CONTAINER_OF(link, struct rank_link, link);
    return CONTAINER_OF(in_pass - in_pass->pass, struct rank, links);
}

static struct branch *needy_of(const struct heap_link *link)
{
    const struct rank_link *in_pass = CONTAINER_OF(link, struct rank_link, link);
    return CONTAINER_OF(in_pass - in_pass->pass, struct branch, in_needy);
}

static bool ranks_before(const struct heap_link *one, const struct heap_link *other)
{
    return share_key_before(&rank_of(one)->key, &rank_of(other)->key);
}

static bool needier(const struct heap_link *one, const struct heap_link *other)
{
    const struct branch *first = needy_of(one), *second = needy_of(other);
    return first->ratio != second->ratio ? first->ratio < second->ratio
                                         : first->rank.key.oldest < second->rank.key.oldest;
}

static bool branch_is_older(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct branch, in_age)->rank.key.oldest <
           CONTAINER_OF(other, struct branch, in_age)->rank.key.oldest;
}

static bool job_is_older(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct job, seat.by_age)->id.counter <
           CONTAINER_OF(other, struct job, seat.by_age)->id.counter;
}

static struct branch *create(struct branch *parent, struct queue *queue, struct account *account)
{
    struct branch *branch = g_new0(struct branch, 1);
    branch->rank.parent = parent;
    branch->rank.key.oldest = UINT64_MAX;
    branch->queue = queue;
    branch->account = account;
    for (uint32_t pass = 0; pass < PASS_COUNT; pass++)
        branch->rank.links[pass].pass = branch->in_needy[pass].pass = pass;
    list_init(&branch->blocked);
    list_init(&branch->lanes);
    return branch;
}

struct branch *order_add_queue(struct queue *queue)
{
    return queue->branch = create(queue->parent ? queue->parent->branch : NULL, queue, NULL);
}

struct branch *order_branch_of(struct account *account)
{
    if (!account->branch)
        account->branch = create(account->queue->branch, account->queue, account);
    return account->branch;
}

void order_sleep(struct rank *rank, enum pass pass)
{
    heap_remove(&rank->parent->awake[pass], &rank->links[pass].link, ranks_before);
    if (!rank->is_lane)
        heap_remove(&rank->parent->needy[pass], &((struct branch *)rank)->in_needy[pass].link, needier);
}

void order_remove(struct branch *branch)
{
    if (!branch)
        return;
    for (enum pass pass = 0; pass < PASS_COUNT; pass++) {
        if (branch->rank.parent)
            order_sleep(&branch->rank, pass);
        heap_release(&branch->awake[pass]);
        heap_release(&branch->needy[pass]);
    }
    if (branch->rank.parent)
        heap_remove(&branch->rank.parent->by_age, &branch->in_age, branch_is_older);
    heap_release(&branch->by_age);
    if (branch->account)
        branch->account->branch = NULL;
    else
        branch->queue->branch = NULL;
    g_free(branch);
}

void order_count_job(struct job *job, bool waits)
{
    struct branch *user = order_branch_of(job->account);
    if (waits)
        heap_place(&user->by_age, &job->seat.by_age, job_is_older);
    else
        heap_remove(&user->by_age, &job->seat.by_age, job_is_older);
}

void order_count_lane(const struct account *account, const struct request *request, int lanes)
{
    for (struct branch *branch = account->queue->branch; branch; branch = branch->rank.parent) {
        branch->lane_count += lanes;
        BITS_EACH(kind, request->asked)
            branch->lanes_asking[kind] += lanes;
    }
}

static bool has_child_queues(const struct branch *branch)
{
    return !branch->account && !list_is_empty(&branch->queue->children);
}

static void measure(const struct scheduler *scheduler, const struct branch *branch, resource_set kinds,
                    struct share_key *key)
{
    const struct account *account = branch->account;
    share_key_measure(key, branch->rank.parent->queue->settings.policy,
                      &(account ? &account->all : &branch->queue->all)->of[HOLDING_USED], 1, kinds,
                      &scheduler->capacity, account ? account->weight : branch->queue->settings.weight);
}

static uint64_t oldest_waiting(const struct branch *branch)
{
    const struct heap_link *first = heap_first(&branch->by_age);
    if (!first)
        return UINT64_MAX;
    return branch->account ? CONTAINER_OF(first, struct job, seat.by_age)->id.counter
                           : CONTAINER_OF(first, struct branch, in_age)->rank.key.oldest;
}

void order_reposition(struct rank *rank)
{
    for (enum pass pass = 0; pass < PASS_COUNT; pass++)
        if (heap_holds(&rank->links[pass].link))
            heap_place(&rank->parent->awake[pass], &rank->links[pass].link, ranks_before);
}

static void renew(const struct scheduler *scheduler, struct branch *branch)
{
    struct branch *parent = branch->rank.parent;
    uint64_t oldest = oldest_waiting(branch);
    if (oldest != branch->rank.key.oldest) {
        branch->rank.key.oldest = oldest;
        if (oldest == UINT64_MAX)
            heap_remove(&parent->by_age, &branch->in_age, branch_is_older);
        else
            heap_place(&parent->by_age, &branch->in_age, branch_is_older);
    }

    branch->measured = scheduler->kinds_present;
    BITS_EACH(kind, has_child_queues(branch) ? branch->measured : 0)
        if (branch->lanes_asking[kind] < branch->lane_count)
            branch->measured &= ~RESOURCE_BIT(kind);
    measure(scheduler, branch, branch->measured, &branch->rank.key);
    order_reposition(&branch->rank);

    if (branch->account)
        return;
    branch->ratio = guarantee_ratio(branch->queue, share_guarantee_kinds(parent->queue));
    for (enum pass pass = 0; pass < PASS_COUNT; pass++)
        if (heap_holds(&branch->in_needy[pass].link))
            heap_place(&parent->needy[pass], &branch->in_needy[pass].link, needier);
}

void order_renew(struct scheduler *scheduler, const struct account *account)
{
    for (struct branch *branch = account->branch ? account->branch : account->queue->branch;
         branch && branch->rank.parent; branch = branch->rank.parent) {
        renew(scheduler, branch);
        scheduler->work += 5;
    }
}

static void reconsider(struct branch *branch, enum pass pass)
{
    if (!branch->account && branch->queue->min.named && heap_holds(&branch->rank.links[pass].link) &&
        !heap_holds(&branch->in_needy[pass].link))
        heap_place(&branch->rank.parent->needy[pass], &branch->in_needy[pass].link, needier);
}

static void renew_below(struct scheduler *scheduler, struct queue *queue)
{
    LIST_EACH(struct account, account, &queue->accounts, link)
        if (account->branch)
            renew(scheduler, account->branch);
    LIST_EACH(struct queue, child, &queue->children, sibling) {
        renew_below(scheduler, child);
        renew(scheduler, child->branch);
        for (enum pass pass = 0; pass < PASS_COUNT; pass++)
            reconsider(child->branch, pass);
    }
}

void order_renew_all(struct scheduler *scheduler)
{
    renew_below(scheduler, scheduler->model->root);
}

void order_reconsider_guarantees(const struct account *account)
{
    for (struct branch *branch = account->queue->branch; branch; branch = branch->rank.parent)
        reconsider(branch, PASS_PLACE);
}

void order_wake(struct rank *lane, enum pass pass)
{
    for (struct rank *rank = lane; rank->parent; rank = &rank->parent->rank) {
        rank->links[pass].pass = pass;
        if (!heap_holds(&rank->links[pass].link))
            heap_place(&rank->parent->awake[pass], &rank->links[pass].link, ranks_before);
        if (!rank->is_lane)
            reconsider((struct branch *)rank, pass);
    }
}

/* A walk reads a heap in order by setting its first items aside, and puts them back before it returns. Branches whose
 * lanes have all gone to sleep are taken out as the walk finds them. */
struct walk {
    struct scheduler *scheduler;
    enum pass pass;
    order_probe *probe;
    void *context;
    unsigned passed_over;
};

static void set_aside(struct walk *walk, struct heap *heap, heap_order *before)
{
    struct heap_link *first = heap_first(heap);
    heap_remove(heap, first, before);
    g_ptr_array_add(walk->scheduler->set_aside, first);
}

static void put_back(struct walk *walk, guint from, struct heap *heap, heap_order *before)
{
    GPtrArray *aside = walk->scheduler->set_aside;
    while (aside->len > from)
        heap_place(heap, g_ptr_array_steal_index(aside, aside->len - 1), before);
}

static struct lane *first_in(struct walk *walk, struct branch *branch, const struct queue *covered_by);

/* With `covered_by`, only tasks that this queue or one below it covers are looked at. */
static struct lane *first_of(struct walk *walk, struct rank *rank, const struct queue *covered_by)
{
    walk->scheduler->work += 5;
    if (!rank->is_lane) {
        struct lane *lane = first_in(walk, (struct branch *)rank, covered_by);
        if (((struct branch *)rank)->awake[walk->pass].count == 0)
            order_sleep(rank, walk->pass);
        return lane;
    }
    struct lane *lane = (struct lane *)rank;
    if (covered_by && !guarantee_covers_next(lane_first(lane), covered_by))
        return NULL;
    enum probe_result result = walk->probe(walk->scheduler, lane, walk->context);
    if (result == PROBE_NO)
        order_sleep(rank, walk->pass);
    walk->passed_over += result == PROBE_NOT_YET;
    return result == PROBE_YES ? lane : NULL;
}

static struct lane *first_covered(struct walk *walk, struct branch *branch)
{
    struct heap *needy = &branch->needy[walk->pass];
    guint aside = walk->scheduler->set_aside->len;
    struct lane *lane = NULL;
    while (!lane && needy->count > 0) {
        struct heap_link *link = heap_first(needy);
        struct branch *child = needy_of(link);
        unsigned passed_over = walk->passed_over;
        lane = first_of(walk, &child->rank, child->queue);
        if (!lane && heap_holds(link) && walk->passed_over > passed_over)
            set_aside(walk, needy, needier);
        else if (!lane)
            heap_remove(needy, link, needier);
    }
    put_back(walk, aside, needy, needier);
    return lane;
}

/* The child's key given its next task, which is the cached one or is written to `exact`. */
static const struct share_key *key_with(const struct walk *walk, const struct rank *rank, const struct lane *next,
                                        struct share_key *exact)
{
    const struct branch *branch = (const struct branch *)rank;
    if (rank->is_lane || !has_child_queues(branch))
        return &rank->key;
    resource_set kinds = walk->scheduler->kinds_present & next->key.request->asked;
    if (kinds == branch->measured)
        return &rank->key;
    *exact = rank->key;
    measure(walk->scheduler, branch, kinds, exact);
    return exact;
}

static struct lane *first_by_share(struct walk *walk, struct branch *branch, const struct queue *covered_by)
{
    struct heap *awake = &branch->awake[walk->pass];
    guint aside = walk->scheduler->set_aside->len;
    struct lane *best = NULL;
    struct share_key best_key = {0}, exact;
    while (awake->count > 0) {
        struct rank *rank = rank_of(heap_first(awake));
        if (best && !share_key_before(&rank->key, &best_key))
            break;
        struct lane *lane = first_of(walk, rank, covered_by);
        const struct share_key *key = lane ? key_with(walk, rank, lane, &exact) : NULL;
        if (key == &rank->key) {
            best = lane; /* no later child can have a lower key */
            break;
        }
        if (lane && (!best || share_key_before(key, &best_key))) {
            best = lane;
            best_key = *key;
        }
        if (heap_holds(&rank->links[walk->pass].link))
            set_aside(walk, awake, ranks_before);
    }
    put_back(walk, aside, awake, ranks_before);
    return best;
}

static struct lane *first_in(struct walk *walk, struct branch *branch, const struct queue *covered_by)
{
    struct lane *lane = first_covered(walk, branch);
    return lane ? lane : first_by_share(walk, branch, covered_by);
}

struct lane *order_next(struct scheduler *scheduler, enum pass pass, order_probe *probe, void *context)
{
    struct walk walk = {scheduler, pass, probe, context, 0};
    return first_in(&walk, scheduler->model->root->branch, NULL);
}
