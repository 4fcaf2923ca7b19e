#include "service/scheduler/order/order.h"

#include <assert.h>

#include "service/model/queue/past_use.h"
#include "service/scheduler/limits/ceiling.h"
#include "service/scheduler/limits/guarantee.h"

/* How much more past use counts than present use. Present use + 32 * past use is about in proportion to past use as it
 * will stand if present use goes on for a twentieth of a half-life. So the past decides between those whose pasts
 * differ, and the present splits a burst among the rest. */
enum { PAST_USE_WEIGHT = 32 };

static struct order_entry *entry_of(const struct sieve_link *link)
{
    const struct order_link *in_pass = CONTAINER_OF(link, struct order_link, link);
    return CONTAINER_OF(in_pass - in_pass->pass, struct order_entry, links);
}

static struct order_group *group_below_guarantee(const struct sieve_link *link)
{
    const struct order_link *in_pass = CONTAINER_OF(link, struct order_link, link);
    return CONTAINER_OF(in_pass - in_pass->pass, struct order_group, in_below_guarantee);
}

static bool entry_goes_before(const struct sieve_link *one, const struct sieve_link *other)
{
    return share_key_before(&entry_of(one)->key, &entry_of(other)->key);
}

static bool further_below_guarantee(const struct sieve_link *one, const struct sieve_link *other)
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
    *order = (struct order){.cluster = cluster, .bounds_version = UINT64_MAX, .leaving = g_ptr_array_new()};
    list_init(&order->uncovered);
    list_init(&order->backfill_groups);
    list_init(&order->repredictions);
}

void order_release(struct order *order)
{
    g_ptr_array_unref(order->leaving);
}

