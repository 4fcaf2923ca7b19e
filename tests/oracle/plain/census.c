#include <stdlib.h>

#include "oracle/plain/rules.h"
#include "service/model/job/index.h"
#include "service/model/task/prediction.h"

static void count_attempts(gpointer index G_GNUC_UNUSED, gpointer task, gpointer context)
{
    struct plain_job *plain = context;
    for (const struct attempt *attempt = ((struct task *)task)->attempt; attempt; attempt = attempt->previous) {
        plain->live += attempt->node != NULL;
        plain->placed_at_ms = MAX(plain->placed_at_ms, attempt->assigned_at_ms);
        plain->displaced |= attempt->displaced;
    }
}

static void count_task(struct plain_job *plain, uint32_t index, struct model *model)
{
    const struct task *task = task_find(plain->job, index);
    enum task_state state = task_state(plain->job, index);
    plain->counts.succeeded += state == TASK_SUCCEEDED;
    plain->counts.failed += state == TASK_FAILED;
    plain->counts.cancelled += state == TASK_CANCELLED;
    plain->counts.running += state > TASK_PENDING && state < TASK_SUCCEEDED;
    plain->counts.pending += state == TASK_PENDING;
    if (state != TASK_PENDING)
        return;
    plain->held += task && task->is_held;
    if (!task && plain_verdict_on_task(model, plain->job, index) != DEPENDENCY_MET)
        plain->awaiting++;
    else if (task && (task->retry_at_ms > model->now_ms || task->is_undecided || task->is_held))
        plain->backing_off++;
    else if (plain->ready++ == 0)
        plain->next_index = index;
}

struct plain_job census_count_tasks(struct job *job, struct model *model)
{
    const struct job_settings *settings = &job->settings;
    struct plain_job plain = {.job = job,
                              .leaf = job->account->queue,
                              .step = settings->gang ? settings->count : 1,
                              .waiting_number = UINT64_MAX,
                              .start_ms = NEVER};
    for (uint32_t position = 0; position < settings->count; position++)
        count_task(&plain, job_index_at(job, position), model);
    if (job->run)
        g_hash_table_foreach(job->run->tasks, count_attempts, &plain);
    if (settings->held || job_awaits(job) || job_start_at_ms(job) > model->now_ms || plain.ready < plain.step)
        plain.ready = 0;
    while (!settings->gang && settings->max_parallel && plain.ready > 0 &&
           plain.ready + plain.live > settings->max_parallel)
        plain.ready--;
    plain.is_unfinished = plain.counts.pending + plain.live > 0;
    plain.is_running = plain.is_unfinished && plain.placed_at_ms > 0;
    return plain;
}

static int compare_ages(const void *one, const void *other)
{
    uint64_t first = ((const struct plain_job *)one)->job->id.counter;
    uint64_t second = ((const struct plain_job *)other)->job->id.counter;
    return (first > second) - (first < second);
}

enum { OVERDUE_MS = 48 * 3600 * 1000 };

static void take_jobs(struct census *census, struct model *model)
{
    GArray *jobs = g_array_sized_new(FALSE, FALSE, sizeof(struct plain_job), 16);
    struct job_walk walk = job_walk_before(model, UINT64_MAX);
    for (struct job *job; (job = job_walk_next(&walk));) {
        struct plain_job plain = census_count_tasks(job, model);
        if (!plain.is_unfinished && !(job->run && !list_is_empty(&job->run->reservations)))
            continue;
        plain.attempts = g_ptr_array_new();
        plain.is_overdue = model->now_ms - MAX(job->ready_since_ms, plain.placed_at_ms) >= OVERDUE_MS;
        plain.run_ms = prediction_relied_on_ms(job);
        g_array_append_val(jobs, plain);
    }
    g_array_sort(jobs, compare_ages);
    census->job_count = jobs->len;
    census->jobs = (struct plain_job *)(void *)g_array_free(jobs, FALSE);
}

/* A new limit holds for what is running, except on a node that is too old to be told. */
static int64_t limit_ms(const struct attempt *attempt)
{
    return node_is_capable(attempt->node, CAPABILITY_UPDATES) ? attempt->task->job->settings.time_limit_ms
                                                              : attempt->time_limit_ms;
}

static int64_t ends_by_ms(const struct attempt *attempt)
{
    int64_t end_ms = attempt->stop_reason == REASON_NONE ? NEVER : attempt->stopped_at_ms + attempt->stop_grace_ms;
    if (limit_ms(attempt) == NEVER)
        return end_ms;
    return MIN(end_ms, attempt->assigned_at_ms + limit_ms(attempt) + attempt->task->job->settings.kill_grace_ms);
}

static int64_t expected_end_ms(const struct census *census, const struct claim *claim)
{
    const struct attempt *attempt = claim->attempt;
    for (int64_t run_ms = claim->owner->run_ms; run_ms < limit_ms(attempt); run_ms *= 2)
        if (attempt->assigned_at_ms + run_ms > census->now_ms)
            return MIN(attempt->assigned_at_ms + run_ms, claim->ends_by_ms);
    return claim->ends_by_ms;
}

