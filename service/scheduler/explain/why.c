#include "service/scheduler/explain/why.h"

#include <string.h>

#include "base/clock.h"
#include "base/units.h"
#include "service/model/queue/past_use.h"
#include "service/model/task/suspect.h"
#include "service/model/task/verdict.h"
#include "service/scheduler/cluster/topology.h"
#include "service/scheduler/explain/together.h"
#include "service/scheduler/order/job_class.h"
#include "service/scheduler/placement/node_search.h"
#include "service/scheduler/reservation/holder.h"
#include "service/scheduler/reservation/room_left.h"

struct why_inquiry {
    struct cluster *cluster;
    struct job *job;
    struct candidate_cache *cache;
    uint32_t planned;
    struct reservation_view view;
    struct why why;
    GString *message;
};

static uint32_t *counter_for(struct why_inquiry *inquiry, const struct node *node)
{
    struct node_tally *tally = &inquiry->why.nodes;
    const struct node_table *nodes = &inquiry->cluster->nodes;
    const struct request *request = inquiry->job->request;
    const struct model *model = inquiry->cluster->model;
    if (!node_table_has(nodes, NODES_AVAILABLE, node->slot))
        return &tally->refused[REFUSAL_UNAVAILABLE];
    if (job_class_avoidance(model, inquiry->job, node) == AVOIDANCE_EXCLUDED)
        return suspect_is_barred(model, inquiry->job, node) ? &tally->refused[REFUSAL_CANNOT_RUN]
                                                            : &tally->refused[REFUSAL_UNAVAILABLE];
    enum refusal refusal = rules_check_job(inquiry->job, node);
    if (refusal != REFUSAL_NONE && refusal != REFUSAL_UNOFFERED)
        return &tally->refused[refusal];
    if (planned_drain_bars(inquiry->job, node, model->now_ms))
        return &tally->refused[REFUSAL_PLANNED_DRAIN];
    if (!spread_keeps_together(inquiry->cache->spread, node))
        return &tally->refused[REFUSAL_SAME];
    if (spread_headroom(inquiry->cache->spread, node) == 0)
        return &tally->refused[REFUSAL_LIMIT];
    BITS_EACH(kind, request->asked)
        if (nodes->free[kind][node->slot] < request->resources.amount[kind])
            return &tally->insufficient[kind];
    if (!node_table_fits(nodes, request, node->slot))
        return &tally->insufficient[RESOURCE_GPU];
    if (refusal == REFUSAL_UNOFFERED)
        return &tally->refused[REFUSAL_UNOFFERED];
    uint64_t gpus;
    bool reserved =
        !list_is_empty(&node->reservations) && !room_left_admits(inquiry->cluster, &inquiry->view, node, &gpus);
    return reserved ? &tally->reserved : &tally->fits;
}

