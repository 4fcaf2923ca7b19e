#include "service/scheduler/order/order.h"

#include <assert.h>

#include "service/scheduler/limits/guarantee.h"

static struct order_entry *entry_of(const struct heap_link *link)
{
    const struct order_link *in_pass = CONTAINER_OF(link, struct order_link, link);
    return CONTAINER_OF(in_pass - in_pass->pass, struct order_entry, links);
}

static struct order_group *group_below_guarantee(const struct heap_link *link)
{
    const struct order_link *in_pass = CONTAINER_OF(link, struct order_link, link);
    return CONTAINER_OF(in_pass - in_pass->pass, struct order_group, in_below_guarantee);
}

static bool entry_goes_before(const struct heap_link *one, const struct heap_link *other)
{
    return share_key_before(&entry_of(one)->key, &entry_of(other)->key);
}

static bool further_below_guarantee(const struct heap_link *one, const struct heap_link *other)
{
    const struct order_group *first = group_below_guarantee(one), *second = group_below_guarantee(other);
    return first->ratio != second->ratio ? first->ratio < second->ratio
                                         : first->entry.key.oldest < second->entry.key.oldest;
}

static bool group_is_older(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct order_group, in_age)->entry.key.oldest <
           CONTAINER_OF(other, struct order_group, in_age)->entry.key.oldest;
}

static bool job_is_older(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct job, scheduling.by_age)->id.counter <
           CONTAINER_OF(other, struct job, scheduling.by_age)->id.counter;
}

void order_init(struct order *order, struct cluster *cluster)
{
    *order = (struct order){.cluster = cluster, .bounds_version = UINT64_MAX, .set_aside = g_ptr_array_new()};
}

void order_release(struct order *order)
{
    g_ptr_array_unref(order->set_aside);
}

static struct order_group *create(struct order_group *parent, struct queue *queue, struct account *account)
{
    struct order_group *group = g_new0(struct order_group, 1);
    group->entry.parent = parent;
    group->entry.key.oldest = UINT64_MAX;
    group->queue = queue;
    group->account = account;
    for (uint32_t pass = 0; pass < PASS_COUNT; pass++)
        group->entry.links[pass].pass = group->in_below_guarantee[pass].pass = pass;
    list_init(&group->blocked);
    list_init(&group->classes);
    return group;
}

struct order_group *order_add_queue(struct queue *queue)
{
    return queue->order_group = create(queue->parent ? queue->parent->order_group : NULL, queue, NULL);
}

struct order_group *order_group_of(struct account *account)
{
    if (!account->order_group)
        account->order_group = create(account->queue->order_group, account->queue, account);
    return account->order_group;
}

void order_deactivate(struct order_entry *entry, enum order_pass pass)
{
    heap_remove(&entry->parent->active[pass], &entry->links[pass].link, entry_goes_before);
    if (!entry->is_class)
        heap_remove(&entry->parent->below_guarantee[pass],
                    &((struct order_group *)entry)->in_below_guarantee[pass].link, further_below_guarantee);
}

void order_remove(struct order_group *group)
{
    if (!group)
        return;
    assert(list_is_empty(&group->classes) && list_is_empty(&group->blocked));
    for (enum order_pass pass = 0; pass < PASS_COUNT; pass++) {
        if (group->entry.parent)
            order_deactivate(&group->entry, pass);
        heap_release(&group->active[pass]);
        heap_release(&group->below_guarantee[pass]);
    }
    if (group->entry.parent)
        heap_remove(&group->entry.parent->by_age, &group->in_age, group_is_older);
    heap_release(&group->by_age);
    if (group->account)
        group->account->order_group = NULL;
    else
        group->queue->order_group = NULL;
    g_free(group);
}

void order_count_job(struct job *job, bool waits)
{
    struct order_group *user = order_group_of(job->account);
    if (waits)
        heap_place(&user->by_age, &job->scheduling.by_age, job_is_older);
    else
        heap_remove(&user->by_age, &job->scheduling.by_age, job_is_older);
}

void order_count_class(const struct account *account, const struct request *request, int classes)
{
    for (struct order_group *group = account->queue->order_group; group; group = group->entry.parent) {
        assert(classes > 0 || group->class_count > 0);
        group->class_count += classes;
        BITS_EACH(kind, request->asked)
            group->classes_asking[kind] += classes;
    }
}

static bool has_child_queues(const struct order_group *group)
{
    return !group->account && !list_is_empty(&group->queue->children);
}

