#include "cli/sim/replay.h"

#include "service/model/job/index.h"
#include "service/model/lifecycle/heartbeat.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/lifecycle/tasks.h"
#include "service/model/record/record.h"
#include "service/scheduler/scheduler.h"

/* The model's time at the trace's 0, as the model takes 0 for "not yet". */
enum { EPOCH_MS = 1000, PROGRESS_STEP = 256 };

static const struct retention KEEP_NOTHING = {0, 0};

struct replay_attempt {
    struct heap_link link;
    struct attempt *attempt;
    int64_t ends_at_ms;
};

struct replay_engine {
    struct replay *replay;
    const struct replay_config *config;
    struct model *model;
    struct scheduler *scheduler;
    struct model_observer observer;
    struct replay_attempt *running; /* one for each job of the trace */
    struct heap endings;
    GArray *submitted; /* the place in the trace of each job, by its counter less 1 */
};

static const struct trace_job *job_at(const struct replay_engine *engine, size_t at)
{
    return &g_array_index(engine->replay->trace->jobs, struct trace_job, at);
}

static bool ends_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct replay_attempt *first = (const struct replay_attempt *)one,
                                *second = (const struct replay_attempt *)other;
    return first->ends_at_ms != second->ends_at_ms ? first->ends_at_ms < second->ends_at_ms : first < second;
}

static size_t place_of(const struct replay_engine *engine, const struct job *job)
{
    return g_array_index(engine->submitted, size_t, job->id.counter - 1);
}

static void end_at(struct replay_engine *engine, struct attempt *attempt, int64_t at_ms)
{
    struct replay_attempt *running = &engine->running[place_of(engine, attempt->task->job)];
    running->attempt = attempt;
    running->ends_at_ms = at_ms;
    heap_place(&engine->endings, &running->link, ends_before);
}

static void attempt_began(void *context, struct attempt *attempt)
{
    struct replay_engine *engine = context;
    size_t at = place_of(engine, attempt->task->job);
    if (engine->config->fills)
        engine->replay->outcomes[at].start_ms = engine->replay->outcomes[at].end_ms = 0;
    else
        end_at(engine, attempt, engine->model->now_ms + job_at(engine, at)->run_ms);
}

static void attempt_stopping(void *context, struct attempt *attempt)
{
    struct replay_engine *engine = context;
    end_at(engine, attempt, engine->model->now_ms);
}

static int64_t next_end_ms(const struct replay_engine *engine)
{
    const struct replay_attempt *first = (const struct replay_attempt *)heap_first(&engine->endings);
    return first ? first->ends_at_ms : NEVER;
}

static void end_next(struct replay_engine *engine)
{
    struct replay_attempt *running = (struct replay_attempt *)heap_first(&engine->endings);
    heap_remove(&engine->endings, &running->link, ends_before);
    struct attempt *attempt = running->attempt;
    struct replay_outcome *outcome = &engine->replay->outcomes[place_of(engine, attempt->task->job)];
    if (attempt->stop_reason == REASON_NONE) {
        outcome->start_ms = attempt->assigned_at_ms - EPOCH_MS;
        outcome->end_ms = engine->model->now_ms - EPOCH_MS;
        attempt_end(engine->model, attempt, &(struct task_status){REASON_EXITED, 0});
    } else {
        outcome->start_ms = outcome->end_ms = -1;
        outcome->evictions++;
        attempt_end(engine->model, attempt, &(struct task_status){attempt->stop_reason, NO_EXIT_CODE});
    }
}

static void add_node(struct model *model, const struct trace_node *node)
{
    struct resources resources = {{[RESOURCE_CPU] = node->cpu_milli,
                                   [RESOURCE_MEMORY] = node->memory_mib,
                                   [RESOURCE_GPU] = node->gpus * GPU_WHOLE}};
    struct label label = {"gpu_model", (const char *[]){node->model, NULL}};
    heartbeat_apply(
        model, &(struct heartbeat){node->name, &resources, true, &label, node->model != NULL, .sequence = -1}, NEVER);
}

static struct replay_rule rule_for(const struct replay_engine *engine, const char *user)
{
    for (size_t at = 0; at < engine->config->rule_count; at++)
        if (g_pattern_match_simple(engine->config->rules[at].users, user))
            return engine->config->rules[at];
    return (struct replay_rule){.queue = queue_find(engine->model, "default")};
}

/* NULL for a job larger than any node can be, which never runs. */
static struct job *submit(struct replay_engine *engine, size_t at)
{
    const struct trace_job *job = job_at(engine, at);
    struct replay_rule rule = rule_for(engine, job->user);
    engine->replay->outcomes[at] = (struct replay_outcome){rule.queue->path, -1, -1};
    if (engine->config->progress && at % PROGRESS_STEP == 0)
        engine->config->progress(engine->config->context, at, engine->replay->trace->jobs->len);
    if (job->cpu_milli > RESOURCE_AMOUNT_MAX)
        return NULL;

    g_auto(GStrv) models = job->models ? g_strsplit(job->models, "|", 0) : NULL;
    struct job_spec spec = {
        .queue = rule.queue,
        .user = job->user,
        .resources =
            {{[RESOURCE_CPU] = job->cpu_milli, [RESOURCE_MEMORY] = job->memory_mib, [RESOURCE_GPU] = job->gpu_milli}},
        .constraints = &(struct constraint){"gpu_model", CONSTRAINT_IN, (const char **)models},
        .constraint_count = models != NULL,
        .settings = job_settings_default(),
    };
    fields_init(&JOB_FIELDS, JOB_DETAILS, &spec.details);
    spec.settings.time_limit_ms = job->limit_ms;
    spec.settings.kill_grace_ms = 0;
    spec.settings.tier = rule.production ? TIER_PRODUCTION : TIER_PREEMPTIBLE;
    g_array_append_val(engine->submitted, at);
    return job_submit(engine->model, &spec);
}

