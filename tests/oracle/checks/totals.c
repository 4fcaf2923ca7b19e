#include <string.h>

#include "oracle/checks/checks.h"

#define SAME(name, kept, counted) same(world, census, name, #kept, (int64_t)(kept), (int64_t)(counted))

static const unsigned CLAIMS_OF[HOLDING_COUNT] = {
    [HOLDING_USED] = CLAIMS_LIVE,
    [HOLDING_STOPPING] = 1U << CLAIM_STOPPING,
    [HOLDING_PREEMPTION] = 1U << CLAIM_PREEMPTION,
    [HOLDING_WAITING] = 1U << CLAIM_WAITING,
};

static void same(struct world *world, const struct census *census, const char *name, const char *total, int64_t kept,
                 int64_t counted)
{
    if (kept != counted)
        world_fail(world, "%s of %s is %" G_GINT64_FORMAT "%s, and a recount gives %" G_GINT64_FORMAT, total, name,
                   kept, census->model == world->leader.model ? "" : " on another replica", counted);
}

static void check_holdings(struct world *world, const struct census *census, const struct held_resources *holdings,
                           struct scope scope)
{
    for (int holding = 0; holding < HOLDING_COUNT; holding++) {
        struct resources counted = scope_total(census, scope, CLAIMS_OF[holding]);
        if (memcmp(&counted, &holdings->of[holding], sizeof counted) != 0)
            world_fail(world, "holding %d of %s %s differs from a recount", holding, scope.queue->path,
                       scope.user ? scope.user : "");
    }
}

struct recount {
    struct resources waiting;
    int64_t unfinished_jobs, running_jobs, pending_tasks, ready_tasks, live_tasks;
};

static struct recount count_jobs(const struct census *census, struct scope scope)
{
    struct recount recount = {0};
    PLAIN_EACH(job, census->jobs, census->job_count) {
        if (!scope_holds(scope, job))
            continue;
        resources_add(&recount.waiting, &job->job->request->resources, job->ready);
        recount.unfinished_jobs += job->is_unfinished;
        recount.running_jobs += job->is_running;
        recount.pending_tasks += job->counts.pending;
        recount.ready_tasks += job->ready;
        recount.live_tasks += job->live;
    }
    return recount;
}

static void check_account(struct world *world, const struct census *census, const struct account *account)
{
    struct scope scope = {account->queue, account->user};
    struct recount recount = count_jobs(census, scope);
    check_holdings(world, census, &account->all, scope);
    SAME(account->user, account->running_jobs, recount.running_jobs);
    SAME(account->user, account->live_tasks, recount.live_tasks);
    SAME(account->user, account->ready_tasks, recount.ready_tasks);
}

static void check_queue(struct world *world, const struct census *census, const struct queue *queue)
{
    struct recount recount = count_jobs(census, (struct scope){queue});
    check_holdings(world, census, &queue->all, (struct scope){queue});
    check_holdings(world, census, &queue->production, (struct scope){queue, .production_only = true});
    struct resources sheltered = plain_sheltered(census, queue);
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++) {
        SAME(queue->path, queue->waiting[kind], recount.waiting.amount[kind]);
        SAME(queue->path, queue->sheltered.amount[kind], sheltered.amount[kind]);
    }
    SAME(queue->path, queue->unfinished_jobs, recount.unfinished_jobs);
    SAME(queue->path, queue->running_jobs, recount.running_jobs);
    SAME(queue->path, queue->pending_tasks, recount.pending_tasks);
    SAME(queue->path, queue->live_tasks, recount.live_tasks);
    if (queue_is_leaf(queue))
        LIST_EACH(struct account, account, &queue->accounts, link)
            check_account(world, census, account);
    LIST_EACH(struct queue, child, &queue->children, sibling)
        check_queue(world, census, child);
}

static void check_node(struct world *world, const struct census *census, const struct plain_node *host)
{
    const struct node *node = host->node;
    struct resources used = {0};
    int64_t gpu_used[GPU_DEVICES_MAX] = {0}, attempts = 0;
    PLAIN_EACH(claim, host->claims, host->claim_count) {
        attempts += claim->attempt != NULL;
        resources_add(&used, &claim->request->resources, claim->attempt != NULL);
        BITS_EACH(device, claim->gpus)
            gpu_used[device] += MIN(claim->request->resources.amount[RESOURCE_GPU], GPU_WHOLE);
    }
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        SAME(node->name, node->used.amount[kind], used.amount[kind]);
    for (int device = 0; device < GPU_DEVICES_MAX; device++)
        SAME(node->name, node->gpu_used[device], MIN(gpu_used[device], GPU_WHOLE));
    SAME(node->name, node->attempt_count, node->lost ? 0 : attempts);
    SAME(node->name, node_takes_tasks(node), host->takes_tasks);
}

static void check_job(struct world *world, const struct census *census, const struct plain_job *plain)
{
    const struct job *job = plain->job;
    const char *name = name_of(plain);
    struct task_counts counts = job_counts(job);
    SAME(name, counts.pending, plain->counts.pending);
    SAME(name, counts.running, plain->counts.running);
    SAME(name, job_live(job), plain->live);
    SAME(name, job_live(job), plain->attempts->len);
    SAME(name, counts.succeeded, plain->counts.succeeded);
    SAME(name, counts.failed, plain->counts.failed);
    SAME(name, counts.cancelled, plain->counts.cancelled);
    SAME(name, job->ready, plain->ready);
    SAME(name, job->is_running, plain->is_running);
    SAME(name, job->run && job->run->displaced, plain->displaced);
    SAME(name, reservation_tasks(job, RESERVATION_PREEMPTION), plain->reserved[RESERVATION_PREEMPTION]);
    SAME(name, reservation_tasks(job, RESERVATION_WAITING), plain->reserved[RESERVATION_WAITING]);
}

static void check_node_states(struct world *world, const struct census *census)
{
    uint32_t counted[NODE_STATE_COUNT] = {0};
    PLAIN_EACH(host, census->nodes, census->node_count)
        counted[node_state(host->node)]++;
    for (int state = 0; state < NODE_STATE_COUNT; state++)
        SAME(NODE_STATE_NAMES[state], census->model->nodes_by_state[state], counted[state]);
}

bool check_totals(struct world *world, const struct census *census)
{
    PLAIN_EACH(job, census->jobs, census->job_count)
        check_job(world, census, job);
    PLAIN_EACH(host, census->nodes, census->node_count)
        check_node(world, census, host);
    check_node_states(world, census);
    check_queue(world, census, census->model->root);
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        SAME("the cluster", census->model->capacity.amount[kind], census->capacity.amount[kind]);
    return !world->failure;
}