static void measure(const struct order *order, const struct order_group *group, resource_set kinds,
                    struct share_key *key)
{
    const struct account *account = group->account;
    share_key_measure(key, group->entry.parent->queue->settings.policy,
                      &(account ? &account->all : &group->queue->all)->of[HOLDING_USED], 1, kinds, &order->capacity,
                      account ? account->weight : group->queue->settings.weight);
}

static uint64_t oldest_waiting(const struct order_group *group)
{
    const struct heap_link *first = heap_first(&group->by_age);
    if (!first)
        return UINT64_MAX;
    return group->account ? CONTAINER_OF(first, struct job, scheduling.by_age)->id.counter
                          : CONTAINER_OF(first, struct order_group, in_age)->entry.key.oldest;
}

void order_reposition(struct order_entry *entry)
{
    for (enum order_pass pass = 0; pass < PASS_COUNT; pass++)
        if (heap_holds(&entry->links[pass].link))
            heap_place(&entry->parent->active[pass], &entry->links[pass].link, entry_goes_before);
}

static void renew(const struct order *order, struct order_group *group)
{
    struct order_group *parent = group->entry.parent;
    uint64_t oldest = oldest_waiting(group);
    if (oldest != group->entry.key.oldest) {
        group->entry.key.oldest = oldest;
        if (oldest == UINT64_MAX)
            heap_remove(&parent->by_age, &group->in_age, group_is_older);
        else
            heap_place(&parent->by_age, &group->in_age, group_is_older);
    }

    group->measured = order->kinds_present;
    BITS_EACH(kind, has_child_queues(group) ? group->measured : 0)
        if (group->classes_asking[kind] < group->class_count)
            group->measured &= ~RESOURCE_BIT(kind);
    measure(order, group, group->measured, &group->entry.key);
    order_reposition(&group->entry);

    if (group->account)
        return;
    group->ratio = guarantee_ratio(group->queue, share_guarantee_kinds(parent->queue));
    for (enum order_pass pass = 0; pass < PASS_COUNT; pass++)
        if (heap_holds(&group->in_below_guarantee[pass].link))
            heap_place(&parent->below_guarantee[pass], &group->in_below_guarantee[pass].link, further_below_guarantee);
}

void order_renew(struct order *order, const struct account *account)
{
    for (struct order_group *group = account->order_group ? account->order_group : account->queue->order_group;
         group && group->entry.parent; group = group->entry.parent) {
        renew(order, group);
        order->cluster->work += 5;
    }
}

static void reconsider(struct order_group *group, enum order_pass pass)
{
    if (!group->account && group->queue->min.named && heap_holds(&group->entry.links[pass].link) &&
        !heap_holds(&group->in_below_guarantee[pass].link))
        heap_place(&group->entry.parent->below_guarantee[pass], &group->in_below_guarantee[pass].link,
                   further_below_guarantee);
}

static void renew_below(struct order *order, struct queue *queue)
{
    LIST_EACH(struct account, account, &queue->accounts, link)
        if (account->order_group)
            renew(order, account->order_group);
    LIST_EACH(struct queue, child, &queue->children, sibling) {
        renew_below(order, child);
        renew(order, child->order_group);
        for (enum order_pass pass = 0; pass < PASS_COUNT; pass++)
            reconsider(child->order_group, pass);
    }
}

void order_renew_all(struct order *order)
{
    renew_below(order, order->cluster->model->root);
}

void order_reconsider_guarantees(const struct account *account)
{
    for (struct order_group *group = account->queue->order_group; group; group = group->entry.parent)
        reconsider(group, PASS_PLACE);
}

void order_activate(struct order_entry *job_class, enum order_pass pass)
{
    for (struct order_entry *entry = job_class; entry->parent; entry = &entry->parent->entry) {
        entry->links[pass].pass = pass;
        if (!heap_holds(&entry->links[pass].link))
            heap_place(&entry->parent->active[pass], &entry->links[pass].link, entry_goes_before);
        if (!entry->is_class)
            reconsider((struct order_group *)entry, pass);
    }
}

/* A walk reads a heap in order by setting its first items aside, and puts them back before it returns. Groups with
 * no active class left are taken out as the walk finds them. */
struct order_walk {
    struct order *order;
    enum order_pass pass;
    order_probe *probe;
    void *context;
    unsigned passed_over;
};

static void set_aside(struct order_walk *walk, struct heap *heap, heap_order *before)
{
    struct heap_link *first = heap_first(heap);
    heap_remove(heap, first, before);
    g_ptr_array_add(walk->order->set_aside, first);
}

