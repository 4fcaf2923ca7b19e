#include "service/scheduler/observe.h"

#include "service/model/job/index.h"
#include "service/model/model.h"
#include "service/scheduler/order/blocked.h"
#include "service/scheduler/order/classify.h"
#include "service/scheduler/order/soft_limit.h"
#include "service/scheduler/placement/place.h"
#include "service/scheduler/reservation/holder.h"
#include "service/scheduler/reservation/repredict.h"

static struct scheduler *note_change(void *context)
{
    struct scheduler *scheduler = context;
    scheduler->changed = scheduler->cycle.is_wanted = scheduler->cluster.shares_stale = true;
    return scheduler;
}

/* For a change to more than what waits. */
static struct scheduler *note_outlook(void *context)
{
    struct scheduler *scheduler = note_change(context);
    scheduler->cluster.outlook_version++;
    return scheduler;
}

/* For a change to what the job holds on the node. */
static struct scheduler *note_holding(void *context, const struct job *job, const struct node *node)
{
    struct scheduler *scheduler = note_outlook(context);
    holders_note_node(&scheduler->cluster, node);
    holders_note_usage(&scheduler->cluster, job->account);
    return scheduler;
}

static void job_changed(void *context, struct job *job)
{
    struct scheduler *scheduler = note_change(context);
    if (job->run && job->settings.priority < job->scheduling.priority)
        LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
            node_table_take_in(&scheduler->cluster.nodes, attempt);
    classify_job(&scheduler->order, job);
    job->scheduling.priority = job->settings.priority;
    soft_limit_follow(job->account);
    repredict_follow_job(&scheduler->order, job);
    holders_note_job(&scheduler->cluster, job);
    if (job->run && !job->is_running)
        blocked_wake_above(&scheduler->order, job->account);
}

static void attempt_began(void *context, struct attempt *attempt)
{
    struct node_table *nodes = &note_holding(context, attempt->task->job, attempt->node)->cluster.nodes;
    node_table_refresh(nodes, attempt->node, NODE_TIGHTENED);
    node_table_take_in(nodes, attempt);
    place_count_attempt(attempt, 1);
}

static void attempt_ended(void *context, struct attempt *attempt)
{
    struct scheduler *scheduler = note_holding(context, attempt->task->job, attempt->node);
    node_table_refresh(&scheduler->cluster.nodes, attempt->node, NODE_GAINED);
    place_count_attempt(attempt, -1);
    repredict_note_end(&scheduler->order, attempt);
    blocked_wake_above(&scheduler->order, attempt->task->job->account);
}

/* It may now end before a reservation's start, and a preemptor no longer has to wait for it under a limit. */
static void attempt_stopping(void *context, struct attempt *attempt)
{
    struct scheduler *scheduler = note_holding(context, attempt->task->job, attempt->node);
    node_table_take_in(&scheduler->cluster.nodes, attempt);
    node_table_refresh(&scheduler->cluster.nodes, attempt->node, NODE_GAINED);
    if (!list_is_empty(&scheduler->cluster.model->reservations))
        blocked_wake_above(&scheduler->order, attempt->task->job->account);
}

/* It may now end before a reservation's start, or no longer does, which moves that start. */
static void attempt_updated(void *context, struct attempt *attempt)
{
    attempt_stopping(context, attempt);
}

static void node_changed(void *context, struct node *node)
{
    struct cluster *cluster = &note_outlook(context)->cluster;
    node_table_update(&cluster->nodes, node);
    holders_note_node(cluster, node);
}

static void node_removed(void *context, struct node *node)
{
    node_table_remove(&note_outlook(context)->cluster.nodes, node);
}

static void queue_changed(void *context, struct queue *queue)
{
    if (!queue->order_group)
        order_add_queue(queue);
    classify_follow_settings(&note_outlook(context)->order, queue);
}

static void queue_removed(void *context, struct queue *queue)
{
    struct scheduler *scheduler = note_outlook(context);
    shortfalls_forget(&scheduler->cycle.preemption.shortfalls);
    classify_remove_leaf(&scheduler->order, queue);
    LIST_EACH(struct account, account, &queue->accounts, link)
        order_remove(account->order_group);
    order_remove(queue->order_group);
}

static void account_removed(void *context, struct account *account)
{
    struct scheduler *scheduler = context;
    shortfalls_forget(&scheduler->cycle.preemption.shortfalls);
    order_remove(account->order_group);
}

/* A new order lets nothing run that could not before, so it calls for no round. */
static void past_use_changed(void *context, struct queue *queue, struct account *account)
{
    order_renew_past_use(&((struct scheduler *)context)->order, queue, account);
}

static void habits_changed(void *context, const struct quota *user)
{
    repredict_note_habits(&note_change(context)->order, user);
}

static void reservation_changed(void *context, struct reservation *reservation, uint32_t before)
{
    struct scheduler *scheduler = note_holding(context, reservation->job, reservation->node);
    bool eased = reservation->tasks < before;
    /* A new preemption can ease things for the others on its node too: they need not wait for its victims. */
    node_table_refresh(&scheduler->cluster.nodes, reservation->node,
                       eased || reservation->kind == RESERVATION_PREEMPTION ? NODE_GAINED : NODE_TIGHTENED);
    if (reservation->kind == RESERVATION_WAITING)
        holders_update(&scheduler->cluster, reservation->job);
    if (reservation->job->scheduling.job_class)
        blocked_wake(&scheduler->order, reservation->job->scheduling.job_class);
    if (eased)
        blocked_wake_above(&scheduler->order, reservation->job->account);
}

static void add_queues(struct scheduler *scheduler, struct queue *queue)
{
    queue_changed(scheduler, queue);
    LIST_EACH(struct queue, child, &queue->children, sibling)
        add_queues(scheduler, child);
}

void observe_begin(struct scheduler *scheduler)
{
    struct model *model = scheduler->cluster.model;
    add_queues(scheduler, model->root);
    for (GTreeNode *entry = g_tree_node_first(model->nodes); entry; entry = g_tree_node_next(entry))
        node_changed(scheduler, g_tree_node_value(entry));
    LIST_EACH(struct reservation, reservation, &model->reservations, in_model)
        reservation_changed(scheduler, reservation, 0);
    /* Oldest first, so that each job stays at the bottom of the heaps that it joins. */
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    struct job_walk walk = job_walk_before(model, UINT64_MAX);
    for (struct job *job; (job = job_walk_next(&walk));)
        if (job->is_unfinished)
            g_ptr_array_add(jobs, job);
    for (guint at = jobs->len; at-- > 0;)
        job_changed(scheduler, jobs->pdata[at]);

    scheduler->observer = (struct model_observer){
        .context = scheduler,
        .job_changed = job_changed,
        .attempt_began = attempt_began,
        .attempt_ended = attempt_ended,
        .attempt_stopping = attempt_stopping,
        .attempt_updated = attempt_updated,
        .node_changed = node_changed,
        .node_removed = node_removed,
        .queue_changed = queue_changed,
        .queue_removed = queue_removed,
        .account_removed = account_removed,
        .past_use_changed = past_use_changed,
        .habits_changed = habits_changed,
        .reservation_changed = reservation_changed,
    };
    model_observe(model, &scheduler->observer);
}

static void remove_queues(struct scheduler *scheduler, struct queue *queue)
{
    LIST_EACH(struct queue, child, &queue->children, sibling)
        remove_queues(scheduler, child);
    queue_removed(scheduler, queue);
}

void observe_end(struct scheduler *scheduler)
{
    list_remove(&scheduler->observer.link);
    remove_queues(scheduler, scheduler->cluster.model->root);
}