static struct order_group *create(struct order_group *parent, struct queue *queue, struct account *account)
{
    struct order_group *group = g_new0(struct order_group, 1);
    group->entry.parent = parent;
    group->entry.key.oldest = UINT64_MAX;
    group->queue = queue;
    group->account = account;
    for (enum order_pass pass = 0; pass < PASS_COUNT; pass++) {
        group->entry.links[pass].pass = pass;
        group->in_below_guarantee[pass] = (struct order_link){.pass = pass, .is_of_guarantee = true};
    }
    for (enum search_kind search = 0; search < SEARCH_KINDS; search++)
        list_init(&group->waits[search].refused);
    group->holders_within = account ? NULL : g_ptr_array_new();
    list_init(&group->classes);
    list_init(&group->reprediction.running_jobs);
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

void order_touch(struct order_entry *entry)
{
    for (; entry->parent; entry = &entry->parent->entry) {
        sieve_touch(&entry->parent->active[PASS_PLACE], &entry->links[PASS_PLACE].link);
        if (!entry->is_class)
            sieve_touch(&entry->parent->below_guarantee[PASS_PLACE],
                        &((struct order_group *)entry)->in_below_guarantee[PASS_PLACE].link);
    }
}

void order_deactivate(struct order_entry *entry, enum order_pass pass)
{
    if (pass == PASS_PLACE)
        order_touch(entry);
    for (struct order_group *parent; (parent = entry->parent); entry = &parent->entry) {
        sieve_remove(&parent->active[pass], &entry->links[pass].link);
        if (!entry->is_class)
            sieve_remove(&parent->below_guarantee[pass], &((struct order_group *)entry)->in_below_guarantee[pass].link);
        if (parent->active[pass].root)
            break;
    }
}

void order_remove(struct order_group *group)
{
    if (!group)
        return;
    assert(list_is_empty(&group->classes));
    for (enum order_pass pass = 0; pass < PASS_COUNT; pass++) {
        assert(!sieve_holds(&group->entry.links[pass].link)); /* it went with its last class */
        sieve_release(&group->active[pass]);
        sieve_release(&group->below_guarantee[pass]);
    }
    for (enum search_kind search = 0; search < SEARCH_KINDS; search++)
        list_remove(&group->waits[search].in_eased);
    list_remove(&group->in_uncovered);
    list_remove(&group->in_backfill_groups);
    list_remove(&group->reprediction.link);
    LIST_EACH(struct run_prediction, noted, &group->reprediction.running_jobs, link)
        list_remove(&noted->link);
    sieve_release(&group->backfill);
    g_clear_pointer(&group->holders_within, g_ptr_array_unref);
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
    const struct resources *used = &(account ? &account->all : &group->queue->all)->of[HOLDING_USED];
    const double *past = past_use_of(group->queue, account);
    double amounts[RESOURCE_KINDS_MAX];
    BITS_EACH(kind, kinds)
        amounts[kind] = (double)used->amount[kind] + PAST_USE_WEIGHT * past[kind];
    share_key_weigh(key, group->entry.parent->queue->settings.policy, amounts, kinds, &order->capacity,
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
        if (sieve_holds(&entry->links[pass].link))
            sieve_place(&entry->parent->active[pass], &entry->links[pass].link, entry_goes_before);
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
        if (sieve_holds(&group->in_below_guarantee[pass].link))
            sieve_place(&parent->below_guarantee[pass], &group->in_below_guarantee[pass].link, further_below_guarantee);
}

void order_renew(struct order *order, const struct account *account)
{
    for (struct order_group *group = account->order_group ? account->order_group : account->queue->order_group;
         group && group->entry.parent; group = group->entry.parent) {
        renew(order, group);
        order->cluster->work += 5;
    }
}

void order_renew_past_use(struct order *order, const struct queue *queue, const struct account *account)
{
    struct order_group *group = account ? account->order_group : queue->order_group;
    if (group && group->entry.parent)
        renew(order, group);
}

static void reconsider(struct order_group *group, enum order_pass pass)
{
    if (!group->account && group->queue->min.named && sieve_holds(&group->entry.links[pass].link) &&
        !sieve_holds(&group->in_below_guarantee[pass].link))
        sieve_place(&group->entry.parent->below_guarantee[pass], &group->in_below_guarantee[pass].link,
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
    if (account->queue->order_group)
        order_touch(&account->queue->order_group->entry);
}

void order_reconsider_uncovered(struct order *order)
{
    LIST_EACH(struct order_group, group, &order->uncovered, in_uncovered) {
        list_remove(&group->in_uncovered);
        reconsider(group, PASS_PLACE);
        order->cluster->work += 5;
    }
}

void order_activate(struct order_entry *job_class, enum order_pass pass)
{
    for (struct order_entry *entry = job_class; entry->parent; entry = &entry->parent->entry) {
        entry->links[pass].pass = pass;
        if (!sieve_holds(&entry->links[pass].link))
            sieve_place(&entry->parent->active[pass], &entry->links[pass].link, entry_goes_before);
        if (!entry->is_class)
            reconsider((struct order_group *)entry, pass);
    }
    if (pass == PASS_PLACE)
        order_touch(job_class);
}

/* A walk moves nothing in the sieves. What it finds that it can drop, it takes out when it ends. */
struct order_walk {
    struct order *order;
    enum order_pass pass;
    const struct order_search *search; /* without offers, every active class is tried */
    unsigned passed_over;
};

/* Where a walk is. */
struct walk_level {
    struct order_walk *walk;
    const struct walk_level *above;
    struct order_group *group;
    const struct queue *covered_by; /* if set, only tasks that this queue or one below it covers are looked at */

    /* With offers. */
    const struct skyline *offers;
    struct corner limits; /* the ceiling of the group's own */
    struct corner wanted; /* that of the guarantees, and of the search's `narrow` */
};

static bool is_within_limits(struct order_group *group, const struct corner *limits, const struct corner *need)
{
    bool within = (need->tags & TAG_RESERVED) || corner_is_within(need, limits);
    group->waits[SEARCH_PLAIN].has_passed_over |= !within;
    return within;
}

static bool admits(const struct corner *need, void *context)
{
    const struct walk_level *level = context;
    if (!offers_serve(level->offers, need) || !corner_is_within(need, &level->wanted))
        return false;
    while (level && is_within_limits(level->group, &level->limits, need))
        level = level->above;
    return !level;
}

static void add_needs(struct sieve_link *link, struct skyline *needs, void *level);

/* A group shows its parent only the needs that its limits allow, and that are within `wanted`. One whose limits have
 * eased has to be entered whatever is on offer. */
static void add_needs_of_group(struct order_group *group, const struct corner *wanted, struct skyline *needs,
                               struct walk_level *level)
{
    if (order_group_has_eased(group, SEARCH_PLAIN)) {
        skyline_add_need(needs, &(struct corner){.tags = UINT64_MAX});
        return;
    }
    struct cluster *cluster = level->walk->order->cluster;
    struct sieve_reader reader = {add_needs, NULL, level, level->walk->search->allowance};
    const struct skyline *own = sieve_needs(&group->active[PASS_PLACE], &reader);
    struct corner limits = ceiling_of_limits(cluster, group->queue, group->account, SEARCH_PLAIN);
    for (const struct corner *need = own->corners; need < own->corners + own->count; need++)
        if (is_within_limits(group, &limits, need) && corner_is_within(need, wanted))
            skyline_add_need(needs, need);
    cluster->work += 5 + 4 * (uint64_t)own->count;
}

static void add_needs(struct sieve_link *link, struct skyline *needs, void *level)
{
    struct order_entry *entry = entry_of(link);
    if (!entry->is_class) {
        add_needs_of_group((struct order_group *)entry, &CORNER_UNBOUNDED, needs, level);
        return;
    }
    struct corner need = job_class_need((struct job_class *)entry, SEARCH_PLAIN);
    skyline_add_need(needs, &need);
}

static void add_covered_needs(struct sieve_link *link, struct skyline *needs, void *level)
{
    struct order_group *group = group_below_guarantee(link);
    struct corner covered =
        has_child_queues(group) ? CORNER_UNBOUNDED : ceiling_of_guarantees(group->queue, group->queue);
    add_needs_of_group(group, &covered, needs, level);
}

static void put_off_leaving(struct order_walk *walk, struct order_link *link)
{
    link->is_leaving = true;
    g_ptr_array_add(walk->order->leaving, link);
}

static struct job_class *first_in(struct order_walk *walk, const struct walk_level *above, struct order_group *group,
                                  const struct queue *covered_by);

static struct job_class *try_class(struct walk_level *level, struct job_class *job_class)
{
    struct order_walk *walk = level->walk;
    struct order_link *link = &job_class->entry.links[walk->pass];
    if (level->offers) {
        struct corner need = job_class_need(job_class, SEARCH_PLAIN);
        if (!admits(&need, level))
            return NULL;
    }
    if (link->is_leaving ||
        (level->covered_by && !guarantee_covers_next(job_class_first(job_class), level->covered_by)))
        return NULL;
    enum probe_result result = walk->search->probe(walk->order, job_class, walk->search->context);
    if (result == PROBE_NO && walk->pass != PASS_PLACE)
        put_off_leaving(walk, link);
    walk->passed_over += result == PROBE_NOT_YET;
    return result == PROBE_YES ? job_class : NULL;
}

static struct job_class *first_covered(struct walk_level *level)
{
    struct order_walk *walk = level->walk;
    struct allowance *allowance = walk->search->allowance;
    struct sieve_reader reader = {add_covered_needs, level->offers ? admits : NULL, level, allowance};
    struct sieve_cursor cursor = {&level->group->below_guarantee[walk->pass], &reader};
    struct job_class *job_class = NULL;
    for (struct sieve_link *link; !job_class && (link = sieve_next(&cursor));) {
        struct order_group *child = group_below_guarantee(link);
        if (child->in_below_guarantee[walk->pass].is_leaving)
            continue;
        unsigned passed_over = walk->passed_over;
        job_class = first_in(walk, level, child, child->queue);
        if (!job_class && walk->passed_over == passed_over && !allowance->is_spent)
            put_off_leaving(walk, &child->in_below_guarantee[walk->pass]);
    }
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

static struct job_class *first_by_share(struct walk_level *level)
{
    struct order_walk *walk = level->walk;
    struct sieve_reader reader = {add_needs, level->offers ? admits : NULL, level, walk->search->allowance};
    struct sieve_cursor cursor = {&level->group->active[walk->pass], &reader};
    struct job_class *best = NULL;
    struct share_key best_key = {0}, exact;
    for (struct sieve_link *link; (link = sieve_next(&cursor));) {
        struct order_entry *entry = entry_of(link);
        if (best && !share_key_before(&entry->key, &best_key))
            break;
        struct job_class *job_class = entry->is_class
                                          ? try_class(level, (struct job_class *)entry)
                                          : first_in(walk, level, (struct order_group *)entry, level->covered_by);
        const struct share_key *key = job_class ? key_with(walk, entry, job_class, &exact) : NULL;
        if (key == &entry->key) {
            best = job_class; /* no later child can have a lower key */
            break;
        }
        if (job_class && (!best || share_key_before(key, &best_key))) {
            best = job_class;
            best_key = *key;
        }
    }
    return best;
}

static const struct skyline *offers_to(const struct order_group *group, const struct offers *offers)
{
    while (group && !order_group_has_eased(group, SEARCH_PLAIN))
        group = group->entry.parent;
    return group ? &offers->anywhere : &offers->gained;
}

static struct job_class *first_in(struct order_walk *walk, const struct walk_level *above, struct order_group *group,
                                  const struct queue *covered_by)
{
    const struct order_search *search = walk->search;
    struct walk_level level = {walk, above, group, covered_by, .wanted = CORNER_UNBOUNDED};
    walk->order->cluster->work += 10;
    if (search->offers) {
        level.offers = offers_to(group, search->offers);
        level.limits = ceiling_of_limits(walk->order->cluster, group->queue, group->account, SEARCH_PLAIN);
    }
    struct job_class *job_class = first_covered(&level);
    if (job_class)
        return job_class;
    /* What a queue further down covers, first_covered() would have found. */
    if (search->offers && covered_by)
        level.wanted = ceiling_of_guarantees(group->queue, covered_by);
    if (search->narrow && group->account &&
        !search->narrow(walk->order, group->account, &level.wanted, search->context))
        return NULL;
    return first_by_share(&level);
}

static void take_out_leaving(struct order *order, enum order_pass pass, guint from)
{
    while (order->leaving->len > from) {
        struct order_link *link = g_ptr_array_steal_index(order->leaving, order->leaving->len - 1);
        link->is_leaving = false;
        if (!link->is_of_guarantee) {
            order_deactivate(entry_of(&link->link), pass);
            continue;
        }
        struct order_group *group = group_below_guarantee(&link->link);
        sieve_remove(&group->entry.parent->below_guarantee[pass], &link->link);
        if (pass == PASS_PLACE)
            list_append(&order->uncovered, &group->in_uncovered);
    }
}

static struct job_class *walk_within(struct order *order, enum order_pass pass, const struct queue *within,
                                     const struct order_search *search)
{
    guint leaving = order->leaving->len;
    struct order_walk walk = {order, pass, search, 0};
    struct job_class *job_class = first_in(&walk, NULL, within->order_group, NULL);
    take_out_leaving(order, pass, leaving);
    return search->allowance->is_spent ? NULL : job_class;
}

struct job_class *order_next(struct order *order, enum order_pass pass, order_probe *probe, void *context)
{
    struct allowance endless = {&order->cluster->work, UINT64_MAX};
    struct order_search search = {.allowance = &endless, .probe = probe, .context = context};
    return walk_within(order, pass, order->cluster->model->root, &search);
}

struct job_class *order_next_fitting(struct order *order, const struct queue *within, const struct order_search *search)
{
    return walk_within(order, PASS_PLACE, within, search);
}