static void take_attempt(struct census *census, struct plain_node *host, const struct attempt *attempt)
{
    struct claim *claim = &census->claims[census->claim_count++];
    *claim = (struct claim){.kind = attempt->stop_reason == REASON_NONE ? CLAIM_RUNNING : CLAIM_STOPPING,
                            .owner = census_job(census, attempt->task->job),
                            .host = host,
                            .request = attempt->request,
                            .tasks = 1,
                            .attempt = attempt,
                            .gpus = attempt->gpus,
                            .shelter_depth = attempt->shelter_depth,
                            .ends_by_ms = ends_by_ms(attempt)};
    claim->expected_end_ms = expected_end_ms(census, claim);
    g_ptr_array_add(claim->owner->attempts, claim);
}

static void take_reservation(struct census *census, struct plain_node *host, const struct reservation *reservation)
{
    struct plain_job *owner = census_job(census, reservation->job);
    bool waits = reservation->kind == RESERVATION_WAITING;
    census->claims[census->claim_count++] =
        (struct claim){.kind = waits ? CLAIM_WAITING : CLAIM_PREEMPTION,
                       .owner = owner,
                       .host = host,
                       .request = reservation->job->request,
                       .tasks = reservation->tasks,
                       .number = reservation->number,
                       .expires_at_ms = reservation->expires_at_ms,
                       .victims = reservation->victims ? g_array_copy(reservation->victims) : NULL};
    owner->reserved[reservation->kind] += reservation->tasks;
    owner->is_running |= owner->is_unfinished && !waits;
    if (waits)
        owner->waiting_number = MIN(owner->waiting_number, reservation->number);
}

static size_t count_claims(const struct model *model)
{
    size_t claims = 0;
    for (GTreeNode *entry = g_tree_node_first(model->nodes); entry; entry = g_tree_node_next(entry)) {
        const struct node *node = g_tree_node_value(entry);
        for (const struct list *link = node->attempts.next; link != &node->attempts; link = link->next)
            claims++;
        for (const struct list *link = node->reservations.next; link != &node->reservations; link = link->next)
            claims++;
    }
    return claims;
}

static void take_node(struct census *census, struct node *node)
{
    struct plain_node *host = &census->nodes[census->node_count++];
    host->node = node;
    host->takes_tasks =
        !node->lost && !node->cordoned && !node->draining && !node->silent && node->rested_until_ms <= census->now_ms;
    host->claims = census->claims + census->claim_count;
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        take_attempt(census, host, attempt);
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
        take_reservation(census, host, reservation);
    host->claim_count = (size_t)(census->claims + census->claim_count - host->claims);
    if (node->lost)
        return;
    resources_add(&census->capacity, &node->capacity, 1);
    for (int64_t device = 0; device < node->capacity.amount[RESOURCE_GPU] / GPU_WHOLE; device++)
        census->capacity.amount[RESOURCE_GPU] -=
            (node->disabled_gpus | node->unusable_gpus) >> device & 1 ? GPU_WHOLE : 0;
}

static bool starts_by(const struct census *census, const struct plain_job *job, int64_t at_ms)
{
    struct view then = {census, job, STANCE_PLAIN, at_ms};
    return view_reservation_fits(&then) && view_bound_reached(&then) == WHY_NOTHING_WAITS;
}

static int64_t next_end_ms(const struct census *census, const struct plain_job *holder, int64_t after_ms)
{
    int64_t next_ms = NEVER;
    PLAIN_EACH(claim, census->claims, census->claim_count)
        if (claim_end_ms(claim, holder) > after_ms)
            next_ms = MIN(next_ms, claim_end_ms(claim, holder));
    return next_ms;
}

static int64_t find_start_ms(const struct census *census, const struct plain_job *job)
{
    int64_t start_ms = 0;
    while (start_ms != NEVER && !starts_by(census, job, start_ms))
        start_ms = next_end_ms(census, job, start_ms);
    return start_ms;
}

struct census *census_take(struct model *model)
{
    struct census *census = g_new(struct census, 1);
    *census = (struct census){.model = model,
                              .now_ms = model->now_ms,
                              .nodes = g_new(struct plain_node, g_tree_nnodes(model->nodes) + 1),
                              .claims = g_new(struct claim, count_claims(model) + 1)};
    take_jobs(census, model);
    for (GTreeNode *entry = g_tree_node_first(model->nodes); entry; entry = g_tree_node_next(entry))
        take_node(census, g_tree_node_value(entry));
    PLAIN_EACH(job, census->jobs, census->job_count)
        plain_note_failures(census, job);
    PLAIN_EACH(job, census->jobs, census->job_count)
        if (job->reserved[RESERVATION_WAITING] > 0)
            job->start_ms = find_start_ms(census, job);
    return census;
}

void census_free(struct census *census)
{
    PLAIN_EACH(job, census->jobs, census->job_count) {
        g_ptr_array_unref(job->attempts);
        g_ptr_array_unref(job->failures);
        g_ptr_array_unref(job->bad_nodes);
        g_clear_pointer(&job->shunning, g_ptr_array_unref);
    }
    PLAIN_EACH(claim, census->claims, census->claim_count)
        g_clear_pointer(&claim->victims, g_array_unref);
    g_free(census->jobs);
    g_free(census->nodes);
    g_free(census->claims);
    g_free(census);
}

struct plain_job *census_job(const struct census *census, const struct job *job)
{
    struct plain_job wanted = {(struct job *)job};
    return bsearch(&wanted, census->jobs, census->job_count, sizeof wanted, compare_ages);
}

struct plain_node *census_node(const struct census *census, const struct node *node)
{
    PLAIN_EACH(host, census->nodes, census->node_count)
        if (host->node == node)
            return host;
    return NULL;
}
