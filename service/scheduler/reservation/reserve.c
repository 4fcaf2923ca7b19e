#include "service/scheduler/reservation/reserve.h"

#include <string.h>

#include "service/scheduler/order/fair_share.h"
#include "service/scheduler/reservation/choice.h"
#include "service/scheduler/reservation/light_users.h"
#include "service/scheduler/reservation/room_left.h"

static void forget_waiters(struct reserving *reserving)
{
    g_clear_pointer(&reserving->waiters[0], g_free);
    g_clear_pointer(&reserving->waiters[1], g_free);
}

void reserve_release(struct reserving *reserving)
{
    slices_end_sweep(&reserving->sweep);
    forget_waiters(reserving);
}

static bool is_above_share(struct cluster *cluster, const struct queue *leaf, resource_set kinds)
{
    fair_share_refresh(cluster);
    BITS_EACH(kind, kinds)
        if (leaf->all.of[HOLDING_USED].amount[kind] > leaf->order_group->fair_share.amount[kind])
            return true;
    return false;
}

/* Every task asks for cpu. */
static bool may_be_a_waiter(struct order *order, const struct queue *leaf, void *context)
{
    const struct reserving *reserving = context;
    return !reserving->waiters[1] && !is_above_share(order->cluster, leaf, RESOURCE_BIT(RESOURCE_CPU));
}

static bool waits_for_room(struct cluster *cluster, struct job_class *job_class)
{
    struct reservation_view view = reservation_view_of(cluster, job_class_first(job_class), ACCESS_PLAIN);
    cluster->work += 10;
    return view.preempted_for == 0 && !room_left_check_limits(cluster, &view).type &&
           choice_can_be_hosted(cluster, job_class);
}

static enum sweep_move note_if_waiter(struct order *order, struct job_class *job_class, void *context)
{
    struct reserving *reserving = context;
    const struct queue *leaf = job_class->key.account->queue;
    if (is_above_share(order->cluster, leaf, job_class->key.request->asked) ||
        !waits_for_room(order->cluster, job_class))
        return SWEEP_NEXT_CLASS;
    reserving->waiters[reserving->waiters[0] != NULL] = g_strdup(leaf->path);
    return SWEEP_NEXT_LEAF;
}

static bool must_yield(const struct reserving *reserving, struct cluster *cluster, const struct queue *leaf,
                       resource_set kinds)
{
    bool another_waits =
        reserving->waiters[1] || (reserving->waiters[0] && strcmp(reserving->waiters[0], leaf->path) != 0);
    return another_waits && is_above_share(cluster, leaf, kinds);
}

static bool is_to_be_filled(const struct cluster *cluster, const struct queue *leaf)
{
    const struct reservation_holder *holder = choice_holder_in(leaf);
    return choice_is_open_to(cluster, leaf) && (!holder || holder->admits_rivals);
}

static bool leaf_may_reserve(struct order *order, const struct queue *leaf, void *reserving)
{
    return is_to_be_filled(order->cluster, leaf) &&
           !must_yield(reserving, order->cluster, leaf, RESOURCE_BIT(RESOURCE_CPU));
}

static enum sweep_move activate(struct order *order, struct job_class *job_class, void *unused G_GNUC_UNUSED)
{
    if (job_class->key.may_reserve || holder_of(order->cluster, job_class_first(job_class))) {
        order_activate(&job_class->entry, PASS_RESERVE);
        order->cluster->work += 10;
    }
    return SWEEP_NEXT_CLASS;
}

/* The jobs of its leaf that are behind one that fills a limit must not get ahead of it by reserving under that
 * limit. */
static void pass_over_all_under(const struct reserving *reserving, const struct queue *leaf, const struct limit *limit)
{
    struct passed_over *passed = &(limit->account ? order_group_of(limit->account) : leaf->order_group)->passed_over;
    if (passed->number != reserving->number)
        *passed = (struct passed_over){reserving->number};
    passed->kinds[TIER_PRODUCTION] |= limit->kinds;
    if (limit->type != LIMIT_PRODUCTION_QUOTA)
        passed->kinds[TIER_PREEMPTIBLE] |= limit->kinds;
}

static bool passes_over(const struct reserving *reserving, const struct order_group *group,
                        const struct job_class_key *key)
{
    return group->passed_over.number == reserving->number && group->passed_over.kinds[key->tier] & key->request->asked;
}