static void put_back(struct order_walk *walk, guint from, struct heap *heap, heap_order *before)
{
    GPtrArray *aside = walk->order->set_aside;
    while (aside->len > from)
        heap_place(heap, g_ptr_array_steal_index(aside, aside->len - 1), before);
}

static struct job_class *first_in(struct order_walk *walk, struct order_group *group, const struct queue *covered_by);

/* With `covered_by`, only tasks that this queue or one below it covers are looked at. */
static struct job_class *first_of(struct order_walk *walk, struct order_entry *entry, const struct queue *covered_by)
{
    walk->order->cluster->work += 5;
    if (!entry->is_class) {
        struct job_class *job_class = first_in(walk, (struct order_group *)entry, covered_by);
        if (((struct order_group *)entry)->active[walk->pass].count == 0)
            order_deactivate(entry, walk->pass);
        return job_class;
    }
    struct job_class *job_class = (struct job_class *)entry;
    if (covered_by && !guarantee_covers_next(job_class_first(job_class), covered_by))
        return NULL;
    enum probe_result result = walk->probe(walk->order, job_class, walk->context);
    if (result == PROBE_NO)
        order_deactivate(entry, walk->pass);
    walk->passed_over += result == PROBE_NOT_YET;
    return result == PROBE_YES ? job_class : NULL;
}

static struct job_class *first_covered(struct order_walk *walk, struct order_group *group)
{
    struct heap *below_guarantee = &group->below_guarantee[walk->pass];
    guint aside = walk->order->set_aside->len;
    struct job_class *job_class = NULL;
    while (!job_class && below_guarantee->count > 0) {
        struct heap_link *link = heap_first(below_guarantee);
        struct order_group *child = group_below_guarantee(link);
        unsigned passed_over = walk->passed_over;
        job_class = first_of(walk, &child->entry, child->queue);
        if (!job_class && heap_holds(link) && walk->passed_over > passed_over)
            set_aside(walk, below_guarantee, further_below_guarantee);
        else if (!job_class)
            heap_remove(below_guarantee, link, further_below_guarantee);
    }
    put_back(walk, aside, below_guarantee, further_below_guarantee);
    return job_class;
}

/* The child's key given its next task, which is the cached one or is written to `exact`. */
static const struct share_key *key_with(const struct order_walk *walk, const struct order_entry *entry,
                                        const struct job_class *next, struct share_key *exact)
{
    const struct order_group *group = (const struct order_group *)entry;
    if (entry->is_class || !has_child_queues(group))
        return &entry->key;
    resource_set kinds = walk->order->kinds_present & next->key.request->asked;
    if (kinds == group->measured)
        return &entry->key;
    *exact = entry->key;
    measure(walk->order, group, kinds, exact);
    return exact;
}

static struct job_class *first_by_share(struct order_walk *walk, struct order_group *group,
                                        const struct queue *covered_by)
{
    struct heap *active = &group->active[walk->pass];
    guint aside = walk->order->set_aside->len;
    struct job_class *best = NULL;
    struct share_key best_key = {0}, exact;
    while (active->count > 0) {
        struct order_entry *entry = entry_of(heap_first(active));
        if (best && !share_key_before(&entry->key, &best_key))
            break;
        struct job_class *job_class = first_of(walk, entry, covered_by);
        const struct share_key *key = job_class ? key_with(walk, entry, job_class, &exact) : NULL;
        if (key == &entry->key) {
            best = job_class; /* no later child can have a lower key */
            break;
        }
        if (job_class && (!best || share_key_before(key, &best_key))) {
            best = job_class;
            best_key = *key;
        }
        if (heap_holds(&entry->links[walk->pass].link))
            set_aside(walk, active, entry_goes_before);
    }
    put_back(walk, aside, active, entry_goes_before);
    return best;
}

static struct job_class *first_in(struct order_walk *walk, struct order_group *group, const struct queue *covered_by)
{
    struct job_class *job_class = first_covered(walk, group);
    return job_class ? job_class : first_by_share(walk, group, covered_by);
}

struct job_class *order_next(struct order *order, enum order_pass pass, order_probe *probe, void *context)
{
    assert(order->set_aside->len == 0); /* walks do not nest, and each puts back what it set aside */
    struct order_walk walk = {order, pass, probe, context, 0};
    return first_in(&walk, order->cluster->model->root->order_group, NULL);
}
