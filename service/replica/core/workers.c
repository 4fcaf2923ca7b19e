#include "service/replica/core/workers.h"

#include <pthread.h>

/* Lives on the stack of the thread that waits for it. */
struct work_batch {
    void (*work)(void *argument, unsigned part);
    void *argument;
    unsigned parts, begun, ended;
    pthread_cond_t all_ended;
};

struct worker_pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct work_batch *open; /* has parts that nobody has begun; a round is begun before it can start a search */
    bool closing;
    unsigned count;
    GThread *threads[];
};

/* Called, and returns, with the lock held. */
static void run_part(struct worker_pool *pool)
{
    struct work_batch *batch = pool->open;
    unsigned part = batch->begun++;
    if (batch->begun == batch->parts)
        pool->open = NULL;
    pthread_mutex_unlock(&pool->lock);
    batch->work(batch->argument, part);
    pthread_mutex_lock(&pool->lock);
    if (++batch->ended == batch->parts)
        pthread_cond_signal(&batch->all_ended);
}

static void *serve(void *context)
{
    struct worker_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (pool->open)
            run_part(pool);
        else
            pthread_cond_wait(&pool->has_work, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void run_batch(struct worker_pool *pool, struct work_batch batch, bool takes_part)
{
    pthread_cond_init(&batch.all_ended, NULL);
    pthread_mutex_lock(&pool->lock);
    pool->open = &batch;
    pthread_mutex_unlock(&pool->lock);
    for (unsigned woken = takes_part; woken < MIN(batch.parts, pool->count); woken++)
        pthread_cond_signal(&pool->has_work);

    pthread_mutex_lock(&pool->lock);
    while (takes_part && pool->open == &batch)
        run_part(pool);
    while (batch.ended < batch.parts)
        pthread_cond_wait(&batch.all_ended, &pool->lock);
    pool->open = NULL;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&batch.all_ended);
}

void workers_run(struct worker_pool *pool, void (*work)(void *argument, unsigned part), void *argument)
{
    run_batch(pool, (struct work_batch){work, argument, 1}, false);
}

static void share_search(void *context, void (*work)(void *argument, unsigned part), void *argument, unsigned parts)
{
    if (parts > 0)
        run_batch(context, (struct work_batch){work, argument, parts}, true);
}

struct search_workers workers_for_search(struct worker_pool *pool)
{
    return (struct search_workers){share_search, pool, pool->count};
}

struct worker_pool *workers_create(unsigned workers)
{
    struct worker_pool *pool = g_malloc0(sizeof *pool + workers * sizeof pool->threads[0]);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    for (; pool->count < workers; pool->count++)
        pool->threads[pool->count] = g_thread_new("worker", serve, pool);
    return pool;
}

void workers_destroy(struct worker_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->count; i++)
        g_thread_join(pool->threads[i]);
    g_free(pool);
}