/* A walk that cannot come to the holder would take any job for one that is before it. */
static bool would_be_met(const struct reservation_holder *holder)
{
    const struct job_class *job_class = holder->job->scheduling.job_class;
    return job_class && sieve_holds(&job_class->entry.links[PASS_RESERVE].link) &&
           sieve_holds(&job_class->entry.parent->entry.links[PASS_RESERVE].link);
}

static enum probe_result probe(struct order *order, struct job_class *job_class, void *reserving)
{
    struct cluster *cluster = order->cluster;
    const struct job_class_key *key = &job_class->key;
    const struct reservation_holder *holder = choice_holder_in(key->account->queue);
    if (holder && holder->job == job_class_first(job_class))
        return PROBE_YES;
    if (holder && !(holder->admits_rivals && would_be_met(holder)))
        return PROBE_NO;
    bool may = !passes_over(reserving, key->account->queue->order_group, key) &&
               !passes_over(reserving, order_group_of(key->account), key) &&
               !must_yield(reserving, cluster, key->account->queue, key->request->asked) &&
               choice_is_eligible(cluster, job_class) && choice_exists(cluster, job_class_first(job_class), true);
    return may ? PROBE_YES : PROBE_NO;
}

static enum probe_result probe_light_user(struct order *order, struct job_class *job_class, void *reserving)
{
    struct limits limits;
    bool is_filled = choice_filled_limit(order->cluster, job_class_first(job_class), &limits);
    return is_filled ? PROBE_NO : probe(order, job_class, reserving);
}

static bool serve_next(struct reserving *reserving, struct order *order)
{
    struct job_class *job_class;
    if (!slices_walk(order, PASS_RESERVE, probe, reserving, &job_class))
        return true;
    if (!job_class)
        return false;
    struct job *job = job_class_first(job_class);
    const struct queue *leaf = job->account->queue;
    struct limits limits;
    const struct limit *filled =
        holder_of(order->cluster, job) ? NULL : choice_filled_limit(order->cluster, job, &limits);
    if (filled) {
        pass_over_all_under(reserving, leaf, filled);
        return true;
    }
    job = job_class_first(light_users_choose(order, job_class, probe_light_user, reserving));
    /* The leaf has had its turn, and the walk need not refuse its classes one by one. */
    order_deactivate(&leaf->order_group->entry, PASS_RESERVE);
    if (holder_of(order->cluster, job))
        return true;
    leaf->order_group->overdue_went_last = false;
    return choice_reserve(order->cluster, job);
}

/* Leaves out the stages that no leaf needs. */
static enum reserving_stage first_stage(struct cluster *cluster)
{
    enum reserving_stage stage = RESERVING_IDLE;
    for (GTreeNode *entry = g_tree_node_first(cluster->model->queues); entry; entry = g_tree_node_next(entry)) {
        const struct queue *queue = g_tree_node_value(entry);
        cluster->work += 10;
        if (list_is_empty(&queue->order_group->classes) || !is_to_be_filled(cluster, queue))
            continue;
        if (is_above_share(cluster, queue, resources_present(&queue->all.of[HOLDING_USED])))
            return RESERVING_FINDING_WAITERS;
        stage = RESERVING_ACTIVATING;
    }
    return stage;
}

bool reserve_next(struct reserving *reserving, struct order *order)
{
    static const struct sweep_visitor FIND_WAITERS = {may_be_a_waiter, note_if_waiter};
    static const struct sweep_visitor ACTIVATE = {leaf_may_reserve, activate};
    switch (reserving->stage) {
    case RESERVING_IDLE:
        reserving->number++;
        forget_waiters(reserving);
        reserving->stage = first_stage(order->cluster);
        break;
    case RESERVING_FINDING_WAITERS:
        if (slices_sweep(order, &reserving->sweep, &FIND_WAITERS, reserving))
            reserving->stage = RESERVING_ACTIVATING;
        break;
    case RESERVING_ACTIVATING:
        if (slices_sweep(order, &reserving->sweep, &ACTIVATE, reserving))
            reserving->stage = RESERVING_SERVING;
        break;
    case RESERVING_SERVING:
        if (!serve_next(reserving, order))
            reserving->stage = RESERVING_IDLE;
        break;
    }
    return reserving->stage != RESERVING_IDLE;
}