static void discard(void *context G_GNUC_UNUSED, const struct record *record G_GNUC_UNUSED)
{
}

/* Runs the scheduler until it has nothing more to do at this instant. */
static void settle(struct replay_engine *engine)
{
    struct model *model = engine->model;
    model_advance(model, &KEEP_NOTHING, SIZE_MAX);
    while (scheduler_next_due_ms(engine->scheduler) <= model->now_ms) {
        scheduler_round(engine->scheduler, SIZE_MAX);
        while (next_end_ms(engine) <= model->now_ms)
            end_next(engine);
    }
    changes_take(model, discard, NULL);
}

static void sample(const struct replay_engine *engine, int64_t at_ms)
{
    const struct queue *root = engine->model->root;
    const int64_t *used = root->all.of[HOLDING_USED].amount;
    struct replay_sample state = {at_ms, used[RESOURCE_CPU], used[RESOURCE_GPU], root->pending_tasks};
    g_array_append_val(engine->replay->samples, state);
}

static void explain_stuck(const struct replay_engine *engine)
{
    struct job_walk walk = job_walk_before(engine->model, UINT64_MAX);
    struct job *job;
    while ((job = job_walk_next(&walk)) && job_state(job) != JOB_PENDING)
        continue;
    if (job)
        engine->replay->why_stuck =
            g_strdup_printf("Job %s was never placed: %s", job_at(engine, place_of(engine, job))->name,
                            scheduler_why(engine->scheduler, job).message);
}

static void play_in_time(struct replay_engine *engine)
{
    size_t count = engine->replay->trace->jobs->len, next = 0;
    while (next < count || engine->model->root->unfinished_jobs > 0) {
        int64_t arrival_ms = next < count ? job_at(engine, next)->submit_ms + EPOCH_MS : NEVER;
        int64_t due_ms = next > 0 ? scheduler_next_due_ms(engine->scheduler) : NEVER;
        int64_t now_ms = MIN(MIN(arrival_ms, due_ms), next_end_ms(engine));
        if (now_ms == NEVER)
            break; /* what is left can never run */
        model_set_time(engine->model, now_ms);
        while (next_end_ms(engine) <= now_ms)
            end_next(engine);
        for (; next < count && job_at(engine, next)->submit_ms + EPOCH_MS <= now_ms; next++)
            submit(engine, next);
        settle(engine);
        if (engine->model->root->live_tasks > 0 || arrival_ms != NEVER || now_ms != due_ms)
            sample(engine, engine->model->now_ms - EPOCH_MS);
    }
    explain_stuck(engine);
}

static void play_filling(struct replay_engine *engine)
{
    int64_t offered = 0;
    sample(engine, 0);
    for (size_t at = 0; at < engine->replay->trace->jobs->len; at++) {
        struct job *job = submit(engine, at);
        settle(engine);
        if (job && job_live(job) == 0)
            job_cancel(engine->model, job);
        sample(engine, offered += job_at(engine, at)->gpu_milli);
    }
}

struct model *replay_model(void)
{
    return model_create(EPOCH_MS);
}

static gint compare_submission(gconstpointer one, gconstpointer other)
{
    int64_t first = ((const struct trace_job *)one)->submit_ms, second = ((const struct trace_job *)other)->submit_ms;
    return (first > second) - (first < second);
}

static bool check_queues(const struct replay_engine *engine, struct error *error)
{
    for (size_t at = 0; at < engine->replay->trace->jobs->len; at++) {
        const char *user = job_at(engine, at)->user;
        const struct queue *queue = rule_for(engine, user).queue;
        if (!queue || !queue_is_leaf(queue))
            return error_invalid(error, NULL, "user %s would submit to %s, which has children; assign them a leaf",
                                 user, queue ? queue->path : "default");
    }
    return true;
}

bool replay_run(struct replay *replay, struct model *model, struct trace *trace, const struct replay_config *config,
                struct error *error)
{
    *replay = (struct replay){trace, config->fills};
    struct replay_engine engine = {replay, config, model};
    if (!check_queues(&engine, error))
        return false;
    g_array_sort(trace->jobs, compare_submission);
    for (guint at = 0; at < trace->nodes->len; at++)
        add_node(model, &g_array_index(trace->nodes, struct trace_node, at));
    replay->capacity = model->capacity;
    replay->outcomes = g_new(struct replay_outcome, trace->jobs->len);
    replay->samples = g_array_new(FALSE, FALSE, sizeof(struct replay_sample));

    engine.scheduler = scheduler_create(model, NULL);
    engine.running = g_new0(struct replay_attempt, trace->jobs->len);
    engine.submitted = g_array_new(FALSE, FALSE, sizeof(size_t));
    engine.observer =
        (struct model_observer){&engine, .attempt_began = attempt_began, .attempt_stopping = attempt_stopping};
    model_observe(model, &engine.observer);
    if (config->fills)
        play_filling(&engine);
    else
        play_in_time(&engine);

    list_remove(&engine.observer.link);
    scheduler_destroy(engine.scheduler);
    heap_release(&engine.endings);
    g_array_unref(engine.submitted);
    g_free(engine.running);
    return true;
}

void replay_release(struct replay *replay)
{
    g_clear_pointer(&replay->outcomes, g_free);
    g_clear_pointer(&replay->why_stuck, g_free);
    g_clear_pointer(&replay->samples, g_array_unref);
}
