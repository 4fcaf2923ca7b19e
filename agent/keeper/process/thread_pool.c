#include "agent/keeper/process/thread_pool.h"

#include <semaphore.h>
#include <stdatomic.h>

/* A thread lasts as long as the pool, because a child of it that has asked for PR_SET_PDEATHSIG would die with it. */
struct pooled_thread {
    GThread *thread;
    atomic_bool is_busy;
    sem_t has_work;
    void (*run)(void *argument); /* NULL asks it to end */
    void *argument;
};

struct thread_pool {
    GPtrArray *threads; /* of struct pooled_thread */
};

static void *work(void *argument)
{
    struct pooled_thread *self = argument;
    for (;;) {
        if (sem_wait(&self->has_work) != 0)
            continue;
        if (!self->run)
            return NULL;
        self->run(self->argument);
        self->is_busy = false;
    }
}

static void end_thread(void *pointer)
{
    struct pooled_thread *pooled = pointer;
    while (pooled->is_busy)
        g_thread_yield();
    pooled->run = NULL;
    sem_post(&pooled->has_work);
    g_thread_join(pooled->thread);
    g_free(pooled);
}

struct thread_pool *thread_pool_new(void)
{
    struct thread_pool *pool = g_new(struct thread_pool, 1);
    pool->threads = g_ptr_array_new_with_free_func(end_thread);
    return pool;
}

void thread_pool_free(struct thread_pool *pool)
{
    g_ptr_array_unref(pool->threads);
    g_free(pool);
}

static struct pooled_thread *find_idle(struct thread_pool *pool, struct error *error)
{
    for (unsigned i = 0; i < pool->threads->len; i++) {
        struct pooled_thread *pooled = pool->threads->pdata[i];
        if (!pooled->is_busy)
            return pooled;
    }
    struct pooled_thread *added = g_new0(struct pooled_thread, 1);
    sem_init(&added->has_work, 0, 0);
    g_autoptr(GError) failure = NULL;
    if (!(added->thread = g_thread_try_new("berth-launcher", work, added, &failure))) {
        error_set(error, ERROR_SYSTEM, "the node cannot start another process: %s", failure->message);
        g_free(added);
        return NULL;
    }
    g_ptr_array_add(pool->threads, added);
    return added;
}

bool thread_pool_run(struct thread_pool *pool, void (*run)(void *argument), void *argument, struct error *error)
{
    struct pooled_thread *pooled = find_idle(pool, error);
    if (!pooled)
        return false;
    pooled->is_busy = true;
    pooled->run = run;
    pooled->argument = argument;
    sem_post(&pooled->has_work);
    return true;
}
