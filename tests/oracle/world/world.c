#include "oracle/world/world.h"

#include <string.h>
#include <time.h>

#include "oracle/checks/checks.h"
#include "oracle/world/workers.h"
#include "service/model/job/index.h"
#include "service/model/model.h"
#include "service/scheduler/state.h"

/* No line of a history leads to nearly so many decisions. */
enum { ROUNDS_MAX = 20000 };
/* So that a job is trimmed, or a service moved, over several commits. */
enum { SMALL_COMMIT = 2 };

static gint compare_keys(gconstpointer one, gconstpointer other, gpointer unused G_GNUC_UNUSED)
{
    return strcmp(one, other);
}

static void free_named_job(gpointer pointer)
{
    struct named_job *named = pointer;
    g_byte_array_unref(named->ends);
    g_free(named);
}

struct world *world_create(struct world_options options)
{
    struct world *world = g_new(struct world, 1);
    *world = (struct world){
        .options = options,
        .retention = {NEVER, UINT64_MAX},
        .jobs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_named_job),
        .commit_size = 1,
        .log = g_string_new(NULL),
        .threads = threaded_workers_create(MAX(options.workers, 1)),
        .decision = {g_ptr_array_new(), g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(struct reserved)), true},
    };
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        world->store[kind] = g_tree_new_full(compare_keys, NULL, g_free, (GDestroyNotify)g_bytes_unref);
    world->follower = world_load(world);
    world_fail_over(world);
    return world;
}

void world_destroy(struct world *world)
{
    if (!world)
        return;
    world_replica_release(&world->leader);
    world_replica_release(&world->follower);
    threaded_workers_release(&world->threads);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        g_tree_unref(world->store[kind]);
    g_hash_table_unref(world->jobs);
    g_string_free(world->log, TRUE);
    g_ptr_array_unref(world->decision.placed);
    g_ptr_array_unref(world->decision.stopped);
    g_array_unref(world->decision.reserved);
    g_free(world->failure);
    g_free(world->refusal);
    g_free(world);
}

bool world_fail(struct world *world, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    world->failure = world->failure ? world->failure : g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return false;
}

bool world_refuse(struct world *world, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    world->refusal = world->refusal ? world->refusal : g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return false;
}

struct job *world_job(const struct world *world, const char *name)
{
    const struct named_job *named = g_hash_table_lookup(world->jobs, name);
    return named ? job_find(world->leader.model, named->id) : NULL;
}

void world_set_time(struct world *world, int64_t now_ms)
{
    model_set_time(world->leader.model, now_ms);
    model_set_time(world->follower.model, now_ms);
}

bool world_is_pausing(const struct world *world)
{
    return world->leader.scheduler->cycle.rests_until_ms > world->leader.model->now_ms;
}

static int64_t thread_cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void measure_round(struct world *world)
{
    struct scheduler *scheduler = world->leader.scheduler;
    uint64_t work_before = scheduler->cluster.work;
    int64_t began_us = thread_cpu_us();
    scheduler_round(scheduler, world->commit_size);
    int64_t took_us = thread_cpu_us() - began_us;
    world->counts.most_cpu_us = MAX(world->counts.most_cpu_us, took_us);
    world->counts.most_work = MAX(world->counts.most_work, scheduler->cluster.work - work_before);
}

static void run_round(struct world *world)
{
    g_ptr_array_set_size(world->decision.placed, 0);
    g_ptr_array_set_size(world->decision.stopped, 0);
    g_array_set_size(world->decision.reserved, 0);
    world->decision.is_complete = false;
    struct census *before = world->options.checked ? census_take(world->leader.model) : NULL;
    if (before)
        check_some_why(world, before);
    measure_round(world);
    world->has_paused |= world_is_pausing(world);
    world->decision.is_complete = true;
    world->counts.rounds++;
    if (before) {
        check_decision(world, before);
        census_free(before);
    }
    world_commit(world);
}

static void advance_model(struct world *world)
{
    struct model *model = world->leader.model;
    for (int steps = 0; !world->failure && model_next_due_ms(model, &world->retention) <= model->now_ms; steps++) {
        model_advance(model, &world->retention, SMALL_COMMIT);
        world_commit(world);
        if (steps == ROUNDS_MAX)
            world_fail(world, "the model does not come to rest");
    }
}

void world_settle(struct world *world)
{
    struct model *model = world->leader.model;
    world_commit(world);
    advance_model(world);
    for (int rounds = 0; !world->failure && rounds < world->rounds_allowed &&
                         scheduler_next_due_ms(world->leader.scheduler) <= model->now_ms;
         rounds++) {
        run_round(world);
        if (rounds == ROUNDS_MAX)
            world_fail(world, "the scheduler does not come to rest");
    }
    advance_model(world);
    if (world->options.checked && !world->failure)
        check_state(world);
}