static void count_nodes(struct why_inquiry *inquiry)
{
    const struct node_table *nodes = &inquiry->cluster->nodes;
    const struct request *request = inquiry->job->request;
    inquiry->why.nodes.total = nodes->node_count;
    if (request->unoffered_count > 0)
        g_strlcpy(inquiry->why.nodes.unoffered_name, request_unoffered(request, 0)->label, RESOURCE_NAME_MAX + 1);
    for (uint32_t slot = 0; slot < nodes->slots; slot++)
        if (nodes->entries[slot]->node)
            ++*counter_for(inquiry, nodes->entries[slot]->node);
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static void say_amount(const struct why_inquiry *inquiry, unsigned kind, int64_t amount)
{
    resources_describe(inquiry->message, &inquiry->cluster->model->kinds, kind, amount);
}

static void say_need(const struct why_inquiry *inquiry)
{
    const struct job *job = inquiry->job;
    if (job_step(job) > 1)
        g_string_append_printf(inquiry->message, "a gang of %u tasks, each with ", job_step(job));
    else
        g_string_append(inquiry->message, "a task with ");
    BITS_EACH(kind, job->request->asked) {
        g_string_append(inquiry->message, kind == RESOURCE_CPU ? "" : ", ");
        say_amount(inquiry, kind, job->request->resources.amount[kind]);
    }
    for (uint32_t index = 0; index < job->request->unoffered_count; index++) {
        const struct constraint *resource = request_unoffered(job->request, index);
        g_string_append_printf(inquiry->message, ", %" G_GINT64_FORMAT " %s (which no node offers)", resource->limit,
                               resource->label);
    }
}

static void say_count(const struct why_inquiry *inquiry, const char **joint, uint32_t count, const char *what,
                      const char *name)
{
    if (count > 0) {
        g_string_append_printf(inquiry->message, "%s%u %s%s", *joint, count, what, name);
        *joint = ", ";
    }
}

static void say_nodes(const struct why_inquiry *inquiry)
{
    const struct node_tally *tally = &inquiry->why.nodes;
    const char *joint = "";
    g_string_append_printf(inquiry->message, "; of %u node%s: ", tally->total, plural(tally->total));
    for (int rule = 0; rule < REFUSAL_COUNT; rule++)
        if (NODE_RULES[rule].words)
            say_count(inquiry, &joint, tally->refused[rule], NODE_RULES[rule].words, "");
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        say_count(inquiry, &joint, tally->insufficient[kind], "with too little ",
                  inquiry->cluster->model->kinds.name[kind]);
    say_count(inquiry, &joint, tally->refused[REFUSAL_UNOFFERED], "with too little ", tally->unoffered_name);
    say_count(inquiry, &joint, tally->reserved, "reserved for other jobs", "");
    say_count(inquiry, &joint, tally->fits, "with room for a task", "");
}

/* None of the waiting tasks has a time at which it is tried again. */
static void say_what_is_awaited(const struct why_inquiry *inquiry)
{
    const struct job *job = inquiry->job;
    uint32_t live = job_live(job), undecided = suspect_count_undecided(job);
    if (undecided > 0)
        g_string_printf(inquiry->message,
                        "%u task%s ended with exit code 126 or 127, and the job's other tasks will show whether a node "
                        "is to blame",
                        undecided, plural(undecided));
    else if (live > 0 && CONTAINER_OF(job->run->attempts.next, struct attempt, of_job)->stop_reason == REASON_NONE)
        g_string_printf(inquiry->message, "a gang's members succeed together, and %u still run%s", live,
                        live == 1 ? "s" : "");
    else
        g_string_printf(inquiry->message, "the gang was broken, and waits for %u member%s to stop", live, plural(live));
}

static enum why_reason explain_backoff(struct why_inquiry *inquiry)
{
    const struct job *job = inquiry->job;
    int64_t retry_at_ms = NEVER;
    GHashTableIter iterator;
    gpointer value;
    for (g_hash_table_iter_init(&iterator, job->run->tasks); g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct task *task = value;
        if (heap_holds(&task->in_backoff))
            retry_at_ms = MIN(retry_at_ms, task->retry_at_ms);
    }
    char text[UNITS_TEXT_SIZE];
    inquiry->why.estimated_start_ms = retry_at_ms;
    if (retry_at_ms == NEVER)
        say_what_is_awaited(inquiry);
    else
        g_string_printf(inquiry->message, "an attempt %s, and its task is tried again in %s",
                        job_is_service(job) ? "ended soon after it began" : "failed",
                        units_format_duration(retry_at_ms - inquiry->cluster->model->now_ms, text));
    return WHY_BACKOFF;
}

static enum why_reason explain_start(struct why_inquiry *inquiry)
{
    char time[CLOCK_TEXT_SIZE], wait[UNITS_TEXT_SIZE];
    int64_t start_ms = job_start_at_ms(inquiry->job), now_ms = inquiry->cluster->model->now_ms;
    g_string_printf(inquiry->message, "the job is not to start before %s, which is in %s", clock_format(start_ms, time),
                    units_format_age(MAX(start_ms - now_ms, 0), wait));
    inquiry->why.estimated_start_ms = start_ms;
    return WHY_START_AT;
}

/* The job has tasks that wait, and none of them is ready. */
static enum why_reason unready_reason(const struct job *job, uint32_t planned)
{
    if (job->settings.held)
        return WHY_HELD;
    if (job_awaits(job) || (job_count_awaiting(job) > 0 && job_count_past_backoff(job) <= planned))
        return WHY_DEPENDENCY;
    if (job_awaits_start(job))
        return WHY_START_AT;
    if (job->run && job->run->held > 0 && job->run->held == job->pending)
        return WHY_HELD;
    return job->run && (job_count_past_backoff(job) == 0 || job->settings.gang) ? WHY_BACKOFF : WHY_MAX_PARALLEL;
}

static enum why_reason explain_unready(struct why_inquiry *inquiry)
{
    const struct job *job = inquiry->job;
    uint32_t running = job_live(job) + inquiry->planned;
    switch (unready_reason(job, inquiry->planned)) {
    case WHY_HELD:
        g_string_append(inquiry->message, job->settings.held
                                              ? "the job is held; release it, or set `held` to false"
                                              : "the tasks that wait are held; release them, or the job");
        return WHY_HELD;
    case WHY_DEPENDENCY:
        verdict_explain(inquiry->cluster->model, job, inquiry->message);
        return WHY_DEPENDENCY;
    case WHY_START_AT:
        return explain_start(inquiry);
    case WHY_BACKOFF:
        return explain_backoff(inquiry);
    default:
        g_string_printf(inquiry->message, "the job runs %u task%s, and its max_parallel is %u", running,
                        plural(running), job->settings.max_parallel);
        return WHY_MAX_PARALLEL;
    }
}

static const enum why_reason REASON_OF_LIMIT[] = {
    [LIMIT_RUNNING_JOBS] = WHY_MAX_RUNNING_JOBS,
    [LIMIT_QUEUE_MAX] = WHY_QUEUE_MAX,
    [LIMIT_PRODUCTION_QUOTA] = WHY_PRODUCTION_QUOTA,
    [LIMIT_USER_CAP] = WHY_USER_LIMIT,
};

static void say_whose(const struct why_inquiry *inquiry, const struct obstacle *obstacle)
{
    if (obstacle->account)
        g_string_append_printf(inquiry->message, "user '%s' in ", obstacle->account->user);
    g_string_append_printf(inquiry->message, "%squeue '%s' ",
                           obstacle->type == LIMIT_PRODUCTION_QUOTA ? "production in " : "", obstacle->queue->path);
}

static void say_limit(const struct why_inquiry *inquiry, const struct obstacle *obstacle)
{
    say_whose(inquiry, obstacle);
    if (obstacle->type == LIMIT_RUNNING_JOBS) {
        g_string_append_printf(inquiry->message, "may run %" G_GINT64_FORMAT " jobs", obstacle->bound);
        return;
    }
    g_string_append(inquiry->message, obstacle->type == LIMIT_PRODUCTION_QUOTA ? "is guaranteed " : "may use ");
    say_amount(inquiry, obstacle->kind, obstacle->bound);
}

static enum why_reason explain_obstacle(const struct why_inquiry *inquiry, const struct obstacle *obstacle)
{
    GString *message = inquiry->message;
    if (obstacle->type == LIMIT_RUNNING_JOBS) {
        say_whose(inquiry, obstacle);
        g_string_append_printf(message, "runs %" G_GINT64_FORMAT " job%s, and max_running_jobs is %" G_GINT64_FORMAT,
                               obstacle->used, plural(obstacle->used), obstacle->bound);
        return REASON_OF_LIMIT[obstacle->type];
    }
    say_limit(inquiry, obstacle);
    g_string_append(message, " and uses ");
    say_amount(inquiry, obstacle->kind, obstacle->used);
    if (obstacle->reserved > 0) {
        g_string_append(message, ", with ");
        say_amount(inquiry, obstacle->kind, obstacle->reserved);
        g_string_append(message, " more reserved");
    }
    g_string_append(message, "; the job needs ");
    say_amount(inquiry, obstacle->kind,
               inquiry->job->request->resources.amount[obstacle->kind] * job_step(inquiry->job));
    return REASON_OF_LIMIT[obstacle->type];
}

static enum why_reason explain_preempting(struct why_inquiry *inquiry)
{
    enum { NAMED_MAX = 5 };
    const struct model *model = inquiry->cluster->model;
    g_autoptr(GHashTable) victims = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    int64_t free_at_ms = model->now_ms;
    char id[TASK_ID_TEXT_SIZE];
    LIST_EACH(struct reservation, reservation, &inquiry->job->run->reservations, of_job) {
        for (guint at = 0; reservation->victims && at < reservation->victims->len; at++) {
            struct attempt *victim = attempt_find(model, g_array_index(reservation->victims, struct id, at));
            if (!victim || !g_hash_table_add(victims, victim))
                continue;
            free_at_ms = MAX(free_at_ms, attempt_ends_by_ms(victim));
            if (g_hash_table_size(victims) <= NAMED_MAX)
                g_string_append_printf(names, "%s%s on %s", names->len ? ", " : ": ",
                                       id_format_task(victim->task->job->id, victim->task->index, id),
                                       victim->node_name);
        }
    }
    guint count = g_hash_table_size(victims);
    uint32_t tasks = inquiry->view.preempted_for;
    g_string_printf(inquiry->message, "room is held for %u task%s, and %u victim%s stopping%s%s", tasks, plural(tasks),
                    count, count == 1 ? " is" : "s are", names->str, count > NAMED_MAX ? ", and others" : "");
    inquiry->why.estimated_start_ms = count > 0 ? free_at_ms : NEVER;
    return WHY_PREEMPTING;
}

static bool any_node_is_available(const struct node_table *nodes)
{
    for (uint32_t word = 0; word < nodes->words; word++)
        if (nodes->sets[NODES_AVAILABLE][word])
            return true;
    return false;
}

static enum why_reason explain_room(struct why_inquiry *inquiry)
{
    const struct node_table *nodes = &inquiry->cluster->nodes;
    if (!any_node_is_available(nodes)) {
        if (nodes->node_count == 0)
            g_string_append(inquiry->message, "the cluster has no nodes; start `berth agent` on a machine");
        else
            g_string_printf(inquiry->message,
                            "none of the %u node%s takes tasks: each is cordoned, draining, lost, silent or resting",
                            nodes->node_count, plural(nodes->node_count));
        return WHY_NO_NODES;
    }
    bool could_host = topology_could_host(inquiry->cluster, inquiry->job);
    g_string_append(inquiry->message,
                    could_host ? "there is no room now for " : "even if empty, the ready nodes would not hold ");
    say_need(inquiry);
    together_explain(inquiry->cluster, &inquiry->view, inquiry->cache->spread, inquiry->message);
    say_nodes(inquiry);
    return could_host ? WHY_RESOURCES : WHY_NO_FIT;
}

static bool has_room(struct why_inquiry *inquiry)
{
    if (!inquiry->job->settings.gang || inquiry->why.nodes.fits == 0)
        return inquiry->why.nodes.fits > 0;
    struct plan plan = plan_begin(inquiry->cluster);
    bool fits = node_search_step(&plan, &inquiry->view, inquiry->job, inquiry->cache);
    plan_end(&plan);
    return fits;
}

static void mention_reservation(struct why_inquiry *inquiry)
{
    struct reservation_holder *holder = holder_of(inquiry->cluster, inquiry->job);
    if (!holder)
        return;
    const struct list *reservations = &inquiry->job->run->reservations;
    g_string_append_printf(inquiry->message, "; room is being kept for it on %s%s",
                           CONTAINER_OF(reservations->next, struct reservation, of_job)->node->name,
                           reservations->next == reservations->previous ? "" : " and other nodes");
    inquiry->why.estimated_start_ms = holder_estimate_start_ms(inquiry->cluster, holder);
}

static enum why_reason find_reason(struct why_inquiry *inquiry)
{
    const struct job *job = inquiry->job;
    if (job->pending <= inquiry->planned) {
        g_string_append(inquiry->message, "no task waits");
        return WHY_NOTHING_WAITS;
    }
    if (job->ready <= inquiry->planned)
        return explain_unready(inquiry);

    struct obstacle obstacle = room_left_check_limits(inquiry->cluster, &inquiry->view);
    if (!obstacle.type && has_room(inquiry)) {
        g_string_append(inquiry->message, "it fits, and is about to be placed");
        inquiry->why.estimated_start_ms = inquiry->cluster->model->now_ms;
        return WHY_SCHEDULING;
    }
    if (!obstacle.type && inquiry->view.preempted_for > 0)
        return explain_preempting(inquiry);
    enum why_reason reason = obstacle.type ? explain_obstacle(inquiry, &obstacle) : explain_room(inquiry);
    mention_reservation(inquiry);
    return reason;
}

/* The first limit that would stop the job if no other ran. */
static struct obstacle find_lasting_obstacle(const struct why_inquiry *inquiry)
{
    static const struct resources NOTHING;
    const struct job *job = inquiry->job;
    struct queue *leaf = job->account->queue;
    if (leaf->settings.user_limit.present && leaf->settings.user_limit.max_running_jobs == 0 && !job->is_running)
        return (struct obstacle){LIMIT_RUNNING_JOBS, leaf, job->account};
    for (struct queue *queue = leaf; queue && !job->is_running; queue = queue->parent)
        if (queue->settings.max_running_jobs == 0)
            return (struct obstacle){LIMIT_RUNNING_JOBS, queue};
    struct limits limits;
    limits_of(inquiry->cluster, job, &limits);
    for (const struct limit *limit = limits.items; limit < limits.items + limits.count; limit++) {
        int kind = limit_exceeded(limit, &NOTHING, job->request, job_step(job));
        if (kind >= 0)
            return (struct obstacle){limit->type, limit->queue, limit->account, (unsigned)kind,
                                     limit->amounts->amount[kind]};
    }
    return (struct obstacle){0};
}

/* Whatever the job waits for first, its user should learn now that the wait is in vain. */
static void mention_never(struct why_inquiry *inquiry)
{
    struct obstacle obstacle = find_lasting_obstacle(inquiry);
    if (!obstacle.type)
        return;
    inquiry->why.is_never = true;
    inquiry->why.estimated_start_ms = NEVER;
    g_string_append(inquiry->message, "; it can never start while ");
    say_limit(inquiry, &obstacle);
}

struct why why_explain(struct cluster *cluster, struct job *job, struct candidate_cache *cache, uint32_t planned)
{
    g_autoptr(GString) message = g_string_new(NULL);
    struct why_inquiry inquiry = {
        cluster, job, cache, planned, reservation_view_of(cluster, job, ACCESS_BACKFILL), {.estimated_start_ms = NEVER},
        message};
    count_nodes(&inquiry);
    inquiry.why.reason = find_reason(&inquiry);
    if (inquiry.why.reason != WHY_NOTHING_WAITS)
        mention_never(&inquiry);
    g_strlcpy(inquiry.why.message, message->str, sizeof inquiry.why.message);
    const struct account *account = job->account;
    memcpy(inquiry.why.user_past_use, past_use_of(account->queue, account), sizeof inquiry.why.user_past_use);
    memcpy(inquiry.why.queue_past_use, past_use_of(account->queue, NULL), sizeof inquiry.why.queue_past_use);
    return inquiry.why;
}

enum why_reason why_glance(struct cluster *cluster, const struct job *job)
{
    if (job->ready == 0)
        return job->pending == 0 ? WHY_NOTHING_WAITS : unready_reason(job, 0);
    struct reservation_view view = reservation_view_of(cluster, job, ACCESS_BACKFILL);
    struct obstacle obstacle = room_left_check_limits(cluster, &view);
    if (obstacle.type)
        return REASON_OF_LIMIT[obstacle.type];
    if (view.preempted_for > 0)
        return WHY_PREEMPTING;
    return any_node_is_available(&cluster->nodes) ? WHY_RESOURCES : WHY_NO_NODES;
}
